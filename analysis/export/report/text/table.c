#include "analysis/export/report/text/table.h"

enum {
    GAP = 2, /* before each column, so the table is indented too */
    READABLE_NAME_WIDTH = 16,
    MIN_NAME_WIDTH = 6,
    MIN_PICTURE_WIDTH = 20,
    MAX_PICTURE_WIDTH = 100,
};

struct WeftTable {
    const WeftColumn *columns;
    guint column_count;
    GPtrArray *cells;
    WeftTablePainter paint;
    void *paint_data;
};

WeftTable *weft_table_create(const WeftColumn *columns, guint count)
{
    WeftTable *table = g_new(WeftTable, 1);
    *table = (WeftTable){columns, count, g_ptr_array_new_with_free_func(g_free), NULL, NULL};
    return table;
}

void weft_table_destroy(WeftTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_free(table);
}

static void take_cell(WeftTable *table, char *text)
{
    g_ptr_array_add(table->cells, text);
    if (table->columns[table->cells->len % table->column_count].kind == WEFT_COLUMN_PICTURE)
        g_ptr_array_add(table->cells, g_strdup(""));
}

void weft_table_add(WeftTable *table, const char *text)
{
    take_cell(table, g_strdup(text));
}

void weft_table_addf(WeftTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    take_cell(table, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void weft_table_set_painter(WeftTable *table, WeftTablePainter paint, void *data)
{
    table->paint = paint;
    table->paint_data = data;
}

/* A width of 0 leaves a column out. */
static void measure_columns(const WeftTable *table, const WeftTerminal *terminal, int *widths)
{
    for (guint i = 0; i < table->cells->len; i++) {
        const int width = weft_terminal_measure(terminal, table->cells->pdata[i]);
        widths[i % table->column_count] = MAX(widths[i % table->column_count], width);
    }
    for (guint i = 0; i < table->column_count; i++) {
        const int title = weft_terminal_measure(terminal, table->columns[i].title);
        if (table->columns[i].kind == WEFT_COLUMN_PICTURE)
            widths[i] = MIN_PICTURE_WIDTH;
        else if (widths[i] > 0)
            widths[i] = MAX(widths[i], title);
    }
}

/* The table's width if no name took more than `name_width`. */
static int total_width(const WeftTable *table, const int *widths, int name_width)
{
    int total = 0;
    for (guint i = 0; i < table->column_count; i++) {
        const bool is_name = table->columns[i].kind == WEFT_COLUMN_NAME;
        if (widths[i] > 0)
            total += GAP + (is_name ? MIN(widths[i], name_width) : widths[i]);
    }
    return total;
}

static void fit_columns(const WeftTable *table, int room, int *widths)
{
    for (guint i = table->column_count; i-- > 0;)
        if (table->columns[i].is_optional && total_width(table, widths, READABLE_NAME_WIDTH) > room)
            widths[i] = 0;

    int name_width = room;
    while (name_width > MIN_NAME_WIDTH && total_width(table, widths, name_width) > room)
        name_width--;
    const int spare = room - total_width(table, widths, name_width);
    for (guint i = 0; i < table->column_count; i++) {
        if (table->columns[i].kind == WEFT_COLUMN_NAME)
            widths[i] = MIN(widths[i], name_width);
        else if (table->columns[i].kind == WEFT_COLUMN_PICTURE && widths[i] > 0)
            widths[i] = CLAMP(widths[i] + spare, 0, MAX_PICTURE_WIDTH);
    }
}

static void write_row(const WeftTable *table, WeftTerminal *terminal, const int *widths, guint row)
{
    const bool is_titles = row == WEFT_TABLE_TITLES;
    const WeftStyle style = is_titles ? WEFT_STYLE_DIM : WEFT_STYLE_PLAIN;
    for (guint i = 0; i < table->column_count; i++) {
        if (widths[i] == 0)
            continue;
        const char *text = is_titles ? table->columns[i].title
                                     : table->cells->pdata[row * table->column_count + i];
        weft_terminal_pad(terminal, GAP);
        switch (table->columns[i].kind) {
        case WEFT_COLUMN_FIGURE:
            weft_terminal_pad(terminal, widths[i] - weft_terminal_measure(terminal, text));
            weft_terminal_put(terminal, style, text);
            break;
        case WEFT_COLUMN_NAME:
            weft_terminal_pad(
                terminal, widths[i] - weft_terminal_put_fitted(terminal, style, text, widths[i]));
            break;
        case WEFT_COLUMN_PICTURE:
            table->paint(terminal, row, widths[i], table->paint_data);
            break;
        }
    }
    weft_terminal_end_line(terminal);
}

void weft_table_write(const WeftTable *table, WeftTerminal *terminal)
{
    g_assert(table->cells->len % table->column_count == 0);
    if (table->cells->len == 0)
        return;
    g_autofree int *widths = g_new0(int, table->column_count);
    measure_columns(table, terminal, widths);
    fit_columns(table, terminal->width, widths);
    write_row(table, terminal, widths, WEFT_TABLE_TITLES);
    for (guint row = 0; row < table->cells->len / table->column_count; row++)
        write_row(table, terminal, widths, row);
}
