#include "analysis/query/profile/counts.h"

bool weft_scope_has_count(const WeftScope *scope, const WeftCountRecord *count)
{
    const uint32_t thread = weft_trace_find_thread(scope->trace, count->tid, count->time);
    return thread != WEFT_NONE && scope->has_thread[thread] && count->time >= scope->range.from &&
           count->time < scope->range.to;
}

WeftCounts *weft_scope_counts(const WeftScope *scope, const bool *is_left_out)
{
    const WeftTrace *trace = scope->trace;
    WeftCounts *functions = g_new0(WeftCounts, trace->stacks.function_count);
    for (guint i = 0; i < trace->counts->len; i++) {
        const WeftCountRecord *count = &g_array_index(trace->counts, WeftCountRecord, i);
        if (!weft_scope_has_count(scope, count) || (is_left_out && is_left_out[count->stack]))
            continue;
        WeftCounts *row = &functions[weft_stack_inner_function(&trace->stacks, count->stack)];
        row->amounts[count->counter] += (double)count->amount;
        row->samples[count->counter]++;
    }
    return functions;
}

void weft_counts_add(WeftCounts *sum, const WeftCounts *counts, double factor)
{
    for (int kind = 0; kind < WEFT_COUNTER_KINDS; kind++) {
        sum->amounts[kind] += factor * counts->amounts[kind];
        sum->samples[kind] += counts->samples[kind];
    }
}
