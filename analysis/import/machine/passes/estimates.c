/* In a storm of waits only some have a stack. The others borrow that of a similar wait. */
#include "analysis/import/machine/passes/passes.h"

#include "analysis/model/index/row_set.h"

#include <string.h>

/* Two waits of a thread are alike if they are on the same futex, or else are in the same state and
 * were ended by the same waker. Which threads end uninterruptible waits is a matter of chance. */
typedef struct {
    uint32_t lock;
    uint32_t state;
    uint32_t waker_kind;
    uint32_t waker;
} GroupKey;

/* Waits are sampled by count and weighed by time, so a wait borrows from one of about its length.
 * Each class is four times as long as the one before, from 4 µs to over a minute. */
#define CLASS_COUNT 14

typedef struct {
    GroupKey key;
    uint32_t lenders[CLASS_COUNT]; /* one more than the index of a wait, or 0 */
} Group;

static int class_of(const WeftThread *thread, const WeftWait *wait)
{
    const int64_t length = weft_range_length(weft_track_interval(&thread->track, wait->interval));
    return MIN((int)g_bit_storage((gulong)(length >> 11)) / 2, CLASS_COUNT - 1);
}

static GroupKey group_key(const WeftThread *thread, const WeftWait *wait)
{
    const uint8_t state = thread->track.state[wait->interval];
    if (weft_reason_is_futex(thread->track.reason[wait->interval]) && wait->lock != WEFT_NONE)
        return (GroupKey){.lock = wait->lock};
    const bool is_by_chance =
        state == WEFT_STATE_UNINTERRUPTIBLE && wait->waker_kind == WEFT_WAKER_THREAD;
    return (GroupKey){WEFT_NONE, state, wait->waker_kind, is_by_chance ? WEFT_NONE : wait->waker};
}

static bool is_lender(const WeftWait *wait)
{
    return wait->stack != WEFT_STACK_NONE && !(wait->flags & WEFT_WAIT_ESTIMATED);
}

/* A wait that was sampled stands for its neighbours better than one that was not. */
static void offer(const WeftThread *thread, Group *group, uint32_t index, bool is_newer_better)
{
    const WeftWait *wait = &thread->waits[index];
    uint32_t *lender = &group->lenders[class_of(thread, wait)];
    const int gain = *lender ? (wait->flags & WEFT_WAIT_SAMPLED) -
                                   (thread->waits[*lender - 1].flags & WEFT_WAIT_SAMPLED)
                             : 1;
    if (gain > 0 || (gain == 0 && is_newer_better))
        *lender = index + 1;
}

/* Without a futex to go by, only a storm makes it likely that two waits are the same. */
static const WeftWait *choose_lender(const WeftThread *thread, const Group *group,
                                     const WeftWait *wait)
{
    const bool has_futex = wait->lock != WEFT_NONE;
    if (!has_futex && wait->waker_kind == WEFT_WAKER_NONE)
        return NULL;
    const int own = class_of(thread, wait);
    for (int step = 0; step < 2 * CLASS_COUNT; step++) {
        const int class = step % 2 ? own + (step + 1) / 2 : own - step / 2;
        if (class < 0 || class >= CLASS_COUNT || !group->lenders[class])
            continue;
        const WeftWait *lender = &thread->waits[group->lenders[class] - 1];
        if (has_futex || (lender->flags & WEFT_WAIT_SAMPLED))
            return lender;
    }
    return NULL;
}

static void borrow(WeftThread *thread, WeftWait *wait, const WeftWait *lender)
{
    uint8_t *reason = &thread->track.reason[wait->interval];
    const uint8_t lent_reason = thread->track.reason[lender->interval];
    if (*reason != WEFT_REASON_UNKNOWN && *reason != lent_reason)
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
    weft_row_set_init(&groups, sizeof(Group), sizeof(GroupKey));
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (is_lender(wait))
            offer(thread, weft_row_set_get(&groups, &(Group){.key = group_key(thread, wait)}), i,
                  false);
    }

    /* Each wait takes the last like one before it, so that stacks get time in about the proportion
     * in which they were sampled, phase by phase. */
    GroupKey last = {0};
    uint32_t row = WEFT_NONE;
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        WeftWait *wait = &thread->waits[i];
        const GroupKey key = group_key(thread, wait);
        if (i == 0 || memcmp(&key, &last, sizeof last) != 0)
            row = weft_row_set_find(&groups, &key);
        last = key;
        if (row == WEFT_NONE)
            continue;
        Group *group = &g_array_index(groups.rows, Group, row);
        if (is_lender(wait)) {
            offer(thread, group, i, true);
            continue;
        }
        const WeftWait *lender = choose_lender(thread, group, wait);
        if (lender)
            borrow(thread, wait, lender);
    }
}
