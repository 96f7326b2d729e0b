/* The facts about one run that its diagnosis draws on. Nothing here judges them. */
#pragma once

#include "analysis/classify/operations.h"
#include "analysis/diagnose/run/cache_lines.h"
#include "analysis/diagnose/run/load.h"
#include "analysis/diagnose/run/lock_sites.h"
#include "analysis/diagnose/run/signals.h"
#include "analysis/model/runs.h"
#include "analysis/replay/graph.h"

/* Fewer samples than this say nothing about a function. */
#define WEFT_MIN_SAMPLES 4

typedef enum {
    WEFT_STUDY_ALONE,    /* a trace by itself, which may hold any part of a program's life */
    WEFT_STUDY_COMPARED, /* one job from start to end, among other runs of that job */
    WEFT_STUDY_WHAT_IF,  /* a trace by itself, whose end the user wants to come sooner */
} WeftStudyKind;

typedef struct WeftStudy WeftStudy;

struct WeftStudy {
    WeftScope *scope; /* its range is the life of its threads */
    const WeftTrace *trace;
    const WeftStudy *base; /* the run with fewer threads; or NULL */
    double work;    /* how many times the base's work it does; the base's times count as often */
    WeftLoad *load; /* if it is a server that is compared under load; otherwise NULL */
    /* Of a base, once its caller has set it: how copies of it slow each other; or NULL. */
    const WeftControl *control;
    WeftStudyKind kind;
    bool is_whole;        /* all of its time was work to do, and none was waiting to be asked */
    uint32_t threads;     /* as asked for, or else its workers */
    uint32_t usable_cpus; /* that its affinity allows */
    uint32_t cpus;        /* the smaller of those two */
    int64_t wall;
    int64_t cpu;

    bool *may_use_cpu;     /* by CPU */
    bool *is_housekeeping; /* by thread: it compiles or collects garbage for a runtime */
    bool *is_worker;       /* by thread */
    uint16_t *operations;  /* by stack */
    WeftLockSites *locks;
    WeftCacheLines *lines;
    WeftGraph *graph;
    WeftSignalUse *signals; /* by lock */
};

/* `threads` is what the run was asked to use, or 0 to count. `base` must outlive the study. */
WeftStudy *weft_study_create(const WeftScope *scope, WeftStudyKind kind, uint32_t threads,
                             const WeftStudy *base);
void weft_study_destroy(WeftStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftStudy, weft_study_destroy)

/* The function to blame in a stack; 0 if it has none. */
static inline uint32_t weft_study_culprit(const WeftStudy *study, uint32_t stack)
{
    return weft_stack_blamed_function(&study->trace->stacks, stack);
}

/* The innermost function outside the runtimes, by which work is compared; 0 if it has none. */
static inline uint32_t weft_study_inner_function(const WeftStudy *study, uint32_t stack)
{
    return weft_stack_inner_function(&study->trace->stacks, stack);
}

/* What the runtime was doing in a step of work; 0 for any other step. */
static inline uint16_t weft_study_operations(const WeftStudy *study, const WeftStep *step)
{
    return step->sample ? study->operations[step->sample->stack] : 0;
}

static inline bool weft_study_is_spin(const WeftStudy *study, const WeftStep *step)
{
    return step->sample && weft_sample_is_spin(step->sample, weft_study_operations(study, step));
}

/* Whether a step waits for, holds or handles a mutex that is contended only because of wakeups. */
bool weft_study_is_of_wakeups_mutex(const WeftStudy *study, const WeftStep *step);

/* The time that one sample stands for, in a trace that has samples. */
int64_t weft_study_sample_time(const WeftStudy *study);
