/* How the condition variables and other objects that pass work between threads are used. */
#pragma once

#include "analysis/replay/graph.h"

typedef struct {
    uint32_t wakeups;
    double calls;       /* that made those wakeups */
    uint32_t in_crowds; /* wakeups by a call that woke three threads or more */
    uint32_t of_all;    /* by a call that woke every other thread */
    uint32_t futile;    /* after which the thread went straight back to waiting on it */
    int64_t lead;       /* at least the wakeups of the most woken thread, less those of the rest */
    uint32_t leader;
    /* Of a lock: the waits for it that come straight after such a wakeup, and whether it is
     * contended only for that reason, as a condition variable's mutex is. */
    uint32_t follow_ons;
    bool comes_with_wakeups;
} WeftSignalUse;

/* New rows, one for each lock of the trace. `threads` is how many the program has at work. */
WeftSignalUse *weft_signal_uses(const WeftGraphSource *source, const WeftGraph *graph,
                                uint32_t threads);
