/* Puts a scan's rows in the order that a GROUP BY needs. SQLite would sort copies of them all,
 * which takes most of such a query's time. Here only the groups are sorted. */
#pragma once

#include "analysis/sql/scan.h"

#define WEFT_SQL_MAX_GROUP_TERMS 4

typedef struct {
    const WeftSqlColumn *column;
    bool is_descending;
} WeftSqlGroupTerm;

typedef struct WeftSqlGroups WeftSqlGroups;

/* Walks through all of the scan, which must outlive the result. */
WeftSqlGroups *weft_sql_groups_create(WeftSqlScan *scan, const WeftSqlGroupTerm *terms,
                                      uint32_t count);
void weft_sql_groups_destroy(WeftSqlGroups *groups);

/* As weft_sql_scan_step(). */
const WeftSqlRow *weft_sql_groups_step(WeftSqlGroups *groups);
