/* Decides when a recording ends, and what then becomes of its command. */
#pragma once

#include "capture/target/command.h"

typedef struct WeftStopCondition WeftStopCondition;

/* Takes over the signals that would end this process, for good. Call it after the command is
 * forked and before any thread is started. `command` may be NULL. */
WeftStopCondition *weft_stop_condition_create(const WeftRecordOptions *options,
                                              WeftCommand *command);
void weft_stop_condition_destroy(WeftStopCondition *stop);

/* Starts the clock for the duration, and appends the struct pollfd to wake up for. */
void weft_stop_condition_start(WeftStopCondition *stop, int64_t start, GArray *watches);

/* The latest time by which to ask again. */
int64_t weft_stop_condition_next_check(const WeftStopCondition *stop);
/* `is_target_gone` is for processes that were attached to. */
bool weft_stop_condition_is_met(WeftStopCondition *stop, bool is_target_gone);

/* Once the file is closed: ends the command, waits for it or leaves it, as the reason for the end
 * demands. Returns the status for the recorder to exit with. */
int weft_stop_condition_settle(WeftStopCondition *stop);
