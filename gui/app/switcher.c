#include "gui/app/switcher.h"

#include "gui/widgets/build.h"

static void on_chosen(GtkDropDown *list)
{
    gtk_selection_model_select_item(GTK_SELECTION_MODEL(gtk_drop_down_get_model(list)),
                                    gtk_drop_down_get_selected(list), true);
}

static void follow_stack(GtkDropDown *list)
{
    g_autoptr(GtkBitset) shown =
        gtk_selection_model_get_selection(GTK_SELECTION_MODEL(gtk_drop_down_get_model(list)));
    gtk_drop_down_set_selected(list, gtk_bitset_get_minimum(shown));
}

GtkWidget *weft_switcher_new(GtkStack *stack)
{
    GtkWidget *list =
        gtk_drop_down_new(G_LIST_MODEL(gtk_stack_get_pages(stack)),
                          gtk_property_expression_new(GTK_TYPE_STACK_PAGE, NULL, "title"));
    weft_build_name(list, "The Comparison, or One Run");
    gtk_widget_set_halign(list, GTK_ALIGN_CENTER);
    g_signal_connect(list, "notify::selected", G_CALLBACK(on_chosen), NULL);
    g_signal_connect_object(stack, "notify::visible-child", G_CALLBACK(follow_stack), list,
                            G_CONNECT_SWAPPED);
    return weft_build_fitting(g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", stack, NULL), list);
}
