/* What a zone account holds, for the files that fill, compare and judge one. */
#pragma once

#include "analysis/query/zones/account.h"

typedef struct {
    WeftActivityShare share;
    WeftTally stacks; /* while running, by count */
    WeftTally others;
    WeftTally waker_stacks;
} Entry;

/* What a function and its callees were seen in. */
typedef struct {
    uint32_t function;
    uint32_t stack;   /* up to the function, in the last sample that had it */
    uint64_t sampled; /* the weight of its samples */
    uint64_t last_sample;
} FunctionSamples;

struct WeftZoneAccount {
    const WeftTrace *trace;
    WeftRowSet entries;   /* Entry, with total times */
    WeftRowSet functions; /* FunctionSamples, in the zones' own threads */
    uint64_t sampled;     /* the weight of its samples */
    int64_t running;
    int64_t zone_count;
};

static inline Entry *entry_at(const WeftZoneAccount *account, guint index)
{
    return &g_array_index(account->entries.rows, Entry, index);
}

static inline WeftRange part_of(const WeftThread *thread, uint32_t interval, WeftRange range)
{
    return weft_range_intersect(weft_track_interval(&thread->track, interval), range);
}

static inline int64_t mean_activity(const WeftZoneAccount *account, const WeftActivityShare *share)
{
    const uint32_t row = weft_row_set_find(&account->entries, share);
    return row == WEFT_NONE ? 0 : entry_at(account, row)->share.time / account->zone_count;
}

static inline bool is_inlined(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_frame(stacks, stack)->flags & WEFT_FRAME_INLINED;
}

/* An empty account, whose times will be divided among this many zones. */
WeftZoneAccount *weft_zone_account_create_empty(const WeftTrace *trace, guint zone_count);
void weft_zone_account_add(WeftZoneAccount *account, const WeftZone *zone);

/* Adds a part of a thread's interval. `owner` is as `thread` in WeftActivityShare. */
void weft_zone_account_add_part(WeftZoneAccount *account, const WeftThread *thread,
                                uint32_t interval, WeftRange part, uint32_t owner);

/* The stack up to the function that has the slow zones' extra running time, or WEFT_STACK_NONE. */
uint32_t weft_zone_accounts_find_culprit(const WeftZoneAccount *slow,
                                         const WeftZoneAccount *typical);
