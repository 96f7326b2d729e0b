/* What the mouse, the touchpad and the wheel do on the canvas. */
#include "gui/state/navigation.h"
#include "gui/timeline/canvas.h"
#include "gui/timeline/hit.h"
#include "gui/timeline/lanes/gutter.h"
#include "gui/timeline/picking.h"

#include <math.h>

/* In logical pixels: a press that moves less is a click, and one this near an edge of the selection
 * takes hold of it. */
#define CLICK_SLOP 4

#define WHEEL_ZOOM_FACTOR 1.3
#define WHEEL_PAN_FRACTION 0.08
#define PIXELS_PER_WHEEL_STEP 40

/* Zooming and panning after a pause this long starts a new step of the history. */
#define PAUSE_US G_USEC_PER_SEC

typedef enum {
    DRAG_NONE,
    DRAG_SELECT,
    DRAG_EDGE,
    DRAG_PAN
} DragKind;

typedef struct {
    WeftCanvas *canvas;
    WeftPicker *picker;
    double x; /* where the pointer was last */
    DragKind drag;
    bool has_moved;
    double start_x;
    double start_y;
    double start_scroll;
    WeftRange start_view;
    int64_t anchor;
    double pinch;
    int64_t last_move_us;
} Pointer;

static WeftAxis axis_of(const Pointer *pointer, WeftRange view)
{
    return weft_axis_of_widget(GTK_WIDGET(pointer->canvas), view);
}

static int64_t time_at(const Pointer *pointer, double x)
{
    const WeftAxis axis = axis_of(pointer, pointer->canvas->state->view);
    return weft_axis_time(axis, CLAMP(x - WEFT_GUTTER_WIDTH, 0, axis.width));
}

static void begin_move(Pointer *pointer)
{
    const int64_t now = g_get_monotonic_time();
    if (now - pointer->last_move_us > PAUSE_US)
        weft_session_remember(pointer->canvas->session);
    pointer->last_move_us = now;
}

/* The far end of the selection if `x` is on one of its edges, or else WEFT_NO_TIME. */
static int64_t opposite_edge(const Pointer *pointer, double x)
{
    const WeftRange selection = pointer->canvas->state->selection;
    const WeftAxis axis = axis_of(pointer, pointer->canvas->state->view);
    if (weft_range_length(selection) == 0 || x < WEFT_GUTTER_WIDTH)
        return WEFT_NO_TIME;
    x -= WEFT_GUTTER_WIDTH;
    if (fabs(x - weft_axis_x(axis, selection.to)) <= CLICK_SLOP)
        return selection.from;
    return fabs(x - weft_axis_x(axis, selection.from)) <= CLICK_SLOP ? selection.to : WEFT_NO_TIME;
}

static void on_motion(Pointer *pointer, double x)
{
    pointer->x = x;
    weft_session_set_pointer(pointer->canvas->session,
                             x >= WEFT_GUTTER_WIDTH ? time_at(pointer, x) : WEFT_NO_TIME);
    if (pointer->drag == DRAG_NONE)
        gtk_widget_set_cursor_from_name(GTK_WIDGET(pointer->canvas),
                                        opposite_edge(pointer, x) != WEFT_NO_TIME ? "col-resize"
                                                                                  : NULL);
}

static void on_leave(Pointer *pointer)
{
    /* The menu's entries act where it was opened. */
    if (!gtk_widget_get_visible(pointer->canvas->menu))
        on_motion(pointer, 0);
}

/* The view moves under a pointer that is at rest, too. */
static void follow_session(GObject *motion, WeftSessionChange changes)
{
    Pointer *pointer = g_object_get_data(motion, "pointer");
    if (changes & WEFT_CHANGE_VIEW && pointer->x >= WEFT_GUTTER_WIDTH)
        on_motion(pointer, pointer->x);
}

static void click_gutter(WeftCanvas *canvas, const WeftHit *hit, GdkModifierType modifiers)
{
    const uint32_t thread = hit->lane->index;
    const bool is_only =
        canvas->state->threads->len == 1 && weft_session_has_thread(canvas->session, thread);
    if (modifiers & GDK_CONTROL_MASK || is_only)
        weft_session_toggle_thread(canvas->session, thread);
    else
        weft_session_set_threads(canvas->session, &thread, 1);
    weft_session_set_span(canvas->session, WEFT_NO_SPAN);
}

/* Selects its time, and the wait that it ends or else the run that it came from. */
static void click_series(WeftCanvas *canvas, const WeftSeriesSpan *span)
{
    const WeftTrace *trace = canvas->state->trace;
    weft_session_set_selection(canvas->session, (WeftRange){span->queued, span->range.to});
    weft_session_set_span(canvas->session,
                          span->waiter != WEFT_NONE
                              ? weft_span_find(trace, span->waiter, span->range.to - 1)
                              : weft_span_find(trace, span->thread, span->queued));
}

/* Selects a range of some rows, or with none of the target. */
static void select_in_rows(Pointer *pointer, WeftRange range, WeftSlice rows)
{
    weft_session_set_span(pointer->canvas->session, WEFT_NO_SPAN);
    weft_session_set_selection(pointer->canvas->session, range);
    weft_picker_cross(pointer->picker, rows);
}

static void click(Pointer *pointer, GdkModifierType modifiers)
{
    WeftCanvas *canvas = pointer->canvas;
    const WeftHit hit = weft_canvas_hit(canvas, pointer->start_x, pointer->start_y);
    canvas->current_row = hit.row;
    if (hit.lane &&
        (weft_lane_is_group(hit.lane) || pointer->start_x < weft_gutter_arrow_end(hit.lane))) {
        weft_lanes_toggle(&canvas->lanes, hit.lane);
        weft_canvas_arrange(canvas);
    } else if (hit.is_in_gutter) {
        if (hit.lane && hit.lane->kind == WEFT_LANE_THREAD)
            click_gutter(canvas, &hit, modifiers);
        else if (hit.lane && hit.lane->kind == WEFT_LANE_LOCK)
            gtk_widget_activate_action(GTK_WIDGET(canvas), "lanes.select", NULL);
    } else if (hit.series.span) {
        click_series(canvas, hit.series.span);
    } else if (hit.marked.zone) {
        select_in_rows(pointer, hit.marked.zone->range, (WeftSlice){hit.row, hit.row + 1});
        gtk_widget_activate_action(GTK_WIDGET(canvas), "panels.show", "s", "details");
    } else if (hit.stack != WEFT_STACK_NONE) {
        const uint32_t function =
            weft_stack_frame(&canvas->state->trace->stacks, hit.stack)->function;
        weft_session_set_highlight(canvas->session,
                                   (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, function});
    } else if (hit.span.thread != WEFT_NONE) {
        weft_session_set_span(canvas->session, hit.span);
    } else {
        select_in_rows(pointer, (WeftRange){0}, (WeftSlice){0});
        weft_session_set_highlight(canvas->session, (WeftHighlight){0});
    }
}

static void on_drag_begin(GtkGestureSingle *gesture, double x, double y, Pointer *pointer)
{
    WeftCanvas *canvas = pointer->canvas;
    const unsigned button = gtk_gesture_single_get_current_button(gesture);
    const GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));
    if (gtk_widget_pick(GTK_WIDGET(canvas), x, y, GTK_PICK_DEFAULT) != GTK_WIDGET(canvas) ||
        button > GDK_BUTTON_MIDDLE) {
        gtk_gesture_set_state(GTK_GESTURE(gesture), GTK_EVENT_SEQUENCE_DENIED);
        return;
    }
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
    const int64_t edge = opposite_edge(pointer, x);
    const bool pans =
        button == GDK_BUTTON_MIDDLE || modifiers & GDK_SHIFT_MASK || x < WEFT_GUTTER_WIDTH;
    pointer->drag = pans ? DRAG_PAN : edge != WEFT_NO_TIME ? DRAG_EDGE : DRAG_SELECT;
    weft_picker_begin(pointer->picker, modifiers & GDK_CONTROL_MASK);
    pointer->has_moved = false;
    pointer->start_x = x;
    pointer->start_y = y;
    pointer->start_view = canvas->state->view;
    pointer->start_scroll = gtk_adjustment_get_value(canvas->scroll);
    pointer->anchor = edge != WEFT_NO_TIME ? edge : time_at(pointer, x);
}

/* A drag that starts over the lanes crosses none, wherever it strays. */
static WeftSlice crossed_rows(const Pointer *pointer, double dy)
{
    WeftCanvas *canvas = pointer->canvas;
    if (pointer->start_y < WEFT_HEAD_HEIGHT)
        return (WeftSlice){0};
    const double start = pointer->start_y - WEFT_HEAD_HEIGHT + round(pointer->start_scroll);
    const double end = CLAMP(pointer->start_y + dy, WEFT_HEAD_HEIGHT,
                             gtk_widget_get_height(GTK_WIDGET(canvas)) - 1) -
                       weft_canvas_lanes_origin(canvas);
    return weft_lanes_slice(&canvas->lanes, MIN(start, end), MAX(start, end));
}

static void on_drag_update(Pointer *pointer, double dx, double dy)
{
    WeftCanvas *canvas = pointer->canvas;
    if (pointer->drag == DRAG_NONE || (!pointer->has_moved && hypot(dx, dy) < CLICK_SLOP))
        return;
    if (!pointer->has_moved)
        weft_session_remember(canvas->session);
    pointer->has_moved = true;
    const int64_t time = time_at(pointer, pointer->start_x + dx);
    const WeftRange range = {MIN(time, pointer->anchor), MAX(time, pointer->anchor)};
    if (pointer->drag == DRAG_SELECT) {
        select_in_rows(pointer, range, crossed_rows(pointer, dy));
        return;
    }
    if (pointer->drag == DRAG_EDGE) {
        weft_session_set_span(canvas->session, WEFT_NO_SPAN);
        weft_session_set_selection(canvas->session, range);
        weft_picker_repeat(pointer->picker);
        return;
    }
    const int64_t from = weft_axis_time(axis_of(pointer, pointer->start_view), -dx);
    weft_session_set_view(canvas->session,
                          (WeftRange){from, from + weft_range_length(pointer->start_view)});
    gtk_adjustment_set_value(canvas->scroll, pointer->start_scroll - dy);
}

static void on_drag_end(GtkGestureSingle *gesture, double dx, double dy, Pointer *pointer)
{
    on_drag_update(pointer, dx, dy);
    if (pointer->drag != DRAG_NONE && !pointer->has_moved &&
        gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_PRIMARY)
        click(pointer, gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture)));
    pointer->drag = DRAG_NONE;
}

static void on_press(GtkGestureSingle *gesture, int presses, double x, double y, Pointer *pointer)
{
    enum {
        BUTTON_BACK = 8,
        BUTTON_FORWARD = 9
    };
    WeftCanvas *canvas = pointer->canvas;
    const unsigned button = gtk_gesture_single_get_current_button(gesture);
    const WeftHit hit = weft_canvas_hit(canvas, x, y);
    if (button == GDK_BUTTON_SECONDARY) {
        canvas->current_row = hit.row;
        if (hit.span.thread != WEFT_NONE)
            weft_session_set_span(canvas->session, hit.span);
        weft_canvas_show_menu(canvas, x, y);
    } else if (button == BUTTON_BACK || button == BUTTON_FORWARD) {
        weft_session_navigate(canvas->session,
                              button == BUTTON_BACK ? WEFT_HISTORY_BACK : WEFT_HISTORY_FORWARD);
    } else if (button == GDK_BUTTON_PRIMARY && presses == 2 && hit.span.thread != WEFT_NONE) {
        pointer->drag = DRAG_NONE;
        weft_navigate_to_range(canvas->session, weft_span_range(canvas->state->trace, hit.span));
    }
}

static gboolean on_scroll(GtkEventControllerScroll *controller, double dx, double dy,
                          Pointer *pointer)
{
    WeftCanvas *canvas = pointer->canvas;
    const GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
    if (gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_SURFACE) {
        dx /= PIXELS_PER_WHEEL_STEP;
        dy /= PIXELS_PER_WHEEL_STEP;
    }
    const bool has_nothing_to_scroll = canvas->lanes.height <= canvas->lanes.room;
    if (modifiers & GDK_SHIFT_MASK || fabs(dx) > fabs(dy)) {
        begin_move(pointer);
        weft_navigate_pan(canvas->session, (dx + dy) * WHEEL_PAN_FRACTION);
    } else if (modifiers & GDK_CONTROL_MASK || has_nothing_to_scroll) {
        begin_move(pointer);
        weft_navigate_zoom(canvas->session, pow(WHEEL_ZOOM_FACTOR, -dy),
                           weft_navigate_focus(canvas->state));
    } else {
        gtk_adjustment_set_value(canvas->scroll,
                                 gtk_adjustment_get_value(canvas->scroll) +
                                     dy * gtk_adjustment_get_step_increment(canvas->scroll));
    }
    return GDK_EVENT_STOP;
}

static void on_pinch_begin(Pointer *pointer)
{
    pointer->pinch = 1;
    begin_move(pointer);
}

static void on_pinch(Pointer *pointer, double scale)
{
    weft_navigate_zoom(pointer->canvas->session, scale / pointer->pinch,
                       weft_navigate_focus(pointer->canvas->state));
    pointer->pinch = scale;
}

static void destroy_pointer(void *data)
{
    weft_picker_destroy(((Pointer *)data)->picker);
    g_free(data);
}

void weft_canvas_add_pointer(WeftCanvas *canvas)
{
    Pointer *pointer = g_new0(Pointer, 1);
    pointer->canvas = canvas;
    pointer->picker = weft_picker_create(canvas->session, &canvas->lanes);
    g_object_set_data_full(G_OBJECT(canvas), "pointer", pointer, destroy_pointer);

    GtkEventController *motion = gtk_event_controller_motion_new();
    g_object_set_data(G_OBJECT(motion), "pointer", pointer);
    g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_motion), pointer);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), pointer);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), pointer);
    weft_session_follow(canvas->session, G_CALLBACK(follow_session), motion);

    GtkGesture *drag = gtk_gesture_drag_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
    g_signal_connect(drag, "drag-begin", G_CALLBACK(on_drag_begin), pointer);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), pointer);
    g_signal_connect(drag, "drag-end", G_CALLBACK(on_drag_end), pointer);

    GtkGesture *press = gtk_gesture_click_new();
    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(press), 0);
    g_signal_connect(press, "pressed", G_CALLBACK(on_press), pointer);

    GtkGesture *pinch = gtk_gesture_zoom_new();
    g_signal_connect_swapped(pinch, "begin", G_CALLBACK(on_pinch_begin), pointer);
    g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), pointer);

    GtkEventController *scroll =
        gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
    g_signal_connect(scroll, "scroll", G_CALLBACK(on_scroll), pointer);

    /* The last one added hears of an event first, and a double click must undo its drag. */
    void *const controllers[] = {motion, press, drag, pinch, scroll};
    for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++)
        gtk_widget_add_controller(GTK_WIDGET(canvas), controllers[i]);
}
