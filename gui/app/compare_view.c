#include "gui/app/compare_view.h"

#include "analysis/diagnose/compare/changed_time.h"
#include "gui/app/trace_view.h"
#include "gui/app/view/banners.h"
#include "gui/app/view/page_history.h"
#include "gui/panels/charts/speedup.h"
#include "gui/panels/differences.h"
#include "gui/panels/finding_list.h"
#include "gui/panels/panels.h"
#include "gui/panels/source/links.h"
#include "gui/panels/summary.h"
#include "gui/panels/tabs.h"
#include "gui/state/settings.h"
#include "gui/timeline/strips/legend.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/build.h"

/* More runs than this would not fit in the header bar, so those in between get no page. */
#define MOST_RUN_PAGES 5

#define PANELS_HEIGHT 260

struct _WeftCompareView {
    AdwBin parent;
    const WeftComparison *comparison; /* the sessions' documents keep it */
    WeftSession *base;
    WeftSession *other;
    bool is_mirroring;
};

G_DEFINE_FINAL_TYPE(WeftCompareView, weft_compare_view, ADW_TYPE_BIN)

static WeftRange shift(WeftRange range, int64_t by)
{
    return weft_range_length(range) > 0 ? (WeftRange){range.from + by, range.to + by} : range;
}

/* Each session follows the other, at the same distance from its trace's start. */
static void mirror(WeftCompareView *self, WeftSessionChange changes, WeftSession *leader)
{
    WeftSession *follower = leader == self->base ? self->other : self->base;
    const WeftSessionState *state = weft_session_state(leader);
    const int64_t offset = weft_session_state(follower)->extent.from - state->extent.from;
    if (self->is_mirroring)
        return;
    self->is_mirroring = true;
    if (changes & WEFT_CHANGE_VIEW)
        weft_session_set_view(follower, shift(state->view, offset));
    if (changes & WEFT_CHANGE_SCOPE)
        weft_session_set_selection(follower, shift(state->selection, offset));
    self->is_mirroring = false;
}

static GtkWidget *build_timeline(WeftCompareView *self, WeftSession *session, guint run)
{
    g_autofree char *name = weft_speedup_name_run(self->comparison, run);
    weft_session_follow(session, G_CALLBACK(mirror), self);
    return weft_timeline_new_titled(session, name);
}

/* The runs share their colours, and so one legend. */
static GtkWidget *build_timelines(WeftCompareView *self)
{
    const int64_t length = MAX(weft_range_length(weft_session_state(self->base)->extent),
                               weft_range_length(weft_session_state(self->other)->extent));
    weft_session_set_extent(self->base, length);
    weft_session_set_extent(self->other, length);
    GtkWidget *base = build_timeline(self, self->base, 0);
    GtkWidget *other = build_timeline(self, self->other, self->comparison->summaries->len - 1);
    GtkWidget *legend = weft_legend_new(self->other, false);
    weft_legend_follow(WEFT_LEGEND(legend), weft_timeline_canvas(WEFT_TIMELINE(base)));
    weft_legend_follow(WEFT_LEGEND(legend), weft_timeline_canvas(WEFT_TIMELINE(other)));
    gtk_box_append(GTK_BOX(other), legend);
    return g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                        base, "end-child", other, "shrink-start-child", false, "shrink-end-child",
                        false, NULL);
}

static GtkWidget *build_verdict(const WeftComparison *comparison)
{
    const bool has_trouble = comparison->findings->len > 0;
    const char *icon = has_trouble ? "dialog-warning-symbolic" : "dialog-information-symbolic";
    const WeftStacks *stacks = &weft_comparison_last_run(comparison)->trace->stacks;
    GtkWidget *row =
        weft_build_row(12, gtk_image_new_from_icon_name(icon),
                       weft_links_paragraph(stacks, comparison->verdict, "heading"), NULL);
    return weft_build_style(row, has_trouble ? "headline-bar trouble" : "headline-bar");
}

/* The evidence is shown in the last run's own page. */
static void on_finding(WeftCompareView *self, GtkListBoxRow *row)
{
    GtkWidget *views = gtk_widget_get_parent(GTK_WIDGET(self));
    GtkWidget *view = gtk_widget_get_last_child(views);
    WeftSession *session = weft_trace_view_session(WEFT_TRACE_VIEW(view));
    const WeftFinding *finding =
        &g_array_index(self->comparison->findings, WeftFinding, gtk_list_box_row_get_index(row));
    gtk_stack_set_visible_child(GTK_STACK(views), view);
    weft_finding_show_evidence(session, finding);
    weft_session_set_selection(session, (WeftRange){0});
    weft_session_set_threads(session, NULL, 0);
    weft_page_history_arrive(GTK_STACK(views), session);
    weft_panel_request(view, weft_finding_panel(weft_session_state(session)->trace, finding));
    gtk_widget_grab_focus(view);
}

/* So is a line of the source. */
static void on_link(WeftCompareView *self, GVariant *frame)
{
    GtkWidget *views = gtk_widget_get_parent(GTK_WIDGET(self));
    GtkWidget *view = gtk_widget_get_last_child(views);
    gtk_stack_set_visible_child(GTK_STACK(views), view);
    weft_links_follow(view, g_variant_get_uint32(frame));
    weft_page_history_arrive(GTK_STACK(views), weft_trace_view_session(WEFT_TRACE_VIEW(view)));
    gtk_widget_grab_focus(view);
}

static GtkWidget *build_tabs(WeftCompareView *self)
{
    const WeftComparison *comparison = self->comparison;
    const struct {
        const char *name;
        const char *title;
        const GArray *rows;
        const char *subject;
    } tables[] = {
        {"functions", "Functions", comparison->functions, "CPU Time in Function"},
        {"locks", "Locks", comparison->locks, "Time Waiting for Lock"},
        {"states", "States", comparison->states, "Time in State"},
    };
    weft_session_set_profile(self->other, weft_comparison_changed_time(comparison));
    WeftPanel *flame = weft_panel_new(&weft_flame_panel, self->other);
    weft_flame_panel_set_base(flame, weft_session_state(self->base)->document);

    WeftTabs *tabs = weft_tabs_new();
    weft_tabs_add(tabs, weft_summary_new(comparison, G_CALLBACK(on_finding), self), "summary",
                  "Summary");
    weft_tabs_add(tabs, GTK_WIDGET(flame), "flame", "Flame Graph");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        weft_tabs_add(tabs, weft_differences_new(comparison, tables[i].rows, tables[i].subject),
                      tables[i].name, tables[i].title);
    weft_tabs_serve(tabs, GTK_WIDGET(self));
    weft_links_serve(GTK_WIDGET(self), &weft_session_state(self->other)->trace->stacks,
                     G_CALLBACK(on_link));
    return GTK_WIDGET(tabs);
}

static void weft_compare_view_finalize(GObject *object)
{
    g_object_unref(WEFT_COMPARE_VIEW(object)->base);
    g_object_unref(WEFT_COMPARE_VIEW(object)->other);
    G_OBJECT_CLASS(weft_compare_view_parent_class)->finalize(object);
}

static void weft_compare_view_class_init(WeftCompareViewClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_compare_view_finalize;
}

static void weft_compare_view_init(WeftCompareView *self G_GNUC_UNUSED)
{
}

void weft_compare_view_add(GtkStack *views, const GPtrArray *documents,
                           WeftApplication *application)
{
    WeftCompareView *self = g_object_new(WEFT_TYPE_COMPARE_VIEW, NULL);
    WeftDocument *base = g_ptr_array_index(documents, 0);
    self->comparison = base->compared->comparison;
    self->base = weft_session_new(base);
    self->other = weft_session_new(g_ptr_array_index(documents, documents->len - 1));
    GtkWidget *rows = weft_build_stacked(build_timelines(self), build_tabs(self), PANELS_HEIGHT);
    weft_settings_bind_paned(weft_application_settings(application), "timelines-height", rows);
    GtkWidget *banners = weft_build_column(0, NULL);
    adw_bin_set_child(ADW_BIN(self),
                      weft_build_column(0, banners, build_verdict(self->comparison), rows, NULL));
    gtk_stack_add_titled(views, GTK_WIDGET(self), NULL, "Comparison");

    for (guint i = 0; i < documents->len; i++) {
        g_autofree char *name = weft_speedup_name_run(self->comparison, i);
        gtk_box_append(GTK_BOX(banners),
                       GTK_WIDGET(weft_banners_new(g_ptr_array_index(documents, i), NULL, name)));
        if (i == 0 || documents->len - i < MOST_RUN_PAGES)
            gtk_stack_add_titled(views,
                                 weft_trace_view_new(g_ptr_array_index(documents, i), application),
                                 NULL, name);
    }
}

WeftSession *weft_compare_view_session(WeftCompareView *self)
{
    return self->other;
}
