/* Unwinds Go's frames. docs/internals/go.md gives the rules. */
#pragma once

#include "symbols/unwind/walk.h"

/* Returns false if `address` is not in Go code. Otherwise fills in `rule`, which has room for a
 * recipe, or leaves it unknown in a function that switches stacks. */
bool weft_go_find_rule(WeftRule *rule, WeftBinary *binary, uint64_t address);

/* Carries a walk that was cut in Go code on to the goroutine's stack, or past the end of the
 * stack's copy. `chain` has the addresses that the kernel found by following the frame pointers,
 * starting with the interrupted one. */
void weft_go_finish_walk(WeftWalk *walk, WeftProcesses *processes, WeftAddressSpace *space,
                         const uint64_t *chain, size_t chain_length);
