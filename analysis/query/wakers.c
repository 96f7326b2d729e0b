#include "analysis/query/wakers.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"

#include <string.h>

/* Threads that take turns form a chain as long as the wait; its start says enough. */
#define MAX_CHAIN_LENGTH 32

static void add_edges(const WeftTrace *trace, uint32_t index, WeftRange range, WeftRowSet *edges)
{
    const WeftThread *thread = &trace->threads[index];
    const WeftSlice slice = weft_thread_waits(thread, (WeftRange){range.from - 1, range.to});
    WeftWakeEdge *edge = NULL;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftRange blocked = weft_track_interval(&thread->track, wait->interval);
        if (wait->waker_kind == WEFT_WAKER_NONE || blocked.to < range.from ||
            blocked.to >= range.to)
            continue;
        if (!edge || edge->kind != wait->waker_kind || edge->waker != wait->waker)
            edge = weft_row_set_get(edges,
                                    &(WeftWakeEdge){index, wait->waker_kind, wait->waker, 0, 0});
        edge->count++;
        edge->time += weft_range_length(weft_range_intersect(blocked, range));
    }
}

static int compare_edges(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const WeftWakeEdge *)b)->count, ((const WeftWakeEdge *)a)->count);
}

static GArray *list_edges(const WeftTrace *trace, const uint32_t *threads, uint32_t count,
                          WeftRange range)
{
    WeftRowSet set;
    weft_row_set_init(&set, sizeof(WeftWakeEdge), offsetof(WeftWakeEdge, count));
    for (uint32_t i = 0; i < count; i++)
        add_edges(trace, threads[i], range, &set);
    GArray *edges = weft_row_set_steal(&set);
    g_array_sort(edges, compare_edges);
    return edges;
}

GArray *weft_thread_wakers(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    return list_edges(trace, &thread, 1, range);
}

GArray *weft_scope_wakers(const WeftScope *scope)
{
    return list_edges(scope->trace, scope->threads, scope->thread_count, scope->range);
}

const char *weft_waker_name(const WeftTrace *trace, WeftWakerKind kind, uint32_t waker)
{
    switch (kind) {
    case WEFT_WAKER_THREAD:
        return trace->threads[waker].name;
    case WEFT_WAKER_TIMER:
        return "timer";
    case WEFT_WAKER_IRQ:
        return waker == WEFT_NONE ? "interrupt" : g_ptr_array_index(trace->devices, waker);
    default:
        return "unknown";
    }
}

/* The thread's wait with the most time in the range, and that time. */
static int64_t find_longest_wait(const WeftThread *thread, WeftRange range, uint32_t *interval)
{
    int64_t longest = 0;
    const WeftSlice slice = weft_thread_waits(thread, range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange blocked = weft_track_interval(&thread->track, thread->waits[i].interval);
        const int64_t length = weft_range_length(weft_range_intersect(blocked, range));
        if (length > longest) {
            longest = length;
            *interval = thread->waits[i].interval;
        }
    }
    return longest;
}

GArray *weft_wake_chain(const WeftTrace *trace, WeftWaitRef wait)
{
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(WeftWaitRef));
    WeftRange window = trace->range;
    while (chain->len < MAX_CHAIN_LENGTH) {
        g_array_append_val(chain, wait);
        const WeftThread *thread = &trace->threads[wait.thread];
        const WeftWait *last = weft_thread_wait(thread, wait.interval);
        if (last->waker_kind != WEFT_WAKER_THREAD)
            break;

        const WeftThread *waker = &trace->threads[last->waker];
        window = weft_range_intersect(window, weft_track_interval(&thread->track, wait.interval));
        WeftShares shares;
        weft_track_shares(&waker->track, window, &shares);
        if (2 * weft_shares_blocked(&shares) <= weft_shares_total(&shares))
            break;
        wait.thread = last->waker;
        find_longest_wait(waker, window, &wait.interval);
    }
    return chain;
}

bool weft_scope_longest_wait(const WeftScope *scope, WeftWaitRef *wait)
{
    int64_t longest = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        WeftWaitRef own = {scope->threads[i], WEFT_NONE};
        const int64_t length =
            find_longest_wait(&scope->trace->threads[own.thread], scope->range, &own.interval);
        if (length > longest) {
            longest = length;
            *wait = own;
        }
    }
    return longest > 0;
}
