/* The lock and interval records of an exported trace. */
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
} StatedInterval;

void weft_stated_lock_add(WeftMachine *machine, const WeftLockRecord *record);
/* The record's time and duration must be bounded, so that their sum cannot overflow. */
void weft_stated_interval_add(WeftMachine *machine, const WeftIntervalRecord *record);

/* Replaces the tracks and waits of the threads that have such records. Stands in for the passes
 * that find throttling, join wait stacks and explain waits. */
void weft_pass_apply_stated_intervals(WeftMachine *machine);
