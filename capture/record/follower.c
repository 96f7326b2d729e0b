#include "capture/record/follower.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"
#include "capture/record/files.h"
#include "symbols/thread_stack.h"

#include <inttypes.h>

/* A process is sampled while the kernel frees its memory, after perf has announced its end. */
#define LINGER_TIME WEFT_CLOCK_SECOND
/* perf gives a wake to both the waker's event and the woken thread's, within this time. */
#define ECHO_TIME (50 * WEFT_CLOCK_MICROSECOND)

void weft_follower_init(WeftFollower *follower)
{
    *follower = (WeftFollower){
        .opened_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .register_mask = weft_registers_perf_mask(weft_architecture_native()),
    };
    weft_tasks_init(&follower->tasks);
    weft_activity_init(&follower->activity);
}

void weft_follower_deinit(WeftFollower *follower)
{
    weft_tasks_deinit(&follower->tasks);
    weft_activity_deinit(&follower->activity);
    g_clear_pointer(&follower->opened_files, g_hash_table_unref);
}

WeftProcess *weft_follower_adopt(WeftFollower *follower, int32_t pid, bool is_target, int64_t time)
{
    /* A main thread that has ended has no maps any more, but the other threads do. */
    g_autofree char *maps = weft_keeper_read(follower->keeper, WEFT_KEEPER_MAPS, pid);
    g_autoptr(GArray) threads = maps && !*maps ? weft_proc_threads(pid) : NULL;
    if (threads && threads->len > 0) {
        const int32_t tid = g_array_index(threads, WeftProcThread, 0).tid;
        g_free(maps);
        maps = weft_keeper_read(follower->keeper, WEFT_KEEPER_MAPS, tid);
    }
    weft_stacker_add(follower->stacker, weft_job_forget(time, pid));
    if (maps)
        weft_stacker_add(follower->stacker, weft_job_map_all(time, pid, maps));
    return weft_tasks_add_process(&follower->tasks, pid, is_target);
}

/* The process that was running, if it is followed. */
static WeftProcess *find_process(WeftFollower *follower, const WeftPerfRecord *record)
{
    WeftProcess *process = weft_tasks_process(&follower->tasks, record->running_pid);
    if (!process && follower->follows_everything && record->running_pid > 0) {
        process = weft_follower_adopt(follower, record->running_pid, false, record->time);
        weft_tasks_add_thread(&follower->tasks, process, record->running_tid, record->time);
    }
    return process;
}

static void note_change(WeftFollower *follower, const WeftPerfRecord *record, WeftTaskChange change)
{
    if (follower->has_pages)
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
    weft_output_add(follower->output, &(WeftRecord){WEFT_RECORD_TASK, .task = task});
}

static void handle_fork(WeftFollower *follower, const WeftPerfRecord *record)
{
    WeftTasks *tasks = &follower->tasks;
    WeftProcess *process = find_process(follower, record);
    if (record->pid != record->running_pid) {
        weft_tasks_remove_process(tasks, record->pid);
        if (process) {
            process = weft_tasks_add_process(tasks, record->pid, process->is_target);
            weft_stacker_add(follower->stacker,
                             weft_job_fork(record->time, record->pid, record->running_pid));
        }
    }
    if (!process)
        return;
    follower->births++;
    WeftTask *task = weft_tasks_add_thread(tasks, process, record->tid, record->time);
    const WeftTask *creator = weft_tasks_thread(tasks, record->running_tid);
    if (creator && creator->affinity)
        task->affinity = g_ref_string_acquire(creator->affinity);
    note_change(follower, record, WEFT_TASK_FORK);
}

static void handle_exec(WeftFollower *follower, WeftProcess *process, const WeftPerfRecord *record)
{
    if (process->is_held)
        note_change(follower, record, WEFT_TASK_SWITCH_IN);
    process->is_held = process->generates_code = false;
    if (process->is_target)
        follower->tasks.newest_target = process->pid;
    /* Any thread that calls exec takes the place of the main thread, which ends first. */
    WeftTask *task = weft_tasks_thread(&follower->tasks, record->tid);
    if (!task)
        task = weft_tasks_add_thread(&follower->tasks, process, record->tid, record->time);
    task->affinity_time = MAX(task->affinity_time, record->time);
    weft_stacker_add(follower->stacker, weft_job_forget(record->time, process->pid));
    note_change(follower, record, WEFT_TASK_EXEC);
}

/* The unwinder may be busy until the process and its files are gone, so each is opened here. */
static int open_once(WeftFollower *follower, int32_t pid, const WeftMapping *mapping)
{
    if (mapping->path[0] != '/' || mapping->path[1] == '/')
        return -1;
    g_autofree char *build_id = g_base64_encode(mapping->build_id, mapping->build_id_size);
    g_autofree char *key =
        g_strdup_printf("%s %" PRIu64 " %s", build_id, mapping->inode, mapping->path);
    if (g_hash_table_contains(follower->opened_files, key))
        return -1;
    g_autofree char *path = g_strdup(mapping->path);
    if (g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    const WeftFileRequest request = {pid, path, mapping->start, mapping->end, mapping->inode};
    const int fd = weft_files_open(follower->keeper, &request);
    if (fd >= 0)
        g_hash_table_add(follower->opened_files, g_steal_pointer(&key));
    return fd;
}

static void handle_mapping(WeftFollower *follower, WeftProcess *process,
                           const WeftPerfRecord *record)
{
    const WeftPerfMapping *range = &record->mapping;
    const WeftMapping mapping = {
        .start = range->start,
        .end = range->start + range->size,
        .file_offset = range->file_offset,
        .path = range->path,
        .is_executable = true,
        .is_shared = range->is_shared,
        .device = range->device,
        .inode = range->inode,
        .build_id = range->build_id,
        .build_id_size = range->build_id_size,
    };
    if (!process->generates_code && g_str_equal(mapping.path, "//anon")) {
        process->generates_code = true;
        const WeftJitPlace place = weft_files_find_jit_place(follower->keeper, record->pid);
        weft_stacker_add(follower->stacker, weft_job_jit(record->time, record->pid, place));
    }
    const int fd = open_once(follower, record->pid, &mapping);
    weft_stacker_add(follower->stacker, weft_job_map(record->time, record->pid, &mapping, fd));
}

static void handle_switch(WeftFollower *follower, const WeftPerfRecord *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        weft_activity_note_run(&follower->activity, record->tid, record->time);
        note_change(follower, record, WEFT_TASK_SWITCH_IN);
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
        note_change(follower, record, WEFT_TASK_PREEMPT);
    } else {
        weft_activity_note_block(&follower->activity, record->tid, record->time);
        note_change(follower, record, WEFT_TASK_BLOCK);
    }
}

static void handle_exit(WeftFollower *follower, const WeftPerfRecord *record)
{
    weft_tasks_end_thread(&follower->tasks, record->tid, record->time);
    weft_activity_note_end(&follower->activity, weft_ids_kernel(follower->ids, record->tid));
    note_change(follower, record, WEFT_TASK_EXIT);
}

static void note_loss(WeftFollower *follower, WeftLossRecord loss)
{
    loss.time = CLAMP(follower->start, loss.time, loss.end);
    weft_output_add(follower->output, &(WeftRecord){WEFT_RECORD_LOSS, .loss = loss});
}

static void handle_loss(WeftFollower *follower, const WeftPerfRecord *record)
{
    const WeftLossKind kind = follower->has_pages ? WEFT_LOSS_SAMPLES : WEFT_LOSS_EVENTS;
    note_loss(follower, (WeftLossRecord){record->lost.since, record->time, kind, record->cpu,
                                         record->lost.count});
}

static void add_stack_job(WeftFollower *follower, const WeftPerfRecord *record,
                          WeftPerfSample sample, const WeftRecord *unfinished)
{
    WeftRegisters registers = {0};
    if (sample.registers) {
        weft_registers_init_from_perf(&registers, weft_architecture_native(),
                                      follower->register_mask, sample.registers);
        sample.stack_size =
            weft_thread_stack_size(&registers, sample.stack, sample.stack_size, record->tid);
    }
    weft_stacker_add(follower->stacker,
                     weft_job_stack(record->time, record->pid, unfinished, &sample, &registers));
}

static void handle_sample(WeftFollower *follower, const WeftPerfRecord *record)
{
    const WeftSampleRecord sample = {
        .time = record->time,
        .cpu = record->cpu,
        .tid = weft_ids_kernel(follower->ids, record->tid),
        .pid = weft_ids_kernel(follower->ids, record->pid),
        .halvings = weft_rate_count_sample(&follower->rate, record->time),
    };
    if (record->tid <= 0 || sample.tid == 0)
        return;
    if (weft_stacker_is_full(follower->stacker)) {
        note_loss(follower,
                  (WeftLossRecord){record->time, record->time, WEFT_LOSS_SAMPLES, record->cpu, 1});
        return;
    }
    add_stack_job(follower, record, record->sample,
                  &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
}

void weft_follower_handle(const WeftPerfRecord *record, void *data)
{
    WeftFollower *follower = data;
    if (record->type == PERF_RECORD_LOST) {
        handle_loss(follower, record);
        return;
    }
    if (record->type == PERF_RECORD_FORK) {
        handle_fork(follower, record);
        return;
    }
    follower->all_samples += record->type == PERF_RECORD_SAMPLE && record->time >= follower->start;
    WeftProcess *process = find_process(follower, record);
    if (!process)
        return;
    if (record->type == PERF_RECORD_SAMPLE && !process->is_held && record->time >= follower->start)
        handle_sample(follower, record);
    else if (record->type == PERF_RECORD_SWITCH)
        handle_switch(follower, record);
    else if (record->type == PERF_RECORD_MMAP2)
        handle_mapping(follower, process, record);
    else if (record->type == PERF_RECORD_EXIT)
        handle_exit(follower, record);
    else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        handle_exec(follower, process, record);
    else if (record->type == PERF_RECORD_COMM)
        note_change(follower, record, WEFT_TASK_RENAME);
}

static bool is_echo(WeftTask *waker, const WeftWakeRecord *wake)
{
    if (waker->last_woken == wake->woken_tid && wake->time - waker->last_wake_time < ECHO_TIME)
        return true;
    waker->last_woken = wake->woken_tid;
    waker->last_wake_time = wake->time;
    return false;
}

void weft_follower_handle_wait(WeftFollower *follower, const WeftPerfRecord *record,
                               const WeftRecord *wait)
{
    if (record->time < follower->start || weft_stacker_is_full(follower->stacker))
        return;
    const WeftProcess *process = find_process(follower, record);
    WeftTask *task = weft_tasks_thread(&follower->tasks, record->tid);
    WeftPerfSample sample = record->sample;
    if (!process || process->is_held) {
        /* Of others that wake the target, only the kernel's side is kept. */
        if (wait->type != WEFT_RECORD_WAKE ||
            !weft_tasks_thread(&follower->tasks,
                               weft_ids_local(follower->ids, wait->wake.woken_tid)))
            return;
        sample = (WeftPerfSample){.chain = sample.chain, .chain_length = sample.chain_length};
    } else if (task && wait->type == WEFT_RECORD_BLOCK) {
        task->stack_time = record->time;
    } else if (task && is_echo(task, &wait->wake)) {
        return;
    }
    add_stack_job(follower, record, sample, wait);
}

static void name_futexes(WeftFollower *follower)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, follower->activity.futex_waits);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const WeftFutexWait *wait = key;
        const WeftProcess *process =
            weft_tasks_process_of(&follower->tasks, weft_ids_local(follower->ids, wait->tid));
        if (!process)
            continue;
        const int32_t kernel_pid = weft_ids_kernel(follower->ids, process->pid);
        weft_stacker_add(follower->stacker,
                         weft_job_address(wait->time, process->pid, kernel_pid, wait->address));
    }
}

void weft_follower_end_round(WeftFollower *follower, int64_t now)
{
    name_futexes(follower);
    g_autoptr(GArray) ended = weft_tasks_sweep(&follower->tasks, now - LINGER_TIME);
    for (guint i = 0; i < ended->len; i++)
        weft_stacker_add(follower->stacker, weft_job_forget(now, g_array_index(ended, int32_t, i)));
    weft_activity_start_round(&follower->activity, now);
}
