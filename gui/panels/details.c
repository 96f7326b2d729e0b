/* The sidebar: all about the selected span, or else the totals of the selection. */
#include "analysis/query/critical_path.h"
#include "analysis/query/locks.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/sched/preemptions.h"
#include "analysis/query/sched/usage.h"
#include "analysis/query/system/labels.h"
#include "analysis/query/system/totals.h"
#include "analysis/query/wakers.h"
#include "gui/panels/caption.h"
#include "gui/panels/locks/holders.h"
#include "gui/panels/panels.h"
#include "gui/panels/sheet.h"
#include "gui/panels/zone_sheet.h"
#include "gui/state/command_line.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define MOST_FUNCTIONS 6U

typedef struct {
    WeftPanelBase base;
    WeftSheet sheet;
} Details;

typedef struct {
    WeftJob job;
    WeftSpan span;
    bool has_range;
    bool has_threads;
    bool wants_path;
    WeftShares shares;
    WeftProfile *profile;
    GArray *functions;
    GArray *delay;   /* WeftDelayPart */
    GArray *holders; /* WeftHolder */
    WeftInterruptTime interrupts;
    WeftCriticalPath *path;
    GArray *runners;       /* WeftShare, of threads */
    WeftZonePortrait zone; /* has none unless the selection is one */
} DetailsJob;

static void prepare(void *owner, WeftJob *base)
{
    const WeftSessionState *state = ((Details *)owner)->base.state;
    DetailsJob *job = (DetailsJob *)base;
    job->span = state->span;
    job->has_range = weft_range_length(state->selection) > 0;
    job->has_threads = state->threads->len > 0;
    job->wants_path = state->overlays & WEFT_OVERLAY_CRITICAL_PATH && job->span.thread == WEFT_NONE;
    if (job->span.thread != WEFT_NONE) {
        weft_scope_set_threads(base->scope, &job->span.thread, 1);
        base->scope->range = weft_span_range(state->trace, job->span);
    }
}

static void run(WeftJob *base)
{
    DetailsJob *job = (DetailsJob *)base;
    weft_scope_shares(base->scope, &job->shares);
    job->profile = weft_profile_create(base->scope, WEFT_PROFILE_CPU);
    job->functions = weft_flat_functions(job->profile);
    if (job->span.thread != WEFT_NONE && weft_shares_runnable(&job->shares) > 0)
        job->delay = weft_delay_split(base->scope->trace, job->span.thread, base->scope->range);
    job->holders = weft_holders_of_span(base->document, job->span);
    job->interrupts = weft_scope_interrupts(base->scope);
    if (job->wants_path)
        job->path = weft_critical_path_create(base->scope);
    if (job->span.thread != WEFT_NONE)
        return;
    job->runners = weft_scope_running_threads(base->scope);
    const WeftZone *zone = job->has_range ? weft_scope_find_zone(base->scope) : NULL;
    if (zone)
        weft_zone_portray(base->scope->trace, zone, &job->zone);
}

static void clear(WeftJob *base)
{
    DetailsJob *job = (DetailsJob *)base;
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->functions, g_array_unref);
    g_clear_pointer(&job->holders, g_array_unref);
    g_clear_pointer(&job->delay, g_array_unref);
    g_clear_pointer(&job->runners, g_array_unref);
    g_clear_pointer(&job->path, weft_critical_path_destroy);
}

static void write_range(const WeftSheet *sheet, WeftRange range)
{
    if (weft_range_length(range) == 0) {
        weft_sheet_note(sheet, "A single instant");
        return;
    }
    const int64_t resolution = weft_range_length(range) / 100;
    g_autofree char *text =
        g_strdup_printf("%s, from %s to %s", weft_format_duration(weft_range_length(range)).text,
                        weft_label_instant(sheet->trace, range.from, resolution).text,
                        weft_label_instant(sheet->trace, range.to, resolution).text);
    weft_sheet_note(sheet, text);
}

static void write_functions(const WeftSheet *sheet, const DetailsJob *job)
{
    if (job->profile->total.samples == 0)
        return;
    g_autofree char *samples = weft_label_count(job->profile->total.samples, "sample");
    gtk_box_append(GTK_BOX(weft_sheet_heading(sheet, "Hottest functions")),
                   weft_build_figure(samples, "dim-label tiny"));
    for (guint i = 0; i < MIN(job->functions->len, MOST_FUNCTIONS); i++) {
        const WeftFlatRow *row = &g_array_index(job->functions, WeftFlatRow, i);
        if (row->self.samples > 0)
            weft_sheet_link(
                sheet, weft_profile_function_name(&sheet->trace->stacks, row->id),
                weft_format_whole_percent(row->self.time, job->profile->total.time).text,
                (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, row->id});
    }
}

static void write_interrupts(const WeftSheet *sheet, const DetailsJob *job)
{
    if (job->interrupts.irq + job->interrupts.softirq == 0)
        return;
    weft_sheet_heading(sheet, "Taken from the running time");
    weft_sheet_property(sheet, "interrupts", weft_format_duration(job->interrupts.irq).text);
    weft_sheet_property(sheet, "softirqs", weft_format_duration(job->interrupts.softirq).text);
}

static void write_lock(const WeftSheet *sheet, const DetailsJob *job, const WeftWait *wait)
{
    const WeftTrace *trace = sheet->trace;
    g_autofree char *name = weft_lock_label(&trace->locks[wait->lock]);
    weft_sheet_link(sheet, name, weft_reason_label(trace->locks[wait->lock].kind),
                    (WeftHighlight){WEFT_HIGHLIGHT_LOCK, wait->lock});
    if (!job->holders)
        return;
    weft_sheet_add(sheet, weft_lock_buttons_new(sheet->session, wait->lock));
    weft_sheet_holders(sheet, job->holders, weft_range_length(job->job.scope->range));
}

static void write_waker(const WeftSheet *sheet, uint32_t thread, const WeftWait *wait)
{
    const WeftTrace *trace = sheet->trace;
    const WeftSpanRef awaited = weft_series_find_awaited(
        &trace->series, thread, weft_track_interval(&trace->threads[thread].track, wait->interval));
    g_autofree char *request = awaited.span ? weft_series_span_describe(awaited) : NULL;
    if (request)
        weft_sheet_add(sheet, weft_build_paragraph(request, "small"));
    g_autofree char *waker = weft_label_waker(trace, wait);
    if (!waker) {
        weft_sheet_note(sheet, "The trace does not show what ended this wait.");
        return;
    }
    g_autofree char *text = g_strdup_printf("Woken by %s", waker);
    GtkWidget *row =
        weft_build_row(6, weft_build_expand(weft_build_paragraph(text, "small")), NULL);
    if (wait->waker_kind == WEFT_WAKER_THREAD)
        gtk_box_append(GTK_BOX(row),
                       weft_build_style(g_object_new(GTK_TYPE_BUTTON, "label", "Jump",
                                                     "action-name", "view.waker", "tooltip-text",
                                                     "Jump to the Waker (J)", "focus-on-click",
                                                     false, "valign", GTK_ALIGN_CENTER, NULL),
                                        "compact"));
    weft_sheet_add(sheet, row);

    g_autoptr(GArray) chain = weft_wake_chain(trace, (WeftWaitRef){thread, wait->interval});
    if (chain->len < 2)
        return;
    const WeftWaitRef last = g_array_index(chain, WeftWaitRef, chain->len - 1);
    g_autofree char *root =
        weft_label_waker(trace, weft_thread_wait(&trace->threads[last.thread], last.interval));
    g_autofree char *note =
        g_strdup_printf("The waker waited too. The chain of %u wakeups starts at %s.", chain->len,
                        root ? root : "something that the trace does not show");
    weft_sheet_note(sheet, note);
}

/* A thread with the priority that it had then: "worker (12), fifo 80". */
static char *label_thread_at(const WeftTrace *trace, uint32_t thread, int64_t time)
{
    g_autofree char *name = weft_label_thread(trace, thread);
    const WeftPriorityText words =
        weft_priority_describe(weft_priorities_at(&trace->threads[thread].priorities, time));
    return g_strconcat(name, *words.text ? ", " : NULL, words.text, NULL);
}

static void write_parties(const WeftSheet *sheet, WeftSpan span, int64_t time)
{
    g_autofree char *thread = label_thread_at(sheet->trace, span.thread, time);
    weft_sheet_add(sheet, weft_build_paragraph(thread, "small"));
    const uint32_t by = weft_find_preemptor(sheet->trace, span.thread, span.interval);
    if (by == WEFT_NONE)
        return;
    g_autofree char *preemptor = label_thread_at(sheet->trace, by, time);
    g_autofree char *text = g_strconcat("Preempted by ", preemptor, NULL);
    weft_sheet_add(sheet, weft_build_paragraph(text, "small"));
}

static void write_span(const WeftSheet *sheet, const DetailsJob *job)
{
    const WeftTrace *trace = sheet->trace;
    const WeftWait *wait = weft_span_wait(trace, job->span);
    const bool is_blocked = wait && wait->interval == job->span.interval;
    g_autofree char *title = weft_label_interval(trace, job->span.thread, job->span.interval);
    weft_sheet_add(sheet, weft_build_paragraph(title, "heading"));
    write_parties(sheet, job->span, job->job.scope->range.from);
    write_range(sheet, job->job.scope->range);
    if (trace->threads[job->span.thread].track.state[job->span.interval] == WEFT_STATE_UNKNOWN)
        weft_sheet_note(sheet,
                        "The trace has no scheduler events that tell what the thread did here.");

    if (is_blocked && wait->lock != WEFT_NONE) {
        weft_sheet_heading(sheet, "Waited for");
        write_lock(sheet, job, wait);
        const char *object = weft_wait_object(&trace->threads[job->span.thread], wait);
        if (object)
            weft_sheet_note(sheet, object);
    }
    if (wait) {
        weft_sheet_heading(sheet, "Wakeup");
        write_waker(sheet, job->span.thread, wait);
    }
    if (job->delay)
        weft_sheet_delay(sheet, job->delay, weft_shares_runnable(&job->shares));
    write_interrupts(sheet, job);
    write_functions(sheet, job);

    const WeftProfileEntry *commonest = NULL;
    for (const WeftProfileEntry *entry = job->profile->entries;
         entry && entry < job->profile->entries + job->profile->entry_count; entry++)
        commonest = !commonest || entry->weight.time > commonest->weight.time ? entry : commonest;
    if (is_blocked)
        weft_sheet_stack(sheet,
                         wait->flags & WEFT_WAIT_ESTIMATED ? "Stack, from a like wait" : "Stack",
                         wait->stack);
    else if (commonest)
        weft_sheet_stack(sheet, "Commonest stack", commonest->stack);
    if (wait)
        weft_sheet_stack(sheet, "The waker's stack", wait->waker_stack);
}

static void write_share(const WeftSheet *sheet, const char *name, int64_t time, int64_t whole,
                        GtkWidget *swatch)
{
    GtkWidget *row = weft_sheet_property(sheet, name, weft_format_duration(time).text);
    GtkWidget *percent =
        weft_build_figure(weft_format_whole_percent(time, whole).text, "dim-label numeric small");
    g_object_set(percent, "width-chars", 5, "xalign", 1.0, NULL);
    gtk_box_append(GTK_BOX(row), percent);
    if (swatch)
        gtk_box_prepend(GTK_BOX(row), swatch);
}

static void write_shares(const WeftSheet *sheet, const char *heading, const WeftShares *shares)
{
    const int64_t total = weft_shares_total(shares);
    if (total == 0)
        return;
    WeftSegments bar = {0};
    weft_segments_add_shares(&bar, shares, total);
    weft_sheet_heading(sheet, heading);
    gtk_widget_set_margin_bottom(weft_sheet_add(sheet, weft_bar_new(&bar)), 4);
    WeftCategoryShare parts[WEFT_CATEGORY_COUNT];
    uint32_t reasons = 0;
    for (uint32_t i = 0, count = weft_categories_split(shares, parts); i < count; i++) {
        reasons += weft_category_states(parts[i].category) == WEFT_MARKS_BLOCKED;
        WeftSegments swatch = {0};
        weft_segments_add_category(&swatch, parts[i].category, 1, 1);
        write_share(sheet, weft_category_label(parts[i].category), parts[i].time, total,
                    weft_bar_new(&swatch));
    }
    if (reasons > 1)
        write_share(sheet, "blocked in all", weft_shares_blocked(shares), total,
                    weft_bar_new(&(WeftSegments){0}));
}

/* The command that prints the same totals. */
static GtkWidget *build_command_button(const WeftJob *job, bool names_thread)
{
    const WeftScope *scope = job->scope;
    GString *start = g_string_new("weft report");
    if (names_thread)
        g_string_append_printf(start, " --thread=%d", scope->trace->threads[scope->threads[0]].tid);
    g_autofree char *command =
        weft_command_line_finish(start, job->document, scope->range, job->document->path);
    return weft_sheet_copy_button("Copy the weft report Command for This Range", command);
}

static void write_notes(const WeftSheet *sheet, const DetailsJob *job)
{
    const GPtrArray *warnings = sheet->trace->warnings;
    if (warnings->len > 0)
        weft_sheet_heading(sheet, "Missing or doubtful");
    for (guint i = 0; i < warnings->len; i++) {
        g_autofree char *warning = weft_label_sentence(g_ptr_array_index(warnings, i));
        weft_sheet_note(sheet, warning);
    }
    if (job->has_range || weft_range_length(sheet->trace->range) == 0)
        return;
    weft_sheet_heading(sheet, "Look closer");
    weft_sheet_note(sheet,
                    "Click a span to see why it waited. Drag over lanes to select their time. "
                    "Ctrl+wheel, or W and S, zoom.");
    if (!(sheet->trace->contents & WEFT_HAS_TARGET))
        weft_sheet_note(sheet, "Right-click a lane to make its process the target.");
}

static void write_title(const WeftSheet *sheet, const DetailsJob *job)
{
    const WeftZone *zone = job->zone.zone;
    const bool is_part =
        weft_range_length(job->job.scope->range) < weft_range_length(sheet->trace->range);
    const char *title = zone             ? weft_zones_name(&sheet->trace->zones, zone->name)
                        : job->has_range ? "Selection"
                        : is_part        ? "All that is open"
                                         : "Whole trace";
    GtkWidget *top = weft_sheet_add(
        sheet, weft_build_row(0, weft_build_expand(weft_build_paragraph(title, "heading")), NULL));
    if (job->has_range && (!job->has_threads || job->job.scope->thread_count == 1))
        gtk_box_append(GTK_BOX(top), build_command_button(&job->job, job->has_threads));
    if (job->has_range || job->has_threads) {
        GtkWidget *button =
            weft_build_icon_button("edit-clear-symbolic", "Clear the Selection (Esc)");
        gtk_actionable_set_action_name(GTK_ACTIONABLE(button), "view.clear");
        gtk_box_append(GTK_BOX(top), weft_build_style(button, "compact"));
    }
}

static void write_scope(const WeftSheet *sheet, const DetailsJob *job)
{
    const WeftScope *scope = job->job.scope;
    const WeftSessionState *state = weft_session_state(sheet->session);
    write_title(sheet, job);
    if (weft_caption_is_needed(state, scope)) {
        g_autofree char *whose = weft_caption_threads(state, scope);
        weft_sheet_text(sheet, whose);
    }
    write_range(sheet, scope->range);
    if (job->zone.zone)
        weft_zone_sheet_write(sheet, &job->zone);

    g_autofree char *threads =
        scope->thread_count == 1
            ? weft_label_thread(sheet->trace, scope->threads[0])
            : weft_label_count(scope->thread_count,
                               job->has_threads ? "selected thread" : "thread");
    g_autofree char *heading = g_strdup_printf("The time of %s", threads);
    write_shares(sheet, heading, &job->shares);
    write_interrupts(sheet, job);
    if (job->has_threads && job->runners->len > 1)
        weft_sheet_thread_shares(sheet, "The threads that ran most", job->runners,
                                 job->shares.state[WEFT_STATE_RUNNING]);
    if (job->path) {
        write_shares(sheet, "On the critical path", &job->path->shares);
        weft_sheet_thread_shares(sheet, "The path's threads", job->path->threads,
                                 weft_shares_total(&job->path->shares));
    }
    write_functions(sheet, job);

    write_notes(sheet, job);
}

static void show(void *owner, WeftJob *base)
{
    const WeftSheet *sheet = &((Details *)owner)->sheet;
    const DetailsJob *job = (DetailsJob *)base;
    weft_build_empty(sheet->box);
    if (job->span.thread != WEFT_NONE)
        write_span(sheet, job);
    else
        write_scope(sheet, job);
}

static GtkWidget *build(void *owner)
{
    Details *self = owner;
    return weft_sheet_init(&self->sheet, self->base.session);
}

const WeftPanelKind weft_details_panel = {
    .size = sizeof(Details),
    .follows = WEFT_CHANGE_SCOPE | WEFT_CHANGE_SPAN | WEFT_CHANGE_OVERLAYS,
    .coverage = WEFT_COVERS_UNSAID,
    .job = {sizeof(DetailsJob), run, show, clear},
    .build = build,
    .prepare = prepare,
};
