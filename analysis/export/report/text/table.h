/* A table that fits itself to the terminal's width. */
#pragma once

#include "analysis/export/report/text/terminal.h"

typedef enum {
    WEFT_COLUMN_FIGURE,  /* aligned right, and never shortened */
    WEFT_COLUMN_NAME,    /* aligned left, and shortened where space is short */
    WEFT_COLUMN_PICTURE, /* drawn by a callback, in the space that the others leave */
} WeftColumnKind;

typedef struct {
    const char *title;
    WeftColumnKind kind;
    bool is_optional; /* dropped, last first, before names get too short to read */
} WeftColumn;

/* In place of a row's number. */
#define WEFT_TABLE_TITLES G_MAXUINT

/* Must fill exactly `columns`. */
typedef void (*WeftTablePainter)(WeftTerminal *terminal, guint row, int columns, void *data);

typedef struct WeftTable WeftTable;

/* `columns` must outlive the table. A column whose cells are all empty is left out. */
WeftTable *weft_table_create(const WeftColumn *columns, guint count);
void weft_table_destroy(WeftTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftTable, weft_table_destroy)

/* Each fills the next cell, row by row. A picture column takes none. */
void weft_table_add(WeftTable *table, const char *text);
void weft_table_addf(WeftTable *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For a table with a picture column. */
void weft_table_set_painter(WeftTable *table, WeftTablePainter paint, void *data);

void weft_table_write(const WeftTable *table, WeftTerminal *terminal);
