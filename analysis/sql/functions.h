/* The SQL functions that Weft adds to SQLite's. */
#pragma once

#include <sqlite3.h>

/* Returns SQLite's status. */
int weft_sql_add_functions(sqlite3 *database);
