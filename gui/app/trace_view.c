#include "gui/app/trace_view.h"

#include "gui/timeline/timeline.h"

struct _WeftTraceView {
    AdwBin parent;
    GtkWidget *timeline;
};

G_DEFINE_FINAL_TYPE(WeftTraceView, weft_trace_view, ADW_TYPE_BIN)

static gboolean weft_trace_view_grab_focus(GtkWidget *widget)
{
    weft_timeline_focus_lanes(WEFT_TRACE_VIEW(widget)->timeline);
    return true;
}

static void weft_trace_view_class_init(WeftTraceViewClass *class)
{
    GTK_WIDGET_CLASS(class)->grab_focus = weft_trace_view_grab_focus;
}

static void weft_trace_view_init(WeftTraceView *self G_GNUC_UNUSED)
{
}

GtkWidget *weft_trace_view_new(WeftDocument *document, WeftApplication *application G_GNUC_UNUSED)
{
    WeftTraceView *self = g_object_new(WEFT_TYPE_TRACE_VIEW, NULL);
    WeftSession *session = weft_session_new(document);
    g_object_set_data_full(G_OBJECT(self), "session", session, g_object_unref);
    self->timeline = weft_timeline_new(session, false);
    adw_bin_set_child(ADW_BIN(self), self->timeline);
    return GTK_WIDGET(self);
}

void weft_trace_view_toggle_details(WeftTraceView *self G_GNUC_UNUSED)
{
}
