/* Each thread's time in the selection, and how long threads waited for a CPU. */
#include "analysis/query/sched/latency.h"
#include "analysis/query/sched/usage.h"
#include "gui/panels/charts/histogram.h"
#include "gui/panels/panels.h"
#include "gui/panels/sheet.h"
#include "gui/panels/table/table.h"
#include "gui/state/navigation.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* More threads than this do not fit on the screen, so the busiest come first. */
#define MANY_THREADS 12

#define MEASURED_ROWS 500U
#define WIDEST_NAME 190

enum {
    NAME,
    PROCESS,
    STATES,
    RUNNING,
    RUNNABLE,
    BLOCKED,
    LATENCY,
    MIGRATIONS,
    PRIORITY
};

static const WeftColumn columns[] = {
    {"Thread", WEFT_COLUMN_TEXT, 0},       {"Process", WEFT_COLUMN_TEXT, 0},
    {"States", WEFT_COLUMN_BAR, 90},       {"Running", WEFT_COLUMN_NUMBER, 76},
    {"Runnable", WEFT_COLUMN_NUMBER, 80},  {"Blocked", WEFT_COLUMN_NUMBER, 76},
    {"Delay p99", WEFT_COLUMN_NUMBER, 82}, {"Migrations", WEFT_COLUMN_NUMBER, 86},
    {"Priority", WEFT_COLUMN_NUMBER, 90},  {0},
};

typedef struct {
    uint32_t thread;
    WeftShares shares;
    WeftScheduling scheduling;
    WeftPriority priority;
} Row;

typedef struct {
    WeftJob job;
    GArray *rows;
    WeftScheduling scheduling;
} ThreadsJob;

typedef struct {
    WeftPanelBase base;
    WeftTable *table;
    WeftSheet sheet;
    GtkWidget *lists_all;
    const WeftScheduling *described;
} Threads;

static void prepare(void *owner, WeftJob *job)
{
    if (!gtk_check_button_get_active(GTK_CHECK_BUTTON(((Threads *)owner)->lists_all)))
        return;
    const uint32_t count = job->scope->trace->thread_count;
    g_autofree uint32_t *all = g_new(uint32_t, count);
    for (uint32_t t = 0; t < count; t++)
        all[t] = t;
    weft_scope_set_threads(job->scope, all, count);
}

static void run(WeftJob *base)
{
    ThreadsJob *job = (ThreadsJob *)base;
    const WeftScope *scope = base->scope;
    job->rows = g_array_new(false, false, sizeof(Row));
    for (uint32_t t = 0; t < scope->thread_count; t++) {
        if (g_cancellable_is_cancelled(base->cancellable))
            return;
        Row row = {.thread = scope->threads[t]};
        weft_track_shares(&scope->trace->threads[row.thread].track, scope->range, &row.shares);
        weft_thread_scheduling(scope->trace, row.thread, scope->range, &row.scheduling);
        const WeftThread *thread = &scope->trace->threads[row.thread];
        row.priority = weft_priorities_usual(
            &thread->priorities, weft_range_intersect(scope->range, weft_thread_life(thread)));
        if (weft_shares_total(&row.shares) > 0)
            g_array_append_val(job->rows, row);
    }
    weft_scope_scheduling(scope, &job->scheduling);
}

static void clear(WeftJob *job)
{
    g_clear_pointer(&((ThreadsJob *)job)->rows, g_array_unref);
}

static const Row *row_at(const Threads *self, uint32_t index)
{
    return &g_array_index(((ThreadsJob *)weft_panel_job(&self->base))->rows, Row, index);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const Threads *self = owner;
    const Row *row = row_at(self, index);
    const WeftJob *job = weft_panel_job(&self->base);
    const int64_t times[] = {
        [RUNNING] = row->shares.state[WEFT_STATE_RUNNING],
        [RUNNABLE] = weft_shares_runnable(&row->shares),
        [BLOCKED] = weft_shares_blocked(&row->shares),
        [LATENCY] = row->scheduling.latency.p99,
    };
    if (column == NAME) {
        cell->text = weft_label_thread(self->base.state->trace, row->thread);
    } else if (column == PROCESS) {
        const WeftTrace *trace = self->base.state->trace;
        cell->text = weft_label_process(trace, trace->threads[row->thread].process);
    } else if (column == STATES) {
        weft_segments_add_shares(&cell->segments, &row->shares,
                                 weft_range_length(job->scope->range));
        cell->value = weft_shares_busy(&row->shares);
    } else if (column == PRIORITY) {
        cell->text = g_strdup(weft_priority_describe(row->priority).text);
        cell->value = row->priority.level ? WEFT_LEVEL_LAST - row->priority.level : -1;
    } else if (column == MIGRATIONS) {
        weft_cell_set_count(cell, row->scheduling.migrations);
    } else {
        weft_cell_set_duration(cell, times[column]);
    }
}

static void go_to_worst(Threads *self)
{
    weft_navigate_to_thread(self->base.session, self->described->worst_thread,
                            self->described->worst.to - 1);
}

static void describe(Threads *self, const char *whose, const WeftScheduling *scheduling)
{
    const WeftSheet *sheet = &self->sheet;
    const WeftDistribution *latency = &scheduling->latency;
    self->described = scheduling;
    weft_build_empty(sheet->box);
    g_autofree char *heading = g_strdup_printf("Delay until running: %s", whose);
    weft_sheet_heading(sheet, heading);
    if (latency->count == 0) {
        weft_sheet_note(sheet, "No wait for a CPU ends here.");
        return;
    }
    weft_sheet_add(sheet, weft_histogram_new(latency));
    g_autofree char *usual = g_strdup_printf("%s, %s", weft_format_duration(latency->median).text,
                                             weft_format_duration(latency->p99).text);
    weft_sheet_property(sheet, "median, p99", usual);
    GtkWidget *button = weft_build_icon_button("find-location-symbolic", "Go to the Worst Delay");
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(go_to_worst), self);
    gtk_box_append(
        GTK_BOX(weft_sheet_property(sheet, "worst", weft_format_duration(latency->worst).text)),
        weft_build_style(button, "compact"));
    weft_sheet_property(sheet, "runs", weft_format_count(scheduling->runs).text);
    weft_sheet_property(sheet, "preemptions", weft_format_count(scheduling->preemptions).text);
}

static void select_row(void *owner, uint32_t index)
{
    Threads *self = owner;
    const Row *row = row_at(self, index);
    describe(self, self->base.state->trace->threads[row->thread].name, &row->scheduling);
    weft_session_set_span(self->base.session, WEFT_NO_SPAN);
    weft_session_set_highlight(self->base.session,
                               (WeftHighlight){WEFT_HIGHLIGHT_THREAD, row->thread});
    weft_session_reveal(self->base.session);
}

static void activate_row(void *owner, uint32_t index)
{
    const Threads *self = owner;
    weft_session_set_threads(self->base.session, &row_at(self, index)->thread, 1);
}

static bool has_several_processes(const WeftScope *scope)
{
    const WeftThread *threads = scope->trace->threads;
    for (uint32_t i = 1; i < scope->thread_count; i++) {
        if (threads[scope->threads[i]].process != threads[scope->threads[0]].process)
            return true;
    }
    return false;
}

static void show(void *owner, WeftJob *base)
{
    Threads *self = owner;
    const ThreadsJob *job = (ThreadsJob *)base;
    weft_table_show(self->table, (WeftSlice){0, job->rows->len});
    weft_table_show_column(self->table, PROCESS, has_several_processes(base->scope));
    for (uint32_t column = NAME; column <= PROCESS; column++)
        weft_table_fit_column(self->table, column,
                              (WeftSlice){0, MIN(job->rows->len, MEASURED_ROWS)}, WIDEST_NAME);
    if (job->rows->len > MANY_THREADS)
        weft_table_suggest_order(self->table, STATES);
    describe(self, "all", &job->scheduling);
    if (job->rows->len == 0)
        weft_panel_set_message(&self->base,
                               "None of these threads was seen for any length of time here.");
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind kind = {
        .name = "Threads",
        .columns = columns,
        .is_sortable = true,
        .fill = fill,
        .select = select_row,
        .activate = activate_row,
    };
    Threads *self = owner;
    self->table = weft_table_new(&kind, self);
    self->lists_all = weft_build_style(gtk_check_button_new_with_label("Every Process"), "small");
    gtk_widget_set_tooltip_text(self->lists_all, "List the Threads of Every Process");
    g_signal_connect_object(self->lists_all, "toggled", G_CALLBACK(weft_panel_refresh),
                            self->base.panel, G_CONNECT_SWAPPED);
    gtk_box_append(GTK_BOX(self->base.tools), self->lists_all);
    return weft_build_split(GTK_WIDGET(self->table),
                            weft_sheet_init(&self->sheet, self->base.session), 260);
}

const WeftPanelKind weft_threads_panel = {
    .size = sizeof(Threads),
    .follows = WEFT_CHANGE_SCOPE,
    .job = {sizeof(ThreadsJob), run, show, clear},
    .build = build,
    .prepare = prepare,
};
