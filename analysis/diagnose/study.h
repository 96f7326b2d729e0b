/* What is known about one run, for the causes to draw on, and the ledger that they fill. */
#pragma once

#include "analysis/classify/operations.h"
#include "analysis/diagnose/cache_lines.h"
#include "analysis/diagnose/ledger.h"
#include "analysis/query/locks.h"

/* The samples of one function to blame that no cause has claimed. */
typedef struct {
    uint64_t samples;
    uint64_t memory_samples; /* of those, at an instruction that reads or writes memory */
    uint32_t stack;          /* one of them */
} WeftPlainWork;

typedef struct WeftRoles WeftRoles;
typedef struct WeftDelays WeftDelays;

typedef struct {
    WeftScope *scope; /* its range is the life of its threads */
    const WeftTrace *trace;
    bool is_alone; /* there is no run with fewer threads to subtract */
    bool is_whole; /* the trace holds the job from start to end, so all its time was work to do */
    uint32_t cpus; /* that it could have kept busy: its threads, or else its usable CPUs */
    int64_t wall;
    int64_t cpu;
    int64_t sample_time; /* the running time that one sample stands for */

    bool *may_use_cpu;                    /* by CPU */
    bool *is_worker;                      /* by thread */
    uint16_t *operations;                 /* by stack */
    GArray *locks;                        /* WeftLockUse, of those that are held */
    const WeftLockUse **use_of_lock;      /* by lock; NULL for one that is not among those */
    GHashTable *use_at_address;           /* from a uint64_t to the costliest lock there */
    const WeftLockUse **lock_of_function; /* the costliest that it takes or releases; or NULL */
    bool *contends_in;   /* by function: its samples show a contended lock, waits or no waits */
    bool *is_under_lock; /* by stack: many of its samples are of a holder that others wait for */
    bool has_memory_contention;
    GArray *turnover; /* int64_t: when threads began or ended, if the run is full of that */
    uint32_t short_threads;
    WeftCacheLines *lines;
    WeftRoles *roles;
    WeftDelays *delays;

    WeftLedger ledger;
    int64_t stray_growth; /* CPU time above a run with fewer threads, which no cause claims */
    WeftPlainWork *plain; /* by function */
    bool *spins_in;       /* by stack: a sample of it was charged to spinning */
} WeftStudy;

/* Studies a run and fills its ledger. `threads` is what the run was asked to use, or 0 to count. */
WeftStudy *weft_study_create(const WeftScope *scope, uint32_t threads, bool is_alone);
void weft_study_destroy(WeftStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftStudy, weft_study_destroy)

/* The CPU time that the recorder kept from the program: all that a ledger has as unexplained. */
static inline int64_t weft_study_recorder_time(const WeftStudy *study)
{
    return study->ledger.totals[WEFT_CAUSE_UNEXPLAINED];
}

/* The function to blame in a stack; 0 if it has none. */
static inline uint32_t weft_study_culprit(const WeftStudy *study, uint32_t stack)
{
    const WeftStacks *stacks = &study->trace->stacks;
    return weft_stack_frame(stacks, weft_stack_blamed_part(stacks, stack))->function;
}

/* The thread's latest wait before `time`, or its first one; NULL if it has none. With `is_held`,
 * only among a few nearby waits for held locks. */
const WeftWait *weft_study_nearby_wait(const WeftStudy *study, uint32_t thread, int64_t time,
                                       bool is_held);
