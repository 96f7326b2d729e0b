/* How many of the target's threads run, wait for a CPU and wait for a lock, as a stacked graph. */
#pragma once

#include "gui/timeline/lanes/band.h"

typedef struct {
    WeftBand band;
    double most; /* the number of threads at its top */
} WeftParallelismImage;

/* May run on any thread. The scene must outlast the image. */
WeftParallelismImage weft_parallelism_strip_render(const WeftScene *scene, int height);

/* Draws the image in its scene, with a scale and a caption in the gutter, and frees it. */
void weft_parallelism_strip_paint(WeftParallelismImage *image);
