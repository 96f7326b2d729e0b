/* Changes stretches of a finished track, splitting the intervals at their edges. */
#pragma once

#include "analysis/import/machine/state.h"

typedef enum {
    PAINT_UNKNOWN, /* every state becomes unknown */
    PAINT_LOST,    /* every state but running does: a run is vouched for by its own CPU's events */
    PAINT_THROTTLED, /* runnable time gets its reason */
} Paint;

/* `ranges` ascend and do not overlap. */
void weft_repaint_thread(WeftThread *thread, const WeftRange *ranges, uint32_t count, Paint paint);

/* Sorts an array of Stretch, and repaints each one's thread. */
void weft_repaint_stretches(WeftTrace *trace, GArray *stretches, Paint paint);

/* Makes these ranges of a CPU's track unknown. */
void weft_repaint_cpu(WeftCpuTrack *track, const WeftRange *ranges, uint32_t count);

/* Appends a range to an array of ascending ones, joining it to the last if they touch. */
void weft_ranges_append(GArray *ranges, WeftRange range);
