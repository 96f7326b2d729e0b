/* Closes the tracks, hands them to the trace, and runs the passes over it. */
#include "analysis/classify/process_names.h"
#include "analysis/import/machine/kernel_names.h"
#include "analysis/import/machine/marks.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/passes/stated_intervals.h"
#include "analysis/import/machine/queue.h"
#include "analysis/import/machine/series/series.h"
#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"
#include "analysis/import/machine/threads/priorities.h"
#include "analysis/import/machine/threads/timers.h"
#include "format/error.h"

/* Totals over all threads and CPUs must fit in 64 bits, with room to add a few together. */
#define MAX_TOTAL_TIME (INT64_C(1) << 60)

static WeftRange sample_span(const WeftMachine *machine)
{
    WeftRange span = {INT64_MAX, 0};
    for (guint i = 0; i < machine->samples->len; i++) {
        const int64_t time = g_array_index(machine->samples, WeftSampleRecord, i).time;
        span = (WeftRange){MIN(span.from, time), MAX(span.to, time + 1)};
    }
    return span;
}

static void settle_range(WeftMachine *machine)
{
    const WeftRange samples = sample_span(machine);
    if (!machine->has_start) {
        const int64_t first = MIN(samples.from, weft_queue_first_change(machine));
        machine->start = first == INT64_MAX ? 0 : first;
        machine->has_start = true;
    }
    weft_queue_run(machine, INT64_MAX);

    WeftRange *range = &machine->trace->range;
    range->from = machine->is_start_stated ? machine->start : MIN(machine->start, samples.from);
    range->to = machine->stated_end ? machine->stated_end : MAX(machine->last_event, samples.to);
    range->to = MAX(range->to, machine->start);
    machine->trace->end.time = range->to;
}

static void add_sampled_threads(WeftMachine *machine)
{
    for (guint i = 0; i < machine->samples->len; i++) {
        const WeftSampleRecord *sample = &g_array_index(machine->samples, WeftSampleRecord, i);
        Task *task = weft_task_last(machine, sample->tid);
        if (!task)
            task = weft_task_discover(machine, sample->tid, sample->time);
        Cpu *cpu = weft_cpu_get(machine, sample->cpu);
        if (cpu)
            cpu->cpu.is_online = true;
        /* A thread that keeps a CPU to itself throughout is seen only in its samples. */
        if (task && cpu && !task->has_history && !cpu->has_history &&
            machine->trace->counters.switches > 0)
            weft_cpu_run(machine, cpu, sample->tid, task->since);
    }
}

static void close_thread(WeftThread *thread, int64_t end)
{
    WeftTrack *track = &thread->track;
    while (track->count > 1 && weft_track_time(track, track->count - 1) > end)
        track->count--;
    if (track->count > 1 && weft_track_time(track, track->count - 1) == end &&
        track->state[track->count - 1] == WEFT_STATE_UNKNOWN)
        track->count--;
    while (thread->wait_count > 0 && thread->waits[thread->wait_count - 1].interval >= track->count)
        thread->wait_count--;
    if (thread->wait_count > 0 &&
        thread->waits[thread->wait_count - 1].interval == track->count - 1) {
        thread->waits[thread->wait_count - 1].waker_kind = WEFT_WAKER_NONE;
        thread->waits[thread->wait_count - 1].waker = WEFT_NONE;
    }
    weft_starts_change(&track->starts, 0, MIN(weft_track_time(track, 0), end));
    weft_starts_put(&track->starts, track->count, end);
}

static void hand_over_threads(WeftMachine *machine, bool has_switches)
{
    WeftTrace *trace = machine->trace;
    trace->thread_count = machine->tasks->len;
    trace->threads = g_new(WeftThread, trace->thread_count);
    trace->is_target = g_new0(bool, trace->thread_count + 1);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        Task *task = machine_task(machine, i);
        weft_thread_arrays_fit(&task->arrays, task->interval_count, task->wait_count);
        weft_task_store_intervals(task);
        weft_task_store_waits(task);
        WeftThread *thread = &trace->threads[i];
        *thread = task->thread;
        task->thread = (WeftThread){0};

        if (!has_switches) {
            thread->track.count = 1;
            thread->track.state[0] = WEFT_STATE_UNKNOWN;
            thread->track.reason[0] = WEFT_REASON_NONE;
            thread->wait_count = 0;
        }
        if (!thread->was_born)
            weft_starts_change(&thread->track.starts, 0, trace->range.from);
        thread->has_ended = thread->has_ended && task->end <= trace->range.to;
        close_thread(thread, thread->has_ended ? task->end : trace->range.to);
    }
}

static void hand_over_cpus(WeftMachine *machine, bool has_switches)
{
    WeftTrace *trace = machine->trace;
    trace->cpu_count = machine->cpu_count;
    trace->cpus = g_new(WeftCpu, trace->cpu_count);
    for (uint32_t i = 0; i < trace->cpu_count; i++) {
        Cpu *cpu = &machine->cpus[i];
        weft_cpu_store(cpu);
        trace->cpus[i] = cpu->cpu;
        trace->cpus[i].track = cpu->arrays->track;
        *cpu->arrays = (CpuArrays){0};

        WeftCpuTrack *track = &trace->cpus[i].track;
        while (track->count > 1 &&
               (!has_switches || weft_cpu_track_time(track, track->count - 1) >= trace->range.to))
            track->count--;
        if (!has_switches)
            track->thread[0] = WEFT_CPU_UNKNOWN;
        for (uint32_t k = 0;
             k < track->count && (k == 0 || weft_cpu_track_time(track, k) < trace->range.from); k++)
            weft_starts_change(&track->starts, k, trace->range.from);
        weft_starts_put(&track->starts, track->count, trace->range.to);
    }
}

static int compare_claims(gconstpointer a, gconstpointer b)
{
    const WeftTidClaim *left = a;
    const WeftTidClaim *right = b;
    return left->kernel_tid != right->kernel_tid ? WEFT_COMPARE(left->kernel_tid, right->kernel_tid)
                                                 : WEFT_COMPARE(left->since, right->since);
}

static void note_contents(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (trace->counters.switches > 0 && !(trace->flags & WEFT_SESSION_ONLY_TARGET))
        trace->contents |= WEFT_HAS_ALL_TASKS;
    if (trace->counters.switches == 0)
        trace->counters.switches = machine->task_switches;
    if (trace->counters.switches > 0 || machine->has_task_switches || machine->has_found_states)
        trace->contents |= WEFT_HAS_SWITCHES;
    if (trace->counters.wakeups > 0)
        trace->contents |= WEFT_HAS_WAKEUPS;
}

static bool check_limits(const WeftMachine *machine, GError **error)
{
    const int64_t tracks = (int64_t)machine->tasks->len + machine->cpu_count + 1;
    const char *exceeded = machine->exceeded;
    if (weft_range_length(machine->trace->range) > MAX_TOTAL_TIME / tracks)
        exceeded = "timestamps that lie years apart";
    if (exceeded)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "The trace has %s, which is more than Weft can hold. If the file is not "
                    "damaged, record a shorter time.",
                    exceeded);
    return !exceeded;
}

static void run_passes(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    weft_pass_classify_code(machine);
    weft_pass_mark_losses(machine);

    /* A guess needs an index, so it is put off unless one of the next two passes has work to do. */
    bool has_target = weft_pass_mark_stated_target(machine);
    if (!has_target && ((trace->flags & WEFT_SESSION_ONLY_TARGET) || trace->quotas->len > 0)) {
        weft_trace_index_threads(trace, WEFT_STRIDE_COARSE);
        weft_pass_guess_target(machine);
        has_target = true;
    }
    weft_pass_forget_others(machine);
    if (machine->stated_intervals->len > 0) {
        weft_pass_apply_stated_intervals(machine);
        weft_pass_reclaim_lock_functions(trace);
    } else {
        weft_pass_find_throttling(machine);
        weft_pass_join_wait_stacks(machine);
        weft_pass_explain_waits(machine);
        weft_pass_group_by_call_site(trace);
        weft_pass_explain_go_waits(machine);
    }
    weft_pass_find_library_locks(machine);
    weft_pass_join_samples(machine);
    weft_pass_settle_priorities(machine);
    weft_pass_join_timers(machine);
    weft_pass_build_series(machine);
    weft_pass_keep_kernel_names(machine);

    weft_trace_index_threads(trace, WEFT_STRIDE_COARSE);
    if (!has_target)
        weft_pass_guess_target(machine);
    weft_trace_index_cpus(trace, WEFT_STRIDE_COARSE);
    weft_name_processes(trace);
    weft_pass_name_objects(machine);
    weft_pass_name_awaited_devices(trace);
    weft_pass_build_zones(machine);
    weft_pass_warn(machine);
}

WeftTrace *weft_machine_finish(WeftMachine *machine, const char *format, GError **error)
{
    WeftTrace *trace = machine->trace;
    trace->format = format;
    weft_storage_end_jobs(machine->storage);
    settle_range(machine);
    add_sampled_threads(machine);
    if (!check_limits(machine, error))
        return NULL;
    for (uint32_t i = 0; i < machine->cpu_count; i++) {
        if (machine->cpus[i].departed)
            weft_cpu_forget(machine, &machine->cpus[i]);
    }
    g_array_sort(trace->claims, compare_claims);
    g_array_sort(trace->losses, weft_compare_times);
    g_array_sort(trace->cpu_usage, weft_compare_times);
    g_array_sort(trace->quotas, weft_compare_times);
    note_contents(machine);

    weft_pass_identify(machine);
    weft_pass_group_processes(machine);
    hand_over_threads(machine, trace->contents & WEFT_HAS_SWITCHES);
    hand_over_cpus(machine, trace->contents & WEFT_HAS_SWITCHES);
    run_passes(machine);
    return g_steal_pointer(&machine->trace);
}
