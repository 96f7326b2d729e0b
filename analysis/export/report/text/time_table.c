#include "analysis/export/report/text/time_table.h"

#include "analysis/export/report/text/table.h"
#include "analysis/query/profile/units.h"

#define BAR_WIDTH 20

typedef struct {
    char *name;
    int64_t time;
} Part;

struct WeftTimeTable {
    const char *title;
    int64_t whole;
    GArray *parts;
};

static void clear_part(void *part)
{
    g_free(((Part *)part)->name);
}

WeftTimeTable *weft_time_table_create(const char *title, int64_t whole)
{
    WeftTimeTable *table = g_new(WeftTimeTable, 1);
    *table = (WeftTimeTable){title, whole, g_array_new(FALSE, FALSE, sizeof(Part))};
    g_array_set_clear_func(table->parts, clear_part);
    return table;
}

void weft_time_table_destroy(WeftTimeTable *table)
{
    g_array_unref(table->parts);
    g_free(table);
}

void weft_time_table_add(WeftTimeTable *table, const char *name, int64_t time)
{
    if (time > 0) {
        const Part part = {g_strdup(name), time};
        g_array_append_val(table->parts, part);
    }
}

static void paint_bar(WeftTerminal *terminal, guint row, int columns, void *data)
{
    const WeftTimeTable *table = data;
    const int64_t time = row == WEFT_TABLE_TITLES ? 0 : g_array_index(table->parts, Part, row).time;
    const int width = MIN(columns, BAR_WIDTH);
    weft_terminal_bar(terminal, WEFT_STYLE_BLUE, (double)time / (double)MAX(table->whole, 1),
                      width);
    weft_terminal_pad(terminal, columns - width);
}

void weft_time_table_write_in_order(WeftTimeTable *table, WeftTerminal *terminal, uint32_t limit)
{
    const WeftColumn columns[] = {
        {"share", WEFT_COLUMN_FIGURE, false},
        {"time", WEFT_COLUMN_FIGURE, false},
        {table->title, WEFT_COLUMN_NAME, false},
        {"", WEFT_COLUMN_PICTURE, true},
    };
    g_autoptr(WeftTable) rows = weft_table_create(columns, G_N_ELEMENTS(columns));
    weft_table_set_painter(rows, paint_bar, table);
    for (guint i = 0; i < MIN(table->parts->len, limit); i++) {
        const Part *part = &g_array_index(table->parts, Part, i);
        weft_table_add(rows, weft_format_percent(part->time, table->whole).text);
        weft_table_add(rows, weft_format_duration(part->time).text);
        weft_table_add(rows, part->name);
    }
    weft_table_write(rows, terminal);
}

static int compare_parts(const void *left, const void *right)
{
    const Part *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

void weft_time_table_write(WeftTimeTable *table, WeftTerminal *terminal, uint32_t limit)
{
    g_array_sort(table->parts, compare_parts);
    weft_time_table_write_in_order(table, terminal, limit);
}
