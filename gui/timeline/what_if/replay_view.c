#include "gui/timeline/what_if/replay_view.h"

#include "gui/state/navigation.h"
#include "gui/state/view_actions.h"
#include "gui/timeline/timeline.h"
#include "gui/timeline/what_if/bar.h"

/* What the panels keep when a replay opens: this many pixels, or one part in this many. */
#define LOWEST_PANELS 140
#define PANELS_PART 4

/* The end of a replay that outlasts the recording gets this part of the axis after it. */
#define MARGIN_PART 25

struct _WeftReplayView {
    GtkBox parent;
    WeftSession *session;
    WeftCanvas *recorded;
    WeftLegend *legend;
    WeftWhatIfBar *bar;
    WeftCanvas *replayed; /* or NULL */
    WeftWorker *worker;
    int earlier_position; /* of the handle above the panels; -1 if it had not been moved */
    bool is_mirroring;
};

G_DEFINE_FINAL_TYPE(WeftReplayView, weft_replay_view, GTK_TYPE_BOX)

static void mirror(WeftReplayView *self, WeftSessionChange changes, WeftSession *leader)
{
    if (!self->replayed || self->is_mirroring)
        return;
    WeftSession *follower = leader == self->session ? self->replayed->session : self->session;
    self->is_mirroring = true;
    if (changes & WEFT_CHANGE_VIEW)
        weft_session_set_view(follower, weft_session_state(leader)->view);
    if (weft_session_state(follower)->overlays != weft_session_state(leader)->overlays)
        weft_session_set_overlays(follower, weft_session_state(leader)->overlays);
    self->is_mirroring = false;
}

/* Brings the first thread that the recording shows to the top of the replay. */
static void follow_scroll(WeftReplayView *self)
{
    const WeftLanes *lanes = &self->recorded->lanes;
    const double top = gtk_adjustment_get_value(self->recorded->scroll);
    const WeftSlice rows = weft_lanes_slice(lanes, top, top + lanes->room);
    for (uint32_t row = rows.first; self->replayed && row < rows.end; row++) {
        const WeftLane *lane = weft_lanes_row(lanes, row);
        const WeftLanes *own = &self->replayed->lanes;
        const WeftLane *twin = lane->kind == WEFT_LANE_THREAD
                                   ? weft_lanes_row(own, own->threads[lane->index].row)
                                   : NULL;
        if (twin) {
            gtk_adjustment_set_value(self->replayed->scroll, twin->top);
            return;
        }
    }
}

static void follow_lanes(WeftReplayView *self)
{
    if (self->replayed)
        weft_canvas_arrange(self->replayed);
    follow_scroll(self);
}

/* A view of everything stays one. */
static void extend_to(WeftSession *session, int64_t end)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftRange view = state->view;
    const bool is_whole = weft_range_length(view) == weft_range_length(state->extent);
    if (end == state->extent.to)
        return;
    weft_session_set_extent(session, end - state->extent.from);
    if (!is_whole)
        weft_session_set_view(session, view);
}

static void remove_replay(WeftReplayView *self)
{
    GtkWidget *canvas = GTK_WIDGET(g_steal_pointer(&self->replayed));
    if (!canvas)
        return;
    if (gtk_widget_get_state_flags(canvas) & GTK_STATE_FLAG_FOCUS_WITHIN)
        gtk_widget_grab_focus(GTK_WIDGET(self->recorded));
    g_signal_handlers_disconnect_by_data(WEFT_CANVAS(canvas)->session, self);
    gtk_box_remove(GTK_BOX(self), canvas);
}

/* The keys act on the replay, apart from those that only make sense for the recording. */
static void add_actions(WeftReplayView *self, WeftCanvas *canvas)
{
    static const char *const recorded_actions[] = {"what-if", "dismiss-what-if", "lock-lane"};
    static const char *const missing_actions[] = {"pin", "hide", "target"};
    g_autoptr(GSimpleActionGroup) lanes = weft_canvas_add_actions(canvas);
    g_autoptr(GSimpleActionGroup) view = weft_view_actions_new(canvas->session);
    g_autoptr(GSimpleActionGroup) recorded = weft_view_actions_new(self->session);
    for (size_t i = 0; i < G_N_ELEMENTS(recorded_actions); i++)
        g_action_map_add_action(
            G_ACTION_MAP(view),
            g_action_map_lookup_action(G_ACTION_MAP(recorded), recorded_actions[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(missing_actions); i++)
        g_simple_action_set_enabled(
            G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(lanes), missing_actions[i])),
            false);
    gtk_widget_insert_action_group(GTK_WIDGET(canvas), "lanes", G_ACTION_GROUP(lanes));
    gtk_widget_insert_action_group(GTK_WIDGET(canvas), "view", G_ACTION_GROUP(view));
    weft_timeline_add_keys(GTK_WIDGET(canvas));
}

static void add_replay(WeftReplayView *self, WeftDocument *replay)
{
    const WeftSessionState *state = weft_session_state(self->session);
    const WeftRange run = {replay->what_if->start, replay->trace->range.to};
    const int64_t end = state->document->target->range.to;
    extend_to(self->session, run.to > end ? run.to + weft_range_length(run) / MARGIN_PART : end);

    g_autoptr(WeftSession) session = weft_session_new(replay);
    extend_to(session, state->extent.to);
    WeftCanvas *canvas = self->replayed = weft_canvas_new(session, "Replayed");
    canvas->run = run;
    canvas->lanes.model = &self->recorded->lanes;
    gtk_widget_set_size_request(GTK_WIDGET(canvas), -1, WEFT_HEAD_HEIGHT + WEFT_LOWEST_THREAD_LANE);
    gtk_accessible_update_property(GTK_ACCESSIBLE(canvas), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   "Replayed timeline", -1);
    add_actions(self, canvas);
    weft_legend_follow(self->legend, canvas);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(canvas));
    mirror(self, WEFT_CHANGE_VIEW, self->session);
    weft_session_follow(session, G_CALLBACK(mirror), self);
    follow_lanes(self);
}

/* A close-up of the recording says nothing beside a first replay, which is elsewhere by then. */
static void show(void *owner, WeftJob *base)
{
    WeftReplayView *self = owner;
    const WeftReplayJob *job = (WeftReplayJob *)base;
    const WeftSessionState *state = weft_session_state(self->session);
    const bool is_first = !self->replayed;
    weft_what_if_bar_show(self->bar, job);
    remove_replay(self);
    if (!job->replay)
        return;
    add_replay(self, job->replay);
    const WeftRange both = {base->scope->range.from,
                            MAX(base->scope->range.to, job->replay->trace->range.to)};
    if (is_first && (state->view.from > both.from || state->view.to < both.to))
        weft_navigate_to_range(self->session, both);
}

/* The second timeline takes its room from the panels, and gives it back. */
static void set_open(WeftReplayView *self, bool is_open)
{
    GtkWidget *widget = GTK_WIDGET(self);
    GtkWidget *paned = gtk_widget_get_ancestor(widget, GTK_TYPE_PANED);
    if (is_open == gtk_widget_get_visible(widget))
        return;
    if (gtk_widget_get_state_flags(widget) & GTK_STATE_FLAG_FOCUS_WITHIN)
        gtk_widget_grab_focus(GTK_WIDGET(self->recorded));
    gtk_widget_set_visible(widget, is_open);
    if (!is_open) {
        gtk_paned_set_position(GTK_PANED(paned), self->earlier_position);
        return;
    }
    const int height = gtk_widget_get_height(paned);
    const int position = gtk_paned_get_position(GTK_PANED(paned));
    gboolean was_moved = false;
    g_object_get(paned, "position-set", &was_moved, NULL);
    self->earlier_position = was_moved ? position : -1;
    if (height > 0)
        gtk_paned_set_position(GTK_PANED(paned),
                               MAX(position, height - MAX(LOWEST_PANELS, height / PANELS_PART)));
}

static void follow_session(WeftReplayView *self, WeftSessionChange changes)
{
    const bool is_open = weft_what_if_plan(self->session)->is_open;
    mirror(self, changes, self->session);
    if (changes & WEFT_CHANGE_TARGET && is_open)
        weft_what_if_dismiss(self->session);
    if (!(changes & WEFT_CHANGE_WHAT_IF))
        return;
    set_open(self, is_open);
    if (is_open) {
        weft_replay_job_start(self->worker, self->session);
        return;
    }
    weft_worker_cancel(self->worker);
    remove_replay(self);
    extend_to(self->session, weft_session_state(self->session)->document->target->range.to);
}

static void weft_replay_view_dispose(GObject *object)
{
    g_clear_pointer(&WEFT_REPLAY_VIEW(object)->worker, weft_worker_destroy);
    G_OBJECT_CLASS(weft_replay_view_parent_class)->dispose(object);
}

static void weft_replay_view_finalize(GObject *object)
{
    g_object_unref(WEFT_REPLAY_VIEW(object)->session);
    G_OBJECT_CLASS(weft_replay_view_parent_class)->finalize(object);
}

static void weft_replay_view_class_init(WeftReplayViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = weft_replay_view_dispose;
    G_OBJECT_CLASS(class)->finalize = weft_replay_view_finalize;
}

static void weft_replay_view_init(WeftReplayView *self)
{
    static const WeftJobKind kind = {sizeof(WeftReplayJob), weft_replay_job_run, show,
                                     weft_replay_job_clear};
    self->worker = weft_worker_create(&kind, self);
}

GtkWidget *weft_replay_view_new(WeftCanvas *recorded, WeftLegend *legend)
{
    WeftReplayView *self = g_object_new(WEFT_TYPE_REPLAY_VIEW, "orientation",
                                        GTK_ORIENTATION_VERTICAL, "visible", false, NULL);
    self->session = g_object_ref(recorded->session);
    self->recorded = recorded;
    self->legend = legend;
    self->bar = weft_what_if_bar_new(self->session);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->bar));
    weft_session_follow(self->session, G_CALLBACK(follow_session), self);
    g_signal_connect_object(recorded, "arranged", G_CALLBACK(follow_lanes), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(recorded->scroll, "value-changed", G_CALLBACK(follow_scroll), self,
                            G_CONNECT_SWAPPED);
    return GTK_WIDGET(self);
}
