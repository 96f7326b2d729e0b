#include "analysis/import/machine/wait_frames.h"

#include <string.h>

static bool matches_one(const char *pattern, size_t size, const char *text, size_t length)
{
    const bool is_open_before = pattern[0] == '*';
    const bool is_open_after = pattern[size - 1] == '*';
    pattern += is_open_before;
    size -= (size_t)is_open_before + is_open_after;
    if (size > length || (!is_open_before && !is_open_after && size != length))
        return false;
    if (is_open_before && is_open_after)
        return memmem(text, length, pattern, size) != NULL;
    return memcmp(is_open_before ? text + length - size : text, pattern, size) == 0;
}

bool weft_frames_match(const char *patterns, const char *text)
{
    const size_t length = strlen(text);
    while (*patterns) {
        const size_t size = strcspn(patterns, " ");
        if (matches_one(patterns, size, text, length))
            return true;
        patterns += size + (patterns[size] == ' ');
    }
    return false;
}

FrameVerdict weft_frames_explain(const WeftStacks *stacks, uint32_t stack)
{
    /* The kernel knows best, but all futexes look alike to it. */
    const FrameVerdict kernel = weft_frames_explain_kernel(stacks, stack);
    const bool has_kernel_frames =
        weft_stack_has_frame(stack) && weft_stack_in_kernel(stacks, stack);
    if (has_kernel_frames && kernel.reason != WEFT_REASON_FUTEX &&
        kernel.reason != WEFT_REASON_UNKNOWN)
        return kernel;

    FrameVerdict user = weft_frames_explain_user(stacks, weft_stack_user_part(stacks, stack));
    const bool is_futex = weft_reason_is_futex(user.reason);
    if (kernel.reason == WEFT_REASON_FUTEX && !is_futex)
        user.reason = WEFT_REASON_FUTEX;
    /* Named kernel frames that show no futex mean that the thread was held up by something else. */
    if (kernel.reason == WEFT_REASON_UNKNOWN && has_kernel_frames &&
        weft_stack_function(stacks, stack)->has_symbol)
        return kernel;
    return user;
}
