/* The table of threads, and the appending of intervals to their tracks. */
#pragma once

#include "analysis/import/machine/state.h"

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

void weft_task_rename(Task *task, WeftName name);
void weft_task_end(Task *task, int64_t time);
void weft_task_destroy(Task *task);

/* When its current interval began. */
static inline int64_t weft_task_since(const Task *task)
{
    return task->thread.track.start[task->thread.track.count - 1];
}

/* Starts an interval that is not a blocked one. Time never runs backwards in a track. */
void weft_task_enter(Task *task, int64_t time, WeftState state, uint32_t cpu);

/* Starts a blocked interval, with its wait. */
WeftWait *weft_task_block(Task *task, int64_t time, WeftState state, WeftReason reason);

/* Blocks a thread with no history from the start of its life, in the state it was found in. */
void weft_task_block_from_start(WeftMachine *machine, Task *task);

/* The thread that stands for all that are known to share this one's process. */
Task *weft_task_leader(Task *task);
void weft_task_join_process(Task *task, Task *other);

/* The hint on an id, which the first of these adds if there is none. */
Hint *weft_task_hint(WeftMachine *machine, int32_t tid);
const Hint *weft_task_find_hint(const WeftMachine *machine, int32_t tid);
