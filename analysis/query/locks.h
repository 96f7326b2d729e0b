/* The locks that threads waited for, and who held them. */
#pragma once

#include "analysis/query/distribution.h"
#include "analysis/query/scope.h"
#include "analysis/query/tally.h"

/* A time for which a lock is known to have been held, by the thread that then ended `wait`. */
typedef struct {
    WeftRange range;
    const WeftWait *wait;
} WeftHold;

/* A wait lasts from blocking until the thread runs again, which is what the program would measure.
 * The arrays hold WeftShare rows, costliest first. Stacks are grouped by their function to blame,
 * and each row has the costliest stack of its group. */
typedef struct {
    uint32_t lock;
    char *title;  /* its name, or else its kind, address and where it is taken */
    bool is_held; /* it keeps threads out, as against signalling work to them */
    WeftDistribution waits;
    WeftRange worst;
    uint32_t worst_thread;
    int64_t blocked_time;   /* the part of the waits before their wakeups */
    int64_t contended_time; /* while at least one thread was blocked on it */
    uint32_t most_waiters;
    bool is_estimated; /* the split among stacks rests on a sample of the waits */

    GArray *holds; /* WeftHold, by time */
    GArray *waiter_threads;
    GArray *waiter_stacks;
    /* The blocked time, by the thread that is known to have held the lock meanwhile, and the rest
     * of it. For what is not held, all the waiting goes to the threads that ended it. */
    GArray *holder_threads;
    int64_t unknown_holder_time;
    GArray *holder_stacks;    /* the waiting that each release answers for, with its hand-over */
    GArray *holder_work;      /* the holders' CPU samples while others waited, by stack */
    GArray *holder_waits;     /* the holders' own waits meanwhile, by stack */
    WeftShares holder_states; /* and what state they were in */
} WeftLockUse;

typedef enum {
    WEFT_LOCKS_HELD, /* mutexes, rwlocks, kernel locks, and what is used like them */
    WEFT_LOCKS_ALL,  /* condition variables, barriers and the rest too */
} WeftLockChoice;

/* WeftLockUse rows, costliest first. Unreferencing the array frees them. */
GArray *weft_scope_locks(const WeftScope *scope, WeftLockChoice choice);

/* The last thread to hold the lock of this wait, or WEFT_NONE if that is not known. It released the
 * lock in `wait->waker_stack`. wait_holders.h has those that held it earlier in the wait. */
uint32_t weft_wait_holder(const WeftTrace *trace, const WeftWait *wait);

/* A short name for a lock: "cache_mutex", "the lock inside rand", "mutex 0x55d0c0a1b2c0". */
char *weft_lock_label(const WeftLock *lock);
