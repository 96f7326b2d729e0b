/* The lanes of CPUs and devices, under those of the threads. */
#include "analysis/export/svg.h"

#include "analysis/export/report/text/strip.h"
#include "analysis/query/system/cells.h"
#include "analysis/query/system/labels.h"

#include <math.h>

enum {
    MOST_SERIES = 64, /* the rest are only counted */
    ROW_HEIGHT = 14,
    ROW_PITCH = 16,
    BASELINE = 11,
    LABEL_COLOR = 0x303030,
};

int weft_svg_series_height(const GPtrArray *series)
{
    uint32_t rows = series->len > MOST_SERIES;
    for (guint i = 0; i < MIN(series->len, MOST_SERIES); i++)
        rows += weft_series_cell_rows(series->pdata[i]);
    return (int)rows * ROW_PITCH;
}

typedef struct {
    WeftColor color;
    int height;
} Bar;

static Bar bar_of(const WeftTrace *trace, const WeftSeries *series, const WeftSeriesCell *cell)
{
    return (Bar){weft_series_cell_color(trace, series, cell, WEFT_THEME_LIGHT),
                 (int)ceilf(cell->height * ROW_HEIGHT)};
}

static void put_row(const WeftTrace *trace, const WeftSeries *series, const WeftSeriesCell *cells,
                    int left, int bottom, FILE *out)
{
    const int columns = WEFT_SVG_WIDTH - WEFT_SVG_MARGIN - left;
    for (int x = 0, end = 0; x < columns; x = end) {
        const Bar bar = bar_of(trace, series, &cells[x]);
        for (end = x + 1; end < columns; end++) {
            const Bar next = bar_of(trace, series, &cells[end]);
            if (next.color != bar.color || next.height != bar.height)
                break;
        }
        if (bar.height > 0)
            fprintf(out, "<path fill=\"#%06x\" d=\"M%d %dh%dv-%dh-%dz\"/>", bar.color, left + x,
                    bottom, end - x, bar.height, end - x);
    }
}

void weft_svg_put_series(const WeftScope *scope, const GPtrArray *series, int left, int top,
                         FILE *out)
{
    const int columns = WEFT_SVG_WIDTH - WEFT_SVG_MARGIN - left;
    const int label_width = left - 2 * WEFT_SVG_MARGIN;
    g_autofree int64_t *edges = weft_strip_edges(scope->range, (uint32_t)columns);
    for (guint i = 0; i < MIN(series->len, MOST_SERIES); i++) {
        const WeftSeries *one = series->pdata[i];
        g_autofree char *title = weft_series_title(scope->trace, one);
        g_autofree WeftSeriesCell *cells = weft_series_cells(one, edges, (uint32_t)columns);
        const uint32_t rows = weft_series_cell_rows(one);
        weft_svg_put_label(title, WEFT_SVG_MARGIN, top + BASELINE, label_width, LABEL_COLOR, out);
        for (uint32_t row = 0; row < rows; row++, top += ROW_PITCH) {
            const bool is_queue = one->has_queue && row + 1 == rows;
            fprintf(out, "<g%s><title>", is_queue ? " opacity=\"0.4\"" : "");
            weft_svg_put_text(title, out);
            fprintf(out, "%s</title>", is_queue ? ", queued" : "");
            put_row(scope->trace, one, cells + (size_t)row * (size_t)columns, left,
                    top + ROW_HEIGHT, out);
            fputs("</g>\n", out);
        }
    }
    if (series->len > MOST_SERIES) {
        g_autofree char *rest = g_strdup_printf("and %u more", series->len - MOST_SERIES);
        weft_svg_put_label(rest, WEFT_SVG_MARGIN, top + BASELINE, label_width, LABEL_COLOR, out);
    }
}
