/* What the CPUs and devices did within a scope's range. */
#pragma once

#include "analysis/query/distribution.h"
#include "analysis/query/scope.h"

/* The const WeftSeries * of all CPUs and devices, and of the scope's threads, that have something
 * in its range. */
GPtrArray *weft_scope_series(const WeftScope *scope);

/* The five times sum to the range. */
typedef struct {
    uint32_t cpu;
    int64_t running; /* any thread; this and the next two are without interrupts */
    int64_t idle;
    int64_t unknown;
    WeftInterruptTime interrupts;
    double mean_khz; /* NAN if it is not known */
} WeftCpuTotals;

/* WeftCpuTotals for each CPU that is online. */
GArray *weft_scope_cpu_totals(const WeftScope *scope);

/* The part of a thread's running time that its CPU spent on interrupts. */
WeftInterruptTime weft_thread_interrupts(const WeftTrace *trace, uint32_t thread, WeftRange range);
WeftInterruptTime weft_scope_interrupts(const WeftScope *scope);

/* The length of a part of a span, without the interrupts that came on top of it on a CPU. */
int64_t weft_series_own_time(const WeftTrace *trace, const WeftSeries *series, WeftRange range);

/* The spans of one kind and name, on one device or on all CPUs. Those that a thread owns count only
 * if it is in the scope. */
typedef struct {
    const char *device;
    const char *name; /* as weft_series_span_name() gives it */
    WeftSeriesKind kind;
    uint64_t count; /* of those that begin in the range, as are the next four */
    int64_t value;
    uint64_t waits_ended;     /* of the scope's threads */
    WeftDistribution lengths; /* of the whole ones, or of their parts between preemptions */
    WeftDistribution queueing;
    int64_t time;     /* in the range; on a CPU, without the interrupts that came on top */
    int64_t in_scope; /* of that: on top of the scope's threads, or submitted by them */
} WeftSpanGroup;

/* WeftSpanGroup rows, by kind and then the longest time first. */
GArray *weft_scope_span_groups(const WeftScope *scope);

typedef struct {
    const WeftSeries *series;
    double mean; /* over the time for which it is known */
    int64_t least;
    int64_t most;
} WeftCounterTotals;

/* WeftCounterTotals for each counter that has a known value in the range. */
GArray *weft_scope_counter_totals(const WeftScope *scope);
