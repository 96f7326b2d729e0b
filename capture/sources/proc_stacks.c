/* Takes from /proc the stack of each thread that is asleep and has none for this wait: one that
 * slept before the recording began, or whose block no perf event caught. */
#include "capture/kernel/futex_calls.h"
#include "capture/kernel/procfs.h"
#include "capture/sources/descriptors/descriptors.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A younger wait is likely to end while it is being read. */
#define MIN_SLEEP (2 * WEFT_CLOCK_MILLISECOND)
/* What a round may spend; the next goes on with the threads that are left. */
#define ROUND_TIME (10 * WEFT_CLOCK_MILLISECOND)
#define LAST_ROUND_TIME WEFT_CLOCK_SECOND

static size_t read_stack(const WeftCapture *capture, const WeftTask *task, uint64_t sp,
                         uint8_t *buffer, size_t size)
{
    const int fd = weft_helper_open(capture->helper, WEFT_HELPER_MEMORY, task->tid);
    if (fd < 0)
        return 0;
    const ssize_t filled = pread(fd, buffer, size, (off_t)sp);
    close(fd);
    return filled > 0 ? (size_t)filled : 0;
}

static GStrv read_kernel_functions(const WeftCapture *capture, const WeftTask *task)
{
    /* Without privileges, there is only the innermost function. */
    g_autofree char *text = weft_helper_read(capture->helper, WEFT_HELPER_KERNEL_STACK, task->tid);
    if (!text)
        text = weft_helper_read(capture->helper, WEFT_HELPER_WAIT_CHANNEL, task->tid);
    return text ? weft_proc_parse_kernel_stack(text) : NULL;
}

static WeftBlockRecord describe_block(WeftCapture *capture, const WeftTask *task,
                                      const WeftProcSyscall *call)
{
    WeftBlockRecord block = {
        .time = weft_clock_now(),
        .tid = weft_pid_map_kernel(capture->pid_map, task->tid),
        .sampled = !capture->tracer,
    };
    if (call->number == SYS_futex || call->number == WEFT_SYS_FUTEX_WAIT) {
        block.futex_address = call->arguments[0];
        block.futex_operation =
            call->number == SYS_futex ? (uint32_t)call->arguments[1] : FUTEX_WAIT_BITSET;
        const WeftFutexWait wait = {block.time, block.tid, block.futex_address};
        weft_sched_activity_note_futex(&capture->activity, &wait, block.futex_operation);
    }
    return block;
}

static void visit(WeftCapture *capture, WeftTask *task, int64_t asleep_from)
{
    const uint32_t stack_size = capture->stack_size;
    task->stack_time = weft_clock_now();
    g_autofree char *before = weft_helper_read(capture->helper, WEFT_HELPER_SYSCALL, task->tid);
    WeftProcSyscall call;
    if (!before || !weft_proc_parse_syscall(before, &call))
        return;
    const WeftRecord record = {WEFT_RECORD_BLOCK, .block = describe_block(capture, task, &call)};
    g_autofree uint8_t *stack = g_malloc(stack_size);
    const WeftPerfSample sample = {
        .stack = weft_cursor(stack, read_stack(capture, task, call.sp, stack, stack_size)),
    };
    g_auto(GStrv) kernel_functions = read_kernel_functions(capture, task);

    /* If the thread has moved meanwhile, the parts do not belong together. */
    g_autofree char *after = weft_helper_read(capture->helper, WEFT_HELPER_SYSCALL, task->tid);
    if (g_strcmp0(before, after) != 0)
        return;
    weft_descriptors_note_sleeper(capture,
                                  &(WeftSleeper){task, &record.block, asleep_from, after,
                                                 weft_call_descriptors(&call, sample.stack)});
    WeftRegisters registers;
    weft_registers_init(&registers, weft_architecture_native(), call.pc, call.sp);
    WeftUnwindJob *job =
        weft_unwind_job_stack(record.block.time, task->process->pid, &record, &sample, &registers);
    weft_unwind_job_copy_stack(job);
    job->stack.kernel_functions = g_steal_pointer(&kernel_functions);
    job->stack.asleep_from = asleep_from;
    job->stack.asleep_until = record.block.time;
    weft_unwind_pool_add(capture->unwind_pool, job);
}

static void drain(void *state, WeftRound *round)
{
    WeftCapture *capture = *(WeftCapture **)state;
    const int64_t deadline = weft_clock_now() + (round->is_last ? LAST_ROUND_TIME : ROUND_TIME);
    const int64_t latest_block = weft_clock_now() - MIN_SLEEP;
    g_autoptr(GPtrArray) threads = weft_tasks_list(&capture->tasks);
    for (guint i = 0; i < threads->len && !weft_unwind_pool_is_full(capture->unwind_pool); i++) {
        WeftTask *task = threads->pdata[i];
        const WeftThreadActivity seen = weft_sched_activity_of(
            &capture->activity, weft_pid_map_kernel(capture->pid_map, task->tid));
        if (task->process->is_held || seen.last_block <= seen.last_run ||
            seen.last_block > latest_block || task->stack_time > seen.last_run)
            continue;
        visit(capture, task, seen.last_block);
        if (weft_clock_now() > deadline)
            return;
    }
}

static void restate(void *state, int64_t now)
{
    g_autoptr(GPtrArray) threads = weft_tasks_list(&(*(WeftCapture **)state)->tasks);
    for (guint i = 0; i < threads->len; i++)
        ((WeftTask *)threads->pdata[i])->stack_time = 0;
    drain(state, &(WeftRound){.time = now});
}

const WeftSource weft_proc_stacks_source = {
    .state_size = sizeof(WeftCapture *),
    .drain = drain,
    .restate = restate,
};
