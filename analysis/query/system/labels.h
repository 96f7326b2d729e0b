/* The words for series and their spans, the same in every output. The caller frees each string. */
#pragma once

#include "analysis/model/trace.h"
#include "analysis/query/profile/units.h"

/* "CPU 2 softirqs", "nvme0n1 queue depth" */
char *weft_series_title(const WeftTrace *trace, const WeftSeries *series);

/* Its name, or else that of its thread, or else what it is: "GPU job". Not to be freed. */
const char *weft_series_span_name(const WeftTrace *trace, WeftSpanRef reference);

/* "Block request: write of 4.10 kB on vda, 120 us, after 15.0 us in the queue" */
char *weft_series_span_describe(WeftSpanRef reference);

/* In the unit that suits it: "2.40 GHz", "3", or "-" for NAN. */
WeftFigure weft_series_format_value(WeftSeriesKind kind, double value);
