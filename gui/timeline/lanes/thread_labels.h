/* Names the wide spans of a thread's lane, and sums up the part of it that is in view. */
#pragma once

#include "gui/timeline/lanes/thread_lane.h"

/* Appends WeftCaption rows. */
void weft_thread_labels_list(const WeftScene *scene, const WeftThreadImage *image,
                             GArray *captions);

/* What the thread mostly did: "72% cache_mutex". NULL if its life is out of view. */
char *weft_thread_labels_sum_up(const WeftSessionState *state, uint32_t thread);
