/* A row of tabs over a stack of pages, with the controls of the page in front beside the tabs. */
#pragma once

#include "gui/panels/panel.h"

GtkWidget *weft_tabs_new(void);

/* A page that is a panel brings its tools. */
void weft_tabs_add(GtkWidget *tabs, void *page, const char *name, const char *title);

/* Gives `view` the keys Alt+1 and on, and the actions "panels.show" and "panels.suggest", of which
 * the second yields to a choice already made. Call it after the last page. */
void weft_tabs_serve(GtkWidget *tabs, GtkWidget *view);
