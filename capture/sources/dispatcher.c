#include "capture/sources/dispatcher.h"

#include "capture/stacks/files.h"

#include <inttypes.h>

static void note_change(WeftCapture *capture, const WeftPerfRecord *record, WeftTaskChange change)
{
    if (capture->tracer)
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
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_TASK, .task = task});
}

static void handle_fork(WeftCapture *capture, const WeftPerfRecord *record)
{
    WeftTasks *tasks = &capture->tasks;
    WeftTaskGroup *process = weft_capture_find_process(capture, record);
    if (record->pid != record->running_pid) {
        weft_tasks_remove_process(tasks, record->pid);
        if (process) {
            const bool has_python = process->python != WEFT_PYTHON_ABSENT;
            process = weft_tasks_add_process(tasks, record->pid, process->is_target);
            process->python = has_python ? WEFT_PYTHON_MAPPED : WEFT_PYTHON_ABSENT;
            process->python_time = record->time;
            weft_unwind_pool_add(
                capture->unwind_pool,
                weft_unwind_job_fork(record->time, record->pid, record->running_pid));
        }
    }
    if (!process)
        return;
    tasks->births++;
    WeftTask *task = weft_tasks_add_thread(tasks, process, record->tid, record->time);
    const WeftTask *creator = weft_tasks_thread(tasks, record->running_tid);
    if (creator && creator->affinity)
        task->affinity = g_ref_string_acquire(creator->affinity);
    note_change(capture, record, WEFT_TASK_FORK);
}

static void handle_exec(WeftCapture *capture, WeftTaskGroup *process, const WeftPerfRecord *record)
{
    if (process->is_held)
        note_change(capture, record, WEFT_TASK_SWITCH_IN);
    process->is_held = process->generates_code = false;
    process->python = WEFT_PYTHON_ABSENT;
    process->argument_readings = 0;
    if (process->is_target)
        capture->tasks.newest_target = process->pid;
    /* Any thread that calls exec takes the place of the main thread, which ends first. */
    WeftTask *task = weft_tasks_thread(&capture->tasks, record->tid);
    if (!task)
        task = weft_tasks_add_thread(&capture->tasks, process, record->tid, record->time);
    task->affinity_time = MAX(task->affinity_time, record->time);
    weft_unwind_pool_add(capture->unwind_pool, weft_unwind_job_forget(record->time, process->pid));
    note_change(capture, record, WEFT_TASK_EXEC);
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
    const int fd = weft_files_open(dispatcher->capture->helper, &request);
    if (fd >= 0)
        g_hash_table_add(dispatcher->opened_files, g_steal_pointer(&key));
    return fd;
}

static void handle_mapping(WeftDispatcher *dispatcher, WeftTaskGroup *process,
                           const WeftPerfRecord *record)
{
    WeftCapture *capture = dispatcher->capture;
    const WeftMapping *mapping = &record->mapping;
    if (!process->generates_code && g_str_equal(mapping->path, "//anon")) {
        process->generates_code = true;
        const WeftJitFolder place = weft_files_find_jit_folder(capture->helper, record->pid);
        weft_unwind_pool_add(capture->unwind_pool,
                             weft_unwind_job_jit(record->time, record->pid, place));
    }
    if (weft_python_is_likely_path(mapping->path)) {
        process->python = WEFT_PYTHON_MAPPED;
        process->python_time = record->time;
    }
    const int fd = open_once(dispatcher, record->pid, mapping);
    if (fd >= 0 && process->is_target && capture->file_observer.see)
        capture->file_observer.see(capture->file_observer.state, fd);
    weft_unwind_pool_add(capture->unwind_pool,
                         weft_unwind_job_map(record->time, record->pid, mapping, fd));
}

static void handle_switch(WeftCapture *capture, const WeftPerfRecord *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
        weft_sched_activity_note_run(&capture->activity, record->tid, record->time);
        note_change(capture, record, WEFT_TASK_SWITCH_IN);
    } else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
        note_change(capture, record, WEFT_TASK_PREEMPT);
    } else {
        weft_sched_activity_note_block(&capture->activity, record->tid, record->time);
        note_change(capture, record, WEFT_TASK_BLOCK);
    }
}

static void handle_exit(WeftCapture *capture, const WeftPerfRecord *record)
{
    weft_tasks_end_thread(&capture->tasks, record->tid, record->time);
    weft_sched_activity_note_end(&capture->activity,
                                 weft_pid_map_kernel(capture->pid_map, record->tid));
    note_change(capture, record, WEFT_TASK_EXIT);
}

static void handle_loss(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    WeftCapture *capture = dispatcher->capture;
    dispatcher->rate.has_lost = true;
    const WeftLossKind kind = capture->tracer ? WEFT_LOSS_SAMPLES : WEFT_LOSS_EVENTS;
    weft_capture_note_loss(capture, (WeftLossRecord){record->lost.since, record->time, kind,
                                                     record->cpu, record->lost.count});
}

static void handle_sample(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    WeftCapture *capture = dispatcher->capture;
    if (record->time < capture->session.start)
        return;
    const WeftTaskGroup *process = weft_capture_find_process(capture, record);
    WeftSampleRecord sample = {
        .time = record->time,
        .cpu = record->cpu,
        .tid = weft_pid_map_kernel(capture->pid_map, record->tid),
        .pid = weft_pid_map_kernel(capture->pid_map, record->pid),
    };
    const bool is_written = process && !process->is_held && record->tid > 0 && sample.tid != 0;
    sample.halvings = weft_sample_rate_count_sample(&dispatcher->rate, record->time, is_written);
    capture->busy_time += capture->session.sample_period << sample.halvings;
    if (is_written)
        weft_capture_add_stack(capture, record, record->sample,
                               &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
}

static void handle_change(WeftDispatcher *dispatcher, const WeftPerfRecord *record)
{
    WeftCapture *capture = dispatcher->capture;
    WeftTaskGroup *process = weft_capture_find_process(capture, record);
    if (!process)
        return;
    if (record->type == PERF_RECORD_SWITCH)
        handle_switch(capture, record);
    else if (record->type == PERF_RECORD_MMAP2)
        handle_mapping(dispatcher, process, record);
    else if (record->type == PERF_RECORD_EXIT)
        handle_exit(capture, record);
    else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        handle_exec(capture, process, record);
    else if (record->type == PERF_RECORD_COMM)
        note_change(capture, record, WEFT_TASK_RENAME);
}

void weft_dispatcher_handle(const WeftPerfRecord *record, void *data)
{
    WeftDispatcher *dispatcher = data;
    if (record->type == PERF_RECORD_SAMPLE)
        handle_sample(dispatcher, record);
    else if (record->type == PERF_RECORD_LOST)
        handle_loss(dispatcher, record);
    else if (record->type == PERF_RECORD_FORK)
        handle_fork(dispatcher->capture, record);
    else
        handle_change(dispatcher, record);
}
