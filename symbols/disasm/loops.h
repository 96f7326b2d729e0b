/* Tells loops that wait for another thread from loops that work. */
#pragma once

#include "symbols/disasm/instruction.h"

/* WEFT_ACCESS_WAIT_LOOP, WEFT_ACCESS_RETRY_LOOP or 0, for the instruction at `index`
 * of a function's `body`. `stack_bases` is the mask of the registers that point into its frame. */
uint32_t weft_loop_classify(GArray *body, guint index, uint64_t stack_bases);
