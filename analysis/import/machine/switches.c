#include "analysis/import/machine/switches.h"

#include "analysis/import/machine/tasks.h"
#include "analysis/import/machine/threads/priorities.h"
#include "analysis/import/machine/wakeups.h"

/* A thread that turns up on a second CPU this long before it leaves the first is put down to the
 * two CPUs' clocks. They differ by microseconds; a time slice is longer than this. */
#define MAX_SKEW MILLISECOND

void weft_cpu_store(Cpu *cpu)
{
    weft_storage_add_runs(cpu->storage, cpu->arrays, cpu->rows, cpu->row_count, cpu->since);
    cpu->row_count = 0;
}

Cpu *weft_cpu_add(WeftMachine *machine, uint32_t number)
{
    if (number >= WEFT_MAX_CPUS) {
        if (number != WEFT_NO_CPU)
            machine->exceeded = "more than 8,192 CPUs";
        return NULL;
    }
    machine->cpus = g_renew(Cpu, machine->cpus, number + 1);
    while (machine->cpu_count <= number) {
        Cpu *cpu = &machine->cpus[machine->cpu_count++];
        *cpu = (Cpu){.arrays = g_new0(CpuArrays, 1),
                     .storage = machine->storage,
                     .runner = WEFT_CPU_UNKNOWN,
                     .row_count = 1,
                     .rows = {weft_cpu_row(0, WEFT_CPU_UNKNOWN)},
                     .tid = -1,
                     .previous_tid = -1,
                     .open_loss = WEFT_NONE};
    }
    return &machine->cpus[number];
}

static void count_missing_switch(WeftMachine *machine)
{
    if (!(machine->trace->flags & WEFT_SESSION_ONLY_TARGET) && !machine->has_task_switches)
        machine->trace->counters.missing_switches++;
}

/* The thread that left for another CPU never switched out here, so when it left is not known. */
static void doubt_departure(WeftMachine *machine, Cpu *cpu)
{
    const ThreadSpan unknown = {cpu->departed->index, {cpu->confirmed, cpu->departed_at}};
    g_array_append_val(machine->unknown_spans, unknown);
    cpu->departed = NULL;
}

void weft_cpu_forget(WeftMachine *machine, Cpu *cpu)
{
    if (cpu->departed)
        doubt_departure(machine, cpu);
    if (cpu->task)
        weft_task_enter(cpu->task, cpu->confirmed, WEFT_STATE_UNKNOWN, WEFT_NO_CPU);
    weft_cpu_occupy(cpu, cpu->confirmed, -1, NULL);
    cpu->previous_tid = -1;
}

static void start_running(WeftMachine *machine, Cpu *cpu, Task *task, int64_t time)
{
    if (G_UNLIKELY(task->state == WEFT_STATE_RUNNING) && machine->cpus[task->cpu].task == task) {
        Cpu *old = &machine->cpus[task->cpu];
        old->task = NULL;
        old->departed = task;
        old->departed_at = time;
        weft_cpu_append(old, time, WEFT_CPU_UNKNOWN);
    } else if (weft_state_is_blocked(task->state)) {
        weft_task_use_early_waker(task);
    }
    weft_task_start_run(task, time, (uint32_t)(cpu - machine->cpus));
}

void weft_cpu_run(WeftMachine *machine, Cpu *cpu, int32_t tid, int64_t time)
{
    Task *task = tid > 0 ? weft_task_get(machine, tid, time) : NULL;
    if (task)
        start_running(machine, cpu, task, time);
    weft_cpu_occupy(cpu, time, tid, task);
}

/* A thread that calls exec takes over its leader's id, some events before the exec's own. */
static bool has_taken_over(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    Task *leader = weft_task_last(machine, event->tid);
    if (!cpu->task || !is_valid_tid(event->tid))
        return false;
    const bool is_told = event->kind == WEFT_SCHED_EXEC && event->other_tid == cpu->tid;
    const bool is_implied =
        leader && leader->is_exiting && leader->thread.has_ended && !cpu->task->is_exiting &&
        (cpu->task->pid == event->tid || weft_task_leader(cpu->task) == weft_task_leader(leader));
    if (!is_told && !is_implied)
        return false;
    if (leader && !leader->thread.has_ended) {
        if (leader->state == WEFT_STATE_RUNNING && machine->cpus[leader->cpu].task == leader)
            weft_cpu_forget(machine, &machine->cpus[leader->cpu]);
        weft_task_end(leader, event->time);
    }
    if (leader)
        weft_task_join_process(cpu->task, leader);
    machine->by_tid[cpu->tid] = NULL;
    weft_task_claim(machine, cpu->task, event->tid, event->time);
    cpu->tid = event->tid;
    return true;
}

void weft_cpu_correct(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    if (event->tid < 0 || has_taken_over(machine, cpu, event))
        return;
    /* A stack trace follows its switch under the old id, and tools insert lines with made-up ids.
     */
    const bool is_weak = event->kind == WEFT_SCHED_NONE;
    if (event->kind != WEFT_SCHED_SWITCH &&
        (is_weak ? cpu->tid >= 0 : event->tid == cpu->previous_tid && machine->has_task_switches))
        return;
    const Task *known = weft_task_last(machine, event->tid);
    if (is_weak && known && (known->thread.has_ended || known->state == WEFT_STATE_RUNNING))
        return;

    const bool is_first = !cpu->has_history;
    if (cpu->tid >= 0) {
        count_missing_switch(machine);
        weft_cpu_forget(machine, cpu);
    }
    Task *task = event->tid > 0 ? weft_task_get(machine, event->tid, event->time) : NULL;
    if (is_first && (!task || !task->has_history)) {
        /* Nothing has happened on this CPU, so it has been running this since the start. */
        weft_cpu_run(machine, cpu, event->tid, task ? task->since : machine->start);
    } else {
        if (task && task->state != WEFT_STATE_RUNNING)
            weft_task_enter(task, cpu->confirmed, WEFT_STATE_UNKNOWN, WEFT_NO_CPU);
        weft_cpu_run(machine, cpu, event->tid, event->time);
    }
    cpu->confirmed = event->time;
}

static inline void leave(WeftMachine *machine, Task *task, const WeftSchedEvent *event)
{
    switch (event->leave) {
    case WEFT_LEAVE_PREEMPTED:
        weft_task_enter(task, event->time, WEFT_STATE_PREEMPTED, task->cpu);
        break;
    case WEFT_LEAVE_SLEEPING:
        weft_task_sleep(machine, task, event->time);
        break;
    case WEFT_LEAVE_UNINTERRUPTIBLE:
        weft_task_block(task, event->time, WEFT_STATE_UNINTERRUPTIBLE, WEFT_REASON_UNKNOWN);
        break;
    case WEFT_LEAVE_IDLE:
        weft_task_block(task, event->time, WEFT_STATE_SLEEPING, WEFT_REASON_IDLE);
        break;
    case WEFT_LEAVE_STOPPED:
        weft_task_block(task, event->time, WEFT_STATE_SLEEPING, WEFT_REASON_STOPPED);
        break;
    case WEFT_LEAVE_DEAD:
        task->is_exiting = true;
        weft_task_end(task, event->time);
        break;
    default:
        weft_task_enter(task, event->time, WEFT_STATE_UNKNOWN, WEFT_NO_CPU);
    }
}

/* Takes the CPU's thread off it, or settles the account of one that seemed to leave earlier. */
static inline void switch_out(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    if (G_UNLIKELY(cpu->departed)) {
        if (event->time - cpu->departed_at <= MAX_SKEW) {
            machine->trace->counters.skewed_events++;
            cpu->departed = NULL;
        } else {
            count_missing_switch(machine);
            doubt_departure(machine, cpu);
        }
    } else if (cpu->task) {
        weft_task_rename(cpu->task, event->name);
        weft_task_see_level(cpu->task, event->time, event->level);
        leave(machine, cpu->task, event);
    }
    cpu->task = NULL;
    weft_cpu_end_handlers(cpu);
}

void weft_handle_switch(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    machine->trace->counters.switches++;
    if (!cpu)
        return;
    if (G_UNLIKELY(event->tid < 0))
        weft_cpu_forget(machine, cpu);
    switch_out(machine, cpu, event);
    weft_cpu_run(machine, cpu, event->other_tid, event->time);
    if (cpu->task) {
        weft_task_rename(cpu->task, event->other_name);
        weft_task_see_level(cpu->task, event->time, event->other_level);
        if (event->other_pid > 0)
            cpu->task->pid = event->other_pid;
    }
}

/* A preempted thread's delay is split between the queues that it was in. A woken thread is nearly
 * always moved as part of its wakeup, so its delay goes to the CPU that it runs on. */
void weft_handle_migrate(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    Task *task = weft_task_find(machine, event->other_tid);
    if (task && task->state == WEFT_STATE_PREEMPTED && event->target_cpu < WEFT_MAX_CPUS)
        weft_task_enter(task, event->time, WEFT_STATE_PREEMPTED, event->target_cpu);
}

void weft_handle_task_in(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    machine->has_task_switches = true;
    if (!cpu || cpu->tid == event->tid)
        return;
    if (cpu->tid >= 0)
        weft_cpu_forget(machine, cpu);
    weft_cpu_run(machine, cpu, event->tid, event->time);
}

void weft_handle_task_out(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    machine->has_task_switches = true;
    machine->task_switches++;
    /* Where sched_switch is recorded too, it has already taken the thread off. */
    if (!cpu || (cpu->tid != event->tid && machine->trace->counters.switches > 0))
        return;
    if (cpu->tid != event->tid) {
        cpu->previous_tid = -1;
        weft_cpu_correct(machine, cpu, event);
    }
    switch_out(machine, cpu, event);
    weft_cpu_occupy(cpu, event->time, -1, NULL);
}
