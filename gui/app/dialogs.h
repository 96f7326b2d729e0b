/* The small windows: choosing files, the shortcuts, and About. */
#pragma once

#include <gtk/gtk.h>

typedef void (*WeftPathHandler)(GtkWindow *parent, const char *path);

/* Calls `handle` unless the user cancels. `name` is proposed when saving, and else NULL. */
void weft_dialog_choose_path(GtkWindow *parent, GtkFileChooserAction action, const char *title,
                             const char *name, WeftPathHandler handle);

void weft_dialog_show_shortcuts(GtkWindow *parent);
void weft_dialog_show_about(GtkWindow *parent);
