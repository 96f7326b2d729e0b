#include "gui/timeline/hit.h"

#include "gui/timeline/lanes/flame_chart.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "gui/timeline/lanes/series_lane.h"

/* A click takes the longest of at most this many spans under the pointer. */
#define MOST_SPANS_TO_WEIGH 256U

static WeftSpan longest_span(const WeftTrace *trace, uint32_t thread, WeftRange pixel)
{
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, pixel);
    WeftSpan span = WEFT_NO_SPAN;
    int64_t longest = 0;
    for (uint32_t i = slice.first; i < MIN(slice.end, slice.first + MOST_SPANS_TO_WEIGH); i++) {
        const int64_t length =
            weft_range_length(weft_range_intersect(weft_track_interval(track, i), pixel));
        if (length > longest) {
            longest = length;
            span = (WeftSpan){thread, i};
        }
    }
    return span;
}

static WeftSpan span_on_cpu(const WeftTrace *trace, uint32_t cpu, int64_t time)
{
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    const uint32_t interval = weft_cpu_track_find(track, time);
    if (interval == WEFT_NONE || track->thread[interval] >= WEFT_CPU_IDLE)
        return WEFT_NO_SPAN;
    return longest_span(trace, track->thread[interval], (WeftRange){time, time + 1});
}

WeftHit weft_canvas_hit(WeftCanvas *canvas, double x, double y)
{
    const WeftAxis axis = weft_axis_of_widget(GTK_WIDGET(canvas), canvas->state->view);
    const int64_t time = weft_axis_time(axis, CLAMP(x - WEFT_GUTTER_WIDTH, 0, axis.width));
    WeftHit hit = {
        .row = WEFT_NONE,
        .is_in_gutter = x < WEFT_GUTTER_WIDTH,
        .is_in_head = y < WEFT_HEAD_HEIGHT,
        .pixel = {time, time + weft_axis_resolution(axis)},
        .span = WEFT_NO_SPAN,
    };
    y -= weft_canvas_lanes_origin(canvas);
    if (hit.is_in_head || y >= canvas->lanes.height)
        return hit;
    hit.row = weft_lanes_slice(&canvas->lanes, y, y).first;
    hit.lane = weft_lanes_row(&canvas->lanes, hit.row);
    if (hit.is_in_gutter)
        return hit;

    if (hit.lane->kind == WEFT_LANE_SERIES) {
        const WeftSeries *series = &canvas->state->trace->series.all[hit.lane->index];
        hit.series =
            (WeftSpanRef){series, weft_series_lane_find(series, hit.pixel, y - hit.lane->top)};
        return hit;
    }
    if (hit.lane->kind == WEFT_LANE_LOCK) {
        hit.span = weft_lock_lane_find(
            canvas->state->trace,
            weft_lock_tracks_find(canvas->state->document->locks, hit.lane->index), hit.pixel,
            y - hit.lane->top);
        return hit;
    }
    y -= hit.lane->top + hit.lane->band_height;
    if (hit.lane->kind == WEFT_LANE_CPU)
        hit.span = span_on_cpu(canvas->state->trace, hit.lane->index, time);
    else if (hit.lane->kind == WEFT_LANE_THREAD && y < 0)
        hit.span = longest_span(canvas->state->trace, hit.lane->index, hit.pixel);
    else if (y >= 0 && y < hit.lane->zones_height)
        hit.marked = weft_zone_rows_find(canvas->state->trace, hit.lane->index, hit.pixel, y);
    else if (hit.lane->kind == WEFT_LANE_THREAD)
        hit.stack =
            weft_flame_chart_find(canvas->state, hit.lane->index, hit.pixel,
                                  (uint32_t)((y - hit.lane->zones_height) / WEFT_FLAME_ROW_HEIGHT));
    return hit;
}
