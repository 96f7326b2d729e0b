/* A thread's gapless run of intervals, and the time in each state over any range. */
#pragma once

#include "analysis/model/index/starts.h"

#include <stdbool.h>

/* Stands for no thread, interval, wait or lock. */
#define WEFT_NONE UINT32_MAX

/* Nanoseconds on the trace's clock: `from` is inside the range and `to` is not. */
typedef struct {
    int64_t from;
    int64_t to;
} WeftRange;

typedef enum {
    WEFT_STATE_RUNNING,
    WEFT_STATE_WOKEN,     /* runnable after a wakeup */
    WEFT_STATE_PREEMPTED, /* runnable after losing or yielding the CPU */
    WEFT_STATE_SLEEPING,
    WEFT_STATE_UNINTERRUPTIBLE,
    WEFT_STATE_UNKNOWN,
    WEFT_STATE_COUNT,
} WeftState;

/* What a blocked thread waited for. */
typedef enum {
    WEFT_REASON_NONE, /* it was not blocked */
    WEFT_REASON_UNKNOWN,
    WEFT_REASON_MUTEX,
    WEFT_REASON_RWLOCK,
    WEFT_REASON_CONDVAR,
    WEFT_REASON_BARRIER,
    WEFT_REASON_SEMAPHORE,
    WEFT_REASON_JOIN,
    WEFT_REASON_FUTEX,
    WEFT_REASON_KERNEL_LOCK,
    WEFT_REASON_PAGE_FAULT,
    WEFT_REASON_DISK,
    WEFT_REASON_PIPE,
    WEFT_REASON_SOCKET,
    WEFT_REASON_POLL,
    WEFT_REASON_TIMER,
    WEFT_REASON_CHILD,
    WEFT_REASON_STOPPED,
    WEFT_REASON_SIGNAL,
    WEFT_REASON_TERMINAL,
    WEFT_REASON_GPU,
    WEFT_REASON_IDLE,      /* a kernel thread, or one of a runtime's pool, with no work */
    WEFT_REASON_THROTTLED, /* the one reason of a runnable interval: a cgroup quota */
    WEFT_REASON_EVENTFD,
    WEFT_REASON_COUNT,
} WeftReason;

typedef struct {
    int64_t state[WEFT_STATE_COUNT];
    int64_t reason[WEFT_REASON_COUNT];
} WeftShares;

typedef struct WeftSums WeftSums;
typedef struct WeftTrackKinds WeftTrackKinds;

/* Intervals between two of a track's running totals. A query walks a quarter of that on average. */
typedef enum {
    WEFT_STRIDE_FINE = 32,    /* for drawing; takes a fifth as much memory as the intervals */
    WEFT_STRIDE_COARSE = 256, /* as a trace is loaded */
} WeftStride;

/* Interval i lasts from time i to time i + 1, which may be the same instant. */
typedef struct {
    /* The index, which track_columns.h builds and reads. */
    WeftTrackKinds *kinds;
    WeftSums *sums;

    WeftStarts starts; /* count + 1 of them */
    uint8_t *state;    /* WeftState */
    uint8_t *reason;   /* WeftReason */
    uint16_t *detail;  /* running or runnable: the CPU; blocked: the low bits of the wait's index */
    uint32_t count;
} WeftTrack;

static inline bool weft_state_is_runnable(WeftState state)
{
    return state == WEFT_STATE_WOKEN || state == WEFT_STATE_PREEMPTED;
}

static inline bool weft_state_is_blocked(WeftState state)
{
    return state == WEFT_STATE_SLEEPING || state == WEFT_STATE_UNINTERRUPTIBLE;
}

static inline bool weft_reason_is_futex(WeftReason reason)
{
    return reason >= WEFT_REASON_MUTEX && reason <= WEFT_REASON_FUTEX;
}

/* Whether a wait for this reason is a wait for a lock that another thread holds. */
static inline bool weft_reason_is_lock(WeftReason reason)
{
    return reason == WEFT_REASON_MUTEX || reason == WEFT_REASON_RWLOCK ||
           reason == WEFT_REASON_KERNEL_LOCK;
}

/* Whether it is a wait for a thread or a process to end. */
static inline bool weft_reason_is_join(WeftReason reason)
{
    return reason == WEFT_REASON_JOIN || reason == WEFT_REASON_CHILD;
}

/* Whether this is a kind of wait in which a thread is handed work, or room for it. */
static inline bool weft_reason_passes_work(WeftReason reason)
{
    return reason == WEFT_REASON_CONDVAR || reason == WEFT_REASON_SEMAPHORE ||
           reason == WEFT_REASON_FUTEX || reason == WEFT_REASON_PIPE ||
           reason == WEFT_REASON_SOCKET || reason == WEFT_REASON_POLL ||
           reason == WEFT_REASON_EVENTFD;
}

static inline int64_t weft_range_length(WeftRange range)
{
    return range.to > range.from ? range.to - range.from : 0;
}

/* The common part of two ranges, whose length is 0 if they have none. */
static inline WeftRange weft_range_intersect(WeftRange a, WeftRange b)
{
    return (WeftRange){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

/* When an interval starts; with the track's count, when the last one ends. */
static inline int64_t weft_track_time(const WeftTrack *track, uint32_t index)
{
    return weft_starts_get(&track->starts, index);
}

static inline WeftRange weft_track_interval(const WeftTrack *track, uint32_t index)
{
    return (WeftRange){weft_track_time(track, index), weft_track_time(track, index + 1)};
}

/* The indexes from `first` up to, and not including, `end`. */
typedef struct {
    uint32_t first;
    uint32_t end;
} WeftSlice;

/* The names used in JSON: "running", "mutex", "kernel-lock". */
const char *weft_state_name(WeftState state);
const char *weft_reason_name(WeftReason reason);
/* The reason in plain words: "condition variable". */
const char *weft_reason_label(WeftReason reason);

/* The interval that holds `time`, or WEFT_NONE outside the thread's life. */
uint32_t weft_track_find(const WeftTrack *track, int64_t time);

/* The intervals that overlap `range`, with the empty ones inside it. */
WeftSlice weft_track_slice(const WeftTrack *track, WeftRange range);

/* The exact time in each state and for each reason. Takes logarithmic time. */
void weft_track_shares(const WeftTrack *track, WeftRange range, WeftShares *shares);

int64_t weft_shares_runnable(const WeftShares *shares);
int64_t weft_shares_blocked(const WeftShares *shares);
int64_t weft_shares_total(const WeftShares *shares);
void weft_shares_add(WeftShares *sum, const WeftShares *shares);

/* For those who build a track: makes room for `count` intervals, and keeps those that fit. */
void weft_track_resize(WeftTrack *track, uint32_t count);
void weft_track_deinit(WeftTrack *track);
