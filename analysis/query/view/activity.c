#include "analysis/query/view/activity.h"

#include "analysis/model/index/edges.h"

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

/* A sweep is kept before every change whose index is a multiple of this. */
#define STRIDE 32

/* A block is fetched from memory while the columns before it are swept. */
#define LOOKAHEAD_COLUMNS 4
#define CHANGES_PER_CACHE_LINE 8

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
    Sweep *sweeps;   /* by block of STRIDE changes */
    int64_t *firsts; /* the first change of each block: few enough to be searched in the cache */
};

static Kind kind_of(const WeftTrack *track, uint32_t interval)
{
    if (track->state[interval] == WEFT_STATE_RUNNING)
        return RUNNING;
    if (weft_state_is_runnable(track->state[interval]))
        return RUNNABLE;
    return weft_reason_is_lock(track->reason[interval]) ? LOCKED : INACTIVE;
}

static int64_t since_origin(const WeftActivity *activity, int64_t time)
{
    return CLAMP(time - activity->origin, 0, LATEST_TIME);
}

static void add_change(WeftActivity *activity, int64_t time, Kind left, Kind entered)
{
    activity->changes[activity->count++] =
        since_origin(activity, time) << TIME_SHIFT | left << KIND_BITS | entered;
}

static void add_changes(WeftActivity *activity, const WeftTrack *track)
{
    Kind left = INACTIVE;
    for (uint32_t i = 0; i <= track->count; i++) {
        const Kind entered = i < track->count ? kind_of(track, i) : INACTIVE;
        if (entered != left)
            add_change(activity, weft_track_time(track, i), left, entered);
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

static WeftActivity *create_empty(const WeftTrace *trace, size_t most_changes)
{
    WeftActivity *activity = g_new0(WeftActivity, 1);
    activity->origin = trace->range.from;
    activity->changes = g_new0(int64_t, most_changes + 1);
    return activity;
}

static void index_changes(WeftActivity *activity)
{
    sort_changes(activity);
    activity->sweeps = g_new(Sweep, activity->count / STRIDE + 1);
    activity->firsts = g_new(int64_t, activity->count / STRIDE + 1);
    Sweep sweep = {0};
    for (uint32_t i = 0; i <= activity->count; i++) {
        if (i % STRIDE == 0) {
            activity->sweeps[i / STRIDE] = sweep;
            activity->firsts[i / STRIDE] = activity->changes[i];
        }
        if (i < activity->count)
            apply(&sweep, activity->changes[i]);
    }
}

WeftActivity *weft_activity_create(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    size_t most = 0;
    for (uint32_t t = 0; t < scope->thread_count; t++)
        most += trace->threads[scope->threads[t]].track.count + 1;
    WeftActivity *activity = create_empty(trace, most);
    for (uint32_t t = 0; t < scope->thread_count; t++)
        add_changes(activity, &trace->threads[scope->threads[t]].track);
    index_changes(activity);
    return activity;
}

static void add_lock_waits(const WeftThread *thread, WeftActivity *const *by_lock)
{
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (wait->lock == WEFT_NONE || !by_lock[wait->lock])
            continue;
        const WeftRange range = weft_track_interval(&thread->track, wait->interval);
        add_change(by_lock[wait->lock], range.from, INACTIVE, LOCKED);
        add_change(by_lock[wait->lock], range.to, LOCKED, INACTIVE);
    }
}

WeftActivity **weft_activities_of_locks(const WeftScope *scope, const bool *is_wanted)
{
    const WeftTrace *trace = scope->trace;
    g_autofree size_t *waits = g_new0(size_t, trace->lock_count + 1);
    for (uint32_t t = 0; t < scope->thread_count; t++) {
        const WeftThread *thread = &trace->threads[scope->threads[t]];
        for (uint32_t i = 0; i < thread->wait_count; i++)
            waits[MIN(thread->waits[i].lock, trace->lock_count)]++;
    }
    WeftActivity **by_lock = g_new0(WeftActivity *, trace->lock_count + 1);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++)
        by_lock[lock] = is_wanted[lock] ? create_empty(trace, 2 * waits[lock]) : NULL;
    for (uint32_t t = 0; t < scope->thread_count; t++)
        add_lock_waits(&trace->threads[scope->threads[t]], by_lock);
    for (uint32_t lock = 0; lock < trace->lock_count; lock++) {
        if (by_lock[lock])
            index_changes(by_lock[lock]);
    }
    return by_lock;
}

GArray *weft_activity_locked_ranges(const WeftActivity *activity)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    Sweep sweep = {0};
    for (uint32_t i = 0; i < activity->count; i++) {
        const int64_t time = activity->changes[i] >> TIME_SHIFT;
        if (sweep.level[LOCKED] > 0 && time > sweep.time)
            weft_ranges_append(ranges,
                               (WeftRange){activity->origin + sweep.time, activity->origin + time});
        apply(&sweep, activity->changes[i]);
    }
    return ranges;
}

void weft_activity_destroy(WeftActivity *activity)
{
    g_free(activity->sweeps);
    g_free(activity->firsts);
    g_free(activity->changes);
    g_free(activity);
}

/* The least value of a change that comes after `time`. */
static int64_t change_after(const WeftActivity *activity, int64_t time)
{
    return (since_origin(activity, time) + 1) << TIME_SHIFT;
}

/* For each edge, the last block that starts at or before it, or else the first block. */
static uint32_t *find_blocks(const WeftActivity *activity, const int64_t *edges, uint32_t count)
{
    g_autofree int64_t *limits = g_new(int64_t, count);
    for (uint32_t i = 0; i < count; i++)
        limits[i] = change_after(activity, edges[i]);
    const WeftTimes later_firsts = {activity->firsts + 1, sizeof(int64_t),
                                    (MAX(activity->count, 1) - 1) / STRIDE};
    uint32_t *blocks = g_new0(uint32_t, count);
    weft_edges_place(later_firsts, limits, count, blocks);
    return blocks;
}

/* GCC drops a call to a function that only prefetches. */
static inline __attribute__((always_inline)) void prefetch_block(const WeftActivity *activity,
                                                                 uint32_t block)
{
    __builtin_prefetch(&activity->sweeps[block]);
    for (uint32_t i = 0; i < STRIDE; i += CHANGES_PER_CACHE_LINE)
        __builtin_prefetch(&activity->changes[MIN(block * STRIDE + i, activity->count)]);
}

/* Takes the sweep, which has seen `done` changes, through those up to and at `time`. */
static uint32_t sweep_to(const WeftActivity *activity, uint32_t block, int64_t time, uint32_t done,
                         Sweep *sweep)
{
    if (block * STRIDE > done) {
        *sweep = activity->sweeps[block];
        done = block * STRIDE;
    }
    const int64_t end = change_after(activity, time);
    for (; done < activity->count && activity->changes[done] < end; done++)
        apply(sweep, activity->changes[done]);
    advance(sweep, since_origin(activity, time));
    return done;
}

void weft_activity_columns(const WeftActivity *activity, const int64_t *edges, uint32_t count,
                           WeftActivityLevel *columns)
{
    g_autofree uint32_t *blocks = find_blocks(activity, edges, count + 1);
    Sweep sweep = {0};
    uint32_t done = sweep_to(activity, blocks[0], edges[0], 0, &sweep);
    for (uint32_t i = 0; i < count; i++) {
        const Sweep before = sweep;
        prefetch_block(activity, blocks[MIN(i + LOOKAHEAD_COLUMNS, count)]);
        done = sweep_to(activity, blocks[i + 1], edges[i + 1], done, &sweep);
        const int64_t length = edges[i + 1] - edges[i];
        double mean[KIND_COUNT];
        for (int kind = 0; kind < KIND_COUNT; kind++)
            mean[kind] = length > 0
                             ? (double)(sweep.area[kind] - before.area[kind]) / (double)length
                             : sweep.level[kind];
        columns[i] = (WeftActivityLevel){mean[RUNNING], mean[RUNNABLE], mean[LOCKED]};
    }
}
