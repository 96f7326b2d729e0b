#include "gui/timeline/band.h"

#include <string.h>

#define OPAQUE 0xff000000U
#define SUBPIXELS 256U
#define HATCH_PERIOD 6U
#define FADING 0.82

WeftBand weft_band_begin(const WeftScene *scene, int height)
{
    WeftBand band = {scene, NULL, scene->column_count, (uint32_t)(height * scene->scale)};
    band.pixels = g_new(uint32_t, (size_t)band.width * band.height);
    weft_band_fill(&band, (WeftSlice){0, band.width}, (WeftSlice){0, 1}, scene->painter.background);
    for (size_t row = 1; row < band.height; row++)
        memcpy(band.pixels + row * band.width, band.pixels, band.width * sizeof(uint32_t));
    return band;
}

void weft_band_fill(WeftBand *band, WeftSlice columns, WeftSlice rows, WeftColor color)
{
    for (size_t row = rows.first; row < rows.end; row++) {
        uint32_t *line = band->pixels + row * band->width;
        for (uint32_t column = columns.first; column < columns.end; column++)
            line[column] = color | OPAQUE;
    }
}

/* Spreads the three channels apart, so that one multiplication weighs them all. */
static uint64_t spread(WeftColor color)
{
    return (uint64_t)(color & 0xff0000) << 16 | (color & 0xff00) << 8 | (color & 0xff);
}

static uint32_t gather(uint64_t blend)
{
    return (uint32_t)((blend >> 24 & 0xff0000) | (blend >> 16 & 0xff00) | (blend >> 8 & 0xff)) |
           OPAQUE;
}

static void hatch(WeftBand *band, uint32_t column, WeftSlice rows)
{
    const uint32_t scale = (uint32_t)band->scene->scale;
    for (size_t row = rows.first; row < rows.end; row++) {
        if ((row + column) / scale % HATCH_PERIOD != 0)
            band->pixels[row * band->width + column] = band->scene->painter.shade | OPAQUE;
    }
}

void weft_band_pile(WeftBand *band, uint32_t column, WeftSlice rows, const WeftLayer *layers,
                    uint32_t count)
{
    const size_t stride = band->width;
    uint32_t *const pixels = band->pixels + column;
    const uint32_t full = (rows.end - rows.first) * SUBPIXELS;
    uint32_t level = 0; /* in subpixels, from the bottom */
    uint64_t blend = 0; /* of the pixel that `level` is inside */
    float piled = 0;
    for (uint32_t i = 0; i < count; i++) {
        piled += layers[i].share;
        const uint32_t top = MIN((uint32_t)(piled * (float)full + 0.9F), full);
        const uint32_t color = layers[i].color | OPAQUE;
        const WeftSlice whole = {rows.end - top / SUBPIXELS, rows.end - level / SUBPIXELS};
        if (whole.first < whole.end) {
            blend += spread(color) * (SUBPIXELS - level % SUBPIXELS);
            pixels[(whole.end - 1) * stride] = gather(blend);
            for (size_t row = whole.first; row + 1 < whole.end; row++)
                pixels[row * stride] = color;
            if (layers[i].color & WEFT_HATCHED)
                hatch(band, column, whole);
            blend = spread(color) * (top % SUBPIXELS);
        } else {
            blend += spread(color) * (top - level);
        }
        level = top;
    }
    if (level % SUBPIXELS != 0) {
        uint32_t *pixel = &pixels[(rows.end - 1 - level / SUBPIXELS) * stride];
        *pixel = gather(blend + spread(*pixel) * (SUBPIXELS - level % SUBPIXELS));
    }
}

static void repeat_empty_columns(WeftBand *band)
{
    for (size_t row = 0; row < band->height; row++) {
        uint32_t *line = band->pixels + row * band->width;
        for (uint32_t column = 1; column < band->width; column++) {
            if (weft_scene_column_is_empty(band->scene, column))
                line[column] = line[column - 1];
        }
    }
}

void weft_band_finish(WeftBand *band, double y)
{
    const WeftScene *scene = band->scene;
    if (weft_range_length(scene->axis.range) < band->width)
        repeat_empty_columns(band);
    const size_t stride = band->width * sizeof(uint32_t);
    g_autoptr(GBytes) bytes =
        g_bytes_new_take(g_steal_pointer(&band->pixels), stride * band->height);
    g_autoptr(GdkTexture) texture = gdk_memory_texture_new((int)band->width, (int)band->height,
                                                           GDK_MEMORY_DEFAULT, bytes, stride);
    const graphene_rect_t rect =
        weft_box_to_rect((WeftBox){0, y, scene->axis.width, (double)band->height / scene->scale});
    gtk_snapshot_append_texture(scene->painter.snapshot, texture, &rect);
}

WeftColor weft_band_fade(const WeftScene *scene, WeftColor color)
{
    return weft_color_mix(color, scene->painter.background, FADING) | (color & WEFT_HATCHED);
}
