#include "analysis/model/track.h"

#include "analysis/model/index/search.h"
#include "analysis/model/index/track_columns.h"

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
    [WEFT_REASON_EVENTFD] = {"eventfd", "eventfd"},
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
    return weft_starts_find(&track->starts, track->count, time);
}

WeftSlice weft_track_slice(const WeftTrack *track, WeftRange range)
{
    return weft_starts_slice(&track->starts, track->count, range);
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

void weft_track_shares(const WeftTrack *track, WeftRange range, WeftShares *shares)
{
    weft_track_columns(track, (const int64_t[]){range.from, MAX(range.from, range.to)}, 1, shares);
}

void weft_track_resize(WeftTrack *track, uint32_t count)
{
    weft_starts_resize(&track->starts, count + 1);
    track->state = g_renew(uint8_t, track->state, count);
    track->reason = g_renew(uint8_t, track->reason, count);
    track->detail = g_renew(uint16_t, track->detail, count);
}

void weft_track_deinit(WeftTrack *track)
{
    weft_starts_deinit(&track->starts);
    g_free(track->state);
    g_free(track->reason);
    g_free(track->detail);
    g_free(track->kinds);
    g_free(track->sums);
}
