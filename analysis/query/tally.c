#include "analysis/query/tally.h"

typedef struct {
    uint32_t function;
    uint32_t via;
    uint32_t costliest; /* a stack; not part of the key */
} Group;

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

static uint32_t culprit_of(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    return weft_stack_frame(stacks, blamed ? blamed : weft_stack_user_part(stacks, stack))
        ->function;
}

static GArray *group(const WeftStacks *stacks, const GArray *by_stack, bool is_by_call)
{
    g_auto(WeftRowSet) groups;
    weft_row_set_init(&groups, sizeof(Group), offsetof(Group, costliest));
    WeftTally tally;
    weft_tally_init(&tally);
    for (guint i = 0; i < by_stack->len; i++) {
        const WeftShare *share = &g_array_index(by_stack, WeftShare, i);
        const Group key = {culprit_of(stacks, share->index),
                           is_by_call ? weft_stack_via_function(stacks, share->index) : 0,
                           share->index};
        const Group *row = weft_row_set_get(&groups, &key);
        weft_tally_add(&tally, row->costliest, share->time, share->count);
    }
    return weft_tally_finish(&tally);
}

GArray *weft_shares_by_culprit(const WeftStacks *stacks, const GArray *by_stack)
{
    g_autoptr(GArray) by_call = group(stacks, by_stack, true);
    return group(stacks, by_call, false);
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
             frame = weft_stack_blamed_caller(stacks, frame)) {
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
            frame = weft_stack_blamed_caller(stacks, frame);
        if (frame)
            weft_tally_add(&tally, frame, share->time, share->count);
    }
    g_autoptr(GArray) frames = weft_tally_finish(&tally);
    g_autoptr(GArray) functions = weft_shares_by_culprit(stacks, frames);
    return weft_shares_top(functions, WEFT_STACK_NONE);
}
