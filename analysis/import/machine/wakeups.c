#include "analysis/import/machine/wakeups.h"
#include "analysis/classify/names.h"
#include "analysis/import/machine/threads/priorities.h"
#include "analysis/import/machine/threads/timers.h"

#include <linux/futex.h>
#include <string.h>

/* A thread that is woken while on its way out switches within microseconds, unless a hypervisor
 * takes its CPU. A waking older than this belongs to an earlier attempt to sleep. */
#define MAX_EARLY_WAKING (10 * MILLISECOND)

/* A waking stamped this much after its thread began to run is put down to the CPUs' clocks. */
#define MAX_LATE_WAKING (100 * MICROSECOND)

/* With no event for a handler's end, it is trusted for as long as the kernel lets softirqs run. */
#define MAX_HANDLER_TIME (2 * MILLISECOND)

uint32_t weft_futex_command(uint32_t operation)
{
    return operation & ~(uint32_t)(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
}

bool weft_futex_is_wait(uint32_t operation)
{
    const uint32_t command = weft_futex_command(operation);
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
           command == FUTEX_LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI;
}

static Expectation expectation(const WeftMachine *machine, const WeftSchedEvent *event)
{
    if (event->expected == 1)
        return EXPECTS_ONE;
    if (event->expected == 2)
        return EXPECTS_TWO;
    if (event->expected == UINT32_MAX)
        return EXPECTS_MINUS_ONE;
    const Task *other = weft_task_last(machine, (int32_t)event->expected);
    if (!(event->value & FUTEX_PRIVATE_FLAG) && other && other->thread.was_born)
        return EXPECTS_TID;
    return EXPECTS_OTHER;
}

void weft_handle_futex(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    machine->trace->contents |= WEFT_HAS_FUTEXES;
    Task *task = cpu && cpu->task ? cpu->task : weft_task_find(machine, event->tid);
    if (!task)
        return;
    task->is_in_futex = event->kind == WEFT_SCHED_FUTEX_ENTER;
    if (!task->is_in_futex)
        return;
    task->futex = (FutexCall){
        .address = event->address,
        .thread = task->index,
        .operation = (uint16_t)event->value,
        .expects = (uint16_t)expectation(machine, event),
    };
    const uint32_t command = weft_futex_command(task->futex.operation);
    if (command != FUTEX_WAKE && command != FUTEX_WAKE_BITSET)
        return;
    machine->has_futex_wakes = true;
    if (task->futex_row != WEFT_NONE &&
        g_array_index(machine->futexes.rows, FutexCall, task->futex_row).address == event->address)
        weft_row_set_add(&machine->futexes,
                         &(FutexCall){event->address, task->index, FUTEX_WAKE, EXPECTS_UNKNOWN});
}

uint32_t weft_task_futex_row(WeftMachine *machine, Task *task)
{
    if (!weft_futex_is_wait(task->futex.operation))
        return WEFT_NONE;
    const FutexCall *rows = (const FutexCall *)machine->futexes.rows->data;
    if (task->futex_row == WEFT_NONE ||
        memcmp(&rows[task->futex_row], &task->futex, sizeof(FutexCall)) != 0)
        task->futex_row = weft_row_set_add(&machine->futexes, &task->futex);
    return task->futex_row;
}

uint32_t weft_machine_device(WeftMachine *machine, const char *name)
{
    const char *interned = weft_trace_intern(machine->trace, name);
    const uint32_t index = weft_row_set_add(&machine->devices, &interned);
    if (index == machine->trace->devices->len)
        g_ptr_array_add(machine->trace->devices, (char *)interned);
    return index;
}

static Waker softirq_waker(WeftMachine *machine, const WeftSchedEvent *event)
{
    Waker waker = {event->time, WEFT_NONE, WEFT_WAKER_IRQ};
    const char *device = weft_softirq_device(event->value);
    if (!device)
        return waker;
    if (strcmp(device, "timer") == 0)
        waker.kind = WEFT_WAKER_TIMER;
    else
        waker.source = weft_machine_device(machine, device);
    return waker;
}

void weft_handle_interrupt(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    if (!cpu)
        return;
    switch (event->kind) {
    case WEFT_SCHED_TIMER_ENTER:
        *(event->context == WEFT_CONTEXT_SOFTIRQ ? &cpu->soft_handler : &cpu->hard_handler) =
            (Waker){event->time, WEFT_NONE, WEFT_WAKER_TIMER};
        weft_cpu_expire_timer(machine, cpu, event);
        break;
    case WEFT_SCHED_IRQ_ENTER: {
        char name[NAME_SIZE] = "";
        if (event->other_name.size > 0)
            memcpy(name, event->other_name.text, MIN(event->other_name.size, sizeof name - 1));
        const uint32_t device = *name ? weft_machine_device(machine, name) : WEFT_NONE;
        cpu->hard_handler = (Waker){event->time, device, WEFT_WAKER_IRQ};
        break;
    }
    case WEFT_SCHED_SOFTIRQ_ENTER:
        cpu->hard_handler.kind = WEFT_WAKER_NONE;
        cpu->soft_handler = softirq_waker(machine, event);
        break;
    default:
        machine->has_handler_exits = true;
        if (cpu->hard_handler.kind != WEFT_WAKER_NONE)
            cpu->hard_handler.kind = WEFT_WAKER_NONE;
        else
            cpu->soft_handler.kind = WEFT_WAKER_NONE;
    }
}

static bool is_active(const Waker *handler, int64_t time)
{
    return handler->kind != WEFT_WAKER_NONE && time - handler->time <= MAX_HANDLER_TIME;
}

static Waker interrupt_waker(Cpu *cpu, const WeftSchedEvent *event)
{
    Waker waker = {event->time, WEFT_NONE, WEFT_WAKER_IRQ};
    if (!cpu)
        return waker;
    if (event->context != WEFT_CONTEXT_SOFTIRQ && is_active(&cpu->hard_handler, event->time)) {
        waker = cpu->hard_handler;
        /* A timer wakes one sleeper; a second waking may come from any interrupt. */
        if (waker.kind == WEFT_WAKER_TIMER)
            cpu->hard_handler.kind = WEFT_WAKER_NONE;
    } else if (event->context != WEFT_CONTEXT_HARDIRQ &&
               is_active(&cpu->soft_handler, event->time)) {
        waker = cpu->soft_handler;
    }
    waker.time = event->time;
    return waker;
}

static bool is_in_interrupt(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    if (event->context == WEFT_CONTEXT_TASK) {
        if (cpu)
            weft_cpu_end_handlers(cpu);
        return false;
    }
    if (event->context != WEFT_CONTEXT_UNKNOWN || event->tid == 0)
        return true;
    if (machine->has_handler_exits && cpu)
        return is_active(&cpu->hard_handler, event->time) ||
               is_active(&cpu->soft_handler, event->time);
    machine->unflagged_wakeups++;
    return false;
}

static Waker find_waker(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event, Task *woken)
{
    if (is_in_interrupt(machine, cpu, event))
        return interrupt_waker(cpu, event);
    Task *waker = weft_task_find(machine, event->tid);
    if (!waker || waker == woken)
        return (Waker){event->time, WEFT_NONE, WEFT_WAKER_NONE};

    /* Only threads of one process can meet at a private futex. */
    if (waker->is_in_futex && woken->is_in_futex && waker->futex.address == woken->futex.address &&
        (waker->futex.operation & FUTEX_PRIVATE_FLAG) && waker->sibling != woken->sibling)
        weft_task_join_process(waker, woken);
    return (Waker){event->time, waker->index, WEFT_WAKER_THREAD};
}

void weft_task_use_early_waker(Task *task)
{
    if (task->early_waker.kind != WEFT_WAKER_NONE &&
        task->since - task->early_waker.time <= MAX_EARLY_WAKING)
        weft_task_wake(task, task->early_waker, task->cpu);
}

/* Whether the thread will now sleep is seen only from the events that follow. */
static void wake_running(WeftMachine *machine, Task *task, Waker waker)
{
    WeftWait *last = task->wait_count ? weft_task_last_wait(task) : NULL;
    if (last && last->interval + 2 == task->interval_count && last->waker_kind == WEFT_WAKER_NONE &&
        waker.time - task->since <= MAX_LATE_WAKING) {
        machine->trace->counters.skewed_events++;
        weft_wait_set_waker(last, waker);
    } else {
        task->early_waker = waker;
    }
}

void weft_handle_wakeup(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    machine->trace->counters.wakeups++;
    const bool is_waking = event->kind == WEFT_SCHED_WAKING;
    machine->has_wakings |= is_waking;
    Task *task = weft_task_get(machine, event->other_tid, event->time);
    if (!task)
        return;
    if (task->name_size == 0)
        weft_task_rename(task, event->other_name);
    weft_task_see_level(task, event->time, event->other_level);

    /* sched_wakeup may run on the woken thread's CPU, so it names the waker only as a last resort.
     */
    Waker waker = {event->time, WEFT_NONE, WEFT_WAKER_NONE};
    if (is_waking || !machine->has_wakings)
        waker = find_waker(machine, cpu, event, task);
    else if (weft_state_is_blocked(task->state))
        weft_task_use_early_waker(task);

    if (waker.kind == WEFT_WAKER_TIMER && cpu)
        weft_cpu_wake_by_timer(machine, cpu, task, event->time);

    if (!task->has_history) {
        weft_task_block_from_start(machine, task);
    } else if (task->state == WEFT_STATE_RUNNING) {
        if (waker.kind != WEFT_WAKER_NONE)
            wake_running(machine, task, waker);
    } else if (task->state == WEFT_STATE_UNKNOWN ||
               (task->state == WEFT_STATE_WOKEN && is_waking)) {
        /* It has gone to sleep unseen. */
        weft_task_enter(task, task->since, WEFT_STATE_UNKNOWN, WEFT_NO_CPU);
        weft_task_block(task, event->time, WEFT_STATE_SLEEPING, WEFT_REASON_UNKNOWN);
    }
    if (weft_state_is_blocked(task->state))
        weft_task_wake(task, waker, event->target_cpu);
}
