/* Decides which threads the trace is about. */
#include "analysis/import/machine/passes/passes.h"

#include <string.h>

static bool mark_stated_targets(const WeftMachine *machine, bool *has_process)
{
    const WeftTrace *trace = machine->trace;
    bool is_found = false;
    for (guint i = 0; i < machine->late->len; i++) {
        const WeftRecord *record = &g_array_index(machine->late, WeftRecord, i);
        if (record->type != WEFT_RECORD_TARGET)
            continue;
        if (record->target.pid == WEFT_EVERY_PROCESS) {
            memset(has_process, true, trace->process_count);
            return trace->process_count > 0;
        }
        const uint32_t leader =
            weft_trace_find_thread(trace, record->target.pid, record->target.time);
        if (leader != WEFT_NONE)
            is_found = has_process[trace->threads[leader].process] = true;
        /* A process can outlive its first thread. */
        for (uint32_t p = 0; leader == WEFT_NONE && p < trace->process_count; p++) {
            if (record->target.pid > 0 && trace->processes[p].kernel_pid == record->target.pid)
                is_found = has_process[p] = true;
        }
    }
    return is_found;
}

static uint32_t busiest_process(const WeftMachine *machine)
{
    const WeftTrace *trace = machine->trace;
    g_autofree int64_t *work = g_new0(int64_t, trace->process_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&trace->threads[i].track, weft_thread_life(&trace->threads[i]), &shares);
        work[trace->threads[i].process] += shares.state[WEFT_STATE_RUNNING];
    }
    for (guint i = 0; !(trace->contents & WEFT_HAS_SWITCHES) && i < machine->samples->len; i++) {
        const WeftSampleRecord *sample = &g_array_index(machine->samples, WeftSampleRecord, i);
        const uint32_t thread = weft_trace_find_thread(trace, sample->tid, sample->time);
        if (thread != WEFT_NONE)
            work[trace->threads[thread].process] +=
                sample->weight ? sample->weight : weft_trace_usual_weight(trace);
    }

    uint32_t busiest = 0;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        if (trace->threads[trace->processes[i].threads[0]].is_kernel)
            work[i] = -1;
        if (work[i] > work[busiest])
            busiest = i;
    }
    return busiest;
}

static void mark_threads(WeftTrace *trace, bool *has_process)
{
    weft_trace_add_descendants(trace, has_process);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        trace->is_target[i] = has_process[trace->threads[i].process];
}

bool weft_pass_mark_stated_target(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    g_autofree bool *has_process = g_new0(bool, trace->process_count + 1);
    if (!mark_stated_targets(machine, has_process))
        return false;
    trace->contents |= WEFT_HAS_TARGET;
    mark_threads(trace, has_process);
    return true;
}

void weft_pass_guess_target(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (trace->process_count == 0)
        return;
    g_autofree bool *has_process = g_new0(bool, trace->process_count);
    const uint32_t busiest = busiest_process(machine);
    has_process[busiest] = true;
    weft_machine_warn(
        machine, "This trace names no command, so its default target is its busiest process, %s.",
        trace->processes[busiest].name);
    mark_threads(trace, has_process);
}
