/* The lock and verdict records of an exported trace. */
#pragma once

#include "analysis/import/machine/state.h"

typedef struct {
    WeftRange range;
    int32_t tid;
    int32_t waker_tid;
    uint8_t state;  /* WeftState */
    uint8_t reason; /* WeftReason */
    uint16_t cpu;
    WeftWait wait;
} Verdict;

void weft_verdicts_add_lock(WeftMachine *machine, const WeftLockRecord *record);
/* The record's time and duration must be bounded, so that their sum cannot overflow. */
void weft_verdicts_add(WeftMachine *machine, const WeftVerdictRecord *record);

/* Replaces the tracks and waits of the threads that have verdicts. Stands in for the passes that
 * find throttling, join wait stacks and explain waits. */
void weft_pass_apply_verdicts(WeftMachine *machine);
