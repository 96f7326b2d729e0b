/* Follows the target through the sampler's perf records: keeps the table of its threads up to date,
 * drops what belongs to others, and turns the rest into records and jobs for the unwinder. */
#pragma once

#include "capture/sources/source.h"
#include "capture/target/sample_rate.h"

typedef struct {
    WeftCapture *capture;
    GHashTable *opened_files; /* a set of strings, which it owns */
    WeftSampleRate rate;
} WeftDispatcher;

/* A WeftPerfHandler, whose data is the dispatcher. */
void weft_dispatcher_handle(const WeftPerfRecord *record, void *data);
