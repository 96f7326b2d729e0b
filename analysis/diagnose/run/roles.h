/* What part each thread and each call path plays, judged by which code runs beside which. */
#pragma once

#include "analysis/diagnose/run/study.h"
#include "analysis/replay/replay.h"

/* A step of work, as a reason for other threads to have none. */
typedef struct {
    const WeftStep *step;
    const WeftStep *signal; /* its thread's next wakeup of another, other than on a lock; or NULL */
    bool wakes_a_peer;      /* that thread does the same kind of work */
    bool is_serial;         /* it is on a call path that runs while no other thread works */
    bool is_outside_region; /* of an OpenMP program, all of whose other threads must then wait */
    bool is_in_region;
    bool shares_work; /* its burst has work of a kind that other threads do too */
    bool is_stage;    /* its thread exchanges work with workers of another kind */
    bool is_of_pool;  /* most of its thread's work is of a kind that has a thread for every CPU */
    bool is_alone;    /* most of the time, no other thread works beside it */
} WeftGap;

typedef void WeftGapVisitor(const WeftGap *gap, void *data);

/* Visits each step of work that took time in the replay that `timings` are of. */
void weft_visit_gaps(const WeftStudy *study, const WeftStepTiming *timings, WeftGapVisitor *visit,
                     void *data);
