#include "gui/panels/table.h"

#include "analysis/query/profile/units.h"
#include "gui/panels/row_model.h"
#include "gui/widgets/build.h"

#include <string.h>

#define INDENT 12
#define DEEPEST_INDENT 40U
#define NARROWEST_TEXT_CHARS 12

/* GTK keeps a list's height in an int. */
#define MOST_ROWS 60000000U

/* A row at its position in a sorted table or a tree. */
typedef struct {
    uint32_t row;
    uint32_t depth;
} Line;

struct _WeftTable {
    AdwBin parent;
    const WeftTableKind *kind;
    void *owner;
    GtkColumnView *view;
    WeftRowModel *model;
    GtkSingleSelection *selection;
    WeftSlice rows;
    GArray *lines;     /* Line; NULL if positions are the rows in order */
    GHashTable *open;  /* the rows of a tree that are unfolded */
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

void weft_cell_set_duration(WeftCell *cell, int64_t time)
{
    cell->value = time;
    cell->text = g_strdup(weft_format_duration(time).text);
}

void weft_cell_set_count(WeftCell *cell, uint64_t count)
{
    cell->value = (int64_t)count;
    cell->text = g_strdup(weft_format_count(count).text);
}

void weft_cell_set_weight(WeftCell *cell, const WeftProfile *profile, const WeftWeight *weight)
{
    if (weft_weight_is_empty(weight))
        return;
    if (profile->is_timed)
        weft_cell_set_duration(cell, weight->time);
    else
        weft_cell_set_count(cell, weight->samples);
}

static uint32_t count_lines(WeftTable *self)
{
    return self->lines ? self->lines->len : MIN(self->rows.end - self->rows.first, MOST_ROWS);
}

static Line line_at(WeftTable *self, uint32_t position)
{
    if (position >= count_lines(self))
        return (Line){WEFT_NONE, 0};
    return self->lines ? g_array_index(self->lines, Line, position)
                       : (Line){self->rows.first + position, 0};
}

static WeftSlice children_of(WeftTable *self, uint32_t row)
{
    return self->kind->children ? self->kind->children(self->owner, row) : (WeftSlice){0};
}

static bool is_open(WeftTable *self, uint32_t row)
{
    return g_hash_table_contains(self->open, GUINT_TO_POINTER(row));
}

static void fill_item(GtkListItem *item, const Column *column)
{
    WeftTable *self = column->table;
    const Line line = line_at(self, gtk_list_item_get_position(item));
    if (line.row == WEFT_NONE)
        return;
    WeftCell cell = {0};
    self->kind->fill(self->owner, line.row, column->index, &cell);
    GtkWidget *child = gtk_list_item_get_child(item);
    if (GTK_IS_BOX(child)) {
        GtkWidget *arrow = gtk_widget_get_first_child(child);
        const WeftSlice children = children_of(self, line.row);
        const char *icon = is_open(self, line.row) ? "pan-down-symbolic" : "pan-end-symbolic";
        gtk_image_set_from_icon_name(GTK_IMAGE(arrow), children.end > children.first ? icon : NULL);
        gtk_widget_set_margin_start(arrow, (int)MIN(line.depth, DEEPEST_INDENT) * INDENT);
        child = gtk_widget_get_last_child(child);
    }
    if (WEFT_IS_BAR(child))
        weft_bar_set(WEFT_BAR(child), &cell.segments);
    else
        gtk_inscription_set_text(GTK_INSCRIPTION(child), cell.text);
    g_free(cell.text);
}

void weft_table_refill(WeftTable *self)
{
    GHashTableIter cells;
    g_hash_table_iter_init(&cells, self->bound);
    for (void *item, *column; g_hash_table_iter_next(&cells, &item, &column);)
        fill_item(item, column);
}

/* GTK's sorters compare objects, so two stand in for the rows. */
typedef struct {
    GtkSorter *sorter;
    GObject *stand_ins[2];
} Sorting;

static int compare_rows(const void *a, const void *b, void *data)
{
    const Sorting *sorting = data;
    g_object_set_data(sorting->stand_ins[0], "row", (void *)a);
    g_object_set_data(sorting->stand_ins[1], "row", (void *)b);
    return gtk_sorter_compare(sorting->sorter, sorting->stand_ins[0], sorting->stand_ins[1]);
}

/* Numbers start with the largest. */
static int compare_cells(const void *a, const void *b, void *data)
{
    const Column *column = data;
    const WeftTable *self = column->table;
    const void *stand_ins[] = {a, b};
    WeftCell cells[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        const uint32_t *row = g_object_get_data((GObject *)stand_ins[i], "row");
        self->kind->fill(self->owner, *row, column->index, &cells[i]);
    }
    g_autofree char *first = cells[0].text;
    g_autofree char *second = cells[1].text;
    const WeftColumnKind kind = self->kind->columns[column->index].kind;
    if (kind == WEFT_COLUMN_NUMBER || kind == WEFT_COLUMN_BAR)
        return (cells[0].value < cells[1].value) - (cells[0].value > cells[1].value);
    return gtk_ordering_from_cmpfunc(strverscmp(first ? first : "", second ? second : ""));
}

/* It recurses no deeper than a profile's stacks go. */
static void add_lines(WeftTable *self, WeftSlice rows, uint32_t depth, Sorting *sorting)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t row = rows.first; row < rows.end; row++)
        g_array_append_val(order, row);
    if (gtk_sorter_get_order(sorting->sorter) != GTK_SORTER_ORDER_NONE)
        g_array_sort_with_data(order, compare_rows, sorting);
    for (guint i = 0; i < order->len; i++) {
        const Line line = {g_array_index(order, uint32_t, i), depth};
        g_array_append_val(self->lines, line);
        if (is_open(self, line.row))
            add_lines(self, children_of(self, line.row), depth + 1, sorting);
    }
}

static uint32_t position_of(WeftTable *self, uint32_t row)
{
    if (!self->lines)
        return row - self->rows.first < count_lines(self) ? row - self->rows.first : WEFT_NONE;
    for (uint32_t position = 0; position < self->lines->len; position++) {
        if (line_at(self, position).row == row)
            return position;
    }
    return WEFT_NONE;
}

static void select_quietly(WeftTable *self, uint32_t row)
{
    self->is_changing = true;
    weft_row_model_set_count(self->model, count_lines(self));
    gtk_single_selection_set_selected(self->selection, position_of(self, row));
    self->is_changing = false;
}

static void arrange(WeftTable *self, uint32_t selected)
{
    if (self->lines) {
        g_autoptr(GObject) first = g_object_new(G_TYPE_OBJECT, NULL);
        g_autoptr(GObject) second = g_object_new(G_TYPE_OBJECT, NULL);
        g_array_set_size(self->lines, 0);
        add_lines(self, self->rows, 0,
                  &(Sorting){gtk_column_view_get_sorter(self->view), {first, second}});
    }
    select_quietly(self, selected);
    weft_table_refill(self);
}

static void rearrange(WeftTable *self)
{
    arrange(self, weft_table_selected(self));
}

static GtkAdjustment *adjustment_of(WeftTable *self)
{
    return gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view));
}

static void on_scrolled(WeftTable *self)
{
    GtkAdjustment *scroll = self->view ? adjustment_of(self) : NULL;
    if (scroll && self->kind->scroll && count_lines(self) > 0)
        self->kind->scroll(self->owner,
                           (uint32_t)(count_lines(self) * gtk_adjustment_get_value(scroll) /
                                      MAX(gtk_adjustment_get_upper(scroll), 1)));
}

void weft_table_show(WeftTable *self, WeftSlice rows)
{
    self->rows = rows;
    g_hash_table_remove_all(self->open);
    arrange(self, WEFT_NONE);
    if (self->kind->scroll)
        gtk_adjustment_set_value(adjustment_of(self), 0);
    on_scrolled(self);
}

void weft_table_open(WeftTable *self, uint32_t row)
{
    g_hash_table_add(self->open, GUINT_TO_POINTER(row));
    rearrange(self);
}

static void toggle(WeftTable *self, uint32_t position)
{
    const uint32_t row = line_at(self, position).row;
    if (g_hash_table_remove(self->open, GUINT_TO_POINTER(row)))
        rearrange(self);
    else if (row != WEFT_NONE)
        weft_table_open(self, row);
}

uint32_t weft_table_selected(WeftTable *self)
{
    return line_at(self, gtk_single_selection_get_selected(self->selection)).row;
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
    if (position >= count_lines(self))
        return G_SOURCE_REMOVE;
    const double row_height = gtk_adjustment_get_upper(scroll) / count_lines(self);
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
        self->kind->activate(self->owner, line_at(self, position).row);
}

static void on_arrow(GtkGesture *gesture, int presses G_GNUC_UNUSED, double x G_GNUC_UNUSED,
                     double y G_GNUC_UNUSED, GtkListItem *item)
{
    GtkWidget *table = gtk_widget_get_ancestor(gtk_list_item_get_child(item), WEFT_TYPE_TABLE);
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
    toggle(WEFT_TABLE(table), gtk_list_item_get_position(item));
}

static gboolean on_tooltip(GtkInscription *text, int x G_GNUC_UNUSED, int y G_GNUC_UNUSED,
                           gboolean is_keyboard G_GNUC_UNUSED, GtkTooltip *tooltip)
{
    const char *whole = gtk_inscription_get_text(text);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(text), whole);
    int width = 0;
    pango_layout_get_pixel_size(layout, &width, NULL);
    gtk_tooltip_set_text(tooltip, whole);
    return width > gtk_widget_get_width(GTK_WIDGET(text));
}

static void on_setup(const Column *column, GtkListItem *item)
{
    const WeftColumn *spec = &column->table->kind->columns[column->index];
    if (spec->kind == WEFT_COLUMN_BAR) {
        gtk_list_item_set_child(item, weft_bar_new(&(WeftSegments){0}));
        return;
    }
    GtkWidget *child = g_object_new(
        GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, "xalign",
        spec->kind == WEFT_COLUMN_NUMBER ? 1.0 : 0.0, "min-chars",
        spec->width ? 1 : NARROWEST_TEXT_CHARS, "hexpand", true, "has-tooltip", true, NULL);
    g_signal_connect(child, "query-tooltip", G_CALLBACK(on_tooltip), NULL);
    gtk_widget_add_css_class(child, spec->kind == WEFT_COLUMN_CODE ? "monospace" : "numeric");
    if (spec->kind == WEFT_COLUMN_TREE) {
        GtkWidget *arrow = gtk_image_new();
        GtkGesture *click = gtk_gesture_click_new();
        g_signal_connect_object(click, "pressed", G_CALLBACK(on_arrow), item, 0);
        gtk_widget_add_controller(arrow, GTK_EVENT_CONTROLLER(click));
        child = weft_build_row(2, arrow, child, NULL);
    }
    gtk_list_item_set_child(item, child);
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
        g_autoptr(GtkCustomSorter) sorter = gtk_custom_sorter_new(compare_cells, column, NULL);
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
    g_clear_pointer(&self->lines, g_array_unref);
    g_hash_table_unref(self->open);
    g_hash_table_unref(self->bound);
    G_OBJECT_CLASS(weft_table_parent_class)->finalize(object);
}

static void weft_table_class_init(WeftTableClass *class)
{
    G_OBJECT_CLASS(class)->dispose = weft_table_dispose;
    G_OBJECT_CLASS(class)->finalize = weft_table_finalize;
}

static void weft_table_init(WeftTable *self)
{
    self->open = g_hash_table_new(NULL, NULL);
    self->bound = g_hash_table_new(NULL, NULL);
    self->model = g_object_new(WEFT_TYPE_ROW_MODEL, NULL);
    self->selection = gtk_single_selection_new(G_LIST_MODEL(self->model));
    g_object_set(self->selection, "autoselect", false, "can-unselect", true, NULL);
    self->view = GTK_COLUMN_VIEW(gtk_column_view_new(GTK_SELECTION_MODEL(self->selection)));
    gtk_column_view_set_reorderable(self->view, false);
    g_signal_connect_swapped(self->selection, "selection-changed", G_CALLBACK(on_selected), self);
    g_signal_connect_swapped(self->view, "activate", G_CALLBACK(on_activate), self);
    g_signal_connect_swapped(gtk_column_view_get_sorter(self->view), "changed",
                             G_CALLBACK(rearrange), self);
    adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->view,
                                                  "hexpand", true, "vexpand", true, NULL));
}

WeftTable *weft_table_new(const WeftTableKind *kind, void *owner)
{
    WeftTable *self = g_object_new(WEFT_TYPE_TABLE, NULL);
    self->kind = kind;
    self->owner = owner;
    if (kind->is_sortable || kind->children)
        self->lines = g_array_new(false, false, sizeof(Line));
    for (uint32_t i = 0; kind->columns[i].title; i++)
        add_column(self, i);
    align_titles(self);
    g_signal_connect_object(adjustment_of(self), "value-changed", G_CALLBACK(on_scrolled), self,
                            G_CONNECT_SWAPPED);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->view), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   kind->name, -1);
    return self;
}
