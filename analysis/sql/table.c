#include "analysis/sql/table.h"

#include "analysis/sql/tables/tables.h"

const WeftSqlTable *const *weft_sql_tables(void)
{
    static const WeftSqlTable *const tables[] = {
        &weft_sql_trace,       &weft_sql_processes,    &weft_sql_threads,
        &weft_sql_spans,       &weft_sql_wakeups,      &weft_sql_priorities,
        &weft_sql_locks,       &weft_sql_holds,        &weft_sql_samples,
        &weft_sql_stacks,      &weft_sql_frames,       &weft_sql_zones,
        &weft_sql_counters,    &weft_sql_cpus,         &weft_sql_cpu_spans,
        &weft_sql_track_spans, &weft_sql_track_values, &weft_sql_findings,
        &weft_sql_events,      &weft_sql_columns,      NULL,
    };
    return tables;
}

const char *weft_sql_type_name(WeftSqlType type)
{
    static const char *const names[] = {
        [WEFT_SQL_NULL] = "null",
        [WEFT_SQL_INTEGER] = "integer",
        [WEFT_SQL_REAL] = "real",
        [WEFT_SQL_TEXT] = "text",
    };
    return names[type];
}

WeftSqlValue weft_sql_column_get(const WeftSqlColumn *column, const WeftSqlRow *row)
{
    if (column->get)
        return column->get(row);
    const void *member = (const char *)row->item + column->member_offset;
    switch (column->member_kind) {
    case WEFT_SQL_MEMBER_BOOL:
        return weft_sql_integer(*(const bool *)member);
    case WEFT_SQL_MEMBER_UINT16:
        return weft_sql_integer(*(const uint16_t *)member);
    case WEFT_SQL_MEMBER_UINT32:
        return weft_sql_integer(*(const uint32_t *)member);
    case WEFT_SQL_MEMBER_INT64:
        return weft_sql_integer(*(const int64_t *)member);
    default:
        return weft_sql_text(*(const char *const *)member);
    }
}

static bool relates(WeftSqlValue actual, WeftSqlRelation relation, WeftSqlValue wanted)
{
    if (wanted.type == WEFT_SQL_TEXT)
        return g_str_equal(actual.text, wanted.text);
    return (relation == WEFT_SQL_AT_MOST || actual.integer >= wanted.integer) &&
           (relation == WEFT_SQL_AT_LEAST || actual.integer <= wanted.integer);
}

bool weft_sql_row_is_wanted(const WeftSqlRow *row)
{
    for (guint i = 0; i < row->conditions->len; i++) {
        const WeftSqlCondition *condition = &g_array_index(row->conditions, WeftSqlCondition, i);
        const WeftSqlValue wanted = condition->value;
        const WeftSqlValue actual = weft_sql_column_get(condition->column, row);
        if (actual.type != wanted.type || !relates(actual, condition->relation, wanted))
            return false;
    }
    return true;
}
