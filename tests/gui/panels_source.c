/* From a `file:line` to its source, and from there to its instructions. */
#include "tests/gui/fixtures.h"
#include "tests/gui/panels.h"
#include "tests/unit/symbols/bench.h"

static bool is_scrolled_away(GtkWidget *widget)
{
    GtkWidget *window = GTK_WIDGET(gtk_widget_get_root(widget));
    double x = gtk_widget_get_width(widget) / 2.0, y = gtk_widget_get_height(widget) / 2.0;
    g_assert_true(gtk_widget_translate_coordinates(widget, window, x, y, &x, &y));
    return gtk_widget_pick(window, x, y, GTK_PICK_DEFAULT) != widget;
}

/* Clicks on the first label in sight that has this text, where the text is. */
static void click_link(const char *text)
{
    gui_wait_until(gui_shows(text));
    gui_settle();
    GtkLabel *label = NULL;
    for (unsigned i = 0;
         !label || !strstr(gtk_label_get_text(label), text) || is_scrolled_away(GTK_WIDGET(label));
         i++)
        label = GTK_LABEL(gui_find("GtkLabel", i));
    const char *whole = gtk_label_get_text(label);
    PangoRectangle letter;
    pango_layout_index_to_pos(gtk_label_get_layout(label), (int)(strstr(whole, text) - whole) + 2,
                              &letter);
    int x = 0, y = 0;
    gtk_label_get_layout_offsets(label, &x, &y);
    gui_click(gui_point_in(GTK_WIDGET(label), x + PANGO_PIXELS(letter.x),
                           y + PANGO_PIXELS(letter.y + letter.height / 2)));
}

static void assert_on_line(const Gui *gui, uint32_t line, const char *title)
{
    gui_wait_until(gui_shows(title));
    const WeftSessionState *state = gui_state(gui);
    g_assert_cmpuint(state->trace->stacks.frames[state->frame].line, ==, line);
}

static void check_demo(Gui *gui)
{
    weft_main_window_open(gui->window, ARGS((WEFT_SOURCE_DIR "/traces/demo")));
    click_link("demo.c:75");
    assert_on_line(gui, 75, "\nlookup, in demo.c\n");
    gui_wait_until(gui_shows("pthread_mutex_unlock(&cache_mutex);"));
    gui_do("key e");
    click_link("demo.c:70");
    assert_on_line(gui, 70, "\nlookup, in demo.c\n");
    click_link("demo.c:105");
    assert_on_line(gui, 105, "\nserve_requests, in demo.c\n");

    gui_do("key alt+8 ctrl+a type --delay 0 'SELECT file, line FROM frames WHERE line = 90 "
           "AND function = char(115,105,103,110,95,114,101,112,108,121)'");
    gui_do("key ctrl+Return");
    gui_click_text("demo.c\n");
    assert_on_line(gui, 90, "\nsign_reply, in demo.c\n");
}

static bool is_chosen(GtkFileChooser *chooser, const char *path)
{
    g_autoptr(GFile) file = gtk_file_chooser_get_file(chooser);
    return file && g_strcmp0(g_file_peek_path(file), path) == 0;
}

static void choose_folder(const char *path)
{
    gui_click_text("Choose Its Folder");
    gui_wait_until(gui_find("GtkFileChooserDialog", 0) != NULL);
    GtkFileChooser *chooser = GTK_FILE_CHOOSER(gui_find("GtkFileChooserDialog", 0));
    g_autoptr(GFile) folder = g_file_new_for_path(path);
    g_assert_true(gtk_file_chooser_set_current_folder(chooser, folder, NULL));
    gui_wait_until(is_chosen(chooser, path));
    gtk_dialog_response(GTK_DIALOG(chooser), GTK_RESPONSE_ACCEPT);
}

static void show_program(Gui *gui, const char *name, const char *stack)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, name);
    scenario_run(scenario, 0, 1);
    scenario_work(scenario, 1, 5000, stack);
    scenario_advance(scenario, 5000);
    gui_show(gui, scenario_finish(scenario), NULL);
    gui_focus_window();
    gui_do("key alt+6");
}

static void check_missing(Gui *gui)
{
    g_assert_cmpint(g_mkdir_with_parents(test_folder_path(gui->folder, "app/a/b"), 0700), ==, 0);
    g_assert_true(g_file_set_contents(test_folder_path(gui->folder, "app/a/b/one.c"),
                                      "void first(void);\n", -1, NULL));
    g_assert_true(g_file_set_contents(test_folder_path(gui->folder, "app/a/two.c"),
                                      "void second(void);\n", -1, NULL));
    show_program(gui, "app", "first@/build/b/one.c:1");
    gui_wait_until(gui_shows("\nCannot find /build/b/one.c.\n"));
    choose_folder(test_folder_path(gui->folder, "app"));
    gui_wait_until(gui_shows("\nvoid first(void);\n") && !gui_shows("Cannot find"));
    show_program(gui, "app", "second@two.c:9");
    gui_wait_until(gui_shows("\nvoid second(void);\n") && gui_shows("two.c is shorter than"));
    show_program(gui, "another", "second@two.c:1");
    gui_wait_until(gui_shows("\nCannot find two.c.\n"));
}

/* Seven samples on the first instruction of `update`. */
static void check_instructions(Gui *gui)
{
    const char *path = FIXTURE("subject-gcc");
    Scenario *scenario = scenario_create(1);
    const WeftUnwindSink sink = weft_stacks_as_sink(scenario_stacks(scenario));
    WeftUnwinder *unwinder =
        weft_unwinder_create(weft_architecture_native(), &(WeftFileSources){0}, &sink);
    uint8_t id[20];
    const WeftMapping mapping = fixture_mapping(path, id);
    weft_unwinder_map(unwinder, 1, &mapping);
    const uint64_t address = fixture_symbol(path, "update", NULL);
    const uint32_t stack = weft_unwinder_stack(
        unwinder, &(WeftSnapshot){.pid = 1, .chain = &address, .chain_length = 1});
    weft_unwinder_destroy(unwinder);
    scenario_thread(scenario, 1, 1, "subject");
    scenario_run(scenario, 0, 1);
    for (int i = 0; i < 7; i++) {
        const WeftSampleRecord sample = {AT(scenario_now(scenario)), 0, 1, 1, .stack = stack};
        scenario_add(scenario, &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
        scenario_advance(scenario, 1000);
    }
    gui_show(gui, scenario_finish(scenario), NULL);
    gui_do("key alt+6");
    g_autofree char *row =
        g_strdup_printf("\nupdate:\n7.00 ms\n7\n%" G_GINT64_MODIFIER "x\n", address - BENCH_BIAS);
    gui_wait_until(gui_shows(row));
}

void test_source(Gui *gui)
{
    const GLogLevelFlags fatal = g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    check_demo(gui);
    g_log_set_always_fatal(fatal);
    check_instructions(gui);
    check_missing(gui);
}
