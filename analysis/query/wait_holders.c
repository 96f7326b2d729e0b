#include "analysis/query/wait_holders.h"

#include "analysis/model/index/search.h"

bool weft_lock_is_several(const WeftLock *lock)
{
    return lock->kind == WEFT_REASON_KERNEL_LOCK;
}

void weft_holds_during(const WeftTrace *trace, const GArray *holds, uint32_t waiter,
                       const WeftWait *wait, WeftRange range, GArray *found)
{
    const WeftHold *rows = (const WeftHold *)holds->data;
    const bool is_several = weft_lock_is_several(&trace->locks[wait->lock]);
    range = weft_range_intersect(
        range, weft_track_interval(&trace->threads[waiter].track, wait->interval));
    for (uint32_t i = WEFT_BISECT(k, holds->len, rows[k].range.to <= range.from);
         i < holds->len && rows[i].range.from < range.to; i++) {
        const WeftHold part = {weft_range_intersect(rows[i].range, range), rows[i].wait};
        if (part.wait->waker == waiter || weft_range_length(part.range) == 0 ||
            (is_several && part.wait != wait))
            continue;
        range.from = part.range.to;
        g_array_append_val(found, part);
    }
}

static int compare_holders(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftHolder *)b)->time, ((const WeftHolder *)a)->time);
}

static GArray *sum_holds(const GArray *holds)
{
    WeftRowSet holders;
    weft_row_set_init(&holders, sizeof(WeftHolder), sizeof(uint32_t));
    for (guint i = 0; i < holds->len; i++) {
        const WeftHold *hold = &g_array_index(holds, WeftHold, i);
        const int64_t length = weft_range_length(hold->range);
        WeftHolder *holder = weft_row_set_get(&holders, &(WeftHolder){.thread = hold->wait->waker});
        holder->time += length;
        if (length > holder->longest && hold->wait->waker_stack != WEFT_STACK_NONE) {
            holder->longest = length;
            holder->stack = hold->wait->waker_stack;
        }
    }
    GArray *rows = weft_row_set_steal(&holders);
    g_array_sort(rows, compare_holders);
    return rows;
}

GArray *weft_wait_holders(const WeftTrace *trace, const GArray *holds, uint32_t waiter,
                          const WeftWait *wait)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(WeftHold));
    weft_holds_during(trace, holds, waiter, wait, trace->range, found);
    return sum_holds(found);
}

GArray *weft_thread_lock_holders(const WeftTrace *trace, uint32_t thread, uint32_t lock,
                                 WeftRange range)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    weft_scope_set_threads(scope, &thread, 1);
    scope->range = range;
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    const WeftLockUse *use = NULL;
    for (guint i = 0; i < uses->len; i++)
        use = g_array_index(uses, WeftLockUse, i).lock == lock
                  ? &g_array_index(uses, WeftLockUse, i)
                  : use;
    if (!use)
        return NULL;
    g_autoptr(GArray) holds = g_array_new(FALSE, FALSE, sizeof(WeftHold));
    const WeftWait *waits = trace->threads[thread].waits;
    const WeftSlice slice = weft_thread_waits(&trace->threads[thread], range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (waits[i].lock == lock)
            weft_holds_during(trace, use->holds, thread, &waits[i], range, holds);
    }
    return sum_holds(holds);
}
