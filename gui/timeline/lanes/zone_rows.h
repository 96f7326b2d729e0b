/* The rows under a thread's states: its frames, its nested zones, and its counters. */
#pragma once

#include "gui/timeline/scene.h"

/* 0 for a thread with none. */
int weft_zone_rows_height(const WeftTrace *trace, uint32_t thread);

void weft_zone_rows_paint(const WeftScene *scene, uint32_t thread, double y);

/* What lies in a pixel. At most one is not NULL. */
typedef struct {
    const WeftZone *zone;
    const WeftCounter *counter;
} WeftZoneHit;

/* `y` counts from the top of the rows. */
WeftZoneHit weft_zone_rows_find(const WeftTrace *trace, uint32_t thread, WeftRange pixel, double y);

/* Adds a line on it, if it is anything. */
void weft_zone_hit_describe(const WeftTrace *trace, WeftZoneHit hit, int64_t time, GString *text);

/* The longest of a row's zones in `range`, or NULL. Of very many it looks at `most`. */
const WeftZone *weft_zone_row_longest(const WeftZoneRow *row, WeftRange range, uint32_t most);
