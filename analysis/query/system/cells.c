#include "analysis/query/system/cells.h"

#include "analysis/model/index/search.h"
#include "analysis/query/system/labels.h"

#include <math.h>

/* Deeper spans are drawn in the last of these rows. */
#define MOST_ROWS 4U

/* Visiting this many spans or points takes about a millisecond. With more, only totals are used. */
#define MOST_TO_VISIT 50000U

/* A span that starts this many after the view's last is taken not to have been queued in it. */
#define MOST_QUEUED 1024U

/* Of a cell's height, so that a short span and a low value can be seen. */
#define LOWEST_SPAN 0.3F
#define LOWEST_VALUE 0.06F

/* How far a pale series fades towards the colour of a sleeping thread. */
#define PALENESS 0.6

uint32_t weft_series_cell_rows(const WeftSeries *series)
{
    return MIN(series->row_count, MOST_ROWS) + series->has_queue;
}

static float height_of_value(const WeftSeries *series, double value)
{
    const double floor = (double)MIN(series->least, 0);
    const double share = (value - floor) / MAX((double)series->most - floor, 1);
    return LOWEST_VALUE + (1 - LOWEST_VALUE) * (float)CLAMP(share, 0, 1);
}

static void fill_counter(const WeftSeries *series, const int64_t *edges, uint32_t count,
                         bool has_peaks, WeftSeriesCell *cells)
{
    for (uint32_t i = 0; i < count; i++) {
        const WeftRange column = {edges[i], edges[i + 1]};
        const double mean = weft_series_mean(series, column);
        if (isnan(mean))
            continue;
        double peak = mean;
        const WeftSlice slice = has_peaks ? weft_series_slice(series, column) : (WeftSlice){0, 0};
        for (uint32_t k = slice.first; k < slice.end; k++)
            peak = MAX(peak, (double)series->points[k].value);
        cells[i] =
            (WeftSeriesCell){NULL, height_of_value(series, mean), height_of_value(series, peak)};
    }
}

static void cover(WeftSeriesCell *cell, int64_t time, WeftRange column)
{
    const float share = (float)time / (float)MAX(weft_range_length(column), 1);
    cell->height = MIN(MAX(cell->height, LOWEST_SPAN) + (1 - LOWEST_SPAN) * share, 1);
}

static void add_span(const WeftSeriesSpan *span, WeftRange range, const int64_t *edges,
                     uint32_t count, WeftSeriesCell *row)
{
    for (uint32_t i = WEFT_BISECT(k, count, edges[k + 1] <= range.from);
         i < count && edges[i] < MAX(range.to, range.from + 1); i++) {
        const WeftRange column = {edges[i], edges[i + 1]};
        cover(&row[i],
              weft_range_length(range) > 0 ? weft_range_length(weft_range_intersect(range, column))
                                           : weft_range_length(column),
              column);
        if (!row[i].span || weft_range_length(span->range) > weft_range_length(row[i].span->range))
            row[i].span = span;
    }
}

static void fill_spans(const WeftSeries *series, WeftSlice slice, const int64_t *edges,
                       uint32_t count, WeftSeriesCell *cells)
{
    WeftSeriesCell *queue = cells + (size_t)MIN(series->row_count, MOST_ROWS) * count;
    const uint32_t end = MIN(series->count, slice.end + (series->has_queue ? MOST_QUEUED : 0));
    for (const WeftSeriesSpan *span = series->spans + slice.first; span < series->spans + end;
         span++) {
        add_span(span, span->range, edges, count,
                 cells + (size_t)MIN(span->row, MOST_ROWS - 1) * count);
        if (span->queued < span->range.from)
            add_span(span, (WeftRange){span->queued, span->range.from}, edges, count, queue);
    }
}

WeftSeriesCell *weft_series_cells(const WeftSeries *series, const int64_t *edges, uint32_t count)
{
    WeftSeriesCell *cells = g_new0(WeftSeriesCell, (size_t)weft_series_cell_rows(series) * count);
    const WeftSlice slice = weft_series_slice(series, (WeftRange){edges[0], edges[count]});
    const bool are_few = slice.end - slice.first <= MOST_TO_VISIT;
    if (series->points) {
        fill_counter(series, edges, count, are_few, cells);
    } else if (are_few) {
        fill_spans(series, slice, edges, count, cells);
    } else {
        for (uint32_t i = 0; i < count; i++) {
            const WeftRange column = {edges[i], edges[i + 1]};
            const WeftSlice inside = weft_series_slice(series, column);
            if (inside.end > inside.first)
                cover(&cells[i], weft_series_covered(series, column), column);
        }
    }
    return cells;
}

WeftColor weft_series_cell_color(const WeftTrace *trace, const WeftSeries *series,
                                 const WeftSeriesCell *cell, WeftTheme theme)
{
    const uint32_t flags = weft_series_type(series->kind)->flags;
    const WeftColor color =
        cell->span && !(flags & WEFT_SERIES_IS_INSTANT)
            ? weft_color_of_name(weft_series_span_name(trace, (WeftSpanRef){series, cell->span}),
                                 theme)
            : weft_color_of_series(0, theme);
    return flags & (WEFT_SERIES_IS_PALE | WEFT_SERIES_IS_COUNTER)
               ? weft_color_mix(color, weft_color_of_reason(WEFT_REASON_UNKNOWN, theme), PALENESS)
               : color;
}
