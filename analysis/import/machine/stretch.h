/* Keeps only one stretch of a long trace in memory.
 *
 * The events before the stretch still pass through the machine, so every thread enters it in the
 * right state, but their intervals are dropped as they come. The trace keeps its start, and all
 * that was dropped is unknown time. */
#pragma once

#include "analysis/import/machine/machine.h"

typedef struct {
    WeftRange wanted;    /* from the start of the trace; if it is empty, all is kept */
    WeftRange kept;      /* on the trace's clock, with margins; empty until the first event */
    uint64_t dropped_at; /* the count of switches */
} WeftStretch;

/* Whether a sample of this time is needed, for a reader that adds them among its events. */
static inline bool weft_stretch_needs(const WeftStretch *stretch, int64_t time)
{
    return stretch->kept.to == 0 || (time >= stretch->kept.from && time < stretch->kept.to);
}

/* Call it every few thousand events, once the records up to their time are in. Returns false when
 * no more events are needed. */
bool weft_machine_keep_stretch(WeftMachine *machine, WeftStretch *stretch);
