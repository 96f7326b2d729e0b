/* A table or a tree whose owner fills in cells on demand. Rows are the owner's own indexes. */
#pragma once

#include "gui/panels/table/cell.h"

#include <adwaita.h>

typedef struct {
    const char *name;
    const WeftColumn *columns;
    bool is_sortable;
    void (*fill)(void *owner, uint32_t row, uint32_t column, WeftCell *cell);
    /* These may be NULL. The first two tell of the user's doing alone. */
    void (*select)(void *owner, uint32_t row);
    void (*activate)(void *owner, uint32_t row);
    WeftSlice (*children)(void *owner, uint32_t row);
    /* With this, a `file:line` in a column of text is a link. It gives the frame that all of a cell
     * leads to instead, or 0. */
    uint32_t (*link)(void *owner, uint32_t row, uint32_t column);
    void (*scroll)(void *owner, uint32_t top_position);
} WeftTableKind;

#define WEFT_TYPE_TABLE (weft_table_get_type())
G_DECLARE_FINAL_TYPE(WeftTable, weft_table, WEFT, TABLE, AdwBin)

WeftTable *weft_table_new(const WeftTableKind *kind, void *owner);

/* Replaces the rows, or a tree's top rows, with none selected. */
void weft_table_show(WeftTable *table, WeftSlice rows);
/* Asks for the cells on the screen again. */
void weft_table_refill(WeftTable *table);

/* Widens each column that is too narrow for its title or for one of these rows, up to `widest`. One
 * that takes what is left may also get narrower. */
void weft_table_fit(WeftTable *table, WeftSlice rows, int widest);
void weft_table_fit_column(WeftTable *table, uint32_t column, WeftSlice rows, int widest);

void weft_table_show_column(WeftTable *table, uint32_t column, bool is_shown);
/* Does nothing if the table is sorted already. */
void weft_table_suggest_order(WeftTable *table, uint32_t column);

/* Unfolds a row of a tree. */
void weft_table_open(WeftTable *table, uint32_t row);
/* Selects a row and scrolls to it. */
void weft_table_go_to(WeftTable *table, uint32_t row);
/* The selected row, or WEFT_NONE. */
uint32_t weft_table_selected(WeftTable *table);
