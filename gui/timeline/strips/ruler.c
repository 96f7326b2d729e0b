#include "gui/timeline/strips/ruler.h"

#include "gui/widgets/labels.h"

#include <math.h>

#define LABEL_GAP 36
#define TAG_HEIGHT 17
#define TAG_PADDING 6

/* The smallest of 1, 2 and 5 times a power of ten that is at least `least`. */
static int64_t round_step(int64_t least)
{
    int64_t power = 1;
    while (power <= least / 10)
        power *= 10;
    if (power >= least)
        return power;
    return power * (2 * power >= least ? 2 : 5 * power >= least ? 5 : 10);
}

void weft_ruler_paint(const WeftScene *scene, const char *title)
{
    const WeftPainter *painter = &scene->painter;
    const WeftTrace *trace = scene->state->trace;
    const WeftRange view = scene->axis.range;
    const int64_t length = weft_range_length(view);
    const double label_width = weft_text_width(
        painter, weft_label_instant(trace, view.to, length / 20).text, WEFT_TEXT_SMALL);
    const int64_t step =
        round_step((int64_t)ceil((double)length * (label_width + LABEL_GAP) / scene->axis.width));

    weft_paint_clip(painter, (WeftBox){0, 0, scene->axis.width, WEFT_RULER_HEIGHT});
    const int64_t first = view.from - (view.from - trace->range.from) % step;
    for (int64_t time = first; time <= view.to; time += step) {
        const double x = floor(weft_axis_x(scene->axis, time));
        weft_paint_box(painter, (WeftBox){x, 5, 1, WEFT_RULER_HEIGHT - 7}, painter->dim, 0.55);
        if (x >= 0 && x + label_width < scene->axis.width)
            weft_paint_text(painter, (WeftBox){x + 4, 1, 200, WEFT_RULER_HEIGHT - 4},
                            weft_label_instant(trace, time, step).text, WEFT_TEXT_SMALL,
                            painter->dim);
    }
    gtk_snapshot_pop(painter->snapshot);

    g_autofree char *extent = g_strdup_printf("%s in view", weft_format_duration(length).text);
    weft_paint_text(
        painter,
        (WeftBox){10 - WEFT_GUTTER_WIDTH, 1, WEFT_GUTTER_WIDTH - 16, WEFT_RULER_HEIGHT - 4},
        title ? title : extent, title ? WEFT_TEXT_BOLD : WEFT_TEXT_SMALL,
        title ? painter->accent : painter->dim);
}

/* A label in a coloured pill around `x`, kept inside the axis. */
static void paint_tag(const WeftScene *scene, double x, double y, const char *text, WeftColor color)
{
    const WeftTextStyle style = WEFT_TEXT_SMALL | WEFT_TEXT_BOLD | WEFT_TEXT_CENTERED;
    const double width = weft_text_width(&scene->painter, text, style) + 2 * TAG_PADDING;
    const WeftBox box = {round(MAX(MIN(x - width / 2, scene->axis.width - width), 0)), y, width,
                         TAG_HEIGHT};
    weft_paint_pill(&scene->painter, box, color, 1);
    weft_paint_text(&scene->painter, box, text, style, scene->painter.background);
}

/* A bar between two times, with their distance on the part of it that can be seen. */
static void paint_measure(const WeftScene *scene, WeftRange range, double y, WeftColor color)
{
    const double left = MAX(weft_axis_x(scene->axis, range.from), 0);
    const double right = MIN(weft_axis_x(scene->axis, range.to), scene->axis.width);
    if (right < left)
        return;
    weft_paint_box(&scene->painter, (WeftBox){left, y + 8, right - left, 2}, color, 1);
    paint_tag(scene, (left + right) / 2, y, weft_format_duration(weft_range_length(range)).text,
              color);
}

static void paint_selection(const WeftScene *scene, double bottom)
{
    const WeftPainter *painter = &scene->painter;
    const WeftRange selection = scene->state->selection;
    const double left = round(weft_axis_x(scene->axis, selection.from));
    const double right = round(weft_axis_x(scene->axis, selection.to));
    const double height = bottom - WEFT_RULER_HEIGHT;
    weft_paint_box(painter, (WeftBox){0, WEFT_RULER_HEIGHT, left, height}, painter->background,
                   0.55);
    weft_paint_box(painter, (WeftBox){right, WEFT_RULER_HEIGHT, scene->axis.width - right, height},
                   painter->background, 0.55);
    weft_paint_box(painter, (WeftBox){left, 0, right - left, WEFT_RULER_HEIGHT},
                   painter->background, 0.8);
    weft_paint_box(painter, (WeftBox){left - 1, 2, 2, bottom}, painter->accent, 1);
    weft_paint_box(painter, (WeftBox){right - 1, 2, 2, bottom}, painter->accent, 1);
    paint_measure(scene, selection, 2, painter->accent);
}

void weft_ruler_paint_marks(const WeftScene *scene, double bottom)
{
    const WeftPainter *painter = &scene->painter;
    const int64_t *markers = scene->state->markers;
    weft_paint_clip(painter, (WeftBox){0, 0, scene->axis.width, bottom});
    if (weft_range_length(scene->state->selection) > 0)
        paint_selection(scene, bottom);
    if (markers[0] != WEFT_NO_TIME && markers[1] != WEFT_NO_TIME)
        paint_measure(scene, (WeftRange){MIN(markers[0], markers[1]), MAX(markers[0], markers[1])},
                      WEFT_RULER_HEIGHT + 2, painter->foreground);
    for (uint32_t i = 0; i < WEFT_MARKER_COUNT; i++) {
        if (markers[i] < scene->axis.range.from || markers[i] > scene->axis.range.to)
            continue;
        const double x = floor(weft_axis_x(scene->axis, markers[i]));
        weft_paint_box(painter, (WeftBox){x, 2, 1, bottom}, painter->foreground, 1);
        paint_tag(scene, x, 2, i == 0 ? "A" : "B", painter->foreground);
    }
    gtk_snapshot_pop(painter->snapshot);
}
