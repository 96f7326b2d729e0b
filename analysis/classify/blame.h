/* Chooses the frame to blame in each stack, and the library call that it made. */
#pragma once

#include "analysis/model/trace.h"

/* Makes the functions that match `pattern` the user's own, ahead of all others. It is a glob for a
 * function's name, its module or its source file; without wildcards, a part of either path will do.
 * Returns whether any function matches. */
bool weft_claim_functions(WeftStacks *stacks, const char *pattern);

/* Sets every stack's `blamed` and `via`, once its functions are classified and claimed. */
void weft_classify_blame(WeftStacks *stacks);

/* If the stack takes a lock that belongs to a library, the library's innermost function that is not
 * merely a wrapper for locking; otherwise WEFT_STACK_NONE. */
uint32_t weft_classify_library_lock(const WeftStacks *stacks, uint32_t stack);

/* Whether the function to blame has called others that have no names, and may be the user's too. */
bool weft_stack_hides_culprit(const WeftStacks *stacks, uint32_t stack);
