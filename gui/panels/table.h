/* A table or a tree whose owner fills in cells on demand. Rows are the owner's own indexes. */
#pragma once

#include "gui/panels/bar.h"

#include <adwaita.h>

typedef enum {
    WEFT_COLUMN_TEXT,
    WEFT_COLUMN_CODE,
    WEFT_COLUMN_NUMBER,
    WEFT_COLUMN_BAR,
    WEFT_COLUMN_TREE, /* text with the row's indent and arrow */
} WeftColumnKind;

typedef struct {
    const char *title; /* NULL after the last column */
    WeftColumnKind kind;
    int width; /* 0 takes what is left */
} WeftColumn;

typedef struct {
    char *text;    /* the table frees it */
    int64_t value; /* what numbers and bars sort by */
    WeftSegments segments;
} WeftCell;

void weft_cell_set_duration(WeftCell *cell, int64_t time);
void weft_cell_set_count(WeftCell *cell, uint64_t count);
/* Its time or, where the sampling rate is not known, its samples. */
void weft_cell_set_weight(WeftCell *cell, const WeftProfile *profile, const WeftWeight *weight);

typedef struct {
    const char *name;
    const WeftColumn *columns;
    bool is_sortable;
    void (*fill)(void *owner, uint32_t row, uint32_t column, WeftCell *cell);
    /* These may be NULL. The first two tell of the user's doing alone. */
    void (*select)(void *owner, uint32_t row);
    void (*activate)(void *owner, uint32_t row);
    WeftSlice (*children)(void *owner, uint32_t row);
    void (*scroll)(void *owner, uint32_t top_position);
} WeftTableKind;

#define WEFT_TYPE_TABLE (weft_table_get_type())
G_DECLARE_FINAL_TYPE(WeftTable, weft_table, WEFT, TABLE, AdwBin)

WeftTable *weft_table_new(const WeftTableKind *kind, void *owner);

/* Replaces the rows, or a tree's top rows, with none selected. */
void weft_table_show(WeftTable *table, WeftSlice rows);
/* Asks for the cells on the screen again. */
void weft_table_refill(WeftTable *table);

/* Unfolds a row of a tree. */
void weft_table_open(WeftTable *table, uint32_t row);
/* Selects a row and scrolls to it. */
void weft_table_go_to(WeftTable *table, uint32_t row);
/* The selected row, or WEFT_NONE. */
uint32_t weft_table_selected(WeftTable *table);
