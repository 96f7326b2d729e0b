#include "analysis/export/report/rows.h"

#include "analysis/query/profile/units.h"

#include <inttypes.h>
#include <string.h>

enum {
    GAP = 2, /* before each column, so the table is indented too */
    READABLE_NAME_WIDTH = 16,
    MIN_NAME_WIDTH = 6,
    MIN_PICTURE_WIDTH = 20,
    MAX_PICTURE_WIDTH = 100,
};

typedef struct {
    WeftField field;  /* of the first row */
    GPtrArray *cells; /* the heading, and then each row's text */
    int width;        /* 0 leaves the column out */
} Column;

static char *format_cell(const WeftField *field)
{
    if (field->is_unknown || field->text)
        return g_strdup(field->is_unknown ? "-" : field->text);
    switch (field->kind) {
    case WEFT_FIELD_NUMBER:
        return g_strdup_printf("%" PRId64, field->number);
    case WEFT_FIELD_DURATION:
        return g_strdup(weft_format_duration(field->number).text);
    case WEFT_FIELD_COUNT:
        return g_strdup(weft_format_count(field->count).text);
    case WEFT_FIELD_FACTOR:
        return g_strconcat(weft_format_ratio(field->factor).text, "x", NULL);
    default:
        return g_strdup("");
    }
}

static void add_member(WeftJson *json, const WeftField *field)
{
    if (field->is_unknown)
        weft_json_null(json, field->key);
    else if (field->kind == WEFT_FIELD_NUMBER || field->kind == WEFT_FIELD_DURATION)
        weft_json_int(json, field->key, field->number);
    else if (field->kind == WEFT_FIELD_COUNT)
        weft_json_count(json, field->key, field->count);
    else if (field->kind == WEFT_FIELD_FACTOR)
        weft_json_ratio(json, field->key, field->factor);
    else
        weft_json_string(json, field->key, field->text);
}

void weft_row_add(WeftRow *row, const WeftField *field)
{
    if (row->json && field->key)
        add_member(row->json, field);
    if (row->json || !field->heading)
        return;
    if (row->column == row->columns->len) {
        const Column column = {*field, g_ptr_array_new_with_free_func(g_free), 0};
        g_ptr_array_add(column.cells, g_strdup(field->heading));
        g_array_append_val(row->columns, column);
    }
    g_ptr_array_add(g_array_index(row->columns, Column, row->column++).cells, format_cell(field));
}

static const void *item_at(const GArray *items, guint index)
{
    return items->data + (size_t)index * g_array_get_element_size((GArray *)items);
}

void weft_rows_add(WeftJson *json, const char *name, WeftRowDescriber *describe,
                   const void *context, const GArray *items)
{
    weft_json_array(json, name);
    for (guint i = 0; i < items->len; i++) {
        weft_json_object(json, NULL);
        describe(&(WeftRow){.context = context, .json = json}, item_at(items, i));
        weft_json_end(json);
    }
    weft_json_end(json);
}

static int measure_column(const Column *column, const WeftTerminal *terminal)
{
    if (column->field.kind == WEFT_FIELD_PICTURE)
        return MIN_PICTURE_WIDTH;
    int widest = 0;
    for (guint i = 1; i < column->cells->len; i++) {
        const int width = weft_terminal_measure(terminal, column->cells->pdata[i]);
        widest = MAX(widest, width);
    }
    return widest > 0 ? MAX(widest, weft_terminal_measure(terminal, column->cells->pdata[0])) : 0;
}

/* The table's width if no name took more than `name_width`. */
static int total_width(const Column *columns, guint count, int name_width)
{
    int total = 0;
    for (guint i = 0; i < count; i++) {
        const bool is_name = columns[i].field.kind == WEFT_FIELD_NAME;
        if (columns[i].width > 0)
            total += GAP + (is_name ? MIN(columns[i].width, name_width) : columns[i].width);
    }
    return total;
}

static void fit_columns(Column *columns, guint count, const WeftTerminal *terminal)
{
    const int room = terminal->width;
    for (guint i = 0; i < count; i++)
        columns[i].width = measure_column(&columns[i], terminal);
    for (guint i = count; i-- > 0;)
        if (columns[i].field.is_optional && total_width(columns, count, READABLE_NAME_WIDTH) > room)
            columns[i].width = 0;

    int name_width = room;
    while (name_width > MIN_NAME_WIDTH && total_width(columns, count, name_width) > room)
        name_width--;
    const int spare = room - total_width(columns, count, name_width);
    for (guint i = 0; i < count; i++) {
        if (columns[i].field.kind == WEFT_FIELD_NAME)
            columns[i].width = MIN(columns[i].width, name_width);
        else if (columns[i].field.kind == WEFT_FIELD_PICTURE && columns[i].width > 0)
            columns[i].width = CLAMP(columns[i].width + spare, 0, MAX_PICTURE_WIDTH);
    }
}

static void put_cell(WeftTerminal *terminal, const Column *column, guint line, const void *item)
{
    const WeftStyle style = item ? WEFT_STYLE_PLAIN : WEFT_STYLE_DIM;
    const char *text = column->cells->pdata[line];
    const int width = column->width;
    if (width == 0)
        return;
    weft_terminal_pad(terminal, GAP);
    if (column->field.kind == WEFT_FIELD_PICTURE) {
        column->field.paint(terminal, item, width, column->field.paint_data);
    } else if (column->field.kind == WEFT_FIELD_NAME) {
        weft_terminal_pad(terminal, width - weft_terminal_put_fitted(terminal, style, text, width));
    } else {
        weft_terminal_pad(terminal, width - weft_terminal_measure(terminal, text));
        weft_terminal_put(terminal, style, text);
    }
}

static int compare_columns(const void *left, const void *right)
{
    return ((const Column *)left)->field.order - ((const Column *)right)->field.order;
}

static void clear_column(void *column)
{
    g_ptr_array_unref(((Column *)column)->cells);
}

static GArray *fill_columns(WeftRowDescriber *describe, const void *context, const GArray *items,
                            guint count)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(Column));
    g_array_set_clear_func(columns, clear_column);
    for (guint i = 0; i < count; i++)
        describe(&(WeftRow){.context = context, .columns = columns}, item_at(items, i));
    g_array_sort(columns, compare_columns);
    return columns;
}

void weft_rows_write(WeftTerminal *terminal, WeftRowDescriber *describe, const void *context,
                     const GArray *items, guint limit)
{
    const guint count = MIN(items->len, limit);
    g_autoptr(GArray) array = fill_columns(describe, context, items, count);
    Column *columns = (Column *)array->data;
    fit_columns(columns, array->len, terminal);
    for (guint line = 0; count > 0 && line <= count; line++) {
        for (guint i = 0; i < array->len; i++) {
            g_assert(columns[i].cells->len == count + 1);
            put_cell(terminal, &columns[i], line, line > 0 ? item_at(items, line - 1) : NULL);
        }
        weft_terminal_end_line(terminal);
    }
}

void weft_markdown_append(GString *text, const char *plain)
{
    for (const char *at = plain; *at; at++) {
        if (strchr("\\`*_[]<>|&~$#", *at) || g_str_has_prefix(at, "://") ||
            (*at == '.' && at - plain >= 3 && g_str_has_prefix(at - 3, "www")))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at);
        /* Hosting sites find mentions and references after the escapes are gone. */
        if (*at == '@' || *at == '#')
            g_string_append(text, "&#8288;");
    }
}

static bool has_cells(const Column *column)
{
    for (guint i = 1; i < column->cells->len; i++) {
        if (*(const char *)column->cells->pdata[i])
            return true;
    }
    return false;
}

void weft_rows_write_markdown(GString *text, WeftRowDescriber *describe, const void *context,
                              const GArray *items, guint limit)
{
    const guint count = MIN(items->len, limit);
    g_autoptr(GArray) columns = fill_columns(describe, context, items, count);
    /* Line 1 is the rule under the headings. */
    for (guint line = 0; count > 0 && line <= count + 1; line++) {
        for (guint i = 0; i < columns->len; i++) {
            const Column *column = &g_array_index(columns, Column, i);
            if (!has_cells(column))
                continue;
            g_string_append(text, "| ");
            if (line == 1)
                g_string_append(text, column->field.kind == WEFT_FIELD_NAME ? "---" : "---:");
            else
                weft_markdown_append(text, column->cells->pdata[line - (line > 0)]);
            g_string_append_c(text, ' ');
        }
        g_string_append(text, "|\n");
    }
}
