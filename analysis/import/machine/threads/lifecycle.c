#include "analysis/import/machine/threads/lifecycle.h"

#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"

#include <sched.h>
#include <string.h>

/* Ends a thread whose exit is missing, at the last time that it is known to have lived. */
static void retire(WeftMachine *machine, Task *task)
{
    if (task->state == WEFT_STATE_RUNNING && machine->cpus[task->cpu].task == task)
        weft_cpu_forget(machine, &machine->cpus[task->cpu]);
    weft_task_end(task, task->since);
}

/* Up to three events announce one birth. */
static Task *find_or_spawn(WeftMachine *machine, int32_t tid, int64_t time)
{
    Task *task = weft_task_find(machine, tid);
    if (task && task->thread.was_born && !task->has_run)
        return task;
    if (task)
        retire(machine, task);
    return weft_task_spawn(machine, tid, time);
}

static Task *give_birth(WeftMachine *machine, int32_t tid, Task *creator, int64_t time)
{
    Task *task = find_or_spawn(machine, tid, time);
    if (task && creator && task->thread.creator == WEFT_NONE && creator->index < task->index) {
        task->thread.creator = creator->index;
        if (task->name_size == 0)
            weft_task_rename(task, (WeftName){creator->name, creator->name_size});
    }
    return task;
}

void weft_handle_birth(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    if (event->kind == WEFT_SCHED_WAKEUP_NEW) {
        machine->trace->counters.wakeups++;
        /* With skewed clocks, the new thread may already be running. */
        const Task *known = weft_task_find(machine, event->other_tid);
        if (known && known->thread.was_born && event->time - known->start <= MILLISECOND)
            return;
    }
    Task *creator = weft_task_get(machine, event->tid, event->time);
    if (creator)
        weft_task_rename(creator, event->name);
    if (event->other_tid == event->tid)
        return;
    Task *task = give_birth(machine, event->other_tid, creator, event->time);
    if (!task)
        return;
    weft_task_rename(task, event->other_name);
    if (event->other_pid > 0)
        task->pid = event->other_pid;
    if (event->kind != WEFT_SCHED_NEW_TASK)
        return;
    if (!(event->value & CLONE_THREAD))
        task->pid = event->other_tid;
    else if (creator)
        weft_task_join_process(task, creator);
}

static void note_exec(Task *task, int64_t time)
{
    if (task->thread.first_exec == 0)
        task->thread.first_exec = time;
}

void weft_handle_exec(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    Task *task = weft_task_get(machine, event->tid, event->time);
    if (!task)
        return;
    task->pid = event->tid;
    note_exec(task, event->time);
}

void weft_handle_exit(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    Task *task = weft_task_find(machine, event->tid);
    if (!task)
        return;
    task->is_exiting = true;
    weft_task_rename(task, event->name);

    /* A thread lives until its last switch. Perf's per-task events end before that one. */
    if (machine->trace->counters.switches > 0)
        return;
    if (cpu && cpu->task == task) {
        cpu->confirmed = event->time;
        weft_cpu_forget(machine, cpu);
    }
    if (task->state == WEFT_STATE_RUNNING)
        retire(machine, task);
    else
        weft_task_end(task, event->time);
}

void weft_handle_rename(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    Task *task = weft_task_get(machine, event->other_tid, event->time);
    if (task)
        weft_task_rename(task, event->other_name);
}

static WeftName name_of(const char *text)
{
    return (WeftName){text, (uint32_t)strnlen(text, NAME_SIZE)};
}

static void enter_found_state(WeftMachine *machine, Task *task, const WeftThreadRecord *record)
{
    const int64_t since = task->since;
    machine->has_found_states |=
        record->state != WEFT_FOUND_UNKNOWN && record->state != WEFT_FOUND_ACTIVE;
    switch (record->state) {
    case WEFT_FOUND_RUNNING: {
        Cpu *cpu = weft_cpu_get(machine, record->cpu);
        if (cpu && cpu->tid < 0)
            weft_cpu_run(machine, cpu, record->tid, since);
        break;
    }
    case WEFT_FOUND_WOKEN:
    case WEFT_FOUND_PREEMPTED:
        weft_task_enter(task, since,
                        record->state == WEFT_FOUND_WOKEN ? WEFT_STATE_WOKEN : WEFT_STATE_PREEMPTED,
                        MIN(record->cpu, WEFT_NO_CPU));
        break;
    case WEFT_FOUND_SLEEPING:
    case WEFT_FOUND_UNINTERRUPTIBLE:
    case WEFT_FOUND_STOPPED:
        weft_task_block_from_start(machine, task);
        break;
    case WEFT_FOUND_UNKNOWN:
        /* A cropped trace says so of a thread whose data was lost at the cut. */
        task->has_history = true;
        break;
    default:
        break;
    }
}

void weft_handle_thread_record(WeftMachine *machine, const WeftThreadRecord *record)
{
    Cpu *idle = record->tid == 0 ? weft_cpu_get(machine, record->cpu) : NULL;
    if (idle && !idle->has_history && record->state == WEFT_FOUND_RUNNING) {
        idle->cpu.is_online = true;
        weft_cpu_run(machine, idle, 0, machine->start);
    }
    if (!is_valid_tid(record->tid))
        return;
    *weft_task_hint(machine, record->tid) = (Hint){
        .tid = record->tid,
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .flags = record->flags,
        .state = (WeftFoundState)record->state,
        .name = record->name,
    };
    if (!(record->flags & WEFT_THREAD_LISTED))
        return;
    Task *task = weft_task_last(machine, record->tid);
    if (!task)
        task = weft_task_discover(machine, record->tid, record->time);
    if (task && !task->has_history && !task->thread.has_ended)
        enter_found_state(machine, task, record);
}

void weft_handle_task_record(WeftMachine *machine, const WeftTaskRecord *record)
{
    WeftSchedEvent event = {
        .time = record->time,
        .cpu = record->cpu,
        .tid = record->tid,
        .pid = record->pid,
        .kind = WEFT_SCHED_TASK_OUT,
        .leave = record->change == WEFT_TASK_PREEMPT ? WEFT_LEAVE_PREEMPTED : WEFT_LEAVE_SLEEPING,
    };
    machine->last_event = MAX(machine->last_event, record->time);
    Task *task = NULL;
    switch (record->change) {
    case WEFT_TASK_SWITCH_IN:
        event.kind = WEFT_SCHED_TASK_IN;
        G_GNUC_FALLTHROUGH;
    case WEFT_TASK_BLOCK:
    case WEFT_TASK_PREEMPT:
        weft_machine_feed(machine, &event);
        return;
    case WEFT_TASK_FORK:
        task = weft_task_find(machine, record->tid);
        /* Where tracepoints tell of the birth too, this record is only a second witness. */
        if (record->tid != record->parent_tid &&
            !(task && task->thread.was_born && machine->trace->counters.switches > 0))
            task =
                give_birth(machine, record->tid,
                           weft_task_get(machine, record->parent_tid, record->time), record->time);
        break;
    case WEFT_TASK_EXIT:
        weft_handle_exit(machine, weft_cpu_get(machine, record->cpu), &event);
        return;
    default:
        task = weft_task_get(machine, record->tid, record->time);
    }
    if (!task)
        return;
    weft_task_rename(task, name_of(record->name));
    if (record->pid > 0)
        task->pid = record->pid;
    if (record->change == WEFT_TASK_EXEC)
        note_exec(task, record->time);

    /* A thread is running when it calls exec, and perf may have begun to watch it only then. */
    Cpu *cpu = weft_cpu_get(machine, record->cpu);
    if (record->change == WEFT_TASK_EXEC && cpu && cpu->tid < 0 && !task->has_run &&
        machine->trace->counters.switches == 0)
        weft_cpu_run(machine, cpu, record->tid, record->time);
}
