/* Which code takes which lock, and which code runs inside it. */
#pragma once

#include "analysis/query/locks.h"

typedef struct {
    GArray *uses;                        /* WeftLockUse, of the locks that are held */
    const WeftLockUse **use_of_lock;     /* by lock; NULL for one that is not among those */
    const WeftLockUse **use_of_function; /* the costliest that it takes or releases; or NULL */
    GHashTable *use_at_address;          /* from a uint64_t to the costliest lock there */
    /* By stack: the lock that this code runs inside, whether or not anybody then waits for it; or
     * WEFT_NONE. */
    uint32_t *lock_around;
} WeftLockSites;

WeftLockSites *weft_lock_sites_create(const WeftScope *scope, const uint16_t *operations);
void weft_lock_sites_destroy(WeftLockSites *sites);

/* The stack to blame for a lock: where it is most often released, or else waited for. */
static inline uint32_t weft_lock_use_site(const WeftLockUse *use)
{
    return weft_shares_top(use->holder_stacks,
                           weft_shares_top(use->waiter_stacks, WEFT_STACK_NONE));
}
