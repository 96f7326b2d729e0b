/* The first rows of a query, kept for a viewer, with the place in the trace that each is about. */
#pragma once

#include "analysis/sql/query.h"

/* It is immutable and counted. Its text is safe to show. */
typedef struct {
    GStrv columns;
    uint32_t column_count;
    uint32_t row_count;
    bool has_more;
    GArray *values; /* WeftSqlValue, row by row */
    GStringChunk *texts;
} WeftSqlResult;

/* Runs a query that has been started, for at most `most_values` cells. */
WeftSqlResult *weft_sql_result_create(WeftSqlQuery *query, uint32_t most_values, GError **error);
WeftSqlResult *weft_sql_result_ref(WeftSqlResult *result);
void weft_sql_result_unref(WeftSqlResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSqlResult, weft_sql_result_unref)

static inline WeftSqlValue weft_sql_result_at(const WeftSqlResult *result, uint32_t row,
                                              uint32_t column)
{
    return g_array_index(result->values, WeftSqlValue, (size_t)row * result->column_count + column);
}

/* A row's time goes by its `start_ns` or `time_ns`, with `end_ns` or `duration_ns`. Returns false
 * if it has none inside the trace. */
bool weft_sql_result_range(const WeftSqlResult *result, uint32_t row, const WeftTrace *trace,
                           WeftRange *range);

/* Its place goes by `file` and `line`. Returns "file:line", or NULL. */
char *weft_sql_result_place(const WeftSqlResult *result, uint32_t row);

/* Its thread goes by `thread_id`, `tid` or `thread`, of those that lived at `time`; or WEFT_NONE.
 */
uint32_t weft_sql_result_thread(const WeftSqlResult *result, uint32_t row, const WeftTrace *trace,
                                int64_t time);
