#include "gui/widgets/actions.h"

void weft_actions_add_one(GActionMap *map, const char *name, const GVariantType *argument,
                          GCallback run, void *owner)
{
    g_autoptr(GSimpleAction) action = g_simple_action_new(name, argument);
    g_signal_connect_object(action, "activate", run, owner, G_CONNECT_SWAPPED);
    g_action_map_add_action(map, G_ACTION(action));
}

void weft_actions_add(GActionMap *map, const WeftAction *actions, void *owner)
{
    for (; actions->name; actions++)
        weft_actions_add_one(map, actions->name, NULL, actions->run, owner);
}

GActionMap *weft_actions_insert(GtkWidget *widget, const char *prefix, const WeftAction *actions,
                                void *owner)
{
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    if (actions)
        weft_actions_add(G_ACTION_MAP(group), actions, owner);
    gtk_widget_insert_action_group(widget, prefix, G_ACTION_GROUP(group));
    return G_ACTION_MAP(group);
}

GtkShortcutController *weft_actions_bind_keys(GtkWidget *widget, const WeftKey *keys)
{
    GtkEventController *controller = gtk_shortcut_controller_new();
    for (; keys->trigger; keys++)
        gtk_shortcut_controller_add_shortcut(
            GTK_SHORTCUT_CONTROLLER(controller),
            gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys->trigger),
                             gtk_named_action_new(keys->action)));
    gtk_widget_add_controller(widget, controller);
    return GTK_SHORTCUT_CONTROLLER(controller);
}
