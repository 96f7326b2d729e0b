/* Chooses which of a query's conditions and groupings a scan takes over from SQLite. */
#pragma once

#include "analysis/sql/groups.h"

#include <sqlite3.h>

/* Fills in SQLite's request, and returns its status. The plan is left there as a string. */
int weft_sql_plan_choose(const WeftSqlTable *table, sqlite3_index_info *info);

/* Starts a walk by that plan, with the values of its conditions. Returns NULL unless it groups. */
WeftSqlGroups *weft_sql_plan_start(const WeftSqlTable *table, const char *plan,
                                   sqlite3_value **arguments, WeftSqlScan *scan);
