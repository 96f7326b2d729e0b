/* The lane of any series: spans in rows by their overlap, or a counter as an area. */
#pragma once

#include "analysis/query/system/cells.h"
#include "gui/timeline/lanes/band.h"

typedef struct {
    WeftBand band;
    const WeftSeries *series;
    WeftSeriesCell *cells;
} WeftSeriesImage;

int weft_series_lane_height(const WeftSeries *series);

/* The first may run on any thread. The second draws the image, and frees it. */
WeftSeriesImage weft_series_lane_render(const WeftScene *scene, const WeftSeries *series);
void weft_series_lane_paint(WeftSeriesImage *image);

/* The longest span in `pixel`, in the row at the height `y`; or NULL. */
const WeftSeriesSpan *weft_series_lane_find(const WeftSeries *series, WeftRange pixel, double y);

/* Appends lines on what the series holds in `pixel`, where its span may be NULL. */
void weft_series_lane_describe(const WeftTrace *trace, WeftSpanRef found, WeftRange pixel,
                               GString *text);
