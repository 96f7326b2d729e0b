/* Presents the tables to SQLite as virtual tables. */
#pragma once

#include "analysis/sql/table.h"

#include <sqlite3.h>

/* Returns SQLite's status. The source must outlive the database, and is not looked at before a
 * statement runs. */
int weft_sql_add_tables(sqlite3 *database, WeftSqlSource *source);
