/* Walks through the rows of a table that meet some conditions. */
#pragma once

#include "analysis/sql/table.h"

typedef struct WeftSqlScan WeftSqlScan;

/* Whether a value of this column leads straight to the parts that have it. */
bool weft_sql_is_key(const WeftSqlTable *table, const WeftSqlColumn *column);

/* `indexes` has a place for each column, in which scans keep a GArray from its values to parts. */
WeftSqlScan *weft_sql_scan_create(const WeftSqlTable *table, WeftSqlSource *source,
                                  GArray **indexes);
void weft_sql_scan_destroy(WeftSqlScan *scan);

/* Each walk is a reset, any number of conditions, and then steps. */
void weft_sql_scan_reset(WeftSqlScan *scan);
/* The value has the column's type or is NULL, which nothing meets. */
void weft_sql_scan_narrow(WeftSqlScan *scan, const WeftSqlColumn *column, WeftSqlRelation relation,
                          WeftSqlValue value);
/* Returns NULL after the last row, or once the source is cancelled. */
const WeftSqlRow *weft_sql_scan_step(WeftSqlScan *scan);
/* A row that a step has given, again. The table must not be sequential. */
const WeftSqlRow *weft_sql_scan_revisit(WeftSqlScan *scan, uint32_t part, uint32_t index);
