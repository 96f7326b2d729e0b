#include "gui/panels/table/row_model.h"

struct _WeftRowModel {
    GObject parent;
    unsigned count;
};

static GType get_item_type(GListModel *model G_GNUC_UNUSED)
{
    return G_TYPE_OBJECT;
}

static unsigned get_n_items(GListModel *model)
{
    return WEFT_ROW_MODEL(model)->count;
}

static void *get_item(GListModel *model, unsigned position)
{
    return position < get_n_items(model) ? g_object_new(G_TYPE_OBJECT, NULL) : NULL;
}

static void init_list_model(GListModelInterface *interface)
{
    interface->get_item_type = get_item_type;
    interface->get_n_items = get_n_items;
    interface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE(WeftRowModel, weft_row_model, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(G_TYPE_LIST_MODEL, init_list_model))

static void weft_row_model_class_init(WeftRowModelClass *class G_GNUC_UNUSED)
{
}

static void weft_row_model_init(WeftRowModel *self G_GNUC_UNUSED)
{
}

void weft_row_model_set_count(WeftRowModel *self, unsigned count)
{
    const unsigned before = self->count;
    const unsigned kept = MIN(before, count);
    self->count = count;
    if (count != before)
        g_list_model_items_changed(G_LIST_MODEL(self), kept, before - kept, count - kept);
}
