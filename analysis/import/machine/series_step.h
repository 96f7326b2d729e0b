/* What happens to a series, in the one form that every input format is decoded to. */
#pragma once

#include "analysis/model/series.h"

typedef enum {
    WEFT_STEP_QUEUE, /* `tid` submits a span that begins later */
    WEFT_STEP_BEGIN, /* a span with this key that is still open has lost its end, and is dropped */
    WEFT_STEP_AWAIT, /* `tid` starts to wait for the end of a span */
    WEFT_STEP_END,
    WEFT_STEP_POINT, /* a counter takes `value`, or there is a span of no length */
} WeftStepAction;

typedef struct {
    int64_t time;
    WeftSeriesKind kind;
    WeftStepAction action;
    uint32_t cpu;       /* the owner, if the kind's is a CPU */
    int32_t tid;        /* the owner, if the kind's is a thread; or the span's thread, or 0 */
    const char *device; /* the owner, if the kind's is a device; an end need not repeat it */
    /* Joins the steps of one span. It must be unique among the open spans of the kind. */
    uint64_t key[2];
    const char *name; /* or NULL */
    int64_t value;
    /* Where two sets of events with different keys tell of the same spans, each has its own number.
     * A series takes only the first that it meets. */
    uint8_t family;
} WeftSeriesStep;
