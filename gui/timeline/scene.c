#include "gui/timeline/scene.h"

#include <math.h>

#define FARTHEST_X 16384

WeftAxis weft_axis_of_widget(GtkWidget *widget, WeftRange range)
{
    return (WeftAxis){
        range, MAX(gtk_widget_get_width(widget) - WEFT_GUTTER_WIDTH - WEFT_SCROLLBAR_WIDTH, 1)};
}

double weft_axis_x(WeftAxis axis, int64_t time)
{
    const double x =
        (double)(time - axis.range.from) * axis.width / (double)weft_range_length(axis.range);
    return CLAMP(x, -FARTHEST_X, FARTHEST_X);
}

int64_t weft_axis_time(WeftAxis axis, double x)
{
    return axis.range.from + (int64_t)floor(x * (double)weft_range_length(axis.range) / axis.width);
}

int64_t weft_axis_resolution(WeftAxis axis)
{
    return MAX((int64_t)((double)weft_range_length(axis.range) / axis.width), 1);
}

void weft_scene_init(WeftScene *scene, const WeftSessionState *state, GtkWidget *widget,
                     GtkSnapshot *snapshot, WeftRange range)
{
    *scene = (WeftScene){
        .state = state,
        .painter = weft_painter_begin(widget, snapshot),
        .axis = weft_axis_of_widget(widget, range),
        .scale = gtk_widget_get_scale_factor(widget),
    };
    const int64_t count = (int64_t)scene->axis.width * scene->scale;
    const int64_t length = weft_range_length(range);
    scene->column_count = (uint32_t)count;
    scene->edges = g_new(int64_t, scene->column_count + 1);
    for (int64_t i = 0; i <= count; i++)
        scene->edges[i] =
            range.from + length / count * i + (length % count * i + count - 1) / count;
}

void weft_scene_deinit(WeftScene *scene)
{
    g_free(scene->edges);
}

WeftBox weft_scene_box(const WeftScene *scene, WeftSlice columns, double y, double height)
{
    return (WeftBox){(double)columns.first / scene->scale, y,
                     (double)(columns.end - columns.first) / scene->scale, height};
}

void weft_scene_move(const WeftScene *scene, double x, double y)
{
    gtk_snapshot_save(scene->painter.snapshot);
    gtk_snapshot_translate(scene->painter.snapshot, &GRAPHENE_POINT_INIT((float)x, (float)y));
}

bool weft_render_key_update(WeftRenderKey *key, const WeftScene *scene)
{
    const WeftRenderKey before = *key;
    *key = (WeftRenderKey){scene->painter.theme, scene->scale, scene->column_count};
    return key->theme != before.theme || key->scale != before.scale ||
           key->column_count != before.column_count;
}
