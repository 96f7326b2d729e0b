/* Explains why the same functions take more CPU time with more threads. It needs both runs. */
#pragma once

#include "analysis/diagnose/account/ledger.h"
#include "analysis/query/profile/counts.h"

/* One function's work that no cause has claimed, in nanoseconds. */
typedef struct {
    double time;
    double at_memory; /* of that, at an instruction that reads or writes memory */
    /* Before any growth was claimed: the same time, and what the counters counted in it. */
    double whole_time;
    WeftCounts counts;
} WeftPlainWork;

typedef struct {
    WeftPlainWork base;
    WeftPlainWork other;
    bool is_contended; /* a cause that slows the code around it has claimed much of it */
    WeftSharing
        sharing; /* that is spread over much memory; looked for only where it can be shown */
} WeftGrowth;

/* The rows are by function of the later run, with one more for those that only the base ran. */
typedef struct {
    WeftGrowth *rows;
    uint32_t count;
    double sample_time; /* of the run with the lower rate */
    bool has_control;
} WeftGrowths;

/* What the hardware counters say of a function that takes longer. */
typedef enum {
    WEFT_COUNTS_UNKNOWN,
    WEFT_COUNTS_MORE_INSTRUCTIONS,
    WEFT_COUNTS_MORE_MISSES, /* this and the next two are with the same instructions */
    WEFT_COUNTS_MORE_CYCLES,
    WEFT_COUNTS_SAME_CYCLES,
} WeftCounterEvidence;

WeftCounterEvidence weft_growth_counter_evidence(const WeftGrowth *row);

/* So much of one function's plain work belongs to a cause. */
typedef struct {
    const WeftCauseRules *rules;
    double time;
    uint8_t detail;
} WeftGrowthCharge;

/* `charges` has a row for each of the growths. */
void weft_charge_functions(WeftLedger *ledger, const WeftGrowths *growths,
                           const WeftGrowthCharge *charges);

/* The kinds of evidence for false and true sharing. */
enum {
    WEFT_SHARED_LINE,
    WEFT_SPREAD_BY_CONTROL,
    WEFT_SPREAD_BY_COUNTS,
};

/* Sets each row's `sharing`. */
void weft_find_spread_sharing(const WeftStudy *study, WeftGrowths *growths);

/* Adds to the ledger of `other`. */
void weft_charge_growth(const WeftLedger *base, WeftLedger *other);

/* The steps that belong to a cause. */
void weft_charge_shared_hardware(WeftLedger *ledger, const WeftGrowths *growths);
void weft_charge_spread_sharing(WeftLedger *ledger, const WeftGrowths *growths);
void weft_charge_slower_cpus(WeftLedger *ledger, const WeftGrowths *growths);
void weft_charge_extra_work(WeftLedger *ledger, const WeftGrowths *growths);

/* The function whose plain work a step is part of; or WEFT_NONE. */
uint32_t weft_plain_work_function(const WeftLedger *ledger, uint32_t step);

/* Three standard deviations of the difference between two sampled times. */
double weft_sampling_noise(double before, double after, double sample_time);

/* Whether one time is longer than `factor` times another, by more than the same code varies and by
 * more than sampling can explain. */
bool weft_has_grown(double before, double after, double factor, double sample_time);

/* With more threads a program may do the same work in other functions. This is the part of the
 * functions' growth that the others' shrinking does not make up for. */
double weft_growths_net_share(const WeftGrowths *growths);
