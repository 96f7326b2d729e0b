/* A row of tabs over a stack of pages, with the controls of the page in front beside the tabs. */
#pragma once

#include "gui/panels/panel.h"

#define WEFT_TYPE_TABS (weft_tabs_get_type())
G_DECLARE_FINAL_TYPE(WeftTabs, weft_tabs, WEFT, TABS, GtkBox)

WeftTabs *weft_tabs_new(void);

/* A page that is a panel brings its tools. It has a tab while it is visible. */
void weft_tabs_add(WeftTabs *tabs, GtkWidget *page, const char *name, const char *title);

/* The name of the page in front, or NULL while that is only a suggestion; and the way to set it. */
const char *weft_tabs_choice(WeftTabs *tabs);
void weft_tabs_choose(WeftTabs *tabs, const char *name);

/* Where the key of a page leads while that is not visible. */
void weft_tabs_set_stand_in(WeftTabs *tabs, GtkWidget *widget);

/* Puts the controls under the tabs, or beside them again. */
void weft_tabs_set_narrow(WeftTabs *tabs, bool is_narrow);

/* Gives `view` the keys Alt+1 and on, Alt+0 for its own focus, and the actions "panels.show" and
 * "panels.suggest", of which the second yields to a choice already made. Call it after the last
 * page. */
void weft_tabs_serve(WeftTabs *tabs, GtkWidget *view);
