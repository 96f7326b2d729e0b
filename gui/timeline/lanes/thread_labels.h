/* Names the wide spans of a thread's lane, and sums up the stretches where all are too thin. */
#pragma once

#include "gui/timeline/lanes/thread_lane.h"

void weft_thread_labels_paint(const WeftScene *scene, const WeftThreadImage *image);
