#include "analysis/query/holders.h"

#include <stdlib.h>
#include <string.h>

/* Fewer sampled releases than this say too little about a storm to stand for it alone. */
#define MIN_SAMPLED_RELEASES 20

typedef struct {
    const WeftScope *scope;
    WeftLockUse *use;
    WeftTally threads;
    WeftTally exact;   /* by release stack */
    WeftTally sampled; /* the same, in storms */
    WeftTally work;
    int64_t stackless; /* time that has a holder and no stack */
} Blame;

static int compare_times(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a;
    const int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static int compare_ends(const void *a, const void *b)
{
    return compare_times(&((const WeftLockWait *)a)->blocked.to,
                         &((const WeftLockWait *)b)->blocked.to);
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
    }
    const WeftSlice samples = weft_thread_samples(thread, held);
    for (uint32_t i = samples.first; i < samples.end; i++)
        weft_tally_add(&blame->work, thread->samples[i].stack, trace->sample_period, 1);
}

/* A thread that has itself just waited for the lock has held it only since it resumed. */
static int64_t earliest_hold(const WeftThread *holder, uint32_t lock, WeftRange window)
{
    const WeftSlice waits = weft_thread_waits(holder, (WeftRange){window.from - 1, window.to});
    for (uint32_t i = waits.end; i > waits.first; i--) {
        const WeftWait *wait = &holder->waits[i - 1];
        if (wait->lock != lock)
            continue;
        uint32_t next = wait->interval + 1;
        while (next < holder->track.count && weft_state_is_runnable(holder->track.state[next]))
            next++;
        return MAX(window.from, holder->track.start[next]);
    }
    return window.from;
}

static void blame_release(Blame *blame, const WeftLockWait *ended, int64_t waited, WeftRange window)
{
    const WeftTrace *trace = blame->scope->trace;
    const WeftWait *wait = ended->wait;
    const uint32_t holder = wait->waker_kind == WEFT_WAKER_THREAD ? wait->waker : WEFT_NONE;
    if (holder == WEFT_NONE)
        return;
    weft_tally_add(&blame->threads, holder, waited, 1);
    if (wait->waker_stack == WEFT_STACK_NONE)
        blame->stackless += waited;
    else
        weft_tally_add(wait->flags & WEFT_WAIT_WAKE_SAMPLED ? &blame->sampled : &blame->exact,
                       wait->waker_stack, waited, 1);
    window.from = earliest_hold(&trace->threads[holder], blame->use->lock, window);
    add_holder_work(blame, holder, window);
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

/* Shares the time of releases without a stack among those that were sampled. */
static GArray *estimate_stacks(Blame *blame)
{
    g_autoptr(GArray) exact = weft_tally_finish(&blame->exact);
    g_autoptr(GArray) sampled = weft_tally_finish(&blame->sampled);
    const bool is_enough = sum_of(sampled).count >= MIN_SAMPLED_RELEASES;
    const int64_t basis = sum_of(sampled).time + (is_enough ? 0 : sum_of(exact).time);
    const double factor = basis > 0 ? 1 + (double)blame->stackless / (double)basis : 1;
    blame->use->is_estimated |= factor > 1.01;

    WeftTally all;
    weft_tally_init(&all);
    add_scaled(&all, exact, is_enough ? 1 : factor);
    add_scaled(&all, sampled, factor);
    g_autoptr(GArray) by_stack = weft_tally_finish(&all);
    return weft_shares_by_culprit(&blame->scope->trace->stacks, by_stack);
}

void weft_find_holders(const WeftScope *scope, WeftLockWait *waits, size_t count, WeftLockUse *use)
{
    Blame blame = {.scope = scope, .use = use};
    weft_tally_init(&blame.threads);
    weft_tally_init(&blame.exact);
    weft_tally_init(&blame.sampled);
    weft_tally_init(&blame.work);

    g_autofree int64_t *starts = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        starts[i] = waits[i].blocked.from;
    qsort(starts, count, sizeof *starts, compare_times);
    qsort(waits, count, sizeof *waits, compare_ends);

    size_t started = 0;
    int64_t now = scope->range.from;
    for (size_t ended = 0; ended < count; ended++) {
        const int64_t end = waits[ended].blocked.to;
        /* Whoever holds the lock when a thread goes to sleep on it keeps it until the next wakeup.
         */
        const bool has_newcomer = started < count && starts[started] <= end;
        const WeftRange window = {has_newcomer ? starts[started] : now, end};
        int64_t waited = waits[ended].resumed - end;
        for (bool is_last = false; !is_last; started += !is_last) {
            is_last = started == count || starts[started] > end;
            const int64_t next = is_last ? end : starts[started];
            waited += (int64_t)(started - ended) * (next - now);
            use->contended_time += started > ended ? next - now : 0;
            if (next > now)
                use->most_waiters = MAX(use->most_waiters, (uint32_t)(started - ended));
            now = next;
        }
        blame_release(&blame, &waits[ended], waited, window);
    }
    use->most_waiters = MAX(use->most_waiters, 1);
    use->holder_threads = weft_tally_finish(&blame.threads);
    use->holder_stacks = estimate_stacks(&blame);
    use->holder_work = weft_tally_finish(&blame.work);
}
