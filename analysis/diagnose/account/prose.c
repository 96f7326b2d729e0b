#include "analysis/diagnose/account/prose.h"

#include <string.h>

char *weft_prose_place(const WeftStudy *study, uint32_t stack, const char *fallback)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    if (blamed == WEFT_STACK_NONE)
        return g_strdup(fallback);
    const WeftFrame *frame = weft_stack_frame(stacks, blamed);
    const char *name = stacks->functions[frame->function].name;
    const char *slash = strrchr(frame->file, '/');
    if (frame->line == 0 || !*frame->file)
        return g_strdup(name);
    return g_strdup_printf("%s (%s:%u)", name, slash ? slash + 1 : frame->file, frame->line);
}

char *weft_prose_place_and_call(const WeftStudy *study, const WeftCase *found, uint32_t stack,
                                const char *fallback)
{
    g_autofree char *place = weft_prose_place(study, stack, fallback);
    const char *via = found->is_in_call ? weft_stack_via_name(&study->trace->stacks, stack) : NULL;
    return via ? g_strdup_printf("%s, in %s", place, via) : g_steal_pointer(&place);
}

char *weft_prose_mostly_in(const WeftStudy *study, const WeftCase *found, uint32_t stack)
{
    g_autofree char *place = weft_prose_place_and_call(study, found, stack, NULL);
    if (!place)
        return g_strdup("in code without symbols");
    return g_strconcat(found->has_majority ? "mostly in " : "in several functions, among them ",
                       place, NULL);
}

char *weft_prose_thread(const WeftStudy *study, uint32_t thread)
{
    if (thread == WEFT_NONE)
        return g_strdup("one thread");
    const WeftProcess *process = &study->trace->processes[study->trace->threads[thread].process];
    if (process->arguments && process->rank >= 0)
        return g_strdup_printf("rank %d (thread %d)", process->rank,
                               study->trace->threads[thread].tid);
    return g_strdup_printf("%s (thread %d)", study->trace->threads[thread].name,
                           study->trace->threads[thread].tid);
}

const char *weft_prose_call(const WeftStudy *study, uint32_t stack)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    if (stacks->stacks[stack].via)
        return weft_stack_via_name(stacks, stack);
    const char *call = NULL;
    for (uint32_t frame = weft_stack_user_part(stacks, stack); blamed && frame > blamed;
         frame = stacks->stacks[frame].caller) {
        const WeftFunction *function = weft_stack_function(stacks, frame);
        if (function->has_symbol && !g_str_has_suffix(function->name, "@plt"))
            call = function->name;
    }
    return call;
}

WeftFigure weft_prose_share_of_cpus(const WeftStudy *study, const WeftCase *found)
{
    const int64_t whole = study->wall * study->cpus;
    return weft_format_whole_percent(CLAMP(found->cost, 0, whole), whole);
}
