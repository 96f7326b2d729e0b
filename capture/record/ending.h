/* Decides when a recording ends, and what then becomes of its command. */
#pragma once

#include "capture/record/command.h"

typedef struct WeftEnding WeftEnding;

/* Takes over the signals that would end this process, for good. Call it after the command is
 * forked and before any thread is started. `command` may be NULL. */
WeftEnding *weft_ending_create(const WeftRecordOptions *options, WeftCommand *command);
void weft_ending_destroy(WeftEnding *ending);

/* Starts the clock for the duration, and appends the struct pollfd to wake up for. */
void weft_ending_start(WeftEnding *ending, int64_t start, GArray *watches);

/* The latest time by which to ask again. */
int64_t weft_ending_next_check(const WeftEnding *ending);
/* `is_target_gone` is for processes that were attached to. */
bool weft_ending_is_due(WeftEnding *ending, bool is_target_gone);

/* Once the file is closed: ends the command, waits for it or leaves it, as the reason for the end
 * demands. Returns the status for the recorder to exit with. */
int weft_ending_settle(WeftEnding *ending);
