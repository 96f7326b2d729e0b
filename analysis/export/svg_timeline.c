/* Thread lanes, in which each pixel column is divided among the states by their shares of it. */
#include "analysis/export/svg.h"

#include "analysis/export/report/lanes.h"
#include "analysis/export/report/text/strip.h"
#include "analysis/query/profile/units.h"
#include "analysis/query/system/totals.h"

#include <math.h>
#include <string.h>

enum {
    LANE_HEIGHT = 20,
    LANE_PITCH = 24,
    BASELINE = 14,
    LEFT = 200,
    COLUMNS = WEFT_SVG_WIDTH - WEFT_SVG_MARGIN - LEFT,
    MAX_TICKS = 10,
    SWATCH = 12,
    LEGEND_PITCH = 196,
    LEGEND_COLUMNS = WEFT_SVG_WIDTH / LEGEND_PITCH,
};

#define TEXT_COLOR 0x303030

/* The height at which each band ends. */
typedef struct {
    uint8_t top[WEFT_BAND_COUNT];
} Column;

WeftBand weft_band_of(const WeftShares *shares, int band)
{
    const WeftTheme theme = WEFT_THEME_LIGHT;
    if (band == WEFT_BAND_RUNNING)
        return (WeftBand){shares->state[WEFT_STATE_RUNNING],
                          weft_color_of_state(WEFT_STATE_RUNNING, theme), "running"};
    if (band == WEFT_BAND_RUNNABLE)
        return (WeftBand){weft_shares_runnable(shares) - shares->reason[WEFT_REASON_THROTTLED],
                          weft_color_of_state(WEFT_STATE_WOKEN, theme), "waiting for a CPU"};
    if (band == WEFT_BAND_UNKNOWN)
        return (WeftBand){shares->state[WEFT_STATE_UNKNOWN],
                          weft_color_of_state(WEFT_STATE_UNKNOWN, theme), "unknown state"};
    const WeftReason reason = (WeftReason)(band - WEFT_BAND_FIRST_REASON);
    return (WeftBand){reason == WEFT_REASON_NONE ? 0 : shares->reason[reason],
                      weft_color_of_reason(reason, theme),
                      reason == WEFT_REASON_UNKNOWN ? "blocked" : weft_reason_label(reason)};
}

static Column divide(const WeftShares *shares, int64_t column_time)
{
    /* A lane of several threads is full wherever they add up to at least one. */
    const int64_t whole = MAX(MAX(weft_shares_total(shares), column_time), 1);
    Column column;
    int64_t below = 0;
    for (int band = 0; band < WEFT_BAND_COUNT; band++) {
        below += weft_band_of(shares, band).time;
        column.top[band] = (uint8_t)lround(LANE_HEIGHT * (double)below / (double)whole);
    }
    return column;
}

static void put_band(const Column *columns, int band, WeftColor color, int bottom, FILE *out)
{
    fprintf(out, "<path fill=\"#%06x\" d=\"", color);
    for (int x = 0, end; x < COLUMNS; x = end) {
        const int high = columns[x].top[band], low = band ? columns[x].top[band - 1] : 0;
        for (end = x + 1; end < COLUMNS && columns[end].top[band] == high &&
                          (band == 0 || columns[end].top[band - 1] == low);)
            end++;
        if (high > low)
            fprintf(out, "M%d %dh%dv%dh-%dz", LEFT + x, bottom - high, end - x, high - low,
                    end - x);
    }
    fputs("\"/>\n", out);
}

static void put_lane(const WeftScope *scope, const WeftReportLane *lane, int y, FILE *out)
{
    g_autofree int64_t *edges = weft_strip_edges(scope->range, COLUMNS);
    g_autofree WeftShares *shares =
        weft_strip_sum_columns(scope->trace, lane->threads, edges, COLUMNS);
    g_autofree Column *columns = g_new(Column, COLUMNS);
    for (int x = 0; x < COLUMNS; x++)
        columns[x] = divide(&shares[x], edges[x + 1] - edges[x]);

    const WeftThread *first = &scope->trace->threads[g_array_index(lane->threads, uint32_t, 0)];
    g_autofree char *label = lane->threads->len == 1
                                 ? g_strdup_printf("%s %d", lane->name, first->tid)
                                 : g_strdup(lane->name);
    fputs("<g><title>", out);
    weft_svg_put_text(label, out);
    for (int i = 0; i < WEFT_BAND_COUNT; i++) {
        const WeftBand band = weft_band_of(&lane->shares, i);
        if (band.time > 0)
            fprintf(out, "\n%s: %s", band.label, weft_format_duration(band.time).text);
    }
    fputs("</title>", out);
    weft_svg_put_label(label, WEFT_SVG_MARGIN, y + BASELINE, LEFT - 2 * WEFT_SVG_MARGIN, TEXT_COLOR,
                       out);
    for (int i = 0; i < WEFT_BAND_COUNT; i++) {
        const WeftBand band = weft_band_of(&lane->shares, i);
        if (band.time > 0)
            put_band(columns, i, band.color, y + LANE_HEIGHT, out);
    }
    fputs("</g>\n", out);
}

/* The smallest of 1, 2, 5, 10, 20 and so on that gives few enough ticks. */
static int64_t choose_step(int64_t length)
{
    for (int64_t decade = 1;; decade *= 10)
        for (const char *factor = "\1\2\5"; *factor; factor++)
            if (length / (decade * *factor) < MAX_TICKS)
                return decade * *factor;
}

static void put_ruler(const WeftScope *scope, int bottom, FILE *out)
{
    const int64_t length = weft_range_length(scope->range);
    const int64_t step = choose_step(length);
    const int64_t start = scope->range.from - scope->trace->range.from;
    for (int64_t offset = (step - start % step) % step; offset < length; offset += step) {
        const int x = LEFT + (int)lround(COLUMNS * (double)offset / (double)length);
        const WeftFigure label = weft_format_seconds(start + offset, step);
        fprintf(out, "<path stroke=\"#c0c0c0\" d=\"M%d.5 %dV%d\"/>", x, WEFT_SVG_TOP, bottom);
        if (x + (int)(strlen(label.text) + 1) * WEFT_SVG_CHARACTER_WIDTH < WEFT_SVG_WIDTH)
            weft_svg_put_label(label.text, x + 4, WEFT_SVG_TOP + SWATCH, COLUMNS, TEXT_COLOR, out);
    }
    fputc('\n', out);
}

static GArray *list_bands(const WeftScope *scope)
{
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    GArray *bands = g_array_new(FALSE, FALSE, sizeof(WeftBand));
    for (int i = 0; i < WEFT_BAND_COUNT; i++) {
        const WeftBand band = weft_band_of(&shares, i);
        if (band.time > 0)
            g_array_append_val(bands, band);
    }
    return bands;
}

static void put_legend(const GArray *bands, int top, FILE *out)
{
    for (int i = 0; i < (int)bands->len; i++) {
        const WeftBand *band = &g_array_index(bands, WeftBand, i);
        const int x = WEFT_SVG_MARGIN + i % LEGEND_COLUMNS * LEGEND_PITCH;
        const int y = top + i / LEGEND_COLUMNS * LANE_PITCH;
        fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>", x,
                y + BASELINE - SWATCH + 2, SWATCH, SWATCH, band->color);
        weft_svg_put_label(band->label, x + SWATCH + 4, y + BASELINE, LEGEND_PITCH - SWATCH - 4,
                           TEXT_COLOR, out);
    }
}

void weft_svg_write_timeline(const WeftScope *scope, const char *title, FILE *out)
{
    g_autoptr(GArray) lanes = weft_report_lanes_create(scope, WEFT_SVG_MOST_LANES);
    g_autoptr(GArray) bands = list_bands(scope);
    const int top = WEFT_SVG_TOP + LANE_HEIGHT;
    const int series_top = top + (int)lanes->len * LANE_PITCH;
    g_autoptr(GPtrArray) series = weft_scope_series(scope);
    const int bottom = series_top + weft_svg_series_height(series);
    const int legend_rows = ((int)bands->len + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS;
    weft_svg_open(title, bottom + legend_rows * LANE_PITCH + 2 * WEFT_SVG_MARGIN, out);
    put_ruler(scope, bottom, out);
    for (guint i = 0; i < lanes->len; i++)
        put_lane(scope, &g_array_index(lanes, WeftReportLane, i), top + (int)i * LANE_PITCH, out);
    weft_svg_put_series(scope, series, LEFT, series_top, out);
    put_legend(bands, bottom + WEFT_SVG_MARGIN, out);
    fputs("\n</svg>\n", out);
}
