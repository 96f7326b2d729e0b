#include "analysis/model/index/track_columns.h"

#include "analysis/model/index/sums.h"

static inline uint32_t kind_of(const void *source, uint32_t interval)
{
    const WeftTrack *track = source;
    return track->kinds->index_of[track->state[interval]][track->reason[interval]];
}

static inline void prefetch_kind(const void *source, uint32_t interval)
{
    const WeftTrack *track = source;
    __builtin_prefetch(track->state + interval);
    __builtin_prefetch(track->reason + interval);
}

static inline WeftIntervals intervals_of(const WeftTrack *track)
{
    return (WeftIntervals){&track->starts, track->count, track, kind_of, prefetch_kind};
}

static WeftTrackKinds *list_kinds(const WeftTrack *track)
{
    bool occurs[WEFT_STATE_COUNT][WEFT_REASON_COUNT] = {{false}};
    for (uint32_t i = 0; i < track->count; i++)
        occurs[track->state[i]][track->reason[i]] = true;

    WeftTrackKinds *kinds = g_malloc0(sizeof *kinds + sizeof *kinds->items * WEFT_SUMS_MOST_KINDS);
    for (uint8_t state = 0; state < (uint8_t)WEFT_STATE_COUNT; state++) {
        for (uint8_t reason = 0; reason < (uint8_t)WEFT_REASON_COUNT; reason++) {
            if (!occurs[state][reason])
                continue;
            kinds->index_of[state][reason] = (uint8_t)kinds->count;
            kinds->items[kinds->count++] = (WeftTrackKind){state, reason};
        }
    }
    return g_realloc(kinds, sizeof *kinds + sizeof *kinds->items * kinds->count);
}

void weft_track_index(WeftTrack *track, WeftStride stride)
{
    g_free(track->kinds);
    g_free(track->sums);
    track->kinds = list_kinds(track);
    track->sums = weft_sums_create(intervals_of(track), track->kinds->count, stride);
}

/* With `rounded`, the edges may move by up to `slack`. */
static void count_kinds(const WeftTrack *track, const int64_t *edges, uint32_t count, int64_t slack,
                        int64_t *rounded, int64_t *times)
{
    uint32_t nearest[WEFT_SUMS_MOST_COLUMNS + 1];
    for (uint32_t first = 0; track->count > 0 && first < count; first += WEFT_SUMS_MOST_COLUMNS) {
        const uint32_t batch = MIN(count - first, WEFT_SUMS_MOST_COLUMNS);
        weft_sums_find_nearest(track->sums, edges + first, batch + 1, nearest);
        if (rounded)
            weft_sums_round(track->sums, nearest, slack, edges + first, batch + 1, rounded + first);
        weft_sums_columns(track->sums, intervals_of(track), (rounded ? rounded : edges) + first,
                          nearest, batch, times + (size_t)first * track->kinds->count, NULL);
    }
}

void weft_track_kind_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                             int64_t *times)
{
    count_kinds(track, edges, count, 0, NULL, times);
}

void weft_track_rounded_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                                int64_t slack, int64_t *rounded, int64_t *times)
{
    count_kinds(track, edges, count, slack, rounded, times);
}

void weft_track_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                        WeftShares *columns)
{
    const WeftTrackKinds *kinds = track->kinds;
    int64_t times[2 * WEFT_SUMS_MOST_KINDS];
    for (uint32_t first = 0, batch = 0; first < count; first += batch) {
        batch = MIN(count - first, (uint32_t)G_N_ELEMENTS(times) / MAX(kinds->count, 1));
        weft_track_kind_columns(track, edges + first, batch, times);
        const int64_t *time = times;
        for (WeftShares *column = columns + first; column < columns + first + batch; column++) {
            *column = (WeftShares){0};
            for (uint32_t kind = 0; kind < kinds->count; kind++, time++) {
                column->state[kinds->items[kind].state] += *time;
                column->reason[kinds->items[kind].reason] += *time;
            }
        }
    }
}
