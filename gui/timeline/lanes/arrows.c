#include "gui/timeline/lanes/arrows.h"

#include "analysis/model/index/search.h"

#include <math.h>

/* Arrows closer than this on average would hide the lanes, so only the selected one is drawn. */
#define PIXELS_PER_ARROW 14

/* The width of a head. Of two arrows that come closer than this, one is left out. */
#define NARROWEST_GAP 8

static const WeftLane *lane_of(const WeftLanes *lanes, uint32_t thread)
{
    return weft_lanes_row(lanes, lanes->threads[thread].row);
}

static void add_arrow(GArray *arrows, const WeftScene *scene, const WeftLanes *lanes,
                      uint32_t thread, const WeftWait *wait, bool is_selected)
{
    if (wait->waker_kind != WEFT_WAKER_THREAD || wait->waker == WEFT_NONE)
        return;
    const WeftLane *from = lane_of(lanes, wait->waker);
    const WeftLane *to = lane_of(lanes, thread);
    if (!from || !to || from == to)
        return;
    const WeftTrack *track = &scene->state->trace->threads[thread].track;
    const WeftArrow arrow = {
        floor(weft_axis_x(scene->axis, weft_track_interval(track, wait->interval).to)),
        from->top + round(from->band_height * 0.45), to->top + round(to->band_height * 0.45),
        is_selected};
    g_array_append_val(arrows, arrow);
}

static void add_wakeups(GArray *arrows, const WeftScene *scene, const WeftLanes *lanes,
                        WeftSlice rows)
{
    const WeftThread *threads = scene->state->trace->threads;
    uint64_t count = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const WeftLane *lane = weft_lanes_row(lanes, row);
        if (lane->kind != WEFT_LANE_THREAD)
            continue;
        const WeftSlice waits = weft_thread_waits(&threads[lane->index], scene->axis.range);
        count += waits.end - waits.first;
        if ((double)count > scene->axis.width / PIXELS_PER_ARROW) {
            g_array_set_size(arrows, 0);
            return;
        }
        for (uint32_t i = waits.first; i < waits.end; i++)
            add_arrow(arrows, scene, lanes, lane->index, &threads[lane->index].waits[i], false);
    }
}

/* The wakeups of one broadcast share a line, and do not count as being in each other's way. */
static bool collide(const WeftArrow *a, const WeftArrow *b)
{
    const bool is_one_line = a->x == b->x && a->tail == b->tail && a->tip != b->tip;
    return !is_one_line && fabs(a->x - b->x) < NARROWEST_GAP &&
           MIN(a->tail, a->tip) <= MAX(b->tail, b->tip) &&
           MIN(b->tail, b->tip) <= MAX(a->tail, a->tip);
}

static int compare_arrows(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftArrow *)a)->x, ((const WeftArrow *)b)->x);
}

GArray *weft_arrows_list(const WeftScene *scene, const WeftLanes *lanes, WeftSlice rows)
{
    const WeftSessionState *state = scene->state;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(WeftArrow));
    if (state->overlays & WEFT_OVERLAY_WAKEUPS)
        add_wakeups(all, scene, lanes, rows);
    g_array_sort(all, compare_arrows);

    GArray *arrows = g_array_new(false, false, sizeof(WeftArrow));
    const WeftWait *wait = weft_span_wait(state->trace, state->span);
    if (wait)
        add_arrow(arrows, scene, lanes, state->span.thread, wait, true);
    for (guint i = 0; i < all->len; i++) {
        const WeftArrow *arrow = &g_array_index(all, WeftArrow, i);
        bool is_clear = true;
        for (guint k = 0; is_clear && k < arrows->len; k++)
            is_clear = !collide(arrow, &g_array_index(arrows, WeftArrow, k));
        if (is_clear)
            g_array_append_val(arrows, *arrow);
    }
    g_array_sort(arrows, compare_arrows);
    return arrows;
}

static void paint_arrow(const WeftPainter *painter, const WeftArrow *arrow)
{
    const double x = arrow->x;
    const double tail = arrow->tail;
    const double tip = arrow->tip;
    const double back = tip > tail ? -1 : 1;
    const double alpha = arrow->is_selected ? 1 : 0.75;
    const double width = arrow->is_selected ? 3 : 1;
    const int head = arrow->is_selected ? 6 : 4;

    const double neck = tip + back * head;
    weft_paint_box(painter,
                   (WeftBox){x - (width - 1) / 2, MIN(tail, neck), width, fabs(neck - tail)},
                   painter->foreground, alpha);
    weft_paint_pill(painter,
                    (WeftBox){x - width - 1, tail - width - 1, 2 * width + 3, 2 * width + 3},
                    painter->foreground, alpha);
    for (int i = 0; i < head; i++)
        weft_paint_box(painter, (WeftBox){x - i, tip + back * i - (back < 0), 2 * i + 1, 1},
                       painter->foreground, alpha);
}

static void outline_span(const WeftScene *scene, const WeftLanes *lanes)
{
    const WeftSessionState *state = scene->state;
    const WeftLane *lane = lane_of(lanes, state->span.thread);
    if (!lane)
        return;
    const WeftRange range = weft_span_range(state->trace, state->span);
    const double left = floor(weft_axis_x(scene->axis, range.from));
    const double right = ceil(weft_axis_x(scene->axis, range.to));
    const WeftBox box = {left - 2, lane->top, right - left + 4, lane->band_height + 1};
    weft_paint_outline(&scene->painter, box, scene->painter.foreground, 2);
}

void weft_arrows_paint(const WeftScene *scene, const WeftLanes *lanes, const GArray *arrows,
                       double top, double bottom)
{
    weft_paint_clip(&scene->painter, (WeftBox){0, top, scene->axis.width, bottom - top});
    for (guint i = 0; i < arrows->len; i++)
        paint_arrow(&scene->painter, &g_array_index(arrows, WeftArrow, i));
    if (scene->state->span.thread != WEFT_NONE)
        outline_span(scene, lanes);
    gtk_snapshot_pop(scene->painter.snapshot);
}
