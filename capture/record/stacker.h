/* The thread that unwinds. Reading a large binary can take it seconds, during which the recording
 * thread must go on emptying the kernel's buffers, so jobs reach it through a queue. */
#pragma once

#include "capture/record/backlog.h"
#include "capture/record/output.h"
#include "symbols/unwinder.h"

typedef struct WeftStacker WeftStacker;

/* Takes `symbols`, which may be NULL. The work runs at the nice value `niceness`. */
WeftStacker *weft_stacker_create(WeftKeeper *keeper, WeftOutput *output, WeftKernelSymbols *symbols,
                                 int niceness);
/* Waits until every job is done. */
void weft_stacker_destroy(WeftStacker *stacker);

/* Takes the job. Those that are added between two submissions are done in time order. */
void weft_stacker_add(WeftStacker *stacker, WeftJob *job);
/* The first jobs are held back for a moment: see backlog.h. */
void weft_stacker_submit(WeftStacker *stacker, const WeftBacklogRound *round);
/* Whether those are done. */
bool weft_stacker_has_caught_up(const WeftStacker *stacker);

/* Whether so much is queued that no more stack copies should be added. */
bool weft_stacker_is_full(const WeftStacker *stacker);
