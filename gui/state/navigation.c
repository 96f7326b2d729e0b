#include "gui/state/navigation.h"

#include <math.h>

#define MARGIN_FRACTION 0.05

/* A span that takes less of the view than this is too thin to see, so going to it zooms in until it
 * takes the second share. */
#define THINNEST_SPAN_FRACTION 0.003
#define SHOWN_SPAN_FRACTION 0.08

/* A stretch that is gone to takes this share of the view, which leaves its causes in sight. */
#define SHOWN_STRETCH_FRACTION 0.25

void weft_navigate_zoom(WeftSession *session, double factor, int64_t anchor)
{
    const WeftSessionState *state = weft_session_state(session);
    const double length = (double)weft_range_length(state->view);
    const double wanted = factor > 1 ? floor(length / factor) : ceil(length / factor);
    const double zoomed =
        CLAMP(wanted, WEFT_SHORTEST_VIEW_NS, (double)weft_range_length(state->extent));
    const int64_t from = anchor - llround((double)(anchor - state->view.from) * zoomed / length);
    weft_session_set_view(session, (WeftRange){from, from + (int64_t)zoomed});
}

void weft_navigate_pan(WeftSession *session, double fraction)
{
    const WeftRange view = weft_session_state(session)->view;
    const int64_t shift = llround(fraction * (double)weft_range_length(view));
    weft_session_set_view(session, (WeftRange){view.from + shift, view.to + shift});
}

void weft_navigate_to_range(WeftSession *session, WeftRange range)
{
    const int64_t margin = llround(MARGIN_FRACTION * (double)weft_range_length(range));
    weft_session_remember(session);
    weft_session_set_view(session, (WeftRange){range.from - margin, range.to + margin});
}

static void show_span(WeftSession *session, WeftSpan span, int64_t time)
{
    const WeftSessionState *state = weft_session_state(session);
    const double span_length = (double)weft_range_length(weft_span_range(state->trace, span));
    int64_t length = weft_range_length(state->view);
    const bool is_thin = span_length > 0 && span_length < THINNEST_SPAN_FRACTION * (double)length;
    if (is_thin)
        length = llround(span_length / SHOWN_SPAN_FRACTION);
    if (is_thin || time < state->view.from || time >= state->view.to)
        weft_session_set_view(session, (WeftRange){time - length / 2, time + (length + 1) / 2});
    weft_session_set_span(session, span);
    weft_session_reveal(session);
}

static WeftSpan nearest_span(const WeftTrace *trace, uint32_t thread, int64_t *time)
{
    const WeftRange life = weft_thread_life(&trace->threads[thread]);
    *time = MAX(MIN(*time, life.to - 1), life.from);
    return weft_span_find(trace, thread, *time);
}

void weft_navigate_to_instant(WeftSession *session, uint32_t thread, int64_t time)
{
    const WeftSpan span = nearest_span(weft_session_state(session)->trace, thread, &time);
    if (span.thread == WEFT_NONE)
        return;
    weft_session_remember(session);
    show_span(session, span, time);
}

/* Leaves the view alone if that shows the range with a margin, and not too thin. */
static void show_whole(WeftSession *session, WeftRange range)
{
    const WeftRange view = weft_session_state(session)->view;
    const double share = (double)weft_range_length(range) / (double)weft_range_length(view);
    const int64_t margin = llround(MARGIN_FRACTION * (double)weft_range_length(view));
    const bool fits = share >= SHOWN_SPAN_FRACTION && share <= 1 - 2 * MARGIN_FRACTION;
    if (fits && range.from >= view.from + margin && range.to <= view.to - margin)
        return;
    const int64_t length =
        fits ? weft_range_length(view)
             : llround(MIN((double)weft_range_length(range) / SHOWN_STRETCH_FRACTION,
                           (double)weft_range_length(weft_session_state(session)->extent)));
    const int64_t from = range.from + (weft_range_length(range) - length) / 2;
    weft_session_set_view(session, (WeftRange){from, from + length});
}

void weft_navigate_to_thread(WeftSession *session, uint32_t thread, int64_t time)
{
    const WeftTrace *trace = weft_session_state(session)->trace;
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSpan span = nearest_span(trace, thread, &time);
    if (span.thread == WEFT_NONE)
        return;
    uint32_t first = span.interval;
    uint32_t end = first + 1;
    while (first > 0 && weft_state_is_runnable(track->state[first]) &&
           weft_state_is_runnable(track->state[first - 1]))
        first--;
    while (end < track->count && track->state[first] != WEFT_STATE_RUNNING &&
           weft_state_is_runnable(track->state[end]))
        end++;
    weft_session_remember(session);
    show_whole(session, (WeftRange){weft_track_time(track, first), weft_track_time(track, end)});
    weft_session_set_span(session, span);
    weft_session_reveal(session);
}

void weft_navigate_select_zone(WeftSession *session, const WeftZone *zone)
{
    weft_session_set_span(session, WEFT_NO_SPAN);
    weft_session_set_threads(session, &zone->thread, 1);
    weft_session_set_selection(session, zone->range);
    weft_session_reveal(session);
}

void weft_navigate_to_zone(WeftSession *session, const WeftZone *zone)
{
    weft_session_remember(session);
    show_whole(session, zone->range);
    weft_navigate_select_zone(session, zone);
}

/* The span with most of the range, or with an instant the nearest. */
static WeftSpan main_span(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    const WeftTrack *track = &trace->threads[thread].track;
    int64_t start = range.from;
    WeftSpan best = nearest_span(trace, thread, &start);
    const WeftSlice slice = weft_track_slice(track, range);
    int64_t longest = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const int64_t length =
            weft_range_length(weft_range_intersect(weft_track_interval(track, i), range));
        if (length > longest) {
            longest = length;
            best = (WeftSpan){thread, i};
        }
    }
    return best;
}

void weft_navigate_to_stretch(WeftSession *session, uint32_t thread, WeftRange range)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftSpan span =
        thread == WEFT_NONE ? WEFT_NO_SPAN : main_span(state->trace, thread, range);
    const int64_t middle = range.from + weft_range_length(range) / 2;
    const double wanted = (double)weft_range_length(range) / SHOWN_STRETCH_FRACTION;
    const int64_t length = wanted > 0
                               ? llround(MIN(wanted, (double)weft_range_length(state->extent)))
                               : weft_range_length(state->view);
    weft_session_remember(session);
    weft_session_set_view(session, (WeftRange){middle - length / 2, middle + (length + 1) / 2});
    if (wanted == 0 && span.thread != WEFT_NONE) {
        show_span(session, span, middle);
        return;
    }
    weft_session_set_span(session, span);
    weft_session_reveal(session);
}

int64_t weft_navigate_focus(const WeftSessionState *state)
{
    if (state->pointer != WEFT_NO_TIME)
        return state->pointer;
    WeftRange range = state->span.thread != WEFT_NONE ? weft_span_range(state->trace, state->span)
                                                      : state->selection;
    range = weft_range_intersect(range, state->view);
    if (weft_range_length(range) == 0)
        range = state->view;
    return range.from + weft_range_length(range) / 2;
}

void weft_navigate_step(WeftSession *session, int step)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftTrack *track = &state->trace->threads[state->span.thread].track;
    for (int64_t i = (int64_t)state->span.interval + step; i >= 0 && i < track->count; i += step) {
        const WeftRange range = weft_track_interval(track, (uint32_t)i);
        if (weft_range_length(range) > 0) {
            show_span(session, (WeftSpan){state->span.thread, (uint32_t)i},
                      step > 0 ? range.from : range.to - 1);
            return;
        }
    }
}
