/* The page of a window with nothing open: ways to start, recent files and the samples. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *weft_welcome_new(GKeyFile *settings);
