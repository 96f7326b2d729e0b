/* One SQL statement over a trace. It can only read, and it can read nothing else.
 *
 * A query belongs to one thread at a time, but any number may read the same trace at once. */
#pragma once

#include "analysis/query/scope.h"
#include "analysis/sql/value.h"

#include <gio/gio.h>

/* Longer statements are refused. */
#define WEFT_MAX_SQL_BYTES 1000000

typedef struct WeftSqlQuery WeftSqlQuery;

/* Compiles the statement, for which no trace is needed. An error's message shows the place, in
 * lines of its own that need a fixed-width font. `place`, unless it is NULL, then gets the offset
 * of that place in bytes, or -1. */
WeftSqlQuery *weft_sql_query_create(const char *sql, int *place, GError **error);
void weft_sql_query_destroy(WeftSqlQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSqlQuery, weft_sql_query_destroy)

/* The names of the result's columns, which are safe to show and all different. */
const char *const *weft_sql_query_columns(const WeftSqlQuery *query);

/* Gives the query its trace, once. The tables have the target's range and every thread, or if
 * `only` is not NULL its threads. The scopes must outlive the query. Any thread may cancel. */
void weft_sql_query_start(WeftSqlQuery *query, const WeftScope *target, const WeftScope *only,
                          GCancellable *cancellable);

/* The next row, with a value for each column, which lasts until the next step. Its text may be any
 * bytes. Returns NULL after the last row, or with an error: G_IO_ERROR_CANCELLED if it was. */
const WeftSqlValue *weft_sql_query_step(WeftSqlQuery *query, GError **error);
