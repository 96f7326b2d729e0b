/* Wakeups: who or what ended each wait, and which futex call the wait was in. */
#pragma once

#include "analysis/import/machine/tasks.h"

void weft_handle_wakeup(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_interrupt(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
void weft_handle_futex(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);

/* A blocked thread turns out to be awake. If a waking reached it just before it switched out, that
 * ended the wait at once. */
void weft_task_use_early_waker(Task *task);

/* The row of the futex call that the thread is in, or WEFT_NONE if it is no wait. */
uint32_t weft_task_futex_row(WeftMachine *machine, Task *task);

/* Starts an interruptible sleep, in the futex call that the thread may be in. */
static inline void weft_task_sleep(WeftMachine *machine, Task *task, int64_t time)
{
    WeftWait *wait = weft_task_block(task, time, WEFT_STATE_SLEEPING, WEFT_REASON_UNKNOWN);
    if (task->is_in_futex)
        wait->lock = weft_task_futex_row(machine, task);
}

static inline void weft_wait_set_waker(WeftWait *wait, Waker waker)
{
    wait->waker = waker.source;
    wait->waker_kind = WEFT_WAIT_WAKER(waker.kind);
}

/* Ends a blocked thread's wait, and queues it on `cpu`. */
static inline void weft_task_wake(Task *task, Waker waker, uint32_t cpu)
{
    weft_wait_set_waker(weft_task_last_wait(task), waker);
    task->early_waker.kind = WEFT_WAKER_NONE;
    weft_task_enter(task, waker.time, WEFT_STATE_WOKEN, cpu < WEFT_MAX_CPUS ? cpu : WEFT_NO_CPU);
}

/* The CPU is seen to be in no interrupt. */
static inline void weft_cpu_end_handlers(Cpu *cpu)
{
    cpu->hard_handler.kind = cpu->soft_handler.kind = WEFT_WAKER_NONE;
}

/* The index of a source of interrupts among the trace's devices. */
uint32_t weft_machine_device(WeftMachine *machine, const char *name);

/* The operation without its flags. */
uint32_t weft_futex_command(uint32_t operation);
bool weft_futex_is_wait(uint32_t operation);
