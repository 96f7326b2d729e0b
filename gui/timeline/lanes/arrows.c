#include "gui/timeline/lanes/arrows.h"

#include <math.h>

/* Arrows closer than this on average would hide the lanes, so only the selected one is drawn. */
#define PIXELS_PER_ARROW 14

static const WeftLane *lane_of(const WeftLanes *lanes, uint32_t thread)
{
    return weft_lanes_row(lanes, lanes->threads[thread].row);
}

/* A wakeup happens at an instant, so its arrow is upright and can be made of boxes. */
static void paint_arrow(const WeftScene *scene, const WeftLanes *lanes, uint32_t thread,
                        const WeftWait *wait, bool is_selected)
{
    const WeftPainter *painter = &scene->painter;
    if (wait->waker_kind != WEFT_WAKER_THREAD || wait->waker == WEFT_NONE)
        return;
    const WeftLane *from = lane_of(lanes, wait->waker);
    const WeftLane *to = lane_of(lanes, thread);
    if (!from || !to || from == to)
        return;
    const WeftTrack *track = &scene->state->trace->threads[thread].track;
    const double x = floor(weft_axis_x(scene->axis, weft_track_time(track, wait->interval + 1)));
    const double tail = from->top + round(from->band_height * 0.45);
    const double tip = to->top + round(to->band_height * 0.45);
    const double back = tip > tail ? -1 : 1;
    const double alpha = is_selected ? 1 : 0.75;
    const double width = is_selected ? 3 : 1;
    const int head = is_selected ? 6 : 4;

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

static void paint_wakeups(const WeftScene *scene, const WeftLanes *lanes, WeftSlice rows)
{
    const WeftThread *threads = scene->state->trace->threads;
    uint64_t count = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const WeftLane *lane = weft_lanes_row(lanes, row);
        if (lane->kind == WEFT_LANE_THREAD) {
            const WeftSlice waits = weft_thread_waits(&threads[lane->index], scene->axis.range);
            count += waits.end - waits.first;
        }
        if ((double)count > scene->axis.width / PIXELS_PER_ARROW)
            return;
    }
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const WeftLane *lane = weft_lanes_row(lanes, row);
        if (lane->kind != WEFT_LANE_THREAD)
            continue;
        const WeftSlice waits = weft_thread_waits(&threads[lane->index], scene->axis.range);
        for (uint32_t i = waits.first; i < waits.end; i++)
            paint_arrow(scene, lanes, lane->index, &threads[lane->index].waits[i], false);
    }
}

static void paint_span(const WeftScene *scene, const WeftLanes *lanes)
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
    const WeftWait *wait = weft_span_wait(state->trace, state->span);
    if (wait)
        paint_arrow(scene, lanes, state->span.thread, wait, true);
}

void weft_arrows_paint(const WeftScene *scene, const WeftLanes *lanes, double top, double bottom)
{
    weft_paint_clip(&scene->painter, (WeftBox){0, top, scene->axis.width, bottom - top});
    if (scene->state->overlays & WEFT_OVERLAY_WAKEUPS)
        paint_wakeups(scene, lanes, weft_lanes_slice(lanes, top, bottom));
    if (scene->state->span.thread != WEFT_NONE)
        paint_span(scene, lanes);
    gtk_snapshot_pop(scene->painter.snapshot);
}
