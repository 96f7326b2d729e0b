/* The table of threads, and the appending of intervals to their tracks. */
#pragma once

#include "analysis/import/machine/state.h"

#include <string.h>

/* The latest holder of an id, which may have ended; or NULL. */
static inline Task *weft_task_last(const WeftMachine *machine, int32_t tid)
{
    return (uint32_t)tid < machine->tid_capacity ? machine->by_tid[tid] : NULL;
}

static inline Task *weft_task_find(const WeftMachine *machine, int32_t tid)
{
    Task *task = weft_task_last(machine, tid);
    return task && !task->is_over ? task : NULL;
}

/* A thread that is first mentioned at `time`. NULL for the idle task or an impossible id. */
Task *weft_task_discover(WeftMachine *machine, int32_t tid, int64_t time);

static inline Task *weft_task_get(WeftMachine *machine, int32_t tid, int64_t time)
{
    Task *task = weft_task_find(machine, tid);
    return task ? task : weft_task_discover(machine, tid, time);
}

/* The same, except that a late mention of a thread that has ended does not make a new one. */
static inline Task *weft_task_get_unless_ended(WeftMachine *machine, int32_t tid, int64_t time)
{
    return weft_task_last(machine, tid) ? weft_task_find(machine, tid)
                                        : weft_task_discover(machine, tid, time);
}

/* A thread that is born at `time`, runnable. */
Task *weft_task_spawn(WeftMachine *machine, int32_t tid, int64_t time);

/* Makes `tid` mean this thread from `time` on. */
void weft_task_claim(WeftMachine *machine, Task *task, int32_t tid, int64_t time);

static inline void weft_task_rename(Task *task, WeftName name)
{
    const uint32_t size = MIN(name.size, NAME_SIZE - 1);
    if (size == 0 || name.text[0] == '\0')
        return;
    /* This runs twice for each switch, and copying costs less than comparing. */
    memcpy(task->name, name.text, size);
    task->name_size = size;
}
void weft_task_end(Task *task, int64_t time);
void weft_task_destroy(Task *task);

/* These hand the staged rows to the storage. */
void weft_task_store_intervals(Task *task);
void weft_task_store_waits(Task *task);

/* Time never runs backwards in a track. */
static inline void weft_task_append(Task *task, int64_t time, WeftState state, WeftReason reason,
                                    uint32_t detail)
{
    const bool was_blocked = weft_state_is_blocked(task->state);
    if (G_UNLIKELY(time <= task->since)) {
        time = task->since;
        /* An empty blocked interval stays, because it carries a wakeup. */
        task->row_count -= !was_blocked;
        task->interval_count -= !was_blocked;
    }
    if (G_UNLIKELY(weft_rows_are_due(task->row_count, task->since, time)))
        weft_task_store_intervals(task);
    task->rows[task->row_count++] = weft_thread_row(time, state, reason, detail);
    task->interval_count++;
    if (was_blocked)
        task->unblocked = time;
    task->since = time;
    task->state = state;
    if (state != WEFT_STATE_UNKNOWN)
        task->has_history = true;
}

/* The thread must have a wait. */
static inline WeftWait *weft_task_last_wait(Task *task)
{
    return &task->waits[task->staged_wait_count - 1];
}

/* Starts an interval that is not a blocked one. */
static inline void weft_task_enter(Task *task, int64_t time, WeftState state, uint32_t cpu)
{
    if (state != WEFT_STATE_UNKNOWN || task->state != WEFT_STATE_UNKNOWN)
        weft_task_append(task, time, state, WEFT_REASON_NONE, cpu);
}

static inline void weft_task_start_run(Task *task, int64_t time, uint32_t cpu)
{
    /* A waking names the CPU that the thread last ran on, not the one that it was queued on. */
    if (task->state == WEFT_STATE_WOKEN)
        task->rows[task->row_count - 1] =
            weft_thread_row(task->since, WEFT_STATE_WOKEN, WEFT_REASON_NONE, cpu);
    task->early_waker.kind = WEFT_WAKER_NONE;
    task->cpu = cpu;
    task->has_run = true;
    weft_task_enter(task, time, WEFT_STATE_RUNNING, cpu);
}

/* Starts a blocked interval, with its wait. */
static inline WeftWait *weft_task_block(Task *task, int64_t time, WeftState state,
                                        WeftReason reason)
{
    if (G_UNLIKELY(task->staged_wait_count == STAGED_WAITS))
        weft_task_store_waits(task);
    weft_task_append(task, time, state, reason, task->wait_count++);
    WeftWait *wait = &task->waits[task->staged_wait_count++];
    *wait = (WeftWait){.interval = task->interval_count - 1, .waker = WEFT_NONE, .lock = WEFT_NONE};
    return wait;
}

/* Blocks a thread with no history from the start of its life, in the state it was found in. */
void weft_task_block_from_start(WeftMachine *machine, Task *task);

/* The thread that stands for all that are known to share this one's process. */
Task *weft_task_leader(Task *task);
void weft_task_join_process(Task *task, Task *other);

/* The hint on an id, which the first of these adds if there is none. */
Hint *weft_task_hint(WeftMachine *machine, int32_t tid);
const Hint *weft_task_find_hint(const WeftMachine *machine, int32_t tid);
