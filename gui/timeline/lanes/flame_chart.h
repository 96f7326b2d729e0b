/* A thread's stacks over time, outermost frame on top, under its lane. */
#pragma once

#include "gui/timeline/scene.h"

/* As many as its deepest stacks need, within reason; 0 if it has no stacks. */
uint32_t weft_flame_chart_count_rows(const WeftTrace *trace, uint32_t thread);

void weft_flame_chart_paint(const WeftScene *scene, uint32_t thread, uint32_t rows, double y);

/* The stack whose innermost frame is drawn in `row` at `column`, or WEFT_STACK_NONE. */
uint32_t weft_flame_chart_find(const WeftSessionState *state, uint32_t thread, WeftRange column,
                               uint32_t row);
