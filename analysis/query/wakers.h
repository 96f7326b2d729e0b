/* Who wakes whom. Timers and interrupts are wakers in their own right. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    uint32_t thread; /* the one woken */
    WeftWakerKind kind;
    uint32_t waker; /* as in WeftWait */
    uint32_t count;
    int64_t time; /* that these waits took, within the range */
} WeftWakeEdge;

/* WeftWakeEdge rows for the wakeups within the range, most frequent first. */
GArray *weft_thread_wakers(const WeftTrace *trace, uint32_t thread, WeftRange range);
GArray *weft_scope_wakers(const WeftScope *scope);

/* The name of a thread or device, or else "timer", "interrupt" or "unknown". */
const char *weft_waker_name(const WeftTrace *trace, WeftWakerKind kind, uint32_t waker);

typedef struct {
    uint32_t thread;
    uint32_t interval; /* a blocked one */
} WeftWaitRef;

/* WeftWaitRef rows: this wait; then, if its waker was itself blocked for most of that time, the
 * waker's longest wait in it; and so on. The waker of the last is the root: a thread that was
 * working, a timer, a device, or unknown. */
GArray *weft_wake_chain(const WeftTrace *trace, WeftWaitRef wait);

/* The scope's wait with the most time in the range. Returns false if it has none. */
bool weft_scope_longest_wait(const WeftScope *scope, WeftWaitRef *wait);
