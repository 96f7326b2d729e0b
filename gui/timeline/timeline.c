#include "gui/timeline/timeline.h"

#include "gui/state/view_actions.h"
#include "gui/timeline/strips/frame_strip.h"
#include "gui/timeline/strips/legend.h"
#include "gui/timeline/strips/overview.h"
#include "gui/timeline/what_if/replay_view.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"

struct _WeftTimeline {
    GtkBox parent;
    WeftCanvas *canvas;
};

G_DEFINE_FINAL_TYPE(WeftTimeline, weft_timeline, GTK_TYPE_BOX)

void weft_timeline_add_keys(GtkWidget *widget)
{
    static const WeftKey keys[] = {
        {"w|plus", "view.zoom-in"},
        {"equal|KP_Add", "view.zoom-in"},
        {"s|minus", "view.zoom-out"},
        {"KP_Subtract", "view.zoom-out"},
        {"a", "view.pan-earlier"},
        {"d", "view.pan-later"},
        {"0", "view.zoom-to-all"},
        {"f", "view.zoom-to-selection"},
        {"p", "view.previous-span"},
        {"n", "view.next-span"},
        {"j", "view.waker"},
        {"l", "view.lock-lane"},
        {"i", "view.what-if"},
        {"<Shift>i", "view.dismiss-what-if"},
        {"<Shift>a", "view.marker-a"},
        {"<Shift>b", "view.marker-b"},
        {"m", "view.select"},
        {"z", "view.zone"},
        {"Escape", "view.clear"},
        {"<Alt>Left", "view.back"},
        {"<Alt>Right", "view.forward"},
        {"h", "view.hotspots"},
        {"k", "view.wakeups"},
        {"c", "view.critical-path"},
        {0},
    };
    weft_actions_bind_keys(widget, keys);
}

static void on_filter(GtkEditable *entry, WeftCanvas *canvas)
{
    g_free(canvas->lanes.filter);
    canvas->lanes.filter = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
    canvas->current_row = WEFT_NONE;
    weft_canvas_arrange(canvas);
}

static void on_stop_filter(GtkEditable *entry, WeftCanvas *canvas)
{
    gtk_editable_set_text(entry, "");
    gtk_widget_grab_focus(GTK_WIDGET(canvas));
}

static GtkWidget *build_corner(WeftCanvas *canvas)
{
    GtkWidget *filter = weft_build_search("Filter lanes");
    gtk_editable_set_max_width_chars(GTK_EDITABLE(weft_build_expand(filter)), 1);
    g_signal_connect_object(filter, "search-changed", G_CALLBACK(on_filter), canvas, 0);
    g_signal_connect_object(filter, "stop-search", G_CALLBACK(on_stop_filter), canvas, 0);

    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(WEFT_RESOURCES "menus.ui");
    GtkWidget *menu =
        g_object_new(GTK_TYPE_MENU_BUTTON, "icon-name", "view-more-symbolic", "menu-model",
                     gtk_builder_get_object(builder, "lanes"), "has-frame", false, NULL);
    weft_build_name(menu, "Overlays and Order of Lanes");

    GtkWidget *corner = weft_build_row(2, filter, menu, NULL);
    gtk_widget_add_css_class(corner, "corner");
    gtk_widget_set_halign(corner, GTK_ALIGN_START);
    gtk_widget_set_valign(corner, GTK_ALIGN_CENTER);
    gtk_widget_set_size_request(corner, WEFT_GUTTER_WIDTH, -1);
    return corner;
}

static gboolean weft_timeline_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(GTK_WIDGET(WEFT_TIMELINE(widget)->canvas));
}

static void weft_timeline_class_init(WeftTimelineClass *class)
{
    GTK_WIDGET_CLASS(class)->grab_focus = weft_timeline_grab_focus;
}

static void weft_timeline_init(WeftTimeline *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    gtk_widget_add_css_class(GTK_WIDGET(self), "view");
}

static WeftTimeline *create(WeftSession *session, const char *title)
{
    WeftTimeline *self = g_object_new(WEFT_TYPE_TIMELINE, NULL);
    self->canvas = weft_canvas_new(session, title);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->canvas));
    g_autoptr(GSimpleActionGroup) actions = weft_canvas_add_actions(self->canvas);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "lanes", G_ACTION_GROUP(actions));
    return self;
}

GtkWidget *weft_timeline_new(WeftSession *session)
{
    WeftTimeline *self = create(session, NULL);
    GtkWidget *top = gtk_overlay_new();
    gtk_overlay_set_child(GTK_OVERLAY(top), weft_overview_new(session));
    gtk_overlay_add_overlay(GTK_OVERLAY(top), build_corner(self->canvas));
    gtk_box_prepend(GTK_BOX(self), weft_frame_strip_new(session));
    gtk_box_prepend(GTK_BOX(self), top);
    GtkWidget *legend = weft_legend_new(session, true);
    weft_legend_follow(WEFT_LEGEND(legend), self->canvas);
    gtk_box_append(GTK_BOX(self), weft_replay_view_new(self->canvas, WEFT_LEGEND(legend)));
    gtk_box_append(GTK_BOX(self), legend);
    return GTK_WIDGET(self);
}

GtkWidget *weft_timeline_new_titled(WeftSession *session, const char *title)
{
    GtkWidget *timeline = GTK_WIDGET(create(session, title));
    g_autoptr(GSimpleActionGroup) actions = weft_view_actions_new(session);
    gtk_widget_insert_action_group(timeline, "view", G_ACTION_GROUP(actions));
    weft_timeline_add_keys(timeline);
    return timeline;
}

WeftCanvas *weft_timeline_canvas(WeftTimeline *self)
{
    return self->canvas;
}
