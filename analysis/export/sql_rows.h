/* Writes the result of an SQL query as it comes, so that its size does not matter. */
#pragma once

#include "analysis/sql/query.h"

#include <stdio.h>

typedef enum {
    WEFT_SQL_AS_TABLE,
    WEFT_SQL_AS_CSV,
    WEFT_SQL_AS_JSON,
} WeftSqlForm;

/* Runs a query that has been started. Nothing is written if it fails before its first row. It stops
 * early, and succeeds, once `out` has an error. Only JSON has a place for the warnings. */
bool weft_sql_write_rows(WeftSqlQuery *query, WeftSqlForm form, const GPtrArray *warnings,
                         FILE *out, GError **error);

/* Every table with its columns, for people to read. */
void weft_sql_write_schema(FILE *out);
