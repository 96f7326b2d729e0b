/* The passes that build one window of a graph, in the order in which they run. */
#pragma once

#include "analysis/replay/graph.h"

typedef struct {
    const WeftGraphSource *source;
    const WeftScope *scope; /* narrowed to the window */
    WeftGraph *graph;
    GArray *steps;     /* WeftStep, by thread and time */
    GArray *additions; /* WeftStep: instants that weft_builder_merge() will put among those */
} GraphBuilder;

/* New flags, for WeftGraph.is_meeting_place. */
bool *weft_find_meeting_places(const WeftScope *scope);

/* A step for each interval of each thread, in which every wait is still a delay. */
void weft_builder_lay_steps(GraphBuilder *builder);
/* Ties waits to their wakers and their locks. */
void weft_builder_link(GraphBuilder *builder);
/* Gives work its samples. */
void weft_builder_label(GraphBuilder *builder);
/* Ties what no wakeup shows: spinning, polling, and joins that did not block. */
void weft_builder_infer(GraphBuilder *builder);

uint32_t weft_builder_add_event(GraphBuilder *builder, uint32_t signals);
/* The result is valid until the next addition. */
WeftStep *weft_builder_add(GraphBuilder *builder, WeftStepKind kind, uint32_t thread, int64_t time,
                           uint32_t target);
void weft_builder_merge(GraphBuilder *builder);

/* Cuts `step` at a time within its range, leaving it the rest. Returns the first part. */
WeftStep weft_step_split(WeftStep *step, int64_t time);

static inline WeftStep *builder_step(const GraphBuilder *builder, guint index)
{
    return &g_array_index(builder->steps, WeftStep, index);
}
