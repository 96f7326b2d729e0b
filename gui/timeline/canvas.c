#include "gui/timeline/canvas.h"

#include "analysis/model/index/search.h"
#include "gui/timeline/lanes/arrows.h"
#include "gui/timeline/lanes/captions.h"
#include "gui/timeline/lanes/gutter.h"
#include "gui/timeline/pictures.h"

#include <math.h>

#define SCROLL_STEP 48

/* Beside another timeline, one keeps room for this many rows if it has them. */
#define FEWEST_ROWS_BESIDE 6U

G_DEFINE_FINAL_TYPE(WeftCanvas, weft_canvas, GTK_TYPE_WIDGET)

static unsigned arranged_signal;
static unsigned seen_signal;

static void tell_seen(void *data)
{
    WEFT_CANVAS(data)->seen_timer = 0;
    g_signal_emit(data, seen_signal, 0);
}

/* No widget may change during a frame, so those who follow hear of it afterwards. */
static void note_categories(WeftCanvas *self, const WeftLane *lane)
{
    const WeftCategorySet before = self->seen;
    self->seen |= lane->categories;
    if (self->seen != before && !self->seen_timer)
        self->seen_timer = g_idle_add_once(tell_seen, self);
}

static int compare_lines(const void *a, const void *b)
{
    return WEFT_COMPARE(*(const double *)a, *(const double *)b);
}

static void add_line(GArray *lines, const WeftScene *scene, int64_t time)
{
    const double x = time == WEFT_NO_TIME ? -1 : weft_axis_x(scene->axis, time);
    if (x >= 0)
        g_array_append_val(lines, x);
}

/* Keeps the lane's captions clear of the arrows, the markers and the edges of the selection. */
static void paint_captions(const WeftScene *scene, const WeftLane *lane, const GArray *arrows)
{
    if (!lane->captions || lane->captions->len == 0)
        return;
    const WeftSessionState *state = scene->state;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < arrows->len; i++) {
        const WeftArrow *arrow = &g_array_index(arrows, WeftArrow, i);
        if (MIN(arrow->tail, arrow->tip) < lane->top + lane->band_height &&
            MAX(arrow->tail, arrow->tip) >= lane->top)
            g_array_append_val(lines, arrow->x);
    }
    for (uint32_t i = 0; i < WEFT_MARKER_COUNT; i++)
        add_line(lines, scene, state->markers[i]);
    if (weft_range_length(state->selection) > 0) {
        add_line(lines, scene, state->selection.from);
        add_line(lines, scene, state->selection.to);
    }
    g_array_sort(lines, compare_lines);
    weft_captions_paint(&scene->painter, lane->captions, lines);
}

static bool is_selected(WeftCanvas *self, const WeftLane *lane)
{
    const WeftHighlight highlight = self->state->highlight;
    if (lane->kind == WEFT_LANE_LOCK)
        return highlight.kind == WEFT_HIGHLIGHT_LOCK && highlight.index == lane->index;
    return lane->kind == WEFT_LANE_THREAD && weft_session_has_thread(self->session, lane->index);
}

static void paint_contents(WeftCanvas *self, const WeftScene *scene)
{
    GtkWidget *widget = GTK_WIDGET(self);
    const WeftPainter *painter = &scene->painter;
    const double top = WEFT_HEAD_HEIGHT - weft_canvas_lanes_origin(self);
    const double room = gtk_widget_get_height(widget) - WEFT_HEAD_HEIGHT;
    const WeftSlice rows = weft_lanes_slice(&self->lanes, top, top + room);
    g_autoptr(GArray) arrows = weft_arrows_list(scene, &self->lanes, rows);
    weft_pictures_make(self, scene, rows);
    gtk_snapshot_append_node(painter->snapshot, self->head);

    weft_scene_move(scene, 0, weft_canvas_lanes_origin(self));
    const WeftBox visible = {-WEFT_GUTTER_WIDTH, top, gtk_widget_get_width(widget), room};
    weft_paint_clip(painter, visible);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        WeftLane *lane = weft_lanes_row(&self->lanes, row);
        weft_scene_move(scene, 0, lane->top);
        weft_gutter_paint(scene, lane, is_selected(self, lane));
        if (lane->picture)
            gtk_snapshot_append_node(painter->snapshot, lane->picture);
        paint_captions(scene, lane, arrows);
        note_categories(self, lane);
        if (row == self->current_row && gtk_widget_has_visible_focus(widget))
            weft_paint_outline(painter,
                               (WeftBox){-WEFT_GUTTER_WIDTH, 0, WEFT_GUTTER_WIDTH, lane->height},
                               painter->accent, 2);
        gtk_snapshot_restore(painter->snapshot);
    }
    if (self->lanes.rows->len == 0)
        weft_paint_text(painter, visible, "No thread to show", WEFT_TEXT_CENTERED, painter->dim);
    gtk_snapshot_pop(painter->snapshot);
    weft_arrows_paint(scene, &self->lanes, arrows, top, top + room);
    gtk_snapshot_restore(painter->snapshot);
}

static void weft_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    WeftCanvas *self = WEFT_CANVAS(widget);
    const int width = gtk_widget_get_width(widget);
    const int height = gtk_widget_get_height(widget);
    g_auto(WeftScene) scene;
    weft_scene_init(&scene, self->state, widget, snapshot, self->state->view);
    if (weft_render_key_update(&self->render_key, &scene))
        weft_pictures_drop(self);

    weft_paint_box(&scene.painter, (WeftBox){0, 0, width, height}, scene.painter.background, 1);
    weft_paint_box(&scene.painter, (WeftBox){0, WEFT_HEAD_HEIGHT - 1, width, 1}, scene.painter.rule,
                   1);
    weft_scene_move(&scene, WEFT_GUTTER_WIDTH, 0);
    paint_contents(self, &scene);
    weft_ruler_paint_marks(&scene, height, self->run);
    gtk_snapshot_restore(snapshot);
    gtk_widget_snapshot_child(widget, self->scrollbar, snapshot);
}

static void fit_scrollbar(WeftCanvas *self)
{
    const int room = self->lanes.room;
    gtk_adjustment_configure(self->scroll, gtk_adjustment_get_value(self->scroll), 0,
                             MAX(self->lanes.height, room), SCROLL_STEP, room, room);
    gtk_widget_set_child_visible(self->scrollbar, self->lanes.height > room);
}

static uint32_t thread_to_reveal(const WeftSessionState *state)
{
    if (state->span.thread != WEFT_NONE)
        return state->span.thread;
    if (state->highlight.kind == WEFT_HIGHLIGHT_THREAD)
        return state->highlight.index;
    return state->threads->len == 1 ? g_array_index(state->threads, uint32_t, 0) : WEFT_NONE;
}

static void scroll_to_thread(WeftCanvas *self, uint32_t thread)
{
    const WeftLane *lane = weft_lanes_row(&self->lanes, self->lanes.threads[thread].row);
    if (lane)
        gtk_adjustment_clamp_page(self->scroll, lane->top,
                                  lane->top + lane->band_height + lane->zones_height);
}

/* The waker's lane comes into sight too, if both fit. */
static void scroll_to_revealed(WeftCanvas *self)
{
    const WeftWait *wait = weft_span_wait(self->state->trace, self->state->span);
    const uint32_t thread = thread_to_reveal(self->state);
    if (wait && wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE)
        scroll_to_thread(self, wait->waker);
    if (thread != WEFT_NONE)
        scroll_to_thread(self, thread);
}

static void weft_canvas_size_allocate(GtkWidget *widget, int width, int height,
                                      int baseline G_GNUC_UNUSED)
{
    WeftCanvas *self = WEFT_CANVAS(widget);
    if (self->lanes.room != height - WEFT_HEAD_HEIGHT) {
        const bool is_on_revealed = self->revealed_scroll == gtk_adjustment_get_value(self->scroll);
        self->lanes.room = height - WEFT_HEAD_HEIGHT;
        weft_lanes_arrange(&self->lanes);
        fit_scrollbar(self);
        if (is_on_revealed) {
            scroll_to_revealed(self);
            self->revealed_scroll = gtk_adjustment_get_value(self->scroll);
        }
    }
    GtkRequisition least;
    gtk_widget_get_preferred_size(self->scrollbar, &least, NULL);
    gtk_widget_size_allocate(self->scrollbar,
                             &(GtkAllocation){width - least.width, WEFT_HEAD_HEIGHT, least.width,
                                              MAX(self->lanes.room, least.height)},
                             -1);
    gtk_popover_present(GTK_POPOVER(self->menu));
}

void weft_canvas_arrange(WeftCanvas *self)
{
    weft_lanes_arrange(&self->lanes);
    fit_scrollbar(self);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit(self, arranged_signal, 0);
}

void weft_canvas_go_to_row(WeftCanvas *self, uint32_t row)
{
    const WeftLane *lane = weft_lanes_row(&self->lanes, row);
    if (!lane)
        return;
    self->current_row = row;
    gtk_adjustment_clamp_page(self->scroll, lane->top, lane->top + lane->band_height);
    g_autofree char *title = weft_gutter_title(self->state, lane);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, title,
                                   -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void reveal(WeftCanvas *self)
{
    const uint32_t thread = thread_to_reveal(self->state);
    if (thread == WEFT_NONE)
        return;
    if (self->lanes.threads[thread].row == WEFT_NONE) {
        weft_lanes_reveal(&self->lanes, thread);
        weft_canvas_arrange(self);
    }
    scroll_to_revealed(self);
    weft_canvas_go_to_row(self, self->lanes.threads[thread].row);
    self->revealed_scroll = gtk_adjustment_get_value(self->scroll);
}

/* Gives the highlighted lock a lane, and scrolls to it. Unless the user asked for that lane, the
 * selected span stays in sight. */
static void reveal_lock(WeftCanvas *self, bool is_asked_for)
{
    const WeftSessionState *state = self->state;
    const uint32_t lock = state->highlight.index;
    if (state->highlight.kind != WEFT_HIGHLIGHT_LOCK || self->lanes.is_target_alone ||
        !weft_lock_tracks_find(state->document->locks, lock))
        return;
    if (self->lanes.locks[lock].row == WEFT_NONE) {
        weft_lanes_reveal_lock(&self->lanes, lock);
        weft_canvas_arrange(self);
        if (state->span.thread != WEFT_NONE)
            scroll_to_thread(self, state->span.thread);
    }
    const WeftLane *lane = weft_lanes_row(&self->lanes, self->lanes.locks[lock].row);
    const WeftLane *own =
        state->span.thread == WEFT_NONE || is_asked_for
            ? lane
            : weft_lanes_row(&self->lanes, self->lanes.threads[state->span.thread].row);
    if (!lane || !own)
        return;
    const int top = MIN(lane->top, own->top);
    const int bottom = MAX(lane->top + lane->band_height, own->top + own->band_height);
    if (own == lane)
        weft_canvas_go_to_row(self, self->lanes.locks[lock].row);
    else if (bottom - top <= self->lanes.room)
        gtk_adjustment_clamp_page(self->scroll, top, bottom);
}

static void follow_session(WeftCanvas *self, WeftSessionChange changes)
{
    if (changes &
        (WEFT_CHANGE_TARGET | WEFT_CHANGE_VIEW | WEFT_CHANGE_HIGHLIGHT | WEFT_CHANGE_OVERLAYS))
        weft_pictures_drop(self);
    if (changes & WEFT_CHANGE_TARGET) {
        self->seen = 0;
        weft_lanes_fold_for_target(&self->lanes);
        weft_canvas_arrange(self);
        weft_canvas_go_to_row(self, 0);
    }
    if (changes & WEFT_CHANGE_REVEAL)
        reveal(self);
    if (changes & (WEFT_CHANGE_HIGHLIGHT | WEFT_CHANGE_LOCK_LANE))
        reveal_lock(self, changes & WEFT_CHANGE_LOCK_LANE);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

double weft_canvas_lanes_origin(WeftCanvas *self)
{
    return WEFT_HEAD_HEIGHT - round(gtk_adjustment_get_value(self->scroll));
}

static void weft_canvas_dispose(GObject *object)
{
    WeftCanvas *self = WEFT_CANVAS(object);
    g_clear_handle_id(&self->seen_timer, g_source_remove);
    g_clear_pointer(&self->scrollbar, gtk_widget_unparent);
    g_clear_pointer(&self->menu, gtk_widget_unparent);
    G_OBJECT_CLASS(weft_canvas_parent_class)->dispose(object);
}

static void weft_canvas_finalize(GObject *object)
{
    WeftCanvas *self = WEFT_CANVAS(object);
    weft_pictures_drop(self);
    g_free(self->title);
    weft_lanes_deinit(&self->lanes);
    g_object_unref(self->session);
    G_OBJECT_CLASS(weft_canvas_parent_class)->finalize(object);
}

static void weft_canvas_class_init(WeftCanvasClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = weft_canvas_dispose;
    G_OBJECT_CLASS(class)->finalize = weft_canvas_finalize;
    widget_class->snapshot = weft_canvas_snapshot;
    widget_class->size_allocate = weft_canvas_size_allocate;
    arranged_signal = g_signal_new("arranged", WEFT_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
    seen_signal = g_signal_new("seen", WEFT_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 0);
    gtk_widget_class_set_css_name(widget_class, "lanes");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
}

static void weft_canvas_init(WeftCanvas *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    self->current_row = WEFT_NONE;
    self->revealed_scroll = -1;
    self->scroll = gtk_adjustment_new(0, 0, 0, 0, 0, 0);
    self->scrollbar = gtk_scrollbar_new(GTK_ORIENTATION_VERTICAL, self->scroll);
    self->menu = gtk_popover_menu_new_from_model(NULL);
    gtk_widget_set_parent(self->scrollbar, widget);
    gtk_widget_set_parent(self->menu, widget);
    g_signal_connect_object(self->scroll, "value-changed", G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect(self, "notify::has-focus", G_CALLBACK(gtk_widget_queue_draw), NULL);
    gtk_widget_set_focusable(widget, true);
    gtk_widget_set_vexpand(widget, true);
    gtk_widget_set_size_request(widget, 2 * WEFT_GUTTER_WIDTH, WEFT_HEAD_HEIGHT + 44);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, "Timeline",
                                   -1);
    weft_painter_follow_style(widget);
}

WeftCanvas *weft_canvas_new(WeftSession *session, const char *title)
{
    WeftCanvas *self = g_object_new(WEFT_TYPE_CANVAS, NULL);
    self->session = g_object_ref(session);
    self->state = weft_session_state(session);
    weft_lanes_init(&self->lanes, self->state);
    self->title = g_strdup(title);
    self->lanes.is_target_alone = title != NULL;
    if (title)
        gtk_widget_set_size_request(
            GTK_WIDGET(self), -1,
            WEFT_HEAD_HEIGHT +
                (int)MIN(self->state->document->target->thread_count + 1, FEWEST_ROWS_BESIDE) *
                    WEFT_LOWEST_THREAD_LANE);
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    weft_canvas_add_pointer(self);
    weft_canvas_add_tooltip(self);
    return self;
}
