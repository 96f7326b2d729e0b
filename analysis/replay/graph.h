/* A run as a wakeup graph: each thread is a chain of steps, and steps of different threads are tied
 * together by events and by locks. docs/internals/replay.md gives the rules. */
#pragma once

#include "analysis/query/locks.h"

typedef enum {
    WEFT_STEP_WORK,    /* CPU time */
    WEFT_STEP_DENIED,  /* it could have run, and a CPU that the program may use went without it */
    WEFT_STEP_DELAY,   /* a wait that keeps its length, or time of which nothing is known */
    WEFT_STEP_AWAIT,   /* a wait for an event */
    WEFT_STEP_SPIN,    /* the same, on a CPU */
    WEFT_STEP_SIGNAL,  /* an event happens once all of its signals have been given */
    WEFT_STEP_ACQUIRE, /* with a `wait`, a wait for a lock; without, the start of a hold */
    WEFT_STEP_RELEASE,
} WeftStepKind;

/* Why a runnable thread was denied a CPU. Queueing behind the program's own threads while they fill
 * every CPU is none of these: a replay works that out for itself. */
typedef enum {
    WEFT_DENIAL_NONE,
    WEFT_DENIAL_WAKEUP, /* the time that a wakeup, or a new thread's start, takes */
    WEFT_DENIAL_PROCESS,
    WEFT_DENIAL_RECORDER,
    WEFT_DENIAL_PLACEMENT, /* the scheduler left it queued beside an idle CPU */
    WEFT_DENIAL_AFFINITY,
    WEFT_DENIAL_QUOTA,
    WEFT_DENIAL_UNKNOWN,
} WeftDenial;

typedef struct {
    WeftRange range; /* in the recording */
    int64_t duration;
    /* What it was running, which may be a sample of a like stretch; or NULL. */
    const WeftSample *sample;
    /* The wait that it is, that it ends (a signal) or that it follows (a denial); or NULL. */
    const WeftWait *wait;
    uint32_t thread;
    uint32_t target; /* its event or lock; for work and denials, the CPU */
    union {
        uint32_t woken;    /* of a signal: the thread that awaits it, or WEFT_NONE for none alone */
        uint32_t intruder; /* of a denial: the thread that had the CPU, or WEFT_NONE */
        uint32_t blend;    /* of work: see weft_graph_blend(); or WEFT_NONE */
    };
    uint8_t kind;   /* WeftStepKind */
    uint8_t denial; /* WeftDenial */
    uint8_t reason; /* WeftReason: of `wait`, or a barrier for an OpenMP team's spinning */
    uint8_t batch;  /* of a wakeup's two ends: how many threads that call woke, up to 255 */
} WeftStep;

typedef struct {
    WeftSlice steps;
    bool is_worker;
} WeftChain;

typedef struct {
    const WeftTrace *trace;
    WeftStep *steps; /* chain by chain */
    uint32_t step_count;
    GArray *chains;  /* WeftChain */
    GArray *windows; /* WeftSlice of chains: stretches of the run that are replayed in turn */
    GArray *signals; /* uint32_t for each event: how many it needs */
    uint32_t blend_count;
    /* By lock: it is woken from the function that waits on it, as a home-made barrier is. */
    bool *is_meeting_place;
} WeftGraph;

/* What a graph is built from. All of it must outlive the graph's construction only. */
typedef struct {
    const WeftScope *scope;
    const bool *may_use_cpu;               /* by CPU */
    const bool *is_worker;                 /* by thread */
    const uint16_t *operations;            /* by stack */
    const WeftLockUse *const *use_of_lock; /* by lock; NULL for one that is not held */
    /* A scope with more intervals than this is represented by evenly spaced windows, whose
     * durations are stretched to fill its range. */
    uint64_t most_intervals;
} WeftGraphSource;

WeftGraph *weft_graph_create(const WeftGraphSource *source);
void weft_graph_destroy(WeftGraph *graph);

/* One sample cannot say what a short stretch of work consisted of, but the samples of all like
 * stretches can. This gives each such step the mean of their values, weighted by duration. */
void weft_graph_blend(const WeftGraph *graph, float *by_step);

/* Whether a sample is of a thread that holds its CPU only to wait for another. */
bool weft_sample_is_spin(const WeftSample *sample, uint16_t operations);

static inline const WeftChain *weft_graph_chain(const WeftGraph *graph, uint32_t index)
{
    return &g_array_index(graph->chains, WeftChain, index);
}

/* Where its thread was. For a signal, that is the waker's stack. */
static inline uint32_t weft_step_stack(const WeftStep *step)
{
    if (step->sample || !step->wait)
        return step->sample ? step->sample->stack : WEFT_STACK_NONE;
    return step->kind == WEFT_STEP_SIGNAL ? step->wait->waker_stack : step->wait->stack;
}

/* Whether its thread stops there, or hands something over. Between two of these lies a burst. */
static inline bool weft_step_ends_burst(const WeftStep *step)
{
    return step->kind == WEFT_STEP_DELAY || step->kind == WEFT_STEP_AWAIT ||
           step->kind == WEFT_STEP_SPIN || step->kind == WEFT_STEP_SIGNAL ||
           (step->kind == WEFT_STEP_ACQUIRE && step->wait);
}

/* Whether a step is a wait, or the wakeup that ends one. */
static inline bool weft_step_is_of_wait(const WeftStep *step)
{
    return step->wait && step->kind != WEFT_STEP_SIGNAL &&
           (step->kind != WEFT_STEP_DENIED || step->denial == WEFT_DENIAL_WAKEUP);
}

/* The lock or other object that it holds or is a wait for; or WEFT_NONE. */
static inline uint32_t weft_step_lock(const WeftStep *step)
{
    if (step->kind == WEFT_STEP_ACQUIRE)
        return step->target;
    return weft_step_is_of_wait(step) ? step->wait->lock : WEFT_NONE;
}
