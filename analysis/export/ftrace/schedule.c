#include "analysis/export/ftrace/schedule.h"

/* In place of a thread: all those that were not chosen. */
#define OTHER_THREADS (WEFT_CPU_IDLE - 1)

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

/* Whether it is a wait that took no time, since the thread was woken before it left its CPU. */
static bool is_woken_early(const WeftThread *thread, uint32_t interval)
{
    const WeftTrack *track = &thread->track;
    return interval > 0 && track->state[interval - 1] == WEFT_STATE_RUNNING &&
           weft_state_is_blocked(track->state[interval]) &&
           weft_range_length(weft_track_interval(track, interval)) == 0 &&
           weft_thread_wait(thread, interval)->waker_kind != WEFT_WAKER_NONE;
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
    const bool follows_wait = interval > 0 && is_woken_early(thread, interval - 1);
    const WeftState state = thread->track.state[interval - follows_wait];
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

/* Moves a wakeup back to the last instant at which its waker had a CPU, if that is after `since`.
 */
static void move_to_waker(const WeftTrace *trace, uint32_t waker, int64_t since,
                          WeftScheduleStep *step)
{
    const WeftTrack *track = &trace->threads[waker].track;
    const WeftSlice slice = weft_track_slice(track, (WeftRange){since, step->time});
    for (uint32_t i = slice.end; i-- > slice.first;) {
        if (track->state[i] == WEFT_STATE_RUNNING && track->detail[i] < trace->cpu_count) {
            step->time = MIN(step->time, weft_track_time(track, i + 1));
            step->cpu = track->detail[i];
            step->is_misplaced = false;
            return;
        }
    }
}

/* Adds both steps in place of `waking`, which is at the time of the switch that ends `run`. */
static void add_early_waking(const WeftScope *scope, WeftScheduleStep waking, uint32_t waker,
                             uint32_t run, GArray *steps)
{
    const WeftTrack *track = &scope->trace->threads[waking.other].track;
    WeftScheduleStep repeat = waking;
    repeat.kind = WEFT_SCHEDULE_REPEATED_WAKING;
    repeat.switch_cpu = queue_of(scope->trace, track, run);
    g_array_append_val(steps, repeat);

    waking.kind = WEFT_SCHEDULE_EARLY_WAKING;
    if (waker != WEFT_NONE)
        move_to_waker(scope->trace, waker, MAX(weft_track_time(track, run), scope->range.from),
                      &waking);
    g_array_append_val(steps, waking);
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
            WEFT_SCHEDULE_WAKING,
            cpu != WEFT_NONE     ? cpu
            : waker == WEFT_NONE ? target
                                 : unknown_cpu(trace, span.to),
            waker == WEFT_NONE ? WEFT_CPU_IDLE : conceal(request, waker),
            index,
            target,
            .is_misplaced = waker != WEFT_NONE && cpu == WEFT_NONE,
        };
        if (is_woken_early(thread, wait->interval))
            add_early_waking(request->scope, step, waker, wait->interval - 1, steps);
        else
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
        return (WeftScheduleTask){WEFT_UNKNOWN_TID, WEFT_UNKNOWN_TID, usual, "<unknown>"};
    if (task == OTHER_THREADS)
        return (WeftScheduleTask){WEFT_OTHER_TID, WEFT_OTHER_TID, usual, "<other>"};
    const WeftThread *thread = &trace->threads[task];
    return (WeftScheduleTask){
        thread->tid, weft_schedule_pid(trace, thread),
        weft_level_to_kernel(weft_priorities_at(&thread->priorities, time).level), thread->name};
}
