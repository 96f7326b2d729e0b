/* The columns of a table, what their cells hold, and the widgets that show that. */
#pragma once

#include "gui/panels/charts/bar.h"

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

/* As strcmp(). Numbers start with the largest. */
int weft_cell_compare(WeftColumnKind kind, const WeftCell *a, const WeftCell *b);

GtkWidget *weft_cell_widget_new(const WeftColumn *column);
void weft_cell_widget_fill(GtkWidget *widget, const WeftCell *cell);

/* These two are for a widget of a WEFT_COLUMN_TREE. `icon` is NULL for a row without children. */
GtkWidget *weft_cell_widget_arrow(GtkWidget *widget);
void weft_cell_widget_set_branch(GtkWidget *widget, uint32_t depth, const char *icon);
