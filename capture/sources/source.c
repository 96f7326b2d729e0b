#include "capture/sources/source.h"

#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"

#include <unistd.h>

/* A process is sampled while the kernel frees its memory, after perf has announced its end. */
#define LINGER_TIME WEFT_CLOCK_SECOND

void weft_capture_init(WeftCapture *capture)
{
    capture->is_sampled = g_new(bool, capture->cpus->len);
    for (guint i = 0; i < capture->cpus->len; i++)
        capture->is_sampled[i] = true;
    capture->stack_size = capture->options->stack_kib * 1024;
    capture->sizing = weft_capture_choose_sizing(capture);
    capture->session.cpu_count = g_array_index(capture->cpus, uint32_t, capture->cpus->len - 1) + 1;
    capture->session.long_size = sizeof(long);
    capture->rings = g_ptr_array_new();
    capture->initial_pids = weft_id_table_create(NULL);
    capture->new_stacks = g_ptr_array_new();
    weft_tasks_init(&capture->tasks);
    weft_sched_activity_init(&capture->activity);
}

void weft_capture_deinit(WeftCapture *capture)
{
    g_clear_pointer(&capture->is_sampled, g_free);
    g_clear_pointer(&capture->rings, g_ptr_array_unref);
    g_clear_pointer(&capture->initial_pids, g_hash_table_unref);
    g_clear_pointer(&capture->new_stacks, g_ptr_array_unref);
    weft_tasks_deinit(&capture->tasks);
    weft_sched_activity_deinit(&capture->activity);
}

WeftSizing weft_capture_choose_sizing(const WeftCapture *capture)
{
    WeftSizingInput input = {
        .cpu_count = capture->cpus->len,
        .usable_count = weft_cpus_count_usable(),
        .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .frequency = capture->options->frequency,
        .stack_size = capture->stack_size,
        .can_lower_rate = weft_capture_sees_all_cpus(capture),
    };
    for (guint i = 0; i < capture->cpus->len; i++)
        input.sampled_count += capture->is_sampled[i];
    return weft_sizing_choose(&input);
}

void weft_capture_enable_where_sampled(const WeftCapture *capture, const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        if (capture->is_sampled[i % capture->cpus->len])
            weft_perf_event_set_enabled(g_array_index(events, int, i), true);
    }
}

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
    weft_unwind_pool_add(capture->unwind_pool, weft_unwind_job_forget(time, pid));
    if (maps)
        weft_unwind_pool_add(capture->unwind_pool, weft_unwind_job_map_all(time, pid, maps));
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

void weft_capture_note_loss(WeftCapture *capture, WeftLossRecord loss)
{
    loss.time = CLAMP(capture->session.start, loss.time, loss.end);
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_LOSS, .loss = loss});
}

void weft_capture_add_stack(WeftCapture *capture, const WeftPerfRecord *record,
                            WeftPerfSample sample, const WeftRecord *unfinished)
{
    if (weft_unwind_pool_is_full(capture->unwind_pool)) {
        const bool is_sample =
            unfinished->type == WEFT_RECORD_SAMPLE || unfinished->type == WEFT_RECORD_COUNT;
        const WeftLossKind kind = is_sample ? WEFT_LOSS_SAMPLES : WEFT_LOSS_WAIT_STACKS;
        weft_capture_note_loss(capture,
                               (WeftLossRecord){record->time, record->time, kind, record->cpu, 1});
        return;
    }
    WeftRegisters registers = {0};
    if (sample.registers.size > 0)
        weft_registers_init_from_perf(&registers, weft_architecture_native(),
                                      record->settings->sample_regs_user, sample.registers.data);
    if (sample.stack.size == 0 && (record->settings->sample_type & PERF_SAMPLE_STACK_USER))
        sample.chain = without_user_part(sample.chain);
    WeftUnwindJob *job =
        weft_unwind_job_stack(record->time, record->pid, unfinished, &sample, &registers);
    job->stack.tid = record->tid;
    g_ptr_array_add(capture->new_stacks, job);
}

static void copy_stack(void *jobs, guint index, G_GNUC_UNUSED unsigned thread)
{
    weft_unwind_job_copy_stack(((GPtrArray *)jobs)->pdata[index]);
}

/* Following the target needs the records in one order, and so one thread. Most of the work is in
 * copying the stacks, which needs none. */
static void drain_rings(WeftCapture *capture, int64_t until)
{
    WeftPerfRings **rings = (WeftPerfRings **)capture->rings->pdata;
    GPtrArray *jobs = capture->new_stacks;
    weft_perf_rings_drain(rings, capture->rings->len, until);
    weft_drain_threads_run(capture->drain_threads, &(WeftDrainTask){copy_stack, jobs, jobs->len});
    weft_perf_rings_release(rings, capture->rings->len);
    for (guint i = 0; i < jobs->len; i++)
        weft_unwind_pool_add(capture->unwind_pool, jobs->pdata[i]);
    g_ptr_array_set_size(jobs, 0);
}

double weft_capture_drain(WeftCapture *capture, bool is_flushed)
{
    /* The pages come first, so that perf has announced every thread that they mention. */
    const WeftPageRound round = {
        weft_clock_now(),       is_flushed,      capture->is_sampled,
        capture->drain_threads, capture->output, &capture->activity,
    };
    const double fullness = capture->pages ? weft_pages_drain(capture->pages, &round) : 0;
    const int64_t until = weft_clock_now();
    weft_pid_map_update(capture->pid_map, until, capture->output);
    drain_rings(capture, until);
    return fullness;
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
        weft_unwind_pool_add(
            capture->unwind_pool,
            weft_unwind_job_address(wait->time, process->pid, kernel_pid, wait->address));
    }
}

void weft_capture_end_round(WeftCapture *capture, int64_t now)
{
    name_futexes(capture);
    g_autoptr(GArray) ended = weft_tasks_sweep(&capture->tasks, now - LINGER_TIME);
    for (guint i = 0; i < ended->len; i++)
        weft_unwind_pool_add(capture->unwind_pool,
                             weft_unwind_job_forget(now, g_array_index(ended, int32_t, i)));
    weft_sched_activity_start_round(&capture->activity, now);
}
