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
/* For each lock, those of the scope's threads that wait for it; or NULL if `is_wanted` leaves it
 * out. The caller frees the array and its rows. */
WeftActivity **weft_activities_of_locks(const WeftScope *scope, const bool *is_wanted);
void weft_activity_destroy(WeftActivity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftActivity, weft_activity_destroy)

/* WeftRange rows: the times in which any thread waits for a lock. */
GArray *weft_activity_locked_ranges(const WeftActivity *activity);

/* Column i lasts from edges[i] to edges[i + 1]. An empty one gets the level at its instant. */
void weft_activity_columns(const WeftActivity *activity, const int64_t *edges, uint32_t count,
                           WeftActivityLevel *columns);
