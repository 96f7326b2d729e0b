/* The lanes of locks, the replay under the timeline, and what is drawn over the lanes. */
#include "analysis/import/load.h"
#include "gui/state/what_if.h"
#include "gui/timeline/canvas.h"
#include "gui/timeline/lanes/arrows.h"
#include "tests/gui/driver.h"
#include "tests/gui/fixtures.h"

#include <math.h>

#define DEMO WEFT_SOURCE_DIR "/traces/demo/threads-4-run-1.weft"
#define UNLOCK ";libc.so.6!pthread_mutex_unlock"
#define MUTEX 0x4000
#define SHARDS 2000

static WeftCanvas *canvas_at(unsigned index)
{
    return (WeftCanvas *)gui_find("WeftCanvas", index);
}

static const WeftLane *lane_of_lock(uint32_t lock)
{
    return weft_lanes_row(&canvas_at(0)->lanes, canvas_at(0)->lanes.locks[lock].row);
}

static GuiPoint point_in_lane(const WeftLane *lane, int64_t time, int y)
{
    WeftCanvas *canvas = canvas_at(0);
    const WeftAxis axis = weft_axis_of_widget(GTK_WIDGET(canvas), canvas->state->view);
    return gui_point_in(GTK_WIDGET(canvas), WEFT_GUTTER_WIDTH + weft_axis_x(axis, time),
                        weft_canvas_lanes_origin(canvas) + lane->top + y);
}

static bool is_in_sight(const WeftLane *lane)
{
    const double y = lane ? weft_canvas_lanes_origin(canvas_at(0)) + lane->top : -1;
    return lane && y >= WEFT_HEAD_HEIGHT &&
           y + lane->height <= gtk_widget_get_height(GTK_WIDGET(canvas_at(0)));
}

/* "last" waits from 0 to 100 ms. "first" holds the mutex for 70 of them, and wakes "second", which
 * gets a CPU 14 ms later and holds it for the other 16. */
static WeftTrace *create_relay(void)
{
    static const char *const names[] = {"first", "second", "last"};
    Scenario *scenario = scenario_create(3);
    for (int32_t i = 0; i < 3; i++) {
        scenario_thread(scenario, 1 + i, 1, names[i]);
        scenario_run(scenario, (uint32_t)i, 1 + i);
    }
    scenario_symbol(scenario, MUTEX, "table_mutex", 0);
    scenario_wait(scenario, 2, WEFT_REASON_MUTEX, MUTEX, "main;touch");
    scenario_wait(scenario, 3, WEFT_REASON_MUTEX, MUTEX, "main;peek");
    scenario_at(scenario, 70000);
    scenario_wake(scenario, 1, 2, "main;rebuild" UNLOCK);
    scenario_at(scenario, 84000);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 100000);
    scenario_wake(scenario, 2, 3, "main;touch" UNLOCK);
    scenario_run(scenario, 2, 3);
    scenario_at(scenario, 120000);
    return scenario_finish(scenario);
}

static void test_holders(Gui *gui)
{
    gui_show(gui, create_relay(), NULL);
    const WeftSessionState *state = gui_state(gui);
    const uint32_t first = scenario_index(state->trace, 1), last = scenario_index(state->trace, 3);
    const uint32_t lock = state->trace->threads[last].waits->lock;
    gui_click(gui_point(last, AT(30000)));
    gui_wait_until(gui_shows("\nHeld by\nfirst (1)\n70.0 ms  70%\nin rebuild"));
    g_assert_true(gui_shows("\nsecond (2)\n16.0 ms  16%\nin touch"));
    g_assert_true(gui_shows("\nunknown\n14.0 ms  14%\n"));
    gui_hover(gui_point(last, AT(30000)), "\n70% held by first (1), in rebuild");
    g_assert_true(gui_shows("\n14% holder unknown\nwoken by second (2)"));

    gui_do("mousemove 2 2 key l");
    gui_wait_until(state->marks && is_in_sight(lane_of_lock(lock)));
    gui_settle();
    const WeftLane *lane = lane_of_lock(lock);
    g_assert_cmphex(gui_color_at(gui, point_in_lane(lane, AT(5000), 4)), ==,
                    weft_thread_color(state->document->target, first, WEFT_THEME_LIGHT));
    /* The queue is full while two wait, half as high with one, and empty at the end. */
    const uint32_t queue = gui_color_at(gui, point_in_lane(lane, AT(5000), 20));
    g_assert_cmphex(gui_color_at(gui, point_in_lane(lane, AT(72000), 20)), !=, queue);
    g_assert_cmphex(gui_color_at(gui, point_in_lane(lane, AT(72000), 30)), ==, queue);
    g_assert_cmphex(gui_color_at(gui, point_in_lane(lane, AT(110000), 30)), !=, queue);
    gui_hover(point_in_lane(lane, AT(77000), 8), "The holder is unknown");
    g_assert_true(gui_shows("\n1 waiting: last (3)\n"));
    gui_click(point_in_lane(lane, AT(20000), 8));
    g_assert_cmpuint(state->span.thread, ==, first);

    gui_do("key Escape");
    gui_click((GuiPoint){point_in_lane(lane, AT(0), 8).x - 60, point_in_lane(lane, AT(0), 8).y});
    gui_wait_until(gui_shows("\nHeld by\nfirst (1)\n140 ms  82%\nsecond (2)\n16.0 ms  9%\n"
                             "unknown\n14.0 ms  8%\n"));
    gui_do("key shift+p");
    g_assert_cmpuint(canvas_at(0)->lanes.locks[lock].row, ==, 1);
}

/* Each shard is waited for once, and the later ones for longer. */
static WeftTrace *create_shards(void)
{
    Scenario *scenario = scenario_create(2);
    for (int32_t tid = 1; tid <= 2; tid++) {
        scenario_thread(scenario, tid, 1, "worker");
        scenario_run(scenario, (uint32_t)tid - 1, tid);
    }
    for (uint64_t i = 0; i < SHARDS; i++) {
        g_autofree char *name = g_strdup_printf("shard_%04u", (unsigned)i);
        scenario_symbol(scenario, MUTEX + 64 * i, name, 0);
        scenario_wait(scenario, 2, WEFT_REASON_MUTEX, MUTEX + 64 * i, NULL);
        scenario_advance(scenario, i == SHARDS - 1 ? 200000 : 10 + (int64_t)i);
        scenario_wake(scenario, 1, 2, NULL);
        scenario_run(scenario, 1, 2);
        scenario_advance(scenario, 5);
    }
    return scenario_finish(scenario);
}

static uint32_t count_lock_lanes(void)
{
    const WeftLanes *lanes = &canvas_at(0)->lanes;
    uint32_t count = 0;
    for (uint32_t row = 0; row < lanes->rows->len; row++)
        count += weft_lanes_row(lanes, row)->kind == WEFT_LANE_LOCK;
    return count;
}

static void test_thousands_of_locks(Gui *gui)
{
    gui_show(gui, create_shards(), NULL);
    const WeftSessionState *state = gui_state(gui);
    const WeftWait *waits = scenario_find(state->trace, 2)->waits;
    g_assert_cmpuint(count_lock_lanes(), ==, 1);
    g_assert_nonnull(lane_of_lock(waits[SHARDS - 1].lock));

    gui_do("key alt+3");
    gui_click_text("shard_1998");
    gui_wait_until(is_in_sight(lane_of_lock(waits[1998].lock)));
    g_assert_cmpuint(count_lock_lanes(), ==, 2);

    gui_click_widget(gui_find("GtkSearchEntry", 0));
    gui_do("type --delay 0 shard_004");
    gui_wait_until(count_lock_lanes() == 10);
    gui_do("key Escape");
    gui_wait_until(count_lock_lanes() == 2);
    const WeftLane *rest = lane_of_lock(waits[1998].lock) + 1;
    weft_canvas_go_to_row(canvas_at(0), canvas_at(0)->lanes.locks[waits[1998].lock].row + 1);
    g_assert_cmpuint(rest->members, ==, SHARDS - 2);
    gui_do("key Return");
    g_assert_cmpuint(count_lock_lanes(), ==, SHARDS);
}

static const WeftWhatIf *shown_replay(void)
{
    return canvas_at(1) ? canvas_at(1)->state->document->what_if : NULL;
}

static GtkWidget *find_control(const char *type, const char *name)
{
    GtkWidget *widget = NULL;
    for (unsigned i = 0; (widget = gui_find(type, i)); i++) {
        const char *tooltip = gtk_widget_get_tooltip_text(widget);
        if (tooltip && g_str_has_prefix(tooltip, name))
            break;
    }
    g_assert_nonnull(widget);
    return widget;
}

static void await_replay(void)
{
    gui_wait_until(gui_find("GtkSpinner", 0) &&
                   !gtk_spinner_get_spinning(GTK_SPINNER(gui_find("GtkSpinner", 0))));
    gui_settle();
}

static void type_number(const char *name, const char *number)
{
    gui_click(gui_point_in(find_control("GtkSpinButton", name), 12, 12));
    gui_do("key ctrl+a type --delay 0 %s", number);
    gui_do("key Return");
    await_replay();
}

static void on_pasted(GObject *clipboard, GAsyncResult *result, void *text)
{
    *(char **)text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);
}

/* Runs the command that the bar copies, and holds the window to what it prints. */
static void assert_command_agrees(const char *options)
{
    GtkWidget *button = find_control("GtkButton", "Copy the weft what-if");
    gui_click_widget(button);
    g_autofree char *pasted = NULL;
    gdk_clipboard_read_text_async(gtk_widget_get_clipboard(button), NULL, on_pasted, &pasted);
    gui_wait_until(pasted != NULL);
    assert_contains(pasted, options);
    g_autofree char *command = g_strconcat(pasted, " --json", NULL);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_autoptr(JsonObject) json = test_run_weft_json((const char *const *)words + 1);
    g_assert_true(gui_shows(json_object_get_string_member(json, "summary")));
    g_assert_cmpint(weft_range_length(canvas_at(1)->run), ==,
                    json_object_get_int_member(json, "predicted_wall_ns"));
}

static void test_what_if(Gui *gui)
{
    /* The window is otherwise given this on its command line. */
    ((WeftOptions *)weft_application_options(gui->application))->load.own =
        g_strsplit("*demo.c", " ", 0);
    weft_main_window_open(gui->window, ARGS(DEMO));
    gui_click_text("What If Without It");
    await_replay();
    const WeftSessionState *state = gui_state(gui);
    const int64_t without_lock = shown_replay()->predicted;
    g_assert_cmpint(without_lock, <, shown_replay()->wall * 3 / 4);
    g_assert_true(gui_shows("\nwithout cache_mutex\n"));

    gui_click_text("Add\n");
    gui_wait_until(gui_shows("\nMake Twice as Fast\n"));
    gui_do("key Return");
    gui_wait_until(gui_shows("\ntimes as fast\n"));
    type_number("How Many Times", "3.25");
    type_number("The Number of CPUs", "4");
    g_assert_cmpint(shown_replay()->predicted, <, without_lock / 2);
    assert_command_agrees("=3.25 --cpus=4 '--own=*demo.c' ");

    /* Either timeline moves both. */
    gui_click(gui_point_in(GTK_WIDGET(canvas_at(1)), 400, WEFT_HEAD_HEIGHT + 8));
    gui_do("key w w");
    g_assert_cmpint(weft_range_length(state->view), <, weft_range_length(state->extent) / 2);
    g_assert_cmpint(canvas_at(1)->state->view.from, ==, state->view.from);
    g_assert_cmpint(canvas_at(1)->state->view.to, ==, state->view.to);

    /* The axis grows for a replay that is slower than the recording. */
    gui_click_widget(find_control("GtkButton", "Remove “without"));
    type_number("How Many Times", "0.5");
    type_number("The Number of CPUs", "1");
    g_assert_false(gui_shows("\nwithout cache_mutex\n"));
    g_assert_cmpint(canvas_at(1)->run.to, >, state->trace->range.to);
    g_assert_cmpint(state->extent.to, >, canvas_at(1)->run.to);

    gui_click(gui_point_in(GTK_WIDGET(canvas_at(1)), 400, WEFT_HEAD_HEIGHT + 8));
    gui_do("key shift+i");
    g_assert_null(canvas_at(1));
    g_assert_null(gui_find("WeftWhatIfBar", 0));
    g_assert_cmpint(state->extent.to, ==, state->trace->range.to);
    g_assert_false(g_key_file_has_key(weft_application_settings(gui->application), "viewer",
                                      "timeline-height", NULL));

    g_autoptr(GArray) findings = weft_scope_findings(state->document->target);
    const WeftFinding *finding = &g_array_index(findings, WeftFinding, 0);
    weft_what_if_try_finding(weft_main_window_session(gui->window), finding);
    await_replay();
    g_assert_cmpint(shown_replay()->predicted, ==, finding->predicted_wall);
    assert_command_agrees("--fix=lock-contention=lookup --quiet-machine ");
}

static void test_what_if_refused(Gui *gui)
{
    gui_show(gui, fixture_convoy(1), NULL);
    gui_do("key i");
    gui_wait_until(gui_shows("A replay needs the scheduler's switches and wakeups"));
    g_assert_null(canvas_at(1));
    gui_click_widget(find_control("GtkButton", "Dismiss the Replay"));
    g_assert_null(gui_find("WeftWhatIfBar", 0));
}

static int distance(WeftColor a, WeftColor b)
{
    int sum = 0;
    for (int shift = 0; shift < 24; shift += 8)
        sum += abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff));
    return sum;
}

/* Of 300 threads, two share a CPU and one of those then reads a pipe. The others only sleep. */
static WeftTrace *create_sleepers(void)
{
    Scenario *scenario = scenario_create(1);
    for (int32_t tid = 1; tid <= 300; tid++) {
        scenario_thread(scenario, tid, 1, "worker");
        scenario_run(scenario, 0, tid);
        if (tid > 2)
            scenario_sleep(scenario, tid, NULL);
    }
    for (int32_t turn = 0; turn < 4; turn++) {
        scenario_run(scenario, 0, 1 + turn % 2);
        scenario_advance(scenario, 10000);
    }
    scenario_sleep(scenario, 2, "main;libc.so.6!read;kernel!pipe_read");
    scenario_run(scenario, 0, 1);
    scenario_advance(scenario, 40000);
    return scenario_finish(scenario);
}

static void assert_ruler_stays(Gui *gui)
{
    GtkWidget *canvas = GTK_WIDGET(canvas_at(0));
    const WeftAxis axis = weft_axis_of_widget(canvas, gui_state(gui)->view);
    const GuiPoint tick =
        gui_point_in(canvas, WEFT_GUTTER_WIDTH + floor(weft_axis_x(axis, AT(40000))), 9);
    const uint32_t before = gui_color_at(gui, tick);
    g_assert_cmphex(before, !=, gui_color_at(gui, (GuiPoint){tick.x - 3, tick.y}));
    weft_session_set_selection(weft_main_window_session(gui->window),
                               (WeftRange){AT(20000), AT(60000)});
    gui_settle();
    g_assert_cmphex(gui_color_at(gui, tick), ==, before);
}

static void test_colors(Gui *gui)
{
    gui_show(gui, create_sleepers(), NULL);
    const WeftTrace *trace = gui_state(gui)->trace;
    gui_wait_until(gui_shows("■ waiting for a CPU") && gui_shows("■ pipe"));
    const WeftLane *cpu = weft_lanes_row(&canvas_at(0)->lanes, 1);
    g_assert_cmpint(cpu->kind, ==, WEFT_LANE_CPU);
    g_assert_cmpint(distance(gui_color_at(gui, point_in_lane(cpu, AT(1000), 4)),
                             gui_color_at(gui, point_in_lane(cpu, AT(11000), 4))),
                    >, 100);
    assert_ruler_stays(gui);

    /* A span that is both faded and outside the selection still stands out from the background. */
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                       ADW_COLOR_SCHEME_FORCE_DARK);
    weft_session_set_highlight(weft_main_window_session(gui->window),
                               (WeftHighlight){WEFT_HIGHLIGHT_THREAD, scenario_index(trace, 2)});
    gui_wait_until(gui_state(gui)->marks != NULL);
    gui_settle();
    const WeftPainter painter = weft_painter_begin(GTK_WIDGET(canvas_at(0)), NULL);
    g_assert_cmpint(distance(gui_color_at(gui, gui_point(scenario_index(trace, 1), AT(70000))),
                             painter.background),
                    >, 100);
}

static void collect_text(GskRenderNode *node, graphene_point_t origin, GArray *boxes)
{
    graphene_rect_t bounds;
    graphene_point_t shift = {0};
    switch (gsk_render_node_get_node_type(node)) {
    case GSK_CONTAINER_NODE:
        for (unsigned i = 0; i < gsk_container_node_get_n_children(node); i++)
            collect_text(gsk_container_node_get_child(node, i), origin, boxes);
        break;
    case GSK_CLIP_NODE:
        collect_text(gsk_clip_node_get_child(node), origin, boxes);
        break;
    case GSK_TRANSFORM_NODE:
        gsk_transform_to_translate(gsk_transform_node_get_transform(node), &shift.x, &shift.y);
        collect_text(gsk_transform_node_get_child(node),
                     (graphene_point_t){origin.x + shift.x, origin.y + shift.y}, boxes);
        break;
    case GSK_TEXT_NODE:
        gsk_render_node_get_bounds(node, &bounds);
        g_array_append_vals(
            boxes, graphene_rect_offset(graphene_rect_inset(&bounds, 2, 2), origin.x, origin.y), 1);
        break;
    default:
        break;
    }
}

static void test_nothing_covers_text(Gui *gui)
{
    gui_show(gui, weft_trace_load(DEMO, NULL, NULL), NULL);
    WeftCanvas *canvas = canvas_at(0);
    const int64_t start = canvas->state->trace->range.from;
    weft_session_set_view(canvas->session, (WeftRange){start + US(150000), start + US(175000)});
    weft_session_set_selection(canvas->session,
                               (WeftRange){start + US(159000), start + US(161000)});
    weft_session_set_marker(canvas->session, 0, start + US(160000));
    weft_session_set_marker(canvas->session, 1, start + US(160200));
    gui_settle();

    GtkSnapshot *snapshot = gtk_snapshot_new();
    GTK_WIDGET_GET_CLASS(canvas)->snapshot(GTK_WIDGET(canvas), snapshot);
    g_autoptr(GskRenderNode) picture = gtk_snapshot_free_to_node(snapshot);
    g_autoptr(GArray) boxes = g_array_new(false, false, sizeof(graphene_rect_t));
    collect_text(picture, (graphene_point_t){0}, boxes);
    g_auto(WeftScene) scene;
    weft_scene_init(&scene, canvas->state, GTK_WIDGET(canvas), NULL, canvas->state->view);
    g_autoptr(GArray) arrows = weft_arrows_list(&scene, &canvas->lanes, canvas->lanes.pictured);
    g_assert_cmpuint(arrows->len, >, 5);
    g_assert_cmpuint(boxes->len, >, 30);
    const guint texts = boxes->len;
    for (guint i = 0; i < arrows->len; i++) {
        const WeftArrow *arrow = &g_array_index(arrows, WeftArrow, i);
        const graphene_rect_t line = weft_box_to_rect(
            (WeftBox){WEFT_GUTTER_WIDTH + arrow->x - 3,
                      weft_canvas_lanes_origin(canvas) + MIN(arrow->tail, arrow->tip), 7,
                      fabs(arrow->tail - arrow->tip)});
        g_array_append_val(boxes, line);
    }
    for (guint i = 0; i < texts; i++) {
        for (guint k = i + 1; k < boxes->len; k++)
            g_assert_false(graphene_rect_intersection(&g_array_index(boxes, graphene_rect_t, i),
                                                      &g_array_index(boxes, graphene_rect_t, k),
                                                      NULL));
    }
}

/* One window serves several traces, since most of a test's time goes to starting it. */
static void test_locks(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    test_holders(gui);
    test_thousands_of_locks(gui);
}

static void test_replays(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    test_what_if(gui);
    test_what_if_refused(gui);
}

static void test_drawing(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    test_nothing_covers_text(gui);
    test_colors(gui);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gui_add_test("/lanes/locks", test_locks);
    gui_add_test("/lanes/replays", test_replays);
    gui_add_test("/lanes/drawing", test_drawing);
    return g_test_run();
}
