/* Looking for things in the real window: the search bar, and the SQL and Events panels. */
#include "analysis/import/load.h"
#include "gui/timeline/canvas.h"
#include "tests/gui/driver.h"
#include "tests/gui/fixtures.h"

#define WORKERS 120
#define ODD_WORKER 97

/* Workers take turns on one CPU, for 2 ms each. One of them runs rare_path in both of its turns. */
static WeftTrace *create_crowd(void)
{
    Scenario *scenario = scenario_create(1);
    for (int32_t i = 0; i < WORKERS; i++)
        scenario_thread(scenario, 100 + i, 100, "worker");
    for (int32_t turn = 0; turn < 2 * WORKERS; turn++) {
        const int32_t tid = 100 + turn % WORKERS;
        scenario_run(scenario, 0, tid);
        scenario_work(scenario, tid, 2000,
                      turn % WORKERS == ODD_WORKER ? "main;rare_path@rare.c:4" : "main;grind");
        scenario_advance(scenario, 2000);
        scenario_sleep(scenario, tid, "main;rest");
    }
    return scenario_finish(scenario);
}

static bool has_lane_in_sight(uint32_t thread)
{
    WeftCanvas *canvas = WEFT_CANVAS(gui_find("WeftCanvas", 0));
    const WeftLane *lane = weft_lanes_row(&canvas->lanes, canvas->lanes.threads[thread].row);
    const double y = lane ? weft_canvas_lanes_origin(canvas) + lane->top : -1;
    return y >= WEFT_HEAD_HEIGHT && y < gtk_widget_get_height(GTK_WIDGET(canvas));
}

static bool is_zoomed_to(const Gui *gui, int64_t time)
{
    const WeftRange view = gui_state(gui)->view;
    return view.from < time && time < view.to &&
           weft_range_length(view) < weft_range_length(gui_state(gui)->extent) / 4;
}

/* The colour at the top of the overview. */
static uint32_t overview_color(Gui *gui, int64_t time)
{
    GtkWidget *overview = gui_find("WeftOverview", 0);
    const WeftAxis axis = weft_axis_of_widget(overview, gui_state(gui)->extent);
    return gui_color_at(gui,
                        gui_point_in(overview, WEFT_GUTTER_WIDTH + weft_axis_x(axis, time), 8));
}

static void test_search(Gui *gui)
{
    gui_show(gui, create_crowd(), NULL);
    const uint32_t odd = scenario_index(gui_state(gui)->trace, 100 + ODD_WORKER);
    const int64_t first = AT(ODD_WORKER * 2000 + 1000), second = first + US(WORKERS * 2000);
    const uint32_t plain = overview_color(gui, first);
    g_assert_false(has_lane_in_sight(odd));

    gui_do("key slash type --delay 0 RARE");
    gui_wait_until(gui_shows("\n2 matches\n") && gui_shows("\nAll 2 names\n"));
    gui_settle();
    g_assert_cmphex(overview_color(gui, first), !=, plain);
    g_assert_cmphex(overview_color(gui, first + US(40000)), ==, plain);
    gui_do("key Return");
    gui_wait_until(gui_shows("\n1 of 2\n") && is_zoomed_to(gui, first) && has_lane_in_sight(odd));
    g_assert_cmpuint(gui_state(gui)->span.thread, ==, odd);
    gui_do("key F3");
    gui_wait_until(gui_shows("\n2 of 2\n") && is_zoomed_to(gui, second));
    gui_do("key Return");
    gui_wait_until(gui_shows("\n1 of 2\n"));
    gui_do("key shift+Return");
    gui_wait_until(gui_shows("\n2 of 2\n"));

    gui_do("key ctrl+f type --delay 0 'no such/thing'");
    gui_wait_until(gui_shows("\nNo matches\n") && !gui_state(gui)->marks);
    gui_do("key Escape");
    gui_wait_until(!gui_find("WeftSearchBar", 0) &&
                   gui_state(gui)->highlight.kind == WEFT_HIGHLIGHT_NONE);

    /* A function that was clicked in a panel is what the search starts from. */
    gui_do("key alt+5");
    gui_click_text("rare_path");
    gui_do("key ctrl+f");
    gui_wait_until(gui_shows("\nrare_path · function\n2 matches\n"));
}

static void run_query(const char *sql)
{
    gui_do("key ctrl+a type --delay 0 \"%s\"", sql);
    gui_do("key ctrl+Return");
}

static void test_sql(Gui *gui)
{
    gui_show(gui, fixture_convoy(4), NULL);
    const WeftSessionState *state = gui_state(gui);
    gui_do("key alt+8");
    gui_wait_until(gui_shows("\nduration_ns\n") && gui_shows("\ncache_mutex\n"));

    run_query("SELECT tid, start_ns, end_ns, '<b>' FROM spans WHERE cpu = 1 AND end_ns = 6e7");
    gui_wait_until(gui_shows("\n101\n50000000\n60000000\n<b>\n1 row, in "));
    gui_click_text("50000000");
    gui_wait_until(is_zoomed_to(gui, AT(55000)));
    g_assert_cmpint(state->markers[0], ==, AT(50000));
    g_assert_cmpint(state->markers[1], ==, AT(60000));
    g_assert_cmpint(state->trace->threads[state->span.thread].tid, ==, 101);

    gui_do("key alt+8");
    run_query("SELECT stat FROM spans");
    gui_wait_until(gui_shows("Did you mean “state”?"));
    int cursor = 0;
    g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(gui_find("GtkTextView", 0))),
                 "cursor-position", &cursor, NULL);
    g_assert_cmpint(cursor, ==, strlen("SELECT "));

    run_query("SELECT duration_ns FROM trace");
    weft_session_set_selection(weft_main_window_session(gui->window), (WeftRange){AT(0), AT(1234)});
    gui_wait_until(gui_shows("\n1234000\n1 row of the selection"));

    /* The driver waits for every panel, so the two are sent together. */
    const GuiPoint stop = gui_point_of_text("Stop");
    gui_do("key ctrl+a type --delay 0 "
           "'WITH n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n'");
    gui_do("key ctrl+Return mousemove %d %d click --delay 0 1", stop.x, stop.y);
    gui_wait_until(gui_shows("The query was stopped."));
}

static void test_events(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gui_show(gui, weft_trace_load(WEFT_SOURCE_DIR "/traces/pipeline.weft", NULL, NULL), NULL);
    const WeftSessionState *state = gui_state(gui);
    const WeftOverlay overlays = state->overlays;
    gui_do("key alt+7 type --delay 0 'sched_waking cpu=0'");
    gui_wait_until(gui_shows("\nsched_waking\n") && !gui_shows("\nsched_switch\n"));
    g_assert_cmpuint(state->overlays, ==, overlays);
    g_assert_cmpint(gtk_widget_get_width(gui_find("GtkSearchEntry", 1)), >, 350);

    gui_click_text("sched_waking");
    const int64_t time = state->markers[0];
    g_autofree char *timestamp =
        g_strdup_printf("\n%d.%09d\n", (int)(time / 1000000000), (int)(time % 1000000000));
    g_assert_true(gui_shows(timestamp));
    gui_click_text("B\n");
    gui_click_widget(gui_find("GtkSearchEntry", 2));
    gui_do("type --delay 0 'comm=worker-1'");
    gui_do("key Return");
    gui_wait_until(state->markers[1] > time && state->markers[0] == time);
    gui_do("key --repeat 30 --delay 5 Return");

    gui_click_widget(gui_find("GtkSearchEntry", 1));
    gui_do("key End type --delay 0 ' prio<'");
    gui_wait_until(gui_shows("Put a number after “prio<”."));
    gui_do("key ctrl+a type --delay 0 softirq");
    gui_wait_until(gui_shows("\nvec=9 (RCU)\n"));
}

static void test_workbench(Gui *gui)
{
    gui_run_steps(gui, (const GuiStep[]){test_search, test_sql, test_events, NULL});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gui_add_test("/workbench/search-sql-and-events", test_workbench);
    return g_test_run();
}
