/* A call tree drawn as a flame graph, with its root on top. A click or Enter zooms to a box and
 * highlights its function; the arrow keys move between boxes. */
#pragma once

#include "analysis/query/profile/call_tree.h"
#include "gui/state/session.h"

#include <gtk/gtk.h>

/* It must last until the next one is shown. */
typedef struct {
    const WeftCallTree *tree;
    bool is_timed;
    const WeftCallTree *base; /* for a differential graph; else NULL */
    const uint32_t *in_base;  /* each node's counterpart there, or WEFT_NONE */
    double work; /* that was done, against the base run, whose times are scaled by it */
} WeftFlameData;

#define WEFT_TYPE_FLAME_VIEW (weft_flame_view_get_type())
G_DECLARE_FINAL_TYPE(WeftFlameView, weft_flame_view, WEFT, FLAME_VIEW, GtkWidget)

WeftFlameView *weft_flame_view_new(WeftSession *session);
void weft_flame_view_show(WeftFlameView *view, WeftFlameData data);

/* Fades the boxes whose names do not hold `text`. */
void weft_flame_view_search(WeftFlameView *view, const char *text);
