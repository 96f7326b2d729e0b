/* The fast path, for the switches and wakeups that agree with all that went before.
 *
 * It does for them just what switches.c and wakeups.c do, and leaves every other event to those. */
#include "analysis/import/machine/switches.h"
#include "analysis/import/machine/tasks.h"
#include "analysis/import/machine/threads/priorities.h"
#include "analysis/import/machine/wakeups.h"

enum {
    /* Events whose threads are fetched into the cache together, so that the misses overlap. */
    GROUP_SIZE = 32,
    /* Events that are taken as they come after a group with no cold thread. */
    UNFETCHED_EVENTS = 16 * GROUP_SIZE,
};

static inline bool take_switch(WeftMachine *machine, Cpu *cpu, const WeftCompactEvent *event,
                               Task *next)
{
    Task *previous = cpu->task;
    if ((next ? !weft_state_is_runnable(next->state) || next == previous : event->other_tid != 0) ||
        (previous && event->leave > WEFT_LEAVE_SLEEPING))
        return false;

    machine->trace->counters.switches++;
    if (previous) {
        weft_task_rename(previous, (WeftName){event->name, WEFT_TASK_NAME_SIZE});
        weft_task_see_level(previous, event->time, event->level);
        if (event->leave == WEFT_LEAVE_PREEMPTED)
            weft_task_enter(previous, event->time, WEFT_STATE_PREEMPTED, previous->cpu);
        else
            weft_task_sleep(machine, previous, event->time);
    }
    if (next) {
        weft_task_start_run(next, event->time, event->cpu);
        weft_task_see_level(next, event->time, event->other_level);
        weft_task_rename(next, (WeftName){event->other_name, WEFT_TASK_NAME_SIZE});
    }
    weft_cpu_end_handlers(cpu);
    weft_cpu_occupy(cpu, event->time, event->other_tid, next);
    return true;
}

static inline bool take_wakeup(WeftMachine *machine, Cpu *cpu, const WeftCompactEvent *event,
                               Task *woken)
{
    if (!woken || !machine->has_wakings || woken->name_size == 0)
        return false;
    if (event->kind == WEFT_SCHED_WAKEUP) {
        /* Its waking has done all there is to do. */
        if (woken->state != WEFT_STATE_WOKEN)
            return false;
    } else {
        const Task *waker = weft_task_find(machine, event->tid);
        if (event->context != WEFT_CONTEXT_TASK || !weft_state_is_blocked(woken->state) || !waker ||
            waker == woken || waker->is_in_futex)
            return false;
        weft_cpu_end_handlers(cpu);
        weft_task_wake(woken, (Waker){event->time, waker->index, WEFT_WAKER_THREAD},
                       event->target_cpu);
    }
    weft_task_see_level(woken, event->time, event->other_level);
    machine->trace->counters.wakeups++;
    cpu->confirmed = event->time;
    return true;
}

/* The times at which an event needs no correction, and no queued record comes before it. */
static WeftRange fast_times(const WeftMachine *machine)
{
    return (WeftRange){machine->start, machine->has_start ? MIN(machine->queue_time, MAX_TIME) : 0};
}

/* Returns false, having changed nothing, if the event needs the general path. */
static inline bool take(WeftMachine *machine, WeftRange times, const WeftCompactEvent *event)
{
    if (event->cpu >= machine->cpu_count || event->time < times.from || event->time >= times.to)
        return false;
    Cpu *cpu = &machine->cpus[event->cpu];
    if (event->tid != cpu->tid || event->tid < 0 || cpu->departed || cpu->open_loss != WEFT_NONE)
        return false;
    /* The kind is often mispredicted, and what is loaded before that branch is not lost. */
    Task *other = weft_task_find(machine, event->other_tid);
    if (!(event->kind == WEFT_SCHED_SWITCH ? take_switch(machine, cpu, event, other)
                                           : take_wakeup(machine, cpu, event, other)))
        return false;
    machine->last_event = MAX(machine->last_event, event->time);
    cpu->last_event = event->time;
    cpu->cpu.is_online = true;
    return true;
}

/* With thousands of busy threads, each event would otherwise wait for memory several times. */
static void fetch_threads(WeftMachine *machine, const WeftCompactEvent *events, size_t count)
{
    const Task *cold[GROUP_SIZE];
    size_t cold_count = 0;
    for (size_t i = 0; i < count; i++) {
        const int32_t tid = events[i].other_tid;
        int32_t *recent = &machine->recent_tids[(uint32_t)tid % RECENT_TID_COUNT];
        const Task *task = *recent == tid ? NULL : weft_task_last(machine, tid);
        if (!task)
            continue;
        *recent = tid;
        cold[cold_count++] = task;
        for (size_t offset = offsetof(Task, since); offset < offsetof(Task, name) + CACHE_LINE;
             offset += CACHE_LINE)
            __builtin_prefetch((const char *)task + offset, 1);
    }
    for (size_t i = 0; i < cold_count; i++) {
        const Task *task = cold[i];
        __builtin_prefetch(&task->rows[task->row_count], 1);
        __builtin_prefetch(&task->rows[task->row_count] + 2, 1);
        __builtin_prefetch(&task->waits[task->staged_wait_count] - 1, 1);
        __builtin_prefetch(&task->waits[task->staged_wait_count] + 1, 1);
    }
    machine->unfetched_events = cold_count > 0 ? count : UNFETCHED_EVENTS;
}

G_GNUC_NO_INLINE static void feed_in_full(WeftMachine *machine, const WeftCompactEvent *compact)
{
    const WeftSchedEvent event = weft_compact_event_expand(compact);
    weft_machine_feed(machine, &event);
}

__attribute__((flatten)) void
weft_machine_feed_compact(WeftMachine *machine, const WeftCompactEvent *events, size_t count)
{
    WeftRange times = fast_times(machine);
    for (const WeftCompactEvent *event = events; count > 0;) {
        if (machine->unfetched_events == 0)
            fetch_threads(machine, event, MIN(GROUP_SIZE, count));
        const size_t group = MIN(machine->unfetched_events, count);
        machine->unfetched_events -= group;
        count -= group;
        for (const WeftCompactEvent *end = event + group; event < end; event++) {
            if (G_UNLIKELY(!take(machine, times, event))) {
                feed_in_full(machine, event);
                times = fast_times(machine);
            }
        }
    }
}
