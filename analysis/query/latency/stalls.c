#include "analysis/query/latency/stalls.h"

#include "analysis/model/index/search.h"
#include "analysis/query/latency/pace.h"
#include "analysis/query/wait_holders.h"

/* A holder may wait for a lock in its turn. Longer chains than this are rare. */
#define MAX_HOLDERS 4

struct WeftStalls {
    const WeftScope *scope;
    GArray *uses;              /* WeftLockUse; or NULL */
    const GArray **lock_holds; /* by lock: its WeftHold rows, or NULL */
};

/* A stretch of one thread's time that has yet to be split. */
typedef struct {
    uint32_t thread;
    WeftRange range;
    uint32_t depth;
    WeftStall base;
} Stretch;

typedef struct {
    WeftStalls *stalls;
    WeftRowSet rows;
    GArray *stretches;
} Split;

WeftStalls *weft_stalls_create(const WeftScope *scope)
{
    WeftStalls *stalls = g_new0(WeftStalls, 1);
    stalls->scope = scope;
    return stalls;
}

void weft_stalls_destroy(WeftStalls *stalls)
{
    g_clear_pointer(&stalls->uses, g_array_unref);
    g_free(stalls->lock_holds);
    g_free(stalls);
}

void weft_stalls_set_locks(WeftStalls *stalls, GArray *uses)
{
    g_assert(!stalls->uses);
    stalls->uses = g_array_ref(uses);
    stalls->lock_holds = g_new0(const GArray *, stalls->scope->trace->lock_count);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        stalls->lock_holds[use->lock] = use->holds;
    }
}

static const GArray *find_holds(WeftStalls *stalls, uint32_t lock)
{
    if (!stalls->uses) {
        g_autoptr(GArray) uses = weft_scope_locks(stalls->scope, WEFT_LOCKS_HELD);
        weft_stalls_set_locks(stalls, uses);
    }
    return stalls->lock_holds[lock];
}

static void add(Split *split, WeftStall stall, WeftStallKind kind, WeftRange range, int64_t time)
{
    if (time <= 0)
        return;
    stall.kind = kind;
    stall.cpu.time = 0;
    WeftStall *row = weft_row_set_get(&split->rows, &stall);
    stall.time = row->time + time;
    stall.longest = range;
    if (weft_range_length(range) > weft_range_length(row->longest))
        *row = stall;
    row->time = stall.time;
}

/* Takes the parts. */
static void add_cpu_parts(Split *split, WeftStall stall, WeftStallKind kind, WeftRange range,
                          GArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        stall.cpu = g_array_index(parts, WeftDelayPart, i);
        add(split, stall, kind, range, stall.cpu.time);
    }
    g_array_unref(parts);
}

static void split_timer(Split *split, const Stretch *stretch, const WeftTimer *timer,
                        WeftRange part)
{
    const int64_t allowed = CLAMP(timer->due + timer->slack, part.from, part.to);
    const WeftRange late = {allowed, part.to};
    add(split, stretch->base, WEFT_STALL_SLACK, part, allowed - part.from);
    if (timer->cpu == WEFT_NO_CPU)
        add(split, stretch->base, WEFT_STALL_LATE_TIMER, late, weft_range_length(late));
    else
        add_cpu_parts(split, stretch->base, WEFT_STALL_LATE_TIMER, late,
                      weft_delay_split_cpu(split->stalls->scope->trace, timer->cpu, late));
}

static void split_return(Split *split, const Stretch *stretch, WeftRange range)
{
    WeftShares shares;
    weft_track_shares(&split->stalls->scope->trace->threads[stretch->thread].track, range, &shares);
    add(split, stretch->base, WEFT_STALL_RETURN, range, shares.state[WEFT_STATE_RUNNING]);
}

/* Returns how much of the wait has a known holder. */
static int64_t split_among_holders(Split *split, Stretch next, const WeftWait *wait, WeftRange part)
{
    const WeftTrace *trace = split->stalls->scope->trace;
    const GArray *holds = find_holds(split->stalls, wait->lock);
    if (!holds)
        return 0;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(WeftHold));
    weft_holds_during(trace, holds, next.thread, wait, part, found);
    int64_t known = 0;
    for (guint i = 0; i < found->len; i++) {
        const WeftHold *hold = &g_array_index(found, WeftHold, i);
        next.thread = next.base.holder = hold->wait->waker;
        next.range =
            weft_range_intersect(hold->range, weft_thread_life(&trace->threads[next.thread]));
        if (weft_range_length(next.range) == 0)
            continue;
        next.base.holder_stack = next.depth == 1 ? hold->wait->waker_stack : next.base.holder_stack;
        known += weft_range_length(next.range);
        g_array_append_val(split->stretches, next);
    }
    return known;
}

static void split_wait(Split *split, const Stretch *stretch, uint32_t interval, WeftRange part)
{
    const WeftThread *thread = &split->stalls->scope->trace->threads[stretch->thread];
    const WeftWait *wait = weft_thread_wait(thread, interval);
    const WeftReason reason = thread->track.reason[interval];
    const WeftTimer *timer =
        weft_thread_timer(thread, weft_track_time(&thread->track, interval + 1));
    Stretch next = {stretch->thread, part, stretch->depth + 1, stretch->base};
    if (weft_reason_is_lock(reason) && wait->lock != WEFT_NONE && stretch->depth < MAX_HOLDERS) {
        if (stretch->depth == 0) {
            next.base.lock = wait->lock;
            next.base.lock_stack = wait->stack;
        }
        const int64_t known = split_among_holders(split, next, wait, part);
        add(split, next.base, WEFT_STALL_HANDOVER, part, weft_range_length(part) - known);
    } else if (stretch->depth > 0 || weft_reason_is_lock(reason) ||
               weft_reason_is_storage(reason)) {
        next.base.reason = reason;
        next.base.object = weft_wait_object(thread, wait);
        next.base.stack = wait->stack;
        add(split, next.base, WEFT_STALL_WAIT, part, weft_range_length(part));
    } else if (timer && timer->due <= part.from) {
        split_timer(split, stretch, timer, part);
        split_return(split, stretch,
                     (WeftRange){timer->woken, MIN(timer->returned, stretch->range.to)});
    }
}

static void split_stretch(Split *split, const Stretch *stretch)
{
    const WeftTrace *trace = split->stalls->scope->trace;
    const WeftTrack *track = &trace->threads[stretch->thread].track;
    const WeftSlice slice = weft_track_slice(track, stretch->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange part = weft_range_intersect(weft_track_interval(track, i), stretch->range);
        if (weft_state_is_runnable(track->state[i]))
            add_cpu_parts(split, stretch->base, WEFT_STALL_CPU, part,
                          weft_delay_split(trace, stretch->thread, part));
        else if (weft_state_is_blocked(track->state[i]))
            split_wait(split, stretch, i, part);
        else if (stretch->depth > 0)
            add(split, stretch->base,
                track->state[i] == WEFT_STATE_RUNNING ? WEFT_STALL_WORK : WEFT_STALL_HANDOVER, part,
                weft_range_length(part));
    }
}

static int compare_stalls(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftStall *)b)->time, ((const WeftStall *)a)->time);
}

GArray *weft_stalls_split(WeftStalls *stalls, uint32_t thread, WeftRange range)
{
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    Split split = {.stalls = stalls, .stretches = stretches};
    weft_row_set_init(&split.rows, sizeof(WeftStall), offsetof(WeftStall, time));
    const WeftStall base = {
        .lock = WEFT_NONE,
        .holder = WEFT_NONE,
        .cpu = {.kind = WEFT_DELAY_UNKNOWN, .thread = WEFT_NONE},
    };
    g_array_append_vals(stretches, &(Stretch){thread, range, 0, base}, 1);
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch stretch = g_array_index(stretches, Stretch, i);
        split_stretch(&split, &stretch);
    }
    GArray *rows = weft_row_set_steal(&split.rows);
    g_array_sort(rows, compare_stalls);
    return rows;
}
