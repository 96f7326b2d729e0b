/* How the scheduler treated a thread: its delays in getting a CPU, and its moves between CPUs. */
#pragma once

#include "analysis/query/distribution.h"
#include "analysis/query/scope.h"

/* An event counts if the run that it leads to starts within the range. */
typedef struct {
    WeftDistribution latency; /* from becoming runnable, woken or preempted, to running */
    WeftRange worst;          /* when the worst delay was */
    uint32_t worst_thread;    /* and whose; WEFT_NONE with none */
    uint64_t runs;
    uint64_t preemptions;
    uint64_t migrations;
} WeftScheduling;

void weft_thread_scheduling(const WeftTrace *trace, uint32_t thread, WeftRange range,
                            WeftScheduling *scheduling);
void weft_scope_scheduling(const WeftScope *scope, WeftScheduling *scheduling);
