#include "analysis/import/machine/tasks.h"

#include <string.h>

/* Most threads of a whole-machine trace have only a few intervals. */
#define FIRST_CAPACITY 8

static void grow_track(Task *task)
{
    WeftTrack *track = &task->thread.track;
    task->interval_capacity = MAX(FIRST_CAPACITY, task->interval_capacity * 2);
    track->start = g_renew(int64_t, track->start, (size_t)task->interval_capacity + 1);
    track->state = g_renew(uint8_t, track->state, task->interval_capacity);
    track->reason = g_renew(uint8_t, track->reason, task->interval_capacity);
    track->detail = g_renew(uint32_t, track->detail, task->interval_capacity);
}

static inline uint32_t append(Task *task, int64_t time, WeftState state, WeftReason reason,
                              uint32_t detail)
{
    WeftTrack *track = &task->thread.track;
    uint32_t index = track->count;
    if (G_LIKELY(index > 0)) {
        time = MAX(time, track->start[index - 1]);
        /* An empty blocked interval stays, because it carries a wakeup. */
        if (time == track->start[index - 1] && !weft_state_is_blocked(task->state))
            index--;
    }
    if (G_UNLIKELY(index == task->interval_capacity))
        grow_track(task);
    track->start[index] = time;
    track->state[index] = (uint8_t)state;
    track->reason[index] = (uint8_t)reason;
    track->detail[index] = detail;
    track->count = index + 1;
    task->state = state;
    task->has_history |= state != WEFT_STATE_UNKNOWN;
    return index;
}

void weft_task_enter(Task *task, int64_t time, WeftState state, uint32_t cpu)
{
    if (state != WEFT_STATE_UNKNOWN || task->state != WEFT_STATE_UNKNOWN)
        append(task, time, state, WEFT_REASON_NONE, cpu);
}

WeftWait *weft_task_block(Task *task, int64_t time, WeftState state, WeftReason reason)
{
    WeftThread *thread = &task->thread;
    if (G_UNLIKELY(thread->wait_count == task->wait_capacity)) {
        task->wait_capacity = MAX(FIRST_CAPACITY / 2, task->wait_capacity * 2);
        thread->waits = g_renew(WeftWait, thread->waits, task->wait_capacity);
    }
    const uint32_t interval = append(task, time, state, reason, thread->wait_count);
    WeftWait *wait = &thread->waits[thread->wait_count++];
    *wait = (WeftWait){.interval = interval, .waker = WEFT_NONE, .lock = WEFT_NONE};
    return wait;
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
    weft_task_block(task, weft_task_since(task),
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
    task->sibling = task;
    task->thread.creator = WEFT_NONE;
    g_ptr_array_add(machine->tasks, task);
    weft_task_claim(machine, task, tid, time);
    append(task, time, state, WEFT_REASON_NONE, WEFT_NO_CPU);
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

void weft_task_rename(Task *task, WeftName name)
{
    const uint32_t size = MIN(name.size, NAME_SIZE - 1);
    if (size == 0 || name.text[0] == '\0')
        return;
    /* This runs twice for each switch, and copying costs less than comparing. */
    if (size == 16)
        memcpy(task->name, name.text, 16);
    else
        memcpy(task->name, name.text, size);
    task->name_size = size;
}

void weft_task_end(Task *task, int64_t time)
{
    task->end = MAX(time, weft_task_since(task));
    task->thread.has_ended = true;
}

void weft_task_destroy(Task *task)
{
    weft_track_deinit(&task->thread.track);
    g_free(task->thread.waits);
    g_free(task->thread.samples);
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
