/* The tracepoints and switch records of a perf.data file, as scheduler events and raw events. */
#pragma once

#include "analysis/import/perf/data_file.h"

/* Decodes a tracepoint's sample or a switch record. A sample's body must have been parsed. */
WeftDecoded weft_perf_event_decode(const WeftPerfFile *file, const WeftPerfRecord *record,
                                   WeftSchedEvent *event);

/* Makes `file`, which it takes, the raw-event index of its first `count` entries. Each of those
 * must be such an event. */
WeftEvents *weft_perf_data_events_create(WeftPerfFile *file, guint count);
