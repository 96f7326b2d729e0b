#include "gui/timeline/lanes/cpu_lane.h"

#include "gui/timeline/lanes/captions.h"
#include "gui/widgets/categories.h"

#define NARROWEST_LABEL 44
#define LANE_GAP 3
#define LANE_TOP 2

WeftColor weft_cpu_lane_other_color(WeftTheme theme)
{
    return theme == WEFT_THEME_LIGHT ? 0x8d93a1 : 0x7d8494;
}

static WeftColor color_of_thread(const WeftScene *scene, uint32_t thread)
{
    const WeftTheme theme = scene->painter.theme;
    if (scene->state->document->target->has_thread[thread])
        return weft_thread_color(scene->state->document->target, thread, theme);
    return weft_color_mix(weft_cpu_lane_other_color(theme), weft_color_of_series(thread, theme),
                          0.18);
}

static WeftBand render_columns(const WeftScene *scene, const WeftCpuColumn *columns, int height)
{
    const WeftTheme theme = scene->painter.theme;
    const bool *is_target = scene->state->document->target->has_thread;
    const WeftLayer plain[] = {
        {weft_category_color(WEFT_CATEGORY_RUNNING, theme), 0},
        {weft_cpu_lane_other_color(theme), 0},
        {scene->painter.shade, 0},
        {weft_category_color(WEFT_CATEGORY_UNKNOWN, theme) | WEFT_HATCHED, 0},
    };
    WeftBand band = weft_band_begin(scene, height);
    uint32_t thread = WEFT_NONE;
    WeftColor thread_color = 0;
    for (uint32_t i = 0; i < scene->column_count; i++) {
        const WeftCpuShares *shares = &columns[i].shares;
        const int64_t times[] = {shares->target, shares->other, shares->idle, shares->unknown};
        if (columns[i].thread != thread && columns[i].thread != WEFT_NONE)
            thread_color = color_of_thread(scene, columns[i].thread);
        thread = columns[i].thread;

        WeftLayer layers[G_N_ELEMENTS(plain)];
        uint32_t count = 0;
        for (uint32_t kind = 0; kind < G_N_ELEMENTS(plain); kind++) {
            const bool is_named = thread != WEFT_NONE && kind == (is_target[thread] ? 0 : 1);
            if (times[kind] > 0)
                layers[count++] = (WeftLayer){is_named ? thread_color : plain[kind].color,
                                              (float)times[kind] /
                                                  (float)(scene->edges[i + 1] - scene->edges[i])};
        }
        weft_band_pile(&band, i, band.height, layers, count);
    }
    weft_band_finish(&band);
    return band;
}

/* The thread that had all of the column, or WEFT_NONE. */
static uint32_t sole_runner(const WeftCpuColumn *column)
{
    return column->shares.idle + column->shares.unknown == 0 ? column->thread : WEFT_NONE;
}

static void label_runs(const WeftScene *scene, const WeftCpuColumn *columns, int height,
                       GArray *captions)
{
    for (WeftSlice slice = {0}; slice.end < scene->column_count; slice.first = slice.end) {
        const uint32_t thread = sole_runner(&columns[slice.first]);
        while (slice.end < scene->column_count && (sole_runner(&columns[slice.end]) == thread ||
                                                   weft_scene_column_is_empty(scene, slice.end)))
            slice.end++;
        const WeftBox box = weft_scene_box(scene, slice, LANE_TOP, height);
        if (thread == WEFT_NONE || box.width < NARROWEST_LABEL)
            continue;
        const WeftThread *named = &scene->state->trace->threads[thread];
        const WeftCaption caption = {{box.x + 3, box.y, box.width - 6, box.height},
                                     named->name,
                                     true,
                                     named->tid,
                                     weft_color_of_text_on(color_of_thread(scene, thread))};
        g_array_append_val(captions, caption);
    }
}

WeftCpuImage weft_cpu_lane_render(const WeftScene *scene, const WeftCpuTrack *track, int height)
{
    const WeftDocument *document = scene->state->document;
    WeftCpuColumn *columns = g_new(WeftCpuColumn, scene->column_count);
    weft_cpu_columns(track, document->target->has_thread, scene->edges, scene->column_count,
                     columns);
    return (WeftCpuImage){render_columns(scene, columns, height - LANE_GAP), columns};
}

void weft_cpu_lane_paint(WeftCpuImage *image, GArray *captions)
{
    const WeftScene *scene = image->band.scene;
    weft_band_paint(&image->band, LANE_TOP);
    label_runs(scene, image->columns, (int)image->band.height / scene->scale, captions);
    g_free(image->columns);
}
