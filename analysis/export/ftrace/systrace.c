#include "analysis/export/ftrace/systrace.h"

#include <inttypes.h>
#include <string.h>

/* In place of a thread: all those that were not chosen. */
#define OTHER_THREADS (WEFT_CPU_IDLE - 1)

/* The made-up tasks get ids past the largest that Linux gives. */
#define FIRST_FREE_TID (1 << 22)

/* In the order in which those of one instant must happen. */
typedef enum {
    LINE_WAKING,
    LINE_SWITCH,
    LINE_INSTANT_WAKING, /* ends a wait that took no time */
} LineKind;

typedef struct {
    int64_t time;
    LineKind kind;
    uint32_t cpu;
    uint32_t task;  /* switched out, or the waker */
    uint32_t other; /* switched in, or woken */
    char state;
} Line;

typedef struct {
    int32_t tid;
    int32_t pid;
    char name[64];
} Task;

int32_t weft_systrace_pid(const WeftTrace *trace, const WeftThread *thread)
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

static void add_switches(const WeftExport *request, uint32_t cpu, GArray *lines)
{
    const WeftTrace *trace = request->scope->trace;
    const WeftRange range = request->scope->range;
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, range);
    uint32_t current = WEFT_CPU_IDLE;
    for (uint32_t i = slice.first; i <= slice.end; i++) {
        const bool is_end = i == slice.end;
        const uint32_t next = is_end ? WEFT_CPU_IDLE : conceal(request, track->thread[i]);
        const int64_t time = is_end ? range.to : MAX(track->start[i], range.from);
        if (next == current || (!is_end && track->start[i] == track->start[i + 1]))
            continue;
        const Line line = {time,    LINE_SWITCH, cpu,
                           current, next,        state_after(trace, current, time)};
        g_array_append_val(lines, line);
        current = next;
    }
}

/* Perfetto blames a wakeup on the line's task, so one by an interrupt is given to the idle task. */
static void add_wakeups(const WeftExport *request, uint32_t index, GArray *lines)
{
    const WeftTrace *trace = request->scope->trace;
    const WeftThread *thread = &trace->threads[index];
    const WeftSlice waits = weft_thread_waits(thread, request->scope->range);
    for (uint32_t i = waits.first; i < waits.end; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftRange span = weft_track_interval(&thread->track, wait->interval);
        if (wait->waker_kind == WEFT_WAKER_NONE || span.to >= request->scope->range.to)
            continue;
        Line line = {span.to, span.from < span.to ? LINE_WAKING : LINE_INSTANT_WAKING,
                     0,       WEFT_CPU_IDLE,
                     index,   0};
        if (wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE) {
            const WeftTrack *waker = &trace->threads[wait->waker].track;
            const uint32_t run = weft_track_find(waker, span.to);
            line.task = conceal(request, wait->waker);
            if (run != WEFT_NONE && waker->state[run] == WEFT_STATE_RUNNING &&
                waker->detail[run] < trace->cpu_count)
                line.cpu = waker->detail[run];
        }
        g_array_append_val(lines, line);
    }
}

static int compare_lines(const void *left, const void *right)
{
    const Line *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

/* Perfetto splits a line at spaces and `=`, so a name keeps only what cannot pass for a field. */
static Task describe(const WeftTrace *trace, uint32_t task)
{
    if (task == WEFT_CPU_IDLE)
        return (Task){0, 0, "swapper"};
    if (task == WEFT_CPU_UNKNOWN)
        return (Task){FIRST_FREE_TID, FIRST_FREE_TID, "<unknown>"};
    if (task == OTHER_THREADS)
        return (Task){FIRST_FREE_TID + 1, FIRST_FREE_TID + 1, "<other>"};
    const WeftThread *thread = &trace->threads[task];
    Task described = {thread->tid, weft_systrace_pid(trace, thread), ""};
    g_strlcpy(described.name, *thread->name ? thread->name : "_", sizeof described.name);
    const char *valid_end;
    g_utf8_validate(described.name, -1, &valid_end);
    described.name[valid_end - described.name] = '\0';
    g_strdelimit(described.name, " =[]#\"\\", '_');
    return described;
}

static int priority_at(const WeftTrace *trace, uint32_t task, int64_t time)
{
    return weft_level_to_kernel(
        task < trace->thread_count
            ? weft_priorities_at(&trace->threads[task].priorities, time).level
            : WEFT_LEVEL_UNKNOWN);
}

static void put_line(const WeftTrace *trace, const Line *line, FILE *out)
{
    const Task task = describe(trace, line->task), other = describe(trace, line->other);
    const int64_t time = line->time - trace->range.from;
    fprintf(out, "%s-%d (%d) [%03u] .... %" PRId64 ".%09" PRId64 ": ", task.name, task.tid,
            task.pid, line->cpu, time / 1000000000, time % 1000000000);
    const int other_priority = priority_at(trace, line->other, line->time);
    if (line->kind == LINE_SWITCH)
        fprintf(out,
                "sched_switch: prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%c ==> "
                "next_comm=%s next_pid=%d next_prio=%d\\n",
                task.name, task.tid, priority_at(trace, line->task, line->time), line->state,
                other.name, other.tid, other_priority);
    else
        fprintf(out, "sched_waking: comm=%s pid=%d prio=%d target_cpu=%03u\\n", other.name,
                other.tid, other_priority, line->cpu);
}

void weft_systrace_write(const WeftExport *request, FILE *out)
{
    const WeftTrace *trace = request->scope->trace;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        if (trace->cpus[cpu].is_online && (trace->contents & WEFT_HAS_SWITCHES))
            add_switches(request, cpu, lines);
    for (uint32_t thread = 0; thread < trace->thread_count; thread++)
        if (conceal(request, thread) == thread)
            add_wakeups(request, thread, lines);
    g_array_sort(lines, compare_lines);

    fputs("# tracer: nop\\n", out);
    for (guint i = 0; i < lines->len; i++)
        put_line(trace, &g_array_index(lines, Line, i), out);
}
