/* A link to the source in a cell of text. */
#pragma once

#include "analysis/model/stacks.h"

#include <gtk/gtk.h>

/* Makes all of the cell's text a link to `frame`, or with 0 the first `file:line` in it. Without
 * `stacks` it has none. */
void weft_cell_link_update(GtkWidget *cell, uint32_t frame, const WeftStacks *stacks);
