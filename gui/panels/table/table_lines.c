#include "gui/panels/table/table_lines.h"

/* GTK keeps a list's height in an int. */
#define MOST_ROWS 60000000U

void weft_table_lines_init(WeftTableLines *self, const WeftTableKind *kind, void *owner)
{
    *self = (WeftTableLines){
        .kind = kind,
        .owner = owner,
        .open = g_hash_table_new(NULL, NULL),
        .sort_column = WEFT_NONE,
    };
    if (kind->is_sortable || kind->children)
        self->lines = g_array_new(false, false, sizeof(WeftTableLine));
}

void weft_table_lines_deinit(WeftTableLines *self)
{
    g_clear_pointer(&self->lines, g_array_unref);
    g_hash_table_unref(self->open);
}

/* The cells to sort by, each of which is filled only once. */
typedef struct {
    const WeftTableLines *lines;
    WeftCell *cells;
    uint32_t first_row;
} Keys;

static int compare_rows(const void *a, const void *b, void *data)
{
    const Keys *keys = data;
    const WeftTableLines *self = keys->lines;
    const int order = weft_cell_compare(self->kind->columns[self->sort_column].kind,
                                        &keys->cells[*(const uint32_t *)a - keys->first_row],
                                        &keys->cells[*(const uint32_t *)b - keys->first_row]);
    return self->is_reversed ? -order : order;
}

static GArray *order_rows(const WeftTableLines *self, WeftSlice rows)
{
    GArray *order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t row = rows.first; row < rows.end; row++)
        g_array_append_val(order, row);
    if (self->sort_column == WEFT_NONE)
        return order;
    g_autofree WeftCell *cells = g_new0(WeftCell, order->len);
    for (uint32_t i = 0; i < order->len; i++)
        self->kind->fill(self->owner, rows.first + i, self->sort_column, &cells[i]);
    g_array_sort_with_data(order, compare_rows, &(Keys){self, cells, rows.first});
    for (uint32_t i = 0; i < order->len; i++)
        g_free(cells[i].text);
    return order;
}

/* It recurses no deeper than a profile's stacks go. */
static void add_lines(WeftTableLines *self, WeftSlice rows, uint32_t depth)
{
    g_autoptr(GArray) order = order_rows(self, rows);
    for (guint i = 0; i < order->len; i++) {
        const WeftTableLine line = {g_array_index(order, uint32_t, i), depth};
        g_array_append_val(self->lines, line);
        if (weft_table_lines_is_open(self, line.row))
            add_lines(self, self->kind->children(self->owner, line.row), depth + 1);
    }
}

void weft_table_lines_arrange(WeftTableLines *self)
{
    if (!self->lines)
        return;
    g_array_set_size(self->lines, 0);
    add_lines(self, self->rows, 0);
}

uint32_t weft_table_lines_count(const WeftTableLines *self)
{
    return self->lines ? self->lines->len : MIN(self->rows.end - self->rows.first, MOST_ROWS);
}

WeftTableLine weft_table_lines_at(const WeftTableLines *self, uint32_t position)
{
    if (position >= weft_table_lines_count(self))
        return (WeftTableLine){WEFT_NONE, 0};
    return self->lines ? g_array_index(self->lines, WeftTableLine, position)
                       : (WeftTableLine){self->rows.first + position, 0};
}

uint32_t weft_table_lines_find(const WeftTableLines *self, uint32_t row)
{
    const uint32_t count = weft_table_lines_count(self);
    if (!self->lines)
        return row - self->rows.first < count ? row - self->rows.first : WEFT_NONE;
    for (uint32_t position = 0; position < count; position++) {
        if (weft_table_lines_at(self, position).row == row)
            return position;
    }
    return WEFT_NONE;
}

bool weft_table_lines_is_open(const WeftTableLines *self, uint32_t row)
{
    return g_hash_table_contains(self->open, GUINT_TO_POINTER(row));
}
