/* Why threads that could have run did not. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/query/tally.h"

/* The first six times sum to the total. */
typedef struct {
    int64_t behind_own;    /* its CPU ran another of the scope's threads */
    int64_t behind_others; /* its CPU ran any other thread */
    int64_t waking_cpu;    /* its CPU was idle, and took this long to react */
    int64_t interrupts;    /* its CPU ran an interrupt or a softirq */
    int64_t throttled;     /* by a cgroup quota */
    int64_t unknown;
    int64_t total;
    int64_t beside_idle_cpu; /* of the first two, while another CPU that it may use stood idle */
    GArray *holders;         /* WeftShare by the thread that held the CPU, costliest first */
} WeftRunnable;

WeftRunnable *weft_runnable_create(const WeftScope *scope);
void weft_runnable_destroy(WeftRunnable *runnable);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRunnable, weft_runnable_destroy)
