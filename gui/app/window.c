#include "gui/app/window.h"

#include "format/file/output.h"
#include "gui/app/compare_view.h"
#include "gui/app/files.h"
#include "gui/app/help.h"
#include "gui/app/loader.h"
#include "gui/app/notes/list.h"
#include "gui/app/record/output_view.h"
#include "gui/app/record/record_dialog.h"
#include "gui/app/switcher.h"
#include "gui/app/trace_view.h"
#include "gui/app/view/page_history.h"
#include "gui/app/welcome.h"
#include "gui/state/settings.h"
#include "gui/state/view_actions.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define DEFAULT_WIDTH 1440
#define DEFAULT_HEIGHT 900
#define NARROWEST_WITH_STEPS 820
#define PROGRESS_PERIOD_MS 80
#define LONGEST_COMMAND 60

struct _WeftMainWindow {
    AdwApplicationWindow parent;
    AdwWindowTitle *title;
    GtkWidget *history_buttons;
    GtkWidget *zoom_buttons;
    GtkWidget *step_buttons; /* those among them that zoom in and out */
    GtkMenuButton *notes_button;
    AdwBin *switcher;
    GtkStack *pages;
    GtkWidget *welcome;
    GtkStack *views; /* a WeftTraceView, or a WeftCompareView and one for each run */
    GtkWidget *loading;
    GtkProgressBar *progress;
    GtkWidget *failure;

    WeftApplication *application;
    WeftLoader *loader;
    unsigned progress_timer;
    GStrv paths; /* of what is open, or NULL */
    GPtrArray *documents;
    char *output;        /* of the command whose recording is open, if this window ran it */
    char *coming_output; /* the same for the one that is loading */
};

G_DEFINE_FINAL_TYPE(WeftMainWindow, weft_main_window, ADW_TYPE_APPLICATION_WINDOW)

WeftSession *weft_main_window_session(WeftMainWindow *self)
{
    GtkWidget *view = gtk_stack_get_visible_child(self->views);
    if (!view || gtk_stack_get_visible_child(self->pages) != GTK_WIDGET(self->views))
        return NULL;
    return WEFT_IS_TRACE_VIEW(view) ? weft_trace_view_session(WEFT_TRACE_VIEW(view))
                                    : weft_compare_view_session(WEFT_COMPARE_VIEW(view));
}

GtkWidget *weft_main_window_page(WeftMainWindow *self)
{
    return gtk_stack_get_visible_child(self->pages);
}

bool weft_main_window_shows_comparison(WeftMainWindow *self)
{
    return weft_main_window_session(self) &&
           WEFT_IS_COMPARE_VIEW(gtk_stack_get_visible_child(self->views));
}

/* The comparison's session is of its last run. */
WeftNotebook *weft_main_window_notebook(WeftMainWindow *self)
{
    return weft_trace_view_notebook(WEFT_TRACE_VIEW(
        weft_main_window_shows_comparison(self) ? gtk_widget_get_last_child(GTK_WIDGET(self->views))
                                                : gtk_stack_get_visible_child(self->views)));
}

const GPtrArray *weft_main_window_documents(WeftMainWindow *self)
{
    return self->documents;
}

bool weft_main_window_is_private(WeftMainWindow *self)
{
    bool is_private = weft_main_window_session(self) &&
                      weft_notebook_state(weft_main_window_notebook(self))->stored.is_private;
    for (char **path = self->paths; path && *path; path++)
        is_private |= weft_file_is_private(*path);
    for (guint i = 0; i < self->documents->len; i++)
        is_private |=
            weft_note_store_is_private(((WeftDocument *)self->documents->pdata[i])->store);
    return is_private;
}

static char *describe(const WeftDocument *document)
{
    const WeftTrace *trace = document->trace;
    const char *program = weft_trace_info(trace, "command");
    if ((!program || !*program) && trace->contents & WEFT_HAS_TARGET &&
        document->target->thread_count > 0)
        program = trace->processes[trace->threads[document->target->threads[0]].process].name;
    g_autofree char *what =
        weft_label_shorten(program && *program ? program : trace->format, LONGEST_COMMAND);
    g_autofree char *cpus = weft_label_count(trace->cpu_count, "CPU");
    const int64_t length = weft_range_length(document->target->range);
    const WeftFigure duration = weft_format_duration(length);
    return g_strdup_printf("%s · %s · %s", what, length > 0 ? duration.text : "one instant", cpus);
}

static void enable(WeftMainWindow *self, const char *action, bool is_enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), action)), is_enabled);
}

static void offer_actions(WeftMainWindow *self, WeftSession *session)
{
    static const char *const for_any_session[] = {"compare",          "save-picture",
                                                  "export-selection", "export-page",
                                                  "export-scrubbed",  "close-trace"};
    static const char *const for_one_trace[] = {"details", "find", "notes"};
    g_autoptr(GSimpleActionGroup) actions = session ? weft_view_actions_new(session) : NULL;
    if (session && self->documents->len > 1)
        weft_page_history_serve(self->views, session, G_ACTION_MAP(actions));
    gtk_widget_insert_action_group(GTK_WIDGET(self), "view", G_ACTION_GROUP(actions));

    WeftTraceView *view = session && !weft_main_window_shows_comparison(self)
                              ? WEFT_TRACE_VIEW(gtk_stack_get_visible_child(self->views))
                              : NULL;
    gtk_widget_insert_action_group(GTK_WIDGET(self), "notes",
                                   view ? weft_trace_view_note_actions(view) : NULL);
    gtk_menu_button_set_popover(self->notes_button,
                                view ? weft_note_list_new(weft_session_state(session)->document,
                                                          weft_trace_view_notebook(view))
                                     : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(for_any_session); i++)
        enable(self, for_any_session[i], session != NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(for_one_trace); i++)
        enable(self, for_one_trace[i], view != NULL);
    enable(self, "output", session && self->output);
}

static void follow_page(WeftMainWindow *self)
{
    WeftSession *session = weft_main_window_session(self);
    offer_actions(self, session);
    const bool is_comparison = session && adw_bin_get_child(self->switcher);
    g_autofree char *name =
        session ? g_filename_display_basename(self->paths[0]) : g_strdup("Weft");
    g_autofree char *subtitle =
        session ? describe(weft_session_state(session)->document) : g_strdup("");
    adw_window_title_set_title(self->title, name);
    adw_window_title_set_subtitle(self->title, subtitle);
    gtk_window_set_title(GTK_WINDOW(self), name);
    gtk_widget_set_visible(GTK_WIDGET(self->title), !is_comparison);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), is_comparison);
    gtk_widget_set_visible(self->history_buttons, session != NULL);
    gtk_widget_set_visible(self->zoom_buttons, session != NULL);
}

static void show_page(WeftMainWindow *self, GtkWidget *page)
{
    if (page == self->welcome)
        adw_bin_set_child(ADW_BIN(page),
                          weft_welcome_new(weft_application_settings(self->application)));
    gtk_stack_set_visible_child(self->pages, page);
    follow_page(self);
}

static void stop_loading(WeftMainWindow *self)
{
    g_clear_pointer(&self->loader, weft_loader_destroy);
    g_clear_pointer(&self->coming_output, g_free);
    g_clear_handle_id(&self->progress_timer, g_source_remove);
}

/* Leaves the loading or the failure page for what was there before. */
static void dismiss(WeftMainWindow *self)
{
    stop_loading(self);
    show_page(self, self->paths ? GTK_WIDGET(self->views) : self->welcome);
}

static void remove_views(WeftMainWindow *self)
{
    adw_bin_set_child(self->switcher, NULL);
    g_ptr_array_set_size(self->documents, 0);
    g_clear_pointer(&self->output, g_free);
    for (GtkWidget *view; (view = gtk_widget_get_last_child(GTK_WIDGET(self->views)));)
        gtk_stack_remove(self->views, view);
    g_clear_pointer(&self->paths, g_strfreev);
}

static void close_trace(WeftMainWindow *self)
{
    show_page(self, self->welcome);
    remove_views(self);
}

void weft_main_window_show(WeftMainWindow *self, const char *const *paths,
                           const GPtrArray *documents)
{
    remove_views(self);
    self->paths = g_strdupv((GStrv)paths);
    self->output = g_steal_pointer(&self->coming_output);
    for (guint i = 0; i < documents->len; i++)
        g_ptr_array_add(self->documents, weft_document_ref(documents->pdata[i]));
    if (documents->len > 1) {
        weft_compare_view_add(self->views, documents, self->application);
        adw_bin_set_child(self->switcher, weft_switcher_new(self->views));
    } else {
        GtkWidget *view = weft_trace_view_new(g_ptr_array_index(documents, 0), self->application);
        if (self->output)
            weft_trace_view_set_output(WEFT_TRACE_VIEW(view), self->output);
        gtk_stack_add_child(self->views, view);
    }
    show_page(self, GTK_WIDGET(self->views));
    gtk_widget_grab_focus(gtk_stack_get_visible_child(self->views));
}

static void on_loaded(void *owner, const WeftLoaded *loaded)
{
    WeftMainWindow *self = owner;
    if (loaded->error) {
        g_autofree char *sentence = weft_label_sentence(loaded->error->message);
        g_autofree char *markup = g_markup_escape_text(sentence, -1);
        adw_status_page_set_description(ADW_STATUS_PAGE(self->failure), markup);
        show_page(self, self->failure);
    } else {
        for (char **path = loaded->paths; *path; path++)
            weft_settings_add_recent(weft_application_settings(self->application), *path);
        weft_main_window_show(self, (const char *const *)loaded->paths, loaded->documents);
    }
    stop_loading(self);
}

static gboolean show_progress(void *data)
{
    WeftMainWindow *self = data;
    gtk_progress_bar_set_fraction(self->progress, weft_loader_progress(self->loader));
    g_autofree char *download = weft_loader_describe_download(self->loader);
    g_autofree char *markup = download ? g_markup_escape_text(download, -1) : NULL;
    adw_status_page_set_description(ADW_STATUS_PAGE(self->loading), markup);
    return G_SOURCE_CONTINUE;
}

static void start_loading(WeftMainWindow *self, const char *const *paths, bool is_whole)
{
    stop_loading(self);
    self->loader = weft_loader_start(paths, self->application, is_whole, on_loaded, self);
    self->progress_timer = g_timeout_add(PROGRESS_PERIOD_MS, show_progress, self);
    g_autofree char *name = g_filename_display_basename(paths[0]);
    g_autofree char *title = g_strdup_printf("Opening %s", name);
    adw_status_page_set_title(ADW_STATUS_PAGE(self->loading), title);
    show_progress(self);
    show_page(self, self->loading);
}

void weft_main_window_open(WeftMainWindow *self, const char *const *paths)
{
    start_loading(self, paths, true);
}

void weft_main_window_open_as_asked(WeftMainWindow *self, const char *const *paths)
{
    start_loading(self, paths, false);
}

void weft_main_window_open_recorded(WeftMainWindow *self, const char *path, const char *output)
{
    start_loading(self, (const char *const[]){path, NULL}, true);
    self->coming_output = g_strdup(output);
}

static void show_output(WeftMainWindow *self)
{
    weft_output_view_show(GTK_WINDOW(self), self->output);
}

static void list_notes(WeftMainWindow *self)
{
    gtk_menu_button_popup(self->notes_button);
}

static void toggle_details(WeftMainWindow *self)
{
    weft_trace_view_toggle_details(WEFT_TRACE_VIEW(gtk_stack_get_visible_child(self->views)));
}

static void find(WeftMainWindow *self)
{
    weft_trace_view_find(WEFT_TRACE_VIEW(gtk_stack_get_visible_child(self->views)));
}

/* The header bar must not hold the window open. */
static void follow_width(WeftMainWindow *self)
{
    int width = 0;
    g_object_get(self, "default-width", &width, NULL);
    gtk_widget_set_visible(self->step_buttons, width >= NARROWEST_WITH_STEPS);
}

static void weft_main_window_dispose(GObject *object)
{
    WeftMainWindow *self = WEFT_MAIN_WINDOW(object);
    stop_loading(self);
    if (self->views)
        g_signal_handlers_disconnect_by_data(self->views, self);
    gtk_widget_dispose_template(GTK_WIDGET(self), WEFT_TYPE_MAIN_WINDOW);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "notes", NULL);
    g_clear_pointer(&self->paths, g_strfreev);
    g_clear_pointer(&self->documents, g_ptr_array_unref);
    g_clear_pointer(&self->output, g_free);
    G_OBJECT_CLASS(weft_main_window_parent_class)->dispose(object);
}

static void weft_main_window_class_init(WeftMainWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = weft_main_window_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, WEFT_RESOURCES "window.ui");
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, title);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, history_buttons);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, zoom_buttons);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, step_buttons);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, notes_button);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, welcome);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, views);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, loading);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, progress);
    gtk_widget_class_bind_template_child(widget_class, WeftMainWindow, failure);
}

/* While the page shows, wherever the focus is. */
static void dismiss_on_escape(GtkWidget *page)
{
    static const WeftKey keys[] = {{"Escape", "win.dismiss"}, {0}};
    gtk_shortcut_controller_set_scope(weft_actions_bind_keys(page, keys),
                                      GTK_SHORTCUT_SCOPE_GLOBAL);
}

static void weft_main_window_init(WeftMainWindow *self)
{
    static const WeftAction actions[] = {
        {"record", G_CALLBACK(weft_record_dialog_show)},
        {"close-trace", G_CALLBACK(close_trace)},
        {"dismiss", G_CALLBACK(dismiss)},
        {"details", G_CALLBACK(toggle_details)},
        {"find", G_CALLBACK(find)},
        {"notes", G_CALLBACK(list_notes)},
        {"output", G_CALLBACK(show_output)},
        {"shortcuts", G_CALLBACK(weft_help_show_shortcuts)},
        {"about", G_CALLBACK(weft_help_show_about)},
        {0},
    };
    static const WeftKey keys[] = {
        {"slash|KP_Divide", "win.find"}, {"bracketleft", "notes.previous"},
        {"bracketright", "notes.next"},  {"F2", "notes.edit-current"},
        {"<Control>z", "notes.undo"},    {0},
    };
    self->documents = g_ptr_array_new_with_free_func((GDestroyNotify)weft_document_unref);
    gtk_widget_init_template(GTK_WIDGET(self));
    weft_actions_add(G_ACTION_MAP(self), actions, self);
    weft_files_serve(self);
    weft_timeline_add_keys(GTK_WIDGET(self));
    weft_actions_bind_keys(GTK_WIDGET(self), keys);
    g_signal_connect(self, "notify::default-width", G_CALLBACK(follow_width), NULL);
    dismiss_on_escape(self->loading);
    dismiss_on_escape(self->failure);
    g_signal_connect_swapped(self->views, "notify::visible-child", G_CALLBACK(follow_page), self);
}

WeftMainWindow *weft_main_window_new(WeftApplication *application)
{
    GdkRectangle screen = {0, 0, DEFAULT_WIDTH, DEFAULT_HEIGHT};
    g_autoptr(GdkMonitor) monitor =
        g_list_model_get_item(gdk_display_get_monitors(gdk_display_get_default()), 0);
    if (monitor)
        gdk_monitor_get_geometry(monitor, &screen);
    WeftMainWindow *self = g_object_new(WEFT_TYPE_MAIN_WINDOW, "application", application,
                                        "default-width", MIN(DEFAULT_WIDTH, screen.width),
                                        "default-height", MIN(DEFAULT_HEIGHT, screen.height), NULL);
    self->application = application;
    GKeyFile *settings = weft_application_settings(application);
    weft_settings_bind(settings, "width", self, "default-width");
    weft_settings_bind(settings, "height", self, "default-height");
    weft_settings_bind(settings, "maximized", self, "maximized");
    show_page(self, self->welcome);
    return self;
}
