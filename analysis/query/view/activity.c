#include "analysis/query/view/activity.h"

#include "analysis/query/view/gallop.h"

typedef enum {
    RUNNING,
    RUNNABLE,
    LOCKED,
    KIND_COUNT,
    INACTIVE = KIND_COUNT
} Kind;

/* A change is its time since the origin, then two bits each for the kinds left and entered. */
#define KIND_BITS 2
#define KIND_MASK 3
#define TIME_SHIFT (2 * KIND_BITS)
#define LATEST_TIME (INT64_MAX >> (TIME_SHIFT + 1))

/* The state of a sweep. The areas may wrap around, since only their differences are used. */
typedef struct {
    int64_t time;
    int32_t level[KIND_COUNT + 1];
    uint64_t area[KIND_COUNT];
} Sweep;

struct WeftActivity {
    int64_t origin;
    int64_t *changes; /* by time */
    uint32_t count;
    Sweep *sweeps; /* before every WEFT_TRACK_STRIDE-th change */
};

static Kind kind_of(const WeftTrack *track, uint32_t interval)
{
    const WeftReason reason = track->reason[interval];
    if (track->state[interval] == WEFT_STATE_RUNNING)
        return RUNNING;
    if (weft_state_is_runnable(track->state[interval]))
        return RUNNABLE;
    const bool is_lock = reason == WEFT_REASON_MUTEX || reason == WEFT_REASON_RWLOCK ||
                         reason == WEFT_REASON_KERNEL_LOCK;
    return is_lock ? LOCKED : INACTIVE;
}

static int64_t since_origin(const WeftActivity *activity, int64_t time)
{
    return CLAMP(time - activity->origin, 0, LATEST_TIME);
}

static void add_changes(WeftActivity *activity, const WeftTrack *track)
{
    Kind left = INACTIVE;
    for (uint32_t i = 0; i <= track->count; i++) {
        const Kind entered = i < track->count ? kind_of(track, i) : INACTIVE;
        if (entered != left)
            activity->changes[activity->count++] =
                since_origin(activity, track->start[i]) << TIME_SHIFT | left << KIND_BITS | entered;
        left = entered;
    }
}

/* A radix sort: on millions of changes, qsort would take longer than loading the trace. */
static void sort_changes(WeftActivity *activity)
{
    enum {
        DIGIT_BITS = 12,
        DIGITS = 1 << DIGIT_BITS
    };
    int64_t all_bits = 0;
    for (uint32_t i = 0; i < activity->count; i++)
        all_bits |= activity->changes[i];

    g_autofree int64_t *spare = g_new(int64_t, activity->count);
    for (int shift = TIME_SHIFT; shift < 63 && all_bits >> shift != 0; shift += DIGIT_BITS) {
        int64_t *source = activity->changes;
        uint32_t next[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < activity->count; i++)
            next[(source[i] >> shift & (DIGITS - 1)) + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (uint32_t i = 0; i < activity->count; i++)
            spare[next[source[i] >> shift & (DIGITS - 1)]++] = source[i];
        activity->changes = spare;
        spare = source;
    }
}

static void advance(Sweep *sweep, int64_t time)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        sweep->area[kind] += (uint64_t)sweep->level[kind] * (uint64_t)(time - sweep->time);
    sweep->time = time;
}

static void apply(Sweep *sweep, int64_t change)
{
    advance(sweep, change >> TIME_SHIFT);
    sweep->level[change >> KIND_BITS & KIND_MASK]--;
    sweep->level[change & KIND_MASK]++;
}

WeftActivity *weft_activity_create(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    size_t most = 0;
    for (uint32_t t = 0; t < scope->thread_count; t++)
        most += trace->threads[scope->threads[t]].track.count + 1;

    WeftActivity *activity = g_new0(WeftActivity, 1);
    activity->origin = trace->range.from;
    activity->changes = g_new0(int64_t, most + 1);
    for (uint32_t t = 0; t < scope->thread_count; t++)
        add_changes(activity, &trace->threads[scope->threads[t]].track);
    sort_changes(activity);

    activity->sweeps = g_new(Sweep, activity->count / WEFT_TRACK_STRIDE + 1);
    Sweep sweep = {0};
    for (uint32_t i = 0; i <= activity->count; i++) {
        if (i % WEFT_TRACK_STRIDE == 0)
            activity->sweeps[i / WEFT_TRACK_STRIDE] = sweep;
        if (i < activity->count)
            apply(&sweep, activity->changes[i]);
    }
    return activity;
}

void weft_activity_destroy(WeftActivity *activity)
{
    g_free(activity->sweeps);
    g_free(activity->changes);
    g_free(activity);
}

/* Takes the sweep, which has seen `done` changes, through those up to and at `time`. */
static void sweep_to(const WeftActivity *activity, int64_t time, Sweep *sweep, uint32_t *done)
{
    time = since_origin(activity, time);
    const WeftTimes changes = {activity->changes, sizeof(int64_t), activity->count};
    const uint32_t end = weft_times_gallop(changes, *done, (time + 1) << TIME_SHIFT);
    if (end / WEFT_TRACK_STRIDE > *done / WEFT_TRACK_STRIDE) {
        *sweep = activity->sweeps[end / WEFT_TRACK_STRIDE];
        *done = end - end % WEFT_TRACK_STRIDE;
    }
    for (; *done < end; ++*done)
        apply(sweep, activity->changes[*done]);
    advance(sweep, time);
}

void weft_activity_columns(const WeftActivity *activity, const int64_t *edges, uint32_t count,
                           WeftActivityLevel *columns)
{
    Sweep sweep = {0};
    uint32_t done = 0;
    sweep_to(activity, edges[0], &sweep, &done);
    for (uint32_t i = 0; i < count; i++) {
        const Sweep before = sweep;
        sweep_to(activity, edges[i + 1], &sweep, &done);
        const int64_t length = edges[i + 1] - edges[i];
        double mean[KIND_COUNT];
        for (int kind = 0; kind < KIND_COUNT; kind++)
            mean[kind] = length > 0
                             ? (double)(sweep.area[kind] - before.area[kind]) / (double)length
                             : sweep.level[kind];
        columns[i] = (WeftActivityLevel){mean[RUNNING], mean[RUNNABLE], mean[LOCKED]};
    }
}
