/* How many of the target's threads were running, wanted a CPU or waited for a lock, over time. */
#pragma once

#include "gui/timeline/scene.h"

/* Piles the three up, against the number of threads that fills the height, which it returns. */
double weft_strip_paint(const WeftScene *scene, int height);

/* The same with a line at the number of CPUs, and with its name and scale in the gutter. */
void weft_strip_paint_with_scale(const WeftScene *scene, int height);
