/* The perf events that take a stack where a thread blocks, and where it is woken.
 *
 * There are three sets of them. While the budget allows, the first takes every wait of the target.
 * In a storm the second takes one wait in many, and the third every wait of the quiet threads. */
#pragma once

#include "capture/kernel/perf_rings.h"
#include "capture/target/dispatcher.h"

typedef struct WeftWaitStacks WeftWaitStacks;

/* Needs privileges. `tids` holds the int32_t threads whose waits and whose descendants' waits are
 * wanted; NULL means all. The dispatcher must have its helper, and gets the samples. */
WeftWaitStacks *weft_wait_stacks_create(WeftDispatcher *dispatcher, const GArray *cpus,
                                        const GArray *tids, size_t ring_size, uint32_t stack_size,
                                        GError **error);
void weft_wait_stacks_destroy(WeftWaitStacks *waits);

WeftPerfRings *weft_wait_stacks_rings(const WeftWaitStacks *waits);

void weft_wait_stacks_start(WeftWaitStacks *waits);
void weft_wait_stacks_stop(WeftWaitStacks *waits);

/* Switches between the sets by what the dispatcher saw in this round. */
void weft_wait_stacks_adapt(WeftWaitStacks *waits, int64_t now);
