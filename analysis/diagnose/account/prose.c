#include "analysis/diagnose/account/prose.h"

#include "analysis/model/text.h"

#include <string.h>

char *weft_prose_place(const WeftStudy *study, uint32_t stack, const char *fallback)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    if (blamed == WEFT_STACK_NONE)
        return g_strdup(fallback);
    const WeftFrame *frame = weft_stack_frame(stacks, blamed);
    const char *name = weft_text_short_name(stacks->functions[frame->function].name);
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

static bool is_above_majority(const WeftStacks *stacks, const WeftCase *found, uint32_t function)
{
    int64_t balance = 0;
    for (guint i = 0; i < found->stacks->len; i++) {
        const WeftShare *share = &g_array_index(found->stacks, WeftShare, i);
        uint32_t part = share->index;
        while (weft_stack_has_frame(part) && weft_stack_frame(stacks, part)->function != function)
            part = stacks->stacks[part].caller;
        balance += weft_stack_has_frame(part) ? share->time : -share->time;
    }
    return balance > 0;
}

/* The time is often in a small helper, while the loop to change is in one of its callers. */
static void append_callers(GString *text, const WeftStacks *stacks, const WeftCase *found,
                           uint32_t blamed)
{
    const char *names[2] = {NULL, NULL};
    size_t count = 0;
    uint32_t callee = weft_stack_frame(stacks, blamed)->function;
    while (count < G_N_ELEMENTS(names) && (blamed = weft_stack_blamed_caller(stacks, blamed))) {
        const uint32_t caller = weft_stack_frame(stacks, blamed)->function;
        if (caller == callee)
            continue;
        if (!stacks->functions[caller].has_symbol || !is_above_majority(stacks, found, caller))
            break;
        names[count++] = weft_text_short_name(stacks->functions[caller].name);
        callee = caller;
    }
    if (count > 0)
        g_string_append_printf(text, ", called from %s", names[count - 1]);
    if (count > 1)
        g_string_append_printf(text, " through %s", names[0]);
}

char *weft_prose_mostly_in(const WeftStudy *study, const WeftCase *found, uint32_t stack)
{
    g_autofree char *place = weft_prose_place_and_call(study, found, stack, NULL);
    if (!place)
        return g_strdup("in code without symbols");
    if (!found->has_majority)
        return g_strconcat("in several functions, among them ", place, NULL);
    const WeftStacks *stacks = &study->trace->stacks;
    GString *text = g_string_new("mostly in ");
    g_string_append(text, place);
    append_callers(text, stacks, found, weft_stack_blamed_part(stacks, stack));
    return g_string_free(text, FALSE);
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
