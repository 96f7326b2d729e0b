#include "analysis/model/track_columns.h"

#include "analysis/model/search.h"

#include <glib.h>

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
