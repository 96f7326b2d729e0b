/* What the parts of the .weft export share. */
#pragma once

#include "analysis/export/ftrace/event_copy.h"
#include "format/writer.h"

/* From a table's rows to the ids that they have been given in the file; 0 for none yet. */
typedef struct {
    uint32_t *ids;
    uint32_t last;
} WeftIdMap;

typedef struct {
    const WeftExport *request;
    const WeftTrace *trace;
    WeftRange range;
    WeftWriter *writer;
    WeftScrub *scrub;
    const WeftEventCopy *events;
    WeftIdMap modules;
    WeftIdMap frames;
    WeftIdMap stacks;
    WeftIdMap locks;
} WeftCopy;

/* Each defines the row in the file when it is first used, and returns its id there. */
uint32_t weft_copy_module(WeftCopy *copy, uint32_t module);
uint32_t weft_copy_stack(WeftCopy *copy, uint32_t stack);

/* Writes the threads that live in the range: their state at its start, samples, waits and locks. */
void weft_copy_threads(WeftCopy *copy);

/* Writes the zones, frames and counters in the range. A scrubbed copy has only the scope's. */
void weft_copy_zones(WeftCopy *copy);

/* Writes the spans and counters of the CPUs and devices in the range. */
void weft_copy_series(WeftCopy *copy);

#define WEFT_COPY_ADD(copy, kind, ...)                                                             \
    weft_writer_add_record((copy)->writer, &(WeftRecord){WEFT_RECORD_##kind, __VA_ARGS__})
