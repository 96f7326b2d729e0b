/* Single waits and delays, as against their totals. */
#pragma once

#include "analysis/query/scope.h"

/* A blocked interval, or the runnable intervals in a row that start with `interval`. */
typedef struct {
    uint32_t thread;
    uint32_t interval;
    WeftRange range; /* within the scope's */
    bool is_cut;     /* it began or ended outside the range, or where events are missing */
} WeftLongSpan;

typedef enum {
    WEFT_SPANS_WAITS,
    WEFT_SPANS_DELAYS,
} WeftSpanChoice;

/* At most `limit` WeftLongSpan rows, longest first. `count` gets how many there are in all. */
GArray *weft_scope_longest_spans(const WeftScope *scope, WeftSpanChoice choice, uint32_t limit,
                                 uint64_t *count);

/* The run that follows the runnable intervals from `interval` on, if any; or WEFT_NONE. */
uint32_t weft_track_next_run(const WeftTrack *track, uint32_t interval);

/* The name of the lock, file, socket or pipe that a wait of this thread was for; or NULL. */
const char *weft_wait_name(const WeftTrace *trace, uint32_t thread, const WeftWait *wait);
