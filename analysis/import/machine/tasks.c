#include "analysis/import/machine/tasks.h"

void weft_task_store_intervals(Task *task)
{
    weft_storage_add_intervals(task->storage, &task->arrays, task->rows, task->row_count,
                               task->since);
    task->row_count = 0;
}

void weft_task_store_waits(Task *task)
{
    weft_storage_add_waits(task->storage, &task->arrays, task->waits, task->staged_wait_count);
    task->staged_wait_count = 0;
}

const Hint *weft_task_find_hint(const WeftMachine *machine, int32_t tid)
{
    const uint32_t row = weft_row_set_find(&machine->hints, &tid);
    return row == WEFT_NONE ? NULL : &g_array_index(machine->hints.rows, Hint, row);
}

Hint *weft_task_hint(WeftMachine *machine, int32_t tid)
{
    return weft_row_set_get(&machine->hints, &(Hint){.tid = tid});
}

void weft_task_block_from_start(WeftMachine *machine, Task *task)
{
    const Hint *hint = weft_task_find_hint(machine, task->thread.kernel_tid);
    const WeftFoundState found = hint ? hint->state : WEFT_FOUND_UNKNOWN;
    weft_task_block(task, task->since,
                    found == WEFT_FOUND_UNINTERRUPTIBLE ? WEFT_STATE_UNINTERRUPTIBLE
                                                        : WEFT_STATE_SLEEPING,
                    found == WEFT_FOUND_STOPPED ? WEFT_REASON_STOPPED : WEFT_REASON_UNKNOWN);
}

void weft_task_claim(WeftMachine *machine, Task *task, int32_t tid, int64_t time)
{
    if ((uint32_t)tid >= machine->tid_capacity) {
        /* Fresh zeroed memory costs nothing until it is touched, and ids are sparse. */
        const uint32_t capacity = (uint32_t)tid < (1U << 16) ? 1U << 16 : MAX_TID + 1;
        Task **grown = g_new0(Task *, capacity);
        for (uint32_t i = 0; i < machine->tid_capacity; i++)
            grown[i] = machine->by_tid[i];
        g_free(machine->by_tid);
        machine->by_tid = grown;
        machine->tid_capacity = capacity;
    }
    machine->by_tid[tid] = task;
    task->thread.kernel_tid = tid;
    const WeftTidClaim claim = {.since = time, .kernel_tid = tid, .thread = task->index};
    g_array_append_val(machine->trace->claims, claim);
}

static Task *create_task(WeftMachine *machine, int32_t tid, int64_t time, WeftState state)
{
    if (!is_valid_tid(tid))
        return NULL;
    if (machine->tasks->len == WEFT_MAX_THREADS) {
        machine->exceeded = "more than 4,194,304 threads";
        return NULL;
    }
    Task *task = g_new0(Task, 1);
    task->index = machine->tasks->len;
    task->cpu = WEFT_NO_CPU;
    task->futex_row = WEFT_NONE;
    task->arrays.thread = &task->thread;
    task->storage = machine->storage;
    task->sibling = task;
    task->thread.creator = WEFT_NONE;
    g_ptr_array_add(machine->tasks, task);
    weft_task_claim(machine, task, tid, time);
    /* No interval replaces a blocked one, so the first is appended whatever its time. */
    task->state = WEFT_STATE_SLEEPING;
    task->start = task->since = time;
    weft_task_append(task, time, state, WEFT_REASON_NONE, WEFT_NO_CPU);
    return task;
}

Task *weft_task_discover(WeftMachine *machine, int32_t tid, int64_t time)
{
    /* A thread with a used id was born since its last holder ended; any other may be old. */
    const bool is_reused = weft_task_last(machine, tid) != NULL;
    Task *task = create_task(machine, tid, is_reused ? time : machine->start, WEFT_STATE_UNKNOWN);
    if (task)
        task->thread.was_born = is_reused;
    return task;
}

Task *weft_task_spawn(WeftMachine *machine, int32_t tid, int64_t time)
{
    Task *task = create_task(machine, tid, time, WEFT_STATE_WOKEN);
    if (task)
        task->thread.was_born = true;
    return task;
}

void weft_task_end(Task *task, int64_t time)
{
    task->end = MAX(time, task->since);
    task->thread.has_ended = task->is_over = true;
}

void weft_task_destroy(Task *task)
{
    weft_track_deinit(&task->thread.track);
    g_free(task->thread.waits);
    g_free(task->thread.samples);
    g_clear_pointer(&task->priorities, g_array_unref);
    g_free(task);
}

Task *weft_task_leader(Task *task)
{
    while (task->sibling != task) {
        task->sibling = task->sibling->sibling;
        task = task->sibling;
    }
    return task;
}

void weft_task_join_process(Task *task, Task *other)
{
    Task *a = weft_task_leader(task);
    Task *b = weft_task_leader(other);
    if (a->index < b->index)
        b->sibling = a;
    else
        a->sibling = b;
}
