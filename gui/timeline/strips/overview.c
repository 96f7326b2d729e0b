#include "gui/timeline/strips/overview.h"

#include "gui/timeline/strips/parallelism.h"

#include <math.h>

#define MARGIN 6
#define HEIGHT 32
#define NARROWEST_FRAME 5
#define CLICK_SLOP 3
#define MARK_HEIGHT 5
#define NARROWEST_MARK 2

struct _WeftOverview {
    GtkWidget parent;
    WeftSession *session;
    const WeftSessionState *state;
    GskRenderNode *strip; /* kept, since only the frame moves with the view */
    GskRenderNode *marks; /* likewise */
    WeftRenderKey render_key;
    int64_t end; /* of the extent that they were made for */
    WeftRange start_view;
    double start_x;
    bool holds_frame;
};

G_DEFINE_FINAL_TYPE(WeftOverview, weft_overview, GTK_TYPE_WIDGET)

static WeftBox frame_of(WeftAxis axis, WeftRange view)
{
    const double left = floor(weft_axis_x(axis, view.from));
    const double width = MAX(ceil(weft_axis_x(axis, view.to)) - left, NARROWEST_FRAME);
    return (WeftBox){MIN(left, axis.width - width), -2, width, HEIGHT - 2 * MARGIN + 4};
}

static void drop_pictures(WeftOverview *self)
{
    g_clear_pointer(&self->strip, gsk_render_node_unref);
    g_clear_pointer(&self->marks, gsk_render_node_unref);
}

/* Where any thread has something that is highlighted, whether its lane is in view or not. */
static GskRenderNode *render_marks(const WeftScene *scene)
{
    const uint32_t count = MAX(scene->column_count / NARROWEST_MARK / (uint32_t)scene->scale, 1);
    const double width = scene->axis.width / count;
    g_autofree bool *has_mark = g_new(bool, count);
    weft_marks_cover(scene->state->marks, scene->axis.range, count, has_mark);
    WeftPainter painter = scene->painter;
    painter.snapshot = gtk_snapshot_new();
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && has_mark[end] == has_mark[first])
            end++;
        if (has_mark[first])
            weft_paint_box(
                &painter,
                (WeftBox){round(first * width), 0, round((end - first) * width), MARK_HEIGHT},
                painter.accent, 1);
    }
    return gtk_snapshot_free_to_node(painter.snapshot);
}

static void paint_marks(WeftOverview *self, const WeftScene *scene)
{
    if (!self->marks && self->state->marks)
        self->marks = render_marks(scene);
    if (self->marks)
        gtk_snapshot_append_node(scene->painter.snapshot, self->marks);
}

static void paint_strip(WeftOverview *self, const WeftScene *scene, int height)
{
    if (weft_render_key_update(&self->render_key, scene))
        drop_pictures(self);
    if (!self->strip) {
        WeftScene own = *scene;
        own.painter.snapshot = gtk_snapshot_new();
        WeftParallelismImage image = weft_parallelism_strip_render(&own, height);
        weft_band_paint(&image.band, 0);
        self->strip = gtk_snapshot_free_to_node(own.painter.snapshot);
    }
    gtk_snapshot_append_node(scene->painter.snapshot, self->strip);
}

static void weft_overview_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const WeftSessionState *state = WEFT_OVERVIEW(widget)->state;
    g_auto(WeftScene) scene;
    weft_scene_init(&scene, state, widget, snapshot, state->extent);
    const WeftPainter *painter = &scene.painter;
    const int height = HEIGHT - 2 * MARGIN;
    weft_paint_box(painter, (WeftBox){0, 0, gtk_widget_get_width(widget), HEIGHT},
                   painter->background, 1);
    weft_scene_move(&scene, WEFT_GUTTER_WIDTH, MARGIN);
    paint_strip(WEFT_OVERVIEW(widget), &scene, height);

    const WeftBox frame = frame_of(scene.axis, state->view);
    const double right = frame.x + frame.width;
    weft_paint_box(painter, (WeftBox){0, 0, frame.x, height}, painter->background, 0.62);
    weft_paint_box(painter, (WeftBox){right, 0, scene.axis.width - right, height},
                   painter->background, 0.62);
    weft_paint_outline(painter, (WeftBox){0, 0, scene.axis.width, height}, painter->rule, 1);
    if (weft_range_length(state->selection) > 0) {
        const WeftBox selected = frame_of(scene.axis, state->selection);
        weft_paint_box(painter, (WeftBox){selected.x, height + 2, selected.width, 3},
                       painter->accent, 1);
    }
    paint_marks(WEFT_OVERVIEW(widget), &scene);
    weft_paint_outline(painter, frame, painter->dim, 2);
    gtk_snapshot_restore(snapshot);
}

static WeftAxis axis_of(WeftOverview *self)
{
    return weft_axis_of_widget(GTK_WIDGET(self), self->state->extent);
}

static void on_drag_begin(WeftOverview *self, double x)
{
    const WeftBox frame = frame_of(axis_of(self), self->state->view);
    self->start_x = x - WEFT_GUTTER_WIDTH;
    self->start_view = self->state->view;
    self->holds_frame = frame.width < axis_of(self).width &&
                        self->start_x >= frame.x - CLICK_SLOP &&
                        self->start_x <= frame.x + frame.width + CLICK_SLOP;
    weft_session_remember(self->session);
}

static void on_drag(WeftOverview *self, double dx)
{
    const int64_t start = weft_axis_time(axis_of(self), self->start_x);
    const int64_t now = weft_axis_time(axis_of(self), self->start_x + dx);
    const int64_t length = weft_range_length(self->start_view);
    WeftRange view = {MIN(start, now), MAX(start, now)};
    if (self->holds_frame || fabs(dx) < CLICK_SLOP) {
        view.from = self->holds_frame ? self->start_view.from + now - start : start - length / 2;
        view.to = view.from + length;
    }
    weft_session_set_view(self->session, view);
}

static void follow_session(WeftOverview *self, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_TARGET || self->end != self->state->extent.to)
        drop_pictures(self);
    self->end = self->state->extent.to;
    if (changes & WEFT_CHANGE_HIGHLIGHT)
        g_clear_pointer(&self->marks, gsk_render_node_unref);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void weft_overview_finalize(GObject *object)
{
    drop_pictures(WEFT_OVERVIEW(object));
    g_object_unref(WEFT_OVERVIEW(object)->session);
    G_OBJECT_CLASS(weft_overview_parent_class)->finalize(object);
}

static void weft_overview_class_init(WeftOverviewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_overview_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = weft_overview_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void weft_overview_init(WeftOverview *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *drag = gtk_gesture_drag_new();
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(drag));
    gtk_widget_set_size_request(widget, -1, HEIGHT);
    gtk_widget_set_tooltip_text(widget, "The whole trace: drag the frame, or draw a new one");
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Overview of the whole trace", -1);
    weft_painter_follow_style(widget);
}

GtkWidget *weft_overview_new(WeftSession *session)
{
    WeftOverview *self = g_object_new(WEFT_TYPE_OVERVIEW, NULL);
    self->session = g_object_ref(session);
    self->state = weft_session_state(session);
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return GTK_WIDGET(self);
}
