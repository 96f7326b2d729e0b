/* A table of the parts of some time, largest first, each with a bar. */
#pragma once

#include "analysis/export/report/text/terminal.h"

#include <stdint.h>

typedef struct WeftTimeTable WeftTimeTable;

/* `title` heads the names, and must outlive the table. */
WeftTimeTable *weft_time_table_create(const char *title, int64_t whole);
void weft_time_table_destroy(WeftTimeTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTimeTable, weft_time_table_destroy)

/* Copies the name. A part with no time is left out. */
void weft_time_table_add(WeftTimeTable *table, const char *name, int64_t time);

/* Writes at most `limit` rows. */
void weft_time_table_write(WeftTimeTable *table, WeftTerminal *terminal, uint32_t limit);
/* The same, for parts that have an order of their own. */
void weft_time_table_write_in_order(WeftTimeTable *table, WeftTerminal *terminal, uint32_t limit);
