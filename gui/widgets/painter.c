#include "gui/widgets/painter.h"

#include <math.h>

/* Shaping text costs far more than drawing it, so layouts are kept. Shortened ones come in steps of
 * width, which lets them be reused while the view zooms. */
#define MOST_LAYOUTS 4096
#define WIDTH_STEP 12

#define TEXT_SCALE 0.88
#define SMALL_TEXT_SCALE 0.78
#define PILL_RADIUS 4

WeftTheme weft_theme_current(void)
{
    return adw_style_manager_get_dark(adw_style_manager_get_default()) ? WEFT_THEME_DARK
                                                                       : WEFT_THEME_LIGHT;
}

GdkRGBA weft_color_to_rgba(WeftColor color, double alpha)
{
    return (GdkRGBA){(float)(color >> 16 & 0xff) / 255, (float)(color >> 8 & 0xff) / 255,
                     (float)(color & 0xff) / 255, (float)alpha};
}

graphene_rect_t weft_box_to_rect(WeftBox box)
{
    return GRAPHENE_RECT_INIT((float)box.x, (float)box.y, (float)box.width, (float)box.height);
}

void weft_painter_follow_style(GtkWidget *widget)
{
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(gtk_widget_queue_draw), widget, G_CONNECT_SWAPPED);
}

WeftPainter weft_painter_begin(GtkWidget *widget, GtkSnapshot *snapshot)
{
    static const WeftPainter styles[WEFT_THEME_COUNT] = {
        {NULL, NULL, WEFT_THEME_LIGHT, 0xffffff, 0x2e2e32, 0x6b6b72, 0xdfdfe2, 0xf4f4f5, 0x1c71d8,
         0xffffff, 0x6b6b72},
        {NULL, NULL, WEFT_THEME_DARK, 0x1e1e1e, 0xf2f2f2, 0xa4a4aa, 0x3a3a3d, 0x2a2a2c, 0x78aeed,
         0x45464b, 0xd0d0d5},
    };
    WeftPainter painter = styles[weft_theme_current()];
    painter.widget = widget;
    painter.snapshot = snapshot;
    return painter;
}

void weft_paint_box(const WeftPainter *painter, WeftBox box, WeftColor color, double alpha)
{
    if (box.width <= 0 || box.height <= 0)
        return;
    const GdkRGBA rgba = weft_color_to_rgba(color, alpha);
    const graphene_rect_t rect = weft_box_to_rect(box);
    gtk_snapshot_append_color(painter->snapshot, &rgba, &rect);
}

void weft_paint_pill(const WeftPainter *painter, WeftBox box, WeftColor color, double alpha)
{
    const graphene_rect_t rect = weft_box_to_rect(box);
    GskRoundedRect rounded;
    gsk_rounded_rect_init_from_rect(&rounded, &rect, PILL_RADIUS);
    gtk_snapshot_push_rounded_clip(painter->snapshot, gsk_rounded_rect_normalize(&rounded));
    weft_paint_box(painter, box, color, alpha);
    gtk_snapshot_pop(painter->snapshot);
}

void weft_paint_outline(const WeftPainter *painter, WeftBox box, WeftColor color, double thickness)
{
    const WeftBox sides[] = {
        {box.x, box.y, box.width, thickness},
        {box.x, box.y + box.height - thickness, box.width, thickness},
        {box.x, box.y, thickness, box.height},
        {box.x + box.width - thickness, box.y, thickness, box.height},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        weft_paint_box(painter, sides[i], color, 1);
}

void weft_paint_clip(const WeftPainter *painter, WeftBox box)
{
    const graphene_rect_t rect = weft_box_to_rect(box);
    gtk_snapshot_push_clip(painter->snapshot, &rect);
}

static GHashTable *layouts_of(GtkWidget *widget)
{
    GHashTable *layouts = g_object_get_data(G_OBJECT(widget), "layouts");
    if (!layouts || g_hash_table_size(layouts) > MOST_LAYOUTS) {
        layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
        g_object_set_data_full(G_OBJECT(widget), "layouts", layouts,
                               (GDestroyNotify)g_hash_table_unref);
    }
    return layouts;
}

/* A width of -1 leaves the text whole. The layout lasts until the next call. */
static PangoLayout *lay_out(GtkWidget *widget, const char *text, WeftTextStyle style, int width)
{
    style &= WEFT_TEXT_BOLD | WEFT_TEXT_SMALL;
    GHashTable *layouts = layouts_of(widget);
    g_autofree char *key = g_strdup_printf("%u %d %s", style, width, text);
    PangoLayout *layout = g_hash_table_lookup(layouts, key);
    if (layout)
        return layout;

    layout = gtk_widget_create_pango_layout(widget, text);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    pango_attr_list_insert(
        attributes, pango_attr_scale_new(style & WEFT_TEXT_SMALL ? SMALL_TEXT_SCALE : TEXT_SCALE));
    if (style & WEFT_TEXT_BOLD)
        pango_attr_list_insert(attributes, pango_attr_weight_new(PANGO_WEIGHT_BOLD));
    pango_layout_set_attributes(layout, attributes);
    if (width >= 0) {
        pango_layout_set_width(layout, width * PANGO_SCALE);
        pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
        pango_layout_set_auto_dir(layout, false);
    }
    g_hash_table_insert(layouts, g_steal_pointer(&key), layout);
    return layout;
}

double weft_text_width(const WeftPainter *painter, const char *text, WeftTextStyle style)
{
    int width = 0;
    pango_layout_get_pixel_size(lay_out(painter->widget, text, style, -1), &width, NULL);
    return width;
}

double weft_paint_text(const WeftPainter *painter, WeftBox box, const char *text,
                       WeftTextStyle style, WeftColor color)
{
    PangoLayout *layout = lay_out(painter->widget, text, style, -1);
    int width = 0;
    int height = 0;
    pango_layout_get_pixel_size(layout, &width, &height);
    if (width > box.width) {
        if (box.width < 2 * WIDTH_STEP)
            return 0;
        layout = lay_out(painter->widget, text, style, (int)box.width / WIDTH_STEP * WIDTH_STEP);
        pango_layout_get_pixel_size(layout, &width, &height);
    }

    const double alignment = style & WEFT_TEXT_RIGHT ? 1 : style & WEFT_TEXT_CENTERED ? 0.5 : 0;
    const graphene_point_t corner = {(float)round(box.x + (box.width - width) * alignment),
                                     (float)round(box.y + (box.height - height) / 2)};
    const GdkRGBA rgba = weft_color_to_rgba(color, 1);
    gtk_snapshot_save(painter->snapshot);
    gtk_snapshot_translate(painter->snapshot, &corner);
    gtk_snapshot_append_layout(painter->snapshot, layout, &rgba);
    gtk_snapshot_restore(painter->snapshot);
    return width;
}
