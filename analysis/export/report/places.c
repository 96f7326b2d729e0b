#include "analysis/export/report/places.h"

#include "analysis/model/text.h"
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

static bool has_before(const char *text, size_t end, const char *part)
{
    const size_t size = strlen(part);
    return size > 0 && size <= end && memcmp(text + end - size, part, size) == 0;
}

/* Of files with one name, it takes that whose whole path or whose function the text gives. */
static bool resolve(const WeftStacks *stacks, const char *text, size_t colon, uint64_t line,
                    WeftMention *mention)
{
    int best = 0;
    for (uint32_t i = 1; i < stacks->frame_count; i++) {
        const WeftFrame *frame = &stacks->frames[i];
        if (frame->line != line)
            continue;
        const char *slash = strrchr(frame->file, '/');
        const bool is_whole = slash && has_before(text, colon, frame->file);
        const char *name = slash && !is_whole ? slash + 1 : frame->file;
        if (!has_before(text, colon, name))
            continue;
        const size_t start = colon - strlen(name);
        if (start > 0 && (g_ascii_isalnum(text[start - 1]) || strchr("_-.", text[start - 1])))
            continue;
        const char *function = weft_text_short_name(stacks->functions[frame->function].name);
        const int score = 1 + 2 * is_whole +
                          (has_before(text, start, " (") && has_before(text, start - 2, function));
        if (score > best) {
            best = score;
            mention->start = start;
            mention->frame = i;
        }
    }
    return best > 0;
}

bool weft_place_find_mention(const WeftStacks *stacks, const char *text, size_t from,
                             WeftMention *mention)
{
    for (const char *colon = strchr(text + from, ':'); colon; colon = strchr(colon + 1, ':')) {
        /* Addresses, times and the names of kernel threads have a digit before their colons. */
        const bool has_extension =
            colon - text >= 4 && colon[-4] == '.' && g_ascii_isalpha(colon[-3]);
        if (colon == text || (g_ascii_isdigit(colon[-1]) && !has_extension) ||
            !g_ascii_isdigit(colon[1]))
            continue;
        char *end = NULL;
        const uint64_t line = g_ascii_strtoull(colon + 1, &end, 10);
        mention->end = (size_t)(end - text);
        if (line > 0 && resolve(stacks, text, (size_t)(colon - text), line, mention) &&
            mention->start >= from)
            return true;
    }
    return false;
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
