/* The code that starts and ends a runtime, which every run pays for once, however long it is. */
#pragma once

#include "analysis/model/stacks.h"

/* Sets `is_start_up`, which has a place for each stack, and returns whether any is. */
bool weft_find_start_up(const WeftStacks *stacks, bool *is_start_up);
