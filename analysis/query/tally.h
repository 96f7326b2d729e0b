/* Sums time by an index, such as a stack's, a function's or a thread's. */
#pragma once

#include "analysis/model/index/row_set.h"
#include "analysis/model/stacks.h"

typedef struct {
    uint32_t index;
    uint64_t count;
    int64_t time;
} WeftShare;

typedef struct {
    WeftRowSet rows;
    uint32_t last; /* the row last added to, which is usually the next one too */
} WeftTally;

void weft_tally_init(WeftTally *tally);
void weft_tally_add(WeftTally *tally, uint32_t index, int64_t time, uint64_t count);

/* Ends the tally, and returns its WeftShare rows, costliest first. */
GArray *weft_tally_finish(WeftTally *tally);

/* Groups shares of stacks by their function to blame, costliest first. Each result's index is still
 * a stack: the costliest of its group's costliest call. Stacks with no function to blame go by
 * their innermost user frame. */
GArray *weft_shares_by_culprit(const WeftStacks *stacks, const GArray *by_stack);

/* The innermost function to blame that has over half of the time of some shares of
 * stacks, its callees included. Returns the costliest stack that ends in it, or WEFT_STACK_NONE if
 * no function has. */
uint32_t weft_shares_majority(const WeftStacks *stacks, const GArray *by_stack);

/* The index of the first of some WeftShare rows, or `fallback` with none. */
static inline uint32_t weft_shares_top(const GArray *shares, uint32_t fallback)
{
    return shares->len > 0 ? g_array_index(shares, WeftShare, 0).index : fallback;
}
