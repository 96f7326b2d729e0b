/* Saves what a widget shows. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* As SVG if the name ends in .svg, and else as PNG. The widget must be on the screen. */
bool weft_picture_save(GtkWidget *widget, const char *path, GError **error);
