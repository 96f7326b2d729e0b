/* Says what lies under the pointer on the canvas. */
#include "analysis/query/system/delay.h"
#include "analysis/query/system/labels.h"
#include "gui/timeline/canvas.h"
#include "gui/timeline/hit.h"
#include "gui/timeline/lanes/gutter.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "gui/timeline/lanes/series_lane.h"
#include "gui/timeline/lanes/thread_labels.h"
#include "gui/widgets/categories.h"
#include "gui/widgets/labels.h"

#define LONGEST_NAME 90
#define MOST_DELAY_PARTS 3U

static void add_function(GString *text, const char *before, const WeftStacks *stacks,
                         uint32_t stack)
{
    if (!weft_stack_has_frame(stack))
        return;
    g_autofree char *name =
        weft_label_shorten(weft_stack_function(stacks, stack)->name, LONGEST_NAME);
    g_autofree char *place = weft_label_place(stacks, stack);
    g_string_append_printf(text, "\n%s%s, %s", before, name, place);
}

static void add_blamed(GString *text, const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    const uint32_t user = weft_stack_user_part(stacks, stack);
    const uint32_t innermost = weft_stack_has_frame(user) ? user : stack;
    add_function(text, "in ", stacks, weft_stack_has_frame(blamed) ? blamed : innermost);
    if (stacks->stacks[stack].via) {
        g_autofree char *via = weft_label_shorten(weft_stack_via_name(stacks, stack), LONGEST_NAME);
        g_string_append_printf(text, ", in %s", via);
    }
}

static void add_priority(GString *text, const WeftTrace *trace, uint32_t thread, int64_t time)
{
    const WeftPriorityText words =
        weft_priority_describe(weft_priorities_at(&trace->threads[thread].priorities, time));
    if (*words.text)
        g_string_append_printf(text, ", at %s", words.text);
}

static void add_delay(GString *text, const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    g_autoptr(GArray) parts = weft_delay_split(trace, thread, range);
    int64_t rest = weft_range_length(range);
    for (guint i = 0; i < MIN(parts->len, MOST_DELAY_PARTS); i++) {
        const WeftDelayPart *part = &g_array_index(parts, WeftDelayPart, i);
        g_autofree char *name = weft_delay_part_describe(trace, part);
        g_string_append_printf(text, "\n%s: %s", weft_format_duration(part->time).text, name);
        if (part->thread != WEFT_NONE)
            add_priority(text, trace, part->thread, range.from);
        rest -= part->time;
    }
    if (rest > 0)
        g_string_append_printf(text, "\n%s: %u more", weft_format_duration(rest).text,
                               parts->len - MOST_DELAY_PARTS);
}

static void add_span(GString *text, const WeftSessionState *state, const WeftHit *hit)
{
    const WeftTrace *trace = state->trace;
    const WeftThread *thread = &trace->threads[hit->span.thread];
    const WeftRange range = weft_span_range(trace, hit->span);
    g_autofree char *what = weft_label_interval(trace, hit->span.thread, hit->span.interval);
    g_string_append_printf(text, "\n%s, %s", what,
                           weft_format_duration(weft_range_length(range)).text);
    add_priority(text, trace, hit->span.thread, hit->pixel.from);
    if (weft_state_is_blocked(thread->track.state[hit->span.interval])) {
        const WeftWait *wait = weft_thread_wait(thread, hit->span.interval);
        g_autofree char *waker = weft_label_waker(trace, wait);
        add_blamed(text, &trace->stacks, wait->stack);
        if (!state->document->what_if)
            weft_lock_lane_describe_wait(state, hit->span, text);
        if (waker)
            g_string_append_printf(text, "\nwoken by %s", waker);
        const WeftSpanRef awaited =
            weft_series_find_awaited(&trace->series, hit->span.thread, range);
        g_autofree char *request = awaited.span ? weft_series_span_describe(awaited) : NULL;
        if (request)
            g_string_append_printf(text, "\n%s", request);
    } else if (weft_state_is_runnable(thread->track.state[hit->span.interval])) {
        if (!state->document->what_if)
            add_delay(text, trace, hit->span.thread, range);
    } else {
        const int64_t edges[] = {hit->pixel.from, hit->pixel.to};
        WeftHotColumn hot;
        weft_hotspots_columns(state->document->hotspots, hit->span.thread, edges, 1, &hot);
        if (hot.sample != WEFT_NONE)
            add_blamed(text, &trace->stacks, thread->samples[hot.sample].stack);
    }
}

static void add_mixture(GString *text, const WeftTrack *track, WeftRange pixel)
{
    const WeftSlice spans = weft_track_slice(track, pixel);
    if (spans.end - spans.first < 3)
        return;
    WeftShares shares;
    WeftCategoryShare parts[WEFT_CATEGORY_COUNT];
    weft_track_shares(track, pixel, &shares);
    g_string_append_printf(
        text, "\n\nThis pixel holds %s spans:", weft_format_count(spans.end - spans.first).text);
    for (uint32_t i = 0, count = weft_categories_split(&shares, parts); i < count; i++)
        g_string_append_printf(
            text, "\n%s %s",
            weft_format_whole_percent(parts[i].time, weft_range_length(pixel)).text,
            weft_category_label(parts[i].category));
}

static void add_life(GString *text, const WeftTrace *trace, uint32_t thread, WeftRange pixel)
{
    const WeftRange life = weft_thread_life(&trace->threads[thread]);
    const int64_t length = weft_range_length(life);
    if (pixel.to <= life.from || pixel.from >= life.to)
        g_string_append_printf(text, "\nSeen only from %s, for %s",
                               weft_label_instant(trace, life.from, length).text,
                               weft_format_duration(length).text);
}

static char *describe_head(const WeftSessionState *state, WeftRange pixel)
{
    const int64_t edges[] = {pixel.from, pixel.to};
    WeftActivityLevel level;
    weft_activity_columns(state->document->activity, edges, 1, &level);
    return g_strdup_printf(
        "The target's threads at %s\n%.1f running\n%.1f waiting for a CPU\n%.1f waiting for a lock",
        weft_label_instant(state->trace, pixel.from, weft_range_length(pixel)).text, level.running,
        level.runnable, level.locked);
}

static char *describe_lock(const WeftSessionState *state, const WeftHit *hit)
{
    const WeftLockTrack *track = weft_lock_tracks_find(state->document->locks, hit->lane->index);
    const WeftLockUse *use = track->use;
    GString *text = g_string_new(use->title);
    if (hit->is_in_gutter) {
        g_autofree char *waits = weft_label_count(use->waits.count, "wait");
        g_string_append_printf(text,
                               "\n%s took %s\nThe lane shows its holder, and under that the queue"
                               "\nClick to highlight its waits",
                               waits, weft_format_duration(use->waits.total).text);
    } else {
        g_string_append_printf(
            text, " at %s",
            weft_label_instant(state->trace, hit->pixel.from, weft_range_length(hit->pixel)).text);
        weft_lock_lane_describe(state->trace, track, hit->pixel, text);
    }
    return g_string_free(text, false);
}

static char *describe(const WeftSessionState *state, const WeftHit *hit)
{
    if (hit->is_in_head)
        return hit->is_in_gutter ? NULL : describe_head(state, hit->pixel);
    if (!hit->lane || weft_lane_is_group(hit->lane))
        return NULL;
    if (hit->lane->kind == WEFT_LANE_LOCK)
        return describe_lock(state, hit);
    g_autofree char *title = hit->span.thread != WEFT_NONE
                                 ? weft_label_thread(state->trace, hit->span.thread)
                                 : weft_gutter_title(state, hit->lane);
    GString *text = g_string_new(title);
    const bool is_thread = hit->lane->kind == WEFT_LANE_THREAD;
    if (hit->is_in_gutter) {
        g_autofree char *summary =
            is_thread ? weft_thread_labels_sum_up(state, hit->lane->index) : NULL;
        if (summary)
            g_string_append_printf(text, "\nIn view: %s", summary);
        if (is_thread)
            g_string_append(text, "\nClick to limit the panels to this thread; Ctrl adds more");
        return g_string_free(text, false);
    }
    g_string_append_printf(
        text, " at %s",
        weft_label_instant(state->trace, hit->pixel.from, weft_range_length(hit->pixel)).text);
    add_function(text, "", &state->trace->stacks, hit->stack);
    weft_zone_hit_describe(state->trace, hit->marked, hit->pixel.from, text);
    if (hit->series.series)
        weft_series_lane_describe(state->trace, hit->series, hit->pixel, text);
    if (hit->span.thread != WEFT_NONE) {
        add_span(text, state, hit);
        if (is_thread)
            add_mixture(text, &state->trace->threads[hit->span.thread].track, hit->pixel);
    } else if (is_thread) {
        add_life(text, state->trace, hit->lane->index, hit->pixel);
    }
    return g_string_free(text, false);
}

static gboolean on_query(WeftCanvas *canvas, int x, int y, gboolean is_keyboard,
                         GtkTooltip *tooltip)
{
    const WeftHit hit = weft_canvas_hit(canvas, x, y);
    g_autofree char *text = is_keyboard ? NULL : describe(canvas->state, &hit);
    gtk_tooltip_set_text(tooltip, text);
    gtk_tooltip_set_tip_area(tooltip, &(GdkRectangle){x - 4, y - 4, 9, 9});
    return text != NULL;
}

void weft_canvas_add_tooltip(WeftCanvas *canvas)
{
    gtk_widget_set_has_tooltip(GTK_WIDGET(canvas), true);
    g_signal_connect(canvas, "query-tooltip", G_CALLBACK(on_query), NULL);
}
