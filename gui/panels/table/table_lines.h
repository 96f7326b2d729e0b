/* Which row of a table stands at which position, as it is sorted and unfolded. */
#pragma once

#include "gui/panels/table/table.h"

typedef struct {
    uint32_t row; /* WEFT_NONE past the end */
    uint32_t depth;
} WeftTableLine;

/* Change the choices freely, then call weft_table_lines_arrange(). */
typedef struct {
    const WeftTableKind *kind;
    void *owner;
    WeftSlice rows;       /* of a tree: its top rows */
    GHashTable *open;     /* the rows of a tree that are unfolded */
    uint32_t sort_column; /* or WEFT_NONE */
    bool is_reversed;

    GArray *lines; /* WeftTableLine; NULL if the positions are the rows in order */
} WeftTableLines;

void weft_table_lines_init(WeftTableLines *lines, const WeftTableKind *kind, void *owner);
void weft_table_lines_deinit(WeftTableLines *lines);
void weft_table_lines_arrange(WeftTableLines *lines);

uint32_t weft_table_lines_count(const WeftTableLines *lines);
WeftTableLine weft_table_lines_at(const WeftTableLines *lines, uint32_t position);
/* The position of a row, or WEFT_NONE. */
uint32_t weft_table_lines_find(const WeftTableLines *lines, uint32_t row);
bool weft_table_lines_is_open(const WeftTableLines *lines, uint32_t row);
