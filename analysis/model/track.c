#include "analysis/model/track.h"

#include "analysis/model/search.h"

#include <glib.h>

static const char *const state_names[WEFT_STATE_COUNT] = {
    [WEFT_STATE_RUNNING] = "running",
    [WEFT_STATE_WOKEN] = "woken",
    [WEFT_STATE_PREEMPTED] = "preempted",
    [WEFT_STATE_SLEEPING] = "sleeping",
    [WEFT_STATE_UNINTERRUPTIBLE] = "uninterruptible",
    [WEFT_STATE_UNKNOWN] = "unknown",
};

static const struct {
    const char *name;
    const char *label;
} reasons[WEFT_REASON_COUNT] = {
    [WEFT_REASON_NONE] = {"none", "not waiting"},
    [WEFT_REASON_UNKNOWN] = {"unknown", "unknown reason"},
    [WEFT_REASON_MUTEX] = {"mutex", "mutex"},
    [WEFT_REASON_RWLOCK] = {"rwlock", "read-write lock"},
    [WEFT_REASON_CONDVAR] = {"condvar", "condition variable"},
    [WEFT_REASON_BARRIER] = {"barrier", "barrier"},
    [WEFT_REASON_SEMAPHORE] = {"semaphore", "semaphore"},
    [WEFT_REASON_JOIN] = {"join", "thread join"},
    [WEFT_REASON_FUTEX] = {"futex", "futex"},
    [WEFT_REASON_KERNEL_LOCK] = {"kernel-lock", "kernel lock"},
    [WEFT_REASON_PAGE_FAULT] = {"page-fault", "page fault"},
    [WEFT_REASON_DISK] = {"disk", "disk"},
    [WEFT_REASON_PIPE] = {"pipe", "pipe"},
    [WEFT_REASON_SOCKET] = {"socket", "socket"},
    [WEFT_REASON_POLL] = {"poll", "poll"},
    [WEFT_REASON_TIMER] = {"timer", "timer"},
    [WEFT_REASON_CHILD] = {"child", "child process"},
    [WEFT_REASON_STOPPED] = {"stopped", "stopped"},
    [WEFT_REASON_SIGNAL] = {"signal", "signal"},
    [WEFT_REASON_TERMINAL] = {"terminal", "terminal"},
    [WEFT_REASON_GPU] = {"gpu", "GPU or vsync"},
    [WEFT_REASON_IDLE] = {"idle", "no work"},
    [WEFT_REASON_THROTTLED] = {"throttled", "CPU quota"},
};

const char *weft_state_name(WeftState state)
{
    return state_names[state];
}

const char *weft_reason_name(WeftReason reason)
{
    return reasons[reason].name;
}

const char *weft_reason_label(WeftReason reason)
{
    return reasons[reason].label;
}

uint32_t weft_track_find(const WeftTrack *track, int64_t time)
{
    return weft_times_find(track->start, track->count, time);
}

WeftSlice weft_track_slice(const WeftTrack *track, WeftRange range)
{
    return weft_times_slice(track->start, track->count, range);
}

static inline void add_part(const WeftTrack *track, uint32_t index, int64_t length,
                            WeftShares *shares)
{
    shares->state[track->state[index]] += length;
    shares->reason[track->reason[index]] += length;
}

static inline void add_intervals(const WeftTrack *track, uint32_t first, uint32_t end,
                                 WeftShares *shares)
{
    for (uint32_t i = first; i < end; i++)
        add_part(track, i, track->start[i + 1] - track->start[i], shares);
}

/* The totals before interval `index`, which may be the count. */
typedef struct {
    uint32_t index;
    WeftShares totals;
} Walk;

/* Moves on to `time`, and gives the totals before it. */
static void walk_to(const WeftTrack *track, Walk *walk, int64_t time, WeftShares *totals)
{
    time = CLAMP(time, track->start[0], track->start[track->count]);

    /* Columns lie close together, so the search gallops from where the last one ended. */
    uint32_t low = walk->index;
    uint32_t reach = 8;
    while (reach < track->count - low && track->start[low + reach] <= time) {
        low += reach;
        reach *= 2;
    }
    const uint32_t index =
        low + weft_times_count_until(track->start + low + 1, MIN(reach, track->count - low), time);

    const uint32_t block = index / WEFT_TRACK_STRIDE;
    if (block > walk->index / WEFT_TRACK_STRIDE)
        *walk = (Walk){block * WEFT_TRACK_STRIDE, track->sums[block]};
    add_intervals(track, walk->index, index, &walk->totals);
    walk->index = index;

    *totals = walk->totals;
    if (index < track->count)
        add_part(track, index, time - track->start[index], totals);
}

void weft_track_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                        WeftShares *columns)
{
    Walk walk = {0};
    WeftShares totals[2];
    int64_t edge = edges[0];
    walk_to(track, &walk, edge, &totals[0]);
    for (uint32_t i = 0; i < count; i++) {
        const WeftShares *before = &totals[i % 2];
        WeftShares *after = &totals[(i + 1) % 2];
        edge = MAX(edge, edges[i + 1]);
        walk_to(track, &walk, edge, after);
        for (int state = 0; state < WEFT_STATE_COUNT; state++)
            columns[i].state[state] = after->state[state] - before->state[state];
        for (int reason = 0; reason < WEFT_REASON_COUNT; reason++)
            columns[i].reason[reason] = after->reason[reason] - before->reason[reason];
    }
}

void weft_track_shares(const WeftTrack *track, WeftRange range, WeftShares *shares)
{
    weft_track_columns(track, (const int64_t[]){range.from, range.to}, 1, shares);
}

int64_t weft_shares_runnable(const WeftShares *shares)
{
    return shares->state[WEFT_STATE_WOKEN] + shares->state[WEFT_STATE_PREEMPTED];
}

int64_t weft_shares_blocked(const WeftShares *shares)
{
    return shares->state[WEFT_STATE_SLEEPING] + shares->state[WEFT_STATE_UNINTERRUPTIBLE];
}

int64_t weft_shares_total(const WeftShares *shares)
{
    int64_t total = 0;
    for (int state = 0; state < WEFT_STATE_COUNT; state++)
        total += shares->state[state];
    return total;
}

void weft_shares_add(WeftShares *sum, const WeftShares *shares)
{
    for (int state = 0; state < WEFT_STATE_COUNT; state++)
        sum->state[state] += shares->state[state];
    for (int reason = 0; reason < WEFT_REASON_COUNT; reason++)
        sum->reason[reason] += shares->reason[reason];
}

void weft_track_index(WeftTrack *track)
{
    const uint32_t blocks = track->count / WEFT_TRACK_STRIDE + 1;
    track->sums = g_renew(WeftShares, track->sums, blocks);
    track->sums[0] = (WeftShares){0};
    for (uint32_t block = 1; block < blocks; block++) {
        track->sums[block] = track->sums[block - 1];
        add_intervals(track, (block - 1) * WEFT_TRACK_STRIDE, block * WEFT_TRACK_STRIDE,
                      &track->sums[block]);
    }
}

void weft_track_deinit(WeftTrack *track)
{
    g_free(track->start);
    g_free(track->state);
    g_free(track->reason);
    g_free(track->detail);
    g_free(track->sums);
}
