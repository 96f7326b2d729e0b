/* The threads of a .weft export.
 *
 * The copied events, from the state in which each thread was found at the cut, rebuild the
 * processes and the CPUs' tracks. A thread's own intervals also rest on events outside the range
 * and on what scrubbing drops, so interval records state them outright. */
#include "analysis/export/weft/weft_copy.h"

static const WeftFoundState found_states[WEFT_STATE_COUNT] = {
    [WEFT_STATE_RUNNING] = WEFT_FOUND_RUNNING,
    [WEFT_STATE_WOKEN] = WEFT_FOUND_WOKEN,
    [WEFT_STATE_PREEMPTED] = WEFT_FOUND_PREEMPTED,
    [WEFT_STATE_SLEEPING] = WEFT_FOUND_SLEEPING,
    [WEFT_STATE_UNINTERRUPTIBLE] = WEFT_FOUND_UNINTERRUPTIBLE,
    [WEFT_STATE_UNKNOWN] = WEFT_FOUND_UNKNOWN,
};

static int32_t tid_at(const WeftCopy *copy, uint32_t thread, int64_t time)
{
    const WeftTidClaim *exec = &copy->execs[thread];
    return exec->kernel_tid && time < exec->since ? exec->kernel_tid
                                                  : copy->trace->threads[thread].kernel_tid;
}

static int64_t first_time(const WeftCopy *copy, uint32_t thread)
{
    return MAX(weft_thread_life(&copy->trace->threads[thread]).from, copy->range.from);
}

static bool has_stacks(const WeftCopy *copy, uint32_t thread, int64_t time)
{
    if (time < copy->scrub->told_from[copy->trace->threads[thread].process])
        return false;
    if (copy->request->is_narrowed)
        return copy->request->scope->has_thread[thread];
    return !copy->request->scrub || copy->scrub->is_told[copy->trace->threads[thread].process];
}

static void find_state(const WeftCopy *copy, const WeftThread *thread, WeftThreadRecord *record)
{
    const uint32_t interval = weft_track_find(&thread->track, copy->range.from);
    if (interval == WEFT_NONE)
        return;
    const WeftState state = thread->track.state[interval];
    if (!weft_state_is_blocked(state))
        record->cpu = thread->track.detail[interval];
    if (state != WEFT_STATE_RUNNING ||
        (record->cpu < copy->trace->cpu_count && !copy->events->has_opening_switch[record->cpu]))
        record->state = found_states[state];
}

/* `tids` has those that have a thread record. */
static void write_identity(WeftCopy *copy, uint32_t index, GHashTable *tids)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftProcess *process = &copy->trace->processes[thread->process];
    const int64_t time = first_time(copy, index);
    const int32_t tid = tid_at(copy, index, time);
    WeftThreadRecord record = {
        .time = time,
        .tid = tid,
        .pid = process->kernel_pid,
        .parent_pid =
            process->parent == WEFT_NONE ? 0 : copy->trace->processes[process->parent].kernel_pid,
        .name = copy->scrub->names[index],
        .flags = thread->is_kernel ? WEFT_THREAD_KERNEL : 0,
        .state = WEFT_FOUND_ACTIVE,
        .cpu = WEFT_NO_CPU,
    };
    if (!thread->was_born || weft_thread_life(thread).from < copy->range.from) {
        record.flags |= WEFT_THREAD_LISTED;
        find_state(copy, thread, &record);
    }
    /* Events tell of a later thread with the same id. */
    if (g_hash_table_add(tids, GINT_TO_POINTER(tid)))
        WEFT_COPY_ADD(copy, THREAD, .thread = record);
    if (thread->tid != thread->kernel_tid || process->pid != process->kernel_pid)
        WEFT_COPY_ADD(copy, ALIAS, .alias = {time, tid, thread->tid, process->pid});
    if (thread->cpus)
        WEFT_COPY_ADD(copy, AFFINITY, .affinity = {time, tid, thread->cpus});
    if (process->arguments && thread->kernel_tid == process->kernel_pid && !copy->request->scrub) {
        g_autofree char *arguments = g_strjoinv("\t", process->arguments);
        WEFT_COPY_ADD(copy, PROCESS, .process = {time, tid, arguments, process->rank});
    }
}

static void add_task(const WeftCopy *copy, uint32_t index, WeftTaskRecord record)
{
    record.tid = tid_at(copy, index, record.time);
    record.pid = copy->trace->processes[copy->trace->threads[index].process].kernel_pid;
    WEFT_COPY_ADD(copy, TASK, .task = record);
}

static bool is_due(const WeftCopy *copy, int64_t time)
{
    return time >= copy->step.from && time < copy->step.to;
}

/* Where the trace has no switch events to copy, task records tell of its births and runs. */
static void write_birth(const WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftRange life = weft_thread_life(thread);
    if (thread->was_born && life.from >= copy->range.from && is_due(copy, life.from))
        add_task(copy, index,
                 (WeftTaskRecord){life.from, WEFT_TASK_FORK, WEFT_NO_CPU,
                                  .parent_tid = thread->creator == WEFT_NONE
                                                    ? 0
                                                    : tid_at(copy, thread->creator, life.from),
                                  .name = copy->scrub->names[index]});
    if (thread->first_exec > copy->range.from && thread->first_exec <= copy->range.to &&
        is_due(copy, thread->first_exec))
        add_task(copy, index,
                 (WeftTaskRecord){thread->first_exec, WEFT_TASK_EXEC, .cpu = WEFT_NO_CPU});
}

static uint32_t last_cpu(const WeftTrack *track, WeftSlice slice)
{
    for (uint32_t i = slice.end; i-- > slice.first;)
        if (track->state[i] == WEFT_STATE_RUNNING)
            return track->detail[i];
    return WEFT_NO_CPU;
}

static void write_runs(const WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftTrack *track = &thread->track;
    const WeftSlice slice = weft_track_slice(track, copy->range);
    const WeftSlice due = WEFT_COPY_DUE(copy, slice, i, weft_track_time(track, i));
    for (uint32_t i = due.first; i < due.end; i++) {
        if (track->state[i] != WEFT_STATE_RUNNING)
            continue;
        const WeftRange run = weft_track_interval(track, i);
        const uint32_t cpu = track->detail[i];
        if (run.from > copy->range.from || (thread->was_born && run.from == copy->range.from))
            add_task(copy, index, (WeftTaskRecord){run.from, WEFT_TASK_SWITCH_IN, .cpu = cpu});
        if (i + 1 < slice.end)
            add_task(copy, index,
                     (WeftTaskRecord){run.to,
                                      weft_state_is_blocked(track->state[i + 1])
                                          ? WEFT_TASK_BLOCK
                                          : WEFT_TASK_PREEMPT,
                                      .cpu = cpu});
    }
    const int64_t end = weft_thread_life(thread).to;
    if (thread->has_ended && end <= copy->range.to && due.first < due.end && due.end == slice.end)
        add_task(copy, index, (WeftTaskRecord){end, WEFT_TASK_EXIT, .cpu = last_cpu(track, slice)});
}

static void write_samples(WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftSlice samples = weft_thread_samples(thread, copy->range);
    const WeftSlice due = WEFT_COPY_DUE(copy, samples, i, thread->samples[i].time);
    for (uint32_t i = due.first; i < due.end; i++) {
        const WeftSample *sample = &thread->samples[i];
        if (!has_stacks(copy, index, sample->time))
            continue;
        const WeftSampleRecord record = {
            .time = sample->time,
            .cpu = sample->cpu,
            .tid = tid_at(copy, index, sample->time),
            .pid = copy->trace->processes[thread->process].kernel_pid,
            .stack = weft_copy_stack(copy, sample->stack),
            .access = sample->access,
            .access_size = sample->access_size,
            .access_address = sample->access_address,
            .weight = sample->weight == weft_trace_usual_weight(copy->trace) ? 0 : sample->weight,
        };
        WEFT_COPY_ADD(copy, SAMPLE, .sample = record);
    }
}

static uint32_t copy_lock(WeftCopy *copy, uint32_t row)
{
    if (row == WEFT_NONE)
        return 0;
    if (copy->locks.ids[row] == 0) {
        const WeftLock *lock = &copy->trace->locks[row];
        const WeftLockRecord record = {
            .id = copy->locks.ids[row] = ++copy->locks.last,
            .kind = weft_reason_name(lock->kind),
            .name = lock->name,
            .inside = lock->taker ? NULL : lock->inside, /* which the stacks tell */
            .address = lock->address,
            .region = lock->region,
        };
        WEFT_COPY_ADD(copy, LOCK, .lock = record);
    }
    return copy->locks.ids[row];
}

static void describe_wait(WeftCopy *copy, uint32_t index, const WeftWait *wait,
                          WeftIntervalRecord *interval)
{
    const bool is_by_thread = wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE;
    const WeftRange span = weft_track_interval(&copy->trace->threads[index].track, wait->interval);
    if (span.to < copy->range.to || copy->range.to == copy->trace->range.to) {
        if (wait->waker_kind != WEFT_WAKER_NONE)
            interval->waker = weft_waker_kind_name(wait->waker_kind);
        if (is_by_thread)
            interval->waker_tid = tid_at(copy, wait->waker, span.to);
        else if (wait->waker_kind == WEFT_WAKER_IRQ && wait->waker != WEFT_NONE)
            interval->device = copy->trace->devices->pdata[wait->waker];
        if (is_by_thread && has_stacks(copy, wait->waker, span.to))
            interval->waker_stack = weft_copy_stack(copy, wait->waker_stack);
    }
    const bool ends_at_cut = span.from < copy->range.from && span.to == copy->range.from;
    if (has_stacks(copy, index, span.from) && !ends_at_cut) {
        interval->stack = weft_copy_stack(copy, wait->stack);
        interval->flags = (wait->flags & WEFT_WAIT_SAMPLED ? WEFT_INTERVAL_SAMPLED : 0) |
                          (wait->flags & WEFT_WAIT_ESTIMATED ? WEFT_INTERVAL_ESTIMATED : 0);
        interval->lock = copy_lock(copy, wait->lock);
        const char *object = weft_wait_object(&copy->trace->threads[index], wait);
        if (object && !copy->request->scrub && interval->duration > 0)
            WEFT_COPY_ADD(copy, OBJECT, .object = {interval->time, interval->tid, object});
    }
}

static void write_intervals(WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftTrack *track = &thread->track;
    WeftSlice slice = weft_track_slice(track, copy->range);
    /* A wakeup at the very cut belongs to the range, and needs its wait to carry it. */
    if (slice.first > 0 && weft_track_time(track, slice.first) == copy->range.from &&
        weft_state_is_blocked(track->state[slice.first - 1]))
        slice.first--;
    const WeftSlice due = WEFT_COPY_DUE(copy, slice, i, weft_track_time(track, i));
    for (uint32_t i = due.first; i < due.end; i++) {
        const WeftRange span = weft_range_intersect(weft_track_interval(track, i), copy->range);
        WeftIntervalRecord interval = {
            .time = span.from,
            .duration = weft_range_length(span),
            .tid = tid_at(copy, index, span.from),
            .state = found_states[track->state[i]],
            .cpu = weft_state_is_blocked(track->state[i]) ? 0 : track->detail[i],
            .reason =
                track->reason[i] == WEFT_REASON_NONE ? NULL : weft_reason_name(track->reason[i]),
        };
        if (weft_state_is_blocked(track->state[i]))
            describe_wait(copy, index, weft_thread_wait(thread, i), &interval);
        WEFT_COPY_ADD(copy, INTERVAL, .interval = interval);
    }
}

static void write_priorities(const WeftCopy *copy, uint32_t index)
{
    const WeftPriorities *priorities = &copy->trace->threads[index].priorities;
    const WeftSlice slice = weft_priorities_slice(priorities, copy->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftPriority step = priorities->steps[i];
        const int64_t time = MAX(step.since, copy->range.from);
        WEFT_COPY_ADD(copy, PRIORITY,
                      .priority = {time, tid_at(copy, index, time), step.policy, step.own_level,
                                   weft_priority_is_boosted(step) ? step.level : 0,
                                   WEFT_PRIORITY_EXACT});
    }
}

static void write_timers(const WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    const WeftSlice all = {0, thread->timer_count};
    const WeftSlice due = WEFT_COPY_DUE(copy, all, i, thread->timers[i].woken);
    for (uint32_t i = due.first; i < due.end; i++) {
        const WeftTimer timer = thread->timers[i];
        if (timer.woken >= copy->range.from && timer.woken < copy->range.to)
            WEFT_COPY_ADD(copy, TIMER,
                          .timer = {timer.woken, tid_at(copy, index, timer.woken),
                                    timer.woken - timer.due, timer.slack, timer.cpu,
                                    timer.returned ? timer.returned - timer.woken : 0});
    }
}

/* It may take its last name after the range, or from a source other than the events. */
static void write_last_name(const WeftCopy *copy, uint32_t index)
{
    const WeftThread *thread = &copy->trace->threads[index];
    if (!thread->has_ended || weft_thread_life(thread).to > copy->range.to)
        add_task(copy, index,
                 (WeftTaskRecord){copy->range.to, WEFT_TASK_RENAME, WEFT_NO_CPU,
                                  .name = copy->scrub->names[index]});
}

static void write_idle_cpus(const WeftCopy *copy)
{
    for (uint32_t cpu = 0; cpu < copy->trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &copy->trace->cpus[cpu].track;
        const uint32_t interval = weft_cpu_track_find(track, copy->range.from);
        if (interval != WEFT_NONE && track->thread[interval] == WEFT_CPU_IDLE &&
            !copy->events->has_opening_switch[cpu])
            WEFT_COPY_ADD(copy, THREAD,
                          .thread = {copy->range.from, .state = WEFT_FOUND_RUNNING, .cpu = cpu});
    }
}

/* A process is named by its anchor: its first thread in the range, or WEFT_NONE. Its very first may
 * have ended before that. */
static void write_processes(WeftCopy *copy, const uint32_t *anchors)
{
    const WeftTrace *trace = copy->trace;
    /* A whole copy of a trace that names no target finds the same one, and says so again. */
    const bool names_target = (trace->contents & WEFT_HAS_TARGET) || copy->request->is_narrowed ||
                              weft_range_length(copy->range) < weft_range_length(trace->range);
    for (uint32_t process = 0; names_target && process < trace->process_count; process++) {
        const uint32_t anchor = anchors[process];
        if (anchor == WEFT_NONE || !copy->scrub->is_told[process])
            continue;
        const int64_t time = first_time(copy, anchor);
        WEFT_COPY_ADD(copy, TARGET, .target = {time, tid_at(copy, anchor, time)});
    }
    for (guint i = 0; i < trace->addresses->len; i++) {
        WeftAddress address = g_array_index(trace->addresses, WeftAddress, i);
        const uint32_t anchor = anchors[address.process];
        if (anchor == WEFT_NONE ||
            (copy->request->scrub && !copy->scrub->is_told[address.process]) ||
            address.record.time < copy->scrub->told_from[address.process])
            continue;
        address.record.time = first_time(copy, anchor);
        address.record.pid = tid_at(copy, anchor, address.record.time);
        address.record.module = weft_copy_module(copy, address.record.module);
        WEFT_COPY_ADD(copy, ADDRESS, .address = address.record);
    }
}

static bool lives_in_range(const WeftCopy *copy, uint32_t index)
{
    const WeftRange life = weft_thread_life(&copy->trace->threads[index]);
    return life.from < copy->range.to && life.to > copy->range.from;
}

void weft_copy_identities(WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    g_autofree uint32_t *anchors = g_new(uint32_t, trace->process_count);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    for (uint32_t process = 0; process < trace->process_count; process++)
        anchors[process] = WEFT_NONE;

    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (!lives_in_range(copy, i))
            continue;
        anchors[trace->threads[i].process] = MIN(anchors[trace->threads[i].process], i);
        write_identity(copy, i, tids);
        write_priorities(copy, i);
    }
    write_idle_cpus(copy);
    write_processes(copy, anchors);
}

void weft_copy_threads(WeftCopy *copy)
{
    for (uint32_t i = 0; i < copy->trace->thread_count; i++) {
        if (!lives_in_range(copy, i))
            continue;
        write_samples(copy, i);
        if (copy->events->switch_count == 0 && (copy->trace->contents & WEFT_HAS_SWITCHES)) {
            write_birth(copy, i);
            write_runs(copy, i);
        }
        write_intervals(copy, i);
        write_timers(copy, i);
        if (is_due(copy, copy->range.to))
            write_last_name(copy, i);
    }
}
