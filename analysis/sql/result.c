#include "analysis/sql/result.h"

#include "analysis/model/text.h"

/* No cell or tooltip shows more. */
#define MOST_TEXT_BYTES 2000

WeftSqlResult *weft_sql_result_create(WeftSqlQuery *query, uint32_t most_values, GError **error)
{
    g_autoptr(WeftSqlResult) result = g_atomic_rc_box_new0(WeftSqlResult);
    result->columns = g_strdupv((GStrv)weft_sql_query_columns(query));
    result->column_count = g_strv_length(result->columns);
    result->values = g_array_new(FALSE, FALSE, sizeof(WeftSqlValue));
    result->texts = g_string_chunk_new(4096);
    GError *failure = NULL;
    for (const WeftSqlValue *row; (row = weft_sql_query_step(query, &failure));) {
        result->has_more = result->values->len + result->column_count > most_values;
        if (result->has_more)
            break;
        for (uint32_t i = 0; i < result->column_count; i++) {
            g_autofree char *clean =
                row[i].type == WEFT_SQL_TEXT ? weft_text_clean(row[i].text, MOST_TEXT_BYTES) : NULL;
            const WeftSqlValue value =
                clean ? weft_sql_text(g_string_chunk_insert_const(result->texts, clean)) : row[i];
            g_array_append_val(result->values, value);
        }
        result->row_count++;
    }
    if (failure)
        g_propagate_error(error, failure);
    return failure ? NULL : g_steal_pointer(&result);
}

WeftSqlResult *weft_sql_result_ref(WeftSqlResult *result)
{
    return g_atomic_rc_box_acquire(result);
}

static void clear_result(void *data)
{
    WeftSqlResult *result = data;
    g_strfreev(result->columns);
    g_array_unref(result->values);
    g_string_chunk_free(result->texts);
}

void weft_sql_result_unref(WeftSqlResult *result)
{
    g_atomic_rc_box_release_full(result, clear_result);
}

static WeftSqlValue value_named(const WeftSqlResult *result, uint32_t row, const char *name)
{
    for (uint32_t i = 0; i < result->column_count; i++) {
        if (g_ascii_strcasecmp(result->columns[i], name) == 0)
            return weft_sql_result_at(result, row, i);
    }
    return weft_sql_null();
}

/* -1 unless the column has a number from 0 to `most`. */
static int64_t number_named(const WeftSqlResult *result, uint32_t row, const char *name,
                            int64_t most)
{
    const WeftSqlValue value = value_named(result, row, name);
    if (value.type == WEFT_SQL_REAL)
        return value.real >= 0 && value.real < (double)most ? (int64_t)value.real : -1;
    return value.type == WEFT_SQL_INTEGER && value.integer >= 0 && value.integer <= most
               ? value.integer
               : -1;
}

bool weft_sql_result_range(const WeftSqlResult *result, uint32_t row, const WeftTrace *trace,
                           WeftRange *range)
{
    const int64_t length = weft_range_length(trace->range);
    int64_t start = number_named(result, row, "start_ns", length);
    if (start < 0)
        start = number_named(result, row, "time_ns", length);
    if (start < 0)
        return false;
    int64_t end = number_named(result, row, "end_ns", length);
    if (end < 0)
        end = start + number_named(result, row, "duration_ns", length - start);
    *range = (WeftRange){trace->range.from + start, trace->range.from + MAX(start, end)};
    return true;
}

char *weft_sql_result_place(const WeftSqlResult *result, uint32_t row)
{
    const WeftSqlValue file = value_named(result, row, "file");
    const int64_t line = number_named(result, row, "line", UINT32_MAX);
    return file.type == WEFT_SQL_TEXT && line > 0
               ? g_strdup_printf("%s:%u", file.text, (uint32_t)line)
               : NULL;
}

uint32_t weft_sql_result_thread(const WeftSqlResult *result, uint32_t row, const WeftTrace *trace,
                                int64_t time)
{
    const int64_t id = number_named(result, row, "thread_id", (int64_t)trace->thread_count - 1);
    if (id >= 0)
        return (uint32_t)id;
    const int64_t tid = number_named(result, row, "tid", INT32_MAX);
    const WeftSqlValue name = value_named(result, row, "thread");
    uint32_t found = WEFT_NONE;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        const WeftRange life = weft_thread_life(thread);
        if (time < life.from || time > life.to ||
            !(tid >= 0 ? thread->tid == tid
                       : name.type == WEFT_SQL_TEXT && g_str_equal(name.text, thread->name)))
            continue;
        /* Of namesakes, any would be a guess. */
        if (found != WEFT_NONE && tid < 0)
            return WEFT_NONE;
        found = i;
    }
    return found;
}
