#include "analysis/query/tally.h"

void weft_tally_init(WeftTally *tally)
{
    weft_row_set_init(&tally->rows, sizeof(WeftShare), sizeof(uint32_t));
    tally->last = 0;
}

void weft_tally_add(WeftTally *tally, uint32_t index, int64_t time, uint64_t count)
{
    GArray *rows = tally->rows.rows;
    if (rows->len == 0 || g_array_index(rows, WeftShare, tally->last).index != index)
        tally->last = weft_row_set_add(&tally->rows, &(WeftShare){.index = index});
    WeftShare *share = &g_array_index(rows, WeftShare, tally->last);
    share->time += time;
    share->count += count;
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    const WeftShare *left = a;
    const WeftShare *right = b;
    if (left->time != right->time)
        return left->time > right->time ? -1 : 1;
    return (left->count < right->count) - (left->count > right->count);
}

GArray *weft_tally_finish(WeftTally *tally)
{
    GArray *rows = weft_row_set_steal(&tally->rows);
    g_array_sort(rows, compare_shares);
    return rows;
}

GArray *weft_shares_by_culprit(const WeftStacks *stacks, const GArray *by_stack)
{
    g_autoptr(GHashTable) costliest = g_hash_table_new(NULL, NULL);
    WeftTally tally;
    weft_tally_init(&tally);
    for (guint i = 0; i < by_stack->len; i++) {
        const WeftShare *share = &g_array_index(by_stack, WeftShare, i);
        const uint32_t blamed = weft_stack_blamed_part(stacks, share->index);
        const uint32_t frame = blamed ? blamed : weft_stack_user_part(stacks, share->index);
        gpointer function = GUINT_TO_POINTER(weft_stack_frame(stacks, frame)->function);
        if (!g_hash_table_contains(costliest, function))
            g_hash_table_insert(costliest, function, GUINT_TO_POINTER(share->index));
        weft_tally_add(&tally, GPOINTER_TO_UINT(g_hash_table_lookup(costliest, function)),
                       share->time, share->count);
    }
    return weft_tally_finish(&tally);
}

uint32_t weft_shares_majority(const WeftStacks *stacks, const GArray *by_stack)
{
    g_autofree int64_t *times = g_new0(int64_t, stacks->function_count);
    g_autofree guint *counted_for = g_new0(guint, stacks->function_count); /* against recursion */
    int64_t total = 0;
    for (guint i = 0; i < by_stack->len; i++) {
        const WeftShare *share = &g_array_index(by_stack, WeftShare, i);
        total += share->time;
        for (uint32_t frame = weft_stack_blamed_part(stacks, share->index); frame;
             frame = weft_stack_blamed_part(stacks, stacks->stacks[frame].caller)) {
            const uint32_t function = weft_stack_frame(stacks, frame)->function;
            times[function] += counted_for[function] == i + 1 ? 0 : share->time;
            counted_for[function] = i + 1;
        }
    }
    /* Each stack counts for its innermost such function, and the innermost of all gets most. */
    WeftTally tally;
    weft_tally_init(&tally);
    for (guint i = 0; i < by_stack->len; i++) {
        const WeftShare *share = &g_array_index(by_stack, WeftShare, i);
        uint32_t frame = weft_stack_blamed_part(stacks, share->index);
        while (frame && times[weft_stack_frame(stacks, frame)->function] <= total / 2)
            frame = weft_stack_blamed_part(stacks, stacks->stacks[frame].caller);
        if (frame)
            weft_tally_add(&tally, frame, share->time, share->count);
    }
    g_autoptr(GArray) frames = weft_tally_finish(&tally);
    g_autoptr(GArray) functions = weft_shares_by_culprit(stacks, frames);
    return weft_shares_top(functions, WEFT_STACK_NONE);
}
