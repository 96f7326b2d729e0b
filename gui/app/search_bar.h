/* The bar over the timeline that finds things by name, and steps through their matches. */
#pragma once

#include "gui/state/session.h"

#include <adwaita.h>

#define WEFT_TYPE_SEARCH_BAR (weft_search_bar_get_type())
G_DECLARE_FINAL_TYPE(WeftSearchBar, weft_search_bar, WEFT, SEARCH_BAR, AdwBin)

/* It starts hidden. On closing, it gives the focus to `timeline`, which must outlive it. */
WeftSearchBar *weft_search_bar_new(WeftSession *session, GtkWidget *timeline);

/* Shows it and takes the focus. It starts from the function or lock that is highlighted. */
void weft_search_bar_open(WeftSearchBar *bar);
