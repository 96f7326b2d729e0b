#include "analysis/sql/query.h"

#include "analysis/model/text.h"
#include "analysis/sql/functions.h"
#include "analysis/sql/mistakes.h"
#include "analysis/sql/module.h"
#include "format/error.h"

#include <string.h>

/* SQLite's instructions between two looks at the cancellable: well under a millisecond. */
#define INSTRUCTIONS_PER_CHECK 10000

struct WeftSqlQuery {
    sqlite3 *database;
    sqlite3_stmt *statement;
    WeftSqlSource source;
    GStrv columns;
    WeftSqlValue *values;
    GStringChunk *blobs; /* those of the row, in hex */
    bool was_denied;
    bool has_ended;
};

static bool is_reading(int action, const char *first, const char *second)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
        return true;
    case SQLITE_FUNCTION: /* these two load code */
        return !g_str_equal(second, "load_extension") && !g_str_equal(second, "fts3_tokenizer");
    case SQLITE_PRAGMA:
        return g_ascii_strcasecmp(first, "table_info") == 0;
    case SQLITE_UPDATE: /* SQLite asks this of itself at the first use of json_each() */
        return g_str_equal(first, "sqlite_master");
    default:
        return false;
    }
}

static int authorize(void *data, int action, const char *first, const char *second,
                     G_GNUC_UNUSED const char *database, G_GNUC_UNUSED const char *trigger)
{
    const bool is_allowed = is_reading(action, first, second);
    ((WeftSqlQuery *)data)->was_denied |= !is_allowed;
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static int is_cancelled(void *data)
{
    return g_cancellable_is_cancelled(((WeftSqlQuery *)data)->source.cancellable);
}

static bool open_database(WeftSqlQuery *query, GError **error)
{
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(":memory:", &query->database, flags, NULL) != SQLITE_OK ||
        weft_sql_add_tables(query->database, &query->source) != SQLITE_OK ||
        weft_sql_add_functions(query->database) != SQLITE_OK) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "Cannot start SQLite: %s.",
                    sqlite3_errmsg(query->database));
        return false;
    }
    /* Otherwise a misspelt "column" would silently be taken for a string. */
    sqlite3_db_config(query->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_set_authorizer(query->database, authorize, query);
    sqlite3_progress_handler(query->database, INSTRUCTIONS_PER_CHECK, is_cancelled, query);
    return true;
}

/* Skips spaces, comments and semicolons. */
static const char *skip_blanks(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");
        const bool is_line = g_str_has_prefix(sql, "--");
        if (!is_line && !g_str_has_prefix(sql, "/*"))
            return sql;
        const char *ending = is_line ? "\n" : "*/";
        const char *end = strstr(sql + 2, ending);
        sql = end ? end + strlen(ending) : strchr(sql, '\0');
    }
}

/* Its message is NULL if all is well. */
static WeftSqlMistake compile(WeftSqlQuery *query, const char *sql)
{
    const char *rest = NULL;
    const int status = sqlite3_prepare_v2(query->database, sql, -1, &query->statement, &rest);
    const char *message = sqlite3_errmsg(query->database);
    sqlite3_stmt *statement = query->statement;
    if (query->was_denied || !sqlite3_stmt_readonly(statement) ||
        (status != SQLITE_OK && g_str_has_suffix(message, "may not be modified")))
        return (WeftSqlMistake){
            g_strdup("A query can only read the trace. Use SELECT, or WITH and then SELECT."),
            skip_blanks(sql)};
    if (status != SQLITE_OK)
        return weft_sql_explain(sql, message, sqlite3_error_offset(query->database));
    if (!statement || sqlite3_column_count(statement) == 0)
        return (WeftSqlMistake){g_strdup("The query is empty. Try SELECT * FROM threads."), NULL};
    if (*skip_blanks(rest))
        return (WeftSqlMistake){g_strdup("Give one statement at a time. WITH can name its parts."),
                                skip_blanks(rest)};
    if (sqlite3_bind_parameter_count(statement) > 0) {
        const char *name = sqlite3_bind_parameter_name(statement, 1);
        return (WeftSqlMistake){g_strdup("Nothing gives this parameter a value. Write the value."),
                                strstr(sql, name ? name : "?")};
    }
    return (WeftSqlMistake){0};
}

/* A join can repeat a name. The second "tid" becomes "tid:1", as it does in a subquery. */
static GStrv name_columns(sqlite3_stmt *statement)
{
    const int count = sqlite3_column_count(statement);
    GStrv names = g_new0(char *, (gsize)count + 1);
    for (int i = 0; i < count; i++) {
        g_autofree char *given = g_strdup(sqlite3_column_name(statement, i));
        g_autofree char *clean = weft_text_clean(g_strdelimit(given, "\t\r\n", ' '), -1);
        char *name = g_strdup(clean);
        for (int repeat = 1; g_strv_contains((const char *const *)names, name); repeat++) {
            g_free(name);
            name = g_strdup_printf("%s:%d", clean, repeat);
        }
        names[i] = name;
    }
    return names;
}

WeftSqlQuery *weft_sql_query_create(const char *sql, int *place, GError **error)
{
    g_autoptr(WeftSqlQuery) query = g_new0(WeftSqlQuery, 1);
    if (place)
        *place = -1;
    if (strlen(sql) > WEFT_MAX_SQL_BYTES) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "The query is longer than %d bytes. Shorten it.", WEFT_MAX_SQL_BYTES);
        return NULL;
    }
    if (!open_database(query, error))
        return NULL;
    const char *text = g_str_has_prefix(sql, "\uFEFF") ? g_utf8_next_char(sql) : sql;
    const WeftSqlMistake mistake = compile(query, text);
    if (mistake.message) {
        if (place && mistake.place)
            *place = (int)(mistake.place - sql);
        weft_sql_mistake_to_error(mistake, text, error);
        return NULL;
    }
    query->columns = name_columns(query->statement);
    query->values = g_new0(WeftSqlValue, g_strv_length(query->columns));
    query->blobs = g_string_chunk_new(256);
    return g_steal_pointer(&query);
}

void weft_sql_query_destroy(WeftSqlQuery *query)
{
    sqlite3_finalize(query->statement);
    sqlite3_close(query->database);
    g_clear_pointer(&query->source.shown, weft_scope_destroy);
    g_clear_pointer(&query->source.locks, g_array_unref);
    g_clear_pointer(&query->source.findings, g_array_unref);
    g_clear_pointer(&query->source.cpus, g_array_unref);
    g_clear_object(&query->source.cancellable);
    g_clear_pointer(&query->blobs, g_string_chunk_free);
    g_strfreev(query->columns);
    g_free(query->values);
    g_free(query);
}

const char *const *weft_sql_query_columns(const WeftSqlQuery *query)
{
    return (const char *const *)query->columns;
}

void weft_sql_query_start(WeftSqlQuery *query, const WeftScope *target, const WeftScope *only,
                          GCancellable *cancellable)
{
    g_assert(!query->source.trace);
    const WeftTrace *trace = target->trace;
    const WeftScope *subject = only ? only : target;
    WeftScope *shown = weft_scope_copy(subject);
    if (!only) {
        g_autofree uint32_t *threads = g_new(uint32_t, trace->thread_count);
        for (uint32_t i = 0; i < trace->thread_count; i++)
            threads[i] = i;
        weft_scope_set_threads(shown, threads, trace->thread_count);
    }
    query->source = (WeftSqlSource){trace, subject, target, shown, .hides_threads = only != NULL};
    g_set_object(&query->source.cancellable, cancellable);
}

static WeftSqlValue read_blob(WeftSqlQuery *query, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(query->statement, column);
    g_autoptr(GString) hex = g_string_new(NULL);
    for (int i = 0; i < sqlite3_column_bytes(query->statement, column); i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return weft_sql_text(g_string_chunk_insert(query->blobs, hex->str));
}

static WeftSqlValue read_value(WeftSqlQuery *query, int column)
{
    sqlite3_stmt *statement = query->statement;
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return weft_sql_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return (WeftSqlValue){WEFT_SQL_REAL, .real = sqlite3_column_double(statement, column)};
    case SQLITE_TEXT:
        return weft_sql_text((const char *)sqlite3_column_text(statement, column));
    case SQLITE_BLOB:
        return read_blob(query, column);
    default:
        return weft_sql_null();
    }
}

const WeftSqlValue *weft_sql_query_step(WeftSqlQuery *query, GError **error)
{
    g_assert(query->source.trace);
    const int status = query->has_ended ? SQLITE_DONE : sqlite3_step(query->statement);
    query->has_ended = status != SQLITE_ROW;
    if (g_cancellable_set_error_if_cancelled(query->source.cancellable, error) ||
        status == SQLITE_DONE)
        return NULL;
    if (status != SQLITE_ROW) {
        g_autofree char *cause = weft_text_clean(sqlite3_errmsg(query->database), -1);
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "The query failed while it ran: %s.",
                    cause);
        return NULL;
    }
    g_string_chunk_clear(query->blobs);
    for (int i = 0; query->columns[i]; i++)
        query->values[i] = read_value(query, i);
    return query->values;
}
