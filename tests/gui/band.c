/* The pixels of a band, against the area that each layer covers of each of them. */
#include "gui/timeline/lanes/band.h"

#define COLUMNS 301
#define PILE_ROWS 13
#define BAND_ROWS 17
#define MOST_LAYERS 6
#define BACKGROUND 0xfafbfcU

static double cover(double bottom, double top, uint32_t pixel)
{
    return MAX(MIN(top, pixel + 1) - MAX(bottom, pixel), 0);
}

/* `pixel` counts from the bottom of the pile. */
static double expected_channel(const WeftLayer *layers, uint32_t pixel, unsigned shift)
{
    double level = 0;
    double sum = 0;
    for (const WeftLayer *layer = layers; layer < layers + MOST_LAYERS; layer++) {
        const double top = level + (double)layer->share * PILE_ROWS;
        sum += cover(level, top, pixel) * (layer->color >> shift & 0xff);
        level = top;
    }
    return sum + cover(level, PILE_ROWS, pixel) * (BACKGROUND >> shift & 0xff);
}

/* Some layers are absent, some far thinner than a pixel, and some fill what is left. */
static void choose_layers(GRand *random, WeftLayer *layers)
{
    double left = 1;
    for (int i = 0; i < MOST_LAYERS; i++) {
        const double parts[] = {0, 0.01, g_rand_double(random), g_rand_double(random) / 4, 1};
        const double share = left * parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))];
        layers[i] = (WeftLayer){g_rand_int(random) & 0xffffff, (float)share};
        left -= share;
    }
}

static void test_piles(void)
{
    int64_t edges[COLUMNS + 1];
    for (int i = 0; i <= COLUMNS; i++)
        edges[i] = i;
    const WeftScene scene = {
        .painter.background = BACKGROUND,
        .axis.range = {0, COLUMNS},
        .scale = 1,
        .column_count = COLUMNS,
        .edges = edges,
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    WeftLayer layers[COLUMNS][MOST_LAYERS];
    WeftBand band = weft_band_begin(&scene, BAND_ROWS);
    for (uint32_t column = 0; column < COLUMNS; column++) {
        choose_layers(random, layers[column]);
        weft_band_pile(&band, column, PILE_ROWS, layers[column], MOST_LAYERS);
    }
    weft_band_fill(&band, (WeftSlice){5, 9}, (WeftSlice){PILE_ROWS + 1, BAND_ROWS - 1}, 0x123456);
    weft_band_finish(&band);

    for (uint32_t column = 0; column < COLUMNS; column++) {
        for (uint32_t row = 0; row < BAND_ROWS; row++) {
            const uint32_t pixel = band.pixels[row * band.stride + column];
            const bool is_filled =
                column >= 5 && column < 9 && row > PILE_ROWS && row < BAND_ROWS - 1;
            g_assert_cmphex(pixel >> 24, ==, 0xff);
            if (row >= PILE_ROWS)
                g_assert_cmphex(pixel & 0xffffff, ==, is_filled ? 0x123456 : BACKGROUND);
            /* Each layer's top is rounded to a 256th of a pixel. */
            for (unsigned shift = 0; row < PILE_ROWS && shift < 24; shift += 8)
                g_assert_cmpfloat_with_epsilon(
                    pixel >> shift & 0xff,
                    expected_channel(layers[column], PILE_ROWS - 1 - row, shift), MOST_LAYERS);
        }
    }
    g_free(band.pixels);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/band/piles", test_piles);
    return g_test_run();
}
