/* How many of some threads were running, and how many wanted a CPU, in each pixel column. It is an
 * index over all of their changes of state, so a row costs the same for any number of threads. */
#pragma once

#include "analysis/query/scope.h"

typedef struct WeftActivity WeftActivity;

/* Mean numbers of threads. */
typedef struct {
    double running;
    double runnable;
    double locked; /* waiting for a lock that another thread holds */
} WeftActivityLevel;

/* Of the scope's threads, over the whole trace. */
WeftActivity *weft_activity_create(const WeftScope *scope);
void weft_activity_destroy(WeftActivity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftActivity, weft_activity_destroy)

/* Column i lasts from edges[i] to edges[i + 1]. An empty one gets the level at its instant. */
void weft_activity_columns(const WeftActivity *activity, const int64_t *edges, uint32_t count,
                           WeftActivityLevel *columns);
