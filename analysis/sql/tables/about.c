/* The tables `trace` and `columns`, which tell about the others. */
#include "analysis/sql/tables/columns.h"

static uint32_t count_one(G_GNUC_UNUSED WeftSqlSource *source)
{
    return 1;
}

static bool read_trace(WeftSqlRow *row)
{
    row->item = row->trace;
    row->range = row->source->shown->range;
    return true;
}

static WeftSqlValue get_command(const WeftSqlRow *row)
{
    return weft_sql_text(weft_trace_info(row->trace, "command"));
}

static WeftSqlValue get_kernel(const WeftSqlRow *row)
{
    return weft_sql_text(weft_trace_info(row->trace, "kernel"));
}

static const WeftSqlColumn trace_columns[] = {
    WEFT_SQL_MEMBER("format", WeftTrace, format, "the kind of file"),
    WEFT_SQL_COLUMN("command", TEXT, get_command, "the command that was recorded"),
    WEFT_SQL_COLUMN("kernel", TEXT, get_kernel, "the kernel's version"),
    WEFT_SQL_RANGE(WEFT_SQL_KEY),
    WEFT_SQL_MEMBER("origin_ns", WeftTrace, range.from,
                    "add this to an instant to get the trace's own timestamp"),
    WEFT_SQL_MEMBER("lost_events", WeftTrace, counters.lost_events, "how many events were lost"),
    WEFT_SQL_MEMBER("lost_samples", WeftTrace, counters.lost_samples, "how many samples were"),
    {0},
};

const WeftSqlTable weft_sql_trace = {
    "trace", "the trace itself", trace_columns, count_one, .read = read_trace, .typical_rows = 1,
};

static uint32_t count_tables(G_GNUC_UNUSED WeftSqlSource *source)
{
    uint32_t count = 0;
    while (weft_sql_tables()[count])
        count++;
    return count;
}

static WeftSlice slice_columns(G_GNUC_UNUSED WeftSqlSource *source, uint32_t part,
                               G_GNUC_UNUSED WeftRange range)
{
    uint32_t count = 0;
    while (weft_sql_tables()[part]->columns[count].name)
        count++;
    return (WeftSlice){0, count};
}

static bool read_column(WeftSqlRow *row)
{
    row->item = &weft_sql_tables()[row->part]->columns[row->index];
    return true;
}

static WeftSqlValue get_table(const WeftSqlRow *row)
{
    return weft_sql_text(weft_sql_tables()[row->part]->name);
}

static WeftSqlValue get_type(const WeftSqlRow *row)
{
    return weft_sql_text(weft_sql_type_name(((const WeftSqlColumn *)row->item)->type));
}

static const WeftSqlColumn column_columns[] = {
    WEFT_SQL_COLUMN("table_name", TEXT, get_table, "its table", WEFT_SQL_KEY),
    WEFT_SQL_MEMBER("name", WeftSqlColumn, name, "its name"),
    WEFT_SQL_COLUMN("type", TEXT, get_type, "integer or text"),
    WEFT_SQL_MEMBER("description", WeftSqlColumn, help, "what it holds"),
    {0},
};

const WeftSqlTable weft_sql_columns = {
    "columns",   "each column of these tables", column_columns, count_tables, slice_columns,
    read_column, .typical_rows = 200,
};
