/* What the parts of the .weft export share. */
#pragma once

#include "analysis/export/ftrace/event_copy.h"
#include "analysis/model/index/search.h"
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
    WeftRange
        step; /* the part of it that is being written; the first and the last are open-ended */
    int64_t step_length;
    WeftWriter *writer;
    WeftScrub *scrub;
    WeftEventCopy *events;
    GQueue chunks; /* of pages that are packed, and not yet written */
    WeftIdMap modules;
    WeftIdMap frames;
    WeftIdMap stacks;
    WeftIdMap locks;
    WeftTidClaim *execs; /* by thread: the id that it had until it took over its leader's */
} WeftCopy;

/* Each defines the row in the file when it is first used, and returns its id there. */
uint32_t weft_copy_module(WeftCopy *copy, uint32_t module);
uint32_t weft_copy_stack(WeftCopy *copy, uint32_t stack);

/* The end of the step that `time` is in. */
int64_t weft_copy_step_end(const WeftCopy *copy, int64_t time);

/* Fills in `events` and `chunks`, and writes nothing. */
void weft_copy_pack_pages(WeftCopy *copy);

/* Writes who the threads that live in the range are, and their state at its start. */
void weft_copy_identities(WeftCopy *copy);

/* Each of these writes what starts in the step. */

/* The events. */
void weft_copy_pages(WeftCopy *copy);
/* The threads' samples and intervals, with the locks of their waits. */
void weft_copy_threads(WeftCopy *copy);
/* The zones, frames and counters. A scrubbed copy has only the scope's. */
void weft_copy_zones(WeftCopy *copy);
/* The spans and counters of the CPUs and devices. */
void weft_copy_series(WeftCopy *copy);

/* The rows of a slice that start in the step. `start` is an expression in `index`. */
#define WEFT_COPY_DUE(copy, slice, index, start)                                                   \
    ((WeftSlice){                                                                                  \
        WEFT_BISECT(index, (slice).end, (index) < (slice).first || (start) < (copy)->step.from),   \
        WEFT_BISECT(index, (slice).end, (index) < (slice).first || (start) < (copy)->step.to)})

#define WEFT_COPY_ADD(copy, kind, ...)                                                             \
    weft_writer_add_record((copy)->writer, &(WeftRecord){WEFT_RECORD_##kind, __VA_ARGS__})
