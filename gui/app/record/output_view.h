/* Shows what a program printed, as text that can be selected and copied. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *weft_output_view_new(void);

/* It follows the end of the text, unless the user has scrolled away from there. */
void weft_output_view_set_text(GtkWidget *view, const char *text);

/* In a window of its own. */
void weft_output_view_show(GtkWindow *parent, const char *text);
