/* What the tests of queries share. */
#pragma once

#include "analysis/export/export.h"
#include "analysis/import/load.h"
#include "analysis/query/scope.h"
#include "analysis/query/tally.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

#define SEED_COUNT 25

#define ADD_RECORD(scenario, kind, member, ...)                                                    \
    weft_machine_add(scenario_machine(scenario),                                                   \
                     &(WeftRecord){.type = (kind), .member = {__VA_ARGS__}})

/* Threads 1 to `count` of one process, each running on the CPU of one less than its id. */
static inline Scenario *start_threads(uint32_t count)
{
    Scenario *scenario = scenario_create(count);
    for (int32_t tid = 1; tid <= (int32_t)count; tid++)
        scenario_thread(scenario, tid, 1, "app");
    for (uint32_t cpu = 0; cpu < count; cpu++)
        scenario_run(scenario, cpu, (int32_t)cpu + 1);
    return scenario;
}

/* One of those threads is woken, and runs at once. */
static inline void hand_over(Scenario *scenario, int32_t waker, int32_t tid, const char *stack)
{
    scenario_wake(scenario, waker, tid, stack);
    scenario_run(scenario, (uint32_t)tid - 1, tid);
}

static inline void time_out(Scenario *scenario, int32_t tid)
{
    scenario_interrupt(scenario, (uint32_t)tid - 1, NULL, tid);
    scenario_run(scenario, (uint32_t)tid - 1, tid);
}

/* The trace after an export of that range as a .weft file. */
static inline WeftTrace *copy_of(const WeftTrace *trace, WeftRange range, bool scrub)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "copy.weft");
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = range;
    g_autoptr(GError) error = NULL;
    weft_export_to_file(weft_export_find_format("weft"),
                        &(WeftExport){.scope = scope, .scrub = scrub}, path, &error);
    g_assert_no_error(error);
    WeftTrace *copy = weft_trace_load(path, NULL, &error);
    g_assert_no_error(error);
    return copy;
}

/* The time in the row with this index, or 0. */
static inline int64_t share_of(const GArray *shares, uint32_t index)
{
    for (guint i = 0; i < shares->len; i++) {
        if (g_array_index(shares, WeftShare, i).index == index)
            return g_array_index(shares, WeftShare, i).time;
    }
    return 0;
}

/* The time in the rows of stacks that blame this function. */
static inline int64_t share_of_function(const WeftTrace *trace, const GArray *shares,
                                        const char *function)
{
    int64_t time = 0;
    for (guint i = 0; i < shares->len; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        const uint32_t blamed = weft_stack_blamed_part(&trace->stacks, share->index);
        if (g_str_equal(weft_stack_function(&trace->stacks, blamed)->name, function))
            time += share->time;
    }
    return time;
}

/* The target over a seeded part of a trace, on whole microseconds. */
static inline WeftScope *random_scope(const WeftTrace *trace, uint32_t seed)
{
    WeftScope *scope = weft_scope_create(trace);
    const int64_t tenth = weft_range_length(trace->range) / US(10) * US(1);
    scope->range.from += tenth * (seed % 4);
    scope->range.to -= tenth * (seed % 3);
    return scope;
}

/* The interval that holds `time`, by looking at every one; or WEFT_NONE. */
static inline uint32_t scan_intervals(const WeftStarts *starts, uint32_t count, int64_t time)
{
    for (uint32_t i = 0; i < count; i++) {
        if (weft_starts_get(starts, i) <= time && time < weft_starts_get(starts, i + 1))
            return i;
    }
    return WEFT_NONE;
}

/* WEFT_STATE_COUNT outside the thread's life. */
static inline WeftState scan_state(const WeftThread *thread, int64_t time)
{
    const uint32_t index = scan_intervals(&thread->track.starts, thread->track.count, time);
    return index == WEFT_NONE ? WEFT_STATE_COUNT : thread->track.state[index];
}
