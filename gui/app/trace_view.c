#include "gui/app/trace_view.h"

#include "gui/app/notes/note_actions.h"
#include "gui/app/search_bar.h"
#include "gui/app/view/banners.h"
#include "gui/app/view/memory.h"
#include "gui/panels/panels.h"
#include "gui/panels/source/links.h"
#include "gui/panels/tabs.h"
#include "gui/state/settings.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/build.h"

#define DETAILS_WIDTH 290
#define PANELS_HEIGHT 150

/* Below this width, a sidebar would leave the panels no room for their tables and controls. */
#define NARROWEST_WITH_SIDEBAR 1100

struct _WeftTraceView {
    AdwBin parent;
    WeftSession *session;
    GtkWidget *timeline;
    WeftSearchBar *search_bar;
    WeftTabs *tabs;
    GtkWidget *sidebar;
    GtkWidget *details_page;
    GKeyFile *settings;
    WeftNotebook *notebook;
    GSimpleActionGroup *note_actions;
    WeftBanners *banners;
    WeftViewMemory *memory;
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
    {"sql", "SQL", &weft_sql_panel},
};

static bool is_narrow(const WeftTraceView *self)
{
    return gtk_widget_get_visible(self->details_page);
}

static void arrange(WeftTraceView *self, bool narrow)
{
    gtk_widget_set_visible(self->details_page, narrow);
    gtk_widget_set_visible(self->sidebar,
                           !narrow && weft_settings_flag(self->settings, "details", true));
    weft_tabs_set_narrow(self->tabs, narrow);
}

static void follow_width(WeftTraceView *self)
{
    const int width = gtk_widget_get_width(GTK_WIDGET(self));
    if (width > 0 && is_narrow(self) != (width < NARROWEST_WITH_SIDEBAR))
        arrange(self, !is_narrow(self));
}

/* A span that was picked in the timeline is described where the user can see it. */
static void follow_session(WeftTraceView *self, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_SPAN && weft_session_state(self->session)->span.thread != WEFT_NONE &&
        gtk_widget_get_state_flags(self->timeline) & GTK_STATE_FLAG_FOCUS_WITHIN)
        weft_panel_request(GTK_WIDGET(self), "details");
}

/* Widgets must not come and go during an allocation, so the width is read after each one. */
static void weft_trace_view_realize(GtkWidget *widget)
{
    GTK_WIDGET_CLASS(weft_trace_view_parent_class)->realize(widget);
    g_signal_connect_object(gtk_native_get_surface(gtk_widget_get_native(widget)), "layout",
                            G_CALLBACK(follow_width), widget, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

static gboolean weft_trace_view_grab_focus(GtkWidget *widget)
{
    return gtk_widget_grab_focus(WEFT_TRACE_VIEW(widget)->timeline);
}

/* The view is saved while its parts are still whole. */
static void weft_trace_view_unroot(GtkWidget *widget)
{
    g_clear_object(&WEFT_TRACE_VIEW(widget)->memory);
    GTK_WIDGET_CLASS(weft_trace_view_parent_class)->unroot(widget);
}

static void weft_trace_view_finalize(GObject *object)
{
    g_object_unref(WEFT_TRACE_VIEW(object)->note_actions);
    g_object_unref(WEFT_TRACE_VIEW(object)->notebook);
    g_object_unref(WEFT_TRACE_VIEW(object)->session);
    G_OBJECT_CLASS(weft_trace_view_parent_class)->finalize(object);
}

static void weft_trace_view_class_init(WeftTraceViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_trace_view_finalize;
    GTK_WIDGET_CLASS(class)->realize = weft_trace_view_realize;
    GTK_WIDGET_CLASS(class)->unroot = weft_trace_view_unroot;
    GTK_WIDGET_CLASS(class)->grab_focus = weft_trace_view_grab_focus;
}

static void weft_trace_view_init(WeftTraceView *self)
{
    self->tabs = weft_tabs_new();
}

static void show_source(WeftTraceView *self, GVariant *frame)
{
    weft_session_set_frame(self->session, g_variant_get_uint32(frame));
    weft_panel_request(GTK_WIDGET(self), "source");
}

static void add_panels(WeftTraceView *self, const WeftOptions *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(panels); i++) {
        WeftPanel *panel = weft_panel_new(panels[i].kind, self->session);
        if (panels[i].kind == &weft_source_panel)
            weft_source_panel_set_up(panel, (const char *const *)options->source_folders,
                                     (const char *const *)options->load.symbols, self->settings);
        weft_tabs_add(self->tabs, GTK_WIDGET(panel), panels[i].name, panels[i].title);
    }
    self->details_page = GTK_WIDGET(weft_panel_new(&weft_details_panel, self->session));
    weft_tabs_add(self->tabs, self->details_page, "details", "Details");
    weft_tabs_set_stand_in(self->tabs, self->sidebar);
    weft_tabs_serve(self->tabs, GTK_WIDGET(self));
    weft_links_serve(GTK_WIDGET(self), &weft_session_state(self->session)->trace->stacks,
                     G_CALLBACK(show_source));
}

static const char *first_panel(const WeftTrace *trace)
{
    if (trace->contents & WEFT_HAS_SAMPLES)
        return "flame";
    return weft_range_length(trace->range) > 0 ? "threads" : "events";
}

GtkWidget *weft_trace_view_new(WeftDocument *document, WeftApplication *application)
{
    WeftTraceView *self = g_object_new(WEFT_TYPE_TRACE_VIEW, NULL);
    self->settings = weft_application_settings(application);
    self->session = weft_session_new(document);
    self->timeline = weft_timeline_new(self->session);
    self->sidebar = GTK_WIDGET(weft_panel_new(&weft_details_panel, self->session));
    add_panels(self, weft_application_options(application));
    WeftCanvas *canvas = weft_timeline_canvas(WEFT_TIMELINE(self->timeline));
    self->notebook = weft_notebook_new(document);
    self->note_actions = weft_note_actions_new(canvas, self->notebook);
    self->banners = weft_banners_new(document, self->notebook, NULL);

    self->search_bar = weft_search_bar_new(self->session, self->timeline);
    GtkWidget *top = weft_build_column(0, self->search_bar, self->timeline, NULL);
    GtkWidget *rows = weft_build_stacked(top, GTK_WIDGET(self->tabs), PANELS_HEIGHT);
    GtkWidget *columns = weft_build_split(rows, self->sidebar, DETAILS_WIDTH);
    weft_settings_bind_paned(self->settings, "timeline-height", rows);
    weft_settings_bind_paned(self->settings, "timeline-width", columns);
    WeftPanel *top_finding = weft_panel_new(&weft_top_finding_panel, self->session);
    adw_bin_set_child(ADW_BIN(self),
                      weft_build_column(0, self->banners, top_finding, columns, NULL));
    const int width =
        gtk_widget_get_width(gtk_application_get_windows(GTK_APPLICATION(application))->data);
    arrange(self, width > 0 && width < NARROWEST_WITH_SIDEBAR);
    weft_session_follow(self->session, G_CALLBACK(follow_session), self);
    gtk_widget_activate_action(GTK_WIDGET(self), "panels.suggest", "s",
                               first_panel(document->trace));
    self->memory = weft_view_memory_new(canvas, self->tabs);
    return GTK_WIDGET(self);
}

WeftSession *weft_trace_view_session(WeftTraceView *self)
{
    return self->session;
}

WeftNotebook *weft_trace_view_notebook(WeftTraceView *self)
{
    return self->notebook;
}

GActionGroup *weft_trace_view_note_actions(WeftTraceView *self)
{
    return G_ACTION_GROUP(self->note_actions);
}

void weft_trace_view_set_output(WeftTraceView *self, const char *output)
{
    weft_banners_set_output(self->banners, output);
}

void weft_trace_view_toggle_details(WeftTraceView *self)
{
    if (is_narrow(self)) {
        weft_panel_request(GTK_WIDGET(self), "details");
        return;
    }
    weft_settings_set_flag(self->settings, "details", !gtk_widget_get_visible(self->sidebar));
    arrange(self, false);
}

void weft_trace_view_find(WeftTraceView *self)
{
    weft_search_bar_open(self->search_bar);
}
