#include "gui/timeline/strips/ruler.h"

#include "analysis/model/index/search.h"
#include "gui/widgets/labels.h"

#include <math.h>
#include <stdlib.h>

#define LABEL_GAP 36
#define TAG_HEIGHT 15
#define TAG_TOP (WEFT_RULER_HEIGHT - TAG_HEIGHT - 1)
#define TAG_PADDING 6
#define TAG_GAP 2
#define TAG_STYLE (WEFT_TEXT_SMALL | WEFT_TEXT_BOLD | WEFT_TEXT_CENTERED)

/* For the two markers, their distance, the selection and the end of a replay. */
#define MOST_TAGS 5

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
        weft_paint_box(painter, (WeftBox){x, 4, 1, WEFT_RULER_HEIGHT - 5}, painter->dim, 0.45);
        if (x >= 0 && x + label_width < scene->axis.width)
            weft_paint_text(painter, (WeftBox){x + 4, 1, 200, TAG_TOP - 1},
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

/* A label in a coloured pill. */
typedef struct {
    double middle;
    double left;
    double width;
    char text[sizeof(WeftFigure) + 16];
    WeftColor color;
} Tag;

typedef struct {
    const WeftScene *scene;
    Tag tags[MOST_TAGS];
    uint32_t count;
} Tags;

static void add_tag(Tags *tags, double x, const char *lead, const char *text, WeftColor color)
{
    Tag *tag = &tags->tags[tags->count++];
    *tag = (Tag){.middle = x, .color = color};
    g_snprintf(tag->text, sizeof tag->text, "%s%s", lead, text);
    tag->width = weft_text_width(&tags->scene->painter, tag->text, TAG_STYLE) + 2 * TAG_PADDING;
}

static int compare_tags(const void *a, const void *b)
{
    return WEFT_COMPARE(((const Tag *)a)->middle, ((const Tag *)b)->middle);
}

/* Tags keep their order, and make room for each other inside the axis. */
static void paint_tags(Tags *tags)
{
    const WeftPainter *painter = &tags->scene->painter;
    qsort(tags->tags, tags->count, sizeof(Tag), compare_tags);
    double edge = 0;
    for (Tag *tag = tags->tags; tag < tags->tags + tags->count; tag++) {
        tag->left = MAX(tag->middle - tag->width / 2, edge);
        edge = tag->left + tag->width + TAG_GAP;
    }
    edge = tags->scene->axis.width;
    for (uint32_t i = tags->count; i-- > 0;) {
        const Tag *tag = &tags->tags[i];
        const WeftBox box = {round(MIN(tag->left, edge - tag->width)), TAG_TOP, tag->width,
                             TAG_HEIGHT};
        weft_paint_pill(painter, box, tag->color, 1);
        weft_paint_text(painter, box, tag->text, TAG_STYLE, painter->background);
        edge = box.x - TAG_GAP;
    }
}

/* A bar between two times, with their distance on the part of it that can be seen. */
static void add_measure(Tags *tags, WeftRange range, double y, WeftColor color)
{
    const WeftScene *scene = tags->scene;
    const double left = MAX(weft_axis_x(scene->axis, range.from), 0);
    const double right = MIN(weft_axis_x(scene->axis, range.to), scene->axis.width);
    if (right < left)
        return;
    weft_paint_box(&scene->painter, (WeftBox){left, y, right - left, 2}, color, 1);
    add_tag(tags, (left + right) / 2, "", weft_format_duration(weft_range_length(range)).text,
            color);
}

static void add_line(Tags *tags, int64_t time, double bottom, const char *lead, const char *text)
{
    const WeftScene *scene = tags->scene;
    if (time < scene->axis.range.from || time > scene->axis.range.to)
        return;
    const double x = MIN(floor(weft_axis_x(scene->axis, time)), scene->axis.width - 1);
    weft_paint_box(&scene->painter, (WeftBox){x, TAG_TOP, 1, bottom}, scene->painter.foreground, 1);
    add_tag(tags, x, lead, text, scene->painter.foreground);
}

static void add_selection(Tags *tags, double bottom)
{
    const WeftScene *scene = tags->scene;
    const WeftPainter *painter = &scene->painter;
    const WeftRange selection = scene->state->selection;
    const double left = round(weft_axis_x(scene->axis, selection.from));
    const double right = round(weft_axis_x(scene->axis, selection.to));
    const double height = bottom - WEFT_RULER_HEIGHT;
    weft_paint_box(painter, (WeftBox){0, WEFT_RULER_HEIGHT, left, height}, painter->veil, 0.5);
    weft_paint_box(painter, (WeftBox){right, WEFT_RULER_HEIGHT, scene->axis.width - right, height},
                   painter->veil, 0.5);
    weft_paint_box(painter, (WeftBox){left - 1, TAG_TOP, 2, bottom}, painter->accent, 1);
    weft_paint_box(painter, (WeftBox){right - 1, TAG_TOP, 2, bottom}, painter->accent, 1);
    add_measure(tags, selection, TAG_TOP + 5, painter->accent);
}

void weft_ruler_paint_marks(const WeftScene *scene, double bottom, WeftRange run)
{
    const WeftPainter *painter = &scene->painter;
    const int64_t *markers = scene->state->markers;
    const WeftRange selection = scene->state->selection;
    const WeftRange marked = {MIN(markers[0], markers[1]), MAX(markers[0], markers[1])};
    Tags tags = {.scene = scene};
    weft_paint_clip(painter, (WeftBox){0, 0, scene->axis.width, bottom});
    if (weft_range_length(selection) > 0)
        add_selection(&tags, bottom);
    if (marked.from != WEFT_NO_TIME && (marked.from != selection.from || marked.to != selection.to))
        add_measure(&tags, marked, TAG_TOP + 8, painter->foreground);
    for (uint32_t i = 0; i < WEFT_MARKER_COUNT; i++)
        add_line(&tags, markers[i], bottom, "", i == 0 ? "A" : "B");
    if (weft_range_length(run) > 0)
        add_line(&tags, run.to, bottom, "done in ",
                 weft_format_duration(weft_range_length(run)).text);
    paint_tags(&tags);
    gtk_snapshot_pop(painter->snapshot);
}
