/* Saves what a widget shows. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

/* As SVG if the name ends in .svg, and else as PNG. The widget must be on the screen,
 * in a main window. The file is as private as what that window has open. */
bool weft_picture_save(GtkWidget *widget, const char *path, GError **error);
