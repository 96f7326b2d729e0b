#include "library/trace.h"

#include "analysis/import/load.h"
#include "analysis/query/locks.h"
#include "analysis/query/wakers.h"
#include "library/error.h"

const char *libweft_version(void)
{
    return WEFT_VERSION;
}

const LibweftFrame *weft_public_stack(const LibweftTrace *trace, uint32_t stack)
{
    return weft_stack_has_frame(stack) ? &trace->stacks[stack] : NULL;
}

LibweftWaker weft_public_waker(const LibweftTrace *trace, WeftWakerKind kind, uint32_t waker)
{
    return (LibweftWaker){
        .kind = weft_waker_kind_name(kind),
        .name = weft_waker_name(trace->model, kind, waker),
        .thread = kind == WEFT_WAKER_THREAD && waker != WEFT_NONE ? &trace->threads[waker] : NULL,
    };
}

static LibweftFrame convert_stack(const LibweftTrace *trace, uint32_t stack)
{
    const WeftStacks *stacks = &trace->model->stacks;
    const WeftFrame *frame = weft_stack_frame(stacks, stack);
    const WeftFunction *function = weft_stack_function(stacks, stack);
    return (LibweftFrame){
        .caller = weft_public_stack(trace, stacks->stacks[stack].caller),
        .function = function->name,
        .module = function->module ? stacks->modules[function->module].name : NULL,
        .file = *frame->file ? frame->file : NULL,
        .line = frame->line > 0 && frame->line <= INT32_MAX ? (int32_t)frame->line : -1,
        .is_runtime = function->is_runtime,
        .is_cut = stacks->stacks[stack].is_cut,
        .is_library = function->is_library,
        .blamed = weft_public_stack(trace, weft_stack_blamed_part(stacks, stack)),
        .via = weft_stack_via_name(stacks, stack),
    };
}

const char *weft_public_policy(WeftPriority priority)
{
    return weft_policy_name(priority.policy ? priority.policy
                                            : weft_level_policy(priority.own_level));
}

static WeftSlice add_priorities(const LibweftTrace *trace, const WeftThread *thread)
{
    const uint32_t first = trace->priorities->len;
    const WeftRange life = weft_thread_life(thread);
    const WeftSlice slice = weft_priorities_slice(&thread->priorities, life);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftPriority *step = &thread->priorities.steps[i];
        const bool is_boosted = weft_priority_is_boosted(*step);
        const LibweftPriority row = {
            .from_ns = weft_public_instant(trace, i > slice.first ? step->since : life.from),
            .to_ns = weft_public_instant(trace, i + 1 < slice.end ? step[1].since : life.to),
            .policy = weft_public_policy(*step),
            .priority = weft_level_number(step->own_level),
            .is_policy_assumed = step->own_level && !step->policy,
            .boosted_policy = is_boosted ? weft_policy_name(weft_level_policy(step->level)) : NULL,
            .boosted_priority = is_boosted ? weft_level_number(step->level) : 0,
        };
        g_array_append_val(trace->priorities, row);
    }
    return (WeftSlice){first, trace->priorities->len};
}

static LibweftSummary summarise(const WeftTrace *model)
{
    return (LibweftSummary){
        .format = model->format,
        .duration_ns = model->flags & WEFT_SESSION_TIMELESS ? -1 : weft_range_length(model->range),
        .switches = model->counters.switches,
        .wakeups = model->counters.wakeups,
        .samples = model->counters.samples,
        .lost_events = model->counters.lost_events,
        .cpus = model->cpu_count > 0 ? (int32_t)model->cpu_count : -1,
    };
}

void weft_public_trace_init(LibweftTrace *trace, WeftTrace *model)
{
    *trace = (LibweftTrace){
        .model = model,
        .summary = summarise(model),
        .threads = g_new(LibweftThread, model->thread_count),
        .stacks = g_new0(LibweftFrame, model->stacks.stack_count),
        .lock_labels = g_ptr_array_new_full(model->lock_count, g_free),
        .priorities = g_array_new(FALSE, FALSE, sizeof(LibweftPriority)),
    };
    for (uint32_t i = 0; i < model->thread_count; i++)
        trace->threads[i] = (LibweftThread){trace, i, add_priorities(trace, &model->threads[i])};
    for (uint32_t i = 0; i < model->stacks.stack_count; i++) {
        if (weft_stack_has_frame(i))
            trace->stacks[i] = convert_stack(trace, i);
    }
    for (uint32_t i = 0; i < model->lock_count; i++)
        g_ptr_array_add(trace->lock_labels, weft_lock_label(&model->locks[i]));
}

void weft_public_trace_deinit(LibweftTrace *trace)
{
    g_free(trace->threads);
    g_free(trace->stacks);
    g_ptr_array_unref(trace->lock_labels);
    g_array_unref(trace->priorities);
}

LibweftTrace *libweft_trace_open(const char *path, const char *const *symbols, LibweftError **error)
{
    return libweft_trace_open_own(path, symbols, NULL, error);
}

LibweftTrace *libweft_trace_open_own(const char *path, const char *const *symbols,
                                     const char *const *own, LibweftError **error)
{
    const WeftLoadOptions options = {.symbol_paths = symbols, .own_patterns = own};
    g_autoptr(GError) cause = NULL;
    WeftTrace *model = weft_trace_load(path, &options, &cause);
    if (!model) {
        weft_public_set_error(error, cause);
        return NULL;
    }
    LibweftTrace *trace = g_new(LibweftTrace, 1);
    weft_public_trace_init(trace, model);
    return trace;
}

void libweft_trace_close(LibweftTrace *trace)
{
    if (!trace)
        return;
    weft_public_trace_deinit(trace);
    weft_trace_destroy(trace->model);
    g_free(trace);
}

const LibweftSummary *libweft_trace_summary(const LibweftTrace *trace)
{
    return &trace->summary;
}

const char *libweft_trace_warning(const LibweftTrace *trace, size_t index)
{
    const GPtrArray *warnings = trace->model->warnings;
    return index < warnings->len ? warnings->pdata[index] : NULL;
}

const LibweftThread *libweft_trace_thread(const LibweftTrace *trace, size_t index)
{
    return index < trace->model->thread_count ? &trace->threads[index] : NULL;
}
