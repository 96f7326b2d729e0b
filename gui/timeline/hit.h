/* What lies at a point of the canvas. */
#pragma once

#include "gui/timeline/canvas.h"
#include "gui/timeline/lanes/zone_rows.h"

typedef struct {
    WeftLane *lane; /* NULL above or below the lanes */
    uint32_t row;
    bool is_in_gutter;
    bool is_in_head;
    WeftRange pixel;
    WeftSpan span;  /* the longest one in the pixel, or WEFT_NO_SPAN */
    uint32_t stack; /* in a flame chart; else WEFT_STACK_NONE */
    WeftZoneHit marked;
    WeftSpanRef series; /* of a series' lane; its span may be NULL */
} WeftHit;

WeftHit weft_canvas_hit(WeftCanvas *canvas, double x, double y);
