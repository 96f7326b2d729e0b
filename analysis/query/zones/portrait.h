/* One zone beside the others of its name. */
#pragma once

#include "analysis/query/zones/account.h"

typedef struct {
    const WeftZone *zone;
    const WeftZone *parent;   /* the zone around it, or NULL */
    uint64_t count;           /* of that name in its process, with those that are cut */
    WeftDistribution lengths; /* of the whole ones */
    const WeftZone *slowest;  /* NULL if none is slow */
    bool is_slow;
    WeftZoneExplanation explanation; /* if it is slow */
} WeftZonePortrait;

/* The innermost zone or frame of a thread that lasts for exactly this range; or NULL. */
const WeftZone *weft_zone_find(const WeftTrace *trace, uint32_t thread, WeftRange range);
/* The same among all of a scope's threads. */
const WeftZone *weft_scope_find_zone(const WeftScope *scope);

/* A thread's innermost zone that holds all of `range` and is longer, or else its frame; or NULL. */
const WeftZone *weft_zone_around(const WeftTrace *trace, uint32_t thread, WeftRange range);

void weft_zone_portray(const WeftTrace *trace, const WeftZone *zone, WeftZonePortrait *portrait);
