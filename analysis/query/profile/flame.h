/* Lays a call tree out as a flame graph, in no particular unit of length. */
#pragma once

#include "analysis/query/profile/call_tree.h"

typedef struct {
    uint32_t node;
    uint32_t row; /* the node's depth */
    double x;     /* these two are fractions of the picture's width */
    double width;
} WeftFlameBox;

typedef struct {
    WeftFlameBox *boxes; /* by row, then from left to right */
    uint32_t box_count;
    uint32_t row_count;
} WeftFlame;

/* The node `zoom` (0 for the whole tree) and its ancestors fill the width. Siblings are ordered by
 * name, so they keep their places from one range to the next. Boxes narrower than `min_width` are
 * left out. */
WeftFlame *weft_flame_create(const WeftCallTree *tree, uint32_t zoom, double min_width);
void weft_flame_destroy(WeftFlame *flame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFlame, weft_flame_destroy)

/* The box at that place, or NULL. */
const WeftFlameBox *weft_flame_find(const WeftFlame *flame, uint32_t row, double x);
