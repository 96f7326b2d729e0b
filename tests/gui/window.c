/* The real window, worked with the pointer and the keyboard. */
#include "analysis/query/profile/units.h"
#include "gui/app/picture.h"
#include "gui/state/navigation.h"
#include "gui/state/settings.h"
#include "gui/timeline/canvas.h"
#include "gui/widgets/categories.h"
#include "tests/gui/driver.h"
#include "tests/gui/fixtures.h"

/* The middle of a turn, in which the thread with the index `turn % 4` holds the lock. */
#define TURN(turn) AT((turn)*CONVOY_TURN_US + CONVOY_TURN_US / 2)

static WeftCanvas *canvas(unsigned index)
{
    return WEFT_CANVAS(gui_find("WeftCanvas", index));
}

static int64_t view_length(const Gui *gui)
{
    return weft_range_length(gui_state(gui)->view);
}

static WeftColor category(WeftCategory which)
{
    return weft_category_color(which, weft_theme_current());
}

static void test_zoom(Gui *gui)
{
    gui_show(gui, fixture_convoy(4), NULL);
    const int64_t whole = view_length(gui);
    const GuiPoint point = gui_point(1, TURN(5));
    g_assert_cmphex(gui_color_at(gui, point), ==, category(WEFT_CATEGORY_RUNNING));
    g_assert_cmphex(gui_color_at(gui, gui_point(2, TURN(4))), ==, category(WEFT_REASON_MUTEX));

    gui_do("mousemove %d %d keydown ctrl click --repeat 4 --delay 1 4 keyup ctrl", point.x,
           point.y);
    gui_wait_until(view_length(gui) < whole / 2);
    g_assert_cmpint(abs(gui_point(1, TURN(5)).x - point.x), <=, 3);
    const int64_t from = gui_state(gui)->view.from;
    gui_do("key d");
    gui_wait_until(gui_state(gui)->view.from > from);
    gui_do("key Left");
    gui_wait_until(gui_state(gui)->view.from == from);

    gui_do("key --repeat 45 --delay 0 w");
    gui_wait_until(view_length(gui) == WEFT_SHORTEST_VIEW_NS);
    g_assert_cmphex(gui_color_at(gui, point), ==, category(WEFT_CATEGORY_RUNNING));
    gui_do("key 0");
    gui_wait_until(view_length(gui) == whole);
    gui_do("key alt+Left");
    gui_wait_until(view_length(gui) == WEFT_SHORTEST_VIEW_NS);
    gui_do("key alt+Right");
    gui_wait_until(view_length(gui) == whole);

    const GuiPoint later = gui_point(1, TURN(9));
    gui_do("mousemove %d %d key shift+a", point.x, point.y);
    gui_do("mousemove %d %d key shift+b m", later.x, later.y);
    gui_wait_until(gui_shows("\nSelection\n"));
    g_assert_cmpint(llabs(weft_range_length(gui_state(gui)->selection) - (TURN(9) - TURN(5))), <,
                    whole / 300);

    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       ADW_COLOR_SCHEME_FORCE_DARK);
    gui_do("key Escape");
    g_assert_cmphex(gui_color_at(gui, point), ==,
                    weft_category_color(WEFT_CATEGORY_RUNNING, WEFT_THEME_DARK));
}

static void on_pasted(GObject *clipboard, GAsyncResult *result, void *text)
{
    *(char **)text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);
}

static void test_wait_and_waker(Gui *gui)
{
    gui_show(gui, fixture_convoy(4), NULL);
    gui_click(gui_point(2, TURN(4)));
    gui_wait_until(gui_shows("\nWaiting for cache_mutex (mutex)\nworker (102)\n30.0 ms, from"));
    g_assert_true(gui_shows("\nHeld by\nworker (103)\n10.0 ms  33%\nin lookup"));
    g_assert_true(gui_shows("\nworker (101)\n10.0 ms  33%\n"));
    g_assert_true(gui_shows("\nlookup\ncache.c:3\n"));
    g_assert_true(gui_shows("The waker's stack\npthread_mutex_unlock\n"));

    GtkWidget *button = NULL;
    for (unsigned i = 0; (button = gui_find("GtkButton", i)); i++) {
        if (g_strcmp0(gtk_widget_get_tooltip_text(button), "Copy the Stack") == 0)
            break;
    }
    gui_click_widget(button);
    g_autofree char *pasted = NULL;
    gdk_clipboard_read_text_async(gtk_widget_get_clipboard(button), NULL, on_pasted, &pasted);
    gui_wait_until(pasted != NULL);
    assert_contains(pasted, "lookup  cache.c:3\nworker  cache.c:4\n");

    gui_click_text("Jump");
    gui_wait_until(gui_shows("\nRunning on CPU 1\nworker (101)\n"));
    g_assert_cmpint(weft_span_range(gui_state(gui)->trace, gui_state(gui)->span).to, ==,
                    AT(6 * CONVOY_TURN_US));
    gui_do("key j");
    gui_wait_until(gui_shows("\nRunning on CPU 0\nworker (100)\n"));
    gui_do("key n");
    gui_wait_until(gui_shows("\nWaiting for cache_mutex (mutex)\nworker (100)\n"));

    /* The critical path runs through whoever holds the lock, and the rest fades. */
    gui_do("key Escape Escape c"); /* the first may only dismiss the toast */
    gui_wait_until(gui_state(gui)->critical_path && gui_shows("On the critical path"));
    g_assert_cmphex(gui_color_at(gui, gui_point(1, TURN(5))), ==, category(WEFT_CATEGORY_RUNNING));
    g_assert_cmphex(gui_color_at(gui, gui_point(2, TURN(4))), !=, category(WEFT_REASON_MUTEX));
}

static void test_finding_and_panels(Gui *gui)
{
    g_assert_true(g_file_set_contents(test_folder_path(gui->folder, "cache.c"),
                                      "// <cache>\nparse(entry);\nlock(); parse_entry();\n", -1,
                                      NULL));
    gui_show(gui, fixture_convoy(4), NULL);
    gui_wait_until(gui_shows("\nLock contention on cache_mutex, in lookup\n"));
    gui_wait_until(gui_shows("\nHeld in\nlookup\n"));

    gui_click_text("What to Do");
    gui_click_text("to be saved");
    gui_wait_until(gui_shows("Highlighting cache_mutex") &&
                   gui_shows("\nWaiting for cache_mutex (mutex)\n"));
    gui_do("key 0");
    g_assert_cmphex(gui_color_at(gui, gui_point(1, TURN(5))), !=, category(WEFT_CATEGORY_RUNNING));

    gui_click_text("Flame Graph");
    gui_click_widget(gui_find("GtkSearchEntry", 1));
    gui_do("type PARSE");
    gui_wait_until(gui_shows("\n100% match\n"));

    gui_click_text("Functions");
    gui_click_text("Top-Down");
    gui_wait_until(gui_shows("\nworker\n240 ms\n100%\n"));
    gui_click_text("parse_entry\n");
    gui_wait_until(gui_shows("Highlighting parse_entry"));
    gui_click_text("Callers");
    gui_wait_until(gui_shows("\nIs Called By\n") && gui_shows("\nlookup\n240 ms\n"));
    gui_click_text("Function\n");
    gui_wait_until(gui_shows("\nlookup\n240 ms\nparse_entry\n240 ms\nworker\n"));
    GtkColumnView *table = GTK_COLUMN_VIEW(gui_find("GtkColumnView", 0));
    g_autoptr(GObject) names = g_list_model_get_item(gtk_column_view_get_columns(table), 0);
    gtk_column_view_sort_by_column(table, GTK_COLUMN_VIEW_COLUMN(names), GTK_SORT_DESCENDING);
    gui_wait_until(gui_shows("\nworker\n240 ms\nparse_entry\n240 ms\nlookup\n"));
    gui_do("key alt+6");
    gui_wait_until(gui_shows("\n240 ms\n240 ms\n2\nparse(entry);\n") &&
                   gui_shows("\n// <cache>\n"));
}

static void test_lanes(Gui *gui)
{
    gui_show(gui, scenario_random(1, 4, 300, 3000), NULL);
    const WeftLanes *lanes = &canvas(0)->lanes;
    const WeftTrace *trace = gui_state(gui)->trace;
    uint32_t pictures = 0;
    for (uint32_t row = 0; row < lanes->rows->len; row++)
        pictures += weft_lanes_row(lanes, row)->picture != NULL;
    g_assert_cmpuint(lanes->rows->len, >, 100);
    g_assert_cmpuint(pictures, >, 0);
    g_assert_cmpuint(pictures, <=, (uint32_t)lanes->room / WEFT_LOWEST_THREAD_LANE + 1);

    uint32_t first = 0;
    while (weft_lanes_row(lanes, first)->kind != WEFT_LANE_THREAD)
        first++;
    const uint32_t third = weft_lanes_row(lanes, first + 2)->index;
    gui_do("key --repeat %u --delay 0 Down", first + 3);
    gui_do("key shift+p");
    gui_wait_until(lanes->threads[third].row == 1);
    gui_do("key Delete");
    gui_wait_until(lanes->threads[third].row == WEFT_NONE);

    uint32_t stranger = 0;
    while (trace->is_target[stranger])
        stranger++;
    g_assert_cmpuint(lanes->threads[stranger].row, ==, WEFT_NONE);
    gui_click_widget(gui_find("GtkSearchEntry", 0));
    gui_do("type --delay 0 other");
    gui_wait_until(lanes->threads[stranger].row != WEFT_NONE && lanes->rows->len < 10);
    gui_settle();
    gui_click(gui_point(stranger, trace->range.from + weft_range_length(trace->range) / 2));
    gui_do("key t");
    gui_wait_until(gui_state(gui)->document->target->has_thread[stranger]);
}

static void assert_total(JsonArray *threads, const char *field, const char *label)
{
    int64_t total = 0;
    for (guint i = 0; i < json_array_get_length(threads); i++) {
        JsonObject *thread = json_array_get_object_element(threads, i);
        total += json_object_get_boolean_member(thread, "target")
                     ? json_object_get_int_member(thread, field)
                     : 0;
    }
    g_assert_cmpint(total, >, 0);
    g_autofree char *expected =
        g_strdup_printf("\n%s\n%s\n", label, weft_format_duration(total).text);
    g_autofree char *shown = gui_text();
    assert_contains(shown, expected);
}

static void test_open_and_select(Gui *gui)
{
    const char *path = test_folder_path(gui->folder, "ping <pong>.txt");
    g_assert_true(g_file_set_contents(path, "no trace\n", -1, NULL));
    weft_settings_add_recent(weft_application_settings(gui->application), path);
    gtk_widget_activate_action(GTK_WIDGET(gui->window), "win.dismiss", NULL);
    gui_click_text("ping <pong>.txt");
    gui_wait_until(gui_shows("Cannot Open the Trace") && gui_shows("ping <pong>.txt"));
    gui_click_text("Go Back");
    gui_click_text("ping <pong>.txt");
    gui_wait_until(gui_shows("Cannot Open the Trace"));
    gui_do("key Escape");
    gui_wait_until(gui_shows("\nRecent\n"));

    fixture_write_ping_pong(path, 2000);
    gui_click_text("ping <pong>.txt");
    gui_wait_until(gui_shows("The time of <b>&amp; (20)"));
    g_assert_true(gui_shows("Right-click a lane to make") && gui_shows("“weft record”"));
    gui_settle();
    const WeftTrace *trace = gui_state(gui)->trace;
    const uint32_t thread = gui_state(gui)->document->target->threads[0];
    gui_drag(gui_point(thread, trace->range.from + US(203000)),
             gui_point(thread, trace->range.from + US(611000)));
    gui_wait_until(gui_shows("\nSelection\n"));

    const WeftRange range = gui_state(gui)->selection;
    g_assert_cmpint(llabs(weft_range_length(range) - US(408000)), <, US(4000));
    g_autofree char *from = g_strdup_printf("%.9f", (double)(range.from - trace->range.from) / 1e9);
    g_autofree char *to = g_strdup_printf("%.9f", (double)(range.to - trace->range.from) / 1e9);
    g_autoptr(JsonObject) report =
        test_run_weft_json(ARGS("report", "--json", "--from", from, "--to", to, path));
    assert_total(json_object_get_array_member(report, "threads"), "running_ns", "running");
    assert_total(json_object_get_array_member(report, "threads"), "runnable_ns",
                 "waiting for a CPU");
    assert_total(json_object_get_array_member(report, "threads"), "blocked_ns", "asleep");

    gui_do("key Escape alt+7");
    gui_wait_until(gui_shows("\n4,000 events\n") && gui_shows("\nbad\xef\xbf\xbd (21)\n"));
    gui_click_widget(gui_find("GtkSearchEntry", 1));
    gui_do("type --delay 0 'event=sched_sw* task=20'");
    gui_wait_until(gui_shows("\n1,000 events\n") && gui_shows("\nsched_switch\n") &&
                   !gui_shows("sched_waking"));
    gui_click_widget(gui_find("GtkSearchEntry", 2));
    gui_do("type --delay 0 'prev_prio=77'");
    gui_do("key Return");
    gui_wait_until(gui_shows(" prev_prio=77 ") &&
                   gui_state(gui)->markers[0] > trace->range.to - US(2000));
}

static void test_compare(Gui *gui)
{
    gui_show(gui, fixture_convoy(1), fixture_convoy(4));
    g_assert_true(gui_shows("\nWhere the 720 ms of lost CPU time went\nlock contention\n"));
    const GuiPoint point = gui_point(0, TURN(5));
    gui_click(point);
    gui_do("key w w");
    gui_wait_until(canvas(1)->state->view.from > AT(0));
    assert_same_bytes(&canvas(0)->state->view, sizeof(WeftRange), &canvas(1)->state->view,
                      sizeof(WeftRange));

    const char *picture = test_folder_path(gui->folder, "view.SVG");
    g_autofree char *svg = NULL;
    g_assert_true(weft_picture_save(gtk_widget_get_ancestor(GTK_WIDGET(canvas(1)), GTK_TYPE_STACK),
                                    picture, NULL));
    g_assert_true(g_file_get_contents(picture, &svg, NULL, NULL));
    g_assert_true(strstr(svg, "<svg") && strstr(svg, "<image") && strstr(svg, "<path"));

    gui_click_text("Locks");
    gui_wait_until(gui_shows("\ncache_mutex\n0\n720 ms\n+720 ms\n"));
    g_assert_true(gui_shows("\n1 thread\n4 threads\nChange\n"));
    gui_click_text("Flame Graph");
    gui_wait_until(gui_shows("Orange grew") && gui_find("WeftFlameView", 0));
    gui_click_text("Summary");
    gui_click_text("Lock contention on cache_mutex");
    gui_wait_until(gui_shows("Highlighting cache_mutex") && gui_shows("\nHeld in\nlookup\n"));
}

/* Both runs take 240 ms of CPU time, in which the second does twice the work. */
static void test_throughput(Gui *gui)
{
    WeftRuns *runs = weft_runs_create();
    for (uint32_t threads = 1; threads <= 2; threads++) {
        WeftRun *run = weft_runs_add(runs, "run", fixture_convoy((int32_t)threads));
        run->threads = threads;
        run->throughput = 100.0 * threads;
        g_array_append_val(run->throughputs, run->throughput);
    }
    gui_show_runs(gui, runs);
    weft_session_set_profile(weft_main_window_session(gui->window), WEFT_PROFILE_CPU);
    gui_click_text("Flame Graph");
    gui_hover(gui_point_in(gui_find("WeftFlameView", 0), 200, 8), " in the base run");
    g_assert_true(gui_shows("\n240 ms, 100% of all\n480 ms in the base run, for the same work"));
}

static void resize(Gui *gui, int width)
{
    gtk_window_set_default_size(GTK_WINDOW(gui->window), width, 720);
    gui_wait_until(gtk_widget_get_width(GTK_WIDGET(gui->window)) <= width &&
                   gtk_widget_get_width(GTK_WIDGET(gui->window)) > width - 40);
    gui_settle();
}

static void test_narrow(Gui *gui)
{
    gui_show(gui, fixture_convoy(1), fixture_convoy(4));
    resize(gui, 720);
    gui_wait_until(gui_find("GtkDropDown", 0) != NULL);
    g_assert_cmpint(gtk_widget_get_width(gui_find("GtkListBox", 0)), >, 600);

    gtk_drop_down_set_selected(GTK_DROP_DOWN(gui_find("GtkDropDown", 0)), 2);
    gui_wait_until(gui_shows("\nDetails\n") && gui_shows("\nHeld in\nlookup\n"));
    g_assert_cmpint(gtk_widget_get_width(GTK_WIDGET(canvas(0))), >, 600);
    gui_click(gui_point(2, TURN(4)));
    gui_wait_until(gui_shows("\nWaiting for cache_mutex (mutex)\nworker (102)\n"));

    resize(gui, 1280);
    gui_wait_until(!gui_shows("\nDetails\n") && gui_shows("\nworker (102)\n30.0 ms, from"));
}

static void test_nearly_empty(Gui *gui)
{
    const char *path = test_folder_path(gui->folder, "one.txt");
    g_assert_true(g_file_set_contents(
        path,
        "a-20 [000] d..2. 100.000001: sched_switch: prev_comm=a prev_pid=20 prev_prio=120 "
        "prev_state=S ==> next_comm=b next_pid=21 next_prio=120\n",
        -1, NULL));
    weft_main_window_open(gui->window, ARGS(path));
    gui_wait_until(gui_shows("\nThere is too little to judge\n") && gui_shows("\nsched_switch\n") &&
                   gui_shows("\nA single instant\n"));
    g_assert_true(gui_shows(" · one instant · "));
}

static void test_no_display(void)
{
    g_autoptr(TestRun) run = test_run(
        ARGS("env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "SUDO_UID", "GDK_BACKEND=x11",
             "ASAN_OPTIONS=detect_leaks=0", (WEFT_PROGRAM), "view", "app.weft"));
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, "no display");
    assert_contains(run->err, "weft report app.weft");
}

/* Ten frames of 10 ms, but for the sixth, which takes 50 ms. Each begins with a zone of 4 ms. */
static WeftTrace *create_frames(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "game");
    scenario_run(scenario, 0, 1);
    for (int frame = 0; frame <= 10; frame++) {
        const int64_t start = AT(scenario_now(scenario));
        const WeftMarkRecord marks[] = {{start, 1, WEFT_MARK_FRAME, "game", 0, 0},
                                        {start, 1, WEFT_MARK_COUNTER, "enemies", frame, 0},
                                        {start, 1, WEFT_MARK_BEGIN, "update", 0, 0},
                                        {start + US(4000), 1, WEFT_MARK_END, "", 0, 0}};
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            weft_machine_add(scenario_machine(scenario),
                             &(WeftRecord){WEFT_RECORD_MARK, .mark = marks[i]});
        scenario_advance(scenario, frame == 5 ? 50000 : 10000);
    }
    return scenario_finish(scenario);
}

static void test_frames(Gui *gui)
{
    gui_show(gui, create_frames(), NULL);
    const WeftLane *lane = weft_lanes_row(&canvas(0)->lanes, canvas(0)->lanes.threads[0].row);
    GuiPoint zone = gui_point(0, AT(52000));
    /* From near the top of the lane to the top of its second row, clear of the label. */
    zone.y += lane->band_height - 3 + lane->zones_height / 3;
    g_assert_cmphex(gui_color_at(gui, zone), ==,
                    weft_color_of_name("update", weft_theme_current()));
    gui_click(zone);
    gui_wait_until(gui_state(gui)->selection.to == AT(54000));

    gui_click_widget(gui_find("WeftFrameStrip", 0));
    gui_wait_until(gui_state(gui)->selection.to == AT(100000));
    g_assert_cmpint(gui_state(gui)->selection.from, ==, AT(50000));
    g_assert_cmpint(view_length(gui), <, US(100000));
}

static void step(Scenario *scenario, WeftSeriesKind kind, WeftStepAction action, const char *name)
{
    const WeftSeriesStep one = {AT(scenario_now(scenario)),
                                kind,
                                action,
                                .tid = 1,
                                .device = "vda",
                                .name = name,
                                .value = 4096};
    weft_machine_feed_series(scenario_machine(scenario), &one);
}

/* A thread waits 40 ms for a disk, and then 20 ms for its CPU, which spends 5 ms on a softirq. */
static WeftTrace *create_reader(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "reader");
    scenario_run(scenario, 0, 1);
    scenario_at(scenario, 10000);
    step(scenario, WEFT_SERIES_BLOCK, WEFT_STEP_BEGIN, "read");
    step(scenario, WEFT_SERIES_BLOCK, WEFT_STEP_AWAIT, NULL);
    scenario_leave(scenario, 1, WEFT_LEAVE_UNINTERRUPTIBLE, NULL);
    scenario_at(scenario, 50000);
    step(scenario, WEFT_SERIES_BLOCK, WEFT_STEP_END, NULL);
    scenario_interrupt(scenario, 0, "virtio0", 1);
    step(scenario, WEFT_SERIES_SOFTIRQ, WEFT_STEP_BEGIN, "BLOCK");
    scenario_at(scenario, 55000);
    step(scenario, WEFT_SERIES_SOFTIRQ, WEFT_STEP_END, NULL);
    scenario_at(scenario, 70000);
    scenario_run(scenario, 0, 1);
    scenario_at(scenario, 100000);
    return scenario_finish(scenario);
}

static void test_system(Gui *gui)
{
    gui_show(gui, create_reader(), NULL);
    gui_click(gui_point(0, AT(60000)));
    gui_wait_until(gui_shows("\nleaving idle\n15.0 ms  75%\nthe BLOCK softirq\n5.00 ms  25%\n"));

    /* The disk's lane and that of its depth come last. */
    const WeftLanes *lanes = &canvas(0)->lanes;
    GuiPoint request = gui_point(0, AT(40000));
    request.y += weft_lanes_row(lanes, lanes->rows->len - 2)->top -
                 weft_lanes_row(lanes, lanes->threads[0].row)->top;
    g_assert_cmphex(gui_color_at(gui, request), ==,
                    weft_color_of_name("read", weft_theme_current()));
    gui_click(request);
    gui_wait_until(gui_shows("\nBlock request: read of 4.10 kB on vda, 40.0 ms\n"));
}

/* One window serves several traces, since much of a test's time goes to starting it. Whatever
 * leaves a dark style, a toast or another size behind comes last. */
static void test_timeline(Gui *gui)
{
    gui_run_steps(gui, (const GuiStep[]){test_lanes, test_frames, test_system, test_zoom, NULL});
}

static void test_evidence(Gui *gui)
{
    gui_run_steps(gui, (const GuiStep[]){test_finding_and_panels, test_wait_and_waker, NULL});
}

static void test_files(Gui *gui)
{
    gui_run_steps(gui, (const GuiStep[]){test_open_and_select, test_nearly_empty, NULL});
}

static void test_comparisons(Gui *gui)
{
    gui_run_steps(gui, (const GuiStep[]){test_compare, test_throughput, test_narrow, NULL});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/window/no-display", test_no_display);
    gui_add_test("/window/timeline", test_timeline);
    gui_add_test("/window/evidence", test_evidence);
    gui_add_test("/window/files", test_files);
    gui_add_test("/window/comparisons", test_comparisons);
    return g_test_run();
}
