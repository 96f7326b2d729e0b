#include "gui/timeline/pictures.h"

#include "analysis/model/parallel.h"
#include "gui/timeline/lanes/captions.h"
#include "gui/timeline/lanes/flame_chart.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "gui/timeline/lanes/series_lane.h"
#include "gui/timeline/lanes/thread_labels.h"
#include "gui/timeline/lanes/zone_rows.h"
#include "gui/timeline/strips/parallelism.h"

/* A column of a lane takes about as long as a visit to this many intervals. */
#define ROWS_PER_COLUMN 20

typedef struct {
    WeftLane *lane;  /* NULL for the head */
    WeftScene scene; /* with a snapshot of its own */
    union {
        WeftThreadImage thread;
        WeftCpuImage cpu;
        WeftLockImage lock;
        WeftSeriesImage series;
        WeftParallelismImage strip;
    };
} RenderTask;

static void render(uint32_t index, void *tasks)
{
    RenderTask *task = (RenderTask *)tasks + index;
    const WeftLane *lane = task->lane;
    const WeftDocument *document = task->scene.state->document;
    if (!lane)
        task->strip = weft_parallelism_strip_render(&task->scene, WEFT_STRIP_HEIGHT);
    else if (lane->kind == WEFT_LANE_CPU)
        task->cpu =
            weft_cpu_lane_render(&task->scene, &document->cpu_tracks[lane->index], lane->height);
    else if (lane->kind == WEFT_LANE_LOCK)
        task->lock = weft_lock_lane_render(&task->scene,
                                           weft_lock_tracks_find(document->locks, lane->index));
    else if (lane->kind == WEFT_LANE_SERIES)
        task->series = weft_series_lane_render(&task->scene,
                                               &task->scene.state->trace->series.all[lane->index]);
    else
        task->thread = weft_thread_lane_render(&task->scene, lane->index, lane->band_height);
}

static void paint_head(RenderTask *task, const char *title)
{
    weft_ruler_paint(&task->scene, title);
    weft_scene_move(&task->scene, 0, WEFT_RULER_HEIGHT);
    weft_parallelism_strip_paint(&task->strip);
    gtk_snapshot_restore(task->scene.painter.snapshot);
}

static void sum_up(const WeftSessionState *state, WeftLane *lane)
{
    WeftShares shares;
    weft_track_shares(&state->trace->threads[lane->index].track, state->view, &shares);
    lane->categories = weft_categories_noticeable(&shares);
    if (lane->band_height >= WEFT_LOWEST_LANE_WITH_SUMMARY)
        lane->summary = weft_thread_labels_sum_up(state, lane->index);
}

static void paint_lane(const WeftLanes *lanes, RenderTask *task)
{
    WeftLane *lane = task->lane;
    lane->captions = g_array_new(false, false, sizeof(WeftCaption));
    if (lane->kind == WEFT_LANE_THREAD)
        sum_up(lanes->state, lane);
    if (lane->kind == WEFT_LANE_CPU)
        weft_cpu_lane_paint(&task->cpu, lane->captions);
    else if (lane->kind == WEFT_LANE_LOCK)
        weft_lock_lane_paint(&task->lock, lane->captions);
    else if (lane->kind == WEFT_LANE_SERIES)
        weft_series_lane_paint(&task->series);
    else
        weft_thread_lane_paint(&task->thread, lane->captions);
    if (lane->zones_height > 0)
        weft_zone_rows_paint(&task->scene, lane->index, lane->band_height);
    if (lane->kind == WEFT_LANE_THREAD && lane->is_open)
        weft_flame_chart_paint(&task->scene, lane->index, lanes->threads[lane->index].flame_rows,
                               lane->band_height + lane->zones_height + 1);
}

static void paint(WeftCanvas *canvas, RenderTask *task)
{
    GskRenderNode **picture = task->lane ? &task->lane->picture : &canvas->head;
    task->scene.painter.snapshot = gtk_snapshot_new();
    if (task->lane)
        paint_lane(&canvas->lanes, task);
    else
        paint_head(task, canvas->title);
    *picture = gtk_snapshot_free_to_node(task->scene.painter.snapshot);
}

static void keep_lanes(WeftLanes *lanes, WeftSlice kept)
{
    for (uint32_t row = lanes->pictured.first; row < lanes->pictured.end; row++) {
        WeftLane *lane = weft_lanes_row(lanes, row);
        if (lane && (row < kept.first || row >= kept.end))
            weft_lane_drop_picture(lane);
    }
    lanes->pictured = kept;
}

/* The pixels are most of the work and need no GTK, so all CPUs share them. */
void weft_pictures_make(WeftCanvas *canvas, const WeftScene *scene, WeftSlice rows)
{
    keep_lanes(&canvas->lanes, rows);
    g_autofree RenderTask *tasks = g_new(RenderTask, rows.end - rows.first + 1);
    uint32_t count = 0;
    if (!canvas->head)
        tasks[count++] = (RenderTask){.scene = *scene};
    for (uint32_t row = rows.first; row < rows.end; row++) {
        WeftLane *lane = weft_lanes_row(&canvas->lanes, row);
        if (!lane->picture && !weft_lane_is_group(lane))
            tasks[count++] = (RenderTask){.lane = lane, .scene = *scene};
    }
    weft_parallel_run(count, (uint64_t)count * scene->column_count * ROWS_PER_COLUMN, render,
                      tasks);
    for (uint32_t i = 0; i < count; i++)
        paint(canvas, &tasks[i]);
}

void weft_pictures_drop(WeftCanvas *canvas)
{
    g_clear_pointer(&canvas->head, gsk_render_node_unref);
    keep_lanes(&canvas->lanes, (WeftSlice){0});
}
