#include "capture/target/dispatcher.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"
#include "capture/stacks/files.h"
#include "symbols/unwind/thread_stack.h"

#include <inttypes.h>

/* A process is sampled while the kernel frees its memory, after perf has announced its end. */
#define LINGER_TIME WEFT_CLOCK_SECOND
/* perf gives a wake to both the waker's event and the woken thread's, within this time. */
#define ECHO_TIME (50 * WEFT_CLOCK_MICROSECOND)

void weft_dispatcher_init(WeftDispatcher *dispatcher)
{
    *dispatcher = (WeftDispatcher){
        .opened_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .register_mask = weft_registers_perf_mask(weft_architecture_native()),
    };
    weft_tasks_init(&dispatcher->tasks);
    weft_sched_activity_init(&dispatcher->activity);
}

void weft_dispatcher_deinit(WeftDispatcher *dispatcher)
{
    weft_tasks_deinit(&dispatcher->tasks);
    weft_sched_activity_deinit(&dispatcher->activity);
    g_clear_pointer(&dispatcher->opened_files, g_hash_table_unref);
}

WeftTaskGroup *weft_dispatcher_adopt(WeftDispatcher *dispatcher, int32_t pid, bool is_target,
                                     int64_t time)
{
    /* A main thread that has ended has no maps any more, but the other threads do. */
    g_autofree char *maps = weft_helper_read(dispatcher->helper, WEFT_HELPER_MAPS, pid);
    g_autoptr(GArray) threads = maps && !*maps ? weft_proc_threads(pid) : NULL;
    if (threads && threads->len > 0) {
        const int32_t tid = g_array_index(threads, WeftProcThread, 0).tid;
        g_free(maps);
        maps = weft_helper_read(dispatcher->helper, WEFT_HELPER_MAPS, tid);
    }
    weft_unwind_thread_add(dispatcher->unwind_thread, weft_unwind_job_forget(time, pid));
    if (maps)
        weft_unwind_thread_add(dispatcher->unwind_thread, weft_unwind_job_map_all(time, pid, maps));
    return weft_tasks_add_process(&dispatcher->tasks, pid, is_target);
}

/* The process that was running, if it is followed. */
static WeftTaskGroup *find_process(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    WeftTaskGroup *process = weft_tasks_process(&dispatcher->tasks, record->running_pid);
    if (!process && dispatcher->follows_everything && record->running_pid > 0) {
        process = weft_dispatcher_adopt(dispatcher, record->running_pid, false, record->time);
        weft_tasks_add_thread(&dispatcher->tasks, process, record->running_tid, record->time);
    }
    return process;
}

static void note_change(WeftDispatcher *dispatcher, const WeftPerfRecord *record,
                        WeftTaskChange change)
{
    if (dispatcher->has_pages)
        return;
    const WeftTaskRecord task = {
        .time = record->time,
        .change = change,
        .cpu = record->cpu,
        .tid = record->tid,
        .pid = record->pid,
        .parent_tid = change == WEFT_TASK_FORK ? record->running_tid : 0,
        .name = record->type == PERF_RECORD_COMM ? record->name : NULL,
    };
    weft_output_add(dispatcher->output, &(WeftRecord){WEFT_RECORD_TASK, .task = task});
}

static void handle_fork(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    WeftTasks *tasks = &dispatcher->tasks;
    WeftTaskGroup *process = find_process(dispatcher, record);
    if (record->pid != record->running_pid) {
        weft_tasks_remove_process(tasks, record->pid);
        if (process) {
            process = weft_tasks_add_process(tasks, record->pid, process->is_target);
            weft_unwind_thread_add(
                dispatcher->unwind_thread,
                weft_unwind_job_fork(record->time, record->pid, record->running_pid));
        }
    }
    if (!process)
        return;
    dispatcher->births++;
    WeftTask *task = weft_tasks_add_thread(tasks, process, record->tid, record->time);
    const WeftTask *creator = weft_tasks_thread(tasks, record->running_tid);
    if (creator && creator->affinity)
        task->affinity = g_ref_string_acquire(creator->affinity);
    note_change(dispatcher, record, WEFT_TASK_FORK);
}

static void handle_exec(WeftDispatcher *dispatcher, WeftTaskGroup *process,
                        const WeftPerfRecord *record)
{
    if (process->is_held)
        note_change(dispatcher, record, WEFT_TASK_SWITCH_IN);
    process->is_held = process->generates_code = false;
    if (process->is_target)
        dispatcher->tasks.newest_target = process->pid;
    /* Any thread that calls exec takes the place of the main thread, which ends first. */
    WeftTask *task = weft_tasks_thread(&dispatcher->tasks, record->tid);
    if (!task)
        task = weft_tasks_add_thread(&dispatcher->tasks, process, record->tid, record->time);
    task->affinity_time = MAX(task->affinity_time, record->time);
    weft_unwind_thread_add(dispatcher->unwind_thread,
                           weft_unwind_job_forget(record->time, process->pid));
    note_change(dispatcher, record, WEFT_TASK_EXEC);
}

/* The unwinder may be busy until the process and its files are gone, so each is opened here. */
static int open_once(WeftDispatcher *dispatcher, int32_t pid, const WeftMapping *mapping)
{
    if (mapping->path[0] != '/' || mapping->path[1] == '/')
        return -1;
    g_autofree char *build_id = g_base64_encode(mapping->build_id, mapping->build_id_size);
    g_autofree char *key =
        g_strdup_printf("%s %" PRIu64 " %s", build_id, mapping->inode, mapping->path);
    if (g_hash_table_contains(dispatcher->opened_files, key))
        return -1;
    g_autofree char *path = g_strdup(mapping->path);
    if (g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    const WeftFileRequest request = {pid, path, mapping->start, mapping->end, mapping->inode};
    const int fd = weft_files_open(dispatcher->helper, &request);
    if (fd >= 0)
        g_hash_table_add(dispatcher->opened_files, g_steal_pointer(&key));
    return fd;
}

static void handle_mapping(WeftDispatcher *dispatcher, WeftTaskGroup *process,
                           const WeftPerfRecord *record)
{
    const WeftMapping *mapping = &record->mapping;
    if (!process->generates_code && g_str_equal(mapping->path, "//anon")) {
        process->generates_code = true;
        const WeftJitPlace place = weft_files_find_jit_place(dispatcher->helper, record->pid);
        weft_unwind_thread_add(dispatcher->unwind_thread,
                               weft_unwind_job_jit(record->time, record->pid, place));
    }
    const int fd = open_once(dispatcher, record->pid, mapping);
    weft_unwind_thread_add(dispatcher->unwind_thread,
                           weft_unwind_job_map(record->time, record->pid, mapping, fd));
}

static void handle_switch(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        weft_sched_activity_note_run(&dispatcher->activity, record->tid, record->time);
        note_change(dispatcher, record, WEFT_TASK_SWITCH_IN);
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
        note_change(dispatcher, record, WEFT_TASK_PREEMPT);
    } else {
        weft_sched_activity_note_block(&dispatcher->activity, record->tid, record->time);
        note_change(dispatcher, record, WEFT_TASK_BLOCK);
    }
}

static void handle_exit(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    weft_tasks_end_thread(&dispatcher->tasks, record->tid, record->time);
    weft_sched_activity_note_end(&dispatcher->activity,
                                 weft_pid_map_kernel(dispatcher->pid_map, record->tid));
    note_change(dispatcher, record, WEFT_TASK_EXIT);
}

static void note_loss(WeftDispatcher *dispatcher, WeftLossRecord loss)
{
    loss.time = CLAMP(dispatcher->start, loss.time, loss.end);
    weft_output_add(dispatcher->output, &(WeftRecord){WEFT_RECORD_LOSS, .loss = loss});
}

static void handle_loss(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    const WeftLossKind kind = dispatcher->has_pages ? WEFT_LOSS_SAMPLES : WEFT_LOSS_EVENTS;
    note_loss(dispatcher, (WeftLossRecord){record->lost.since, record->time, kind, record->cpu,
                                           record->lost.count});
}

static void add_stack_job(WeftDispatcher *dispatcher, const WeftPerfRecord *record,
                          WeftPerfSample sample, const WeftRecord *unfinished)
{
    WeftRegisters registers = {0};
    if (sample.registers.size > 0) {
        weft_registers_init_from_perf(&registers, weft_architecture_native(),
                                      dispatcher->register_mask, sample.registers.data);
        sample.stack.size =
            weft_thread_stack_size(&registers, sample.stack.data, sample.stack.size, record->tid);
    }
    weft_unwind_thread_add(
        dispatcher->unwind_thread,
        weft_unwind_job_stack(record->time, record->pid, unfinished, &sample, &registers));
}

static void handle_sample(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    const WeftSampleRecord sample = {
        .time = record->time,
        .cpu = record->cpu,
        .tid = weft_pid_map_kernel(dispatcher->pid_map, record->tid),
        .pid = weft_pid_map_kernel(dispatcher->pid_map, record->pid),
        .halvings = weft_sample_rate_count_sample(&dispatcher->rate, record->time),
    };
    if (record->tid <= 0 || sample.tid == 0)
        return;
    if (weft_unwind_thread_is_full(dispatcher->unwind_thread)) {
        note_loss(dispatcher,
                  (WeftLossRecord){record->time, record->time, WEFT_LOSS_SAMPLES, record->cpu, 1});
        return;
    }
    add_stack_job(dispatcher, record, record->sample,
                  &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
}

void weft_dispatcher_handle(const WeftPerfRecord *record, void *data)
{
    WeftDispatcher *dispatcher = data;
    if (record->type == PERF_RECORD_LOST) {
        handle_loss(dispatcher, record);
        return;
    }
    if (record->type == PERF_RECORD_FORK) {
        handle_fork(dispatcher, record);
        return;
    }
    dispatcher->all_samples +=
        record->type == PERF_RECORD_SAMPLE && record->time >= dispatcher->start;
    WeftTaskGroup *process = find_process(dispatcher, record);
    if (!process)
        return;
    if (record->type == PERF_RECORD_SAMPLE && !process->is_held &&
        record->time >= dispatcher->start)
        handle_sample(dispatcher, record);
    else if (record->type == PERF_RECORD_SWITCH)
        handle_switch(dispatcher, record);
    else if (record->type == PERF_RECORD_MMAP2)
        handle_mapping(dispatcher, process, record);
    else if (record->type == PERF_RECORD_EXIT)
        handle_exit(dispatcher, record);
    else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        handle_exec(dispatcher, process, record);
    else if (record->type == PERF_RECORD_COMM)
        note_change(dispatcher, record, WEFT_TASK_RENAME);
}

static bool is_echo(WeftTask *waker, const WeftWakeRecord *wake)
{
    if (waker->last_woken == wake->woken_tid && wake->time - waker->last_wake_time < ECHO_TIME)
        return true;
    waker->last_woken = wake->woken_tid;
    waker->last_wake_time = wake->time;
    return false;
}

void weft_dispatcher_handle_wait(WeftDispatcher *dispatcher, const WeftPerfRecord *record,
                                 const WeftRecord *wait)
{
    if (record->time < dispatcher->start || weft_unwind_thread_is_full(dispatcher->unwind_thread))
        return;
    const WeftTaskGroup *process = find_process(dispatcher, record);
    WeftTask *task = weft_tasks_thread(&dispatcher->tasks, record->tid);
    WeftPerfSample sample = record->sample;
    if (!process || process->is_held) {
        /* Of others that wake the target, only the kernel's side is kept. */
        if (wait->type != WEFT_RECORD_WAKE ||
            !weft_tasks_thread(&dispatcher->tasks,
                               weft_pid_map_local(dispatcher->pid_map, wait->wake.woken_tid)))
            return;
        sample = (WeftPerfSample){.chain = sample.chain};
    } else if (task && wait->type == WEFT_RECORD_BLOCK) {
        task->stack_time = record->time;
    } else if (task && is_echo(task, &wait->wake)) {
        return;
    }
    add_stack_job(dispatcher, record, sample, wait);
}

static void name_futexes(WeftDispatcher *dispatcher)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, dispatcher->activity.futex_waits);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const WeftFutexWait *wait = key;
        const WeftTaskGroup *process = weft_tasks_process_of(
            &dispatcher->tasks, weft_pid_map_local(dispatcher->pid_map, wait->tid));
        if (!process)
            continue;
        const int32_t kernel_pid = weft_pid_map_kernel(dispatcher->pid_map, process->pid);
        weft_unwind_thread_add(
            dispatcher->unwind_thread,
            weft_unwind_job_address(wait->time, process->pid, kernel_pid, wait->address));
    }
}

void weft_dispatcher_end_round(WeftDispatcher *dispatcher, int64_t now)
{
    name_futexes(dispatcher);
    g_autoptr(GArray) ended = weft_tasks_sweep(&dispatcher->tasks, now - LINGER_TIME);
    for (guint i = 0; i < ended->len; i++)
        weft_unwind_thread_add(dispatcher->unwind_thread,
                               weft_unwind_job_forget(now, g_array_index(ended, int32_t, i)));
    weft_sched_activity_start_round(&dispatcher->activity, now);
}
