/* Holds thread and task records back until the events reach their time. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_queue_add(WeftMachine *machine, const WeftRecord *record);

/* Applies the records up to `time`, in order. */
void weft_queue_run(WeftMachine *machine, int64_t time);

/* The time of the first queued record that changes a thread's state; INT64_MAX with none. */
int64_t weft_queue_first_change(const WeftMachine *machine);
