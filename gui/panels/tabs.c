#include "gui/panels/tabs.h"

#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"

struct _WeftTabs {
    GtkBox parent;
    GtkWidget *row;
    GtkStack *pages;
    GtkStack *tools;
    GtkWidget *stand_in; /* for a page that is not visible; or NULL */
    GtkWidget *view;
    bool is_chosen; /* the page in front is more than a suggestion */
};

G_DEFINE_FINAL_TYPE(WeftTabs, weft_tabs, GTK_TYPE_BOX)

static void on_page(WeftTabs *self)
{
    const char *name = gtk_stack_get_visible_child_name(self->pages);
    if (name && gtk_stack_get_child_by_name(self->tools, name))
        gtk_stack_set_visible_child_name(self->tools, name);
    self->is_chosen = true;
}

const char *weft_tabs_choice(WeftTabs *self)
{
    return self->is_chosen ? gtk_stack_get_visible_child_name(self->pages) : NULL;
}

void weft_tabs_choose(WeftTabs *self, const char *name)
{
    GtkWidget *page = gtk_stack_get_child_by_name(self->pages, name);
    if (!page || !gtk_widget_get_visible(page))
        return;
    gtk_stack_set_visible_child(self->pages, page);
    self->is_chosen = true;
}

static void show_page(WeftTabs *self, GVariant *name)
{
    weft_tabs_choose(self, g_variant_get_string(name, NULL));
}

static void enter_page(WeftTabs *self, GVariant *name)
{
    GtkWidget *page = gtk_stack_get_child_by_name(self->pages, g_variant_get_string(name, NULL));
    show_page(self, name);
    if (!gtk_widget_get_visible(page) && self->stand_in) {
        page = self->stand_in;
        gtk_widget_set_visible(page, true);
    }
    weft_panel_focus(page);
}

static void leave_page(WeftTabs *self)
{
    if (!gtk_widget_grab_focus(self->view))
        gtk_root_set_focus(gtk_widget_get_root(self->view), NULL);
}

static void suggest_page(WeftTabs *self, GVariant *name)
{
    if (self->is_chosen)
        return;
    show_page(self, name);
    self->is_chosen = false;
}

static void weft_tabs_dispose(GObject *object)
{
    WeftTabs *self = WEFT_TABS(object);
    if (self->pages)
        g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->pages), self);
    G_OBJECT_CLASS(weft_tabs_parent_class)->dispose(object);
}

static void weft_tabs_class_init(WeftTabsClass *class)
{
    G_OBJECT_CLASS(class)->dispose = weft_tabs_dispose;
}

static void weft_tabs_init(WeftTabs *self)
{
    self->pages = g_object_new(GTK_TYPE_STACK, "vexpand", true, "hhomogeneous", false, NULL);
    self->tools =
        g_object_new(GTK_TYPE_STACK, "hhomogeneous", false, "halign", GTK_ALIGN_START, NULL);
    GtkWidget *switcher = g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", self->pages, "halign",
                                       GTK_ALIGN_START, NULL);
    gtk_widget_remove_css_class(switcher, "linked");
    gtk_box_layout_set_homogeneous(GTK_BOX_LAYOUT(gtk_widget_get_layout_manager(switcher)), false);
    self->row = weft_build_row(2, weft_build_expand(switcher), self->tools, NULL);
    /* Where the row is too wide it scrolls, rather than holding the window open. */
    GtkWidget *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER,
                     "hscrollbar-policy", GTK_POLICY_EXTERNAL, "child", self->row, NULL);
    gtk_box_append(GTK_BOX(self), weft_build_style(scroller, "tabs compact"));
    gtk_box_append(GTK_BOX(self), weft_build_style(GTK_WIDGET(self->pages), "view"));
}

WeftTabs *weft_tabs_new(void)
{
    return g_object_new(WEFT_TYPE_TABS, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
}

void weft_tabs_add(WeftTabs *self, GtkWidget *page, const char *name, const char *title)
{
    const WeftPanelBase *base = WEFT_IS_PANEL(page) ? weft_panel_owner(WEFT_PANEL(page)) : NULL;
    gtk_stack_add_named(self->tools, base ? base->tools : weft_build_row(0, NULL), name);
    g_object_bind_property(page, "visible", gtk_stack_add_titled(self->pages, page, name, title),
                           "visible", G_BINDING_SYNC_CREATE);
}

void weft_tabs_set_stand_in(WeftTabs *self, GtkWidget *widget)
{
    self->stand_in = widget;
}

void weft_tabs_set_narrow(WeftTabs *self, bool is_narrow)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self->row), is_narrow
                                                                  ? GTK_ORIENTATION_VERTICAL
                                                                  : GTK_ORIENTATION_HORIZONTAL);
    gtk_stack_set_vhomogeneous(self->tools, !is_narrow);
}

void weft_tabs_serve(WeftTabs *self, GtkWidget *view)
{
    g_signal_connect_swapped(self->pages, "notify::visible-child", G_CALLBACK(on_page), self);
    GActionMap *map = weft_actions_insert(
        view, "panels", (const WeftAction[]){{"leave", G_CALLBACK(leave_page)}, {0}}, self);
    weft_actions_add_one(map, "show", G_VARIANT_TYPE_STRING, G_CALLBACK(show_page), self);
    weft_actions_add_one(map, "enter", G_VARIANT_TYPE_STRING, G_CALLBACK(enter_page), self);
    weft_actions_add_one(map, "suggest", G_VARIANT_TYPE_STRING, G_CALLBACK(suggest_page), self);
    self->view = view;

    GtkShortcutController *keys =
        weft_actions_bind_keys(view, (const WeftKey[]){{"<Alt>0", "panels.leave"}, {0}});
    gtk_shortcut_controller_set_scope(keys, GTK_SHORTCUT_SCOPE_GLOBAL);
    unsigned key = GDK_KEY_1;
    for (GtkWidget *page = gtk_widget_get_first_child(GTK_WIDGET(self->pages)); page;
         page = gtk_widget_get_next_sibling(page))
        gtk_shortcut_controller_add_shortcut(
            keys,
            gtk_shortcut_new_with_arguments(
                gtk_keyval_trigger_new(key++, GDK_ALT_MASK), gtk_named_action_new("panels.enter"),
                "s", gtk_stack_page_get_name(gtk_stack_get_page(self->pages, page))));
}
