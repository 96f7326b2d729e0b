#include "gui/app/record/output_view.h"

#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"

#define WINDOW_WIDTH 800
#define WINDOW_HEIGHT 520
#define MARGIN 8

/* "end" is where the scrollbar's last value was before. */
static gboolean keep_to_end(void *scroll)
{
    const int end = (int)(gtk_adjustment_get_upper(scroll) - gtk_adjustment_get_page_size(scroll));
    const int last_end = GPOINTER_TO_INT(g_object_get_data(scroll, "end"));
    g_object_set_data(scroll, "end", GINT_TO_POINTER(end));
    if (gtk_adjustment_get_value(scroll) >= last_end - MARGIN)
        gtk_adjustment_set_value(scroll, end);
    return G_SOURCE_REMOVE;
}

/* The range changes during an allocation, in which a new value would not move the text. */
static void on_range(GtkAdjustment *scroll)
{
    g_idle_add_full(G_PRIORITY_DEFAULT, keep_to_end, g_object_ref(scroll), g_object_unref);
}

GtkWidget *weft_output_view_new(void)
{
    GtkWidget *text = g_object_new(GTK_TYPE_LABEL, "selectable", true, "xalign", 0.0, "yalign", 0.0,
                                   "margin-start", MARGIN, "margin-end", MARGIN, "margin-top",
                                   MARGIN, "margin-bottom", MARGIN, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(text), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   "The program's output", -1);
    GtkWidget *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", weft_build_style(text, "monospace small"),
                     "vexpand", true, NULL);
    g_signal_connect(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(scroller)), "changed",
                     G_CALLBACK(on_range), NULL);
    return weft_build_style(scroller, "view");
}

void weft_output_view_set_text(GtkWidget *view, const char *text)
{
    GtkLabel *label = GTK_LABEL(gtk_viewport_get_child(
        GTK_VIEWPORT(gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(view)))));
    const char *shown = *text ? text : "(No output)";
    if (!g_str_equal(gtk_label_get_text(label), shown))
        gtk_label_set_text(label, shown);
}

void weft_output_view_show(GtkWindow *parent, const char *text)
{
    GtkWidget *view = weft_output_view_new();
    weft_output_view_set_text(view, text);
    GtkWidget *window = g_object_new(
        ADW_TYPE_WINDOW, "title", "The Program’s Output", "transient-for", parent,
        "destroy-with-parent", true, "default-width", WINDOW_WIDTH, "default-height", WINDOW_HEIGHT,
        "content", weft_build_column(0, adw_header_bar_new(), view, NULL), NULL);
    weft_actions_bind_keys(window, (const WeftKey[]){{"Escape", "window.close"}, {0}});
    /* The text would select all of itself on getting the focus. */
    gtk_widget_set_focusable(view, true);
    gtk_window_set_focus(GTK_WINDOW(window), view);
    gtk_window_present(GTK_WINDOW(window));
}
