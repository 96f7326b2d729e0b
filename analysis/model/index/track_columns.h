/* The exact time in each state for a row of adjoining ranges, such as the pixels of a lane. In each
 * function, column i lasts from edges[i] to edges[i + 1]. The cost of a column does not depend on
 * the number of intervals in it. */
#pragma once

#include "analysis/model/track.h"

typedef struct {
    uint8_t state;  /* WeftState */
    uint8_t reason; /* WeftReason */
} WeftTrackKind;

/* The pairs of a state and a reason that occur in a track. Most tracks have only a few. */
struct WeftTrackKinds {
    uint32_t count;
    uint8_t index_of[WEFT_STATE_COUNT][WEFT_REASON_COUNT];
    WeftTrackKind items[];
};

/* For importers: builds the track's kinds and sums once its intervals are final. */
void weft_track_index(WeftTrack *track, WeftStride stride);

void weft_track_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                        WeftShares *columns);

/* The same in less room: `times` is by column, then by the track's kinds. */
void weft_track_kind_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                             int64_t *times);

/* The same for columns whose edges have moved by at most `slack`, to where the totals are at hand.
 * `rounded` gets those count + 1 edges. Among many intervals this is much faster, since it reads
 * none of them. The track must have an interval, and no column may be shorter than twice `slack`.
 */
void weft_track_rounded_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                                int64_t slack, int64_t *rounded, int64_t *times);
