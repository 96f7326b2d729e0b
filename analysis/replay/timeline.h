/* A replay as a trace, so that whatever draws a recording can draw it. */
#pragma once

#include "analysis/replay/replay.h"

/* The replay is scaled to fill `range`. The result has the threads, stacks and locks of the graph's
 * trace, by the same indexes, and that trace must outlive it. It does not say who ran on which CPU.
 */
WeftTrace *weft_replayed_trace_create(const WeftGraph *graph, const WeftReplayOptions *options,
                                      WeftRange range);
void weft_replayed_trace_destroy(WeftTrace *trace);
