/* The ruler, the parallelism strip and the lanes, drawn as one widget. Its parts are in canvas.c
 * (drawing), pointer.c, lane_actions.c (keys and menus) and tooltip.c. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"
#include "gui/timeline/zone_rows.h"

#define WEFT_TYPE_CANVAS (weft_canvas_get_type())
G_DECLARE_FINAL_TYPE(WeftCanvas, weft_canvas, WEFT, CANVAS, GtkWidget)

struct _WeftCanvas {
    GtkWidget parent;
    WeftSession *session;
    const WeftSessionState *state;
    char *title; /* or NULL */
    WeftLanes lanes;
    GtkAdjustment *scroll;
    GtkWidget *scrollbar;
    GtkWidget *menu;
    uint32_t current_row; /* the one that keys and the menu act on, or WEFT_NONE */

    GskRenderNode *head; /* the picture of the ruler and the strip */
    WeftSlice drawn;     /* the rows that may have pictures */
    WeftTheme theme;     /* and what those were made for */
    int scale;
    int width;
};

/* What lies at a point. */
typedef struct {
    WeftLane *lane; /* NULL above or below the lanes */
    uint32_t row;
    bool is_in_gutter;
    bool is_in_head;
    WeftRange pixel;
    WeftSpan span;  /* the longest one in the pixel, or WEFT_NO_SPAN */
    uint32_t stack; /* in a flame chart; else WEFT_STACK_NONE */
    WeftZoneHit marked;
} WeftHit;

/* With a title, only the target has lanes. */
WeftCanvas *weft_canvas_new(WeftSession *session, const char *title);

/* Call it after changing the choices in `lanes`. */
void weft_canvas_arrange(WeftCanvas *canvas);

/* Makes a row the current one, and scrolls to it. */
void weft_canvas_go_to_row(WeftCanvas *canvas, uint32_t row);

/* The y of the first lane's top, which is above the widget once it has scrolled. */
double weft_canvas_lanes_origin(WeftCanvas *canvas);

WeftHit weft_canvas_hit(WeftCanvas *canvas, double x, double y);

void weft_canvas_add_pointer(WeftCanvas *canvas);
void weft_canvas_add_tooltip(WeftCanvas *canvas);
/* Returns the actions, which a menu outside the canvas needs under the prefix "lanes". */
GSimpleActionGroup *weft_canvas_add_actions(WeftCanvas *canvas);
void weft_canvas_show_menu(WeftCanvas *canvas, double x, double y);
