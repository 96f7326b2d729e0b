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
    return task && !task->thread.has_ended ? task : NULL;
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

void weft_task_extend_track(Task *task);
void weft_task_extend_waits(Task *task);

/* Returns the new interval's index. Time never runs backwards in a track. */
static inline uint32_t weft_task_append(Task *task, int64_t time, WeftState state,
                                        WeftReason reason, uint32_t detail)
{
    WeftTrack *track = &task->thread.track;
    uint32_t index = track->count;
    if (G_UNLIKELY(time <= task->since)) {
        time = task->since;
        /* An empty blocked interval stays, because it carries a wakeup. */
        index -= !weft_state_is_blocked(task->state);
    }
    if (G_UNLIKELY(index == task->intervals.room))
        weft_task_extend_track(task);
    weft_starts_append(&track->starts, index, time, task->since);
    track->detail[index] = (uint16_t)detail;
    track->state[index] = (uint8_t)state;
    track->reason[index] = (uint8_t)reason;
    track->count = index + 1;
    weft_prefetch_next_rows(&track->starts.lows[index]);
    weft_prefetch_next_rows(&track->detail[index]);
    weft_prefetch_next_rows(&track->state[index]);
    weft_prefetch_next_rows(&track->reason[index]);
    task->since = time;
    task->state = state;
    if (state != WEFT_STATE_UNKNOWN)
        task->has_history = true;
    return index;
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
        task->thread.track.detail[task->thread.track.count - 1] = (uint16_t)cpu;
    task->early_waker.kind = WEFT_WAKER_NONE;
    task->cpu = cpu;
    task->has_run = true;
    weft_task_enter(task, time, WEFT_STATE_RUNNING, cpu);
}

/* Starts a blocked interval, with its wait. */
static inline WeftWait *weft_task_block(Task *task, int64_t time, WeftState state,
                                        WeftReason reason)
{
    WeftThread *thread = &task->thread;
    if (G_UNLIKELY(thread->wait_count == task->waits.room))
        weft_task_extend_waits(task);
    const uint32_t interval = weft_task_append(task, time, state, reason, thread->wait_count);
    WeftWait *wait = &thread->waits[thread->wait_count++];
    *wait = (WeftWait){.interval = interval, .waker = WEFT_NONE, .lock = WEFT_NONE};
    weft_prefetch_next_rows(wait);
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
