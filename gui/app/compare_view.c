#include "gui/app/compare_view.h"

#include "gui/app/trace_view.h"
#include "gui/panels/comparison.h"
#include "gui/panels/finding_list.h"
#include "gui/panels/panels.h"
#include "gui/panels/speedup.h"
#include "gui/panels/tabs.h"
#include "gui/state/settings.h"
#include "gui/timeline/timeline.h"
#include "gui/widgets/build.h"

/* More runs than this would not fit in the header bar, so those in between get no page. */
#define MOST_RUN_PAGES 5

static WeftRange shift(WeftRange range, int64_t by)
{
    return weft_range_length(range) > 0 ? (WeftRange){range.from + by, range.to + by} : range;
}

/* Each session mirrors the other, at the same distance from its trace's start. */
static void mirror(WeftSession *follower, WeftChange changes, WeftSession *leader)
{
    const WeftSessionState *state = weft_session_state(leader);
    const int64_t offset = weft_session_state(follower)->extent.from - state->extent.from;
    if (g_object_get_data(G_OBJECT(follower), "is-leading"))
        return;
    g_object_set_data(G_OBJECT(leader), "is-leading", leader);
    if (changes & WEFT_CHANGE_VIEW)
        weft_session_set_view(follower, shift(state->view, offset));
    if (changes & WEFT_CHANGE_SCOPE)
        weft_session_set_selection(follower, shift(state->selection, offset));
    g_object_set_data(G_OBJECT(leader), "is-leading", NULL);
}

static GtkWidget *build_timelines(WeftSession *base, WeftSession *other,
                                  const WeftComparison *comparison)
{
    const int64_t length = MAX(weft_range_length(weft_session_state(base)->extent),
                               weft_range_length(weft_session_state(other)->extent));
    weft_session_set_extent(base, length);
    weft_session_set_extent(other, length);
    weft_session_follow(base, G_CALLBACK(mirror), other);
    weft_session_follow(other, G_CALLBACK(mirror), base);

    g_autofree char *base_name = weft_speedup_name_run(comparison, 0);
    g_autofree char *other_name = weft_speedup_name_run(comparison, comparison->summaries->len - 1);
    return g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                        weft_timeline_new(base, base_name), "end-child",
                        weft_timeline_new(other, other_name), "shrink-start-child", false,
                        "shrink-end-child", false, NULL);
}

static GtkWidget *build_verdict(const WeftComparison *comparison)
{
    const bool has_trouble = comparison->findings->len > 0;
    GtkWidget *row =
        weft_build_row(12,
                       gtk_image_new_from_icon_name(has_trouble ? "dialog-warning-symbolic"
                                                                : "dialog-information-symbolic"),
                       weft_build_paragraph(comparison->verdict, "heading"), NULL);
    return weft_build_style(row, has_trouble ? "verdict trouble" : "verdict");
}

/* The evidence is shown in the last run's own page. */
static void on_finding(GtkStack *views, GtkListBoxRow *row)
{
    GtkWidget *view = gtk_widget_get_last_child(GTK_WIDGET(views));
    WeftSession *session = g_object_get_data(G_OBJECT(view), "session");
    const WeftSessionState *state = weft_session_state(session);
    const WeftDocument *document =
        state->document->original ? state->document->original : state->document;
    const WeftFinding *finding = &g_array_index(document->compared->comparison->findings,
                                                WeftFinding, gtk_list_box_row_get_index(row));
    gtk_stack_set_visible_child(views, view);
    weft_finding_show_evidence(session, finding);
    weft_panel_request(view, weft_finding_panel(state->trace, finding));
    gtk_widget_grab_focus(view);
}

static GtkWidget *build_tabs(GtkStack *views, WeftDocument *base, WeftSession *other)
{
    const WeftComparison *comparison = base->compared->comparison;
    GtkWidget *findings = NULL;
    WeftPanel *flame = weft_panel_new(&weft_flame_panel, other);
    weft_flame_panel_set_base(flame, base);

    GtkWidget *tabs = weft_tabs_new();
    weft_tabs_add(tabs, weft_comparison_build_summary(comparison, &findings), "summary", "Summary");
    weft_tabs_add(tabs, flame, "flame", "Flame Graph");
    weft_tabs_add(tabs,
                  weft_comparison_build_differences(comparison, comparison->functions,
                                                    "CPU Time in Function"),
                  "functions", "Functions");
    weft_tabs_add(
        tabs,
        weft_comparison_build_differences(comparison, comparison->locks, "Time Waiting for Lock"),
        "locks", "Locks");
    weft_tabs_add(
        tabs, weft_comparison_build_differences(comparison, comparison->states, "Time in State"),
        "states", "States");
    g_signal_connect_object(findings, "row-activated", G_CALLBACK(on_finding), views,
                            G_CONNECT_SWAPPED);
    return tabs;
}

void weft_compare_view_add(GtkStack *views, const GPtrArray *documents,
                           WeftApplication *application)
{
    WeftDocument *base = g_ptr_array_index(documents, 0);
    const WeftComparison *comparison = base->compared->comparison;
    g_autoptr(WeftSession) base_session = weft_session_new(base);
    WeftSession *other_session = weft_session_new(g_ptr_array_index(documents, documents->len - 1));

    GtkWidget *tabs = build_tabs(views, base, other_session);
    GtkWidget *rows =
        weft_build_stacked(build_timelines(base_session, other_session, comparison), tabs);
    weft_settings_bind_paned(weft_application_settings(application), "timelines-height", rows);
    GtkWidget *view = weft_build_column(0, build_verdict(comparison), rows, NULL);
    g_object_set_data_full(G_OBJECT(view), "session", other_session, g_object_unref);
    weft_tabs_serve(tabs, view);
    gtk_stack_add_titled(views, view, NULL, "Comparison");

    for (guint i = 0; i < documents->len; i++) {
        g_autofree char *name = weft_speedup_name_run(comparison, i);
        if (i == 0 || documents->len - i < MOST_RUN_PAGES)
            gtk_stack_add_titled(views,
                                 weft_trace_view_new(g_ptr_array_index(documents, i), application),
                                 NULL, name);
    }
}
