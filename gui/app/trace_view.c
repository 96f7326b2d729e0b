#include "gui/app/trace_view.h"

#include "gui/panels/panels.h"
#include "gui/panels/tabs.h"
#include "gui/state/settings.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/build.h"

#define DETAILS_WIDTH 290

struct _WeftTraceView {
    AdwBin parent;
    GtkWidget *timeline;
    GtkWidget *details;
};

G_DEFINE_FINAL_TYPE(WeftTraceView, weft_trace_view, ADW_TYPE_BIN)

static const struct {
    const char *name;
    const char *title;
    const WeftPanelKind *kind;
} panels[] = {
    {"findings", "Findings", &weft_findings_panel},
    {"threads", "Threads", &weft_threads_panel},
    {"locks", "Locks", &weft_locks_panel},
    {"flame", "Flame Graph", &weft_flame_panel},
    {"functions", "Functions", &weft_functions_panel},
    {"source", "Source", &weft_source_panel},
    {"events", "Events", &weft_events_panel},
};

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

static GtkWidget *build_tabs(WeftSession *session, const WeftOptions *options)
{
    GtkWidget *tabs = weft_tabs_new();
    for (size_t i = 0; i < G_N_ELEMENTS(panels); i++) {
        WeftPanel *panel = weft_panel_new(panels[i].kind, session);
        if (panels[i].kind == &weft_source_panel)
            weft_source_panel_set_folders(panel, (const char *const *)options->source_folders);
        weft_tabs_add(tabs, panel, panels[i].name, panels[i].title);
    }
    return tabs;
}

GtkWidget *weft_trace_view_new(WeftDocument *document, WeftApplication *application)
{
    WeftTraceView *self = g_object_new(WEFT_TYPE_TRACE_VIEW, NULL);
    GtkWidget *widget = GTK_WIDGET(self);
    WeftSession *session = weft_session_new(document);
    g_object_set_data_full(G_OBJECT(self), "session", session, g_object_unref);
    self->timeline = weft_timeline_new(session, NULL);
    self->details = GTK_WIDGET(weft_panel_new(&weft_details_panel, session));

    GtkWidget *tabs = build_tabs(session, weft_application_options(application));
    GtkWidget *rows = weft_build_stacked(self->timeline, tabs);
    GtkWidget *columns = weft_build_split(rows, self->details, DETAILS_WIDTH);
    GKeyFile *settings = weft_application_settings(application);
    weft_settings_bind_paned(settings, "timeline-height", rows);
    weft_settings_bind_paned(settings, "timeline-width", columns);
    weft_settings_bind(settings, "details", self->details, "visible");
    adw_bin_set_child(
        ADW_BIN(self),
        weft_build_column(0, weft_panel_new(&weft_verdict_panel, session), columns, NULL));

    weft_tabs_serve(tabs, widget);
    gtk_widget_activate_action(widget, "panels.suggest", "s",
                               document->trace->contents & WEFT_HAS_SAMPLES ? "flame" : "threads");
    return widget;
}

void weft_trace_view_toggle_details(WeftTraceView *self)
{
    gtk_widget_set_visible(self->details, !gtk_widget_get_visible(self->details));
}
