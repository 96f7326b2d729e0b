#include "analysis/export/report/text/time_table.h"

#include "analysis/export/report/rows.h"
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

static void paint_bar(WeftTerminal *terminal, const void *item, int columns, void *data)
{
    const WeftTimeTable *table = data;
    const int64_t time = item ? ((const Part *)item)->time : 0;
    const int width = MIN(columns, BAR_WIDTH);
    weft_terminal_bar(terminal, WEFT_STYLE_BLUE, (double)time / (double)MAX(table->whole, 1),
                      width);
    weft_terminal_pad(terminal, columns - width);
}

static void describe_part(WeftRow *row, const void *item)
{
    const WeftTimeTable *table = row->context;
    const Part *part = item;
    WEFT_FIELD(row, FIGURE, "share", NULL,
               .text = weft_format_percent(part->time, table->whole).text);
    WEFT_FIELD(row, DURATION, "time", NULL, .number = part->time);
    WEFT_FIELD(row, NAME, table->title, NULL, .text = part->name);
    WEFT_FIELD(row, PICTURE, "", NULL, .paint = paint_bar, .paint_data = (void *)table,
               .is_optional = true);
}

void weft_time_table_write_in_order(WeftTimeTable *table, WeftTerminal *terminal, uint32_t limit)
{
    weft_rows_write(terminal, describe_part, table, table->parts, limit);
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
