/* The time of each state, lock and function in the first run and in the last. */
#include "analysis/diagnose/compare/comparison_parts.h"

#include <stdlib.h>

typedef struct {
    WeftComparison *comparison;
    WeftRowSet states;
    WeftRowSet locks;
    WeftRowSet functions;
    bool is_base;
    double factor; /* that brings a run to the last one's amount of work */
} Tables;

static void add(const Tables *tables, WeftRowSet *table, const char *name, const char *module,
                int64_t time)
{
    GStringChunk *strings = tables->comparison->strings;
    if (time == 0)
        return;
    const WeftDifference key = {g_string_chunk_insert_const(strings, name),
                                g_string_chunk_insert_const(strings, module), 0, 0};
    WeftDifference *row = weft_row_set_get(table, &key);
    *(tables->is_base ? &row->base : &row->other) += (int64_t)((double)time * tables->factor);
}

static void add_states(Tables *tables, const WeftShares *shares)
{
    add(tables, &tables->states, "running", "", shares->state[WEFT_STATE_RUNNING]);
    add(tables, &tables->states, "runnable", "",
        weft_shares_runnable(shares) - shares->reason[WEFT_REASON_THROTTLED]);
    add(tables, &tables->states, "not known", "", shares->state[WEFT_STATE_UNKNOWN]);
    for (int reason = WEFT_REASON_NONE + 1; reason < WEFT_REASON_COUNT; reason++)
        add(tables, &tables->states, weft_reason_label((WeftReason)reason), "",
            shares->reason[reason]);
}

/* Addresses change from run to run, so a lock without a name goes by where it is taken. */
static void add_locks(Tables *tables, const WeftScope *scope)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        const WeftLock *lock = &scope->trace->locks[use->lock];
        const uint32_t taker =
            weft_stack_blamed_part(stacks, weft_shares_top(use->waiter_stacks, 0));
        g_autofree char *name = lock->name || lock->inside || !taker
                                    ? weft_lock_label(lock)
                                    : g_strdup_printf("%s in %s", weft_reason_label(lock->kind),
                                                      weft_stack_function(stacks, taker)->name);
        add(tables, &tables->locks, name, "", use->waits.total);
    }
}

static void add_functions(Tables *tables, const WeftScope *scope, int64_t running)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    g_autofree uint64_t *counts = g_new0(uint64_t, stacks->function_count);
    int64_t total = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice samples = weft_thread_samples(thread, scope->range);
        for (uint32_t k = samples.first; k < samples.end; k++)
            counts[weft_stack_frame(stacks, thread->samples[k].stack)->function] +=
                thread->samples[k].weight;
        total += weft_thread_weigh(thread, samples);
    }
    const double weight =
        running > 0 ? (double)running / (double)MAX(total, 1) : scope->trace->sample_period > 0;
    for (uint32_t i = 0; i < stacks->function_count; i++)
        add(tables, &tables->functions, stacks->functions[i].name,
            stacks->modules[stacks->functions[i].module].name,
            (int64_t)((double)counts[i] * weight));
}

static void add_run(Tables *tables, const WeftRun *run)
{
    g_autoptr(WeftScope) scope = weft_scope_create(run->trace);
    if (run->throughput > 0)
        scope->range = weft_comparison_stretch(tables->comparison, run, run->trace);
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    add_states(tables, &shares);
    add_locks(tables, scope);
    add_functions(tables, scope, shares.state[WEFT_STATE_RUNNING]);
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    const WeftDifference *left = a;
    const WeftDifference *right = b;
    const int64_t first = llabs(left->other - left->base);
    const int64_t second = llabs(right->other - right->base);
    return (first < second) - (first > second);
}

static GArray *finish(WeftRowSet *table)
{
    GArray *rows = weft_row_set_steal(table);
    g_array_sort(rows, compare_changes);
    return rows;
}

void weft_comparison_list_differences(WeftComparison *comparison)
{
    Tables tables = {.comparison = comparison,
                     .is_base = true,
                     .factor = weft_comparison_last_summary(comparison)->work};
    weft_row_set_init(&tables.states, sizeof(WeftDifference), offsetof(WeftDifference, base));
    weft_row_set_init(&tables.locks, sizeof(WeftDifference), offsetof(WeftDifference, base));
    weft_row_set_init(&tables.functions, sizeof(WeftDifference), offsetof(WeftDifference, base));
    add_run(&tables, weft_runs_get(comparison->runs, 0));
    tables.is_base = false;
    tables.factor = 1;
    add_run(&tables, weft_comparison_last_run(comparison));
    comparison->states = finish(&tables.states);
    comparison->locks = finish(&tables.locks);
    comparison->functions = finish(&tables.functions);
}
