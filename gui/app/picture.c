#include "gui/app/picture.h"

#include "format/file/output.h"
#include "gui/app/window.h"
#include "gui/widgets/painter.h"

#include <cairo-svg.h>

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
}

static void draw_as_image(GskRenderNode *node, const graphene_rect_t *bounds, cairo_t *cairo)
{
    enum {
        SCALE = 2
    };
    graphene_rect_t box;
    graphene_rect_round_extents(bounds, &box);
    cairo_surface_t *image = cairo_image_surface_create(
        CAIRO_FORMAT_ARGB32, SCALE * (int)box.size.width, SCALE * (int)box.size.height);
    cairo_t *inner = cairo_create(image);
    cairo_scale(inner, SCALE, SCALE);
    cairo_translate(inner, -box.origin.x, -box.origin.y);
    gsk_render_node_draw(node, inner);
    cairo_destroy(inner);
    cairo_translate(cairo, box.origin.x, box.origin.y);
    cairo_scale(cairo, 1.0 / SCALE, 1.0 / SCALE);
    cairo_set_source_surface(cairo, image, 0, 0);
    cairo_paint(cairo);
    cairo_surface_destroy(image);
}

/* One border or shadow that SVG cannot express makes Cairo turn the whole picture into a bitmap, so
 * such nodes become small images of their own. */
static void draw_node(GskRenderNode *node, cairo_t *cairo)
{
    const GskRenderNodeType type = gsk_render_node_get_node_type(node);
    graphene_rect_t bounds;
    gsk_render_node_get_bounds(node, &bounds);
    cairo_save(cairo);
    if (type == GSK_CONTAINER_NODE) {
        for (unsigned i = 0; i < gsk_container_node_get_n_children(node); i++)
            draw_node(gsk_container_node_get_child(node, i), cairo);
    } else if (type == GSK_TRANSFORM_NODE &&
               gsk_transform_get_category(gsk_transform_node_get_transform(node)) >=
                   GSK_TRANSFORM_CATEGORY_2D_TRANSLATE) {
        float x = 0;
        float y = 0;
        gsk_transform_to_translate(gsk_transform_node_get_transform(node), &x, &y);
        cairo_translate(cairo, x, y);
        draw_node(gsk_transform_node_get_child(node), cairo);
    } else if (type == GSK_CLIP_NODE) {
        cairo_rectangle(cairo, bounds.origin.x, bounds.origin.y, bounds.size.width,
                        bounds.size.height);
        cairo_clip(cairo);
        draw_node(gsk_clip_node_get_child(node), cairo);
    } else if (type == GSK_OPACITY_NODE) {
        cairo_push_group(cairo);
        draw_node(gsk_opacity_node_get_child(node), cairo);
        cairo_pop_group_to_source(cairo);
        cairo_paint_with_alpha(cairo, gsk_opacity_node_get_opacity(node));
    } else if (type == GSK_COLOR_NODE || type == GSK_TEXT_NODE || type == GSK_TEXTURE_NODE ||
               type == GSK_CAIRO_NODE) {
        gsk_render_node_draw(node, cairo);
    } else {
        draw_as_image(node, &bounds, cairo);
    }
    cairo_restore(cairo);
}

static void draw(GtkWidget *widget, cairo_surface_t *surface)
{
    const double width = gtk_widget_get_allocated_width(widget);
    const double height = gtk_widget_get_allocated_height(widget);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    const WeftPainter painter = weft_painter_begin(widget, snapshot);
    weft_paint_box(&painter, (WeftBox){0, 0, width, height}, painter.background, 1);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        gtk_widget_snapshot_child(widget, child, snapshot);

    GskRenderNode *node = gtk_snapshot_free_to_node(snapshot);
    cairo_t *cairo = cairo_create(surface);
    if (cairo_surface_get_type(surface) == CAIRO_SURFACE_TYPE_SVG)
        draw_node(node, cairo);
    else
        gsk_render_node_draw(node, cairo);
    cairo_destroy(cairo);
    gsk_render_node_unref(node);
}

bool weft_picture_save(GtkWidget *widget, const char *path, GError **error)
{
    const int width = gtk_widget_get_allocated_width(widget);
    const int height = gtk_widget_get_allocated_height(widget);
    const int scale = gtk_widget_get_scale_factor(widget);
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    cairo_surface_t *surface = NULL;
    cairo_status_t status = CAIRO_STATUS_SUCCESS;
    if (g_str_has_suffix(lower, ".svg")) {
        surface = cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height);
        draw(widget, surface);
        cairo_surface_finish(surface);
        status = cairo_surface_status(surface);
    } else {
        surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale);
        cairo_surface_set_device_scale(surface, scale, scale);
        draw(widget, surface);
        status = cairo_surface_write_to_png_stream(surface, append_bytes, bytes);
    }
    cairo_surface_destroy(surface);
    if (status != CAIRO_STATUS_SUCCESS) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "Cannot draw the picture: %s.",
                    cairo_status_to_string(status));
        return false;
    }
    return weft_file_save(
        path, bytes->data, bytes->len,
        weft_main_window_is_private(WEFT_MAIN_WINDOW(gtk_widget_get_root(widget))), error);
}
