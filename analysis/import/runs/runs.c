#include "analysis/import/runs/runs.h"

#include "analysis/import/runs/index.h"
#include "format/error.h"

/* Beyond these, further repeats of one thread count add more memory and time than certainty. */
#define MOST_LOADED_REPEATS 15
#define MOST_LOADED_EVENTS 20000000

static WeftRun *load_run(WeftRuns *runs, const char *path, const WeftLoadOptions *options,
                         GError **error)
{
    WeftTrace *trace = weft_trace_load(path, options, error);
    return trace ? weft_runs_add(runs, path, trace) : NULL;
}

WeftRuns *weft_runs_load_pair(const char *base, const char *other, const WeftLoadOptions *options,
                              GError **error)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    if (!load_run(runs, base, options, error) || !load_run(runs, other, options, error))
        return NULL;
    return g_steal_pointer(&runs);
}

/* By thread count; the recorded ones first, from the fastest to the slowest. */
static int compare_repeats(gconstpointer a, gconstpointer b)
{
    const WeftRepeat *left = a;
    const WeftRepeat *right = b;
    if (left->threads != right->threads)
        return left->threads < right->threads ? -1 : 1;
    if (!left->file != !right->file)
        return left->file ? -1 : 1;
    if (left->throughput != right->throughput)
        return left->throughput > right->throughput ? -1 : 1;
    return (left->wall > right->wall) - (left->wall < right->wall);
}

/* Loads repeats from evenly spaced ranks on both sides of the median. One that cannot be read only
 * leaves its wall time. */
static void load_others(WeftRun *run, const char *folder, const WeftRepeat *repeats, guint count,
                        const WeftLoadOptions *options)
{
    const WeftCounters *counters = &run->trace->counters;
    const uint64_t room =
        MOST_LOADED_EVENTS / (counters->switches + counters->wakeups + counters->samples + 1);
    const guint wanted = (guint)MIN(count, MIN(room | 1, MOST_LOADED_REPEATS));
    for (guint i = 0; i < wanted; i++) {
        if (i == (wanted - 1) / 2)
            continue;
        const WeftRepeat *repeat = &repeats[(2 * i + 1) * count / (2 * wanted)];
        g_autofree char *path = g_build_filename(folder, repeat->file, NULL);
        WeftTrace *trace = weft_trace_load(path, options, NULL);
        if (trace)
            g_ptr_array_add(run->others, trace);
        if (trace && run->throughput > 0)
            g_array_append_val(run->other_throughputs, repeat->throughput);
    }
}

static bool load_repeats(WeftRuns *runs, const char *folder, const WeftRepeat *repeats, guint count,
                         const WeftLoadOptions *options, GError **error)
{
    guint recorded = 0;
    while (recorded < count && repeats[recorded].file)
        recorded++;
    if (recorded == 0)
        return true;
    g_autofree char *path = g_build_filename(folder, repeats[(recorded - 1) / 2].file, NULL);
    WeftRun *run = load_run(runs, path, options, error);
    if (!run)
        return false;
    run->threads = repeats->threads;
    run->unrecorded_time = recorded < count ? repeats[recorded].wall : 0;
    run->unrecorded_throughput = recorded < count ? repeats[recorded].throughput : 0;
    run->throughput = repeats[(recorded - 1) / 2].throughput;
    g_array_set_size(run->wall_times, 0);
    for (guint i = 0; i < recorded; i++) {
        g_array_append_val(run->wall_times, repeats[i].wall);
        if (run->throughput > 0)
            g_array_append_val(run->throughputs, repeats[i].throughput);
    }
    load_others(run, folder, repeats, recorded, options);
    return true;
}

WeftRuns *weft_runs_load_folder(const char *folder, const WeftLoadOptions *options, GError **error)
{
    g_autoptr(WeftRunIndex) index = weft_run_index_read(folder, error);
    if (!index)
        return NULL;
    g_array_sort(index->repeats, compare_repeats);
    const WeftRepeat *repeats = (const WeftRepeat *)index->repeats->data;
    g_autoptr(WeftRuns) runs = weft_runs_create();
    runs->is_cpu_sweep = index->is_cpu_sweep;
    g_array_append_vals(runs->controls, index->controls->data, index->controls->len);
    runs->is_unfinished = index->is_unfinished;
    for (guint first = 0, end = 0; first < index->repeats->len; first = end) {
        while (end < index->repeats->len && repeats[end].threads == repeats[first].threads)
            end++;
        if (!load_repeats(runs, folder, repeats + first, end - first, options, error))
            return NULL;
    }
    if (runs->runs->len < 2) {
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
            "The folder has recordings for fewer than two thread counts. Run `weft scale` again.");
        return NULL;
    }
    return g_steal_pointer(&runs);
}
