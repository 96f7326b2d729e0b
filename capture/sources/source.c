#include "capture/sources/source.h"

#include "capture/kernel/procfs.h"
#include "symbols/unwind/thread_stack.h"

/* A process is sampled while the kernel frees its memory, after perf has announced its end. */
#define LINGER_TIME WEFT_CLOCK_SECOND

void weft_perf_ask_for_stacks(struct perf_event_attr *attributes, uint32_t stack_size)
{
    /* Only the chain of frame pointers leads from a thread's own stack back to a goroutine's. */
    attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attributes->sample_regs_user = weft_registers_perf_mask(weft_architecture_native());
    if (attributes->sample_regs_user == 0)
        return;
    attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_stack_user = stack_size;
}

bool weft_capture_sees_all_cpus(const WeftCapture *capture)
{
    return capture->tracer && capture->perf_access == WEFT_PERF_WHOLE_MACHINE;
}

GArray *weft_capture_target_threads(const WeftCapture *capture)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, capture->initial_pids);
    for (void *pid; g_hash_table_iter_next(&iterator, &pid, NULL);) {
        g_autoptr(GArray) threads = weft_proc_threads(GPOINTER_TO_INT(pid));
        for (guint i = 0; i < threads->len; i++)
            g_array_append_val(tids, g_array_index(threads, WeftProcThread, i).tid);
    }
    return tids;
}

WeftTaskGroup *weft_capture_adopt(WeftCapture *capture, int32_t pid, bool is_target, int64_t time)
{
    /* A main thread that has ended has no maps any more, but the other threads do. */
    g_autofree char *maps = weft_helper_read(capture->helper, WEFT_HELPER_MAPS, pid);
    g_autoptr(GArray) threads = maps && !*maps ? weft_proc_threads(pid) : NULL;
    if (threads && threads->len > 0) {
        const int32_t tid = g_array_index(threads, WeftProcThread, 0).tid;
        g_free(maps);
        maps = weft_helper_read(capture->helper, WEFT_HELPER_MAPS, tid);
    }
    weft_unwind_thread_add(capture->unwind_thread, weft_unwind_job_forget(time, pid));
    if (maps)
        weft_unwind_thread_add(capture->unwind_thread, weft_unwind_job_map_all(time, pid, maps));
    WeftTaskGroup *process = weft_tasks_add_process(&capture->tasks, pid, is_target);
    for (char *rest = maps; rest && process->python == WEFT_PYTHON_ABSENT;) {
        if (weft_python_is_likely_path(strsep(&rest, "\n")))
            process->python = WEFT_PYTHON_MAPPED;
    }
    process->python_time = time;
    return process;
}

WeftTaskGroup *weft_capture_find_process(WeftCapture *capture, const WeftPerfRecord *record)
{
    WeftTaskGroup *process = weft_tasks_process(&capture->tasks, record->running_pid);
    if (!process && capture->options->samples_everything && record->running_pid > 0) {
        process = weft_capture_adopt(capture, record->running_pid, false, record->time);
        weft_tasks_add_thread(&capture->tasks, process, record->running_tid, record->time);
    }
    return process;
}

/* Frame pointers only ever complete a copy of the stack, since most code keeps none. */
static WeftCursor without_user_part(WeftCursor chain)
{
    WeftCursor rest = chain;
    for (chain.size = 0; weft_cursor_u64(&rest) != (uint64_t)PERF_CONTEXT_USER && !rest.failed;)
        chain.size = rest.offset;
    return chain;
}

void weft_capture_add_stack(WeftCapture *capture, const WeftPerfRecord *record,
                            WeftPerfSample sample, const WeftRecord *unfinished)
{
    WeftRegisters registers = {0};
    if (sample.registers.size > 0) {
        weft_registers_init_from_perf(&registers, weft_architecture_native(),
                                      record->settings->sample_regs_user, sample.registers.data);
        sample.stack.size =
            weft_thread_stack_size(&registers, sample.stack.data, sample.stack.size, record->tid);
    }
    if (sample.stack.size == 0 && (record->settings->sample_type & PERF_SAMPLE_STACK_USER))
        sample.chain = without_user_part(sample.chain);
    weft_unwind_thread_add(
        capture->unwind_thread,
        weft_unwind_job_stack(record->time, record->pid, unfinished, &sample, &registers));
}

static void name_futexes(WeftCapture *capture)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, capture->activity.futex_waits);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const WeftFutexWait *wait = key;
        const WeftTaskGroup *process =
            weft_tasks_process_of(&capture->tasks, weft_pid_map_local(capture->pid_map, wait->tid));
        if (!process)
            continue;
        const int32_t kernel_pid = weft_pid_map_kernel(capture->pid_map, process->pid);
        weft_unwind_thread_add(
            capture->unwind_thread,
            weft_unwind_job_address(wait->time, process->pid, kernel_pid, wait->address));
    }
}

void weft_capture_end_round(WeftCapture *capture, int64_t now)
{
    name_futexes(capture);
    g_autoptr(GArray) ended = weft_tasks_sweep(&capture->tasks, now - LINGER_TIME);
    for (guint i = 0; i < ended->len; i++)
        weft_unwind_thread_add(capture->unwind_thread,
                               weft_unwind_job_forget(now, g_array_index(ended, int32_t, i)));
    weft_sched_activity_start_round(&capture->activity, now);
}
