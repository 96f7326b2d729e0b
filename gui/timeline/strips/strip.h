/* How many of the target's threads run, wait for a CPU and wait for a lock, as a stacked graph. */
#pragma once

#include "gui/timeline/lanes/band.h"

typedef struct {
    WeftBand band;
    double most; /* the number of threads at its top */
} WeftStripImage;

/* May run on any thread. The scene must outlast the image. */
WeftStripImage weft_strip_render(const WeftScene *scene, int height);

/* Draws the image in its scene, with a scale and a caption in the gutter, and frees it. */
void weft_strip_paint(WeftStripImage *image);
