/* Who held a lock during one wait for it. The thread that ends a wait is only the last of them. */
#pragma once

#include "analysis/query/locks.h"

typedef struct {
    uint32_t thread;
    uint32_t stack; /* in which it released the lock after its longest hold; or WEFT_STACK_NONE */
    int64_t time;
    int64_t longest;
} WeftHolder;

/* Locks in the kernel go by their names, so two waits for one of them may be for two locks. */
bool weft_lock_is_several(const WeftLock *lock);

/* Appends to `found` the parts of `holds`, which are those of the wait's lock, that kept `waiter`
 * out within `range`. Both have WeftHold rows, by time and apart. */
void weft_holds_during(const WeftTrace *trace, const GArray *holds, uint32_t waiter,
                       const WeftWait *wait, WeftRange range, GArray *found);

/* The same for the whole wait, summed into WeftHolder rows, longest first. */
GArray *weft_wait_holders(const WeftTrace *trace, const GArray *holds, uint32_t waiter,
                          const WeftWait *wait);

/* WeftHolder rows for a thread's waits for one lock within a range. For the rest of those waits,
 * nobody is known to have held it. NULL if it is not the kind of lock that is held. */
GArray *weft_thread_lock_holders(const WeftTrace *trace, uint32_t thread, uint32_t lock,
                                 WeftRange range);
