#include "analysis/query/holders.h"
#include "analysis/classify/blame.h"
#include "analysis/model/index/search.h"
#include "analysis/query/wait_holders.h"

#include <stdlib.h>
#include <string.h>

/* A waiter whose timeout expires, as the GIL's do every 5 ms, is back asleep within this time if
 * the lock has not changed hands. */
#define MAX_RETRY_TIME INT64_C(200000)

/* Fewer sampled releases than this say too little about a storm to stand for it alone. */
#define MIN_SAMPLED_RELEASES 20

typedef struct {
    const WeftScope *scope;
    WeftLockUse *use;
    WeftTally threads;
    WeftTally exact;   /* by release stack */
    WeftTally sampled; /* the same, in storms */
    WeftTally work;
    WeftTally waits;
    GHashTable *last_waits; /* by thread: its latest WeftLockWait to have ended */
    int64_t stackless;      /* the same, of releases with no stack */
    int64_t total;          /* all the waiting that has a holder */
} Blame;

static int compare_ends(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftLockWait *)a)->blocked.to,
                        ((const WeftLockWait *)b)->blocked.to);
}

static void add_holder_work(Blame *blame, uint32_t holder, WeftRange held)
{
    const WeftTrace *trace = blame->scope->trace;
    const WeftThread *thread = &trace->threads[holder];
    const WeftSlice intervals = weft_track_slice(&thread->track, held);
    for (uint32_t i = intervals.first; i < intervals.end; i++) {
        const int64_t length =
            weft_range_length(weft_range_intersect(weft_track_interval(&thread->track, i), held));
        blame->use->holder_states.state[thread->track.state[i]] += length;
        blame->use->holder_states.reason[thread->track.reason[i]] += length;
        if (weft_state_is_blocked(thread->track.state[i]) && weft_thread_wait(thread, i)->stack)
            weft_tally_add(&blame->waits, weft_thread_wait(thread, i)->stack, length, 1);
    }
    const WeftSlice samples = weft_thread_samples(thread, held);
    for (uint32_t i = samples.first; i < samples.end; i++)
        weft_tally_add(&blame->work, thread->samples[i].stack, thread->samples[i].weight, 1);
}

/* A thread that has itself just waited for the lock has held it only since it resumed. */
static int64_t last_resumed(const Blame *blame, uint32_t holder)
{
    const WeftLockWait *last = g_hash_table_lookup(blame->last_waits, GUINT_TO_POINTER(holder));
    return last ? last->resumed : INT64_MIN;
}

/* The waiting that one release answers for. */
typedef struct {
    WeftRange held;    /* when the thread that released the lock is known to have had it */
    int64_t witnessed; /* the waiting within that time */
    int64_t waited;    /* with the time in which the lock was being handed over */
} Hold;

/* The waiting for which the thread that ended this wait is named. */
static int64_t waiting_behind(const Blame *blame, const WeftLockWait *ended, const Hold *hold,
                              WeftRange held)
{
    if (!blame->use->is_held)
        return hold->waited;
    if (!weft_lock_is_several(&blame->scope->trace->locks[blame->use->lock]))
        return hold->witnessed;
    return ended->is_in_scope ? weft_range_length(weft_range_intersect(held, ended->blocked)) : 0;
}

static void blame_release(Blame *blame, const WeftLockWait *ended, const Hold *hold)
{
    const WeftWait *wait = ended->wait;
    if (wait->waker_kind != WEFT_WAKER_THREAD || hold->waited == 0)
        return;
    WeftRange held = weft_range_intersect(hold->held, blame->scope->range);
    held.from = MIN(held.from, held.to);
    const int64_t behind = waiting_behind(blame, ended, hold, held);
    if (behind > 0)
        weft_tally_add(&blame->threads, wait->waker, behind, 1);
    blame->use->unknown_holder_time -= blame->use->is_held ? behind : 0;
    blame->total += hold->waited;
    /* A handover takes as long after a short hold as after a long one, so it would even them out.
     */
    const int64_t weight = MAX(hold->witnessed, 1);
    if (wait->waker_stack == WEFT_STACK_NONE ||
        weft_stack_hides_culprit(&blame->scope->trace->stacks, wait->waker_stack))
        blame->stackless += weight;
    else
        weft_tally_add(wait->flags & WEFT_WAIT_WAKE_SAMPLED ? &blame->sampled : &blame->exact,
                       wait->waker_stack, weight, 1);
    add_holder_work(blame, wait->waker, held);
    const WeftHold known = {held, wait};
    g_array_append_val(blame->use->holds, known);
}

static WeftShare sum_of(const GArray *shares)
{
    WeftShare sum = {0};
    for (guint i = 0; i < shares->len; i++) {
        sum.time += g_array_index(shares, WeftShare, i).time;
        sum.count += g_array_index(shares, WeftShare, i).count;
    }
    return sum;
}

static void add_scaled(WeftTally *tally, const GArray *shares, double factor)
{
    for (guint i = 0; i < shares->len; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        weft_tally_add(tally, share->index, (int64_t)((double)share->time * factor), share->count);
    }
}

/* A release whose own function has left the stack, by a tail call that was reached through a
 * pointer, shows only that function's caller. A waiter under the very same call names it. */
static uint32_t restore_tail_caller(const WeftStacks *stacks, const GArray *waiters,
                                    uint32_t release)
{
    const uint32_t call = weft_stack_inner_part(stacks, release);
    for (guint i = 0; call != WEFT_STACK_NONE && i < waiters->len; i++) {
        uint32_t frame = g_array_index(waiters, WeftShare, i).index;
        while (frame &&
               stacks->stacks[stacks->stacks[frame].caller].frame != stacks->stacks[call].frame)
            frame = stacks->stacks[frame].caller;
        if (weft_stack_has_frame(frame) && !weft_stack_function(stacks, frame)->is_runtime)
            return frame;
    }
    return release;
}

/* Shares the time of releases without a stack among those that were sampled. */
static GArray *estimate_stacks(Blame *blame)
{
    g_autoptr(GArray) exact = weft_tally_finish(&blame->exact);
    g_autoptr(GArray) sampled = weft_tally_finish(&blame->sampled);
    const bool is_enough = sum_of(sampled).count >= MIN_SAMPLED_RELEASES;
    const int64_t basis = sum_of(sampled).time + (is_enough ? 0 : sum_of(exact).time);
    const double factor = basis > 0 ? 1 + (double)blame->stackless / (double)basis : 1;
    blame->use->is_estimated |= factor > 1.01;

    const int64_t witnessed = sum_of(exact).time + sum_of(sampled).time + blame->stackless;
    const double stretch = (double)blame->total / (double)MAX(witnessed, 1);
    WeftTally all;
    weft_tally_init(&all);
    add_scaled(&all, exact, stretch * (is_enough ? 1 : factor));
    add_scaled(&all, sampled, stretch * factor);
    g_autoptr(GArray) by_stack = weft_tally_finish(&all);
    const WeftStacks *stacks = &blame->scope->trace->stacks;
    for (guint i = 0; i < by_stack->len; i++) {
        WeftShare *share = &g_array_index(by_stack, WeftShare, i);
        share->index = restore_tail_caller(stacks, blame->use->waiter_stacks, share->index);
    }
    return weft_shares_by_culprit(stacks, by_stack);
}

/* The threads that are asleep on the lock, as time passes. */
typedef struct {
    int64_t *starts; /* of their waits, ascending */
    size_t count;
    size_t started;
    uint32_t asleep;
    int64_t now;
    int64_t contended_time;
    uint32_t most_asleep;
} Queue;

static void sort_starts(Queue *queue)
{
    qsort(queue->starts, queue->count, sizeof *queue->starts, weft_compare_times);
}

/* One queue of all the waits, and one of the scope's parts of them. The caller frees `starts`. */
static void init_queues(const WeftScope *scope, const WeftLockWait *waits, size_t count, Queue *all,
                        Queue *own)
{
    *all = (Queue){.starts = g_new(int64_t, count), .now = INT64_MIN};
    *own = (Queue){.starts = g_new(int64_t, count), .now = INT64_MIN};
    for (const WeftLockWait *wait = waits; wait < waits + count; wait++) {
        all->starts[all->count++] = wait->blocked.from;
        if (wait->is_in_scope)
            own->starts[own->count++] = wait->blocked.from;
    }
    sort_starts(all);
    if (own->count == count)
        memcpy(own->starts, all->starts, count * sizeof *own->starts);
    else
        sort_starts(own);
    for (size_t i = 0; i < own->count; i++)
        own->starts[i] = MAX(own->starts[i], scope->range.from);
}

/* Moves on to `time`, and returns the waiting that was done meanwhile. */
static int64_t advance(Queue *queue, int64_t time)
{
    int64_t waited = 0;
    for (;;) {
        const bool has_newcomer =
            queue->started < queue->count && queue->starts[queue->started] <= time;
        const int64_t next = has_newcomer ? queue->starts[queue->started] : time;
        if (next > queue->now && queue->asleep > 0) {
            waited += queue->asleep * (next - queue->now);
            queue->contended_time += next - queue->now;
            queue->most_asleep = MAX(queue->most_asleep, queue->asleep);
        }
        queue->now = MAX(next, queue->now);
        if (!has_newcomer)
            return waited;
        queue->started++;
        queue->asleep++;
    }
}

/* Since when `holder`, whose release comes next, is known to have had the lock. */
static int64_t find_start(const Blame *blame, const Queue *all, uint32_t holder, int64_t witnessed)
{
    const int64_t resumed = last_resumed(blame, holder);
    /* With others still asleep, a thread that was woken cannot release the lock unseen. */
    return resumed >= all->now && all->asleep > 0 ? resumed : MAX(resumed, witnessed);
}

/* `waits` are in the order in which they ended. Who held the lock follows from all of them, so it
 * is the same in every scope. */
static void blame_releases(Blame *blame, Queue *all, Queue *own, const WeftLockWait *waits,
                           size_t count)
{
    const WeftRange range = blame->scope->range;
    Hold hold = {0};
    int64_t retry_until = INT64_MIN;
    for (const WeftLockWait *ended = waits; ended < waits + count; ended++) {
        const WeftWait *wait = ended->wait;
        const int64_t end = ended->blocked.to;
        /* Whoever has the lock when a thread goes to sleep on it keeps it until the next wakeup. */
        const int64_t newcomer = all->started < all->count ? all->starts[all->started] : INT64_MAX;
        if (retry_until == INT64_MIN || (all->asleep == 0 && newcomer > retry_until))
            hold = (Hold){.held.from = newcomer <= end ? newcomer : all->now};
        hold.held.to = end;
        if (wait->waker_kind == WEFT_WAKER_THREAD) {
            const int64_t start = find_start(blame, all, wait->waker, hold.held.from);
            hold.witnessed = start > hold.held.from ? 0 : hold.witnessed;
            hold.held.from = start;
        }
        advance(all, end);
        all->asleep--;

        const int64_t last = MIN(end, range.to);
        hold.waited += advance(own, MIN(hold.held.from, last));
        const int64_t witnessed = advance(own, last);
        hold.witnessed += witnessed;
        hold.waited += witnessed + (ended->is_in_scope ? MIN(ended->resumed, range.to) - last : 0);
        own->asleep -= ended->is_in_scope;
        retry_until =
            wait->waker_kind == WEFT_WAKER_TIMER ? ended->resumed + MAX_RETRY_TIME : INT64_MIN;
        blame_release(blame, ended, &hold);
        g_hash_table_insert(blame->last_waits, GUINT_TO_POINTER(ended->thread), (void *)ended);
    }
}

void weft_find_holders(const WeftScope *scope, WeftLockWait *waits, size_t count, WeftLockUse *use)
{
    g_autoptr(GHashTable) last_waits = g_hash_table_new(NULL, NULL);
    Blame blame = {.scope = scope, .use = use, .last_waits = last_waits};
    use->holds = g_array_new(FALSE, FALSE, sizeof(WeftHold));
    weft_tally_init(&blame.threads);
    weft_tally_init(&blame.exact);
    weft_tally_init(&blame.sampled);
    weft_tally_init(&blame.work);
    weft_tally_init(&blame.waits);

    Queue all;
    Queue own;
    init_queues(scope, waits, count, &all, &own);
    qsort(waits, count, sizeof *waits, compare_ends);
    use->unknown_holder_time = use->is_held ? use->blocked_time : 0;
    blame_releases(&blame, &all, &own, waits, count);
    g_free(all.starts);
    g_free(own.starts);

    use->contended_time = own.contended_time;
    use->most_waiters = MAX(own.most_asleep, 1);
    use->holder_threads = weft_tally_finish(&blame.threads);
    use->holder_stacks = estimate_stacks(&blame);
    use->holder_work = weft_tally_finish(&blame.work);
    use->holder_waits = weft_tally_finish(&blame.waits);
}
