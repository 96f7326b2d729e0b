/* The bars over a trace that say what the user must know before trusting it: that the command
 * failed, that the file is damaged, that only a part is open, or that notes are not where they
 * belong. */
#pragma once

#include "gui/state/notes/notebook.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_BANNERS (weft_banners_get_type())
G_DECLARE_FINAL_TYPE(WeftBanners, weft_banners, WEFT, BANNERS, GtkBox)

/* For one of several runs, give its name and no notebook. Otherwise `run` is NULL. */
WeftBanners *weft_banners_new(WeftDocument *document, WeftNotebook *notebook, const char *run);

/* Tells what the recorded command printed, which no file knows. */
void weft_banners_set_output(WeftBanners *banners, const char *output);
