#include "gui/timeline/strips/parallelism.h"

#include "gui/widgets/categories.h"
#include "gui/widgets/labels.h"

#include <math.h>

WeftParallelismImage weft_parallelism_strip_render(const WeftScene *scene, int height)
{
    const WeftDocument *document = scene->state->document;
    g_autofree WeftActivityLevel *levels = g_new(WeftActivityLevel, scene->column_count);
    weft_activity_columns(document->activity, scene->edges, scene->column_count, levels);
    double most = 1;
    for (uint32_t i = 0; i < scene->column_count; i++)
        most = MAX(most, levels[i].running + levels[i].runnable + levels[i].locked);
    most = ceil(most - 1e-6);

    const WeftTheme theme = scene->painter.theme;
    WeftLayer layers[] = {
        {weft_category_color(WEFT_CATEGORY_RUNNING, theme), 0},
        {weft_category_color(WEFT_CATEGORY_RUNNABLE, theme), 0},
        {weft_category_color(WEFT_REASON_MUTEX, theme), 0},
    };
    WeftBand band = weft_band_begin(scene, height);
    for (uint32_t i = 0; i < scene->column_count; i++) {
        layers[0].share = (float)(levels[i].running / most);
        layers[1].share = (float)(levels[i].runnable / most);
        layers[2].share = (float)(levels[i].locked / most);
        weft_band_pile(&band, i, band.height, layers, G_N_ELEMENTS(layers));
    }
    weft_band_finish(&band);
    return (WeftParallelismImage){band, most};
}

void weft_parallelism_strip_paint(WeftParallelismImage *image)
{
    const WeftScene *scene = image->band.scene;
    const WeftPainter *painter = &scene->painter;
    const double most = image->most;
    const int height = (int)image->band.height / scene->scale;
    weft_band_paint(&image->band, 0);
    const uint32_t cpus = scene->state->trace->cpu_count;
    if (cpus > 0 && cpus < most) {
        const double y = round(height * (1 - cpus / most));
        weft_paint_box(painter, (WeftBox){0, y, scene->axis.width, 1}, painter->foreground, 0.55);
    }

    /* In a comparison the axis may outlast this run. */
    const WeftRange shown = weft_range_intersect(scene->axis.range, scene->state->trace->range);
    const int64_t edges[] = {shown.from, MAX(shown.from, shown.to)};
    WeftActivityLevel mean;
    weft_activity_columns(scene->state->document->activity, edges, 1, &mean);
    char running[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *cpu_count = weft_label_count(cpus, "CPU");
    g_autofree char *caption =
        g_strdup_printf("%s running on %s",
                        g_ascii_formatd(running, sizeof running, "%.2f", mean.running), cpu_count);
    WeftBox line = {10 - WEFT_GUTTER_WIDTH, 0, WEFT_GUTTER_WIDTH - 16, height / 2.0};
    weft_paint_text(painter, line, "Parallelism", WEFT_TEXT_BOLD, painter->foreground);
    weft_paint_text(painter, line, weft_format_count((uint64_t)most).text,
                    WEFT_TEXT_SMALL | WEFT_TEXT_RIGHT, painter->dim);
    line.y += line.height;
    if (scene->state->trace->contents & WEFT_HAS_SWITCHES)
        weft_paint_text(painter, line, caption, WEFT_TEXT_SMALL, painter->dim);
}
