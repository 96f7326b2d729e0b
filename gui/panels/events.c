/* The raw events of the selection, with a filter and a search. Filtering, decoding the rows on the
 * screen and searching each have a worker, so none of them holds up the window. */
#include "analysis/query/view/event_list.h"
#include "gui/panels/panels.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* This many rows are decoded on each side of the top one, which is more than any screen holds. */
#define PAGE_REACH 320U

/* Longer fields than this many pixels are left to the tooltip. */
#define WIDEST_COLUMN 2400
#define FILTER_CHARS 30

#define SYNTAX                                                                                     \
    "Words, or terms such as:\nevent=sched_switch cpu=0,2 task=worker* next_prio<100 "             \
    "prev_state!=0"

enum {
    MARKERS,
    TIME,
    TIMESTAMP,
    CPU,
    TASK,
    NAME,
    FIELDS
};

static const WeftColumn columns[] = {
    {"", WEFT_COLUMN_CODE, 28},
    {"Time", WEFT_COLUMN_NUMBER, 90},
    {"Timestamp", WEFT_COLUMN_NUMBER, 90},
    {"CPU", WEFT_COLUMN_NUMBER, 40},
    {"Task", WEFT_COLUMN_TEXT, 90},
    {"Event", WEFT_COLUMN_TEXT, 90},
    {"Fields", WEFT_COLUMN_TEXT, 0},
    {0},
};

/* The three kinds of job share one struct. */
typedef struct {
    WeftJob job;
    WeftEventList *list;
    WeftEventFilter *filter;
    GError *error;
    bool by_thread;
    bool is_backward;
    WeftSlice rows;
    GArray *page;
    int64_t time; /* to go to, in a search without a filter */
    uint32_t found;
} EventsJob;

typedef struct {
    WeftPanelBase base;
    WeftTable *table;
    GtkWidget *filter;
    GtkWidget *search;
    GtkWidget *status;
    GtkWidget *message;  /* over the table, when that is empty */
    GtkWidget *distance; /* between them */
    GtkWidget *fields;   /* those of the event that was clicked, in full */
    uint32_t marker;     /* the one that a row gets */
    WeftWorker *pager;
    WeftWorker *finder;
    WeftSlice asked; /* the rows of the latest page */
    bool is_jumping; /* the session is following the table, not the other way around */
    uint32_t sought; /* a row to show in the timeline once it is decoded, or WEFT_NONE */
} Events;

static void clear_job(WeftJob *base)
{
    EventsJob *job = (EventsJob *)base;
    g_clear_pointer(&job->list, weft_event_list_unref);
    g_clear_pointer(&job->filter, weft_event_filter_destroy);
    g_clear_pointer(&job->page, g_array_unref);
    g_clear_error(&job->error);
}

static WeftEventList *list_of(const Events *self)
{
    const EventsJob *job = weft_panel_job(&self->base);
    return job ? job->list : NULL;
}

static EventsJob *prepare_on_list(const Events *self, const WeftWorker *worker)
{
    EventsJob *job = (EventsJob *)weft_worker_prepare(
        worker, self->base.state->document, weft_session_create_scope(self->base.session));
    job->list = weft_event_list_ref(list_of(self));
    return job;
}

static void run_page(WeftJob *base)
{
    EventsJob *job = (EventsJob *)base;
    job->page = weft_event_list_read(job->list, job->rows, base->cancellable);
}

/* NULL until its page has been decoded. */
static const WeftEventRow *fetch_row(Events *self, uint32_t row)
{
    const EventsJob *shown = (EventsJob *)weft_worker_shown(self->pager);
    if (shown && shown->list == list_of(self) && row - shown->rows.first < shown->page->len)
        return &g_array_index(shown->page, WeftEventRow, row - shown->rows.first);
    return NULL;
}

static void ask_for_row(void *owner, uint32_t row)
{
    Events *self = owner;
    if (!list_of(self) || (row >= self->asked.first && row + PAGE_REACH / 2 < self->asked.end))
        return;
    EventsJob *job = prepare_on_list(self, self->pager);
    job->rows = self->asked = (WeftSlice){row - MIN(row, PAGE_REACH), row + PAGE_REACH};
    weft_worker_start(self->pager, &job->job);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    Events *self = owner;
    const WeftEventRow *row = fetch_row(self, index);
    if (!row)
        return;
    if (column == MARKERS) {
        const int64_t *markers = self->base.state->markers;
        cell->text = g_strconcat(markers[0] == row->time ? "A" : "",
                                 markers[1] == row->time ? "B" : "", NULL);
    } else if (column == TIME) {
        cell->text = g_strdup(weft_label_instant(self->base.state->trace, row->time, 1).text);
    } else if (column == TIMESTAMP) {
        cell->text =
            g_strchomp(g_strdelimit(g_strdup(weft_format_seconds(row->time, 1).text), "s", ' '));
    } else if (column == CPU) {
        cell->text = row->cpu != WEFT_NO_CPU ? g_strdup_printf("%u", row->cpu) : NULL;
    } else if (column == TASK) {
        cell->text =
            row->tid > 0 ? g_strdup_printf("%s (%d)", row->task, row->tid) : g_strdup(row->task);
    } else {
        cell->text = g_strdup(column == NAME ? row->name : row->brief);
    }
}

/* Puts a marker on the event, and selects what its task was doing. */
static void select_row(void *owner, uint32_t index)
{
    Events *self = owner;
    const WeftEventRow *row = fetch_row(self, index);
    self->sought = row ? WEFT_NONE : index;
    if (!row) {
        ask_for_row(self, index);
        return;
    }
    WeftSession *session = self->base.session;
    const WeftRange view = self->base.state->view;
    const int64_t half = weft_range_length(view) / 2;
    const WeftTrace *trace = self->base.state->trace;
    const uint32_t thread = weft_trace_find_thread(trace, row->tid, row->time);
    gtk_label_set_text(GTK_LABEL(self->fields), row->fields);
    gtk_widget_set_visible(self->fields, true);
    self->is_jumping = true;
    if (row->time < view.from || row->time > view.to)
        weft_session_set_view(
            session, (WeftRange){row->time - half, row->time - half + weft_range_length(view)});
    weft_session_set_marker(session, self->marker, row->time);
    weft_session_set_span(session, weft_span_find(trace, thread, row->time - 1));
    weft_session_reveal(session);
    self->is_jumping = false;
}

static void show_page(void *owner, WeftJob *job)
{
    Events *self = owner;
    weft_table_fit(self->table, ((EventsJob *)job)->rows, WIDEST_COLUMN);
    weft_table_refill(self->table);
    if (self->sought != WEFT_NONE)
        select_row(self, self->sought);
}

static void run_search(WeftJob *base)
{
    EventsJob *job = (EventsJob *)base;
    if (!job->filter) {
        job->found = MIN(weft_event_list_find_time(job->list, job->time), job->list->count - 1);
        return;
    }
    /* It goes around once. */
    const WeftSlice rest = job->is_backward ? (WeftSlice){job->rows.end, job->list->count}
                                            : (WeftSlice){0, job->rows.first};
    job->found = weft_event_list_search(job->list, job->filter, job->rows, job->is_backward,
                                        base->cancellable);
    if (job->found == WEFT_NONE)
        job->found = weft_event_list_search(job->list, job->filter, rest, job->is_backward,
                                            base->cancellable);
}

static void show_found(void *owner, WeftJob *base)
{
    Events *self = owner;
    const EventsJob *job = (EventsJob *)base;
    if (job->found == WEFT_NONE) {
        weft_build_toast(self->search, "No event matches");
        return;
    }
    gtk_widget_set_visible(self->fields, false);
    weft_table_go_to(self->table, job->found);
    ask_for_row(self, job->found);
    if (job->filter)
        select_row(self, job->found);
}

static void search(Events *self, bool is_backward)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftEventFilter) filter =
        weft_event_filter_parse(gtk_editable_get_text(GTK_EDITABLE(self->search)), &error);
    if (!filter)
        weft_build_toast(self->search, error->message);
    if (!filter || !list_of(self))
        return;
    EventsJob *job = prepare_on_list(self, self->finder);
    const uint32_t selected = weft_table_selected(self->table);
    job->filter = g_steal_pointer(&filter);
    job->is_backward = is_backward;
    job->rows = (WeftSlice){0, job->list->count};
    if (selected != WEFT_NONE)
        job->rows =
            is_backward ? (WeftSlice){0, selected} : (WeftSlice){selected + 1, job->list->count};
    weft_worker_start(self->finder, &job->job);
}

static void search_next(Events *self)
{
    search(self, false);
}

static void search_previous(Events *self)
{
    search(self, true);
}

static void go_to_span(Events *self)
{
    const WeftSessionState *state = self->base.state;
    if (self->is_jumping || state->span.thread == WEFT_NONE || !list_of(self) ||
        list_of(self)->count == 0)
        return;
    EventsJob *job = prepare_on_list(self, self->finder);
    job->time = weft_span_range(state->trace, state->span).from;
    weft_worker_start(self->finder, &job->job);
}

static void show_markers(const Events *self)
{
    const int64_t *markers = self->base.state->markers;
    const bool has_both = markers[0] != WEFT_NO_TIME && markers[1] != WEFT_NO_TIME;
    g_autofree char *change = has_both ? weft_label_change(markers[1] - markers[0]) : NULL;
    g_autofree char *text = has_both ? g_strconcat("A to B: ", change, NULL) : g_strdup("");
    gtk_label_set_text(GTK_LABEL(self->distance), text);
    gtk_widget_set_visible(self->distance, has_both);
    weft_table_refill(self->table);
}

static void follow(void *owner, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_MARKERS)
        show_markers(owner);
    if (changes & WEFT_CHANGE_SPAN && gtk_widget_get_mapped(GTK_WIDGET(((Events *)owner)->table)))
        go_to_span(owner);
}

static void prepare(void *owner, WeftJob *base)
{
    const Events *self = owner;
    EventsJob *job = (EventsJob *)base;
    job->by_thread = self->base.state->threads->len > 0;
    job->filter =
        weft_event_filter_parse(gtk_editable_get_text(GTK_EDITABLE(self->filter)), &job->error);
}

static void run_filter(WeftJob *base)
{
    EventsJob *job = (EventsJob *)base;
    if (job->filter && base->scope->trace->events)
        job->list =
            weft_event_list_create(base->scope, job->by_thread, job->filter, base->cancellable);
}

static void show_list(void *owner, WeftJob *base)
{
    Events *self = owner;
    const EventsJob *job = (EventsJob *)base;
    const uint32_t count = job->list ? job->list->count : 0;
    weft_worker_cancel(self->finder);
    weft_worker_cancel(self->pager);
    self->asked = (WeftSlice){0};
    self->sought = WEFT_NONE;
    weft_table_show(self->table, (WeftSlice){0, count});
    g_autofree char *status = weft_label_count(count, "event");
    gtk_label_set_text(GTK_LABEL(self->status), status);
    gtk_label_set_text(GTK_LABEL(self->message),
                       job->error ? job->error->message
                                  : "No event in the selection passes the filter.");
    gtk_widget_set_visible(self->message, count == 0);
    gtk_widget_set_visible(self->fields, false);
    if (!base->scope->trace->events)
        weft_panel_set_message(&self->base, "This trace has no raw events.");
    go_to_span(self);
}

static void choose_marker(void *owner, uint32_t marker)
{
    ((Events *)owner)->marker = marker;
}

static void use_marker_a(GtkWidget *markers)
{
    g_signal_emit_by_name(gtk_widget_get_first_child(markers), "clicked");
}

static void use_marker_b(GtkWidget *markers)
{
    g_signal_emit_by_name(gtk_widget_get_last_child(markers), "clicked");
}

/* In the list, the markers' keys choose which one goes on the next event. */
static GtkWidget *build_markers(Events *self)
{
    static const WeftAction actions[] = {
        {"a", G_CALLBACK(use_marker_a)}, {"b", G_CALLBACK(use_marker_b)}, {0}};
    static const WeftKey keys[] = {{"<Shift>a", "marker.a"}, {"<Shift>b", "marker.b"}, {0}};
    GtkWidget *markers =
        weft_build_choice((const char *const[]){"A", "B", NULL}, choose_marker, self);
    weft_build_name(markers, "The Marker That Goes on the Next Event (Shift+A, Shift+B)");
    weft_actions_insert(GTK_WIDGET(self->table), "marker", actions, markers);
    weft_actions_bind_keys(GTK_WIDGET(self->table), keys);
    return markers;
}

static void enter_list(Events *self)
{
    gtk_widget_child_focus(GTK_WIDGET(self->table), GTK_DIR_TAB_FORWARD);
}

/* The filter and the search have a row to themselves, since their terms get long. */
static GtkWidget *arrange(Events *self)
{
    gtk_editable_set_width_chars(GTK_EDITABLE(self->filter), FILTER_CHARS);
    GtkWidget *row =
        weft_build_row(6, weft_build_expand(self->filter), weft_build_expand(self->search),
                       self->status, build_markers(self), NULL);
    self->message = weft_build_paragraph(NULL, "dim-label padded");
    g_object_set(self->message, "xalign", 0.5, "visible", false, "can-target", false, NULL);
    self->fields = weft_build_paragraph(NULL, "tools small");
    g_object_set(self->fields, "selectable", true, "visible", false, "lines", 3, "ellipsize",
                 PANGO_ELLIPSIZE_END, NULL);
    GtkWidget *list = g_object_new(GTK_TYPE_OVERLAY, "child", self->table, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(list), self->message);
    self->distance = weft_build_figure(NULL, "tools numeric small");
    g_object_set(self->distance, "visible", false, "halign", GTK_ALIGN_END, "hexpand", true, NULL);
    return weft_build_column(0, weft_build_style(row, "tools compact"), list,
                             weft_build_row(12, self->fields, self->distance, NULL), NULL);
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind kind = {
        .name = "Events",
        .columns = columns,
        .fill = fill,
        .select = select_row,
        .activate = select_row,
        .scroll = ask_for_row,
    };
    static const WeftJobKind page_job = {sizeof(EventsJob), run_page, show_page, clear_job};
    static const WeftJobKind search_job = {sizeof(EventsJob), run_search, show_found, clear_job};
    Events *self = owner;
    self->pager = weft_worker_create(&page_job, self);
    self->finder = weft_worker_create(&search_job, self);
    self->table = weft_table_new(&kind, self);
    self->status = weft_build_figure(NULL, "dim-label numeric tiny");
    self->filter = self->base.field = weft_build_search("Filter: event=… cpu=…");
    self->search = weft_build_search("Find next");
    gtk_widget_set_tooltip_text(self->filter, SYNTAX);
    gtk_widget_set_tooltip_text(self->search,
                                "Enter finds the next, Ctrl+Shift+G the previous.\n" SYNTAX);
    g_signal_connect_object(self->filter, "search-changed", G_CALLBACK(weft_panel_refresh),
                            self->base.panel, G_CONNECT_SWAPPED);
    g_signal_connect_swapped(self->filter, "activate", G_CALLBACK(enter_list), self);
    g_signal_connect_swapped(self->search, "activate", G_CALLBACK(search_next), self);
    g_signal_connect_swapped(self->search, "next-match", G_CALLBACK(search_next), self);
    g_signal_connect_swapped(self->search, "previous-match", G_CALLBACK(search_previous), self);
    return arrange(self);
}

static void clear(void *owner)
{
    Events *self = owner;
    weft_worker_destroy(self->pager);
    weft_worker_destroy(self->finder);
}

const WeftPanelKind weft_events_panel = {
    .size = sizeof(Events),
    .follows = WEFT_CHANGE_SCOPE,
    .coverage = WEFT_COVERS_MACHINE,
    .job = {sizeof(EventsJob), run_filter, show_list, clear_job},
    .build = build,
    .prepare = prepare,
    .follow = follow,
    .clear = clear,
};
