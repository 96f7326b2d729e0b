#include "gui/panels/differences.h"

#include "gui/panels/charts/speedup.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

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
        cell->text = weft_label_change(cell->value);
    else if (column == BAR)
        weft_segments_add_category(&cell->segments,
                                   cell->value > 0 ? WEFT_REASON_MUTEX : WEFT_REASON_DISK,
                                   llabs(cell->value), llabs(rows[0].other - rows[0].base));
    else
        weft_cell_set_duration(cell, column == BASE ? row->base : row->other);
}

GtkWidget *weft_differences_new(const WeftComparison *comparison, const GArray *differences,
                                const char *subject)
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
         {"", WEFT_COLUMN_BAR, 200}},
        {
            .name = subject,
            .columns = self->columns,
            .is_sortable = true,
            .fill = fill,
        },
        differences,
        {base, other},
    };
    WeftTable *table = weft_table_new(&self->kind, self);
    g_object_set_data_full(G_OBJECT(table), "differences", self, free_differences);
    weft_table_show(table, (WeftSlice){0, differences->len});
    return GTK_WIDGET(table);
}
