/* Works out who held one lock while others waited. Only locks.c needs this.
 *
 * A lock with a sleeping waiter is released through the kernel, so each wakeup on it names a
 * holder. That holder answers for all the waiting since the wakeup before. */
#pragma once

#include "analysis/query/locks.h"

typedef struct {
    uint32_t thread;
    const WeftWait *wait;
    WeftRange blocked; /* within the scope's range, as is the next */
    int64_t resumed;
    int64_t woken;
    bool is_in_scope; /* the waits of other threads only tell of releases */
} WeftLockWait;

/* Fills in the holders, the contended time and the most waiters. Reorders the waits. */
void weft_find_holders(const WeftScope *scope, WeftLockWait *waits, size_t count, WeftLockUse *use);
