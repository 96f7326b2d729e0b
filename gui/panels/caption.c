#include "gui/panels/caption.h"

#include "gui/widgets/labels.h"

/* "app (10)", "app (10) and sh (9)", "12 processes" */
static char *name_processes(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    g_autofree bool *is_seen = g_new0(bool, trace->process_count);
    uint32_t first[2] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const uint32_t process = trace->threads[scope->threads[i]].process;
        if (is_seen[process])
            continue;
        is_seen[process] = true;
        if (count++ < G_N_ELEMENTS(first))
            first[count - 1] = process;
    }
    if (count == 0 || count > G_N_ELEMENTS(first))
        return weft_label_count(count, "process");
    g_autofree char *one = weft_label_process(trace, first[0]);
    g_autofree char *other = count > 1 ? weft_label_process(trace, first[1]) : NULL;
    return g_strconcat(one, other ? " and " : NULL, other, NULL);
}

static bool is_target(const WeftSessionState *state, const WeftScope *scope)
{
    const WeftScope *target = state->document->target;
    return state->threads->len == 0 && scope->thread_count == target->thread_count;
}

char *weft_caption_target(const WeftScope *target)
{
    const WeftTrace *trace = target->trace;
    return target->thread_count > 0
               ? weft_label_process(trace, trace->threads[target->threads[0]].process)
               : NULL;
}

static char *describe_target(const WeftScope *scope)
{
    g_autofree char *threads = weft_label_count(scope->thread_count, "thread");
    g_autofree char *processes = name_processes(scope);
    g_autofree char *first = weft_caption_target(scope);
    return g_str_has_prefix(processes, first)
               ? g_strdup_printf("The target, %s, with %s", processes, threads)
               : g_strdup_printf("The target, %s, with %s in %s", first, threads, processes);
}

char *weft_caption_threads(const WeftSessionState *state, const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    if (scope->thread_count > 0 && is_target(state, scope))
        return describe_target(scope);
    g_autofree char *processes = name_processes(scope);
    g_autofree char *threads = scope->thread_count == 1
                                   ? weft_label_thread(trace, scope->threads[0])
                                   : weft_label_count(scope->thread_count, "thread");
    if (scope->thread_count == trace->thread_count && scope->thread_count > 1)
        return g_strdup_printf("All %s of %s", threads, processes);
    const bool is_own_process = g_str_equal(threads, processes);
    return g_strconcat(threads, is_own_process ? "" : " of ", is_own_process ? "" : processes,
                       state->threads_cpus ? " that ran on " : NULL, state->threads_cpus, NULL);
}

bool weft_caption_is_needed(const WeftSessionState *state, const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    const bool is_guessed =
        !(trace->contents & WEFT_HAS_TARGET) && scope->thread_count < trace->thread_count;
    return !is_target(state, scope) || is_guessed || state->document->original ||
           weft_range_length(state->selection) > 0;
}
