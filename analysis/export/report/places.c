#include "analysis/export/report/places.h"

#include "analysis/query/wakers.h"

#include <string.h>

/* Enough to reach the program's own code from inside any runtime. */
#define MAX_FRAMES 16

char *weft_place_thread(const WeftTrace *trace, uint32_t thread)
{
    return g_strdup_printf("%s %d", trace->threads[thread].name, trace->threads[thread].tid);
}

char *weft_place_waker(const WeftTrace *trace, WeftWakerKind kind, uint32_t waker)
{
    if (kind == WEFT_WAKER_THREAD && waker != WEFT_NONE)
        return weft_place_thread(trace, waker);
    const bool is_device = kind == WEFT_WAKER_IRQ && waker != WEFT_NONE;
    return g_strconcat(is_device ? "interrupt " : "", weft_waker_name(trace, kind, waker), NULL);
}

static void append_frame(GString *text, const WeftStacks *stacks, uint32_t stack)
{
    const WeftFrame *frame = weft_stack_frame(stacks, stack);
    const WeftFunction *function = &stacks->functions[frame->function];
    const char *slash = strrchr(frame->file, '/');
    g_string_append(text, function->name);
    if (frame->line > 0 && !function->is_runtime)
        g_string_append_printf(text, " (%s:%u)", slash ? slash + 1 : frame->file, frame->line);
}

uint32_t weft_place_trim(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t user = weft_stack_user_part(stacks, stack);
    return weft_stack_has_frame(user) ? user : stack;
}

uint32_t weft_place_blame(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    return weft_stack_has_frame(blamed) ? blamed : weft_place_trim(stacks, stack);
}

char *weft_place_stack(const WeftStacks *stacks, uint32_t stack)
{
    if (!weft_stack_has_frame(stack))
        return g_strdup("[no stack]");
    GString *text = g_string_new(NULL);
    append_frame(text, stacks, weft_place_blame(stacks, stack));
    if (stacks->stacks[stack].via)
        g_string_append_printf(text, ", in %s", weft_stack_via_name(stacks, stack));
    return g_string_free(text, FALSE);
}

void weft_place_put_stack(WeftTerminal *terminal, const char *lead, const WeftStacks *stacks,
                          uint32_t stack)
{
    if (!weft_stack_has_frame(stack))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    stack = weft_place_trim(stacks, stack);
    for (int count = 0; weft_stack_has_frame(stack) && count < MAX_FRAMES; count++) {
        g_string_append(text, count ? " < " : "");
        append_frame(text, stacks, stack);
        stack = stacks->stacks[stack].caller;
    }
    if (stack != WEFT_STACK_NONE)
        g_string_append(text, stack == WEFT_STACK_CUT ? " < [cut stack]" : " < ...");
    weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, lead, "%s", text->str);
}
