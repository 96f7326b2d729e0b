#include "gui/panels/table/table.h"

#include "gui/panels/source/links.h"
#include "gui/panels/table/cell_link.h"
#include "gui/panels/table/row_model.h"
#include "gui/panels/table/table_lines.h"

#include <math.h>

/* The style sheet's padding of a cell with a little to spare, and room for a title's sorting arrow.
 */
#define CELL_PADDING 18
#define ARROW_WIDTH 16

struct _WeftTable {
    AdwBin parent;
    const WeftTableKind *kind;
    void *owner;
    GtkColumnView *view;
    WeftRowModel *model;
    GtkSingleSelection *selection;
    WeftTableLines lines;
    GHashTable *bound; /* the GtkListItem of each cell in use, and its column */
    unsigned frames_until_scroll;
    bool is_changing; /* so a change of selection is not the user's */
};

/* What a column's factory and sorter know. */
typedef struct {
    WeftTable *table;
    uint32_t index;
} Column;

G_DEFINE_FINAL_TYPE(WeftTable, weft_table, ADW_TYPE_BIN)

static void fill_item(GtkListItem *item, const Column *column)
{
    WeftTable *self = column->table;
    const WeftTableLine line = weft_table_lines_at(&self->lines, gtk_list_item_get_position(item));
    if (line.row == WEFT_NONE)
        return;
    WeftCell cell = {0};
    self->kind->fill(self->owner, line.row, column->index, &cell);
    weft_cell_widget_fill(gtk_list_item_get_child(item), &cell);
    if (self->kind->link && self->kind->columns[column->index].kind == WEFT_COLUMN_TEXT)
        weft_cell_link_update(gtk_list_item_get_child(item),
                              self->kind->link(self->owner, line.row, column->index),
                              weft_links_stacks(GTK_WIDGET(self)));
    g_free(cell.text);
    if (self->kind->columns[column->index].kind != WEFT_COLUMN_TREE)
        return;
    const WeftSlice children = self->kind->children(self->owner, line.row);
    const char *icon =
        weft_table_lines_is_open(&self->lines, line.row) ? "pan-down-symbolic" : "pan-end-symbolic";
    weft_cell_widget_set_branch(gtk_list_item_get_child(item), line.depth,
                                children.end > children.first ? icon : NULL);
}

void weft_table_refill(WeftTable *self)
{
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, self->bound);
    for (void *item, *column; g_hash_table_iter_next(&cells, &item, &column);)
        fill_item(item, column);
}

static int measure(WeftTable *self, const char *text, bool is_title)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self->view), text);
    int width = 0;
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width + CELL_PADDING + (is_title && self->kind->is_sortable ? ARROW_WIDTH : 0);
}

/* Only the longest text is laid out. */
static int measure_column(WeftTable *self, uint32_t column, WeftSlice rows)
{
    g_autofree char *longest = g_strdup("");
    for (uint32_t row = rows.first; row < rows.end; row++) {
        WeftCell cell = {0};
        self->kind->fill(self->owner, row, column, &cell);
        if (cell.text && strlen(cell.text) > strlen(longest)) {
            g_free(longest);
            longest = g_steal_pointer(&cell.text);
        }
        g_free(cell.text);
    }
    const int title = measure(self, self->kind->columns[column].title, true);
    const int cells = measure(self, longest, false);
    return MAX(title, cells);
}

void weft_table_fit_column(WeftTable *self, uint32_t index, WeftSlice rows, int widest)
{
    g_autoptr(GObject) column =
        g_list_model_get_item(gtk_column_view_get_columns(self->view), index);
    const int measured = measure_column(self, index, rows);
    const int width = MIN(measured, widest);
    if (self->kind->columns[index].width == 0 ||
        width > gtk_column_view_column_get_fixed_width(GTK_COLUMN_VIEW_COLUMN(column)))
        g_object_set(column, "fixed-width", width, NULL);
}

void weft_table_fit(WeftTable *self, WeftSlice rows, int widest)
{
    for (uint32_t i = 0; self->kind->columns[i].title; i++)
        weft_table_fit_column(self, i, rows, widest);
}

void weft_table_show_column(WeftTable *self, uint32_t index, bool is_shown)
{
    g_autoptr(GObject) column =
        g_list_model_get_item(gtk_column_view_get_columns(self->view), index);
    g_object_set(column, "visible", is_shown, NULL);
}

void weft_table_suggest_order(WeftTable *self, uint32_t index)
{
    g_autoptr(GObject) column =
        g_list_model_get_item(gtk_column_view_get_columns(self->view), index);
    if (self->lines.sort_column == WEFT_NONE)
        gtk_column_view_sort_by_column(self->view, GTK_COLUMN_VIEW_COLUMN(column),
                                       GTK_SORT_ASCENDING);
}

static void select_quietly(WeftTable *self, uint32_t row)
{
    self->is_changing = true;
    weft_row_model_set_count(self->model, weft_table_lines_count(&self->lines));
    gtk_single_selection_set_selected(self->selection, weft_table_lines_find(&self->lines, row));
    self->is_changing = false;
}

static void arrange(WeftTable *self, uint32_t selected)
{
    weft_table_lines_arrange(&self->lines);
    select_quietly(self, selected);
    weft_table_refill(self);
}

static void rearrange(WeftTable *self)
{
    arrange(self, weft_table_selected(self));
}

static int note_sort_column(const void *a G_GNUC_UNUSED, const void *b G_GNUC_UNUSED, void *data)
{
    const Column *column = data;
    column->table->lines.sort_column = column->index;
    return GTK_ORDERING_SMALLER;
}

/* Before GTK 4.10, only a trial comparison tells the column and the direction that were chosen. */
static void on_sorted(WeftTable *self, GtkSorterChange change G_GNUC_UNUSED, GtkSorter *sorter)
{
    self->lines.sort_column = WEFT_NONE;
    self->lines.is_reversed = gtk_sorter_compare(sorter, self, sorter) == GTK_ORDERING_LARGER;
    rearrange(self);
}

static GtkAdjustment *adjustment_of(WeftTable *self)
{
    return gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view));
}

/* That of the first row that is wholly in sight. */
static uint32_t top_position(WeftTable *self)
{
    GtkAdjustment *scroll = adjustment_of(self);
    return (uint32_t)ceil(weft_table_lines_count(&self->lines) * gtk_adjustment_get_value(scroll) /
                          MAX(gtk_adjustment_get_upper(scroll), 1));
}

static void on_scrolled(WeftTable *self)
{
    if (self->view && adjustment_of(self) && self->kind->scroll &&
        weft_table_lines_count(&self->lines) > 0)
        self->kind->scroll(self->owner, top_position(self));
}

void weft_table_show(WeftTable *self, WeftSlice rows)
{
    /* GTK can scroll only among rows that it has laid out, so this comes before they go. */
    if (self->kind->scroll)
        gtk_adjustment_set_value(adjustment_of(self), 0);
    self->lines.rows = rows;
    g_hash_table_remove_all(self->lines.open);
    arrange(self, WEFT_NONE);
    on_scrolled(self);
}

void weft_table_open(WeftTable *self, uint32_t row)
{
    g_hash_table_add(self->lines.open, GUINT_TO_POINTER(row));
    rearrange(self);
}

static void toggle(WeftTable *self, uint32_t position)
{
    const uint32_t row = weft_table_lines_at(&self->lines, position).row;
    if (g_hash_table_remove(self->lines.open, GUINT_TO_POINTER(row)))
        rearrange(self);
    else if (row != WEFT_NONE)
        weft_table_open(self, row);
}

uint32_t weft_table_selected(WeftTable *self)
{
    return weft_table_lines_at(&self->lines, gtk_single_selection_get_selected(self->selection))
        .row;
}

/* Rows have no height until the list has been laid out, so this waits for a second frame. */
static gboolean scroll_to_selected(GtkWidget *widget, GdkFrameClock *clock G_GNUC_UNUSED,
                                   void *data G_GNUC_UNUSED)
{
    WeftTable *self = WEFT_TABLE(widget);
    if (--self->frames_until_scroll > 0)
        return G_SOURCE_CONTINUE;
    GtkAdjustment *scroll = adjustment_of(self);
    const uint32_t position = gtk_single_selection_get_selected(self->selection);
    if (position >= weft_table_lines_count(&self->lines))
        return G_SOURCE_REMOVE;
    const double row_height =
        gtk_adjustment_get_upper(scroll) / weft_table_lines_count(&self->lines);
    const double page = gtk_adjustment_get_page_size(scroll);
    const double y = position * row_height - gtk_adjustment_get_value(scroll);
    if (y < 0 || y + row_height > page)
        gtk_adjustment_set_value(scroll, position * row_height - page / 2 + row_height);
    return G_SOURCE_REMOVE;
}

void weft_table_go_to(WeftTable *self, uint32_t row)
{
    select_quietly(self, row);
    if (self->frames_until_scroll == 0)
        gtk_widget_add_tick_callback(GTK_WIDGET(self), scroll_to_selected, NULL, NULL);
    self->frames_until_scroll = 2;
}

static void on_selected(WeftTable *self)
{
    const uint32_t row = weft_table_selected(self);
    if (!self->is_changing && row != WEFT_NONE && self->kind->select)
        self->kind->select(self->owner, row);
}

static void on_activate(WeftTable *self, unsigned position)
{
    if (self->kind->children)
        toggle(self, position);
    else if (self->kind->activate)
        self->kind->activate(self->owner, weft_table_lines_at(&self->lines, position).row);
}

static void on_arrow(GtkGesture *gesture, int presses G_GNUC_UNUSED, double x G_GNUC_UNUSED,
                     double y G_GNUC_UNUSED, GtkListItem *item)
{
    GtkWidget *table = gtk_widget_get_ancestor(gtk_list_item_get_child(item), WEFT_TYPE_TABLE);
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
    toggle(WEFT_TABLE(table), gtk_list_item_get_position(item));
}

static void on_setup(const Column *column, GtkListItem *item)
{
    const WeftColumn *spec = &column->table->kind->columns[column->index];
    GtkWidget *widget = weft_cell_widget_new(spec);
    if (spec->kind == WEFT_COLUMN_TREE) {
        GtkGesture *click = gtk_gesture_click_new();
        g_signal_connect_object(click, "pressed", G_CALLBACK(on_arrow), item, 0);
        gtk_widget_add_controller(weft_cell_widget_arrow(widget), GTK_EVENT_CONTROLLER(click));
    }
    gtk_list_item_set_child(item, widget);
}

static void on_bind(Column *column, GtkListItem *item)
{
    g_hash_table_insert(column->table->bound, item, column);
    fill_item(item, column);
}

static void on_unbind(const Column *column, GtkListItem *item)
{
    g_hash_table_remove(column->table->bound, item);
}

static void add_column(WeftTable *self, uint32_t index)
{
    const WeftColumn *spec = &self->kind->columns[index];
    Column *column = g_memdup2(&(Column){self, index}, sizeof(Column));
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_object_set_data_full(G_OBJECT(factory), "column", column, g_free);
    g_signal_connect_swapped(factory, "setup", G_CALLBACK(on_setup), column);
    g_signal_connect_swapped(factory, "bind", G_CALLBACK(on_bind), column);
    g_signal_connect_swapped(factory, "unbind", G_CALLBACK(on_unbind), column);

    g_autoptr(GObject) widget = G_OBJECT(gtk_column_view_column_new(spec->title, factory));
    g_object_set(widget, "resizable", true, "expand", spec->width == 0, "fixed-width",
                 spec->width > 0 ? spec->width : -1, NULL);
    if (self->kind->is_sortable) {
        g_autoptr(GtkCustomSorter) sorter = gtk_custom_sorter_new(note_sort_column, column, NULL);
        g_object_set(widget, "sorter", sorter, NULL);
    }
    gtk_column_view_append_column(self->view, GTK_COLUMN_VIEW_COLUMN(widget));
}

/* GTK has no call to set the title of a column of numbers over their last digits. */
static void align_titles(WeftTable *self)
{
    GtkWidget *title =
        gtk_widget_get_first_child(gtk_widget_get_first_child(GTK_WIDGET(self->view)));
    for (const WeftColumn *column = self->kind->columns; title && column->title; column++) {
        if (column->kind == WEFT_COLUMN_NUMBER && gtk_widget_get_first_child(title))
            gtk_widget_set_halign(gtk_widget_get_first_child(title), GTK_ALIGN_END);
        title = gtk_widget_get_next_sibling(title);
    }
}

/* The keyboard enters at the selected row, or else the top one. GTK's own choice is a row out of
 * sight, to which it then scrolls. */
static gboolean weft_table_focus(GtkWidget *widget, GtkDirectionType direction)
{
    WeftTable *self = WEFT_TABLE(widget);
    const uint32_t count = weft_table_lines_count(&self->lines);
    uint32_t position = gtk_single_selection_get_selected(self->selection);
    if (position >= count)
        position = top_position(self);
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, self->bound);
    for (void *item;
         !gtk_widget_get_focus_child(widget) && g_hash_table_iter_next(&cells, &item, NULL);) {
        GtkWidget *cell = gtk_widget_get_parent(gtk_list_item_get_child(item));
        if (gtk_list_item_get_position(item) == position)
            return gtk_widget_grab_focus(gtk_widget_get_parent(cell));
    }
    return GTK_WIDGET_CLASS(weft_table_parent_class)->focus(widget, direction);
}

static void weft_table_map(GtkWidget *widget)
{
    GTK_WIDGET_CLASS(weft_table_parent_class)->map(widget);
    /* Links lead nowhere until it is in a view. */
    if (WEFT_TABLE(widget)->kind->link)
        weft_table_refill(WEFT_TABLE(widget));
}

static void weft_table_dispose(GObject *object)
{
    WeftTable *self = WEFT_TABLE(object);
    self->is_changing = true;
    if (self->view) {
        g_signal_handlers_disconnect_by_data(gtk_column_view_get_sorter(self->view), self);
        gtk_column_view_set_model(g_steal_pointer(&self->view), NULL);
    }
    G_OBJECT_CLASS(weft_table_parent_class)->dispose(object);
}

static void weft_table_finalize(GObject *object)
{
    WeftTable *self = WEFT_TABLE(object);
    weft_table_lines_deinit(&self->lines);
    g_hash_table_unref(self->bound);
    G_OBJECT_CLASS(weft_table_parent_class)->finalize(object);
}

static void weft_table_class_init(WeftTableClass *class)
{
    G_OBJECT_CLASS(class)->dispose = weft_table_dispose;
    G_OBJECT_CLASS(class)->finalize = weft_table_finalize;
    GTK_WIDGET_CLASS(class)->focus = weft_table_focus;
    GTK_WIDGET_CLASS(class)->map = weft_table_map;
}

static void weft_table_init(WeftTable *self)
{
    self->bound = g_hash_table_new(NULL, NULL);
    self->model = g_object_new(WEFT_TYPE_ROW_MODEL, NULL);
    self->selection = gtk_single_selection_new(G_LIST_MODEL(self->model));
    g_object_set(self->selection, "autoselect", false, "can-unselect", true, NULL);
    self->view = GTK_COLUMN_VIEW(gtk_column_view_new(GTK_SELECTION_MODEL(self->selection)));
    gtk_column_view_set_reorderable(self->view, false);
    g_signal_connect_swapped(self->selection, "selection-changed", G_CALLBACK(on_selected), self);
    g_signal_connect_swapped(self->view, "activate", G_CALLBACK(on_activate), self);
    g_signal_connect_swapped(gtk_column_view_get_sorter(self->view), "changed",
                             G_CALLBACK(on_sorted), self);
    adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->view,
                                                  "hexpand", true, "vexpand", true, NULL));
}

WeftTable *weft_table_new(const WeftTableKind *kind, void *owner)
{
    WeftTable *self = g_object_new(WEFT_TYPE_TABLE, NULL);
    self->kind = kind;
    self->owner = owner;
    weft_table_lines_init(&self->lines, kind, owner);
    for (uint32_t i = 0; kind->columns[i].title; i++)
        add_column(self, i);
    align_titles(self);
    g_signal_connect_object(adjustment_of(self), "value-changed", G_CALLBACK(on_scrolled), self,
                            G_CONNECT_SWAPPED);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   kind->name, -1);
    return self;
}
