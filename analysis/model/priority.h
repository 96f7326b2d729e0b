/* A thread's scheduling policy and priority over time. */
#pragma once

#include "analysis/model/track.h"
#include "format/records.h"

/* It holds from `since` until the thread's next. */
typedef struct {
    int64_t since;
    WeftLevel level;     /* that the scheduler goes by */
    WeftLevel own_level; /* the same, unless it has inherited that from a waiter for its lock */
    uint8_t policy;      /* WeftPolicy, of its own level; events alone do not tell it */
} WeftPriority;

/* By time. The first holds from the start of the thread's life; there is none if nothing tells. */
typedef struct {
    WeftPriority *steps;
    uint32_t count;
} WeftPriorities;

static inline bool weft_level_is_real_time(WeftLevel level)
{
    return level != WEFT_LEVEL_UNKNOWN && level <= WEFT_LEVEL_LAST_REAL_TIME;
}

static inline bool weft_priority_is_boosted(WeftPriority priority)
{
    return priority.level < priority.own_level;
}

/* Whether it is the one that threads have unless they ask for another, or is not known. */
static inline bool weft_priority_is_default(WeftPriority priority)
{
    return priority.level == WEFT_LEVEL_UNKNOWN ||
           (priority.level == WEFT_LEVEL_NORMAL && priority.policy <= WEFT_POLICY_OTHER);
}

/* The nice value or real-time priority; 0 for a deadline thread. */
int weft_level_number(WeftLevel level);
/* The usual policy at a level: other, fifo or deadline. */
WeftPolicy weft_level_policy(WeftLevel level);
/* The usual one of the same scheduling class: fifo for rr, and other for batch and idle. */
WeftPolicy weft_policy_class(WeftPolicy policy);
/* The name used in JSON, "fifo"; NULL for one that is not known. */
const char *weft_policy_name(WeftPolicy policy);

/* Both return a priority whose levels are WEFT_LEVEL_UNKNOWN if there is none. The second gives the
 * thread's own priority that held for most of `range`, and takes linear time. */
WeftPriority weft_priorities_at(const WeftPriorities *priorities, int64_t time);
WeftPriority weft_priorities_usual(const WeftPriorities *priorities, WeftRange range);

/* The steps that hold at some time in `range`. */
WeftSlice weft_priorities_slice(const WeftPriorities *priorities, WeftRange range);

typedef struct {
    char text[48];
} WeftPriorityText;

/* "nice 5", "fifo 80", "real-time 80" or "fifo 1, boosted to real-time 80"; empty if not known. */
WeftPriorityText weft_priority_describe(WeftPriority priority);
