/* Parses ftrace text in slices, each a stretch of time, on as many threads as pay. The slices are
 * given back in order, so whoever takes them sees what one pass over the lines would. */
#pragma once

#include "analysis/import/jobs.h"
#include "analysis/import/text/ftrace_line.h"

typedef enum {
    WEFT_LINE_OTHER, /* it is no event, and only its text is set */
    WEFT_LINE_EVENT,
    WEFT_LINE_MALFORMED, /* an event whose fields make no sense */
    WEFT_LINE_KERNEL_STACK,
    WEFT_LINE_USER_STACK,
} WeftLineKind;

typedef struct {
    WeftScan text;
    WeftLineKind kind;
    uint32_t buffer; /* a hash of the instance's name */
    int32_t tid;     /* these two as the head of the line has them */
    WeftName task;
    WeftSchedEvent event;
} WeftParsedLine;

typedef struct WeftFtraceSlices WeftFtraceSlices;

WeftFtraceSlices *weft_ftrace_slices_create(WeftScan text, bool has_shifted_states, WeftJobs *jobs,
                                            uint32_t thread_count);
void weft_ftrace_slices_destroy(WeftFtraceSlices *slices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFtraceSlices, weft_ftrace_slices_destroy)

/* The lines of the next slice, valid until the next call. Returns how many: 0 only at the end. */
size_t weft_ftrace_slices_next(WeftFtraceSlices *slices, const WeftParsedLine **lines);
