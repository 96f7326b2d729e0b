/* An SQL query over the selection, and its rows. */
#include "analysis/sql/table.h"
#include "gui/panels/panels.h"
#include "gui/panels/sql/results.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* Some 16 MB, and few enough rows to sort while the user waits. */
#define MOST_VALUES 1000000U
#define EDITOR_WIDTH 380

static const struct {
    const char *title;
    const char *sql;
} examples[] = {
    {"The longest waits",
     "SELECT thread, start_ns, duration_ns,\n  reason, object, function, waker, tid\nFROM spans\n"
     "WHERE state = 'blocked' AND tid IN\n  (SELECT tid FROM threads WHERE is_target)\n"
     "ORDER BY duration_ns DESC LIMIT 100"},
    {"The slowest wakeups", "SELECT thread, time_ns, delay_ns, cpu,\n  waker, tid\nFROM wakeups\n"
                            "ORDER BY delay_ns DESC LIMIT 100"},
    {"The longest holds of a lock",
     "SELECT lock, thread, start_ns,\n  duration_ns, function, tid\nFROM holds\n"
     "ORDER BY duration_ns DESC LIMIT 100"},
    {"Events by name", "SELECT name, count(*) AS events\nFROM events GROUP BY 1 ORDER BY 2 DESC"},
    {"What each column holds", "SELECT * FROM columns"},
};

typedef struct {
    WeftJob job;
    char *sql; /* NULL once stopped */
    bool by_thread;
    WeftSqlResult *result;
    GError *error;
    int place;
    int64_t time;
} SqlJob;

typedef struct {
    WeftPanelBase base;
    GtkWidget *editor;
    GtkTextBuffer *buffer;
    AdwBin *output;
    GtkWidget *status;
    GtkWidget *stop;
    char *sql; /* as it was last run; NULL once stopped */
} Sql;

static char *typed_text(const Sql *self)
{
    char *text = NULL;
    g_object_get(self->buffer, "text", &text, NULL);
    return text;
}

static void prepare(void *owner, WeftJob *base)
{
    const Sql *self = owner;
    SqlJob *job = (SqlJob *)base;
    job->sql = g_strdup(self->sql);
    job->by_thread = self->base.state->threads->len > 0;
    gtk_label_set_text(GTK_LABEL(self->status), "Running…");
    gtk_widget_set_sensitive(self->stop, true);
}

static void run(WeftJob *base)
{
    SqlJob *job = (SqlJob *)base;
    if (!job->sql)
        return;
    const int64_t start = g_get_monotonic_time();
    g_autoptr(WeftScope) target =
        weft_scope_copy(job->by_thread ? base->scope : base->document->target);
    target->range = base->scope->range;
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(job->sql, &job->place, &job->error);
    if (!query)
        return;
    weft_sql_query_start(query, target, job->by_thread ? base->scope : NULL, base->cancellable);
    job->result = weft_sql_result_create(query, MOST_VALUES, &job->error);
    job->time = (g_get_monotonic_time() - start) * 1000;
}

static void clear_job(WeftJob *base)
{
    SqlJob *job = (SqlJob *)base;
    g_free(job->sql);
    g_clear_pointer(&job->result, weft_sql_result_unref);
    g_clear_error(&job->error);
}

/* Underlines the word at the place, or the last one, unless the text has been edited since. */
static void mark_mistake(Sql *self, const SqlJob *job)
{
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(self->buffer, &start, &end);
    gtk_text_buffer_remove_all_tags(self->buffer, &start, &end);
    g_autofree char *typed = typed_text(self);
    if (!job->error || job->place < 0 || !g_str_equal(typed, job->sql))
        return;
    gtk_text_buffer_get_iter_at_offset(self->buffer, &start,
                                       (int)g_utf8_strlen(job->sql, job->place));
    gtk_text_buffer_place_cursor(self->buffer, &start);
    end = start;
    while (gtk_text_iter_forward_char(&end) &&
           (g_unichar_isalnum(gtk_text_iter_get_char(&end)) || gtk_text_iter_get_char(&end) == '_'))
        continue;
    if (gtk_text_iter_equal(&start, &end))
        gtk_text_iter_backward_word_start(&start);
    gtk_text_buffer_apply_tag_by_name(self->buffer, "mistake", &start, &end);
    gtk_text_view_scroll_mark_onscreen(GTK_TEXT_VIEW(self->editor),
                                       gtk_text_buffer_get_insert(self->buffer));
}

static char *describe_result(const Sql *self, const SqlJob *job)
{
    const WeftSqlResult *result = job->result;
    const bool is_selected = job->by_thread || weft_range_length(self->base.state->selection) > 0;
    g_autofree char *rows = weft_label_count(result->row_count, "row");
    return g_strdup_printf(
        "%s%s%s%s, in %s", result->has_more ? "The first " : "", rows,
        result->column_count > WEFT_MOST_RESULT_COLUMNS ? " with some of their columns" : "",
        is_selected ? " of the selection" : "", weft_format_duration(job->time).text);
}

static GtkWidget *build_message(const SqlJob *job)
{
    /* The editor shows the place, so the message's first line is enough. */
    g_autofree char *message =
        g_strdup(job->error ? job->error->message : "The query was stopped.");
    g_autofree char *sentence = weft_label_sentence(g_strdelimit(message, "\n", '\0'));
    GtkWidget *label = weft_build_paragraph(sentence, job->error ? "padded error" : "padded");
    gtk_widget_set_valign(label, GTK_ALIGN_START);
    return weft_build_scroller(label);
}

static void show(void *owner, WeftJob *base)
{
    Sql *self = owner;
    const SqlJob *job = (SqlJob *)base;
    g_autofree char *status = job->result ? describe_result(self, job) : g_strdup("");
    gtk_label_set_text(GTK_LABEL(self->status), status);
    gtk_widget_set_sensitive(self->stop, false);
    mark_mistake(self, job);
    adw_bin_set_child(self->output, job->result
                                        ? weft_sql_results_new(job->result, self->base.session)
                                        : build_message(job));
}

static void run_typed(WeftPanel *panel)
{
    Sql *self = weft_panel_owner(panel);
    g_free(self->sql);
    self->sql = typed_text(self);
    weft_panel_refresh(panel);
}

/* A new job cancels the one that is running. */
static void stop(WeftPanel *panel)
{
    g_clear_pointer(&((Sql *)weft_panel_owner(panel))->sql, g_free);
    weft_panel_refresh(panel);
}

/* Ctrl+Z brings back what was typed. */
static void run_example(WeftPanel *panel, GVariant *sql)
{
    Sql *self = weft_panel_owner(panel);
    GtkTextIter start, end;
    gtk_text_buffer_begin_user_action(self->buffer);
    gtk_text_buffer_get_bounds(self->buffer, &start, &end);
    gtk_text_buffer_delete(self->buffer, &start, &end);
    gtk_text_buffer_insert(self->buffer, &start, g_variant_get_string(sql, NULL), -1);
    gtk_text_buffer_end_user_action(self->buffer);
    run_typed(panel);
}

static void add_example(GMenu *menu, const char *title, const char *sql)
{
    weft_build_menu_item(menu, title, "sql.example", g_variant_new_string(sql));
}

static GtkWidget *build_examples(void)
{
    g_autoptr(GMenu) menu = g_menu_new();
    g_autoptr(GMenu) tables = g_menu_new();
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        add_example(menu, examples[i].title, examples[i].sql);
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++) {
        g_autofree char *sql = g_strdup_printf("SELECT * FROM %s LIMIT 1000", (*table)->name);
        add_example(tables, (*table)->name, sql);
    }
    g_menu_append_submenu(menu, "Look into a table", G_MENU_MODEL(tables));
    return g_object_new(GTK_TYPE_MENU_BUTTON, "label", "Examples", "menu-model", menu, NULL);
}

static GtkWidget *build_button(const char *label, const char *action, const char *tooltip)
{
    return g_object_new(GTK_TYPE_BUTTON, "label", label, "action-name", action, "tooltip-text",
                        tooltip, "focus-on-click", false, NULL);
}

static void add_actions(Sql *self)
{
    static const WeftAction actions[] = {{"run", G_CALLBACK(run_typed)}, {0}};
    static const WeftKey keys[] = {{"<Control>Return|<Control>KP_Enter", "sql.run"}, {0}};
    WeftPanel *panel = self->base.panel;
    GActionMap *group = weft_actions_insert(GTK_WIDGET(panel), "sql", actions, panel);
    weft_actions_add_one(group, "example", G_VARIANT_TYPE_STRING, G_CALLBACK(run_example), panel);
    gtk_widget_insert_action_group(self->base.tools, "sql", G_ACTION_GROUP(group));
    /* The editor would take it for a new line. */
    gtk_event_controller_set_propagation_phase(
        GTK_EVENT_CONTROLLER(weft_actions_bind_keys(GTK_WIDGET(panel), keys)), GTK_PHASE_CAPTURE);
    g_signal_connect_object(self->stop, "clicked", G_CALLBACK(stop), panel, G_CONNECT_SWAPPED);
}

static GtkWidget *build_editor(Sql *self)
{
    self->editor = self->base.field =
        g_object_new(GTK_TYPE_TEXT_VIEW, "monospace", true, "wrap-mode", GTK_WRAP_WORD_CHAR,
                     "accepts-tab", false, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->editor), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Query", -1);
    self->buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->editor));
    gtk_text_buffer_create_tag(self->buffer, "mistake", "underline", PANGO_UNDERLINE_ERROR,
                               "background", "rgba(224,27,36,0.25)", NULL);
    gtk_text_buffer_set_text(self->buffer, self->sql, -1);
    return weft_build_scroller(weft_build_style(self->editor, "small query"));
}

static GtkWidget *build(void *owner)
{
    Sql *self = owner;
    self->sql = g_strdup(examples[0].sql);
    self->output = g_object_new(ADW_TYPE_BIN, "vexpand", true, NULL);
    self->status = weft_build_label(NULL, "dim-label numeric tiny");
    self->stop = build_button("Stop", NULL, "Stop the Query");
    gtk_box_append(GTK_BOX(self->base.tools),
                   weft_build_row(6, build_button("Run", "sql.run", "Run the Query (Ctrl+Enter)"),
                                  self->stop, build_examples(), NULL));
    add_actions(self);
    GtkWidget *rows =
        weft_build_column(0, self->output, weft_build_style(self->status, "tools"), NULL);
    return g_object_new(GTK_TYPE_PANED, "start-child", build_editor(self), "end-child", rows,
                        "position", EDITOR_WIDTH, "resize-start-child", false, NULL);
}

static void clear(void *owner)
{
    g_free(((Sql *)owner)->sql);
}

const WeftPanelKind weft_sql_panel = {
    .size = sizeof(Sql),
    .follows = WEFT_CHANGE_SCOPE,
    .coverage = WEFT_COVERS_MACHINE,
    .job = {sizeof(SqlJob), run, show, clear_job},
    .build = build,
    .prepare = prepare,
    .clear = clear,
};
