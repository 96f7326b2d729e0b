/* Short ways to make the ordinary widgets. Text given to these is never read as markup. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

#define WEFT_RESOURCES "/weft/"

/* One line, shortened to fit. `classes` are CSS classes with spaces between them, or NULL. */
GtkWidget *weft_build_label(const char *text, const char *classes);
/* One line that keeps its length, such as a figure. */
GtkWidget *weft_build_figure(const char *text, const char *classes);
/* Text that wraps. */
GtkWidget *weft_build_paragraph(const char *text, const char *classes);

/* Boxes of the widgets up to the NULL. */
GtkWidget *weft_build_row(int spacing, ...) G_GNUC_NULL_TERMINATED;
GtkWidget *weft_build_column(int spacing, ...) G_GNUC_NULL_TERMINATED;
void weft_build_empty(GtkWidget *box);

GtkWidget *weft_build_scroller(GtkWidget *child);
/* Side by side, with a handle between them. */
GtkWidget *weft_build_split(GtkWidget *main, GtkWidget *side, int side_width);
/* One above the other, likewise. Until the handle is moved, they share the height as their least
 * heights do, of which the bottom one may be given up. */
GtkWidget *weft_build_stacked(GtkWidget *top, GtkWidget *bottom, int bottom_height);
/* Shows `wide` where it fits, and else `narrow`. */
GtkWidget *weft_build_fitting(GtkWidget *wide, GtkWidget *narrow);

GtkWidget *weft_build_search(const char *prompt);
GtkWidget *weft_build_icon_button(const char *icon, const char *name);

/* Linked buttons, of which one is down. `on_choice(owner, index)` tells of the user's choice. */
GtkWidget *weft_build_choice(const char *const *labels,
                             void (*on_choice)(void *owner, uint32_t index), void *owner);

/* Appends an item whose label is plain text. Takes a floating `target`. */
void weft_build_menu_item(GMenu *menu, const char *label, const char *action, GVariant *target);
/* Sets the tooltip and the accessible name. */
void weft_build_name(GtkWidget *widget, const char *name);

/* These two return the widget. */
GtkWidget *weft_build_style(GtkWidget *widget, const char *classes);
GtkWidget *weft_build_expand(GtkWidget *widget);

/* Shows a short message in the widget's window. */
void weft_build_toast(GtkWidget *widget, const char *message);
/* The same for a toast of the caller's own, which it takes. */
void weft_build_show_toast(GtkWidget *widget, AdwToast *toast);
