/* What a cause is: the steps of a run that it claims, and the words that it is explained in.
 *
 * A claim says that a step would not be there if the cause were cured. Whether that would shorten
 * the run is for a replay to show. Causes are asked in the order of the table in causes.c. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "analysis/diagnose/run/roles.h"

/* Noise, start-up and a machine's background work take up to about this share of any run. */
#define WEFT_NOTICEABLE 0.05

/* A run that loses less than this share of its CPUs' time scales well enough. */
#define WEFT_POOR_LOSS 0.15

/* The last kind of evidence is for growth in CPU time that goes with a cause. */
#define WEFT_DETAIL_COUNT 4
#define WEFT_SIDE_EFFECT (WEFT_DETAIL_COUNT - 1)

#define WEFT_RULES_COUNT 25

/* It comes to a claim with the whole step, and the step's own stack. */
typedef struct {
    uint32_t step;
    float share;
    uint32_t stack;       /* of the culprit; or WEFT_STACK_NONE */
    uint32_t object;      /* the cause's own: a lock, a cache line, a process; or WEFT_NONE */
    uint8_t detail;       /* which of the cause's own kinds of evidence, below WEFT_DETAIL_COUNT */
    bool is_surely_alone; /* of a gap: no other thread worked, whatever their samples suggest */
} WeftCharge;

/* The charges that make one finding. Its tallies are WeftShare rows, costliest first. */
typedef struct {
    const void *state;
    int64_t cost; /* the CPU time that it takes from the run */
    int64_t time; /* of its charges */
    int64_t cpu_time;
    int64_t details[WEFT_DETAIL_COUNT];
    uint32_t detail; /* the costliest, of which the next three are */
    GArray *stacks;
    GArray *threads;
    bool has_majority; /* the finding's function has over half of `stacks` */
    bool is_in_call;   /* the function to blame spends most of its part in libraries */
    GArray *objects;
} WeftCase;

typedef enum {
    WEFT_ROLE_FAULT,    /* of the program or its settings */
    WEFT_ROLE_OVERHEAD, /* comes with most other faults, and is a finding only where it leads */
    WEFT_ROLE_MACHINE,  /* the faults are judged without it, and it is told of after them */
    WEFT_ROLE_REMARK,   /* never a finding */
} WeftCauseRole;

/* Any function but `describe` may be NULL. */
typedef struct {
    WeftCause cause;
    WeftCauseRole role;
    /* Whether each function to blame gets a finding of its own. */
    bool is_by_function;
    /* Whether its function is the innermost with a majority of its time, and not the costliest. */
    bool names_majority;
    /* Whether it shows only while threads run at the same time. */
    bool needs_overlap;
    /* Whether every run pays it by nature, so that only what it costs beyond the base can be saved.
     */
    bool counts_only_growth;
    /* The code around its claims runs more slowly, by up to this many times their CPU time. */
    double side_effect;
    /* Returns the cause's own state, in one allocation; or NULL if it has nothing to claim. */
    void *(*prepare)(const WeftStudy *study);
    /* To take a step, these fill in the charge and return true. The second takes work during which
     * other threads have none; its cure is to share that work out. */
    bool (*claim)(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge);
    bool (*claim_gap)(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge);
    /* The part of its claims that the run with fewer threads pays too, without claiming it. */
    int64_t (*base_cost)(const void *state);
    /* Writes the summary and the advice, and corrects whatever else it knows better. */
    void (*describe)(const WeftStudy *study, const WeftCase *found, WeftFinding *finding);
} WeftCauseRules;

extern const WeftCauseRules *const weft_cause_rules[WEFT_RULES_COUNT];
/* Its index in that table. */
uint32_t weft_cause_row(const WeftCauseRules *rules);

extern const WeftCauseRules weft_cause_affinity, weft_cause_cpu_quota, weft_cause_extra_work,
    weft_cause_false_sharing, weft_cause_handover, weft_cause_io_wait,
    weft_cause_kernel_lock_contention, weft_cause_load_imbalance, weft_cause_lock_contention,
    weft_cause_nested_pool, weft_cause_other_processes, weft_cause_recorder,
    weft_cause_serial_section, weft_cause_shared_hardware, weft_cause_sleep, weft_cause_slow_stage,
    weft_cause_slower_cpu, weft_cause_spinning, weft_cause_start_up, weft_cause_thread_churn,
    weft_cause_thundering_herd, weft_cause_true_sharing, weft_cause_turn_taking,
    weft_cause_unexplained_wait;
extern const WeftCauseRules weft_cause_load_generator;
