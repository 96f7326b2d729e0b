/* What a CPU did in each pixel column. */
#pragma once

#include "analysis/model/cpu_track.h"

typedef struct {
    WeftCpuShares shares;
    uint32_t thread; /* the one that ran longest; WEFT_NONE if none did, or too many to name one */
} WeftCpuColumn;

/* Column i lasts from edges[i] to edges[i + 1]. `is_target` is what the track was indexed with. The
 * cost does not depend on the number of intervals. */
void weft_cpu_columns(const WeftCpuTrack *track, const bool *is_target, const int64_t *edges,
                      uint32_t count, WeftCpuColumn *columns);
