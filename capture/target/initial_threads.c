#include "capture/target/initial_threads.h"

#include "capture/kernel/cgroup.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/procfs.h"
#include "format/error.h"

#include <unistd.h>

static const WeftProcThread *thread_at(const GArray *threads, guint index)
{
    return &g_array_index(threads, WeftProcThread, index);
}

/* The recorder may well be a descendant of its target, or share its cgroup. */
static bool is_own(const WeftProcThread *thread)
{
    return thread->pid == getpid() || thread->parent_pid == getpid();
}

static bool is_target(const WeftInitialThreads *initial, int32_t pid)
{
    return weft_id_table_number(initial->targets, pid);
}

static bool add_process_of(WeftInitialThreads *initial, int32_t id)
{
    for (guint i = 0; i < initial->threads->len; i++) {
        const WeftProcThread *thread = thread_at(initial->threads, i);
        if ((thread->tid == id || thread->pid == id) && !is_own(thread)) {
            weft_id_table_put_number(initial->targets, thread->pid, true);
            return true;
        }
    }
    return false;
}

static void add_descendants(WeftInitialThreads *initial)
{
    for (guint known = 0; known < g_hash_table_size(initial->targets);) {
        known = g_hash_table_size(initial->targets);
        for (guint i = 0; i < initial->threads->len; i++) {
            const WeftProcThread *thread = thread_at(initial->threads, i);
            if (is_target(initial, thread->parent_pid) && !is_own(thread))
                weft_id_table_put_number(initial->targets, thread->pid, true);
        }
    }
}

bool weft_initial_threads_init(WeftInitialThreads *initial, const WeftRecordOptions *options,
                               int32_t command_pid, GError **error)
{
    *initial = (WeftInitialThreads){.threads = weft_proc_all_threads(),
                                    .targets = weft_id_table_create(NULL)};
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
    } else if (options->pid_count == 0 && command_pid != 0) {
        initial->command_pid = command_pid;
        weft_id_table_put_number(initial->targets, command_pid, true);
    }
    return true;
}

void weft_initial_threads_deinit(WeftInitialThreads *initial)
{
    g_clear_pointer(&initial->threads, g_array_unref);
    g_clear_pointer(&initial->targets, g_hash_table_unref);
    g_clear_pointer(&initial->cgroup_folder, g_free);
}

GArray *weft_initial_threads_of_target(const WeftInitialThreads *initial)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, initial->targets);
    for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
        g_autoptr(GArray) threads = weft_proc_threads(GPOINTER_TO_INT(pid));
        for (guint i = 0; i < threads->len; i++)
            g_array_append_val(tids, thread_at(threads, i)->tid);
    }
    return tids;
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

static void write_thread(const WeftDispatcher *dispatcher, const WeftProcThread *thread,
                         bool is_listed)
{
    const WeftThreadRecord record = {
        .time = thread->time,
        .tid = weft_pid_map_kernel(dispatcher->pid_map, thread->tid),
        .pid = weft_pid_map_kernel(dispatcher->pid_map, thread->pid),
        .parent_pid = weft_pid_map_kernel(dispatcher->pid_map, thread->parent_pid),
        .name = thread->name,
        .flags =
            (thread->is_kernel ? WEFT_THREAD_KERNEL : 0U) | (is_listed ? WEFT_THREAD_LISTED : 0U),
        .state = found_state(thread->state),
        .cpu = thread->cpu,
    };
    if (record.tid != 0)
        weft_output_add(dispatcher->output, &(WeftRecord){WEFT_RECORD_THREAD, .thread = record});
}

/* Returns the thread's process. `time` is from when on it is followed. */
static WeftTaskGroup *follow_thread(WeftDispatcher *dispatcher, const WeftProcThread *thread,
                                    int64_t time)
{
    write_thread(dispatcher, thread, true);
    WeftTaskGroup *process = weft_tasks_process(&dispatcher->tasks, thread->pid);
    if (!process) {
        process = weft_dispatcher_adopt(dispatcher, thread->pid, true, time);
        dispatcher->tasks.newest_target = thread->pid;
        const WeftTargetRecord target = {thread->time,
                                         weft_pid_map_kernel(dispatcher->pid_map, thread->pid)};
        weft_output_add(dispatcher->output, &(WeftRecord){WEFT_RECORD_TARGET, .target = target});
    }
    weft_tasks_add_thread(&dispatcher->tasks, process, thread->tid, thread->time);
    if (thread->state != 'R')
        weft_sched_activity_note_block(&dispatcher->activity,
                                       weft_pid_map_kernel(dispatcher->pid_map, thread->tid),
                                       thread->time);
    return process;
}

void weft_initial_threads_announce(const WeftInitialThreads *initial, WeftDispatcher *dispatcher,
                                   bool is_only_target)
{
    for (guint i = 0; i < initial->threads->len; i++) {
        WeftProcThread thread = *thread_at(initial->threads, i);
        if (thread.pid == initial->command_pid) {
            /* Without pages, nothing tells that it has been released since. */
            if (!dispatcher->has_pages)
                thread.state = 'R';
            follow_thread(dispatcher, &thread, 0)->is_held = true;
        } else if (is_target(initial, thread.pid)) {
            follow_thread(dispatcher, &thread, 0);
        } else if (!is_only_target) {
            write_thread(dispatcher, &thread, false);
        }
    }
}

void weft_initial_threads_restate(WeftDispatcher *dispatcher, int64_t now)
{
    g_autoptr(GHashTable) pids = weft_id_table_create(NULL);
    g_autoptr(GPtrArray) tasks = weft_tasks_list(&dispatcher->tasks);
    for (guint i = 0; i < tasks->len; i++) {
        WeftTask *task = tasks->pdata[i];
        const int32_t pid = task->process->pid;
        task->stack_time = 0;
        g_clear_pointer(&task->affinity, g_ref_string_release);
        if (!task->process->is_target || !g_hash_table_add(pids, GINT_TO_POINTER(pid)))
            continue;
        g_autoptr(GArray) threads = weft_proc_threads(pid);
        for (guint k = 0; k < threads->len; k++)
            write_thread(dispatcher, thread_at(threads, k), true);
        const WeftTargetRecord target = {now, weft_pid_map_kernel(dispatcher->pid_map, pid)};
        weft_output_add(dispatcher->output, &(WeftRecord){WEFT_RECORD_TARGET, .target = target});
    }
}

void weft_initial_threads_announce_newcomers(const WeftInitialThreads *initial,
                                             WeftDispatcher *dispatcher, int64_t now)
{
    if (!initial->cgroup_folder)
        return;
    g_autoptr(GArray) members = weft_cgroup_processes(initial->cgroup_folder);
    for (guint i = 0; i < members->len; i++) {
        const int32_t pid = g_array_index(members, int32_t, i);
        if (weft_tasks_process(&dispatcher->tasks, pid))
            continue;
        g_autoptr(GArray) threads = weft_proc_threads(pid);
        if (threads->len == 0 || is_own(thread_at(threads, 0)))
            continue;
        weft_pid_map_discover(dispatcher->pid_map, threads);
        for (guint k = 0; k < threads->len; k++)
            follow_thread(dispatcher, thread_at(threads, k), now);
    }
}
