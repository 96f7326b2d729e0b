/* The ruler, the parallelism strip and the lanes, drawn as one widget. Its parts are in canvas.c
 * (drawing), hit.c, pointer.c, lane_actions.c (keys and menus) and tooltip.c. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"
#include "gui/timeline/strips/ruler.h"
#include "gui/widgets/categories.h"

#define WEFT_STRIP_HEIGHT 32
#define WEFT_HEAD_HEIGHT (WEFT_RULER_HEIGHT + WEFT_STRIP_HEIGHT + 2)

#define WEFT_TYPE_CANVAS (weft_canvas_get_type())
G_DECLARE_FINAL_TYPE(WeftCanvas, weft_canvas, WEFT, CANVAS, GtkWidget)

struct _WeftCanvas {
    GtkWidget parent;
    WeftSession *session;
    const WeftSessionState *state;
    char *title; /* or NULL */
    WeftLanes lanes;
    GtkAdjustment *scroll;
    double revealed_scroll; /* until the user scrolls from it, what was revealed stays in sight */
    GtkWidget *scrollbar;
    GtkWidget *menu;
    uint32_t current_row; /* the one that keys and the menu act on, or WEFT_NONE */
    WeftRange run;        /* of a replay, whose end is marked; or else empty */
    WeftCategorySet seen; /* what its threads' lanes have shown since the target was chosen */
    unsigned seen_timer;

    GskRenderNode *head;      /* the picture of the ruler and the strip */
    WeftRenderKey render_key; /* that the pictures were made for */
};

/* A canvas emits "arranged" when its rows have changed, and "seen" when `seen` has. */

/* With a title, only the target has lanes. */
WeftCanvas *weft_canvas_new(WeftSession *session, const char *title);

/* Call it after changing the choices in `lanes`. */
void weft_canvas_arrange(WeftCanvas *canvas);

/* Makes a row the current one, and scrolls to it. */
void weft_canvas_go_to_row(WeftCanvas *canvas, uint32_t row);

/* The y of the first lane's top, which is above the widget once it has scrolled. */
double weft_canvas_lanes_origin(WeftCanvas *canvas);

void weft_canvas_add_pointer(WeftCanvas *canvas);
void weft_canvas_add_tooltip(WeftCanvas *canvas);
/* Returns the actions, which a menu outside the canvas needs under the prefix "lanes". */
GSimpleActionGroup *weft_canvas_add_actions(WeftCanvas *canvas);
void weft_canvas_show_menu(WeftCanvas *canvas, double x, double y);
