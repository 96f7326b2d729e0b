#include "analysis/query/locks.h"

#include "analysis/query/holders.h"

#include <inttypes.h>

uint32_t weft_wait_holder(const WeftTrace *trace, const WeftWait *wait)
{
    const bool is_lock =
        wait->lock != WEFT_NONE && weft_reason_is_lock(trace->locks[wait->lock].kind);
    return is_lock && wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE;
}

char *weft_lock_label(const WeftLock *lock)
{
    if (lock->name && lock->inside)
        return g_strdup_printf("%s (inside %s)", lock->name, lock->inside);
    if (lock->name)
        return g_strdup(lock->name);
    if (lock->inside)
        return g_strdup_printf("the lock inside %s", lock->inside);
    return g_strdup_printf("%s 0x%" PRIx64, weft_reason_label(lock->kind), lock->address);
}

static char *title_of(const WeftTrace *trace, const WeftLockUse *use)
{
    const WeftLock *lock = &trace->locks[use->lock];
    g_autofree char *label = weft_lock_label(lock);
    const uint32_t taker =
        weft_stack_blamed_part(&trace->stacks, weft_shares_top(use->waiter_stacks, 0));
    if (lock->name || lock->inside || !taker)
        return g_steal_pointer(&label);
    return g_strdup_printf("%s (in %s)", label, weft_stack_function(&trace->stacks, taker)->name);
}

static WeftLockWait measure(const WeftScope *scope, uint32_t thread, const WeftWait *wait)
{
    const WeftTrack *track = &scope->trace->threads[thread].track;
    uint32_t next = wait->interval + 1;
    while (next < track->count && weft_state_is_runnable(track->state[next]))
        next++;
    return (WeftLockWait){
        .thread = thread,
        .wait = wait,
        .blocked = weft_range_intersect(weft_track_interval(track, wait->interval), scope->range),
        .resumed = MIN(track->start[next], scope->range.to),
    };
}

/* For each lock, its WeftLockWait rows or NULL. */
static GArray **collect_waits(const WeftScope *scope, WeftLockChoice choice)
{
    const WeftTrace *trace = scope->trace;
    GArray **by_lock = g_new0(GArray *, trace->lock_count);
    for (uint32_t i = 0; trace->lock_count > 0 && i < scope->thread_count; i++) {
        const WeftThread *thread = &trace->threads[scope->threads[i]];
        const WeftSlice slice = weft_thread_waits(thread, scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const uint32_t lock = thread->waits[k].lock;
            if (lock == WEFT_NONE)
                continue;
            const WeftReason kind = trace->locks[lock].kind;
            if (choice == WEFT_LOCKS_HELD &&
                (kind == WEFT_REASON_CONDVAR || kind == WEFT_REASON_BARRIER))
                continue;
            if (!by_lock[lock])
                by_lock[lock] = g_array_new(FALSE, FALSE, sizeof(WeftLockWait));
            const WeftLockWait wait = measure(scope, scope->threads[i], &thread->waits[k]);
            g_array_append_val(by_lock[lock], wait);
        }
    }
    return by_lock;
}

static void summarise_waiters(const WeftTrace *trace, const GArray *waits, WeftLockUse *use)
{
    g_autofree int64_t *lengths = g_new(int64_t, waits->len);
    WeftTally threads;
    WeftTally stacks;
    weft_tally_init(&threads);
    weft_tally_init(&stacks);
    for (guint i = 0; i < waits->len; i++) {
        const WeftLockWait *wait = &g_array_index(waits, WeftLockWait, i);
        lengths[i] = wait->resumed - wait->blocked.from;
        use->blocked_time += weft_range_length(wait->blocked);
        use->is_estimated |= (wait->wait->flags & WEFT_WAIT_ESTIMATED) != 0;
        if (i == 0 || lengths[i] > weft_range_length(use->worst)) {
            use->worst = (WeftRange){wait->blocked.from, wait->resumed};
            use->worst_thread = wait->thread;
        }
        weft_tally_add(&threads, wait->thread, lengths[i], 1);
        if (wait->wait->stack != WEFT_STACK_NONE)
            weft_tally_add(&stacks, wait->wait->stack, lengths[i], 1);
    }
    weft_distribution_compute(lengths, waits->len, &use->waits);
    use->waiter_threads = weft_tally_finish(&threads);
    g_autoptr(GArray) by_stack = weft_tally_finish(&stacks);
    use->waiter_stacks = weft_shares_by_culprit(&trace->stacks, by_stack);
}

/* A semaphore or a bare futex serves as a lock if the threads that release it also wait for it.
 * Where it signals work, the producer only ever wakes. */
static bool is_used_as_lock(const WeftLockUse *use)
{
    g_autoptr(GHashTable) waiters = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < use->waiter_threads->len; i++)
        g_hash_table_add(waiters,
                         GUINT_TO_POINTER(g_array_index(use->waiter_threads, WeftShare, i).index));
    int64_t by_waiters = 0;
    for (guint i = 0; i < use->holder_threads->len; i++) {
        const WeftShare *holder = &g_array_index(use->holder_threads, WeftShare, i);
        by_waiters +=
            g_hash_table_contains(waiters, GUINT_TO_POINTER(holder->index)) ? holder->time : 0;
    }
    return by_waiters > use->waits.total - use->waits.total / 5;
}

static void clear_use(gpointer data)
{
    WeftLockUse *use = data;
    g_free(use->title);
    g_array_unref(use->waiter_threads);
    g_array_unref(use->waiter_stacks);
    g_array_unref(use->holder_threads);
    g_array_unref(use->holder_stacks);
    g_array_unref(use->holder_work);
}

static int compare_uses(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftLockUse *)a)->waits.total;
    const int64_t right = ((const WeftLockUse *)b)->waits.total;
    return (left < right) - (left > right);
}

GArray *weft_scope_locks(const WeftScope *scope, WeftLockChoice choice)
{
    const WeftTrace *trace = scope->trace;
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(WeftLockUse));
    g_array_set_clear_func(uses, clear_use);
    g_autofree GArray **by_lock = collect_waits(scope, choice);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++) {
        g_autoptr(GArray) waits = by_lock[lock];
        if (!waits)
            continue;
        WeftLockUse use = {.lock = lock};
        summarise_waiters(trace, waits, &use);
        weft_find_holders(scope, (WeftLockWait *)waits->data, waits->len, &use);
        use.title = title_of(trace, &use);
        const WeftReason kind = trace->locks[lock].kind;
        use.is_held =
            weft_reason_is_lock(kind) ||
            ((kind == WEFT_REASON_SEMAPHORE || kind == WEFT_REASON_FUTEX) && is_used_as_lock(&use));
        if (use.is_held || choice == WEFT_LOCKS_ALL)
            g_array_append_val(uses, use);
        else
            clear_use(&use);
    }
    g_array_sort(uses, compare_uses);
    return uses;
}
