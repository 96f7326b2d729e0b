#include "analysis/query/sched/parallelism.h"

#include "analysis/model/index/track_columns.h"
#include "analysis/query/sweep.h"

static void add_time(GArray *times, uint32_t running, int64_t time)
{
    if (time <= 0)
        return;
    if (running >= times->len)
        g_array_set_size(times, running + 1);
    g_array_index(times, int64_t, running) += time;
}

GArray *weft_scope_parallelism(const WeftScope *scope)
{
    GArray *times = g_array_new(FALSE, TRUE, sizeof(int64_t));
    g_auto(WeftSweep) sweep;
    weft_sweep_init(&sweep, scope);
    uint32_t running = 0;
    int64_t now = scope->range.from;
    for (WeftChange change; weft_sweep_next(&sweep, &change); now = change.time) {
        const uint8_t *state = scope->trace->threads[change.thread].track.state;
        add_time(times, running, change.time - now);
        running -= change.from != WEFT_NONE && state[change.from] == WEFT_STATE_RUNNING;
        running += change.to != WEFT_NONE && state[change.to] == WEFT_STATE_RUNNING;
    }
    add_time(times, running, scope->range.to - now);
    return times;
}

void weft_scope_parallelism_over_time(const WeftScope *scope, uint32_t count, double *running,
                                      double *runnable)
{
    g_autofree int64_t *edges = g_new(int64_t, count + 1);
    g_autofree WeftShares *columns = g_new(WeftShares, count);
    const double length = (double)weft_range_length(scope->range);
    for (uint32_t i = 0; i < count; i++) {
        edges[i] = scope->range.from + (int64_t)(length * i / count);
        running[i] = runnable[i] = 0;
    }
    edges[count] = scope->range.to;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        weft_track_columns(&scope->trace->threads[scope->threads[i]].track, edges, count, columns);
        for (uint32_t k = 0; k < count; k++) {
            const double width = (double)MAX(edges[k + 1] - edges[k], 1);
            running[k] += (double)columns[k].state[WEFT_STATE_RUNNING] / width;
            runnable[k] += (double)weft_shares_runnable(&columns[k]) / width;
        }
    }
}
