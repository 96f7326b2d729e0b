#include "library/rows.h"

#include "analysis/export/report/places.h"
#include "analysis/query/locks.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/wakers.h"

#include <string.h>

typedef struct {
    LibweftWakeups wakeups;
    LibweftWaker waker;
} WakeupsRow;

static GArray *create_rows(guint row_size, guint count)
{
    return g_array_set_size(g_array_sized_new(FALSE, TRUE, row_size, count), count);
}

GArray *weft_public_wakeups(const LibweftTrace *trace, const WeftScope *scope)
{
    g_autoptr(GArray) edges = weft_scope_wakers(scope);
    GArray *rows = create_rows(sizeof(WakeupsRow), edges->len);
    for (guint i = 0; i < edges->len; i++) {
        const WeftWakeEdge *edge = &g_array_index(edges, WeftWakeEdge, i);
        WakeupsRow *row = &g_array_index(rows, WakeupsRow, i);
        row->waker = weft_public_waker(trace, edge->kind, edge->waker);
        row->wakeups = (LibweftWakeups){
            .thread = &trace->threads[edge->thread],
            .waker = &row->waker,
            .count = edge->count,
            .wait_ns = edge->time,
        };
    }
    return rows;
}

GArray *weft_public_functions(const WeftScope *scope, WeftProfileKind kind)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
    g_autoptr(GArray) functions = weft_flat_functions(profile);
    GArray *rows = create_rows(sizeof(LibweftFunction), functions->len);
    for (guint i = 0; i < functions->len; i++) {
        const WeftFlatRow *function = &g_array_index(functions, WeftFlatRow, i);
        const bool has_module = !weft_profile_is_placeholder(stacks, function->id) &&
                                stacks->functions[function->id].module != 0;
        g_array_index(rows, LibweftFunction, i) = (LibweftFunction){
            .name = weft_profile_function_name(stacks, function->id),
            .module = has_module ? weft_profile_module_name(stacks, function->id) : NULL,
            .self_samples = function->self.samples,
            .total_samples = function->total.samples,
            .self_ns = profile->is_timed ? function->self.time : -1,
            .total_ns = profile->is_timed ? function->total.time : -1,
        };
    }
    return rows;
}

/* The costliest stack that is known, trimmed as in reports. */
static const LibweftFrame *top_stack(const LibweftTrace *trace, const GArray *shares)
{
    for (guint i = 0; i < shares->len; i++) {
        const uint32_t stack = g_array_index(shares, WeftShare, i).index;
        if (weft_stack_has_frame(stack))
            return weft_public_stack(trace, weft_place_trim(&trace->model->stacks, stack));
    }
    return NULL;
}

GArray *weft_public_locks(const LibweftTrace *trace, const WeftScope *scope)
{
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    GArray *rows = create_rows(sizeof(LibweftLock), uses->len);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        const WeftLock *lock = &trace->model->locks[use->lock];
        g_array_index(rows, LibweftLock, i) = (LibweftLock){
            .name = lock->name,
            .label = trace->lock_labels->pdata[use->lock],
            .kind = weft_reason_name(lock->kind),
            .address = lock->address,
            .waits = use->waits.count,
            .wait_ns = use->waits.total,
            .worst_ns = use->waits.worst,
            .waiter_stack = top_stack(trace, use->waiter_stacks),
            .holder_stack = top_stack(trace, use->holder_stacks),
            .is_estimated = use->is_estimated,
            .is_in_library = lock->taker != NULL,
        };
    }
    return rows;
}

static void clear_finding(void *data)
{
    const LibweftFinding *finding = data;
    g_free((void *)finding->object);
    g_free((void *)finding->summary);
    g_free((void *)finding->advice);
    g_free((void *)finding->threads);
    g_free((void *)finding->next_limit);
}

static const LibweftThread **list_threads(const LibweftTrace *trace, const GArray *indexes)
{
    const guint count = indexes ? indexes->len : 0;
    const LibweftThread **threads = g_new0(const LibweftThread *, count + 1);
    for (guint i = 0; i < count; i++)
        threads[i] = &trace->threads[g_array_index(indexes, uint32_t, i)];
    return threads;
}

LibweftLimit *weft_public_limit(const WeftTrace *trace, const WeftLimit *limit, const char *cause)
{
    const size_t size = limit->object ? strlen(limit->object) + 1 : 0;
    LibweftLimit *row = g_malloc(sizeof *row + size);
    *row = (LibweftLimit){
        .cause = cause,
        .function = limit->function ? trace->stacks.functions[limit->function].name : NULL,
        .object = limit->object ? memcpy(row + 1, limit->object, size) : NULL,
    };
    return row;
}

GArray *weft_public_findings(const LibweftTrace *trace, const GArray *findings)
{
    const WeftFunction *functions = trace->model->stacks.functions;
    GArray *rows = create_rows(sizeof(LibweftFinding), findings->len);
    g_array_set_clear_func(rows, clear_finding);
    for (guint i = 0; i < findings->len; i++) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        const WeftLimit *next = &finding->next_limit;
        const bool has_range = weft_range_length(finding->range) > 0;
        g_array_index(rows, LibweftFinding, i) = (LibweftFinding){
            .cause = weft_cause_name(finding->cause),
            .cost_ns = finding->cost,
            .predicted_wall_ns = finding->predicted_wall,
            .function = finding->function ? functions[finding->function].name : NULL,
            .object = g_strdup(finding->object),
            .stack = weft_public_stack(trace, finding->stack),
            .summary = g_strdup(finding->summary),
            .advice = g_strdup(finding->advice),
            .from_ns = has_range ? weft_public_instant(trace, finding->range.from) : -1,
            .to_ns = has_range ? weft_public_instant(trace, finding->range.to) : -1,
            .threads = list_threads(trace, finding->threads),
            .saving_ns = finding->saving,
            .predicted_low_ns = finding->predicted_low,
            .predicted_high_ns = finding->predicted_high,
            .next_limit = next->cause == WEFT_CAUSE_UNEXPLAINED
                              ? NULL
                              : weft_public_limit(trace->model, next, weft_cause_name(next->cause)),
            .is_rough = finding->is_rough,
            .via = finding->via ? functions[finding->via].name : NULL,
        };
    }
    return rows;
}
