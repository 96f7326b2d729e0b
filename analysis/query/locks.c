#include "analysis/query/locks.h"

#include "analysis/classify/names.h"
#include "analysis/query/holders.h"

#include <inttypes.h>
#include <string.h>

uint32_t weft_wait_holder(const WeftTrace *trace, const WeftWait *wait)
{
    const bool is_lock =
        wait->lock != WEFT_NONE && weft_reason_is_lock(trace->locks[wait->lock].kind);
    return is_lock && wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE;
}

char *weft_lock_label(const WeftLock *lock)
{
    const char *section = weft_lock_critical_section(lock);
    if (section)
        return g_strdup_printf("omp critical(%s)", section);
    if (lock->name && lock->inside)
        return g_strdup_printf("%s (inside %s)", lock->name, lock->inside);
    if (lock->name)
        return g_strdup(lock->name);
    g_autofree char *library = weft_lock_library(lock);
    if (library)
        return g_strdup_printf("%s's lock inside %s", library, lock->inside);
    if (lock->inside)
        return g_strdup_printf("the lock inside %s", lock->inside);
    if (!lock->address)
        return g_strdup(weft_reason_label(lock->kind));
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

static void add_wait(GArray *waits, const WeftTrace *trace, uint32_t thread, const WeftWait *wait,
                     bool is_in_scope)
{
    const WeftTrack *track = &trace->threads[thread].track;
    uint32_t last = wait->interval;
    while (last + 1 < track->count && weft_state_is_runnable(track->state[last + 1]))
        last++;
    const WeftLockWait row = {thread, wait, weft_track_interval(track, wait->interval),
                              weft_track_interval(track, last).to, is_in_scope};
    g_array_append_val(waits, row);
}

static bool is_chosen(WeftReason kind, WeftLockChoice choice)
{
    return choice == WEFT_LOCKS_ALL || weft_reason_is_lock(kind) || kind == WEFT_REASON_SEMAPHORE;
}

static void collect_own(const WeftScope *scope, WeftLockChoice choice, uint32_t index,
                        GArray **by_lock)
{
    const WeftThread *thread = &scope->trace->threads[index];
    const WeftSlice slice = weft_thread_waits(thread, scope->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const uint32_t lock = thread->waits[i].lock;
        if (lock == WEFT_NONE || !is_chosen(scope->trace->locks[lock].kind, choice))
            continue;
        if (!by_lock[lock])
            by_lock[lock] = g_array_new(FALSE, FALSE, sizeof(WeftLockWait));
        add_wait(by_lock[lock], scope->trace, index, &thread->waits[i], true);
    }
}

/* The waits outside the scope that tell of its locks' holders: those of other threads, and each
 * thread's nearest ones before and after the range. */
static void collect_witnesses(const WeftScope *scope, uint32_t index, GArray **by_lock)
{
    const WeftThread *thread = &scope->trace->threads[index];
    const WeftRange before = {weft_thread_life(thread).from, scope->range.to};
    const uint32_t end = weft_thread_waits(thread, before).end;
    const WeftSlice slice = weft_thread_waits(thread, scope->range);
    const uint32_t first = end - (slice.end - slice.first);
    for (uint32_t i = first - (first > 0); i < MIN(end + 1, thread->wait_count); i++) {
        const uint32_t lock = thread->waits[i].lock;
        const bool is_own = scope->has_thread[index] && i >= first && i < end;
        if (!is_own && lock != WEFT_NONE && by_lock[lock])
            add_wait(by_lock[lock], scope->trace, index, &thread->waits[i], false);
    }
}

/* For each lock, its WeftLockWait rows or NULL. Those of the scope come first. */
static GArray **collect_waits(const WeftScope *scope, WeftLockChoice choice)
{
    const WeftTrace *trace = scope->trace;
    GArray **by_lock = g_new0(GArray *, trace->lock_count);
    for (uint32_t i = 0; by_lock && i < scope->thread_count; i++)
        collect_own(scope, choice, scope->threads[i], by_lock);
    for (uint32_t i = 0; by_lock && i < trace->thread_count; i++)
        collect_witnesses(scope, i, by_lock);
    return by_lock;
}

static void summarise_waiters(const WeftScope *scope, const GArray *waits, WeftLockUse *use)
{
    WeftDurations lengths;
    weft_durations_init(&lengths, waits->len);
    WeftTally threads;
    WeftTally stacks;
    weft_tally_init(&threads);
    weft_tally_init(&stacks);
    for (guint i = 0; i < waits->len && g_array_index(waits, WeftLockWait, i).is_in_scope; i++) {
        const WeftLockWait *wait = &g_array_index(waits, WeftLockWait, i);
        const WeftRange whole =
            weft_range_intersect((WeftRange){wait->blocked.from, wait->resumed}, scope->range);
        const int64_t length = weft_range_length(whole);
        weft_durations_add(&lengths, length);
        use->blocked_time += weft_range_length(weft_range_intersect(wait->blocked, scope->range));
        use->is_estimated |= (wait->wait->flags & WEFT_WAIT_ESTIMATED) != 0;
        if (i == 0 || length > weft_range_length(use->worst)) {
            use->worst = whole;
            use->worst_thread = wait->thread;
        }
        weft_tally_add(&threads, wait->thread, length, 1);
        if (wait->wait->stack != WEFT_STACK_NONE)
            weft_tally_add(&stacks, wait->wait->stack, length, 1);
    }
    weft_durations_finish(&lengths, &use->waits);
    use->waiter_threads = weft_tally_finish(&threads);
    g_autoptr(GArray) by_stack = weft_tally_finish(&stacks);
    use->waiter_stacks = weft_shares_by_culprit(&scope->trace->stacks, by_stack);
}

static bool is_used_as_lock(const GArray *waits)
{
    g_autoptr(GHashTable) waiters = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < waits->len; i++)
        g_hash_table_add(waiters, GUINT_TO_POINTER(g_array_index(waits, WeftLockWait, i).thread));
    guint mutual = 0;
    for (guint i = 0; i < waits->len; i++) {
        const WeftWait *wait = g_array_index(waits, WeftLockWait, i).wait;
        mutual += wait->waker_kind == WEFT_WAKER_THREAD &&
                  g_hash_table_contains(waiters, GUINT_TO_POINTER(wait->waker));
    }
    return mutual > waits->len * WEFT_MIN_MUTUAL_SHARE;
}

static void clear_use(gpointer data)
{
    WeftLockUse *use = data;
    g_free(use->title);
    g_array_unref(use->holds);
    g_array_unref(use->waiter_threads);
    g_array_unref(use->waiter_stacks);
    g_array_unref(use->holder_threads);
    g_array_unref(use->holder_stacks);
    g_array_unref(use->holder_work);
    g_array_unref(use->holder_waits);
}

static int compare_uses(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftLockUse *)a)->waits.total;
    const int64_t right = ((const WeftLockUse *)b)->waits.total;
    return (left < right) - (left > right);
}

/* Adds the process to titles that would otherwise be the same for locks in different ones. */
static void tell_processes_apart(const WeftTrace *trace, GArray *uses)
{
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) repeated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        const WeftLock *other = g_hash_table_lookup(first, use->title);
        if (!other)
            g_hash_table_insert(first, g_strdup(use->title), &trace->locks[use->lock]);
        else if (other->process != trace->locks[use->lock].process)
            g_hash_table_add(repeated, g_strdup(use->title));
    }
    for (guint i = 0; i < uses->len; i++) {
        WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        if (!g_hash_table_contains(repeated, use->title))
            continue;
        g_autofree char *title = use->title;
        use->title = g_strdup_printf("%s of process %d", title,
                                     trace->processes[trace->locks[use->lock].process].pid);
    }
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
        const WeftReason kind = trace->locks[lock].kind;
        use.is_held =
            weft_reason_is_lock(kind) || (kind == WEFT_REASON_SEMAPHORE && is_used_as_lock(waits));
        if (!use.is_held && choice != WEFT_LOCKS_ALL)
            continue;
        summarise_waiters(scope, waits, &use);
        weft_find_holders(scope, (WeftLockWait *)waits->data, waits->len, &use);
        use.title = title_of(trace, &use);
        g_array_append_val(uses, use);
    }
    g_array_sort(uses, compare_uses);
    tell_processes_apart(trace, uses);
    return uses;
}
