/* Works out who held one lock while others waited. Only locks.c needs this.
 *
 * A lock with a sleeping waiter is released through the kernel, so each wakeup on it names a
 * holder. Its release answers for all the waiting since the wakeup before, but the thread is known
 * to have held the lock only since another went to sleep on it, or since it came back from a wait
 * for the lock itself. */
#pragma once

#include "analysis/query/locks.h"

typedef struct {
    uint32_t thread;
    const WeftWait *wait;
    WeftRange blocked; /* whole, even where the scope's range cuts it */
    int64_t resumed;
    bool is_in_scope; /* other waits only tell when the lock was held, and by whom */
} WeftLockWait;

/* Fills in the holders, the contended time and the most waiters, once `use` has its waiters and
 * `is_held`. Reorders the waits. */
void weft_find_holders(const WeftScope *scope, WeftLockWait *waits, size_t count, WeftLockUse *use);
