/* Takes from /proc the stack of each thread that is asleep and has none for this wait: one that
 * slept before the recording began, or whose block no perf event caught. */
#pragma once

#include "capture/target/dispatcher.h"

/* Gives up at `deadline`; the next call goes on with the threads that are left. */
void weft_proc_stacks_read(WeftDispatcher *dispatcher, uint32_t stack_size, int64_t deadline);
