#include "analysis/query/latency/pace.h"

#include "analysis/model/index/row_set.h"
#include "analysis/query/distribution.h"

#include <stdlib.h>

/* Fewer cycles than these show no rhythm, and no tail. */
#define MIN_TICKS 8
#define MIN_REQUESTS 20
/* A steady length varies by less than one part in this many. */
#define STEADINESS 10
/* Over this many cycles, a loop of equal sleeps drifts four times as far as over one. A thread that
 * keeps to a rate does not drift at all. */
#define DRIFT_CYCLES 16
/* A loop of equal sleeps that runs for more than one part in this many may be polling for work. */
#define LIGHT_DUTY 20

static WeftReason reason_of(const WeftThread *thread, const WeftWait *wait)
{
    return thread->track.reason[wait->interval];
}

static bool holds_up(WeftReason reason)
{
    return weft_reason_is_lock(reason) || weft_reason_is_storage(reason);
}

/* Without the events of timers, their wakeups come from an interrupt that has no name. */
static inline bool is_tick(const WeftThread *thread, const WeftWait *wait)
{
    if (wait->waker_kind == WEFT_WAKER_THREAD)
        return false;
    const WeftReason reason = reason_of(thread, wait);
    const bool is_nameless = wait->waker_kind == WEFT_WAKER_IRQ && wait->waker == WEFT_NONE;
    return thread->track.state[wait->interval] == WEFT_STATE_SLEEPING && !holds_up(reason) &&
           reason != WEFT_REASON_IDLE &&
           (wait->waker_kind == WEFT_WAKER_TIMER ||
            (is_nameless && (reason == WEFT_REASON_UNKNOWN || reason == WEFT_REASON_TIMER)) ||
            (reason == WEFT_REASON_TIMER && wait->waker_kind == WEFT_WAKER_NONE &&
             wait->interval + 1 < thread->track.count));
}

static bool is_rest(const WeftThread *thread, const WeftWait *wait)
{
    const WeftReason reason = reason_of(thread, wait);
    return thread->track.state[wait->interval] == WEFT_STATE_SLEEPING &&
           (weft_reason_passes_work(reason) || reason == WEFT_REASON_UNKNOWN);
}

static bool is_request(const WeftThread *thread, const WeftWait *wait)
{
    return is_rest(thread, wait) && wait->waker_kind != WEFT_WAKER_NONE && !is_tick(thread, wait);
}

static int64_t find_due_time(const WeftThread *thread, const WeftWait *wait)
{
    const WeftRange asleep = weft_track_interval(&thread->track, wait->interval);
    const WeftTimer *timer = weft_thread_timer(thread, asleep.to);
    return timer ? MAX(timer->due, asleep.from) : asleep.to;
}

typedef struct {
    int64_t median;
    int64_t deviation; /* the median distance from that */
} Spread;

/* Of the differences between each of `ends` and the one of `starts` that is `lag` before it. */
static Spread find_spread(const GArray *starts, const GArray *ends, guint lag)
{
    int64_t medians[2] = {0, 0};
    for (int pass = 0; pass < 2; pass++) {
        WeftDurations durations;
        WeftDistribution all;
        weft_durations_init(&durations, ends->len);
        for (guint i = lag; i < ends->len; i++)
            weft_durations_add(&durations,
                               llabs(g_array_index(ends, int64_t, i) -
                                     g_array_index(starts, int64_t, i - lag) - medians[0]));
        weft_durations_finish(&durations, &all);
        medians[pass] = all.median;
    }
    return (Spread){medians[0], medians[1]};
}

static bool is_steady(Spread spread)
{
    return spread.median > 0 && spread.deviation <= spread.median / STEADINESS;
}

/* At a fixed rate it is the sleeps that give way, when a cycle starts late or takes long. */
static bool keeps_rate(const GArray *dues, Spread periods, Spread sleeps)
{
    return is_steady(periods) &&
           (2 * periods.deviation < sleeps.deviation ||
            (dues->len >= 3 * DRIFT_CYCLES &&
             find_spread(dues, dues, DRIFT_CYCLES).deviation < 2 * periods.deviation));
}

static bool begin_pace(const WeftScope *scope, uint32_t index, WeftPace *pace, WeftShares *shares)
{
    const WeftThread *thread = &scope->trace->threads[index];
    *pace = (WeftPace){
        .trace = scope->trace,
        .thread = index,
        .range = weft_range_intersect(scope->range, weft_thread_life(thread)),
        .feeder = WEFT_NONE,
    };
    if (thread->is_kernel || thread->wait_count < MIN_TICKS)
        return false;
    weft_track_shares(&thread->track, pace->range, shares);
    return true;
}

bool weft_pace_find_periodic(const WeftScope *scope, uint32_t index, WeftPace *pace)
{
    WeftShares shares;
    if (!begin_pace(scope, index, pace, &shares))
        return false;
    const WeftThread *thread = &scope->trace->threads[index];
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) dues = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const WeftSlice waits = weft_thread_waits(thread, pace->range);
    int64_t balance = 0;
    for (const WeftWait *wait = thread->waits + waits.first; wait < thread->waits + waits.end;
         wait++) {
        if (!is_tick(thread, wait))
            continue;
        const WeftRange asleep = weft_track_interval(&thread->track, wait->interval);
        const int64_t due = find_due_time(thread, wait);
        g_array_append_val(blocks, asleep.from);
        g_array_append_val(dues, due);
        balance += 2 * weft_range_length(asleep);
        pace->stack = wait->stack ? wait->stack : pace->stack;
    }
    for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++)
        balance -= holds_up(reason) || reason == WEFT_REASON_THROTTLED ? 0 : shares.reason[reason];
    /* Timers must end most of the waiting that it chose. */
    if (dues->len < MIN_TICKS || balance < 0)
        return false;

    const Spread periods = find_spread(dues, dues, 1), sleeps = find_spread(blocks, dues, 0);
    pace->period = periods.median;
    pace->kind = keeps_rate(dues, periods, sleeps) ? WEFT_PACE_FIXED_RATE : WEFT_PACE_FIXED_DELAY;
    const bool is_light =
        shares.state[WEFT_STATE_RUNNING] < weft_range_length(pace->range) / LIGHT_DUTY;
    return pace->kind == WEFT_PACE_FIXED_RATE ||
           (is_steady(sleeps) && (is_light || weft_pace_is_real_time(pace)));
}

typedef struct {
    uint32_t thread;
    uint32_t count;
} Waker;

static bool is_busy(const WeftScope *scope, uint32_t thread)
{
    WeftShares shares;
    weft_track_shares(&scope->trace->threads[thread].track, scope->range, &shares);
    return scope->has_thread[thread] &&
           weft_shares_blocked(&shares) < weft_shares_total(&shares) / 2;
}

bool weft_pace_find_requests(const WeftScope *scope, uint32_t index, WeftPace *pace)
{
    WeftShares shares;
    if (!begin_pace(scope, index, pace, &shares) ||
        weft_shares_blocked(&shares) < weft_range_length(pace->range) / 2)
        return false;
    pace->kind = WEFT_PACE_REQUESTS;
    const WeftThread *thread = &scope->trace->threads[index];
    g_auto(WeftRowSet) wakers;
    weft_row_set_init(&wakers, sizeof(Waker), sizeof(uint32_t));
    const WeftSlice waits = weft_thread_waits(thread, pace->range);
    uint32_t requests = 0;
    int64_t rest = 0;
    for (const WeftWait *wait = thread->waits + waits.first; wait < thread->waits + waits.end;
         wait++) {
        if (is_rest(thread, wait))
            rest += weft_range_length(weft_range_intersect(
                weft_track_interval(&thread->track, wait->interval), pace->range));
        if (!is_request(thread, wait))
            continue;
        requests++;
        pace->stack = wait->stack ? wait->stack : pace->stack;
        if (wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE)
            ((Waker *)weft_row_set_get(&wakers, &(Waker){wait->waker, 0}))->count++;
    }
    /* What a busy thread of the program hands over is a stage's work, and no request. */
    uint32_t handed_over = 0;
    for (guint i = 0; i < wakers.rows->len; i++) {
        const Waker waker = g_array_index(wakers.rows, Waker, i);
        handed_over += is_busy(scope, waker.thread) ? waker.count : 0;
        pace->feeder = waker.count > requests / 2 ? waker.thread : pace->feeder;
    }
    return requests >= MIN_REQUESTS && handed_over < requests / 2 &&
           rest >= weft_range_length(pace->range) / 2;
}

static void measure_cycle(const WeftThread *thread, uint32_t first, WeftCycle *cycle)
{
    const WeftTrack *track = &thread->track;
    cycle->delay = cycle->wake_delay = weft_track_time(track, first) - cycle->range.from;
    const WeftTimer *timer = weft_thread_timer(thread, weft_track_time(track, first));
    const WeftRange returning = {cycle->range.from,
                                 timer ? MIN(timer->returned, cycle->range.to) : 0};
    bool is_waking = true;
    for (uint32_t i = first; i < track->count && weft_track_time(track, i) < cycle->range.to; i++) {
        const int64_t length =
            MIN(weft_track_time(track, i + 1), cycle->range.to) - weft_track_time(track, i);
        const bool is_runnable = weft_state_is_runnable(track->state[i]);
        const int64_t in_kernel =
            track->state[i] == WEFT_STATE_RUNNING
                ? weft_range_length(weft_range_intersect(weft_track_interval(track, i), returning))
                : 0;
        is_waking &= is_runnable || weft_track_time(track, i) < returning.to;
        cycle->wake_delay += is_waking && is_runnable ? length : in_kernel;
        cycle->delay += is_runnable || holds_up(track->reason[i]) ? length : in_kernel;
        cycle->io += weft_reason_is_storage(track->reason[i]) ? length : 0;
        cycle->running += track->state[i] == WEFT_STATE_RUNNING ? length - in_kernel : 0;
    }
}

bool weft_pace_next_cycle(const WeftPace *pace, WeftCycle *cycle)
{
    const WeftThread *thread = &pace->trace->threads[pace->thread];
    const bool is_periodic = pace->kind != WEFT_PACE_REQUESTS;
    const WeftWait *end = thread->waits + thread->wait_count;
    const WeftWait *wait =
        thread->waits + (cycle->next ? cycle->next : weft_thread_waits(thread, pace->range).first);
    while (wait < end && !(is_periodic ? is_tick(thread, wait) : is_request(thread, wait)))
        wait++;
    if (wait == end || weft_track_time(&thread->track, wait->interval + 1) >= pace->range.to)
        return false;
    const WeftWait *next = wait + 1;
    while (next < end && (holds_up(reason_of(thread, next)) ||
                          thread->track.state[next->interval] == WEFT_STATE_UNINTERRUPTIBLE))
        next++;
    *cycle = (WeftCycle){
        .range = weft_range_intersect(
            pace->range,
            (WeftRange){find_due_time(thread, wait),
                        next < end ? weft_track_time(&thread->track, next->interval) : INT64_MAX}),
        .next = (uint32_t)(next - thread->waits),
    };
    measure_cycle(thread, wait->interval + 1, cycle);
    return true;
}

bool weft_pace_is_real_time(const WeftPace *pace)
{
    return weft_level_is_real_time(
        weft_priorities_usual(&pace->trace->threads[pace->thread].priorities, pace->range).level);
}

const char *weft_pace_kind_name(WeftPaceKind kind)
{
    static const char *const names[] = {
        [WEFT_PACE_FIXED_RATE] = "fixed-rate",
        [WEFT_PACE_FIXED_DELAY] = "fixed-delay",
        [WEFT_PACE_REQUESTS] = "requests",
    };
    return names[kind];
}
