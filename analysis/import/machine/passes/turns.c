#include "analysis/import/machine/passes/turns.h"

#include "analysis/classify/functions.h"
#include "analysis/classify/runtimes/managed.h"
#include "analysis/model/index/search.h"

#include <stdlib.h>

/* Fewer waits than this can fall into any pattern by chance. */
#define MIN_WAITS 16

/* From the first wait to the last, the queue must on average hold this share of all threads but
 * one. It is less than all, because a thread that has released the lock may wait long for a CPU. */
#define MIN_QUEUE_SHARE (2.0 / 3)

/* The most of that time in which all sleep. A lock always has a holder, where a pool runs dry. */
#define MAX_ASLEEP_SHARE 0.1

/* A thread that ends more than this share of the waiting is feeding the others. */
#define MAX_WAKER_SHARE 0.9

/* Two threads at a barrier also wake each other in turn, since the one that was woken starts late.
 * They then sleep about as long as a wakeup takes, where a lock's waiters sleep for a hold. */
#define MIN_WAKEUPS_PER_SLEEP 3

typedef struct {
    double waiting; /* of all threads together */
    int64_t asleep;
    int64_t span;
    guint released_together; /* the waits that ended with no thread left asleep or newly asleep */
} Queue;

static WeftRange range_of(const WeftTrace *trace, const Parked *parked)
{
    return weft_track_interval(&trace->threads[parked->thread].track, parked->wait->interval);
}

static Queue follow_queue(const WeftTrace *trace, const Parked *group, guint count, guint threads)
{
    g_autofree int64_t *starts = g_new(int64_t, count);
    g_autofree int64_t *ends = g_new(int64_t, count);
    for (guint i = 0; i < count; i++) {
        starts[i] = range_of(trace, &group[i]).from;
        ends[i] = range_of(trace, &group[i]).to;
    }
    qsort(starts, count, sizeof *starts, weft_compare_times);
    qsort(ends, count, sizeof *ends, weft_compare_times);

    Queue queue = {.span = ends[count - 1] - starts[0]};
    int64_t now = starts[0];
    for (guint started = 0, ended = 0, in_a_row = 0; ended < count;) {
        const guint awake = threads - (started - ended);
        const bool is_start = started < count && starts[started] <= ends[ended];
        const int64_t next = is_start ? starts[started++] : ends[ended++];
        queue.waiting += (double)(threads - awake) * (double)(next - now);
        queue.asleep += awake == 0 ? next - now : 0;
        in_a_row = is_start ? 0 : in_a_row + 1;
        queue.released_together += started == ended && in_a_row > 1 ? in_a_row : 0;
        now = next;
    }
    return queue;
}

/* Returns how many threads wait, or 0 unless they are also the ones that wake. */
static guint count_mutual_threads(const WeftTrace *trace, const Parked *group, guint count)
{
    g_autoptr(GHashTable) ended_by = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < count; i++) {
        if (i == 0 || group[i].thread != group[i - 1].thread)
            g_hash_table_insert(ended_by, GUINT_TO_POINTER(group[i].thread), g_new0(int64_t, 1));
    }
    guint mutual = 0;
    int64_t total = 0;
    int64_t most = 0;
    for (guint i = 0; i < count; i++) {
        int64_t *time = g_hash_table_lookup(ended_by, GUINT_TO_POINTER(group[i].wait->waker));
        if (!time || group[i].wait->waker_kind != WEFT_WAKER_THREAD)
            continue;
        const int64_t length = weft_range_length(range_of(trace, &group[i]));
        mutual++;
        total += length;
        *time += length;
        most = MAX(most, *time);
    }
    return mutual > count * WEFT_MIN_MUTUAL_SHARE && (double)most < MAX_WAKER_SHARE * (double)total
               ? g_hash_table_size(ended_by)
               : 0;
}

typedef struct {
    int64_t time;
    uint32_t waker, woken;
    double wakeups; /* the length of the sleep, in those of its wakeup */
} Handover;

/* Whether each wait is mostly ended by the thread that was woken before it: halfway from as often
 * as by chance to always. */
static bool is_handed_on(const WeftTrace *trace, const Parked *group, guint count, guint threads)
{
    g_autofree Handover *handovers = g_new(Handover, count);
    for (guint i = 0; i < count; i++) {
        const WeftTrack *track = &trace->threads[group[i].thread].track;
        const uint32_t next = MIN(group[i].wait->interval + 1, track->count - 1);
        const WeftRange sleep = range_of(trace, &group[i]);
        handovers[i] = (Handover){
            sleep.to,
            group[i].wait->waker_kind == WEFT_WAKER_THREAD ? group[i].wait->waker : WEFT_NONE,
            group[i].thread,
            (double)weft_range_length(sleep) /
                (double)MAX(weft_range_length(weft_track_interval(track, next)), 1)};
    }
    qsort(handovers, count, sizeof *handovers, weft_compare_times);
    guint handed_on = 0;
    guint long_sleeps = 0;
    for (guint i = 1; i < count; i++) {
        handed_on += handovers[i].waker == handovers[i - 1].woken;
        long_sleeps += handovers[i].wakeups > MIN_WAKEUPS_PER_SLEEP;
    }
    return handed_on > (1 + 1.0 / threads) / 2 * count && long_sleeps > count / 2;
}

bool weft_waiters_take_turns(const WeftTrace *trace, const Parked *group, guint count)
{
    const guint threads = count < MIN_WAITS ? 0 : count_mutual_threads(trace, group, count);
    if (threads < 2)
        return false;
    const Queue queue = follow_queue(trace, group, count, threads);
    /* A barrier lets all its waiters go at once. */
    return (double)queue.asleep < MAX_ASLEEP_SHARE * (double)queue.span &&
           queue.released_together < count / 2 &&
           (queue.waiting > MIN_QUEUE_SHARE * (threads - 1) * (double)queue.span ||
            is_handed_on(trace, group, count, threads));
}

/* Where a wait's stack and its waker's part: the outermost frame of each that the other lacks. */
typedef struct {
    const Parked *parked;
    uint32_t taker;
    uint32_t releaser;
    uint32_t depth; /* the frames of the wait below `taker` */
} Fork;

/* The innermost part of `stack` that is in `function`; without a frame if there is none. */
static uint32_t find_function(const WeftStacks *stacks, uint32_t stack, uint32_t function)
{
    while (weft_stack_has_frame(stack) && weft_stack_frame(stacks, stack)->function != function)
        stack = stacks->stacks[stack].caller;
    return stack;
}

/* Threads have their own copies of generated code, so their stacks agree only in their names. */
static Fork find_generated_fork(const WeftStacks *stacks, Fork fork)
{
    const uint32_t release = fork.releaser;
    for (; weft_stack_has_frame(fork.taker); fork.taker = stacks->stacks[fork.taker].caller) {
        const uint32_t function = weft_stack_frame(stacks, fork.taker)->function;
        fork.releaser = find_function(stacks, release, function);
        if (!stacks->functions[function].is_runtime && weft_stack_has_frame(fork.releaser))
            return fork;
        fork.depth++;
    }
    return (Fork){.depth = UINT32_MAX};
}

static Fork find_fork(const WeftStacks *stacks, const Parked *parked)
{
    Fork fork = {parked, parked->stack, parked->wait->waker_stack, 0};
    if (weft_stack_goes_by_name(stacks, parked->stack))
        return find_generated_fork(stacks, fork);
    while (weft_stack_has_frame(fork.taker) && weft_stack_has_frame(fork.releaser)) {
        const uint32_t above_taker = stacks->stacks[fork.taker].caller;
        const uint32_t above_releaser = stacks->stacks[fork.releaser].caller;
        if (above_taker == above_releaser)
            return fork;
        if (above_taker > above_releaser) {
            fork.taker = above_taker;
            fork.depth++;
        } else {
            fork.releaser = above_releaser;
        }
    }
    return (Fork){.depth = UINT32_MAX};
}

/* The two stacks part in the function that holds the lock, if the same one takes and releases it.
 * Of all pairs, those part last. A release by a tail call lacks that function's own frame. */
void weft_claim_lock_functions(WeftStacks *stacks, const Parked *group, guint count)
{
    Fork best = {.depth = UINT32_MAX};
    for (guint i = 0; i < count; i++) {
        const Fork fork = find_fork(stacks, &group[i]);
        best = fork.depth < best.depth ? fork : best;
    }
    if (!best.parked || weft_stack_function(stacks, best.taker)->is_runtime)
        return;
    for (uint32_t s = best.parked->stack; s != best.taker; s = stacks->stacks[s].caller) {
        const uint32_t function = weft_stack_frame(stacks, s)->function;
        guint users = 0;
        while (users < count &&
               weft_stack_has_frame(find_function(stacks, group[users].stack, function)))
            users++;
        if (users < count)
            return;
        weft_classify_as_locking(&stacks->functions[function]);
    }
    const uint32_t holder = weft_stack_frame(stacks, best.taker)->function;
    const bool is_tail_call = weft_stack_frame(stacks, best.releaser)->function != holder;
    const uint32_t end = is_tail_call ? stacks->stacks[best.releaser].caller : best.releaser;
    for (uint32_t s = best.parked->wait->waker_stack; s != end; s = stacks->stacks[s].caller)
        weft_classify_as_locking(&stacks->functions[weft_stack_frame(stacks, s)->function]);
}
