/* The exact time in each state for a row of adjoining ranges, such as the pixels of a lane. */
#pragma once

#include "analysis/model/track.h"

/* Fills `count` columns, of which column i lasts from edges[i] to edges[i + 1]. */
void weft_track_columns(const WeftTrack *track, const int64_t *edges, uint32_t count,
                        WeftShares *columns);
