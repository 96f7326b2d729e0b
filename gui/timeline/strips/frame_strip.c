#include "gui/timeline/strips/frame_strip.h"

#include "analysis/export/report/zone_explanation.h"
#include "analysis/query/system/frame_bound.h"
#include "gui/state/navigation.h"
#include "gui/timeline/lanes/band.h"
#include "gui/timeline/lanes/zone_rows.h"
#include "gui/widgets/labels.h"

#define HEIGHT 44
#define MARGIN 4

/* In logical pixels: a slow frame this near the pointer is taken for the one that is meant. */
#define REACH 3

struct _WeftFrameStrip {
    GtkWidget parent;
    WeftSession *session;
    const WeftSessionState *state;
    const WeftZoneRow *row; /* the target's with the most frames, or NULL */
    GArray *groups;
    const WeftZoneGroup *group;
    WeftZoneAccount *typical;
    WeftFrameJudge *judge;
};

G_DEFINE_FINAL_TYPE(WeftFrameStrip, weft_frame_strip, GTK_TYPE_WIDGET)

static void paint_bars(const WeftFrameStrip *self, const WeftScene *scene)
{
    const WeftPainter *painter = &scene->painter;
    const uint32_t bottom = (HEIGHT - 2 * MARGIN) * (uint32_t)scene->scale;
    const double tallest = (double)MAX(self->group->lengths.worst, 1);
    WeftBand band = weft_band_begin(scene, HEIGHT - 2 * MARGIN);
    for (uint32_t i = 0; i < scene->column_count; i++) {
        const WeftRange column = {scene->edges[i], scene->edges[i + 1]};
        const WeftZone *frame = weft_zone_row_longest(self->row, column, UINT32_MAX);
        const int64_t length = frame ? weft_range_length(frame->range) : 0;
        const bool is_gap =
            frame && frame->range.to <= column.to && length > 3 * weft_range_length(column);
        if (!frame || is_gap)
            continue;
        WeftColor color = weft_zone_group_is_slow(self->group, frame)
                              ? weft_color_of_reason(WEFT_REASON_MUTEX, painter->theme)
                              : painter->dim;
        if (weft_range_length(weft_range_intersect(frame->range, self->state->view)) == 0)
            color = weft_color_mix(painter->background, color, 0.45);
        const uint32_t height = 1 + (uint32_t)(MIN((double)length / tallest, 1) * (bottom - 1));
        weft_band_fill(&band, (WeftSlice){i, i + 1}, (WeftSlice){bottom - height, bottom}, color);
    }
    weft_band_finish(&band);
    weft_band_paint(&band, MARGIN);
}

static void weft_frame_strip_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const WeftFrameStrip *self = WEFT_FRAME_STRIP(widget);
    g_auto(WeftScene) scene;
    weft_scene_init(&scene, self->state, widget, snapshot, self->state->extent);
    const WeftPainter *painter = &scene.painter;
    weft_paint_box(painter, (WeftBox){0, 0, gtk_widget_get_width(widget), HEIGHT},
                   painter->background, 1);
    if (!self->group)
        return;
    g_autofree char *title = g_strdup_printf(
        "Frames of %s", weft_zones_name(&self->state->trace->zones, self->group->name));
    g_autofree char *figures = g_strdup_printf(
        "median %s, worst %s", weft_format_duration(self->group->lengths.median).text,
        weft_format_duration(self->group->lengths.worst).text);
    WeftBox line = {8, MARGIN, WEFT_GUTTER_WIDTH - 12, (HEIGHT - 2 * MARGIN) / 2.0};
    weft_paint_text(painter, line, title, 0, painter->foreground);
    line.y += line.height;
    weft_paint_text(painter, line, figures, WEFT_TEXT_SMALL, painter->dim);
    weft_scene_move(&scene, WEFT_GUTTER_WIDTH, 0);
    paint_bars(self, &scene);
    gtk_snapshot_restore(snapshot);
}

static const WeftZone *find_frame(WeftFrameStrip *self, double x)
{
    const WeftAxis axis = weft_axis_of_widget(GTK_WIDGET(self), self->state->extent);
    x -= WEFT_GUTTER_WIDTH;
    if (!self->group || x < 0)
        return NULL;
    const WeftRange near = {weft_axis_time(axis, x - REACH), weft_axis_time(axis, x + REACH) + 1};
    const WeftZone *frame = weft_zone_row_longest(self->row, near, UINT32_MAX);
    if (frame && weft_zone_group_is_slow(self->group, frame))
        return frame;
    const int64_t time = weft_axis_time(axis, x);
    return weft_zone_row_longest(self->row, (WeftRange){time, time + 1}, 1);
}

static void on_click(WeftFrameStrip *self, int presses G_GNUC_UNUSED, double x)
{
    const WeftZone *frame = find_frame(self, x);
    if (!frame)
        return;
    weft_navigate_to_range(self->session, frame->range);
    weft_session_set_span(self->session, WEFT_NO_SPAN);
    weft_session_set_selection(self->session, frame->range);
}

static gboolean on_query(WeftFrameStrip *self, int x, int y, gboolean is_keyboard,
                         GtkTooltip *tooltip)
{
    const WeftTrace *trace = self->state->trace;
    const WeftZone *frame = is_keyboard ? NULL : find_frame(self, x);
    if (!frame)
        return false;
    g_autofree char *why = NULL;
    g_autofree char *bound = weft_frame_judge_describe(self->judge, frame);
    if (weft_zone_group_is_slow(self->group, frame)) {
        WeftZoneExplanation explanation;
        weft_zone_explain(frame, self->typical, &explanation);
        why = weft_zone_explanation_describe(trace, &explanation);
    }
    const int64_t length = weft_range_length(frame->range);
    g_autofree char *text = g_strdup_printf(
        "%s at %s\n%s%s%s", weft_format_duration(length).text,
        weft_label_instant(trace, frame->range.from, MAX(length / 10, 1)).text, bound ? bound : "",
        bound ? "\n" : "", why ? why : "Click to go to this frame");
    gtk_tooltip_set_text(tooltip, text);
    gtk_tooltip_set_tip_area(tooltip,
                             &(GdkRectangle){x - REACH, y - REACH, 2 * REACH + 1, 2 * REACH + 1});
    return true;
}

static void forget_frames(WeftFrameStrip *self)
{
    g_clear_pointer(&self->typical, weft_zone_account_destroy);
    g_clear_pointer(&self->judge, weft_frame_judge_destroy);
    g_clear_pointer(&self->groups, g_array_unref);
    self->row = NULL;
    self->group = NULL;
}

static void choose_frames(WeftFrameStrip *self)
{
    const WeftTrace *trace = self->state->trace;
    forget_frames(self);
    for (guint i = 0; i < trace->zones.rows->len; i++) {
        const WeftZoneRow *row = weft_zones_row(&trace->zones, i);
        if (row->zones->is_frame && self->state->document->target->has_thread[row->zones->thread] &&
            (!self->row || row->count > self->row->count))
            self->row = row;
    }
    if (self->row) {
        self->groups = weft_scope_zones(self->state->document->target);
        self->group = weft_zone_groups_find(self->groups, self->row->zones);
    }
    if (self->group) {
        self->typical = weft_zone_account_create(trace, self->group->typical);
        self->judge = weft_frame_judge_create(self->state->document->target, self->group->typical);
    }
    gtk_widget_set_visible(GTK_WIDGET(self), self->group != NULL);
}

static void follow_session(WeftFrameStrip *self, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_TARGET)
        choose_frames(self);
    if (changes & (WEFT_CHANGE_TARGET | WEFT_CHANGE_VIEW))
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void weft_frame_strip_finalize(GObject *object)
{
    forget_frames(WEFT_FRAME_STRIP(object));
    g_object_unref(WEFT_FRAME_STRIP(object)->session);
    G_OBJECT_CLASS(weft_frame_strip_parent_class)->finalize(object);
}

static void weft_frame_strip_class_init(WeftFrameStripClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_frame_strip_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = weft_frame_strip_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void weft_frame_strip_init(WeftFrameStrip *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), self);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(click));
    gtk_widget_set_size_request(widget, -1, HEIGHT);
    gtk_widget_set_has_tooltip(widget, true);
    g_signal_connect(self, "query-tooltip", G_CALLBACK(on_query), NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Frame times", -1);
    weft_painter_follow_style(widget);
}

GtkWidget *weft_frame_strip_new(WeftSession *session)
{
    WeftFrameStrip *self = g_object_new(WEFT_TYPE_FRAME_STRIP, NULL);
    self->session = g_object_ref(session);
    self->state = weft_session_state(session);
    choose_frames(self);
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    return GTK_WIDGET(self);
}
