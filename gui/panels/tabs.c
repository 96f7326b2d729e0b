#include "gui/panels/tabs.h"

#include "gui/widgets/build.h"

GtkWidget *weft_tabs_new(void)
{
    GtkWidget *pages = g_object_new(GTK_TYPE_STACK, "vexpand", true, "hhomogeneous", false, NULL);
    GtkWidget *tools = g_object_new(GTK_TYPE_STACK, "hhomogeneous", false, NULL);
    GtkWidget *switcher =
        g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", pages, "halign", GTK_ALIGN_START, NULL);
    gtk_widget_remove_css_class(switcher, "linked");
    gtk_box_layout_set_homogeneous(GTK_BOX_LAYOUT(gtk_widget_get_layout_manager(switcher)), false);
    /* In a narrow window the row scrolls, rather than holding the window open. */
    GtkWidget *row =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER,
                     "hscrollbar-policy", GTK_POLICY_EXTERNAL, "child",
                     weft_build_row(12, weft_build_expand(switcher), tools, NULL), NULL);

    GtkWidget *tabs = weft_build_column(0, weft_build_style(row, "tabs compact"),
                                        weft_build_style(pages, "view"), NULL);
    g_object_set_data(G_OBJECT(tabs), "pages", pages);
    g_object_set_data(G_OBJECT(tabs), "tools", tools);
    return tabs;
}

void weft_tabs_add(GtkWidget *tabs, void *page, const char *name, const char *title)
{
    const WeftPanelBase *base = WEFT_IS_PANEL(page) ? weft_panel_owner(page) : NULL;
    gtk_stack_add_named(g_object_get_data(G_OBJECT(tabs), "tools"),
                        base ? base->tools : weft_build_row(0, NULL), name);
    gtk_stack_add_titled(g_object_get_data(G_OBJECT(tabs), "pages"), page, name, title);
}

static void show_tools(GtkStack *pages, GParamSpec *property G_GNUC_UNUSED, GtkStack *tools)
{
    const char *name = gtk_stack_get_visible_child_name(pages);
    if (name && gtk_stack_get_child_by_name(tools, name))
        gtk_stack_set_visible_child_name(tools, name);
}

static void show_page(GtkStack *pages, GVariant *name)
{
    GtkWidget *page = gtk_stack_get_child_by_name(pages, g_variant_get_string(name, NULL));
    if (page)
        gtk_stack_set_visible_child(pages, page);
}

static void note_choice(GObject *pages)
{
    g_object_set_data(pages, "is-chosen", pages);
}

static void suggest_page(GtkStack *pages, GVariant *name)
{
    if (g_object_get_data(G_OBJECT(pages), "is-chosen"))
        return;
    show_page(pages, name);
    g_object_set_data(G_OBJECT(pages), "is-chosen", NULL);
}

static void add_action(GSimpleActionGroup *group, const char *name, GCallback run, GtkStack *pages)
{
    g_autoptr(GSimpleAction) action = g_simple_action_new(name, G_VARIANT_TYPE_STRING);
    g_signal_connect_object(action, "activate", run, pages, G_CONNECT_SWAPPED);
    g_action_map_add_action(G_ACTION_MAP(group), G_ACTION(action));
}

void weft_tabs_serve(GtkWidget *tabs, GtkWidget *view)
{
    GtkStack *pages = g_object_get_data(G_OBJECT(tabs), "pages");
    g_signal_connect_object(pages, "notify::visible-child", G_CALLBACK(show_tools),
                            g_object_get_data(G_OBJECT(tabs), "tools"), 0);
    g_signal_connect(pages, "notify::visible-child", G_CALLBACK(note_choice), NULL);

    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    add_action(group, "show", G_CALLBACK(show_page), pages);
    add_action(group, "suggest", G_CALLBACK(suggest_page), pages);
    gtk_widget_insert_action_group(view, "panels", G_ACTION_GROUP(group));

    GtkShortcutController *keys = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());
    gtk_shortcut_controller_set_scope(keys, GTK_SHORTCUT_SCOPE_GLOBAL);
    unsigned key = GDK_KEY_1;
    for (GtkWidget *page = gtk_widget_get_first_child(GTK_WIDGET(pages)); page;
         page = gtk_widget_get_next_sibling(page))
        gtk_shortcut_controller_add_shortcut(
            keys,
            gtk_shortcut_new_with_arguments(
                gtk_keyval_trigger_new(key++, GDK_ALT_MASK), gtk_named_action_new("panels.show"),
                "s", gtk_stack_page_get_name(gtk_stack_get_page(pages, page))));
    gtk_widget_add_controller(view, GTK_EVENT_CONTROLLER(keys));
}
