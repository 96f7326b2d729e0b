#include "analysis/model/runs.h"

static void clear_run(gpointer data)
{
    WeftRun *run = data;
    g_free(run->path);
    weft_trace_destroy(run->trace);
    g_ptr_array_unref(run->others);
    g_array_unref(run->wall_times);
    g_array_unref(run->other_throughputs);
    g_array_unref(run->throughputs);
}

WeftRuns *weft_runs_create(void)
{
    WeftRuns *runs = g_new0(WeftRuns, 1);
    runs->runs = g_array_new(FALSE, FALSE, sizeof(WeftRun));
    g_array_set_clear_func(runs->runs, clear_run);
    runs->controls = g_array_new(FALSE, FALSE, sizeof(WeftControl));
    return runs;
}

WeftRun *weft_runs_add(WeftRuns *runs, const char *path, WeftTrace *trace)
{
    const int64_t wall = weft_range_length(weft_target_life(trace));
    const WeftRun run = {
        .path = g_strdup(path),
        .trace = trace,
        .others = g_ptr_array_new_with_free_func((GDestroyNotify)weft_trace_destroy),
        .wall_times = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(int64_t)), wall),
        .other_throughputs = g_array_new(FALSE, FALSE, sizeof(double)),
        .throughputs = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    g_array_append_val(runs->runs, run);
    return &g_array_index(runs->runs, WeftRun, runs->runs->len - 1);
}

void weft_runs_destroy(WeftRuns *runs)
{
    g_array_unref(runs->runs);
    g_array_unref(runs->controls);
    g_free(runs);
}

const char *weft_trace_command(const WeftTrace *trace)
{
    return weft_trace_info(trace, weft_trace_has_load(trace) ? "load" : "command");
}

bool weft_trace_has_load(const WeftTrace *trace)
{
    return weft_trace_info(trace, "load_tid") != NULL;
}

WeftRange weft_target_life(const WeftTrace *trace)
{
    WeftRange life = {trace->range.to, trace->range.from};
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftRange own = weft_thread_life(&trace->threads[i]);
        if (trace->is_target[i])
            life = (WeftRange){MIN(life.from, own.from), MAX(life.to, own.to)};
    }
    return life.from <= life.to ? life : trace->range;
}

int64_t weft_target_cpu_time(const WeftTrace *trace)
{
    int64_t time = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&trace->threads[i].track, trace->range, &shares);
        time += trace->is_target[i] ? shares.state[WEFT_STATE_RUNNING] : 0;
    }
    return time;
}
