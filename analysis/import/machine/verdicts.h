/* The lock and verdict records of an exported trace. */
#pragma once

#include "analysis/import/machine/state.h"

typedef struct {
    WeftRange range;
    int32_t tid;
    int32_t waker_tid;
    WeftReason reason; /* WEFT_REASON_NONE for unknown time */
    WeftWait wait;
} Verdict;

void weft_verdicts_add_lock(WeftMachine *machine, const WeftLockRecord *record);
/* The record's time and duration must be bounded, so that their sum cannot overflow. */
void weft_verdicts_add(WeftMachine *machine, const WeftVerdictRecord *record);

/* Stands in for the passes that find throttling, join wait stacks and explain waits. */
void weft_pass_apply_verdicts(WeftMachine *machine);
