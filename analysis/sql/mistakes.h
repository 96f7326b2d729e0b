/* Says what is wrong with a statement, where, and what to do. */
#pragma once

#include <glib.h>

typedef struct {
    char *message;     /* whole sentences */
    const char *place; /* in the statement; or NULL */
} WeftSqlMistake;

/* From SQLite's message, and its offset into the statement, which is -1 if it has none. */
WeftSqlMistake weft_sql_explain(const char *sql, const char *message, int offset);

/* Sets the error to the message, the statement's line and a mark under the place. Frees the
 * mistake. */
void weft_sql_mistake_to_error(WeftSqlMistake mistake, const char *sql, GError **error);
