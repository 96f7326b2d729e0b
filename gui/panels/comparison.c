#include "gui/panels/comparison.h"

#include "analysis/query/profile/units.h"
#include "gui/panels/finding_list.h"
#include "gui/panels/speedup.h"
#include "gui/panels/table.h"
#include "gui/widgets/build.h"

#define ACCOUNT_WIDTH 330

static char *format_change(int64_t change)
{
    return g_strconcat(change < 0   ? "−"
                       : change > 0 ? "+"
                                    : "",
                       weft_format_duration(llabs(change)).text, NULL);
}

static void add_cause(GtkGrid *grid, int row, const WeftComparison *comparison, WeftCause cause,
                      int64_t largest)
{
    const int64_t time = comparison->account[cause];
    const bool is_culprit = cause != WEFT_CAUSE_UNEXPLAINED && time > 0;
    WeftSegments bar = {0};
    weft_segments_add_ink(&bar, is_culprit ? WEFT_REASON_MUTEX : WEFT_REASON_TIMER, llabs(time),
                          largest);
    g_autofree char *figure =
        time < 0 ? format_change(time) : g_strdup(weft_format_duration(time).text);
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
    const int64_t first = account[*(const WeftCause *)a];
    const int64_t second = account[*(const WeftCause *)b];
    return (first < second) - (first > second);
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
            : weft_build_paragraph("An account needs runs that differ only in their thread count. "
                                   "The other tabs show what changed.",
                                   "small"),
        NULL);
    for (guint i = 0; i < comparison->notes->len; i++)
        gtk_box_append(
            GTK_BOX(column),
            weft_build_paragraph(g_ptr_array_index(comparison->notes, i), "dim-label tiny"));
    GtkWidget *scroller = weft_build_scroller(weft_build_style(column, "padded"));
    g_object_set(scroller, "width-request", ACCOUNT_WIDTH, "hexpand", false, NULL);
    return scroller;
}

GtkWidget *weft_comparison_build_summary(const WeftComparison *comparison, GtkWidget **findings)
{
    const WeftRuns *runs = comparison->runs;
    *findings = weft_finding_list_new();
    weft_finding_list_fill(*findings, weft_runs_get(runs, runs->runs->len - 1)->trace,
                           comparison->findings);
    gtk_list_box_set_placeholder(
        GTK_LIST_BOX(*findings),
        weft_build_paragraph("No finding: no cause stands out.", "dim-label padded"));
    GtkWidget *curve = weft_build_column(0, weft_build_label("Speedup", "heading small"),
                                         weft_speedup_new(comparison), NULL);
    return weft_build_row(0, weft_build_style(curve, "padded"),
                          gtk_separator_new(GTK_ORIENTATION_VERTICAL), build_account(comparison),
                          gtk_separator_new(GTK_ORIENTATION_VERTICAL),
                          weft_build_expand(weft_build_scroller(*findings)), NULL);
}

enum {
    NAME,
    BASE,
    OTHER,
    CHANGE,
    BAR,
    COLUMN_COUNT
};

typedef struct {
    WeftColumn columns[COLUMN_COUNT + 1];
    WeftTableKind kind;
    const GArray *rows;
    char *names[2]; /* of the first and the last run */
} Differences;

static void free_differences(void *data)
{
    Differences *self = data;
    g_free(self->names[0]);
    g_free(self->names[1]);
    g_free(self);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const WeftDifference *rows = &g_array_index(((Differences *)owner)->rows, WeftDifference, 0);
    const WeftDifference *row = &rows[index];
    cell->value = row->other - row->base;
    if (column == NAME)
        cell->text = *row->module ? g_strdup_printf("%s  (%s)", row->name, row->module)
                                  : g_strdup(row->name);
    else if (column == CHANGE)
        cell->text = format_change(cell->value);
    else if (column == BAR)
        weft_segments_add_ink(&cell->segments,
                              cell->value > 0 ? WEFT_REASON_MUTEX : WEFT_REASON_DISK,
                              llabs(cell->value), llabs(rows[0].other - rows[0].base));
    else
        weft_cell_set_duration(cell, column == BASE ? row->base : row->other);
}

GtkWidget *weft_comparison_build_differences(const WeftComparison *comparison,
                                             const GArray *differences, const char *subject)
{
    if (differences->len == 0)
        return weft_build_style(gtk_label_new("Neither run has any."), "dim-label");
    char *base = weft_speedup_name_run(comparison, 0);
    char *other = weft_speedup_name_run(comparison, comparison->summaries->len - 1);
    Differences *self = g_new(Differences, 1);
    *self = (Differences){
        {{subject, WEFT_COLUMN_TEXT, 0},
         {base, WEFT_COLUMN_NUMBER, 90},
         {other, WEFT_COLUMN_NUMBER, 90},
         {"Change", WEFT_COLUMN_NUMBER, 90},
         {"", WEFT_COLUMN_BAR, 420}},
        {subject, self->columns, true, fill, NULL, NULL, NULL, NULL},
        differences,
        {base, other},
    };
    WeftTable *table = weft_table_new(&self->kind, self);
    g_object_set_data_full(G_OBJECT(table), "differences", self, free_differences);
    weft_table_show(table, (WeftSlice){0, differences->len});
    return GTK_WIDGET(table);
}
