/* The windows that list the keys and tell of the program. */
#pragma once

#include <gtk/gtk.h>

void weft_help_show_shortcuts(GtkWindow *parent);
void weft_help_show_about(GtkWindow *parent);
