/* Keeps only one stretch of a long trace in memory.
 *
 * The events before the stretch still pass through the machine, so every thread enters it in the
 * right state, but their intervals are dropped as they come. The trace keeps its start, and all
 * that was dropped is unknown time. */
#pragma once

#include "analysis/import/machine/machine.h"

typedef struct {
    WeftRange wanted;    /* from the start of the trace */
    WeftRange kept;      /* on the trace's clock, with margins; empty until the first event */
    uint64_t dropped_at; /* the count of switches */
} WeftStretch;

/* Call it every few thousand events, once all records are in. Returns false when no more events
 * are needed. */
bool weft_machine_keep_stretch(WeftMachine *machine, WeftStretch *stretch);
