/* One interval of one thread: what a click in the timeline selects. */
#pragma once

#include "analysis/model/trace.h"

typedef struct {
    uint32_t thread; /* WEFT_NONE for no span */
    uint32_t interval;
} WeftSpan;

#define WEFT_NO_SPAN ((WeftSpan){WEFT_NONE, WEFT_NONE})

/* What the thread did at `time`; WEFT_NO_SPAN outside its life, or if `thread` is WEFT_NONE. */
WeftSpan weft_span_find(const WeftTrace *trace, uint32_t thread, int64_t time);

WeftRange weft_span_range(const WeftTrace *trace, WeftSpan span);

/* The wait that a span is or, for one that was woken, follows; or NULL. */
const WeftWait *weft_span_wait(const WeftTrace *trace, WeftSpan span);
