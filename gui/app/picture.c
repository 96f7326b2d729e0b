#include "gui/app/picture.h"

#include "gui/widgets/painter.h"

#include <cairo-svg.h>

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned length)
{
    g_byte_array_append(bytes, data, length);
    return CAIRO_STATUS_SUCCESS;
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
    return g_file_set_contents(path, (const char *)bytes->data, bytes->len, error);
}
