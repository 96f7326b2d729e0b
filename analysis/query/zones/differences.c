/* What takes longer in slow zones than in typical ones. */
#include "analysis/query/zones/parts.h"

#include <string.h>

/* A function stands for its caller if it has this share of the caller's extra time. */
#define MIN_CALLEE_SHARE 0.8

static int64_t mean_function(const WeftZoneAccount *account, uint32_t function)
{
    const uint32_t row = weft_row_set_find(&account->functions, &function);
    if (row == WEFT_NONE)
        return 0;
    const uint64_t samples = g_array_index(account->functions.rows, FunctionSamples, row).sampled;
    return (int64_t)((double)account->running * (double)samples / (double)account->sampled) /
           account->zone_count;
}

static int64_t extra_time(const WeftZoneAccount *slow, const WeftZoneAccount *typical,
                          uint32_t function)
{
    return mean_function(slow, function) - mean_function(typical, function);
}

static int compare_differences(gconstpointer a, gconstpointer b)
{
    const WeftZoneDifference *left = a;
    const WeftZoneDifference *right = b;
    const int64_t lead =
        (left->slow_time - left->typical_time) - (right->slow_time - right->typical_time);
    return (lead < 0) - (lead > 0);
}

/* Where a callee has its caller's extra time, one of them is enough: not an inlined one, and else
 * the one that typical zones spend less in. */
static GHashTable *find_echoes(const WeftZoneAccount *slow, const WeftZoneAccount *typical)
{
    const WeftStacks *stacks = &slow->trace->stacks;
    GHashTable *echoes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        const FunctionSamples *callee = &g_array_index(slow->functions.rows, FunctionSamples, i);
        const uint32_t above = weft_stack_inner_part(stacks, stacks->stacks[callee->stack].caller);
        const uint32_t caller = weft_stack_frame(stacks, above)->function;
        if (!above || caller == callee->function ||
            (double)extra_time(slow, typical, callee->function) <
                (double)extra_time(slow, typical, caller) * MIN_CALLEE_SHARE)
            continue;
        const bool is_helper =
            is_inlined(stacks, callee->stack) ||
            mean_function(typical, callee->function) > mean_function(typical, caller);
        g_hash_table_add(echoes, GUINT_TO_POINTER(is_helper ? callee->function : caller));
    }
    return echoes;
}

GArray *weft_zone_accounts_compare(const WeftZoneAccount *slow, const WeftZoneAccount *typical)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftZoneDifference));
    for (guint i = 0; i < slow->entries.rows->len; i++) {
        const WeftActivityShare *share = &entry_at(slow, i)->share;
        const WeftZoneDifference row = {WEFT_NONE, *share, mean_activity(slow, share),
                                        mean_activity(typical, share)};
        if (row.slow_time > row.typical_time &&
            (share->kind != WEFT_ACTIVITY_RUNNING || !slow->sampled))
            g_array_append_val(rows, row);
    }
    g_autoptr(GHashTable) echoes = find_echoes(slow, typical);
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        const uint32_t function = g_array_index(slow->functions.rows, FunctionSamples, i).function;
        const WeftZoneDifference row = {function,
                                        {.lock = WEFT_NONE, .thread = WEFT_NONE},
                                        mean_function(slow, function),
                                        mean_function(typical, function)};
        if (row.slow_time > row.typical_time &&
            !g_hash_table_contains(echoes, GUINT_TO_POINTER(function)))
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_differences);
    return rows;
}

/* Of the functions that have most of the extra time, the one that typical zones spend the least in.
 * That is neither their common caller nor a helper that all of them use. Between equals it is the
 * innermost that is not inlined. */
uint32_t weft_zone_accounts_find_culprit(const WeftZoneAccount *slow,
                                         const WeftZoneAccount *typical)
{
    const WeftStacks *stacks = &slow->trace->stacks;
    const FunctionSamples *all = (const FunctionSamples *)slow->functions.rows->data;
    int64_t most = 1;
    for (guint i = 0; i < slow->functions.rows->len; i++)
        most = MAX(most, extra_time(slow, typical, all[i].function));
    uint32_t best = WEFT_STACK_NONE;
    int64_t best_rank[3] = {INT64_MAX};
    for (guint i = 0; i < slow->functions.rows->len; i++) {
        if ((double)extra_time(slow, typical, all[i].function) < (double)most * MIN_CALLEE_SHARE)
            continue;
        /* A stack's index is greater than its caller's. */
        const int64_t rank[] = {mean_function(typical, all[i].function),
                                is_inlined(stacks, all[i].stack), -(int64_t)all[i].stack};
        size_t k = 0;
        while (k + 1 < G_N_ELEMENTS(rank) && rank[k] == best_rank[k])
            k++;
        if (rank[k] < best_rank[k]) {
            best = all[i].stack;
            memcpy(best_rank, rank, sizeof rank);
        }
    }
    return best;
}
