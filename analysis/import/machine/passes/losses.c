/* Turns what the trace cannot vouch for into unknown time. */
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/passes/track_edit.h"

#include "analysis/model/index/search.h"

static void count_losses(WeftTrace *trace)
{
    for (guint i = 0; i < trace->losses->len; i++) {
        WeftLossRecord *loss = &g_array_index(trace->losses, WeftLossRecord, i);
        loss->time = CLAMP(loss->time, trace->range.from, trace->range.to);
        loss->end = CLAMP(loss->end, loss->time, trace->range.to);
        uint64_t *counter = loss->kind == WEFT_LOSS_EVENTS    ? &trace->counters.lost_events
                            : loss->kind == WEFT_LOSS_SAMPLES ? &trace->counters.lost_samples
                                                              : &trace->counters.lost_wait_stacks;
        /* A loss of unknown size is at least one. */
        *counter += CLAMP(loss->count, 1, UINT32_MAX);
    }
}

GArray *weft_find_gaps(const WeftTrace *trace, uint32_t cpu)
{
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    for (guint i = 0; i < trace->losses->len; i++) {
        const WeftLossRecord *loss = &g_array_index(trace->losses, WeftLossRecord, i);
        if (loss->kind == WEFT_LOSS_EVENTS &&
            (cpu == WEFT_NO_CPU || loss->cpu == WEFT_NO_CPU || loss->cpu == cpu))
            weft_ranges_append(gaps, (WeftRange){loss->time, loss->end});
    }
    return gaps;
}

/* Whatever seemed to run on a CPU during its gaps is unknown. */
static void doubt_runs(WeftMachine *machine, uint32_t cpu)
{
    g_autoptr(GArray) gaps = weft_find_gaps(machine->trace, cpu);
    WeftCpuTrack *track = &machine->trace->cpus[cpu].track;
    for (guint i = 0; i < gaps->len; i++) {
        const WeftRange gap = g_array_index(gaps, WeftRange, i);
        const WeftSlice slice = weft_cpu_track_slice(track, gap);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const WeftRange run = weft_cpu_track_interval(track, k);
            const ThreadSpan unknown = {track->thread[k], weft_range_intersect(run, gap)};
            if (unknown.thread < WEFT_CPU_IDLE)
                g_array_append_val(machine->unknown_spans, unknown);
        }
    }
    if (gaps->len > 0)
        weft_edit_cpu(track, (const WeftRange *)gaps->data, gaps->len);
}

/* A thread that was off the CPUs may have woken, run and slept again inside any CPU's gap. */
static void doubt_waits(WeftTrace *trace, const GArray *gaps)
{
    const WeftRange *all = (const WeftRange *)gaps->data;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftRange life = weft_thread_life(&trace->threads[i]);
        const uint32_t first = WEFT_BISECT(k, gaps->len - 1, all[k + 1].from <= life.from);
        const uint32_t end = WEFT_BISECT(k, gaps->len, all[k].from <= life.to);
        if (end > first)
            weft_edit_thread(&trace->threads[i], &all[first], end - first, EDIT_LOST);
    }
}

void weft_pass_mark_losses(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    count_losses(trace);
    g_autoptr(GArray) gaps = weft_find_gaps(trace, WEFT_NO_CPU);
    for (uint32_t cpu = 0; gaps->len > 0 && cpu < trace->cpu_count; cpu++)
        doubt_runs(machine, cpu);
    weft_edit_threads(trace, machine->unknown_spans, EDIT_UNKNOWN);
    if (gaps->len > 0)
        doubt_waits(trace, gaps);
}

/* Where only the target's switches were kept, other threads are seen only in glimpses. */
void weft_pass_forget_others(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (!(trace->flags & WEFT_SESSION_ONLY_TARGET))
        return;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (!trace->is_target[i])
            weft_edit_thread(&trace->threads[i], &trace->range, 1, EDIT_UNKNOWN);
    }
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        WeftCpuTrack *track = &trace->cpus[cpu].track;
        for (uint32_t i = 0; i < track->count; i++) {
            if (track->thread[i] >= WEFT_CPU_IDLE || !trace->is_target[track->thread[i]])
                track->thread[i] = WEFT_CPU_UNKNOWN;
        }
    }
}
