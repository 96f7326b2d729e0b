#include "gui/panels/summary.h"

#include "gui/panels/charts/bar.h"
#include "gui/panels/charts/speedup.h"
#include "gui/panels/finding_list.h"
#include "gui/panels/source/links.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define ACCOUNT_WIDTH 330
#define NARROWEST_FINDINGS 400

static void add_cause(GtkGrid *grid, int row, const WeftComparison *comparison, WeftCause cause,
                      int64_t largest)
{
    const int64_t time = comparison->account[cause];
    const bool is_culprit = cause < WEFT_CAUSE_START_UP && time > 0;
    WeftSegments bar = {0};
    weft_segments_add_category(&bar, is_culprit ? WEFT_REASON_MUTEX : WEFT_REASON_TIMER,
                               llabs(time), largest);
    g_autofree char *figure =
        time < 0 ? weft_label_change(time) : g_strdup(weft_format_duration(time).text);
    const bool has_share = time > 0 && comparison->lost > 0;
    GtkWidget *const cells[] = {
        weft_build_figure(weft_cause_label(cause), "small"),
        weft_build_expand(weft_bar_new(&bar)),
        weft_build_figure(figure, "numeric small"),
        weft_build_figure(has_share ? weft_format_whole_percent(time, comparison->lost).text : "",
                          "dim-label numeric small"),
    };
    for (int column = 0; column < (int)G_N_ELEMENTS(cells); column++) {
        if (column > 1)
            gtk_widget_set_halign(cells[column], GTK_ALIGN_END);
        gtk_grid_attach(grid, cells[column], column, row, 1, 1);
    }
}

static int compare_causes(const void *a, const void *b, void *data)
{
    const int64_t *account = data;
    return WEFT_COMPARE(account[*(const WeftCause *)b], account[*(const WeftCause *)a]);
}

static GtkWidget *build_causes(const WeftComparison *comparison)
{
    g_autoptr(GArray) causes = g_array_new(false, false, sizeof(WeftCause));
    int64_t largest = 0;
    for (WeftCause cause = 0; cause < WEFT_CAUSE_COUNT; cause++) {
        largest = MAX(largest, llabs(comparison->account[cause]));
        if (comparison->account[cause] != 0)
            g_array_append_val(causes, cause);
    }
    g_array_sort_with_data(causes, compare_causes, (void *)comparison->account);
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 8, "row-spacing", 3, NULL);
    for (guint i = 0; i < causes->len; i++)
        add_cause(grid, (int)i, comparison, g_array_index(causes, WeftCause, i), largest);
    return GTK_WIDGET(grid);
}

static GtkWidget *build_account(const WeftComparison *comparison)
{
    g_autofree char *title = comparison->lost > 0
                                 ? g_strdup_printf("Where the %s of lost CPU time went",
                                                   weft_format_duration(comparison->lost).text)
                                 : g_strdup("No CPU time was lost");
    GtkWidget *column = weft_build_column(
        6,
        weft_build_paragraph(comparison->has_account ? title : "No account of lost time",
                             "heading small"),
        comparison->has_account
            ? build_causes(comparison)
            : weft_build_paragraph("The other tabs show what changed.", "small"),
        NULL);
    const WeftStacks *stacks = &weft_comparison_last_run(comparison)->trace->stacks;
    for (guint i = 0; i < comparison->notes->len; i++) {
        g_autofree char *note = weft_label_sentence(g_ptr_array_index(comparison->notes, i));
        gtk_box_append(GTK_BOX(column), weft_links_paragraph(stacks, note, "dim-label tiny"));
    }
    return weft_build_style(column, "padded");
}

static GtkWidget *build_curve(const WeftComparison *comparison)
{
    GtkWidget *column = weft_build_column(0, weft_build_label("Speedup", "heading small"),
                                          weft_speedup_new(comparison), NULL);
    return weft_build_style(column, "padded");
}

static GtkWidget *build_findings(const WeftComparison *comparison, GCallback on_finding,
                                 void *owner)
{
    const WeftRuns *runs = comparison->runs;
    GtkWidget *list = weft_finding_list_new();
    weft_finding_list_fill(list, weft_runs_get(runs, runs->runs->len - 1)->trace,
                           comparison->findings, NULL);
    gtk_list_box_set_placeholder(GTK_LIST_BOX(list),
                                 weft_build_paragraph("No cause stands out.", "dim-label padded"));
    g_signal_connect_object(list, "row-activated", on_finding, owner, G_CONNECT_SWAPPED);
    return list;
}

static GtkWidget *build_wide(const WeftComparison *comparison, GtkWidget *findings)
{
    GtkWidget *account = weft_build_scroller(build_account(comparison));
    g_object_set(account, "width-request", ACCOUNT_WIDTH, "hexpand", false, NULL);
    gtk_widget_set_size_request(findings, NARROWEST_FINDINGS, -1);
    return weft_build_row(0, build_curve(comparison), gtk_separator_new(GTK_ORIENTATION_VERTICAL),
                          account, gtk_separator_new(GTK_ORIENTATION_VERTICAL),
                          weft_build_expand(weft_build_scroller(findings)), NULL);
}

static GtkWidget *build_narrow(const WeftComparison *comparison, GtkWidget *findings)
{
    GtkWidget *figures =
        weft_build_row(0, build_curve(comparison), gtk_separator_new(GTK_ORIENTATION_VERTICAL),
                       build_account(comparison), NULL);
    return weft_build_scroller(weft_build_column(
        0, findings, gtk_separator_new(GTK_ORIENTATION_HORIZONTAL), figures, NULL));
}

GtkWidget *weft_summary_new(const WeftComparison *comparison, GCallback on_finding, void *owner)
{
    return weft_build_fitting(
        build_wide(comparison, build_findings(comparison, on_finding, owner)),
        build_narrow(comparison, build_findings(comparison, on_finding, owner)));
}
