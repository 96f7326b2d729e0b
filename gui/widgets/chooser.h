/* Asks the user for a file or a folder on this machine. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    const char *title;
    GtkFileChooserAction action;
    const char *folder; /* to start in */
    const char *name;   /* to propose, or NULL */
    void (*take)(GtkWidget *owner, const char *path, const void *data);
    const void *data;
} WeftFileRequest;

/* The dialog belongs to `owner`, which is a widget under a window's header bar. `take` is called
 * only if the user chooses something. */
void weft_chooser_show(GtkWidget *owner, const WeftFileRequest *request);
