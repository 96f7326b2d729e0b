#include "gui/timeline/lanes/series_lane.h"

#include "analysis/query/system/labels.h"
#include "gui/widgets/labels.h"

#include <math.h>

/* In logical pixels. */
#define ROW_HEIGHT 15
#define COUNTER_HEIGHT 19
#define QUEUE_HEIGHT 7
#define NARROWEST_LABEL 30
#define NARROWEST_VALUE 64

/* How far a queued span, and a counter's peak, fade into the background. */
#define PALENESS 0.6

static uint32_t count_full_rows(const WeftSeries *series)
{
    return weft_series_cell_rows(series) - series->has_queue;
}

static int row_height(const WeftSeries *series, uint32_t row)
{
    if (series->points)
        return COUNTER_HEIGHT;
    return row < count_full_rows(series) ? ROW_HEIGHT : QUEUE_HEIGHT;
}

int weft_series_lane_height(const WeftSeries *series)
{
    return (int)count_full_rows(series) * row_height(series, 0) + series->has_queue * QUEUE_HEIGHT;
}

/* The columns from `first` on that show the same span. */
static WeftSlice find_run(const WeftScene *scene, const WeftSeriesCell *cells, uint32_t first)
{
    WeftSlice run = {first, first + 1};
    while (run.end < scene->column_count &&
           (cells[run.end].span == cells[first].span || weft_scene_column_is_empty(scene, run.end)))
        run.end++;
    return run;
}

static uint32_t top_of(WeftSlice rows, float height)
{
    return rows.end - (uint32_t)ceilf(MIN(height, 1) * (float)(rows.end - rows.first));
}

static void render_row(WeftSeriesImage *image, uint32_t row)
{
    const WeftScene *scene = image->band.scene;
    const WeftSeries *series = image->series;
    const WeftSeriesCell *cells = image->cells + (size_t)row * scene->column_count;
    const uint32_t scale = (uint32_t)scene->scale;
    const uint32_t top = row * ROW_HEIGHT * scale;
    const WeftSlice rows = {top, top + (uint32_t)(row_height(series, row) - 1) * scale};
    const WeftColor background = scene->painter.background;
    for (WeftSlice run = {0}; run.end < scene->column_count;) {
        run = find_run(scene, cells, run.end);
        const WeftColor pure = weft_series_cell_color(scene->state->trace, series,
                                                      &cells[run.first], scene->painter.theme);
        const WeftColor pale = weft_color_mix(pure, background, PALENESS);
        const WeftColor color = row < count_full_rows(series) ? pure : pale;
        /* A gap tells a span from the next one of the same name. */
        const bool has_gap = cells[run.first].span && run.end - run.first > 3 * scale;
        for (uint32_t i = run.first; i < run.end - has_gap; i++) {
            if (scene->edges[i] >= scene->state->trace->range.to)
                break;
            const WeftSlice column = {i, i + 1};
            const uint32_t level = top_of(rows, has_gap ? 1 : cells[i].height);
            weft_band_fill(&image->band, column, (WeftSlice){level, rows.end}, color);
            weft_band_fill(&image->band, column, (WeftSlice){top_of(rows, cells[i].peak), level},
                           pale);
        }
    }
}

WeftSeriesImage weft_series_lane_render(const WeftScene *scene, const WeftSeries *series)
{
    WeftSeriesImage image = {weft_band_begin(scene, weft_series_lane_height(series)), series,
                             weft_series_cells(series, scene->edges, scene->column_count)};
    for (uint32_t row = 0; row < weft_series_cell_rows(series); row++)
        render_row(&image, row);
    weft_band_finish(&image.band);
    return image;
}

static void label_row(const WeftScene *scene, const WeftSeries *series, const WeftSeriesCell *cells,
                      double y)
{
    const WeftTrace *trace = scene->state->trace;
    for (WeftSlice run = {0}; run.end < scene->column_count;) {
        run = find_run(scene, cells, run.end);
        const WeftSeriesCell *cell = &cells[run.first];
        const WeftBox box = weft_scene_box(scene, run, y, ROW_HEIGHT - 1);
        if (cell->span && box.width >= NARROWEST_LABEL)
            weft_paint_text(&scene->painter, (WeftBox){box.x + 3, box.y, box.width - 5, box.height},
                            weft_series_span_name(trace, (WeftSpanRef){series, cell->span}),
                            WEFT_TEXT_SMALL,
                            weft_color_of_text_on(
                                weft_series_cell_color(trace, series, cell, scene->painter.theme)));
    }
}

/* Writes a counter's value wherever it holds for long enough. */
static void label_values(const WeftScene *scene, const WeftSeries *series)
{
    const WeftRange shown = weft_range_intersect(scene->axis.range, scene->state->trace->range);
    const int64_t step = weft_axis_resolution(scene->axis) * NARROWEST_VALUE;
    for (int64_t time = shown.from; time < shown.to;) {
        const WeftSlice slice = weft_series_slice(series, (WeftRange){time, time + 1});
        const WeftSeriesSpan held = weft_series_row(series, slice.first, shown);
        time = MAX(held.range.to, time + step);
        if (weft_range_length(held.range) < step || held.value == WEFT_VALUE_UNKNOWN)
            continue;
        const double left = weft_axis_x(scene->axis, held.range.from) + 3;
        weft_paint_text(
            &scene->painter,
            (WeftBox){left, 0, weft_axis_x(scene->axis, held.range.to) - left, COUNTER_HEIGHT},
            weft_series_format_value(series->kind, (double)held.value).text, WEFT_TEXT_SMALL,
            scene->painter.foreground);
    }
}

void weft_series_lane_paint(WeftSeriesImage *image)
{
    const WeftScene *scene = image->band.scene;
    weft_band_paint(&image->band, 0);
    for (uint32_t row = 0; row < count_full_rows(image->series); row++)
        label_row(scene, image->series, image->cells + (size_t)row * scene->column_count,
                  row * ROW_HEIGHT);
    if (image->series->points)
        label_values(scene, image->series);
    g_free(image->cells);
}

const WeftSeriesSpan *weft_series_lane_find(const WeftSeries *series, WeftRange pixel, double y)
{
    g_autofree WeftSeriesCell *cells =
        weft_series_cells(series, (const int64_t[]){pixel.from, pixel.to}, 1);
    return cells[MIN((uint32_t)(MAX(y, 0) / ROW_HEIGHT), weft_series_cell_rows(series) - 1)].span;
}

static void add_thread(GString *text, const char *lead, const WeftTrace *trace, uint32_t thread)
{
    g_autofree char *label = thread == WEFT_NONE ? NULL : weft_label_thread(trace, thread);
    if (label)
        g_string_append_printf(text, "\n%s %s", lead, label);
}

void weft_series_lane_describe(const WeftTrace *trace, WeftSpanRef found, WeftRange pixel,
                               GString *text)
{
    const WeftSeries *series = found.series;
    if (series->points) {
        const double mean = weft_series_mean(series, pixel);
        g_string_append_printf(text, "\n%s",
                               isnan(mean) ? "Not known"
                                           : weft_series_format_value(series->kind, mean).text);
        return;
    }
    if (!found.span)
        return;
    g_autofree char *what = weft_series_span_describe(found);
    g_string_append_printf(text, "\n%s", what);
    const bool has_device = weft_series_type(series->kind)->owner == WEFT_OWNER_DEVICE;
    add_thread(text, has_device ? "submitted by" : "in the time of", trace, found.span->thread);
    add_thread(text, "ends a wait of", trace, found.span->waiter);
    const WeftSlice slice = weft_series_slice(series, pixel);
    if (series->row_count == 1 && slice.end - slice.first > 1)
        g_string_append_printf(
            text, "\n\nThis pixel holds %s of them, which take %s of it",
            weft_format_count(slice.end - slice.first).text,
            weft_format_whole_percent(weft_series_covered(series, pixel), weft_range_length(pixel))
                .text);
}
