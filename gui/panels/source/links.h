/* Makes each `file:line` in a text a link to that line in the Source panel. */
#pragma once

#include "analysis/model/stacks.h"

#include <gtk/gtk.h>

/* Has the links inside `view` call `void show(view, GVariant *frame)`, with a uint32 that is one of
 * the frames of `stacks`. */
void weft_links_serve(GtkWidget *view, const WeftStacks *stacks, GCallback show);

/* Those of the view that the widget is in; NULL while it is in none. */
const WeftStacks *weft_links_stacks(GtkWidget *widget);

/* Does what a link inside the widget would. */
void weft_links_follow(GtkWidget *widget, uint32_t frame);

/* Sets a label's text, which is never read as markup. Returns the label. */
GtkWidget *weft_links_set_text(GtkWidget *label, const WeftStacks *stacks, const char *text);

/* Text that wraps. */
GtkWidget *weft_links_paragraph(const WeftStacks *stacks, const char *text, const char *classes);

/* The place of a stack's innermost frame: a link, or else the name of its module. */
GtkWidget *weft_links_place(const WeftStacks *stacks, uint32_t stack, const char *classes);
