#include "capture/target/sched_activity.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/futex_calls.h"
#include "capture/kernel/id_table.h"

/* Far more than any program has locks in use at once; it bounds a round's work. */
#define MAX_FUTEX_WAITS 16384
/* A thread is forgotten after this long without news, since its end may be read before its last
 * run on another CPU. A sleeper has been given its stack by then. */
#define MEMORY_TIME (10 * WEFT_CLOCK_SECOND)

static guint hash_wait(const void *key)
{
    const WeftFutexWait *wait = key;
    return g_int64_hash(&wait->address) * 31 + (guint)wait->tid;
}

static gboolean are_waits_equal(const void *left, const void *right)
{
    const WeftFutexWait *a = left, *b = right;
    return a->address == b->address && a->tid == b->tid;
}

void weft_sched_activity_init(WeftSchedActivity *activity)
{
    *activity = (WeftSchedActivity){
        .threads = weft_id_table_create(g_free),
        .futex_waits = g_hash_table_new_full(hash_wait, are_waits_equal, g_free, NULL),
    };
}

void weft_sched_activity_deinit(WeftSchedActivity *activity)
{
    g_clear_pointer(&activity->threads, g_hash_table_unref);
    g_clear_pointer(&activity->futex_waits, g_hash_table_unref);
}

static gboolean reset_or_drop(G_GNUC_UNUSED void *tid, void *value, void *now)
{
    WeftThreadActivity *thread = value;
    thread->blocks = 0;
    return *(int64_t *)now - MAX(thread->last_run, thread->last_block) > MEMORY_TIME;
}

void weft_sched_activity_start_round(WeftSchedActivity *activity, int64_t now)
{
    g_hash_table_foreach_remove(activity->threads, reset_or_drop, &now);
    activity->blocks = activity->wakes = 0;
    g_hash_table_remove_all(activity->futex_waits);
}

void weft_sched_activity_note_run(WeftSchedActivity *activity, int32_t tid, int64_t time)
{
    WeftThreadActivity *thread = weft_id_table_find(activity->threads, tid);
    if (!thread) {
        thread = g_new0(WeftThreadActivity, 1);
        weft_id_table_put(activity->threads, tid, thread);
    }
    thread->last_run = MAX(thread->last_run, time);
}

void weft_sched_activity_note_block(WeftSchedActivity *activity, int32_t tid, int64_t time)
{
    WeftThreadActivity *thread = weft_id_table_find(activity->threads, tid);
    if (!thread) {
        weft_sched_activity_note_run(activity, tid, 0);
        thread = weft_id_table_find(activity->threads, tid);
    }
    thread->last_block = MAX(thread->last_block, time);
    thread->blocks++;
    activity->blocks++;
}

void weft_sched_activity_note_end(WeftSchedActivity *activity, int32_t tid)
{
    weft_id_table_remove(activity->threads, tid);
}

void weft_sched_activity_note_futex(WeftSchedActivity *activity, const WeftFutexWait *call,
                                    uint32_t operation)
{
    if (weft_futex_call_waits(operation) &&
        g_hash_table_size(activity->futex_waits) < MAX_FUTEX_WAITS &&
        !g_hash_table_contains(activity->futex_waits, call))
        g_hash_table_add(activity->futex_waits, g_memdup2(call, sizeof *call));
}

WeftThreadActivity weft_sched_activity_of(const WeftSchedActivity *activity, int32_t tid)
{
    const WeftThreadActivity *thread = weft_id_table_find(activity->threads, tid);
    return thread ? *thread : (WeftThreadActivity){0};
}
