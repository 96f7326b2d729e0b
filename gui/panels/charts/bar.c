#include "gui/panels/charts/bar.h"

#include "gui/widgets/painter.h"

#define HEIGHT 11

struct _WeftBar {
    GtkWidget parent;
    WeftSegments segments;
};

G_DEFINE_FINAL_TYPE(WeftBar, weft_bar, GTK_TYPE_WIDGET)

static void add(WeftSegments *segments, WeftColor light, WeftColor dark, int64_t part,
                int64_t whole)
{
    if (part > 0 && whole > 0)
        segments->items[segments->count++] =
            (WeftSegment){{light, dark}, (double)part / (double)whole};
}

void weft_segments_add_category(WeftSegments *segments, WeftCategory category, int64_t part,
                                int64_t whole)
{
    add(segments, weft_category_color(category, WEFT_THEME_LIGHT),
        weft_category_color(category, WEFT_THEME_DARK), part, whole);
}

void weft_segments_add_shares(WeftSegments *segments, const WeftShares *shares, int64_t whole)
{
    WeftCategoryShare parts[WEFT_CATEGORY_COUNT];
    for (uint32_t i = 0, count = weft_categories_split(shares, parts); i < count; i++)
        weft_segments_add_category(segments, parts[i].category, parts[i].time, whole);
}

void weft_segments_add_weight(WeftSegments *segments, const WeftWeight *weight, int64_t whole)
{
    enum {
        SKY_BLUE = 3
    };
    weft_segments_add_category(segments, WEFT_CATEGORY_RUNNING, weight->time - weight->waiting,
                               whole);
    add(segments, weft_color_of_series(SKY_BLUE, WEFT_THEME_LIGHT),
        weft_color_of_series(SKY_BLUE, WEFT_THEME_DARK), weight->waiting, whole);
}

static void weft_bar_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const WeftSegments *segments = &WEFT_BAR(widget)->segments;
    const WeftPainter painter = weft_painter_begin(widget, snapshot);
    const double width = gtk_widget_get_width(widget);
    WeftBox box = {0, 0, 0, HEIGHT};
    for (uint32_t i = 0; i < segments->count; i++) {
        box.x += box.width;
        box.width = MIN(segments->items[i].share * width, width - box.x);
        weft_paint_box(&painter, box, segments->items[i].color[painter.theme], 1);
    }
}

static void weft_bar_class_init(WeftBarClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = weft_bar_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_PRESENTATION);
}

static void weft_bar_init(WeftBar *self)
{
    gtk_widget_set_size_request(GTK_WIDGET(self), HEIGHT, HEIGHT);
    gtk_widget_set_valign(GTK_WIDGET(self), GTK_ALIGN_CENTER);
    weft_painter_follow_style(GTK_WIDGET(self));
}

GtkWidget *weft_bar_new(const WeftSegments *segments)
{
    WeftBar *self = g_object_new(WEFT_TYPE_BAR, NULL);
    self->segments = *segments;
    return GTK_WIDGET(self);
}

void weft_bar_set(WeftBar *self, const WeftSegments *segments)
{
    self->segments = *segments;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}
