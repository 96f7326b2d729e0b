/* Changes spans of a finished track, splitting the intervals at their edges. */
#pragma once

#include "analysis/import/machine/state.h"

typedef enum {
    EDIT_UNKNOWN,   /* every state becomes unknown */
    EDIT_LOST,      /* every state but running does: a run is vouched for by its own CPU's events */
    EDIT_THROTTLED, /* runnable time gets its reason */
} TrackEdit;

/* `ranges` ascend and do not overlap. */
void weft_edit_thread(WeftThread *thread, const WeftRange *ranges, uint32_t count, TrackEdit edit);

/* Sorts an array of ThreadSpan, and edits each one's thread. */
void weft_edit_threads(WeftTrace *trace, GArray *spans, TrackEdit edit);

/* Makes these ranges of a CPU's track unknown. */
void weft_edit_cpu(WeftCpuTrack *track, const WeftRange *ranges, uint32_t count);
