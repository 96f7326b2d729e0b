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
        .unsampled_runs = g_array_new(FALSE, FALSE, sizeof(WeftUnsampledRun)),
    };
}

void weft_sched_activity_deinit(WeftSchedActivity *activity)
{
    g_clear_pointer(&activity->threads, g_hash_table_unref);
    g_clear_pointer(&activity->futex_waits, g_hash_table_unref);
    g_clear_pointer(&activity->unsampled_runs, g_array_unref);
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
    g_array_set_size(activity->unsampled_runs, 0);
}

static WeftThreadActivity *get_thread(WeftSchedActivity *activity, int32_t tid)
{
    WeftThreadActivity *thread = weft_id_table_find(activity->threads, tid);
    if (!thread) {
        thread = g_new0(WeftThreadActivity, 1);
        weft_id_table_put(activity->threads, tid, thread);
    }
    return thread;
}

void weft_sched_activity_note_run(WeftSchedActivity *activity, int32_t tid, int64_t time)
{
    WeftThreadActivity *thread = get_thread(activity, tid);
    thread->last_run = MAX(thread->last_run, time);
}

void weft_sched_activity_note_block(WeftSchedActivity *activity, int32_t tid, int64_t time)
{
    WeftThreadActivity *thread = get_thread(activity, tid);
    thread->last_block = MAX(thread->last_block, time);
    thread->blocks++;
    activity->blocks++;
}

void weft_sched_activity_note_end(WeftSchedActivity *activity, int32_t tid)
{
    weft_id_table_remove(activity->threads, tid);
}

static void add_futex_wait(WeftSchedActivity *activity, const WeftFutexWait *wait)
{
    if (g_hash_table_size(activity->futex_waits) < MAX_FUTEX_WAITS &&
        !g_hash_table_contains(activity->futex_waits, wait))
        g_hash_table_add(activity->futex_waits, g_memdup2(wait, sizeof *wait));
}

void weft_sched_activity_note_futex(WeftSchedActivity *activity, const WeftFutexWait *call,
                                    uint32_t operation)
{
    if (weft_futex_call_waits(operation))
        add_futex_wait(activity, call);
}

void weft_sched_activity_merge(WeftSchedActivity *activity, const WeftSchedActivity *part)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, part->threads);
    for (void *tid, *value; g_hash_table_iter_next(&iterator, &tid, &value);) {
        const WeftThreadActivity *seen = value;
        WeftThreadActivity *thread = get_thread(activity, GPOINTER_TO_INT(tid));
        thread->last_run = MAX(thread->last_run, seen->last_run);
        thread->last_block = MAX(thread->last_block, seen->last_block);
        thread->blocks += seen->blocks;
    }
    g_hash_table_iter_init(&iterator, part->futex_waits);
    for (void *wait; g_hash_table_iter_next(&iterator, &wait, NULL);)
        add_futex_wait(activity, wait);
    g_array_append_vals(activity->unsampled_runs, part->unsampled_runs->data,
                        part->unsampled_runs->len);
    activity->loss_end = MAX(activity->loss_end, part->loss_end);
    activity->blocks += part->blocks;
    activity->wakes += part->wakes;
}

WeftThreadActivity weft_sched_activity_of(const WeftSchedActivity *activity, int32_t tid)
{
    const WeftThreadActivity *thread = weft_id_table_find(activity->threads, tid);
    return thread ? *thread : (WeftThreadActivity){0};
}
