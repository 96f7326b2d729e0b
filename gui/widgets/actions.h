/* Actions and keys from tables, each of which ends with a row of zeros. */
#pragma once

#include <gtk/gtk.h>

typedef struct {
    const char *name;
    GCallback run; /* void run(owner) */
} WeftAction;

typedef struct {
    const char *trigger; /* as gtk_shortcut_trigger_parse_string() reads it */
    const char *action;
} WeftKey;

/* The actions work for as long as the object `owner` lives. */
void weft_actions_add(GActionMap *map, const WeftAction *actions, void *owner);

/* Gives `widget` a group with these actions, or with NULL an empty one, under `prefix`. The widget
 * owns the result. */
GActionMap *weft_actions_insert(GtkWidget *widget, const char *prefix, const WeftAction *actions,
                                void *owner);
/* One action with an argument: void run(owner, GVariant *argument). */
void weft_actions_add_one(GActionMap *map, const char *name, const GVariantType *argument,
                          GCallback run, void *owner);

/* The keys work while the focus is in the widget, unless a child uses them first. The
 * widget owns the result. */
GtkShortcutController *weft_actions_bind_keys(GtkWidget *widget, const WeftKey *keys);
