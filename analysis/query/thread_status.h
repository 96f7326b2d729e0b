/* What a thread was doing at one instant. */
#pragma once

#include "analysis/model/trace.h"

typedef struct {
    uint32_t interval;
    WeftState state;
    WeftReason reason;
    WeftRange range;     /* of the interval */
    uint32_t cpu;        /* that it ran on or was queued on; or WEFT_NO_CPU */
    uint32_t cpu_holder; /* if it was runnable, who ran there, as in WeftCpuTrack; else WEFT_NONE */
    const WeftWait *wait; /* that it was in, or had just been woken from; or NULL */
    uint32_t stack;       /* or WEFT_STACK_NONE */
    bool is_estimated;    /* the stack is a nearby sample's, or a similar wait's */
} WeftThreadStatus;

/* Returns false if the thread did not exist then. */
bool weft_thread_status_at(const WeftTrace *trace, uint32_t thread, int64_t time,
                           WeftThreadStatus *status);
