#include "gui/panels/table/cell.h"

#include "analysis/model/index/search.h"
#include "analysis/query/profile/units.h"
#include "gui/widgets/build.h"

#include <string.h>

#define INDENT 12
#define DEEPEST_INDENT 40U
#define NARROWEST_TEXT_CHARS 12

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

int weft_cell_compare(WeftColumnKind kind, const WeftCell *a, const WeftCell *b)
{
    if (kind == WEFT_COLUMN_NUMBER || kind == WEFT_COLUMN_BAR)
        return WEFT_COMPARE(b->value, a->value);
    return strverscmp(a->text ? a->text : "", b->text ? b->text : "");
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

GtkWidget *weft_cell_widget_new(const WeftColumn *column)
{
    if (column->kind == WEFT_COLUMN_BAR)
        return weft_bar_new(&(WeftSegments){0});
    GtkWidget *text = g_object_new(
        GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, "xalign",
        column->kind == WEFT_COLUMN_NUMBER ? 1.0 : 0.0, "min-chars",
        column->width ? 1 : NARROWEST_TEXT_CHARS, "hexpand", true, "has-tooltip", true, NULL);
    g_signal_connect(text, "query-tooltip", G_CALLBACK(on_tooltip), NULL);
    gtk_widget_add_css_class(text, column->kind == WEFT_COLUMN_CODE ? "monospace" : "numeric");
    return column->kind == WEFT_COLUMN_TREE ? weft_build_row(2, gtk_image_new(), text, NULL) : text;
}

void weft_cell_widget_fill(GtkWidget *widget, const WeftCell *cell)
{
    if (GTK_IS_BOX(widget))
        widget = gtk_widget_get_last_child(widget);
    if (WEFT_IS_BAR(widget))
        weft_bar_set(WEFT_BAR(widget), &cell->segments);
    else
        gtk_inscription_set_text(GTK_INSCRIPTION(widget), cell->text);
}

GtkWidget *weft_cell_widget_arrow(GtkWidget *widget)
{
    return gtk_widget_get_first_child(widget);
}

void weft_cell_widget_set_branch(GtkWidget *widget, uint32_t depth, const char *icon)
{
    GtkWidget *arrow = weft_cell_widget_arrow(widget);
    gtk_image_set_from_icon_name(GTK_IMAGE(arrow), icon);
    gtk_widget_set_margin_start(arrow, (int)MIN(depth, DEEPEST_INDENT) * INDENT);
}
