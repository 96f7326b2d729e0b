#include "gui/timeline/lanes/lock_lane.h"

#include "analysis/export/report/places.h"
#include "gui/timeline/lanes/captions.h"
#include "gui/widgets/categories.h"
#include "gui/widgets/labels.h"

#include <math.h>

/* In logical pixels. */
#define HOLDERS_HEIGHT 18
#define QUEUE_HEIGHT (WEFT_LOCK_LANE_HEIGHT - HOLDERS_HEIGHT - 2)
#define NARROWEST_COUNT 64

/* One waiter has to show beside a longest queue of hundreds. */
#define LEAST_WAITER_SHARE 0.15

/* The queue is pale, so that its count can be read on it and beside it in one colour. */
#define QUEUE_PALENESS 0.35

#define MOST_NAMED 4U

WeftLockImage weft_lock_lane_render(const WeftScene *scene, const WeftLockTrack *track)
{
    WeftLockImage image = {weft_cpu_lane_render(scene, &track->holders, HOLDERS_HEIGHT),
                           weft_band_begin(scene, QUEUE_HEIGHT),
                           g_new(WeftActivityLevel, scene->column_count)};
    weft_activity_columns(track->queue, scene->edges, scene->column_count, image.levels);
    const WeftColor color =
        weft_color_mix(weft_category_color(WEFT_REASON_MUTEX, scene->painter.theme),
                       scene->painter.background, QUEUE_PALENESS);
    for (uint32_t i = 0; i < scene->column_count; i++) {
        const double queued = image.levels[i].locked;
        const double share =
            MAX(queued / track->use->most_waiters, MIN(queued, 1) * LEAST_WAITER_SHARE);
        weft_band_pile(&image.queue, i, image.queue.height, &(WeftLayer){color, (float)share}, 1);
    }
    weft_band_finish(&image.queue);
    return image;
}

/* Writes the length of the queue wherever it holds for long enough. */
static void count_waiters(const WeftScene *scene, const WeftActivityLevel *levels, GArray *captions)
{
    for (WeftSlice run = {0}; run.end < scene->column_count; run.first = run.end) {
        const double queued = levels[run.first].locked;
        do
            run.end++;
        while (run.end < scene->column_count && levels[run.end].locked == queued);
        const WeftBox box = weft_scene_box(scene, run, HOLDERS_HEIGHT, QUEUE_HEIGHT);
        if (box.width < NARROWEST_COUNT || queued < 1 || queued != floor(queued))
            continue;
        g_autofree char *text = g_strdup_printf("%.0f waiting", queued);
        const WeftCaption caption = {box, g_intern_string(text),
                                     .color = scene->painter.foreground};
        g_array_append_val(captions, caption);
    }
}

void weft_lock_lane_paint(WeftLockImage *image, GArray *captions)
{
    weft_cpu_lane_paint(&image->holders, captions);
    weft_band_paint(&image->queue, HOLDERS_HEIGHT);
    count_waiters(image->queue.scene, image->levels, captions);
    g_free(image->levels);
}

WeftSpan weft_lock_lane_find(const WeftTrace *trace, const WeftLockTrack *track, WeftRange pixel,
                             double y)
{
    const WeftHold *hold = y < HOLDERS_HEIGHT ? weft_lock_track_hold(track, pixel) : NULL;
    if (hold)
        return weft_span_find(trace, hold->wait->waker, MAX(hold->range.from, pixel.from));
    g_autoptr(GArray) waiters = weft_lock_track_waiters(track, trace, pixel);
    const uint32_t index = weft_shares_top(waiters, WEFT_NONE);
    const WeftThread *thread = index == WEFT_NONE ? NULL : &trace->threads[index];
    const WeftSlice waits = thread ? weft_thread_waits(thread, pixel) : (WeftSlice){0};
    for (uint32_t i = waits.first; i < waits.end; i++) {
        if (thread->waits[i].lock == track->use->lock)
            return (WeftSpan){index, thread->waits[i].interval};
    }
    return WEFT_NO_SPAN;
}

static void add_holder(GString *text, const WeftTrace *trace, uint32_t thread, uint32_t stack)
{
    g_autofree char *name = weft_label_thread(trace, thread);
    g_autofree char *place = weft_place_stack(&trace->stacks, stack);
    g_string_append(text, name);
    if (weft_stack_blamed_part(&trace->stacks, stack))
        g_string_append_printf(text, ", in %s", place);
}

static void add_waiters(GString *text, const WeftTrace *trace, const WeftLockTrack *track,
                        WeftRange pixel, double queued)
{
    g_autoptr(GArray) waiters = weft_lock_track_waiters(track, trace, pixel);
    if (queued == floor(queued))
        g_string_append_printf(text, "\n%.0f waiting:", queued);
    else
        g_string_append_printf(text, "\n%.1f waiting on average:", queued);
    for (guint i = 0; i < MIN(waiters->len, MOST_NAMED); i++) {
        g_autofree char *name =
            weft_label_thread(trace, g_array_index(waiters, WeftShare, i).index);
        g_string_append_printf(text, "%s %s", i ? "," : "", name);
    }
    if (waiters->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", waiters->len - MOST_NAMED);
}

void weft_lock_lane_describe(const WeftTrace *trace, const WeftLockTrack *track, WeftRange pixel,
                             GString *text)
{
    const WeftHold *hold = weft_lock_track_hold(track, pixel);
    WeftActivityLevel level;
    weft_activity_columns(track->queue, (const int64_t[]){pixel.from, pixel.to}, 1, &level);
    if (hold) {
        const int64_t part = weft_range_length(weft_range_intersect(hold->range, pixel));
        if (part < weft_range_length(pixel) / 2)
            g_string_append(text, "\nThe longest hold in this pixel:");
        g_string_append_printf(text, "\nHeld for %s by ",
                               weft_format_duration(weft_range_length(hold->range)).text);
        add_holder(text, trace, hold->wait->waker, hold->wait->waker_stack);
    } else if (level.locked > 0) {
        g_string_append(text, "\nThe holder is unknown: it may be changing hands");
    } else {
        g_string_append(text, "\nNobody waits for it, so a holder would leave no trace");
    }
    if (level.locked > 0)
        add_waiters(text, trace, track, pixel, level.locked);
}

void weft_lock_lane_describe_wait(const WeftSessionState *state, WeftSpan span, GString *text)
{
    const WeftTrace *trace = state->trace;
    const WeftWait *wait = weft_span_wait(trace, span);
    const WeftLockTrack *track = weft_lock_tracks_find(state->document->locks, wait->lock);
    if (!track)
        return;
    g_autoptr(GArray) holders = weft_wait_holders(trace, track->use->holds, span.thread, wait);
    const int64_t whole = weft_range_length(weft_span_range(trace, span));
    int64_t unknown = whole;
    int64_t rest = 0;
    for (guint i = 0; i < holders->len; i++) {
        const WeftHolder *holder = &g_array_index(holders, WeftHolder, i);
        unknown -= holder->time;
        rest += i >= MOST_NAMED ? holder->time : 0;
        if (i >= MOST_NAMED)
            continue;
        g_string_append_printf(text, "\n%s held by ",
                               weft_format_whole_percent(holder->time, whole).text);
        add_holder(text, trace, holder->thread, holder->stack);
    }
    if (rest > 0)
        g_string_append_printf(text, "\n%s held by %u more",
                               weft_format_whole_percent(rest, whole).text,
                               holders->len - MOST_NAMED);
    if (unknown > 0)
        g_string_append_printf(text, "\n%s holder unknown",
                               weft_format_whole_percent(unknown, whole).text);
}
