/* Measures the viewer on a trace at 1920x1080, on an X server of its own, and prints one JSON
 * object of medians in nanoseconds: frame_ns, Weft's own work to draw all visible lanes anew, at
 * the slowest zoom; and panel_ns, from a selection until the slowest panel shows it.
 *
 * usage: frame-time TRACE */
#include "gui/state/navigation.h"
#include "gui/timeline/canvas.h"
#include "tests/gui/driver.h"

#include <stdio.h>

#define REPEATS 9
#define LANES 40
#define ZOOM_STEP 8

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

/* Fills the window with the threads that have the most spans. */
static void show_busiest(WeftCanvas *canvas)
{
    const WeftTrace *trace = canvas->state->trace;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t t = 0; t < trace->thread_count; t++)
        g_array_append_val(threads, t);
    g_array_sort_with_data(threads, compare_threads, trace->threads);
    for (guint i = 0; i < MIN(threads->len, LANES); i++)
        canvas->lanes.threads[g_array_index(threads, uint32_t, i)].is_pinned = true;

    GtkWidget *widget = GTK_WIDGET(canvas);
    gtk_widget_size_allocate(widget, &(GtkAllocation){0, 0, 1920, 900}, -1);
    canvas->lanes.room = 0; /* for the lowest lanes */
    weft_lanes_arrange(&canvas->lanes);
}

static int64_t time_frames(WeftCanvas *canvas)
{
    int64_t times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        const WeftRange view = canvas->state->view;
        const int64_t start = g_get_monotonic_time();
        weft_session_set_view(canvas->session, (WeftRange){view.from + 1, view.to});
        GtkSnapshot *snapshot = gtk_snapshot_new();
        GTK_WIDGET_GET_CLASS(canvas)->snapshot(GTK_WIDGET(canvas), snapshot);
        gsk_render_node_unref(gtk_snapshot_free_to_node(snapshot));
        times[i] = g_get_monotonic_time() - start;
    }
    return median_ns(times);
}

/* Selections of about a tenth of the trace. */
static int64_t time_panel(const Gui *gui, const char *name)
{
    gtk_widget_activate_action(gui_find("WeftCanvas", 0), "panels.show", "s", name);
    const WeftRange whole = gui_state(gui)->trace->range;
    const int64_t step = weft_range_length(whole) / (REPEATS + 1);
    int64_t times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        gui_settle();
        const int64_t start = g_get_monotonic_time();
        weft_session_set_selection(weft_window_session(gui->window),
                                   (WeftRange){whole.from + i * step, whole.from + (i + 1) * step});
        gui_wait_until(!gui_has_working_panel());
        times[i] = g_get_monotonic_time() - start;
    }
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

    int64_t slowest = 0;
    printf("{\"panels\": {");
    for (size_t i = 0; i < G_N_ELEMENTS(panels); i++) {
        const int64_t time = time_panel(&gui, panels[i]);
        printf("%s\"%s\": %" G_GINT64_FORMAT, i > 0 ? ", " : "", panels[i], time);
        slowest = MAX(slowest, time);
    }
    printf("}, \"panel_ns\": %" G_GINT64_FORMAT ", \"zooms\": [", slowest);

    WeftCanvas *canvas = WEFT_CANVAS(gui_find("WeftCanvas", 0));
    show_busiest(canvas);
    slowest = 0;
    const int64_t middle = trace->range.from + weft_range_length(trace->range) / 2;
    uint32_t lanes = 0;
    for (int i = 0; weft_range_length(canvas->state->view) > 1000; i++) {
        const int64_t time = time_frames(canvas);
        printf("%s%" G_GINT64_FORMAT, i > 0 ? ", " : "", time);
        slowest = MAX(slowest, time);
        lanes = canvas->lanes.pictured.end - canvas->lanes.pictured.first;
        weft_navigate_zoom(canvas->session, ZOOM_STEP, middle);
    }
    printf("], \"lanes\": %u, \"frame_ns\": %" G_GINT64_FORMAT "}\n", lanes, slowest);
    gui_stop(&gui);
    return EXIT_SUCCESS;
}
