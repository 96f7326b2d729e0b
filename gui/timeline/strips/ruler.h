/* The scale of time, with the length of the selection and the distance between the markers. */
#pragma once

#include "gui/timeline/scene.h"

#define WEFT_RULER_HEIGHT 22

/* The gutter gets the title or, with NULL, the length of the view. */
void weft_ruler_paint(const WeftScene *scene, const char *title);

/* Shades what is not selected, and draws the markers, from the ruler down to `bottom`. */
void weft_ruler_paint_marks(const WeftScene *scene, double bottom);
