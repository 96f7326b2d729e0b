/* The pictures of a canvas's head and of its lanes on the screen. They are kept until what they
 * show changes, so that scrolling and selecting draw nothing anew. */
#pragma once

#include "gui/timeline/canvas.h"

/* Gives a picture to the head and to each lane among `rows` that is no group. Drops the others. */
void weft_pictures_make(WeftCanvas *canvas, const WeftScene *scene, WeftSlice rows);

void weft_pictures_drop(WeftCanvas *canvas);
