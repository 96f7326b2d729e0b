#include "gui/timeline/lanes/zone_rows.h"

#include "analysis/query/profile/units.h"
#include "gui/timeline/lanes/band.h"

#include <inttypes.h>

#define ROW_HEIGHT 16
#define NARROWEST_LABEL 30
#define NAME_INDENT 42
#define MOST_ZONE_ROWS 8U
#define MOST_COUNTERS 4U

/* A column shows the longest of at most this many zones, and the largest of as many values. */
#define MOST_TO_WEIGH 32U

typedef struct {
    WeftSlice zones;
    const WeftCounter *counters[MOST_COUNTERS];
    uint32_t counter_count;
} Rows;

static Rows list_rows(const WeftTrace *trace, uint32_t thread)
{
    Rows rows = {.zones = weft_zones_thread_rows(&trace->zones, thread)};
    rows.zones.end = MIN(rows.zones.end, rows.zones.first + MOST_ZONE_ROWS);
    for (guint i = 0; i < trace->zones.counters->len && rows.counter_count < MOST_COUNTERS; i++) {
        const WeftCounter *counter = &g_array_index(trace->zones.counters, WeftCounter, i);
        if (counter->thread == thread)
            rows.counters[rows.counter_count++] = counter;
    }
    return rows;
}

int weft_zone_rows_height(const WeftTrace *trace, uint32_t thread)
{
    const Rows rows = list_rows(trace, thread);
    return (int)(rows.zones.end - rows.zones.first + rows.counter_count) * ROW_HEIGHT;
}

const WeftZone *weft_zone_row_longest(const WeftZoneRow *row, WeftRange range, uint32_t most)
{
    const WeftSlice slice = weft_zone_row_slice(row, range);
    const WeftZone *longest = NULL;
    for (uint32_t i = slice.first; i < slice.end && i - slice.first < most; i++) {
        if (!longest || weft_range_length(row->zones[i].range) > weft_range_length(longest->range))
            longest = &row->zones[i];
    }
    return longest;
}

static WeftColor color_of(const WeftScene *scene, const WeftZone *zone)
{
    const WeftPainter *painter = &scene->painter;
    if (zone->is_frame)
        return weft_color_mix(painter->background, painter->dim, 0.35);
    const WeftColor color = weft_color_of_name(
        weft_zones_name(&scene->state->trace->zones, zone->name), painter->theme);
    return zone->is_cut ? weft_band_fade(scene, color) : color;
}

static void paint_label(const WeftScene *scene, const WeftZone *zone, WeftSlice columns, double y)
{
    const WeftBox box = weft_scene_box(scene, columns, y, ROW_HEIGHT - 1);
    g_autofree char *label = g_strdup_printf(
        "%s  %s", weft_zones_name(&scene->state->trace->zones, zone->name),
        zone->is_cut ? "unfinished" : weft_format_duration(weft_range_length(zone->range)).text);
    weft_paint_text(&scene->painter, (WeftBox){box.x + 3, box.y, box.width - 5, box.height}, label,
                    WEFT_TEXT_SMALL, weft_color_of_text_on(color_of(scene, zone)));
}

/* The columns from `first` on that show the same zone. */
static WeftSlice find_run(const WeftScene *scene, const WeftZone *const *shown, uint32_t first)
{
    WeftSlice run = {first, first + 1};
    while (run.end < scene->column_count && shown[run.end] == shown[first])
        run.end++;
    return run;
}

static void paint_zones(const WeftScene *scene, const WeftZoneRow *row, double y)
{
    const uint32_t scale = (uint32_t)scene->scale;
    g_autofree const WeftZone **shown = g_new0(const WeftZone *, scene->column_count);
    for (uint32_t i = 0; i < scene->column_count; i++) {
        const WeftRange column = {scene->edges[i], scene->edges[i + 1]};
        shown[i] = i > 0 && weft_scene_column_is_empty(scene, i)
                       ? shown[i - 1]
                       : weft_zone_row_longest(row, column, MOST_TO_WEIGH);
    }
    WeftBand band = weft_band_begin(scene, ROW_HEIGHT);
    for (WeftSlice run = {0}; run.end < scene->column_count;) {
        run = find_run(scene, shown, run.end);
        const uint32_t gap = run.end - run.first > 2 * scale ? scale : 0;
        if (shown[run.first])
            weft_band_fill(&band, (WeftSlice){run.first, run.end - gap},
                           (WeftSlice){0, (ROW_HEIGHT - 1) * scale},
                           color_of(scene, shown[run.first]));
    }
    weft_band_finish(&band);
    weft_band_paint(&band, y);
    for (WeftSlice run = {0}; run.end < scene->column_count;) {
        run = find_run(scene, shown, run.end);
        if (shown[run.first] && run.end - run.first >= NARROWEST_LABEL * scale)
            paint_label(scene, shown[run.first], run, y);
    }
}

/* The largest value in a range. Returns false before the first point. */
static bool find_value(const WeftCounter *counter, WeftRange range, int64_t *value)
{
    const WeftSlice slice = weft_counter_slice(counter, range);
    *value = INT64_MIN;
    for (uint32_t i = slice.first - (slice.first > 0);
         i < MIN(slice.end, slice.first + MOST_TO_WEIGH); i++)
        *value = MAX(*value, g_array_index(counter->points, WeftCounterPoint, i).value);
    return slice.end > 0;
}

static void paint_counter(const WeftScene *scene, const WeftCounter *counter, double y)
{
    const WeftPainter *painter = &scene->painter;
    const uint32_t bottom = (ROW_HEIGHT - 1) * (uint32_t)scene->scale;
    const double floor = (double)MIN(counter->least, 0);
    const double span = MAX((double)counter->most - floor, 1);
    WeftBand band = weft_band_begin(scene, ROW_HEIGHT);
    for (uint32_t i = 0; i < scene->column_count; i++) {
        int64_t value;
        if (scene->edges[i] >= scene->state->trace->range.to ||
            !find_value(counter, (WeftRange){scene->edges[i], scene->edges[i + 1]}, &value))
            continue;
        const uint32_t height = 1 + (uint32_t)(((double)value - floor) / span * (bottom - 2));
        weft_band_fill(&band, (WeftSlice){i, i + 1}, (WeftSlice){bottom - height, bottom},
                       weft_color_mix(painter->background, painter->accent, 0.55));
    }
    weft_band_finish(&band);
    weft_band_paint(&band, y);
    weft_paint_text(painter,
                    (WeftBox){NAME_INDENT - WEFT_GUTTER_WIDTH, y,
                              WEFT_GUTTER_WIDTH - NAME_INDENT - 8, ROW_HEIGHT},
                    weft_zones_name(&scene->state->trace->zones, counter->name),
                    WEFT_TEXT_SMALL | WEFT_TEXT_RIGHT, painter->dim);
}

void weft_zone_rows_paint(const WeftScene *scene, uint32_t thread, double y)
{
    const WeftTrace *trace = scene->state->trace;
    const Rows rows = list_rows(trace, thread);
    const uint32_t zone_count = rows.zones.end - rows.zones.first;
    for (uint32_t i = 0; i < zone_count; i++)
        paint_zones(scene, weft_zones_row(&trace->zones, rows.zones.first + i), y + i * ROW_HEIGHT);
    for (uint32_t i = 0; i < rows.counter_count; i++)
        paint_counter(scene, rows.counters[i], y + (zone_count + i) * ROW_HEIGHT);
}

WeftZoneHit weft_zone_rows_find(const WeftTrace *trace, uint32_t thread, WeftRange pixel, double y)
{
    const Rows rows = list_rows(trace, thread);
    const uint32_t row = rows.zones.first + (uint32_t)(y / ROW_HEIGHT);
    if (row < rows.zones.end)
        return (WeftZoneHit){
            weft_zone_row_longest(weft_zones_row(&trace->zones, row), pixel, MOST_TO_WEIGH), NULL};
    const uint32_t counter = row - rows.zones.end;
    return (WeftZoneHit){NULL, counter < rows.counter_count ? rows.counters[counter] : NULL};
}

void weft_zone_hit_describe(const WeftTrace *trace, WeftZoneHit hit, int64_t time, GString *text)
{
    int64_t value;
    if (hit.zone)
        g_string_append_printf(text, "\n%s %s, %s", hit.zone->is_frame ? "Frame of" : "Zone",
                               weft_zones_name(&trace->zones, hit.zone->name),
                               hit.zone->is_cut
                                   ? "whose beginning or end is missing"
                                   : weft_format_duration(weft_range_length(hit.zone->range)).text);
    else if (hit.counter && find_value(hit.counter, (WeftRange){time + 1, time + 1}, &value))
        g_string_append_printf(text, "\n%s is %" PRId64,
                               weft_zones_name(&trace->zones, hit.counter->name), value);
}
