/* Who took the CPU from whom, and at which priorities. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    uint32_t thread;
    uint32_t by;
    WeftPriority priority; /* as they were then; `since` is 0 */
    WeftPriority by_priority;
    uint64_t count;
    int64_t time; /* until the thread ran again */
} WeftPreemptions;

/* The thread that took the CPU from which a preempted interval's thread had come; or WEFT_NONE. */
uint32_t weft_find_preemptor(const WeftTrace *trace, uint32_t thread, uint32_t interval);

/* WeftPreemptions rows for the scope's threads, longest first. */
GArray *weft_scope_preemptions(const WeftScope *scope);
