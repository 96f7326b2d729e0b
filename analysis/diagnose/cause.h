/* What a cause is: the evidence that it claims, and the words that it is explained in.
 *
 * Each claim looks at one piece of evidence. To take it, it fills in the charge and returns true.
 * The charge comes with its cause, time and likeliest culprit already set. Causes are asked in the
 * order of the table in causes.c, and any of their functions but `describe` may be NULL. */
#pragma once

#include "analysis/diagnose/presence.h"

typedef struct {
    uint32_t thread;
    const WeftSample *sample;
    uint16_t operations;
    uint32_t line; /* of the cache; or WEFT_NONE */
} WeftSampleView;

/* A CPU with nothing to do while a thread works. */
typedef struct {
    int64_t time;
    const WeftPresence *culprit; /* the working thread that the others are waiting for */
    const WeftPresence *victim;  /* a worker that is waiting; NULL if none is left, or born yet */
    uint32_t active;             /* how many workers are working or could be */
} WeftGap;

/* The charges that make one finding. Its tallies are WeftShare rows, costliest first. */
typedef struct {
    WeftCause cause;
    int64_t time;
    int64_t cpu_time;
    int64_t details[WEFT_DETAIL_COUNT];
    uint32_t detail; /* the costliest */
    GArray *stacks;  /* by function to blame */
    GArray *threads;
    GArray *objects;
} WeftCase;

typedef struct {
    WeftCause cause;
    /* Time on a CPU. */
    bool (*claim_sample)(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge);
    /* A thread that is off the CPUs while one of them has none of the program's work. */
    bool (*claim_absence)(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge);
    bool (*claim_gap)(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge);
    /* Whether each function to blame gets a finding of its own. */
    bool is_by_function;
    /* Whether its cure spreads work over more threads, and so shortens the critical path. */
    bool spreads_work;
    /* Writes the summary and the advice, and corrects whatever else it knows better. */
    void (*describe)(const WeftStudy *study, const WeftCase *found, WeftFinding *finding);
} WeftCauseRules;

/* NULL-terminated. */
const WeftCauseRules *const *weft_cause_rules(void);

extern const WeftCauseRules weft_cause_cpu_quota, weft_cause_extra_work, weft_cause_false_sharing,
    weft_cause_io_wait, weft_cause_kernel_lock_contention, weft_cause_load_imbalance,
    weft_cause_lock_contention, weft_cause_oversubscription, weft_cause_pipeline_stall,
    weft_cause_serial_section, weft_cause_sleep, weft_cause_slower_cpu, weft_cause_spinning,
    weft_cause_thread_churn, weft_cause_true_sharing;
