#include "gui/timeline/lanes/gutter.h"

#include "analysis/query/system/labels.h"
#include "gui/widgets/categories.h"
#include "gui/widgets/labels.h"

#define INDENT 10
#define ARROW_WIDTH 20
#define RIGHT_MARGIN 13
#define LINE_HEIGHT 14

double weft_gutter_arrow_end(const WeftLane *lane)
{
    return 2 + lane->indent * INDENT + ARROW_WIDTH;
}

static char *title_of_section(const WeftSessionState *state, WeftSection section)
{
    static const char *const titles[WEFT_SECTION_COUNT] = {
        "Pinned", "Target", "Locks", "Less contended locks", "CPUs", "Devices", "Other processes"};
    const WeftScope *target = state->document->target;
    if (section != WEFT_SECTION_TARGET || target->thread_count == 0)
        return g_strdup(titles[section]);
    const uint32_t process = state->trace->threads[target->threads[0]].process;
    g_autofree char *name = weft_label_process(state->trace, process);
    const bool is_alone = state->trace->processes[process].thread_count == target->thread_count;
    return g_strconcat(name, is_alone ? "" : " and more", NULL);
}

char *weft_gutter_title(const WeftSessionState *state, const WeftLane *lane)
{
    switch (lane->kind) {
    case WEFT_LANE_SECTION:
        return title_of_section(state, lane->index);
    case WEFT_LANE_PROCESS:
        return weft_label_process(state->trace, lane->index);
    case WEFT_LANE_THREAD:
        return weft_label_thread(state->trace, lane->index);
    case WEFT_LANE_SERIES:
        return weft_series_title(state->trace, &state->trace->series.all[lane->index]);
    case WEFT_LANE_LOCK:
        return g_strdup(weft_lock_tracks_find(state->document->locks, lane->index)->use->title);
    default:
        return g_strdup_printf("CPU %u", lane->index);
    }
}

static void paint_arrow(const WeftPainter *painter, const WeftLane *lane)
{
    const double x = weft_gutter_arrow_end(lane) - WEFT_GUTTER_WIDTH - ARROW_WIDTH / 2.0;
    const int y = lane->band_height / 2;
    for (int i = 0; i < 4; i++) {
        const WeftBox down = {x - 4 + i, y - 2 + i, 8 - 2 * i, 1};
        const WeftBox right = {x - 2 + i, y - 4 + i, 1, 8 - 2 * i};
        weft_paint_box(painter, lane->is_open ? down : right, painter->dim, 1);
    }
}

static void paint_group(const WeftScene *scene, const WeftLane *lane, WeftBox box)
{
    const WeftPainter *painter = &scene->painter;
    const bool is_section = lane->kind == WEFT_LANE_SECTION;
    static const char *const nouns[WEFT_SECTION_COUNT] = {"lane", "thread", "lock",  "lock",
                                                          "CPU",  "lane",   "thread"};
    const char *member = is_section ? nouns[lane->index] : "thread";
    g_autofree char *title = weft_gutter_title(scene->state, lane);
    g_autofree char *members = weft_label_count(lane->members, member);
    weft_paint_box(
        painter,
        (WeftBox){-WEFT_GUTTER_WIDTH, 1, gtk_widget_get_width(painter->widget), lane->height - 1},
        painter->shade, is_section ? 1 : 0.5);
    paint_arrow(painter, lane);
    box.width = scene->axis.width;
    box.x += 10 + weft_paint_text(painter, box, title, is_section ? WEFT_TEXT_BOLD : 0,
                                  painter->foreground);
    weft_paint_text(painter, box, members, WEFT_TEXT_SMALL, painter->dim);
}

/* Writes the lower of two lines, and returns the box of the upper. */
static WeftBox paint_second_line(const WeftPainter *painter, WeftBox box, const char *text)
{
    box.y += box.height / 2 - LINE_HEIGHT;
    box.height = LINE_HEIGHT;
    weft_paint_text(painter, (WeftBox){box.x, box.y + LINE_HEIGHT, box.width, LINE_HEIGHT}, text,
                    WEFT_TEXT_SMALL, painter->dim);
    return box;
}

static void paint_lock(const WeftScene *scene, const WeftLane *lane, WeftBox box)
{
    const WeftLockUse *use = weft_lock_tracks_find(scene->state->document->locks, lane->index)->use;
    g_autofree char *queue = g_strdup_printf("up to %u waiting", use->most_waiters);
    weft_paint_text(&scene->painter, paint_second_line(&scene->painter, box, queue), use->title, 0,
                    scene->painter.foreground);
}

static void paint_thread(const WeftScene *scene, const WeftLane *lane, WeftBox box)
{
    const WeftPainter *painter = &scene->painter;
    const WeftTrace *trace = scene->state->trace;
    const WeftThread *thread = &trace->threads[lane->index];
    if (thread->sample_count > 0 ||
        (thread->wait_count > 0 && thread->waits[0].stack != WEFT_STACK_NONE))
        paint_arrow(painter, lane);
    if (scene->state->document->target->has_thread[lane->index])
        weft_paint_box(
            painter, (WeftBox){-9, 2, 6, lane->band_height - 3},
            weft_thread_color(scene->state->document->target, lane->index, painter->theme), 1);
    if (lane->summary)
        box = paint_second_line(painter, box, lane->summary);
    g_autofree char *tid = g_strdup_printf("%d", thread->tid);
    box.width -=
        4 + weft_paint_text(painter, box, tid, WEFT_TEXT_SMALL | WEFT_TEXT_RIGHT, painter->dim);
    weft_paint_text(painter, box, thread->name, 0, painter->foreground);
}

/* A lane under its CPU or thread need not repeat whose it is. */
static void paint_series(const WeftScene *scene, const WeftLane *lane, WeftBox box)
{
    const WeftSeries *series = &scene->state->trace->series.all[lane->index];
    const WeftSeriesType *type = weft_series_type(series->kind);
    const WeftPainter *painter = &scene->painter;
    box.height = MIN(box.height, WEFT_LOWEST_THREAD_LANE);
    if (!(type->flags & WEFT_SERIES_IS_PRIVATE))
        box.width -= 4 + weft_paint_text(painter, box, type->label,
                                         WEFT_TEXT_SMALL | WEFT_TEXT_RIGHT, painter->dim);
    if (!(type->flags & WEFT_SERIES_IS_DEPTH))
        weft_paint_text(painter, box, series->device, WEFT_TEXT_SMALL, painter->foreground);
}

void weft_gutter_paint(const WeftScene *scene, const WeftLane *lane, bool is_selected)
{
    const WeftPainter *painter = &scene->painter;
    const double left = weft_gutter_arrow_end(lane) - WEFT_GUTTER_WIDTH;
    const WeftBox box = {left, 0, -left - RIGHT_MARGIN, lane->band_height};
    if (is_selected)
        weft_paint_box(painter, (WeftBox){-WEFT_GUTTER_WIDTH, 0, WEFT_GUTTER_WIDTH, lane->height},
                       painter->accent, 0.2);
    if (lane->kind == WEFT_LANE_THREAD) {
        paint_thread(scene, lane, box);
    } else if (lane->kind == WEFT_LANE_CPU) {
        g_autofree char *title = weft_gutter_title(scene->state, lane);
        weft_paint_text(painter, box, title, 0, painter->foreground);
        if (lane->members > 0)
            paint_arrow(painter, lane);
    } else if (lane->kind == WEFT_LANE_LOCK) {
        paint_lock(scene, lane, box);
    } else if (lane->kind == WEFT_LANE_SERIES) {
        paint_series(scene, lane, box);
    } else {
        paint_group(scene, lane, box);
    }
}
