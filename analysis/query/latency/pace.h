/* Threads that work when a timer or a request tells them to, and the cycles in which they do. Such
 * a thread is judged by its delays, and not by the work that it gets done. */
#pragma once

#include "analysis/query/scope.h"

typedef enum {
    WEFT_PACE_FIXED_RATE,  /* it sleeps until times that are a period apart */
    WEFT_PACE_FIXED_DELAY, /* it sleeps for the same length each time, and does little between */
    WEFT_PACE_REQUESTS,    /* it is mostly idle, until something that is not busy itself wakes it */
} WeftPaceKind;

typedef struct {
    const WeftTrace *trace;
    uint32_t thread;
    WeftPaceKind kind;
    WeftRange range;
    int64_t period;  /* 0 for requests */
    uint32_t stack;  /* where it waits between cycles; or WEFT_STACK_NONE */
    uint32_t feeder; /* the thread that makes most of the requests, if one does; or WEFT_NONE */
} WeftPace;

/* From when the thread was due or woken until it next waits of its own accord. */
typedef struct {
    WeftRange range;
    int64_t wake_delay; /* until its sleep returned, or else until it first ran */
    int64_t running;
    int64_t io;    /* blocked on storage */
    int64_t delay; /* the wake delay, later waits for a CPU, waits for locks, and `io` */
    uint32_t next; /* private: the wait at which the search goes on */
} WeftCycle;

/* Each returns false if the thread is not of that kind within the scope's range. The pace then has
 * only its thread and its range. */
bool weft_pace_find_periodic(const WeftScope *scope, uint32_t thread, WeftPace *pace);
bool weft_pace_find_requests(const WeftScope *scope, uint32_t thread, WeftPace *pace);

/* Moves to the next cycle, or to the first from one that is all zero. False after the last. */
bool weft_pace_next_cycle(const WeftPace *pace, WeftCycle *cycle);

/* Whether it usually has a real-time priority. */
bool weft_pace_is_real_time(const WeftPace *pace);

/* The names used in JSON: "fixed-rate", "fixed-delay", "requests". */
const char *weft_pace_kind_name(WeftPaceKind kind);

/* Waits for storage and for locks hold a cycle up. Any other is taken to be intended.
 */
static inline bool weft_reason_is_storage(WeftReason reason)
{
    return reason == WEFT_REASON_DISK || reason == WEFT_REASON_PAGE_FAULT;
}
