/* Measures the viewer on a trace at 1920x1080, on an X server of its own, and prints one JSON
 * object of medians in nanoseconds:
 *
 *   frame_ns  Weft's own work to draw the overview and all lanes in view anew, at the slowest zoom
 *   replay_ns the same with a what-if open, where the replayed lanes take half of the height
 *   panel_ns  from a selection until the slowest panel shows it
 *   stall_ns  the longest that the main thread is kept from input meanwhile
 *
 * GTK's turning the window into pixels is left out of all four. A desktop's GPU does that, and
 * here it would take most of the time.
 *
 * usage: frame-time TRACE */
#include "gui/state/navigation.h"
#include "gui/state/what_if.h"
#include "gui/timeline/canvas.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "tests/gui/driver.h"

#include <stdio.h>

#define REPEATS 9
#define LANES 40
#define LOCK_LANES 3U
#define ZOOM_STEP 8
#define IDLE_PAUSE_US 500

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t median_ns(int64_t microseconds[REPEATS])
{
    qsort(microseconds, REPEATS, sizeof *microseconds, compare_times);
    return microseconds[REPEATS / 2] * 1000;
}

static int compare_threads(const void *a, const void *b, void *data)
{
    const WeftThread *threads = data;
    const int64_t counts[] = {threads[*(const uint32_t *)b].track.count,
                              threads[*(const uint32_t *)a].track.count};
    return compare_times(&counts[0], &counts[1]);
}

/* Fills the window with the threads that have the most spans, under the costliest locks. */
static void show_busiest(WeftCanvas *canvas)
{
    const WeftTrace *trace = canvas->state->trace;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t t = 0; t < trace->thread_count; t++)
        g_array_append_val(threads, t);
    g_array_sort_with_data(threads, compare_threads, trace->threads);
    for (guint i = 0; i < MIN(threads->len, LANES); i++)
        canvas->lanes.threads[g_array_index(threads, uint32_t, i)].is_pinned = true;
    const WeftLockTracks *locks = canvas->state->document->locks;
    for (uint32_t i = 0; i < MIN(locks->count, LOCK_LANES); i++)
        canvas->lanes.locks[locks->tracks[i].use->lock].is_pinned = true;

    GtkWidget *widget = GTK_WIDGET(canvas);
    const int height = 910 + (int)MIN(locks->count, LOCK_LANES) * WEFT_LOCK_LANE_HEIGHT;
    gtk_widget_size_allocate(widget, &(GtkAllocation){0, 0, 1920, height}, -1);
    canvas->lanes.room = 0; /* for the lowest lanes */
    weft_lanes_arrange(&canvas->lanes);
}

static void draw(GtkWidget *widget)
{
    GtkSnapshot *snapshot = gtk_snapshot_new();
    GTK_WIDGET_GET_CLASS(widget)->snapshot(widget, snapshot);
    gsk_render_node_unref(gtk_snapshot_free_to_node(snapshot));
}

static int64_t time_frames(WeftCanvas *canvas)
{
    GtkWidget *overview = gui_find("WeftOverview", 0);
    GtkWidget *replayed = gui_find("WeftCanvas", 1);
    int64_t times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        const WeftRange view = canvas->state->view;
        const int64_t start = g_get_monotonic_time();
        weft_session_set_view(canvas->session, (WeftRange){view.from + 1, view.to});
        draw(overview);
        draw(GTK_WIDGET(canvas));
        if (replayed)
            draw(replayed);
        times[i] = g_get_monotonic_time() - start;
    }
    return median_ns(times);
}

/* Prints the time at each zoom as a JSON array, and returns the longest. */
static int64_t time_zooms(WeftCanvas *canvas)
{
    const WeftRange whole = canvas->state->trace->range;
    int64_t slowest = 0;
    weft_session_set_view(canvas->session, whole);
    for (int i = 0; weft_range_length(canvas->state->view) > 1000; i++) {
        const int64_t time = time_frames(canvas);
        printf("%s%" G_GINT64_FORMAT, i > 0 ? ", " : "[", time);
        slowest = MAX(slowest, time);
        weft_navigate_zoom(canvas->session, ZOOM_STEP, whole.from + weft_range_length(whole) / 2);
    }
    printf("]");
    return slowest;
}

static void show_replay(WeftCanvas *canvas)
{
    weft_session_set_selection(canvas->session, (WeftRange){0});
    weft_what_if_update(canvas->session);
    gui_wait_until(gui_find("WeftCanvas", 1) != NULL);
    gui_settle();
    for (unsigned i = 0; i < 2; i++) {
        WeftCanvas *half = WEFT_CANVAS(gui_find("WeftCanvas", i));
        gtk_widget_size_allocate(GTK_WIDGET(half), &(GtkAllocation){0, 0, 1920, 450}, -1);
    }
}

static void stop_rendering(const Gui *gui)
{
    g_signal_handlers_block_matched(
        gtk_native_get_surface(GTK_NATIVE(gui->window)), G_SIGNAL_MATCH_ID | G_SIGNAL_MATCH_DATA,
        g_signal_lookup("render", GDK_TYPE_SURFACE), 0, NULL, NULL, gui->window);
}

/* Runs the main loop until no panel works and nothing is left to lay out. Returns its longest turn,
 * in microseconds. */
static int64_t await_panels(void)
{
    int64_t longest = 0;
    for (bool was_busy = true; was_busy || gui_has_working_panel();) {
        const int64_t start = g_get_monotonic_time();
        was_busy = g_main_context_iteration(NULL, false);
        longest = MAX(longest, g_get_monotonic_time() - start);
        if (!was_busy)
            g_usleep(IDLE_PAUSE_US);
    }
    return longest;
}

/* Selections of about a tenth of the trace. Raises `stall` to this panel's. */
static int64_t time_panel(const Gui *gui, const char *name, int64_t *stall)
{
    gtk_widget_activate_action(gui_find("WeftCanvas", 0), "panels.show", "s", name);
    const WeftRange whole = gui_state(gui)->trace->range;
    const int64_t step = weft_range_length(whole) / (REPEATS + 1);
    int64_t times[REPEATS];
    int64_t stalls[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        gui_settle();
        const int64_t start = g_get_monotonic_time();
        weft_session_set_selection(weft_main_window_session(gui->window),
                                   (WeftRange){whole.from + i * step, whole.from + (i + 1) * step});
        const int64_t selecting = g_get_monotonic_time() - start;
        const int64_t turn = await_panels();
        times[i] = g_get_monotonic_time() - start;
        stalls[i] = MAX(selecting, turn);
    }
    const int64_t median_stall = median_ns(stalls);
    *stall = MAX(*stall, median_stall);
    return median_ns(times);
}

int main(int argc, char **argv)
{
    static const char *const panels[] = {"findings",  "threads", "locks", "flame",
                                         "functions", "source",  "events"};
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = argc == 2 ? weft_trace_load(argv[1], NULL, &error) : NULL;
    if (!trace) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: frame-time TRACE");
        return EXIT_FAILURE;
    }
    Gui gui;
    gui_start(&gui, 1920, 1080);
    gui_show(&gui, trace, NULL);
    stop_rendering(&gui);

    int64_t stall = 0;
    int64_t slowest = 0;
    printf("{\"panels\": {");
    for (size_t i = 0; i < G_N_ELEMENTS(panels); i++) {
        const int64_t time = time_panel(&gui, panels[i], &stall);
        printf("%s\"%s\": %" G_GINT64_FORMAT, i > 0 ? ", " : "", panels[i], time);
        slowest = MAX(slowest, time);
    }
    printf("}, \"panel_ns\": %" G_GINT64_FORMAT ", \"stall_ns\": %" G_GINT64_FORMAT ", \"zooms\": ",
           slowest, stall);

    WeftCanvas *canvas = WEFT_CANVAS(gui_find("WeftCanvas", 0));
    show_busiest(canvas);
    slowest = time_zooms(canvas);
    draw(GTK_WIDGET(canvas));
    printf(", \"lanes\": %u, \"frame_ns\": %" G_GINT64_FORMAT ", \"replay_zooms\": ",
           canvas->lanes.pictured.end - canvas->lanes.pictured.first, slowest);
    show_replay(canvas);
    slowest = time_zooms(canvas);
    printf(", \"replay_ns\": %" G_GINT64_FORMAT "}\n", slowest);
    gui_stop(&gui);
    return EXIT_SUCCESS;
}
