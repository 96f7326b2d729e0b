/* Turns the hits of probes and the marks of weft.h into records, and sees which zones are slow. */
#pragma once

#include "capture/sources/marks/mark_ring.h"
#include "capture/sources/marks/probes.h"
#include "capture/target/dispatcher.h"

typedef struct WeftMarkReader WeftMarkReader;

/* The arguments must outlive it. `ring` may be NULL. */
WeftMarkReader *weft_mark_reader_create(const WeftRecordOptions *options,
                                        const WeftDispatcher *dispatcher, WeftProbes *probes,
                                        WeftMarkRing *ring);
void weft_mark_reader_destroy(WeftMarkReader *reader);

/* Call it once the sources are drained up to `until`, and before the dispatcher's round ends.
 * Returns whether a frame or zone exceeded the options' limit. */
bool weft_mark_reader_drain(WeftMarkReader *reader, int64_t until);

/* Whether the program has set any mark of weft.h. */
bool weft_mark_reader_has_marks(const WeftMarkReader *reader);

/* Writes a cut beginning for each zone that is open. */
void weft_mark_reader_restate(const WeftMarkReader *reader, int64_t time);
