/* The panels in the real window: whose time they show, the evidence of findings, and the keyboard.
 */
#include "tests/gui/panels.h"

#include "gui/panels/panel.h"
#include "gui/state/what_if.h"
#include "gui/timeline/canvas.h"
#include "tests/gui/fixtures.h"

#define HELPERS 14
#define CROWD 60

static WeftCanvas *canvas(void)
{
    return WEFT_CANVAS(gui_find("WeftCanvas", 0));
}

static void mark(Scenario *scenario, int32_t tid, WeftMarkKind kind, const char *name)
{
    const WeftMarkRecord record = {AT(scenario_now(scenario)), tid, kind, name, 0, 0};
    scenario_add(scenario, &(WeftRecord){WEFT_RECORD_MARK, .mark = record});
}

/* The target runs on CPU 0 throughout. On CPU 1, in each 10 ms, `ui` draws for 2 ms (once for 6),
 * and then `gpu` of the same process runs for 1 ms. Helpers of a third process only sleep. */
static WeftTrace *create_machine(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "daemon");
    scenario_run(scenario, 0, 1);
    for (int32_t tid = 40; tid < 40 + HELPERS; tid++) {
        scenario_thread(scenario, tid, 40, "helper");
        scenario_run(scenario, 1, tid);
        scenario_sleep(scenario, tid, NULL);
    }
    scenario_thread(scenario, 20, 20, "ui");
    scenario_thread(scenario, 21, 20, "gpu");
    for (int round = 0; round < 10; round++) {
        scenario_run(scenario, 1, 20);
        mark(scenario, 20, WEFT_MARK_BEGIN, "draw <b>");
        scenario_advance(scenario, round == 7 ? 6000 : 2000);
        mark(scenario, 20, WEFT_MARK_END, "");
        scenario_sleep(scenario, 20, NULL);
        scenario_run(scenario, 1, 21);
        scenario_advance(scenario, 1000);
        scenario_sleep(scenario, 21, NULL);
        scenario_at(scenario, (round + 1) * 10000);
        scenario_wake(scenario, 1, 20, NULL);
        scenario_wake(scenario, 1, 21, NULL);
    }
    return scenario_finish(scenario);
}

static GuiPoint point_on_cpu(uint32_t cpu, int64_t time)
{
    const WeftLane *lane = weft_lanes_row(&canvas()->lanes, 0);
    while (lane->kind != WEFT_LANE_CPU || lane->index != cpu)
        lane++;
    const GuiPoint top =
        gui_point_in(GTK_WIDGET(canvas()), 0, weft_canvas_lanes_origin(canvas()) + lane->top + 4);
    return (GuiPoint){gui_point(0, time).x, top.y};
}

static void check_drags(Gui *gui)
{
    const WeftSessionState *state = gui_state(gui);
    gui_drag(point_on_cpu(1, AT(15000)), point_on_cpu(1, AT(45000)));
    gui_wait_until(gui_shows("\n2 threads of ui (20) that ran on CPU 1 · ") &&
                   gui_shows("\nrunning\n9.00 ms\n") && gui_shows("\ngpu (21)\n"));
    g_assert_false(gui_shows("daemon (1)"));

    /* The ruler stands for the target, and Back brings the threads back. */
    const int ruler = gui_point_in(GTK_WIDGET(canvas()), 0, 8).y;
    gui_drag((GuiPoint){gui_point(0, AT(60000)).x, ruler},
             (GuiPoint){gui_point(0, AT(80000)).x, ruler});
    gui_wait_until(gui_shows("\nThe target, daemon (1), with 1 thread · "));
    gui_do("key alt+Left");
    g_assert_cmpuint(state->threads->len, ==, 2);

    gui_do("key Escape");
    gui_click_text("Every Process");
    gui_wait_until(gui_shows("\nAll 17 threads of 3 processes\n") && gui_shows("\nProcess\n"));
    g_assert_cmpint(gui_point_of_text("gpu (21)").y, <, gui_point_of_text("helper (40)").y);
    gui_click_text("gpu (21)");
    const uint32_t ui = scenario_index(state->trace, 20), gpu = scenario_index(state->trace, 21);
    gui_drag(gui_point(gpu, AT(55000)), gui_point(gpu, AT(69000)));
    gui_wait_until(gui_shows("\ngpu (21) of ui (20)\n") && gui_shows("\nrunning\n1.00 ms\n"));
    gui_drag(gui_point(gpu, AT(5000)), gui_point(ui, AT(29000)));
    gui_wait_until(gui_shows("\n2 threads of ui (20)\n") && gui_shows("\nrunning\n6.00 ms\n"));
}

static void check_zones(Gui *gui)
{
    const uint32_t ui = scenario_index(gui_state(gui)->trace, 20);
    GuiPoint zone = gui_point(ui, AT(41000));
    zone.y += weft_lanes_row(&canvas()->lanes, canvas()->lanes.threads[ui].row)->band_height;
    gui_click(zone);
    gui_wait_until(gui_shows("\ndraw <b>\n") && gui_shows("\n10 zones of this name") &&
                   gui_shows("\ntotal\n24.0 ms\nmedian\n2.00 ms\np99\n6.00 ms\nworst\n6.00 ms\n"));
    g_assert_false(gui_shows("Why this one is slower"));
    gui_do("key Escape");
    gui_click(gui_point(ui, AT(73000)));
    gui_do("key z");
    gui_wait_until(gui_shows("It spent 6.00 ms running; a typical one spends 2.00 ms."));
}

static void test_machine(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gui_show(gui, create_machine(), NULL);
    gui_do("key alt+2");
    check_drags(gui);
    check_zones(gui);
}

/* Only the last two of many threads contend, and they run less than the others. */
static WeftTrace *create_crowd(void)
{
    Scenario *scenario = scenario_create(CROWD + 2);
    for (int32_t tid = 1; tid <= CROWD + 2; tid++) {
        scenario_thread(scenario, tid, 1, "worker");
        scenario_run(scenario, (uint32_t)tid - 1, tid);
    }
    for (int turn = 0; turn < 8; turn++) {
        const int32_t holder = CROWD + 1 + turn % 2, waiter = CROWD + 2 - turn % 2;
        scenario_wait(scenario, waiter, WEFT_REASON_MUTEX, 0x4000, "main;take@app.c:3");
        scenario_advance(scenario, turn == 5 ? 30000 : 5000);
        scenario_wake(scenario, holder, waiter, "main;take@app.c:4");
        scenario_advance(scenario, 500);
        scenario_run(scenario, (uint32_t)waiter - 1, waiter);
    }
    return scenario_finish(scenario);
}

static void assert_span_is_whole(const WeftSessionState *state)
{
    g_assert_cmpuint(state->span.thread, !=, WEFT_NONE);
    const WeftRange range = weft_span_range(state->trace, state->span);
    g_assert_cmpint(range.from, >=, state->view.from);
    g_assert_cmpint(range.to, <=, state->view.to);
    const WeftLanes *lanes = &canvas()->lanes;
    const WeftLane *lane = weft_lanes_row(lanes, lanes->threads[state->span.thread].row);
    const double top = weft_canvas_lanes_origin(canvas()) + lane->top;
    g_assert_cmpfloat(top, >=, WEFT_HEAD_HEIGHT);
    g_assert_cmpfloat(top + lane->band_height, <=, gtk_widget_get_height(GTK_WIDGET(canvas())));
}

static void check_evidence(Gui *gui, const char *name, WeftState expected, WeftReason reason)
{
    g_autofree char *path = g_build_filename(WEFT_SOURCE_DIR, name, NULL);
    gui_show(gui, weft_trace_load(path, NULL, NULL), NULL);
    gui_do("key e");
    const WeftSessionState *state = gui_state(gui);
    assert_span_is_whole(state);
    const WeftTrack *track = &state->trace->threads[state->span.thread].track;
    g_assert_cmpuint(track->state[state->span.interval], ==, expected);
    g_assert_cmpuint(track->reason[state->span.interval], ==, reason);
}

static void check_keys(Gui *gui)
{
    GtkRoot *window = GTK_ROOT(gui->window);
    GtkWidget *last = NULL;
    for (int key = 1; key <= 9; key++) {
        gui_do("key alt+%d", key);
        gui_wait_until(gtk_root_get_focus(window) && !WEFT_IS_PANEL(gtk_root_get_focus(window)));
        GtkWidget *focus = gtk_root_get_focus(window);
        g_assert_true(focus != last && gtk_widget_get_mapped(focus));
        g_assert_true(GTK_IS_TEXT(focus) || gtk_widget_get_ancestor(focus, WEFT_TYPE_PANEL));
        last = focus;
    }
    gui_do("key alt+0");
    g_assert_true(gtk_root_get_focus(window) == GTK_WIDGET(canvas()));
}

static void check_markers(Gui *gui)
{
    const WeftSessionState *state = gui_state(gui);
    gui_do("key Escape alt+7");
    /* The filter takes effect after a pause, and then starts the list anew. */
    void *filter = gtk_widget_get_parent(gtk_root_get_focus(GTK_ROOT(gui->window)));
    void *pending = filter;
    const gulong handler =
        g_signal_connect_swapped(filter, "search-changed", G_CALLBACK(g_nullify_pointer), &pending);
    gtk_editable_set_text(filter, "sched_switch");
    gui_wait_until(pending == NULL);
    g_signal_handler_disconnect(filter, handler);
    gui_settle();
    gui_wait_until(gui_shows("] sleeping → ") && !gui_shows("\nsched_waking\n"));
    GtkWidget *list = gui_find("GtkColumnView", 0);
    GtkAdjustment *across = gtk_scrollable_get_hadjustment(GTK_SCROLLABLE(list));
    const int beside = gtk_widget_get_width(GTK_WIDGET(gui->window)) - gtk_widget_get_width(list);
    g_assert_cmpfloat(gtk_adjustment_get_upper(across), <=, 1600 - beside);
    gui_do("key Return Down");
    gui_do("key shift+b Down Down");
    gui_wait_until(gui_shows("\nA to B: +") && state->markers[1] > state->markers[0]);
    gui_wait_until(gui_shows(" prev_pid="));
}

static void check_what_if(Gui *gui)
{
    const WeftPlan *plan = weft_what_if_plan(weft_main_window_session(gui->window));
    gui_do("key alt+5");
    gui_click_text("What If Faster");
    gui_do("key alt+1");
    gui_click_text("What If Fixed");
    g_assert_cmpuint(plan->premises->len, ==, 2);
    g_assert_cmpstr(g_array_index(plan->premises, WeftPremise, 0).name, ==, "lookup");
    g_assert_cmpuint(g_array_index(plan->premises, WeftPremise, 0).kind, ==, WEFT_PREMISE_FASTER);
}

static void test_evidence(Gui *gui)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gui_show(gui, create_crowd(), NULL);
    gui_do("key --delay 0 w w w w alt+3");
    gui_wait_until(GTK_IS_COLUMN_VIEW(
        gtk_widget_get_ancestor(gtk_root_get_focus(GTK_ROOT(gui->window)), GTK_TYPE_COLUMN_VIEW)));
    gui_do("key Return");
    assert_span_is_whole(gui_state(gui));
    g_assert_true(gui_shows("\n30.0 ms, from "));

    check_evidence(gui, "traces/false-sharing.weft", WEFT_STATE_RUNNING, WEFT_REASON_NONE);
    check_evidence(gui, "traces/demo/threads-4-run-1.weft", WEFT_STATE_SLEEPING, WEFT_REASON_MUTEX);
    const WeftSessionState *state = gui_state(gui);
    g_autoptr(WeftScope) view = weft_scope_copy(state->document->target);
    view->range = state->view;
    WeftShares shares;
    weft_scope_shares(view, &shares);
    g_assert_cmpint(shares.reason[WEFT_REASON_MUTEX], >, weft_range_length(state->view));
    check_keys(gui);
    check_markers(gui);
    check_what_if(gui);
}

/* The chooser of GTK 4.8 leaks on GIO's threads, where no suppression can tell it from our code. */
static void run_source(void)
{
    g_setenv("ASAN_OPTIONS", "detect_leaks=0", true);
    gui_run_test(test_source);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gui_add_test("/panels/machine", test_machine);
    gui_add_test("/panels/evidence", test_evidence);
    g_test_add_func("/panels/source", run_source);
    return g_test_run();
}
