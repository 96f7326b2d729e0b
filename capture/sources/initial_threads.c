/* The threads that exist when a recording begins, and which of them are its target. */
#include "capture/kernel/cgroup.h"
#include "capture/sources/source.h"

#include "capture/kernel/procfs.h"
#include "format/error.h"

#include <unistd.h>

typedef struct {
    WeftCapture *capture;
    GArray *threads;     /* WeftProcThread, grouped by process */
    char *cgroup_folder; /* or NULL */
    bool has_missed_thread;
} InitialThreads;

static const WeftProcThread *thread_at(const GArray *threads, guint index)
{
    return &g_array_index(threads, WeftProcThread, index);
}

/* The recorder may well be a descendant of its target, or share its cgroup. It may also be its
 * parent, if it has replaced the shell that started the target. */
static bool is_own(const WeftCapture *capture, const WeftProcThread *thread)
{
    return thread->pid == getpid() || thread->pid == weft_helper_pid(capture->helper) ||
           thread->pid == capture->load_pid;
}

static bool is_target(const InitialThreads *initial, int32_t pid)
{
    return weft_id_table_number(initial->capture->initial_pids, pid);
}

static bool add_process_of(InitialThreads *initial, int32_t id)
{
    for (guint i = 0; i < initial->threads->len; i++) {
        const WeftProcThread *thread = thread_at(initial->threads, i);
        if ((thread->tid == id || thread->pid == id) && !is_own(initial->capture, thread)) {
            weft_id_table_put_number(initial->capture->initial_pids, thread->pid, true);
            return true;
        }
    }
    return false;
}

static void add_descendants(InitialThreads *initial)
{
    for (guint known = 0; known < g_hash_table_size(initial->capture->initial_pids);) {
        known = g_hash_table_size(initial->capture->initial_pids);
        for (guint i = 0; i < initial->threads->len; i++) {
            const WeftProcThread *thread = thread_at(initial->threads, i);
            if (is_target(initial, thread->parent_pid) && !is_own(initial->capture, thread))
                weft_id_table_put_number(initial->capture->initial_pids, thread->pid, true);
        }
    }
}

static bool find_targets(InitialThreads *initial, GError **error)
{
    const WeftRecordOptions *options = initial->capture->options;
    for (size_t i = 0; i < options->pid_count; i++) {
        if (!add_process_of(initial, options->pids[i])) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                        "There is no process %d. `pgrep -l NAME` finds a program's id.",
                        options->pids[i]);
            return false;
        }
    }
    add_descendants(initial);
    if (options->cgroup) {
        initial->cgroup_folder = weft_cgroup_find(options->cgroup, error);
        if (!initial->cgroup_folder)
            return false;
        g_autoptr(GArray) members = weft_cgroup_processes(initial->cgroup_folder);
        for (guint i = 0; i < members->len; i++)
            add_process_of(initial, g_array_index(members, int32_t, i));
    } else if (initial->capture->command_pid != 0) {
        weft_id_table_put_number(initial->capture->initial_pids, initial->capture->command_pid,
                                 true);
    }
    return true;
}

static void keep_only_target(WeftCapture *capture)
{
    g_autoptr(GArray) tids = weft_capture_target_threads(capture);
    for (guint i = 0; i < tids->len; i++) {
        const int32_t tid = weft_pid_map_kernel(capture->pid_map, g_array_index(tids, int32_t, i));
        if (tid != 0 && weft_instance_keep_thread(weft_tracer_instance(capture->tracer), tid))
            capture->session.flags |= WEFT_SESSION_ONLY_TARGET;
    }
    if (!(capture->session.flags & WEFT_SESSION_ONLY_TARGET))
        weft_output_warn(capture->output,
                         "The kernel could not keep to the target, so all events were recorded.");
}

static bool prepare(void *state, GError **error)
{
    InitialThreads *initial = state;
    WeftCapture *capture = initial->capture;
    initial->threads = weft_proc_all_threads();
    if (!find_targets(initial, error))
        return false;
    weft_pid_map_discover(capture->pid_map, initial->threads);
    if (!capture->tracer)
        capture->session.flags |= WEFT_SESSION_ONLY_TARGET;
    else if (capture->options->keeps_only_target)
        keep_only_target(capture);
    return true;
}

static WeftFoundState found_state(char letter)
{
    switch (letter) {
    case 'R':
        return WEFT_FOUND_ACTIVE;
    case 'S':
    case 'I':
    case 'P':
        return WEFT_FOUND_SLEEPING;
    case 'D':
        return WEFT_FOUND_UNINTERRUPTIBLE;
    case 'T':
    case 't':
        return WEFT_FOUND_STOPPED;
    default:
        return WEFT_FOUND_UNKNOWN;
    }
}

static void write_thread(const WeftCapture *capture, const WeftProcThread *thread, bool is_listed)
{
    const WeftThreadRecord record = {
        .time = thread->time,
        .tid = weft_pid_map_kernel(capture->pid_map, thread->tid),
        .pid = weft_pid_map_kernel(capture->pid_map, thread->pid),
        .parent_pid = weft_pid_map_kernel(capture->pid_map, thread->parent_pid),
        .name = thread->name,
        .flags =
            (thread->is_kernel ? WEFT_THREAD_KERNEL : 0U) | (is_listed ? WEFT_THREAD_LISTED : 0U),
        .state = found_state(thread->state),
        .cpu = thread->cpu,
    };
    if (record.tid == 0)
        return;
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_THREAD, .thread = record});
    const WeftPriorityRecord priority = weft_capture_read_priority(capture, thread->tid);
    if (priority.level != WEFT_LEVEL_UNKNOWN)
        weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_PRIORITY, .priority = priority});
}

/* No event tells of a sleep that began before the recording, and a long one is forgotten. */
static void note_if_asleep(WeftCapture *capture, const WeftProcThread *thread)
{
    const int32_t tid = weft_pid_map_kernel(capture->pid_map, thread->tid);
    const WeftThreadActivity seen = weft_sched_activity_of(&capture->activity, tid);
    if (thread->state != 'R' && seen.last_block <= seen.last_run)
        weft_sched_activity_note_block(&capture->activity, tid, thread->time);
}

static void warn_if_missing(InitialThreads *initial, const WeftProcThread *thread)
{
    if (initial->has_missed_thread ||
        weft_pid_map_kernel(initial->capture->pid_map, thread->tid) != 0 ||
        weft_proc_number(0, "/proc/%d/stat", thread->tid) == 0)
        return;
    initial->has_missed_thread = true;
    weft_output_warn(initial->capture->output,
                     "A thread of the target is missing, because it got no CPU while Weft matched "
                     "this PID namespace's ids to the kernel's. Record again.");
}

/* Returns the thread's process. `time` is from when on it is followed. */
static WeftTaskGroup *follow_thread(InitialThreads *initial, const WeftProcThread *thread,
                                    int64_t time)
{
    WeftCapture *capture = initial->capture;
    write_thread(capture, thread, true);
    warn_if_missing(initial, thread);
    WeftTaskGroup *process = weft_tasks_process(&capture->tasks, thread->pid);
    if (!process) {
        process = weft_capture_adopt(capture, thread->pid, true, time);
        capture->tasks.newest_target = thread->pid;
        const WeftTargetRecord target = {thread->time,
                                         weft_pid_map_kernel(capture->pid_map, thread->pid)};
        weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_TARGET, .target = target});
    }
    weft_tasks_add_thread(&capture->tasks, process, thread->tid, thread->time);
    note_if_asleep(capture, thread);
    return process;
}

static void begin(void *state)
{
    InitialThreads *initial = state;
    WeftCapture *capture = initial->capture;
    for (guint i = 0; i < initial->threads->len; i++) {
        WeftProcThread thread = *thread_at(initial->threads, i);
        if (thread.pid == capture->command_pid) {
            /* Without pages, nothing tells that it has been released since. */
            if (!capture->tracer)
                thread.state = 'R';
            follow_thread(initial, &thread, 0)->is_held = true;
        } else if (is_target(initial, thread.pid)) {
            follow_thread(initial, &thread, 0);
        } else if (!(capture->session.flags & WEFT_SESSION_ONLY_TARGET)) {
            write_thread(capture, &thread, false);
        }
    }
}

static void restate(void *state, int64_t now)
{
    WeftCapture *capture = ((InitialThreads *)state)->capture;
    g_autoptr(GHashTable) pids = weft_id_table_create(NULL);
    g_autoptr(GPtrArray) tasks = weft_tasks_list(&capture->tasks);
    for (guint i = 0; i < tasks->len; i++) {
        const WeftTask *task = tasks->pdata[i];
        const int32_t pid = task->process->pid;
        if (!task->process->is_target || !g_hash_table_add(pids, GINT_TO_POINTER(pid)))
            continue;
        g_autoptr(GArray) threads = weft_proc_threads(pid);
        for (guint k = 0; k < threads->len; k++) {
            write_thread(capture, thread_at(threads, k), true);
            note_if_asleep(capture, thread_at(threads, k));
        }
        const WeftTargetRecord target = {now, weft_pid_map_kernel(capture->pid_map, pid)};
        weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_TARGET, .target = target});
    }
}

/* No switch need tell of a thread that is running already when it joins. */
static void note_if_unsampled(WeftCapture *capture, const WeftProcThread *thread)
{
    WeftUnsampledRun run = {thread->time, weft_pid_map_kernel(capture->pid_map, thread->tid), 0};
    for (; thread->state == 'R' && run.cpu_index < capture->cpus->len; run.cpu_index++) {
        if (g_array_index(capture->cpus, uint32_t, run.cpu_index) == thread->cpu)
            g_array_append_val(capture->activity.unsampled_runs, run);
    }
}

/* Follows the processes that have since been moved into the target's cgroup. */
static void drain(void *state, WeftRound *round)
{
    InitialThreads *initial = state;
    WeftCapture *capture = initial->capture;
    const int64_t now = weft_clock_now();
    if (!initial->cgroup_folder || round->is_last)
        return;
    g_autoptr(GArray) members = weft_cgroup_processes(initial->cgroup_folder);
    for (guint i = 0; i < members->len; i++) {
        const int32_t pid = g_array_index(members, int32_t, i);
        if (weft_tasks_process(&capture->tasks, pid))
            continue;
        g_autoptr(GArray) threads = weft_proc_threads(pid);
        if (threads->len == 0 || is_own(capture, thread_at(threads, 0)))
            continue;
        weft_pid_map_discover(capture->pid_map, threads);
        for (guint k = 0; k < threads->len; k++) {
            follow_thread(initial, thread_at(threads, k), now);
            note_if_unsampled(capture, thread_at(threads, k));
        }
    }
}

static void finish(void *state)
{
    InitialThreads *initial = state;
    g_clear_pointer(&initial->threads, g_array_unref);
    g_free(initial->cgroup_folder);
}

const WeftSource weft_initial_threads_source = {
    .state_size = sizeof(InitialThreads),
    .prepare = prepare,
    .begin = begin,
    .drain = drain,
    .restate = restate,
    .finish = finish,
};
