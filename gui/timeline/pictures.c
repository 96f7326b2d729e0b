#include "gui/timeline/pictures.h"

#include "analysis/model/parallel.h"
#include "gui/timeline/cpu_lane.h"
#include "gui/timeline/flame_chart.h"
#include "gui/timeline/thread_lane.h"
#include "gui/timeline/zone_rows.h"

/* A column of a lane takes about as long as a visit to this many intervals. */
#define ROWS_PER_COLUMN 20

typedef struct {
    WeftLane *lane;
    WeftScene scene; /* with a snapshot of its own */
    union {
        WeftThreadImage thread;
        WeftCpuImage cpu;
    };
} Draft;

static void render(uint32_t index, void *drafts)
{
    Draft *draft = (Draft *)drafts + index;
    const WeftLane *lane = draft->lane;
    if (lane->kind == WEFT_LANE_CPU)
        draft->cpu = weft_cpu_lane_render(&draft->scene, lane->index, lane->height);
    else
        draft->thread = weft_thread_lane_render(&draft->scene, lane->index, lane->band_height);
}

static GskRenderNode *paint(const WeftLanes *lanes, Draft *draft)
{
    const WeftLane *lane = draft->lane;
    draft->scene.painter.snapshot = gtk_snapshot_new();
    if (lane->kind == WEFT_LANE_CPU)
        weft_cpu_lane_paint(&draft->cpu);
    else
        weft_thread_lane_paint(&draft->thread);
    if (lane->zones_height > 0)
        weft_zone_rows_paint(&draft->scene, lane->index, lane->band_height);
    if (lane->is_open)
        weft_flame_chart_paint(&draft->scene, lane->index, lanes->threads[lane->index].flame_rows,
                               lane->band_height + lane->zones_height + 1);
    return gtk_snapshot_free_to_node(draft->scene.painter.snapshot);
}

/* The pixels are most of the work and need no GTK, so all CPUs share them. */
void weft_pictures_make(WeftLanes *lanes, const WeftScene *scene, WeftSlice rows)
{
    weft_pictures_keep(lanes, rows);
    g_autofree Draft *drafts = g_new(Draft, rows.end - rows.first);
    uint32_t count = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        WeftLane *lane = weft_lanes_row(lanes, row);
        if (!lane->picture && !weft_lane_is_group(lane))
            drafts[count++] = (Draft){.lane = lane, .scene = *scene};
    }
    weft_parallel_run(count, (uint64_t)count * scene->column_count * ROWS_PER_COLUMN, render,
                      drafts);
    for (uint32_t i = 0; i < count; i++)
        drafts[i].lane->picture = paint(lanes, &drafts[i]);
}

void weft_pictures_keep(WeftLanes *lanes, WeftSlice kept)
{
    for (uint32_t row = lanes->pictured.first; row < lanes->pictured.end; row++) {
        WeftLane *lane = weft_lanes_row(lanes, row);
        if (lane && (row < kept.first || row >= kept.end))
            g_clear_pointer(&lane->picture, gsk_render_node_unref);
    }
    lanes->pictured = kept;
}
