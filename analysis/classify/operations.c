#include "analysis/classify/operations.h"

uint16_t *weft_classify_operations(const WeftStacks *stacks)
{
    g_autofree uint16_t *inherited = g_new0(uint16_t, stacks->stack_count);
    uint16_t *operations = g_new0(uint16_t, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (!function->is_runtime)
            continue;
        const uint32_t caller = stacks->stacks[stack].caller;
        const uint16_t *above = weft_stack_in_kernel(stacks, stack) ? operations : inherited;
        inherited[stack] = (uint16_t)function->meaning.tags | above[caller];
        operations[stack] = (uint16_t)function->meaning.leaf_tags | inherited[stack];
    }
    return operations;
}
