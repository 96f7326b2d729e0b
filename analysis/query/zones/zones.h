/* The zones and frames of a scope, by name. */
#pragma once

#include "analysis/query/distribution.h"
#include "analysis/query/scope.h"

/* A zone is slow if it takes this many times the median of its name. A frame loop that keeps a
 * steady rate stays well below that. */
#define WEFT_SLOW_FACTOR 1.2

/* A zone counts if it starts within the range. */
typedef struct {
    uint32_t name;
    bool is_frame;
    uint64_t count;           /* with those that are cut */
    WeftDistribution lengths; /* of the whole ones */
    GPtrArray *slow;          /* const WeftZone *, slowest first */
    GPtrArray *typical;       /* some whose lengths lie around the median; none if all are cut */
} WeftZoneGroup;

static inline bool weft_zone_group_is_slow(const WeftZoneGroup *group, const WeftZone *zone)
{
    return (double)weft_range_length(zone->range) >
           (double)group->lengths.median * WEFT_SLOW_FACTOR;
}

/* WeftZoneGroup rows: frames first, then by total time. Unreferencing the array frees them. */
GArray *weft_scope_zones(const WeftScope *scope);

/* The group that a zone belongs to, or NULL. */
const WeftZoneGroup *weft_zone_groups_find(const GArray *groups, const WeftZone *zone);
