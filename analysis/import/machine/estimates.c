#include "analysis/import/machine/estimates.h"

#include "analysis/model/row_set.h"

#include <string.h>

/* Two waits of a thread are alike if they are on the same futex, or else are in the same state and
 * were ended by the same waker. Which threads end uninterruptible waits is a matter of chance. */
typedef struct {
    uint32_t lock;
    uint32_t state;
    uint32_t waker_kind;
    uint32_t waker;
} Likeness;

typedef struct {
    Likeness likeness;
    uint32_t previous; /* the last sampled wait so far, or WEFT_NONE */
    uint32_t first;
} Group;

static Likeness likeness_of(const WeftThread *thread, const WeftWait *wait)
{
    const uint8_t state = thread->track.state[wait->interval];
    if (weft_reason_is_futex(thread->track.reason[wait->interval]) && wait->lock != WEFT_NONE)
        return (Likeness){.lock = wait->lock};
    const bool is_by_chance =
        state == WEFT_STATE_UNINTERRUPTIBLE && wait->waker_kind == WEFT_WAKER_THREAD;
    return (Likeness){WEFT_NONE, state, wait->waker_kind, is_by_chance ? WEFT_NONE : wait->waker};
}

static bool is_lender(const WeftWait *wait)
{
    return wait->stack != WEFT_STACK_NONE && !(wait->flags & WEFT_WAIT_ESTIMATED);
}

static void borrow(WeftThread *thread, WeftWait *wait, const WeftWait *lender)
{
    uint8_t *reason = &thread->track.reason[wait->interval];
    const uint8_t lent_reason = thread->track.reason[lender->interval];
    if (*reason != WEFT_REASON_UNKNOWN && *reason != lent_reason)
        return;
    /* Without a futex to go by, only a storm makes it likely that the two are the same. */
    if (wait->lock == WEFT_NONE &&
        (!(lender->flags & WEFT_WAIT_SAMPLED) || wait->waker_kind == WEFT_WAKER_NONE))
        return;
    wait->stack = lender->stack;
    wait->lock = lender->lock;
    wait->flags |= WEFT_WAIT_ESTIMATED;
    *reason = lent_reason;
}

void weft_estimate_waits(WeftThread *thread)
{
    uint32_t lenders = 0;
    for (uint32_t i = 0; i < thread->wait_count; i++)
        lenders += is_lender(&thread->waits[i]);
    if (lenders == 0 || lenders == thread->wait_count)
        return;

    g_auto(WeftRowSet) groups;
    weft_row_set_init(&groups, sizeof(Group), sizeof(Likeness));
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (!is_lender(wait))
            continue;
        Group *group = weft_row_set_get(&groups, &(Group){likeness_of(thread, wait), WEFT_NONE, i});
        if (wait->flags & ~thread->waits[group->first].flags & WEFT_WAIT_SAMPLED)
            group->first = i;
    }

    /* Each wait takes the last like one before it, so that stacks get time in about the proportion
     * in which they were sampled, phase by phase. */
    Likeness last = {0};
    uint32_t row = WEFT_NONE;
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        const Likeness likeness = likeness_of(thread, wait);
        if (i == 0 || memcmp(&likeness, &last, sizeof last) != 0)
            row = weft_row_set_find(&groups, &likeness);
        last = likeness;
        if (row == WEFT_NONE)
            continue;
        Group *group = &g_array_index(groups.rows, Group, row);
        if (!is_lender(wait))
            borrow(thread, wait,
                   &thread->waits[group->previous == WEFT_NONE ? group->first : group->previous]);
        else if (i >= group->first)
            group->previous = i;
    }
}
