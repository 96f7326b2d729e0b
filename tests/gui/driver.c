#include "tests/gui/driver.h"

#include "gui/app/picture.h"
#include "gui/panels/panel.h"
#include "gui/timeline/canvas.h"

#include <gdk/x11/gdkx.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>

#define PATIENCE_US (60 * G_USEC_PER_SEC)
#define POLL_MS 20
#define STEPS_AT_REST 50

/* These libraries keep caches until the process ends. gui_stop() checks that the window's own
 * objects are freed. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\nleak:libpango\nleak:libgtk-4\nleak:libX11\nleak:libGLX\nleak:"
           "librsvg\n"
           "leak:libgdk_pixbuf\nleak:libcairo\n";
}

static void die_with_parent(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void start_server(Gui *gui, int width, int height)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *size = g_strdup_printf("%dx%dx24", width, height);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_subprocess_launcher_set_child_setup(launcher, die_with_parent, NULL, NULL);
    gui->server = g_subprocess_launcher_spawn(launcher, &error, "Xvfb", "-displayfd", "1",
                                              "-screen", "0", size, "-nolisten", "tcp",
                                              "-extension", "GLX", "-r", "-terminate", NULL);
    g_assert_no_error(error);
    g_autoptr(GDataInputStream) output =
        g_data_input_stream_new(g_subprocess_get_stdout_pipe(gui->server));
    g_autofree char *number = g_data_input_stream_read_line(output, NULL, NULL, &error);
    g_assert_nonnull(number);
    g_autofree char *display = g_strconcat(":", number, NULL);
    g_setenv("DISPLAY", display, true);
}

static gboolean keep_waking(void *data G_GNUC_UNUSED)
{
    return G_SOURCE_CONTINUE;
}

void gui_start(Gui *gui, int width, int height)
{
    static const char *const environment[][2] = {
        {"GDK_BACKEND", "x11"},
        {"GSK_RENDERER", "cairo"},
        {"GDK_SCALE", "1"},
        {"GDK_DEBUG", "gl-disable"},
        {"GDK_DISABLE", "gl"},
        {"GTK_A11Y", "none"},
        {"GTK_IM_MODULE", "simple"},
        {"GIO_USE_VFS", "local"},
        {"GSETTINGS_BACKEND", "memory"},
        {"ADW_DISABLE_PORTAL", "1"},
        {"DBUS_SESSION_BUS_ADDRESS", "disabled:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(environment); i++)
        g_setenv(environment[i][0], environment[i][1], true);
    g_autofree char *path = g_strconcat(WEFT_BUILD_DIR ":", g_getenv("PATH"), NULL);
    gui->folder = test_folder_create();
    g_setenv("PATH", path, true);
    g_setenv("XDG_STATE_HOME", gui->folder->path, true);
    g_setenv("XDG_CONFIG_HOME", gui->folder->path, true);
    g_setenv("XDG_DATA_HOME", gui->folder->path, true);
    start_server(gui, width, height);

    /* Warnings come from the machine's themes and services, but a critical is always a bug. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    gtk_disable_setlocale();
    gtk_init();
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", false, "gtk-cursor-blink",
                 false, NULL);
    g_timeout_add(POLL_MS, keep_waking, NULL);
    gui->application = weft_application_new((WeftOptions){
        .source_folders = g_strdupv((char *[]){gui->folder->path, NULL}),
    });
    g_assert_true(g_application_register(G_APPLICATION(gui->application), NULL, NULL));
    gui->window = weft_main_window_new(gui->application);
    gtk_window_set_default_size(GTK_WINDOW(gui->window), width, height);
    gtk_window_present(GTK_WINDOW(gui->window));
    gui_focus_window();
}

void gui_stop(Gui *gui)
{
    void *session = weft_main_window_session(gui->window);
    if (session)
        g_object_add_weak_pointer(session, &session);
    gtk_window_destroy(GTK_WINDOW(gui->window));
    gui_wait_until(session == NULL);
    g_object_unref(gui->application);
    g_object_unref(gui->server);
    test_folder_destroy(gui->folder);
}

void gui_run_test(void (*test)(Gui *gui))
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    Gui gui;
    gui_start(&gui, 1280, 720);
    test(&gui);
    gui_stop(&gui);
}

static void close_trace(Gui *gui)
{
    void *session = weft_main_window_session(gui->window);
    g_object_add_weak_pointer(session, &session);
    gtk_widget_activate_action(GTK_WIDGET(gui->window), "win.close-trace", NULL);
    gui_wait_until(session == NULL);
}

void gui_run_steps(Gui *gui, const GuiStep *steps)
{
    for (; steps[1]; steps++) {
        steps[0](gui);
        gui_do("mousemove 2 2");
        close_trace(gui);
    }
    steps[0](gui);
}

static void run_test(const void *test)
{
    gui_run_test((void (*)(Gui *))test);
}

void gui_add_test(const char *path, void (*test)(Gui *gui))
{
    g_test_add_data_func(path, (const void *)test, run_test);
}

static GPtrArray *create_documents(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)weft_document_unref);
}

void gui_show_runs(Gui *gui, WeftRuns *runs)
{
    g_autoptr(GPtrArray) documents = create_documents();
    weft_document_create_compared(runs, documents);
    weft_main_window_show(gui->window, ARGS("scenario"), documents);
    gui_settle();
}

void gui_show(Gui *gui, WeftTrace *trace, WeftTrace *other)
{
    if (other) {
        WeftRuns *runs = weft_runs_create();
        weft_runs_add(runs, "base", trace);
        weft_runs_add(runs, "other", other);
        gui_show_runs(gui, runs);
        return;
    }
    g_autoptr(GPtrArray) documents = create_documents();
    g_ptr_array_add(documents, weft_document_create(trace, "scenario", trace->range));
    weft_main_window_show(gui->window, ARGS("scenario"), documents);
    gui_settle();
}

const WeftSessionState *gui_state(const Gui *gui)
{
    return weft_session_state(weft_main_window_session(gui->window));
}

static void gather(GtkWidget *widget, GPtrArray *widgets)
{
    if (!gtk_widget_get_mapped(widget))
        return;
    g_ptr_array_add(widgets, widget);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        gather(child, widgets);
}

static GPtrArray *widgets_on_screen(void)
{
    GPtrArray *widgets = g_ptr_array_new();
    g_autoptr(GList) windows = gtk_window_list_toplevels();
    for (const GList *window = windows; window; window = window->next)
        gather(window->data, widgets);
    return widgets;
}

static const char *text_of(GtkWidget *widget)
{
    if (GTK_IS_LABEL(widget))
        return gtk_label_get_text(GTK_LABEL(widget));
    return GTK_IS_INSCRIPTION(widget) ? gtk_inscription_get_text(GTK_INSCRIPTION(widget)) : NULL;
}

char *gui_text(void)
{
    g_autoptr(GPtrArray) widgets = widgets_on_screen();
    GString *text = g_string_new("\n");
    for (guint i = 0; i < widgets->len; i++) {
        if (text_of(widgets->pdata[i]))
            g_string_append_printf(text, "%s\n", text_of(widgets->pdata[i]));
    }
    return g_string_free(text, false);
}

bool gui_shows(const char *part)
{
    g_autofree char *text = gui_text();
    return strstr(text, part) != NULL;
}

GtkWidget *gui_find(const char *type, unsigned index)
{
    g_autoptr(GPtrArray) widgets = widgets_on_screen();
    for (guint i = 0; i < widgets->len; i++) {
        if (g_str_equal(G_OBJECT_TYPE_NAME(widgets->pdata[i]), type) && index-- == 0)
            return widgets->pdata[i];
    }
    return NULL;
}

void gui_step(gint64 since, const char *awaited)
{
    if (g_get_monotonic_time() - since > PATIENCE_US)
        g_error("Waited in vain at %s. The screen shows:%s", awaited, gui_text());
    g_main_context_iteration(NULL, true);
}

static bool has_working_panel(GtkWidget *widget)
{
    if (!gtk_widget_get_mapped(widget))
        return false;
    if (WEFT_IS_PANEL(widget))
        return weft_panel_is_working(WEFT_PANEL(widget));
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child)) {
        if (has_working_panel(child))
            return true;
    }
    return false;
}

bool gui_has_working_panel(void)
{
    GtkApplication *application = GTK_APPLICATION(g_application_get_default());
    return has_working_panel(gtk_application_get_windows(application)->data);
}

static GtkWidget *newest_window(void)
{
    g_autoptr(GPtrArray) widgets = widgets_on_screen();
    for (guint i = 0; i < widgets->len; i++) {
        if (GTK_IS_WINDOW(widgets->pdata[i]) && gtk_window_get_transient_for(widgets->pdata[i]))
            return widgets->pdata[i];
    }
    return gui_find("WeftMainWindow", 0);
}

static void wait_for_frame(void)
{
    g_autoptr(GObject) clock =
        G_OBJECT(g_object_ref(gtk_widget_get_frame_clock(gui_find("WeftMainWindow", 0))));
    const gint64 frame = gdk_frame_clock_get_frame_counter(GDK_FRAME_CLOCK(clock));
    gdk_frame_clock_request_phase(GDK_FRAME_CLOCK(clock), GDK_FRAME_CLOCK_PHASE_LAYOUT);
    gui_wait_until(gdk_frame_clock_get_frame_counter(GDK_FRAME_CLOCK(clock)) > frame);
}

void gui_settle(void)
{
    gdk_display_sync(gdk_display_get_default());
    gui_wait_until(!g_main_context_pending(NULL));
    do {
        gui_wait_until(!gui_has_working_panel());
        wait_for_frame();
    } while (gui_has_working_panel());
}

void gui_do(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *command = g_strconcat("xdotool ", rest, NULL);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_autoptr(GSubprocess) tool =
        g_subprocess_newv((const char *const *)words, G_SUBPROCESS_FLAGS_NONE, NULL);
    g_assert_true(tool && g_subprocess_wait_check(tool, NULL, NULL));
    gui_settle();
}

/* The window moves to the corner, so that its coordinates are those of the screen. */
void gui_focus_window(void)
{
    gui_wait_until(newest_window() != NULL);
    GtkWidget *window = newest_window();
    gui_wait_until(gdk_surface_get_mapped(gtk_native_get_surface(GTK_NATIVE(window))));
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    const unsigned long id = gdk_x11_surface_get_xid(gtk_native_get_surface(GTK_NATIVE(window)));
    G_GNUC_END_IGNORE_DEPRECATIONS
    gui_do("mousemove 2 2 windowmove %lu 0 0 windowfocus %lu", id, id);
    gui_wait_until(gtk_window_is_active(GTK_WINDOW(window)));
}

GuiPoint gui_point_in(GtkWidget *widget, double x, double y)
{
    GtkNative *window = gtk_widget_get_native(widget);
    double left = 0;
    double top = 0;
    gtk_native_get_surface_transform(window, &left, &top);
    g_assert_true(gtk_widget_translate_coordinates(widget, GTK_WIDGET(window), x, y, &x, &y));
    return (GuiPoint){(int)lround(left + x), (int)lround(top + y)};
}

void gui_click(GuiPoint point)
{
    gui_do("mousemove %d %d click --delay 0 1", point.x, point.y);
}

void gui_drag(GuiPoint from, GuiPoint to)
{
    gui_do("mousemove %d %d mousedown 1 mousemove %d %d mouseup 1", from.x, from.y, to.x, to.y);
}

/* GTK drops a tooltip at many occasions, and brings it back only when the pointer moves. */
void gui_hover(GuiPoint point, const char *awaited)
{
    const gint64 since = g_get_monotonic_time();
    for (int step = 0; !gui_shows(awaited); step++) {
        if (step % STEPS_AT_REST == 0)
            gui_do("mousemove %d %d", point.x + step / STEPS_AT_REST % 2, point.y);
        else
            gui_step(since, awaited);
    }
}

static GuiPoint middle_of(GtkWidget *widget)
{
    return gui_point_in(widget, gtk_widget_get_width(widget) / 2.0,
                        gtk_widget_get_height(widget) / 2.0);
}

void gui_click_widget(GtkWidget *widget)
{
    gui_click(middle_of(widget));
}

static GtkWidget *find_text(const char *text)
{
    g_autoptr(GPtrArray) widgets = widgets_on_screen();
    for (guint i = 0; i < widgets->len; i++) {
        g_autofree char *line = g_strconcat(text_of(widgets->pdata[i]), "\n", NULL);
        if (line && g_str_has_prefix(line, text))
            return widgets->pdata[i];
    }
    return NULL;
}

GuiPoint gui_point_of_text(const char *text)
{
    gui_wait_until(find_text(text) != NULL);
    gui_settle();
    return middle_of(find_text(text));
}

void gui_click_text(const char *text)
{
    gui_click(gui_point_of_text(text));
}

GuiPoint gui_point(uint32_t thread, int64_t time)
{
    WeftCanvas *canvas = WEFT_CANVAS(gui_find("WeftCanvas", 0));
    const WeftLane *lane = weft_lanes_row(&canvas->lanes, canvas->lanes.threads[thread].row);
    g_assert_nonnull(lane);
    const WeftAxis axis = weft_axis_of_widget(GTK_WIDGET(canvas), canvas->state->view);
    /* Near the top of the lane, clear of its label. */
    return gui_point_in(GTK_WIDGET(canvas), WEFT_GUTTER_WIDTH + weft_axis_x(axis, time),
                        weft_canvas_lanes_origin(canvas) + lane->top + 4);
}

uint32_t gui_color_at(Gui *gui, GuiPoint point)
{
    GtkWidget *canvas = gui_find("WeftCanvas", 0);
    GtkWidget *timeline = gtk_widget_get_parent(canvas);
    const char *path = test_folder_path(gui->folder, "screen.png");
    g_assert_true(weft_picture_save(timeline, path, NULL));
    cairo_surface_t *picture = cairo_image_surface_create_from_png(path);
    const GuiPoint origin = gui_point_in(timeline, 0, 0);
    g_assert_cmpint(point.x - origin.x, <, cairo_image_surface_get_width(picture));
    g_assert_cmpint(point.y - origin.y, <, cairo_image_surface_get_height(picture));
    uint32_t color = 0;
    memcpy(&color,
           cairo_image_surface_get_data(picture) +
               (point.y - origin.y) * cairo_image_surface_get_stride(picture) +
               (size_t)(point.x - origin.x) * sizeof color,
           sizeof color);
    cairo_surface_destroy(picture);
    return color & 0xffffff;
}
