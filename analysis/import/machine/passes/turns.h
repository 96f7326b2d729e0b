/* Recognises a lock that no table knows, by how its waiters behave. */
#pragma once

#include "analysis/model/trace.h"

/* A wait that is grouped by its call site. */
typedef struct {
    WeftWait *wait;
    uint32_t thread;
    uint32_t stack; /* its own, or that of the thread's last wait on the same word */
    uint32_t node;  /* what it is grouped by so far */
} Parked;

/* Whether the threads of these waits run one at a time, and wake each other in turn. */
bool weft_waiters_take_turns(const WeftTrace *trace, const Parked *group, guint count);

/* Makes the functions that take and release such a lock a runtime's, so that their caller is the
 * one to blame. */
void weft_claim_lock_functions(WeftStacks *stacks, const Parked *group, guint count);
