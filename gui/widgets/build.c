#include "gui/widgets/build.h"

#define LOWEST_TOP 250

GtkWidget *weft_build_style(GtkWidget *widget, const char *classes)
{
    g_auto(GStrv) names = g_strsplit(classes ? classes : "", " ", -1);
    for (char **name = names; *name; name++)
        gtk_widget_add_css_class(widget, *name);
    return widget;
}

GtkWidget *weft_build_expand(GtkWidget *widget)
{
    gtk_widget_set_hexpand(widget, true);
    return widget;
}

GtkWidget *weft_build_figure(const char *text, const char *classes)
{
    GtkWidget *label = gtk_label_new(text);
    gtk_label_set_xalign(GTK_LABEL(label), 0);
    return weft_build_style(label, classes);
}

GtkWidget *weft_build_label(const char *text, const char *classes)
{
    GtkWidget *label = weft_build_figure(text, classes);
    gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_END);
    return label;
}

GtkWidget *weft_build_paragraph(const char *text, const char *classes)
{
    GtkWidget *label = weft_build_figure(text, classes);
    gtk_label_set_wrap(GTK_LABEL(label), true);
    gtk_label_set_wrap_mode(GTK_LABEL(label), PANGO_WRAP_WORD_CHAR);
    return label;
}

static GtkWidget *build_box(GtkOrientation orientation, int spacing, va_list children)
{
    GtkWidget *box = gtk_box_new(orientation, spacing);
    for (GtkWidget *child; (child = va_arg(children, void *));)
        gtk_box_append(GTK_BOX(box), child);
    return box;
}

GtkWidget *weft_build_row(int spacing, ...)
{
    va_list children;
    va_start(children, spacing);
    GtkWidget *box = build_box(GTK_ORIENTATION_HORIZONTAL, spacing, children);
    va_end(children);
    return box;
}

GtkWidget *weft_build_column(int spacing, ...)
{
    va_list children;
    va_start(children, spacing);
    GtkWidget *box = build_box(GTK_ORIENTATION_VERTICAL, spacing, children);
    va_end(children);
    return box;
}

void weft_build_empty(GtkWidget *box)
{
    for (GtkWidget *child; (child = gtk_widget_get_first_child(box));)
        gtk_box_remove(GTK_BOX(box), child);
}

GtkWidget *weft_build_scroller(GtkWidget *child)
{
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", child, "vexpand", true,
                        "hscrollbar-policy", GTK_POLICY_NEVER, NULL);
}

GtkWidget *weft_build_split(GtkWidget *main, GtkWidget *side, int side_width)
{
    gtk_widget_set_size_request(side, side_width, -1);
    return g_object_new(GTK_TYPE_PANED, "start-child", main, "end-child", side, "resize-end-child",
                        false, "shrink-end-child", false, "shrink-start-child", false, NULL);
}

GtkWidget *weft_build_stacked(GtkWidget *top, GtkWidget *bottom, int bottom_height)
{
    gtk_widget_set_size_request(top, -1, LOWEST_TOP);
    gtk_widget_set_size_request(bottom, -1, bottom_height);
    return g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child", top,
                        "end-child", bottom, "shrink-start-child", false, "vexpand", true, NULL);
}

GtkWidget *weft_build_fitting(GtkWidget *wide, GtkWidget *narrow)
{
    AdwSqueezer *squeezer = g_object_new(ADW_TYPE_SQUEEZER, "switch-threshold-policy",
                                         ADW_FOLD_THRESHOLD_POLICY_MINIMUM, NULL);
    adw_squeezer_add(squeezer, wide);
    adw_squeezer_add(squeezer, narrow);
    return GTK_WIDGET(squeezer);
}

GtkWidget *weft_build_search(const char *prompt)
{
    GtkWidget *entry = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", prompt, NULL);
    gtk_editable_set_width_chars(GTK_EDITABLE(entry), 6);
    gtk_editable_set_max_width_chars(GTK_EDITABLE(entry), (int)g_utf8_strlen(prompt, -1));
    gtk_accessible_update_property(GTK_ACCESSIBLE(entry), GTK_ACCESSIBLE_PROPERTY_LABEL, prompt,
                                   -1);
    return entry;
}

void weft_build_name(GtkWidget *widget, const char *name)
{
    gtk_widget_set_tooltip_text(widget, name);
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

GtkWidget *weft_build_icon_button(const char *icon, const char *name)
{
    GtkWidget *button = gtk_button_new_from_icon_name(icon);
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    weft_build_name(button, name);
    return weft_build_style(button, "flat");
}

typedef struct {
    void (*on_choice)(void *owner, uint32_t index);
    void *owner;
    uint32_t index;
} Choice;

static void on_chosen(const Choice *choice)
{
    choice->on_choice(choice->owner, choice->index);
}

GtkWidget *weft_build_choice(const char *const *labels,
                             void (*on_choice)(void *owner, uint32_t index), void *owner)
{
    GtkWidget *box = weft_build_style(weft_build_row(0, NULL), "linked");
    for (uint32_t i = 0; labels[i]; i++) {
        GtkWidget *button = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", labels[i], "group",
                                         gtk_widget_get_first_child(box), "active", i == 0, NULL);
        Choice *choice = g_memdup2(&(Choice){on_choice, owner, i}, sizeof(Choice));
        g_object_set_data_full(G_OBJECT(button), "choice", choice, g_free);
        g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_chosen), choice);
        gtk_box_append(GTK_BOX(box), button);
    }
    return box;
}

/* A menu takes an underscore for a mnemonic, unless it is doubled. */
void weft_build_menu_item(GMenu *menu, const char *label, const char *action, GVariant *target)
{
    g_autoptr(GString) escaped = g_string_new(label);
    g_string_replace(escaped, "_", "__", 0);
    g_autoptr(GMenuItem) item = g_menu_item_new(escaped->str, NULL);
    g_menu_item_set_action_and_target_value(item, action, target);
    g_menu_append_item(menu, item);
}

void weft_build_show_toast(GtkWidget *widget, AdwToast *toast)
{
    adw_toast_overlay_add_toast(
        ADW_TOAST_OVERLAY(gtk_widget_get_ancestor(widget, ADW_TYPE_TOAST_OVERLAY)), toast);
}

void weft_build_toast(GtkWidget *widget, const char *message)
{
    g_autofree char *markup = g_markup_escape_text(message, -1);
    weft_build_show_toast(widget, g_object_new(ADW_TYPE_TOAST, "title", markup, "priority",
                                               ADW_TOAST_PRIORITY_HIGH, NULL));
}
