/* The chain of work and waiting that decided when a range of time ended.
 *
 * It is found backwards, from the scope's last active thread. Where one of the scope's threads
 * ended a wait or created a thread, the path passes to it. Any other wait stays on the path. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/query/tally.h"

/* A stretch on one thread, whose own track has the states. */
typedef struct {
    WeftRange range;
    uint32_t thread;
} WeftPathStep;

typedef struct {
    GArray *steps;     /* WeftPathStep, by time; each starts where the one before ends */
    WeftShares shares; /* the time on the path in each state, and for each reason */
    /* The time for which the path's next thread was already waiting for a step, by its reason. A
     * large share for a mutex means that the path runs through that lock. */
    int64_t awaited[WEFT_REASON_COUNT];
    GArray *threads;   /* WeftShare by thread, costliest first */
    GArray *functions; /* WeftShare by innermost function: running time, shared among the samples */
    GArray *stacks;    /* the same by stack */
} WeftCriticalPath;

WeftCriticalPath *weft_critical_path_create(const WeftScope *scope);
/* The path that leads to a given thread at the end of the range. */
WeftCriticalPath *weft_critical_path_create_for(const WeftScope *scope, uint32_t thread);
void weft_critical_path_destroy(WeftCriticalPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCriticalPath, weft_critical_path_destroy)
