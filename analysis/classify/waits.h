/* What the frames of a stack say about a wait. */
#pragma once

#include "analysis/model/stacks.h"
#include "analysis/model/thread.h"

typedef struct {
    WeftReason reason;     /* WEFT_REASON_FUTEX for a futex of no known kind */
    bool is_weak;          /* only the module speaks for it, so the futex call may overrule it */
    const char *lock_name; /* of a well-known lock; or NULL */
    const char *inside;    /* as in WeftLock */
    const char *label;     /* what to call a lock that has no name of its own; or NULL */
    const char *primitive; /* the function that waits, if no address identifies its object */
} WeftWaitClass;

WeftWaitClass weft_classify_wait(const WeftStacks *stacks, uint32_t stack);

/* Whether a sample with this stack is in the code of a reader-writer lock. */
bool weft_is_in_rwlock(const WeftStacks *stacks, uint32_t stack);

/* Whether a wait on a pipe or a socket was ended by a use of its other end, and not by a signal or
 * by a thread that waits at the same end and passes the wakeup on. */
bool weft_is_woken_from_other_end(const WeftStacks *stacks, uint32_t stack, uint32_t waker_stack);

/* Whether a wakeup with this stack came from a timer, another interrupt or the thread itself. */
WeftWakerKind weft_classify_waker(const WeftStacks *stacks, uint32_t stack);
