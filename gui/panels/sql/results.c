#include "gui/panels/sql/results.h"

#include "analysis/export/report/places.h"
#include "gui/panels/source/links.h"
#include "gui/panels/table/table.h"
#include "gui/state/navigation.h"

#include <string.h>

/* The rows that the widths of the columns are fitted to. */
#define MEASURED_ROWS 200U
#define NARROWEST_COLUMN 36
#define WIDEST_COLUMN 520

/* The table owns it. */
typedef struct {
    WeftSqlResult *result;
    WeftSession *session;
    WeftTable *table;
    WeftTableKind kind;
    WeftColumn columns[WEFT_MOST_RESULT_COLUMNS + 1];
} Results;

/* A number that sorts as the value does, with NULL lowest. */
static int64_t rank_of(WeftSqlValue value)
{
    if (value.type != WEFT_SQL_INTEGER && value.type != WEFT_SQL_REAL)
        return INT64_MIN;
    const double number = value.type == WEFT_SQL_REAL ? value.real : (double)value.integer;
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

/* A frame on the line that a text names; or 0. */
static uint32_t find_frame(const Results *self, const char *text)
{
    const WeftStacks *stacks = &weft_session_state(self->session)->trace->stacks;
    WeftMention mention;
    return text && weft_place_find_mention(stacks, text, 0, &mention) ? mention.frame : 0;
}

static void fill(void *owner, uint32_t row, uint32_t column, WeftCell *cell)
{
    const WeftSqlValue value = weft_sql_result_at(((Results *)owner)->result, row, column);
    GString *text = g_string_new(value.type == WEFT_SQL_NULL ? "–" : NULL);
    weft_sql_value_print(value, text);
    cell->text = g_string_free(text, false);
    cell->value = rank_of(value);
}

static uint32_t link_of(void *owner, uint32_t row, uint32_t column)
{
    const Results *self = owner;
    g_autofree char *place = g_str_equal(self->result->columns[column], "file")
                                 ? weft_sql_result_place(self->result, row)
                                 : NULL;
    return find_frame(self, place);
}

static void select_row(void *owner, uint32_t row)
{
    const Results *self = owner;
    const WeftTrace *trace = weft_session_state(self->session)->trace;
    WeftRange range;
    if (!weft_sql_result_range(self->result, row, trace, &range))
        return;
    weft_navigate_to_stretch(self->session,
                             weft_sql_result_thread(self->result, row, trace, range.from), range);
    weft_session_set_marker(self->session, 0, range.from);
    weft_session_set_marker(self->session, 1, range.to > range.from ? range.to : WEFT_NO_TIME);
}

/* Follows the row's first link, and without one goes to its time. */
static void activate_row(void *owner, uint32_t row)
{
    const Results *self = owner;
    uint32_t frame = 0;
    for (uint32_t i = 0; frame == 0 && i < self->result->column_count; i++) {
        const WeftSqlValue value = weft_sql_result_at(self->result, row, i);
        frame = link_of(owner, row, i);
        if (frame == 0 && value.type == WEFT_SQL_TEXT)
            frame = find_frame(self, value.text);
    }
    if (frame != 0)
        weft_links_follow(GTK_WIDGET(self->table), frame);
    else
        select_row(owner, row);
}

static WeftColumnKind kind_of(const WeftSqlResult *result, uint32_t column)
{
    for (uint32_t row = 0; row < result->row_count; row++) {
        if (weft_sql_result_at(result, row, column).type == WEFT_SQL_TEXT)
            return WEFT_COLUMN_TEXT;
    }
    return WEFT_COLUMN_NUMBER;
}

static void destroy(void *data)
{
    Results *self = data;
    weft_sql_result_unref(self->result);
    g_object_unref(self->session);
    g_free(self);
}

GtkWidget *weft_sql_results_new(WeftSqlResult *result, WeftSession *session)
{
    Results *self = g_new0(Results, 1);
    self->result = weft_sql_result_ref(result);
    self->session = g_object_ref(session);
    self->kind = (WeftTableKind){"Rows",         self->columns,        .is_sortable = true,
                                 .fill = fill,   .select = select_row, .activate = activate_row,
                                 .link = link_of};
    for (uint32_t i = 0; i < MIN(result->column_count, WEFT_MOST_RESULT_COLUMNS); i++)
        self->columns[i] = (WeftColumn){result->columns[i], kind_of(result, i), NARROWEST_COLUMN};
    WeftTable *table = self->table = weft_table_new(&self->kind, self);
    g_object_set_data_full(G_OBJECT(table), "results", self, destroy);
    weft_table_show(table, (WeftSlice){0, result->row_count});
    weft_table_fit(table, (WeftSlice){0, MIN(result->row_count, MEASURED_ROWS)}, WIDEST_COLUMN);
    return GTK_WIDGET(table);
}
