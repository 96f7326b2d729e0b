#include "analysis/export/ftrace/schedule.h"

/* In place of a thread: all those that were not chosen. */
#define OTHER_THREADS (WEFT_CPU_IDLE - 1)

/* The made-up tasks get ids past the largest that Linux gives. */
#define FIRST_FREE_TID ((1 << 22) + 1)

int32_t weft_schedule_pid(const WeftTrace *trace, const WeftThread *thread)
{
    const int32_t pid = trace->processes[thread->process].pid;
    return pid > 0 ? pid : thread->tid;
}

static uint32_t conceal(const WeftExport *request, uint32_t task)
{
    const WeftScope *scope = request->scope;
    const bool is_thread = task < scope->trace->thread_count;
    return is_thread && request->is_narrowed && !scope->has_thread[task] ? OTHER_THREADS : task;
}

/* The letter for the state that a task is in after leaving its CPU at `time`. */
static char state_after(const WeftTrace *trace, uint32_t task, int64_t time)
{
    if (task >= trace->thread_count)
        return task == WEFT_CPU_IDLE ? 'R' : 'S';
    const WeftThread *thread = &trace->threads[task];
    const uint32_t interval = weft_track_find(&thread->track, time);
    if (interval == WEFT_NONE)
        return thread->has_ended ? 'X' : 'R';
    const WeftState state = thread->track.state[interval];
    if (state == WEFT_STATE_UNINTERRUPTIBLE)
        return 'D';
    return state == WEFT_STATE_SLEEPING || state == WEFT_STATE_UNKNOWN ? 'S' : 'R';
}

static void add_switches(const WeftExport *request, uint32_t cpu, GArray *steps)
{
    const WeftTrace *trace = request->scope->trace;
    const WeftRange range = request->scope->range;
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, range);
    uint32_t current = WEFT_CPU_IDLE;
    for (uint32_t i = slice.first; i <= slice.end; i++) {
        const bool is_end = i == slice.end;
        const uint32_t next = is_end ? WEFT_CPU_IDLE : conceal(request, track->thread[i]);
        const int64_t time = is_end ? range.to : MAX(weft_cpu_track_time(track, i), range.from);
        if (next == current ||
            (!is_end && weft_cpu_track_time(track, i) == weft_cpu_track_time(track, i + 1)))
            continue;
        const WeftScheduleStep step = {time, WEFT_SCHEDULE_SWITCH,
                                       cpu,  current,
                                       next, .state = state_after(trace, current, time)};
        g_array_append_val(steps, step);
        current = next;
    }
}

/* The CPU that a thread has at `time`, or leaves just then; or WEFT_NONE. */
static uint32_t cpu_of(const WeftTrace *trace, uint32_t thread, int64_t time)
{
    const WeftTrack *track = thread == WEFT_NONE ? NULL : &trace->threads[thread].track;
    for (int64_t instant = time - 1; track && instant <= time; instant++) {
        const uint32_t run = weft_track_find(track, instant);
        if (run != WEFT_NONE && track->state[run] == WEFT_STATE_RUNNING &&
            track->detail[run] < trace->cpu_count)
            return track->detail[run];
    }
    return WEFT_NONE;
}

/* Where a thread may have run unseen: a CPU whose state is not known, or else the first. */
static uint32_t unknown_cpu(const WeftTrace *trace, int64_t time)
{
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &trace->cpus[cpu].track;
        const uint32_t interval = weft_cpu_track_find(track, time);
        if (trace->cpus[cpu].is_online && interval != WEFT_NONE &&
            track->thread[interval] == WEFT_CPU_UNKNOWN)
            return cpu;
    }
    return 0;
}

/* The CPU that a thread is queued on or runs on in this interval, or else the first. */
static uint16_t queue_of(const WeftTrace *trace, const WeftTrack *track, uint32_t interval)
{
    const bool has_cpu = interval < track->count &&
                         track->state[interval] <= WEFT_STATE_PREEMPTED &&
                         track->detail[interval] < trace->cpu_count;
    return has_cpu ? (uint16_t)track->detail[interval] : 0;
}

static void add_birth(const WeftExport *request, uint32_t index, GArray *steps)
{
    const WeftTrace *trace = request->scope->trace;
    const WeftThread *thread = &trace->threads[index];
    const int64_t time = weft_thread_life(thread).from;
    const uint32_t cpu = cpu_of(trace, thread->creator, time);
    const WeftScheduleStep step = {time, WEFT_SCHEDULE_BIRTH, cpu, thread->creator, .other = index};
    if (thread->was_born && time >= request->scope->range.from && time < request->scope->range.to &&
        cpu != WEFT_NONE && conceal(request, thread->creator) == thread->creator)
        g_array_append_val(steps, step);
}

static void add_wakeups(const WeftExport *request, uint32_t index, GArray *steps)
{
    const WeftTrace *trace = request->scope->trace;
    const WeftThread *thread = &trace->threads[index];
    const WeftSlice waits = weft_thread_waits(thread, request->scope->range);
    for (uint32_t i = waits.first; i < waits.end; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftRange span = weft_track_interval(&thread->track, wait->interval);
        if (wait->waker_kind == WEFT_WAKER_NONE || span.to >= request->scope->range.to)
            continue;
        const uint32_t waker = wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE;
        const uint32_t cpu = cpu_of(trace, waker, span.to);
        const uint16_t target = queue_of(trace, &thread->track, wait->interval + 1);
        const WeftScheduleStep step = {
            span.to,
            span.from < span.to ? WEFT_SCHEDULE_WAKING : WEFT_SCHEDULE_INSTANT_WAKING,
            cpu != WEFT_NONE     ? cpu
            : waker == WEFT_NONE ? target
                                 : unknown_cpu(trace, span.to),
            waker == WEFT_NONE ? WEFT_CPU_IDLE : conceal(request, waker),
            index,
            target,
            .is_misplaced = waker != WEFT_NONE && cpu == WEFT_NONE,
        };
        g_array_append_val(steps, step);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const WeftScheduleStep *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

GArray *weft_schedule_create(const WeftExport *request)
{
    const WeftTrace *trace = request->scope->trace;
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(WeftScheduleStep));
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        if (trace->cpus[cpu].is_online && (trace->contents & WEFT_HAS_SWITCHES))
            add_switches(request, cpu, steps);
    for (uint32_t thread = 0; thread < trace->thread_count; thread++) {
        if (conceal(request, thread) == thread) {
            add_birth(request, thread, steps);
            add_wakeups(request, thread, steps);
        }
    }
    g_array_sort(steps, compare_steps);
    return steps;
}

WeftScheduleTask weft_schedule_task(const WeftTrace *trace, uint32_t task, int64_t time)
{
    const int usual = weft_level_to_kernel(WEFT_LEVEL_UNKNOWN);
    if (task == WEFT_CPU_IDLE)
        return (WeftScheduleTask){0, 0, usual, "swapper"};
    if (task == WEFT_CPU_UNKNOWN)
        return (WeftScheduleTask){FIRST_FREE_TID, FIRST_FREE_TID, usual, "<unknown>"};
    if (task == OTHER_THREADS)
        return (WeftScheduleTask){FIRST_FREE_TID + 1, FIRST_FREE_TID + 1, usual, "<other>"};
    const WeftThread *thread = &trace->threads[task];
    return (WeftScheduleTask){
        thread->tid, weft_schedule_pid(trace, thread),
        weft_level_to_kernel(weft_priorities_at(&thread->priorities, time).level), thread->name};
}
