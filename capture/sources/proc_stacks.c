#include "capture/sources/proc_stacks.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A younger wait is likely to end while it is being read. */
#define MIN_SLEEP (2 * WEFT_CLOCK_MILLISECOND)

static size_t read_stack(const WeftDispatcher *dispatcher, const WeftTask *task, uint64_t sp,
                         uint8_t *buffer, size_t size)
{
    const int fd = weft_helper_open(dispatcher->helper, WEFT_HELPER_MEMORY, task->tid);
    if (fd < 0)
        return 0;
    const ssize_t filled = pread(fd, buffer, size, (off_t)sp);
    close(fd);
    return filled > 0 ? (size_t)filled : 0;
}

static GStrv read_kernel_functions(const WeftDispatcher *dispatcher, const WeftTask *task)
{
    /* Without privileges, there is only the innermost function. */
    g_autofree char *text =
        weft_helper_read(dispatcher->helper, WEFT_HELPER_KERNEL_STACK, task->tid);
    if (!text)
        text = weft_helper_read(dispatcher->helper, WEFT_HELPER_WAIT_CHANNEL, task->tid);
    return text ? weft_proc_parse_kernel_stack(text) : NULL;
}

static WeftBlockRecord describe_block(WeftDispatcher *dispatcher, const WeftTask *task,
                                      const WeftProcSyscall *call)
{
    WeftBlockRecord block = {
        .time = weft_clock_now(),
        .tid = weft_pid_map_kernel(dispatcher->pid_map, task->tid),
        .sampled = !dispatcher->has_pages,
    };
    if (call->number == SYS_futex) {
        block.futex_address = call->arguments[0];
        block.futex_operation = (uint32_t)call->arguments[1];
        const WeftFutexWait wait = {block.time, block.tid, block.futex_address};
        weft_sched_activity_note_futex(&dispatcher->activity, &wait, block.futex_operation);
    }
    return block;
}

static void visit(WeftDispatcher *dispatcher, WeftTask *task, uint32_t stack_size)
{
    task->stack_time = weft_clock_now();
    g_autofree char *before = weft_helper_read(dispatcher->helper, WEFT_HELPER_SYSCALL, task->tid);
    WeftProcSyscall call;
    if (!before || !weft_proc_parse_syscall(before, &call))
        return;
    const WeftRecord record = {WEFT_RECORD_BLOCK, .block = describe_block(dispatcher, task, &call)};
    g_autofree uint8_t *stack = g_malloc(stack_size);
    const WeftPerfSample sample = {
        .stack = weft_cursor(stack, read_stack(dispatcher, task, call.sp, stack, stack_size)),
    };
    g_auto(GStrv) kernel_functions = read_kernel_functions(dispatcher, task);

    /* If the thread has moved meanwhile, the parts do not belong together. */
    g_autofree char *after = weft_helper_read(dispatcher->helper, WEFT_HELPER_SYSCALL, task->tid);
    if (g_strcmp0(before, after) != 0)
        return;
    WeftRegisters registers;
    weft_registers_init(&registers, weft_architecture_native(), call.pc, call.sp);
    WeftUnwindJob *job =
        weft_unwind_job_stack(record.block.time, task->process->pid, &record, &sample, &registers);
    job->stack.kernel_functions = g_steal_pointer(&kernel_functions);
    weft_unwind_thread_add(dispatcher->unwind_thread, job);
}

void weft_proc_stacks_read(WeftDispatcher *dispatcher, uint32_t stack_size, int64_t deadline)
{
    const int64_t latest_block = weft_clock_now() - MIN_SLEEP;
    g_autoptr(GPtrArray) threads = weft_tasks_list(&dispatcher->tasks);
    for (guint i = 0; i < threads->len && !weft_unwind_thread_is_full(dispatcher->unwind_thread);
         i++) {
        WeftTask *task = threads->pdata[i];
        const WeftThreadActivity seen = weft_sched_activity_of(
            &dispatcher->activity, weft_pid_map_kernel(dispatcher->pid_map, task->tid));
        if (task->process->is_held || seen.last_block <= seen.last_run ||
            seen.last_block > latest_block || task->stack_time > seen.last_run)
            continue;
        visit(dispatcher, task, stack_size);
        if (weft_clock_now() > deadline)
            return;
    }
}
