/* What every part of the timeline draws with: the session, a painter and the axis of time.
 *
 * x is in logical pixels from the start of the axis. A column is one device pixel wide. */
#pragma once

#include "gui/state/session.h"
#include "gui/widgets/painter.h"

/* To the left and right of the axis. */
#define WEFT_GUTTER_WIDTH 184
#define WEFT_SCROLLBAR_WIDTH 14

typedef struct {
    WeftRange range;
    double width;
} WeftAxis;

typedef struct {
    const WeftSessionState *state;
    WeftPainter painter;
    WeftAxis axis;
    int scale;
    uint32_t column_count;
    /* Column i lasts from edges[i] to edges[i + 1]. Where a nanosecond spans several columns, the
     * first has it and the others are empty. */
    int64_t *edges;
} WeftScene;

/* What a kept picture depends on, apart from the session. */
typedef struct {
    WeftTheme theme;
    int scale;
    uint32_t column_count;
} WeftRenderKey;

/* Makes `key` that of the scene. Returns whether it was another. */
bool weft_render_key_update(WeftRenderKey *key, const WeftScene *scene);

/* The axis of a widget that has the gutter and the scrollbar beside it. */
WeftAxis weft_axis_of_widget(GtkWidget *widget, WeftRange range);

/* Far outside the axis, x stops growing, so it is always fit to draw with. */
double weft_axis_x(WeftAxis axis, int64_t time);
int64_t weft_axis_time(WeftAxis axis, double x);

/* The time of one logical pixel, and at least a nanosecond. */
int64_t weft_axis_resolution(WeftAxis axis);

void weft_scene_init(WeftScene *scene, const WeftSessionState *state, GtkWidget *widget,
                     GtkSnapshot *snapshot, WeftRange range);
void weft_scene_deinit(WeftScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScene, weft_scene_deinit)

static inline bool weft_scene_column_is_empty(const WeftScene *scene, uint32_t column)
{
    return scene->edges[column] == scene->edges[column + 1];
}

/* The box of some columns. */
WeftBox weft_scene_box(const WeftScene *scene, WeftSlice columns, double y, double height);

/* Moves the origin of what is drawn next. Undo it with gtk_snapshot_restore(). */
void weft_scene_move(const WeftScene *scene, double x, double y);
