#include "gui/app/window.h"

#include "gui/app/compare_view.h"
#include "gui/app/dialogs.h"
#include "gui/app/loader.h"
#include "gui/app/picture.h"
#include "gui/app/record_dialog.h"
#include "gui/app/trace_view.h"
#include "gui/app/welcome.h"
#include "gui/state/navigation.h"
#include "gui/state/settings.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/build.h"
#include "gui/widgets/words.h"

#define DEFAULT_WIDTH 1440
#define DEFAULT_HEIGHT 900
#define PROGRESS_PERIOD_MS 80
#define LONGEST_COMMAND 60

struct _WeftWindow {
    AdwApplicationWindow parent;
    AdwWindowTitle *title;
    GtkWidget *history_buttons;
    GtkWidget *zoom_buttons;
    GtkStackSwitcher *switcher;
    GtkStack *pages;
    GtkWidget *welcome;
    GtkStack *views; /* each child has its session as the data "session" */
    GtkWidget *loading;
    GtkProgressBar *progress;
    GtkWidget *failure;

    WeftApplication *application;
    WeftLoader *loader;
    unsigned progress_timer;
    GStrv paths; /* of what is open, or NULL */
};

G_DEFINE_FINAL_TYPE(WeftWindow, weft_window, ADW_TYPE_APPLICATION_WINDOW)

WeftSession *weft_window_session(WeftWindow *self)
{
    GtkWidget *view = gtk_stack_get_visible_child(self->views);
    if (!view || gtk_stack_get_visible_child(self->pages) != GTK_WIDGET(self->views))
        return NULL;
    return g_object_get_data(G_OBJECT(view), "session");
}

static char *describe(const WeftTrace *trace)
{
    const char *command = weft_trace_info(trace, "command");
    g_autofree char *what =
        weft_words_shorten(command && *command ? command : trace->format, LONGEST_COMMAND);
    g_autofree char *cpus = weft_words_count(trace->cpu_count, "CPU");
    return g_strdup_printf("%s · %s · %s", what,
                           weft_format_duration(weft_range_length(trace->range)).text, cpus);
}

static void enable(WeftWindow *self, const char *action, bool is_enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), action)), is_enabled);
}

static void follow_page(WeftWindow *self)
{
    WeftSession *session = weft_window_session(self);
    g_autoptr(GSimpleActionGroup) actions = session ? weft_navigate_create_actions(session) : NULL;
    gtk_widget_insert_action_group(GTK_WIDGET(self), "view", G_ACTION_GROUP(actions));

    const bool is_comparison =
        session && gtk_widget_get_next_sibling(gtk_widget_get_first_child(GTK_WIDGET(self->views)));
    g_autofree char *name =
        session ? g_filename_display_basename(self->paths[0]) : g_strdup("Weft");
    g_autofree char *subtitle =
        session ? describe(weft_session_state(session)->trace) : g_strdup("");
    adw_window_title_set_title(self->title, name);
    adw_window_title_set_subtitle(self->title, subtitle);
    gtk_window_set_title(GTK_WINDOW(self), name);
    gtk_widget_set_visible(GTK_WIDGET(self->title), !is_comparison);
    gtk_widget_set_visible(GTK_WIDGET(self->switcher), is_comparison);
    gtk_widget_set_visible(self->history_buttons, session != NULL);
    gtk_widget_set_visible(self->zoom_buttons, session != NULL);
    enable(self, "compare", session != NULL);
    enable(self, "save-picture", session != NULL);
    enable(self, "close-trace", session != NULL);
    enable(self, "details",
           session && WEFT_IS_TRACE_VIEW(gtk_stack_get_visible_child(self->views)));
}

static void show_page(WeftWindow *self, GtkWidget *page)
{
    if (page == self->welcome)
        adw_bin_set_child(ADW_BIN(page),
                          weft_welcome_new(weft_application_settings(self->application)));
    gtk_stack_set_visible_child(self->pages, page);
    follow_page(self);
}

static void stop_loading(WeftWindow *self)
{
    g_clear_pointer(&self->loader, weft_loader_destroy);
    g_clear_handle_id(&self->progress_timer, g_source_remove);
}

/* Leaves the loading or the failure page for what was there before. */
static void dismiss(WeftWindow *self)
{
    stop_loading(self);
    show_page(self, self->paths ? GTK_WIDGET(self->views) : self->welcome);
}

static void remove_views(WeftWindow *self)
{
    for (GtkWidget *view; (view = gtk_widget_get_last_child(GTK_WIDGET(self->views)));)
        gtk_stack_remove(self->views, view);
    g_clear_pointer(&self->paths, g_strfreev);
}

static void close_trace(WeftWindow *self)
{
    show_page(self, self->welcome);
    remove_views(self);
}

void weft_window_show(WeftWindow *self, const char *const *paths, const GPtrArray *documents)
{
    remove_views(self);
    self->paths = g_strdupv((GStrv)paths);
    if (documents->len > 1)
        weft_compare_view_add(self->views, documents, self->application);
    else
        gtk_stack_add_child(
            self->views, weft_trace_view_new(g_ptr_array_index(documents, 0), self->application));
    show_page(self, GTK_WIDGET(self->views));
    gtk_widget_grab_focus(gtk_stack_get_visible_child(self->views));
}

static void on_loaded(void *owner, const WeftLoaded *loaded)
{
    WeftWindow *self = owner;
    if (loaded->error) {
        g_autofree char *message = g_utf8_make_valid(loaded->error->message, -1);
        g_autofree char *markup = g_markup_escape_text(message, -1);
        adw_status_page_set_description(ADW_STATUS_PAGE(self->failure), markup);
        show_page(self, self->failure);
    } else {
        for (char **path = loaded->paths; *path; path++)
            weft_settings_add_recent(weft_application_settings(self->application), *path);
        weft_window_show(self, (const char *const *)loaded->paths, loaded->documents);
    }
    stop_loading(self);
}

static gboolean show_progress(void *data)
{
    WeftWindow *self = data;
    gtk_progress_bar_set_fraction(self->progress, weft_loader_progress(self->loader));
    return G_SOURCE_CONTINUE;
}

void weft_window_open(WeftWindow *self, const char *const *paths)
{
    stop_loading(self);
    const WeftOptions *options = weft_application_options(self->application);
    self->loader =
        weft_loader_start(paths, (const char *const *)options->symbol_paths, on_loaded, self);
    self->progress_timer = g_timeout_add(PROGRESS_PERIOD_MS, show_progress, self);
    g_autofree char *name = g_filename_display_basename(paths[0]);
    g_autofree char *title = g_strdup_printf("Opening %s", name);
    adw_status_page_set_title(ADW_STATUS_PAGE(self->loading), title);
    gtk_progress_bar_set_fraction(self->progress, 0);
    show_page(self, self->loading);
}

static void open_path(GtkWindow *window, const char *path)
{
    weft_window_open(WEFT_WINDOW(window), (const char *const[]){path, NULL});
}

static void on_open_path(GtkWindow *window, GVariant *path)
{
    open_path(window, g_variant_get_bytestring(path));
}

static void choose_trace(GtkWindow *window)
{
    weft_dialog_choose_path(window, GTK_FILE_CHOOSER_ACTION_OPEN, "Open a Trace", NULL, open_path);
}

static void record(GtkWindow *window)
{
    weft_record_dialog_show(window, open_path);
}

static void choose_folder(GtkWindow *window)
{
    weft_dialog_choose_path(window, GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER,
                            "Open a Folder from weft scale", NULL, open_path);
}

static void compare_with(GtkWindow *window, const char *path)
{
    WeftSession *session = weft_window_session(WEFT_WINDOW(window));
    if (session)
        weft_window_open(
            WEFT_WINDOW(window),
            (const char *const[]){weft_session_state(session)->document->path, path, NULL});
}

static void choose_other(GtkWindow *window)
{
    weft_dialog_choose_path(window, GTK_FILE_CHOOSER_ACTION_OPEN, "Compare This Trace With", NULL,
                            compare_with);
}

static void save_picture(GtkWindow *window, const char *path)
{
    GtkWidget *views = GTK_WIDGET(WEFT_WINDOW(window)->views);
    g_autoptr(GError) error = NULL;
    if (gtk_widget_get_mapped(views))
        weft_build_toast(views,
                         weft_picture_save(views, path, &error) ? "Picture saved" : error->message);
}

static void choose_picture(GtkWindow *window)
{
    weft_dialog_choose_path(window, GTK_FILE_CHOOSER_ACTION_SAVE, "Save the View as .png or .svg",
                            "timeline.png", save_picture);
}

static void toggle_details(WeftWindow *self)
{
    weft_trace_view_toggle_details(WEFT_TRACE_VIEW(gtk_stack_get_visible_child(self->views)));
}

static gboolean on_drop(WeftWindow *self, const GValue *value)
{
    const char *paths[3] = {NULL};
    size_t count = 0;
    for (const GSList *file = g_value_get_boxed(value); file; file = file->next) {
        if (count == 2 || !(paths[count++] = g_file_peek_path(file->data))) {
            weft_build_toast(GTK_WIDGET(self->pages), "Drop one local file, or two to compare");
            return false;
        }
    }
    if (count > 0)
        weft_window_open(self, paths);
    return count > 0;
}

static void weft_window_dispose(GObject *object)
{
    WeftWindow *self = WEFT_WINDOW(object);
    stop_loading(self);
    if (self->views)
        g_signal_handlers_disconnect_by_data(self->views, self);
    gtk_widget_dispose_template(GTK_WIDGET(self), WEFT_TYPE_WINDOW);
    g_clear_pointer(&self->paths, g_strfreev);
    G_OBJECT_CLASS(weft_window_parent_class)->dispose(object);
}

static void weft_window_class_init(WeftWindowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = weft_window_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, WEFT_RESOURCES "window.ui");
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, title);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, history_buttons);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, zoom_buttons);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, switcher);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, pages);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, welcome);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, views);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, loading);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, progress);
    gtk_widget_class_bind_template_child(widget_class, WeftWindow, failure);
}

/* While the page shows, wherever the focus is. */
static void dismiss_on_escape(GtkWidget *page)
{
    GtkShortcutController *keys = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());
    gtk_shortcut_controller_set_scope(keys, GTK_SHORTCUT_SCOPE_GLOBAL);
    gtk_shortcut_controller_add_shortcut(keys,
                                         gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                          gtk_named_action_new("win.dismiss")));
    gtk_widget_add_controller(page, GTK_EVENT_CONTROLLER(keys));
}

static void weft_window_init(WeftWindow *self)
{
    static const WeftCommand commands[] = {
        {"open", G_CALLBACK(choose_trace)},
        {"record", G_CALLBACK(record)},
        {"open-folder", G_CALLBACK(choose_folder)},
        {"compare", G_CALLBACK(choose_other)},
        {"save-picture", G_CALLBACK(choose_picture)},
        {"close-trace", G_CALLBACK(close_trace)},
        {"dismiss", G_CALLBACK(dismiss)},
        {"details", G_CALLBACK(toggle_details)},
        {"shortcuts", G_CALLBACK(weft_dialog_show_shortcuts)},
        {"about", G_CALLBACK(weft_dialog_show_about)},
        {0},
    };
    gtk_widget_init_template(GTK_WIDGET(self));
    weft_build_actions(G_ACTION_MAP(self), commands, self);
    g_autoptr(GSimpleAction) open = g_simple_action_new("open-path", G_VARIANT_TYPE_BYTESTRING);
    g_signal_connect_swapped(open, "activate", G_CALLBACK(on_open_path), self);
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(open));
    weft_timeline_add_keys(GTK_WIDGET(self));
    dismiss_on_escape(self->loading);
    dismiss_on_escape(self->failure);

    gtk_stack_switcher_set_stack(self->switcher, self->views);
    g_signal_connect_swapped(self->views, "notify::visible-child", G_CALLBACK(follow_page), self);

    GtkDropTarget *drop = gtk_drop_target_new(GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
    g_signal_connect_swapped(drop, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drop));
}

WeftWindow *weft_window_new(WeftApplication *application)
{
    GdkRectangle screen = {0, 0, DEFAULT_WIDTH, DEFAULT_HEIGHT};
    g_autoptr(GdkMonitor) monitor =
        g_list_model_get_item(gdk_display_get_monitors(gdk_display_get_default()), 0);
    if (monitor)
        gdk_monitor_get_geometry(monitor, &screen);
    WeftWindow *self = g_object_new(WEFT_TYPE_WINDOW, "application", application, "default-width",
                                    MIN(DEFAULT_WIDTH, screen.width), "default-height",
                                    MIN(DEFAULT_HEIGHT, screen.height), NULL);
    self->application = application;
    GKeyFile *settings = weft_application_settings(application);
    weft_settings_bind(settings, "width", self, "default-width");
    weft_settings_bind(settings, "height", self, "default-height");
    weft_settings_bind(settings, "maximized", self, "maximized");
    show_page(self, self->welcome);
    return self;
}
