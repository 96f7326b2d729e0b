#include "analysis/import/machine/wait_frames.h"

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
