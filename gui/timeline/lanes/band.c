#include "gui/timeline/lanes/band.h"

#include <string.h>

#define OPAQUE 0xff000000U
#define SUBPIXELS 256U
#define HATCH_PERIOD 6U
#define FADING 0.76

/* Rows are padded to a multiple of this many pixels, so that loops over them are vectorised. */
#define ROW_STEP 8U

WeftBand weft_band_begin(const WeftScene *scene, int height)
{
    WeftBand band = {
        .scene = scene,
        .stride = (size_t)(scene->column_count + ROW_STEP - 1) / ROW_STEP * ROW_STEP,
        .height = (uint32_t)(height * scene->scale),
    };
    band.pixels = g_new0(uint32_t, band.stride * band.height);
    return band;
}

void weft_band_fill(WeftBand *band, WeftSlice columns, WeftSlice rows, WeftColor color)
{
    if (rows.first >= rows.end)
        return;
    const uint32_t width = columns.end - columns.first;
    uint32_t *const top = band->pixels + rows.first * band->stride + columns.first;
    uint32_t *const bottom = top + (rows.end - rows.first - 1) * band->stride;
    for (uint32_t i = 0; i < width; i++)
        bottom[i] = color | OPAQUE;
    for (uint32_t *line = top; line < bottom; line += band->stride) {
        if (width == 1)
            *line = 0;
        else
            memset(line, 0, width * sizeof *line);
    }
    const uint32_t background = band->scene->painter.background | OPAQUE;
    for (uint32_t i = 0; rows.first > 0 && i < width; i++) {
        uint32_t *above = top + i - band->stride;
        *above = *above ? *above : background;
    }
}

/* Spreads the three channels apart, so that one multiplication weighs them all. */
static uint64_t spread(WeftColor color)
{
    return (uint64_t)(color & 0xff00) << 24 | (color & 0xff00ff);
}

static uint32_t gather(uint64_t blend)
{
    return (uint32_t)((blend >> 8 & 0xff00ff) | (blend >> 32 & 0xff00)) | OPAQUE;
}

static void hatch(WeftBand *band, uint32_t column, WeftSlice rows, WeftColor color)
{
    const uint32_t scale = (uint32_t)band->scene->scale;
    for (size_t row = rows.first; row < rows.end; row++) {
        const bool is_stripe = (row + column) / scale % HATCH_PERIOD == 0;
        band->pixels[row * band->stride + column] =
            (is_stripe ? color : band->scene->painter.shade) | OPAQUE;
    }
}

/* One column of a band while layers are added to it. */
typedef struct {
    uint32_t *top;
    size_t stride;
    uint32_t rows;
    uint32_t pixel; /* in which the newest layer starts, counted from the bottom */
    uint64_t blend; /* of that pixel, if the layer fills the rest of it */
    uint64_t color; /* of the newest layer, spread */
} Pile;

/* `level` is in subpixels from the bottom, and inside the pile. */
static inline void start_layer(Pile *pile, uint32_t level, WeftColor color)
{
    const uint32_t pixel = level / SUBPIXELS;
    const uint32_t row = pile->rows - 1 - pixel;
    const uint64_t under = pixel == pile->pixel ? pile->blend : pile->color * SUBPIXELS;
    pile->blend = under + (spread(color) - pile->color) * (SUBPIXELS - level % SUBPIXELS);
    pile->pixel = pixel;
    pile->color = spread(color);
    pile->top[(row - (row > 0)) * pile->stride] = color | OPAQUE;
    pile->top[row * pile->stride] = gather(pile->blend);
}

void weft_band_pile(WeftBand *band, uint32_t column, uint32_t rows, const WeftLayer *layers,
                    uint32_t count)
{
    Pile pile = {band->pixels + column, band->stride, rows, 0, 0, 0};
    const uint32_t full = rows * SUBPIXELS;
    uint32_t level = 0;
    float piled = 0;
    for (const WeftLayer *layer = layers; layer < layers + count && level < full; layer++) {
        if (layer->share <= 0)
            continue;
        start_layer(&pile, level, layer->color);
        piled += layer->share;
        const uint32_t top = MIN((uint32_t)(piled * (float)full + 0.9F), full);
        if (layer->color & WEFT_HATCHED)
            hatch(band, column, (WeftSlice){rows - top / SUBPIXELS, rows - level / SUBPIXELS},
                  layer->color);
        level = top;
    }
    if (level < full)
        start_layer(&pile, level, band->scene->painter.background);
}

static void inherit_row(uint32_t *restrict line, const uint32_t *restrict below, size_t width)
{
    for (size_t first = 0; first < width; first += ROW_STEP) {
        for (size_t i = 0; i < ROW_STEP; i++)
            line[first + i] |= below[first + i] & -(uint32_t)(line[first + i] == 0);
    }
}

static void resolve_pixels(WeftBand *band)
{
    uint32_t *line = band->pixels + (band->height - 1) * band->stride;
    const uint32_t background = band->scene->painter.background | OPAQUE;
    for (size_t i = 0; i < band->stride; i++)
        line[i] = line[i] ? line[i] : background;
    for (; line > band->pixels; line -= band->stride)
        inherit_row(line - band->stride, line, band->stride);
}

static void repeat_empty_columns(WeftBand *band)
{
    const WeftScene *scene = band->scene;
    for (WeftSlice run = {0}; run.end < scene->column_count; run.first = run.end) {
        do
            run.end++;
        while (run.end < scene->column_count && weft_scene_column_is_empty(scene, run.end));
        for (size_t row = 0; row < band->height; row++) {
            uint32_t *line = band->pixels + row * band->stride;
            for (uint32_t column = run.first + 1; column < run.end; column++)
                line[column] = line[run.first];
        }
    }
}

void weft_band_finish(WeftBand *band)
{
    if (weft_range_length(band->scene->axis.range) < band->scene->column_count)
        repeat_empty_columns(band);
    resolve_pixels(band);
}

void weft_band_paint(WeftBand *band, double y)
{
    const WeftScene *scene = band->scene;
    const size_t row_size = band->stride * sizeof(uint32_t);
    g_autoptr(GBytes) bytes =
        g_bytes_new_take(g_steal_pointer(&band->pixels), row_size * band->height);
    g_autoptr(GdkTexture) texture = gdk_memory_texture_new(
        (int)scene->column_count, (int)band->height, GDK_MEMORY_DEFAULT, bytes, row_size);
    const graphene_rect_t rect =
        weft_box_to_rect((WeftBox){0, y, scene->axis.width, (double)band->height / scene->scale});
    gtk_snapshot_append_texture(scene->painter.snapshot, texture, &rect);
}

WeftColor weft_band_fade(const WeftScene *scene, WeftColor color)
{
    return weft_color_mix(color, scene->painter.veil, FADING) | (color & WEFT_HATCHED);
}
