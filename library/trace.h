/* The public face of a trace, and the conversions from the model's indexes and clock. */
#pragma once

#include "analysis/model/trace.h"
#include "include/weft-analysis.h"

struct LibweftThread {
    const LibweftTrace *trace;
    uint32_t index;
    WeftSlice priorities; /* its rows among the trace's */
};

struct LibweftTrace {
    WeftTrace *model;
    LibweftSummary summary;
    LibweftThread *threads; /* by the model's indexes, as are the next two */
    LibweftFrame *stacks;
    GPtrArray *lock_labels;
    GArray *priorities; /* LibweftPriority, thread by thread */
};

/* Borrows the model, which must outlive the trace. */
void weft_public_trace_init(LibweftTrace *trace, WeftTrace *model);
void weft_public_trace_deinit(LibweftTrace *trace);

/* NULL for a stack with no frames. */
const LibweftFrame *weft_public_stack(const LibweftTrace *trace, uint32_t stack);
LibweftWaker weft_public_waker(const LibweftTrace *trace, WeftWakerKind kind, uint32_t waker);

/* The name of its own policy: the usual one for its level, where the trace tells only that. */
const char *weft_public_policy(WeftPriority priority);

/* An instant on the trace's clock, counted from the start of the trace. */
static inline int64_t weft_public_instant(const LibweftTrace *trace, int64_t time)
{
    return time - trace->model->range.from;
}

/* NULL past the last row. */
static inline const void *weft_public_row(GArray *rows, size_t index)
{
    return index < rows->len ? rows->data + index * g_array_get_element_size(rows) : NULL;
}
