/* A series as a grid of cells, for the viewer and the pictures to draw. */
#pragma once

#include "analysis/query/profile/palette.h"

typedef struct {
    /* The longest span in the cell. NULL with none, or if the view has too many to look at. */
    const WeftSeriesSpan *span;
    /* How much of the cell to fill, from 0 to 1. It is 0 only if there is nothing to show. */
    float height;
    float peak; /* the same for a counter's highest value in the cell, where `height` is its mean */
} WeftSeriesCell;

/* Overlapping spans have a few rows. If any span was queued, a last row has those that wait. */
uint32_t weft_series_cell_rows(const WeftSeries *series);

/* Returns the cells by row and then by column, of which column i lasts from edges[i] to
 * edges[i + 1]. The time that it takes is bounded whatever the size of the series. */
WeftSeriesCell *weft_series_cells(const WeftSeries *series, const int64_t *edges, uint32_t count);

WeftColor weft_series_cell_color(const WeftTrace *trace, const WeftSeries *series,
                                 const WeftSeriesCell *cell, WeftTheme theme);
