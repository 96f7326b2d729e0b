/* The scale of time, with the length of the selection and the distance between the markers. */
#pragma once

#include "gui/timeline/scene.h"

/* A row of times, and under it one for the tags of the selection and the markers. */
#define WEFT_RULER_HEIGHT 33

/* The gutter gets the title or, with NULL, the length of the view. */
void weft_ruler_paint(const WeftScene *scene, const char *title);

/* Shades what is not selected, and draws the markers, from the ruler down to `bottom`. `run`,
 * unless it is empty, gets a line at its end that says how long it took. */
void weft_ruler_paint_marks(const WeftScene *scene, double bottom, WeftRange run);
