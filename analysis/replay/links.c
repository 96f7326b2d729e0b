/* Ties each wait to what ended it: a lock's release, another thread's wakeup, or a fork. */
#include "analysis/model/index/search.h"
#include "analysis/replay/builder.h"

/* One call wakes its threads microseconds apart, or tens of them where idle CPUs must be roused. */
#define MAX_BATCH_GAP (INT64_C(100) * 1000)

/* A wait that one of the scope's threads ended. */
typedef struct {
    uint32_t waker;
    WeftStep *step;
} Wakeup;

/* The thread that completes a disk request or runs a timer only happened to be there. */
static bool is_ended_by_peer(const WeftScope *scope, const WeftWait *wait, WeftReason reason)
{
    return wait->waker_kind == WEFT_WAKER_THREAD && scope->has_thread[wait->waker] &&
           reason != WEFT_REASON_DISK && reason != WEFT_REASON_PAGE_FAULT &&
           reason != WEFT_REASON_TIMER;
}

static bool waits_for_peer(const WeftScope *scope, const WeftHold *hold)
{
    const WeftThread *holder = &scope->trace->threads[hold->wait->waker];
    const WeftSlice waits = weft_thread_waits(holder, hold->range);
    for (uint32_t i = waits.first; i < waits.end; i++) {
        const uint32_t interval = holder->waits[i].interval;
        if (weft_track_time(&holder->track, interval + 1) > hold->range.from &&
            is_ended_by_peer(scope, &holder->waits[i], holder->track.reason[interval]))
            return true;
    }
    return false;
}

/* A hold is known only from when a waiter came. But a thread that the release before it woke most
 * likely took the lock as it resumed, if it has run ever since and the known part is the larger. */
static int64_t find_likely_start(const WeftTrace *trace, const WeftHold *hold,
                                 const WeftHold *before)
{
    const WeftThread *holder = &trace->threads[hold->wait->waker];
    const WeftSlice waits =
        weft_thread_waits(holder, (WeftRange){before->range.to - 1, hold->range.from});
    if (waits.end != waits.first + 1 || &holder->waits[waits.first] != before->wait)
        return hold->range.from;
    uint32_t next = before->wait->interval + 1;
    while (next < holder->track.count && weft_state_is_runnable(holder->track.state[next]))
        next++;
    const int64_t unseen = hold->range.from - weft_track_time(&holder->track, next);
    const bool is_one_run =
        next < holder->track.count && weft_track_time(&holder->track, next + 1) >= hold->range.to;
    return hold->range.from -
           (is_one_run && unseen > 0 && unseen < weft_range_length(hold->range) ? unseen : 0);
}

/* A replay may grant locks in another order, which could deadlock a holder that waits for a peer.
 * The waits behind such holds stay plain wakeups, and are returned. */
static GHashTable *add_holds(GraphBuilder *builder)
{
    const WeftScope *scope = builder->scope;
    GHashTable *ordered = g_hash_table_new(NULL, NULL);
    for (uint32_t lock = 0; lock < scope->trace->lock_count; lock++) {
        const WeftLockUse *use = builder->source->use_of_lock[lock];
        if (!use)
            continue;
        const WeftHold *holds = (const WeftHold *)use->holds->data;
        /* The first hold that is seen after the window may have begun inside it. */
        for (guint i = WEFT_BISECT(k, use->holds->len, holds[k].range.to <= scope->range.from);
             i < use->holds->len && (i == 0 || holds[i - 1].range.to < scope->range.to); i++) {
            const WeftHold *hold = &holds[i];
            const int64_t start =
                i ? find_likely_start(scope->trace, hold, hold - 1) : hold->range.from;
            const WeftRange range =
                weft_range_intersect((WeftRange){start, hold->range.to}, scope->range);
            if (weft_range_length(range) == 0 || !scope->has_thread[hold->wait->waker])
                continue;
            if (waits_for_peer(scope, hold)) {
                g_hash_table_add(ordered, (gpointer)hold->wait);
                continue;
            }
            weft_builder_add(builder, WEFT_STEP_ACQUIRE, hold->wait->waker, range.from, lock);
            weft_builder_add(builder, WEFT_STEP_RELEASE, hold->wait->waker, range.to, lock);
        }
    }
    return ordered;
}

static WeftStep *add_signal(GraphBuilder *builder, uint32_t waker, WeftStep *awaiting)
{
    awaiting->kind = WEFT_STEP_AWAIT;
    awaiting->target = weft_builder_add_event(builder, 1);
    WeftStep *signal =
        weft_builder_add(builder, WEFT_STEP_SIGNAL, waker, awaiting->range.to, awaiting->target);
    signal->woken = awaiting->thread;
    signal->wait = awaiting->wait;
    signal->reason = awaiting->reason;
    signal->batch = awaiting->batch;
    return signal;
}

/* The last to reach a barrier never waits, yet it could not have gone on without the others. */
static void link_batch(GraphBuilder *builder, const Wakeup *batch, guint count)
{
    const uint32_t lock = batch->step->wait->lock;
    if (batch->step->reason == WEFT_REASON_BARRIER ||
        (lock != WEFT_NONE && builder->graph->is_meeting_place[lock])) {
        const uint32_t event = weft_builder_add_event(builder, count);
        for (guint i = 0; i < count; i++)
            weft_builder_add(builder, WEFT_STEP_SIGNAL, batch[i].step->thread,
                             MIN(batch[i].step->range.from, batch[i].step->range.to - 1), event);
        weft_builder_add(builder, WEFT_STEP_AWAIT, batch->waker, batch->step->range.to, event);
    }
    for (guint i = 0; i < count; i++) {
        batch[i].step->batch = (uint8_t)MIN(count, UINT8_MAX);
        add_signal(builder, batch->waker, batch[i].step);
    }
}

static int compare_wakeups(gconstpointer a, gconstpointer b)
{
    const Wakeup *left = a;
    const Wakeup *right = b;
    return left->waker != right->waker ? WEFT_COMPARE(left->waker, right->waker)
                                       : WEFT_COMPARE(left->step->range.to, right->step->range.to);
}

static bool joins_batch(const Wakeup *first, const Wakeup *next)
{
    return next->waker == first->waker && next->step->wait->lock == first->step->wait->lock &&
           next->step->reason == first->step->reason &&
           next->step->range.from <= first->step->range.to &&
           next->step->range.to - next[-1].step->range.to <= MAX_BATCH_GAP;
}

static void link_wakeups(GraphBuilder *builder, GArray *wakeups)
{
    g_array_sort(wakeups, compare_wakeups);
    const Wakeup *all = (const Wakeup *)wakeups->data;
    for (guint first = 0, end = 0; first < wakeups->len; first = end) {
        for (end++; end < wakeups->len && joins_batch(&all[first], &all[end]);)
            end++;
        link_batch(builder, &all[first], end - first);
    }
}

static void link_birth(GraphBuilder *builder, WeftStep *unborn)
{
    const uint32_t creator = builder->scope->trace->threads[unborn->thread].creator;
    if (unborn->duration > 0 && creator != WEFT_NONE && builder->scope->has_thread[creator])
        add_signal(builder, creator, unborn);
}

void weft_builder_link(GraphBuilder *builder)
{
    const WeftScope *scope = builder->scope;
    g_autoptr(GHashTable) ordered = add_holds(builder);
    g_autoptr(GArray) wakeups = g_array_new(FALSE, FALSE, sizeof(Wakeup));
    for (guint i = 0; i < builder->steps->len; i++) {
        WeftStep *step = builder_step(builder, i);
        if (i == 0 || step[-1].thread != step->thread)
            link_birth(builder, step);
        if (step->kind != WEFT_STEP_DELAY || !step->wait)
            continue;
        const WeftWait *wait = step->wait;
        const bool is_peers = is_ended_by_peer(scope, wait, step->reason);
        const WeftLockUse *use =
            wait->lock == WEFT_NONE ? NULL : builder->source->use_of_lock[wait->lock];
        /* A wait that times out, as the GIL's do, is a wait for the lock all the same. */
        if (use && use->holds->len > 0 && (is_peers || wait->waker_kind == WEFT_WAKER_TIMER) &&
            !g_hash_table_contains(ordered, wait)) {
            step->kind = WEFT_STEP_ACQUIRE;
            step->target = wait->lock;
        } else if (is_peers) {
            const Wakeup wakeup = {wait->waker, step};
            g_array_append_val(wakeups, wakeup);
        }
    }
    link_wakeups(builder, wakeups);
    weft_builder_merge(builder);
}

bool *weft_find_meeting_places(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    g_autofree int64_t *votes = g_new0(int64_t, trace->lock_count + 1);
    for (uint32_t i = 0; trace->lock_count > 0 && i < scope->thread_count; i++) {
        const WeftThread *thread = &trace->threads[scope->threads[i]];
        for (const WeftWait *wait = thread->waits;
             wait && wait < thread->waits + thread->wait_count; wait++) {
            if (wait->lock == WEFT_NONE || !wait->waker_stack)
                continue;
            const uint32_t waiter = weft_stack_inner_function(&trace->stacks, wait->stack);
            const uint32_t waker = weft_stack_inner_function(&trace->stacks, wait->waker_stack);
            if (waiter && waker)
                votes[wait->lock] += waiter == waker ? 1 : -1;
        }
    }
    bool *is_meeting_place = g_new0(bool, trace->lock_count + 1);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++)
        is_meeting_place[lock] =
            votes[lock] > 0 && (trace->locks[lock].kind == WEFT_REASON_CONDVAR ||
                                trace->locks[lock].kind == WEFT_REASON_FUTEX);
    return is_meeting_place;
}
