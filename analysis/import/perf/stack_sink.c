#include "analysis/import/perf/stack_sink.h"

#include <fnmatch.h>

static const struct {
    const char *pattern;
    uint32_t flags;
} module_kinds[] = {
    {"\\[kernel.*", WEFT_MODULE_KERNEL}, {"*/vmlinux*", WEFT_MODULE_KERNEL},
    {"*.ko", WEFT_MODULE_KERNEL},        {"*.ko.*", WEFT_MODULE_KERNEL},
    {"*/perf-*.map", WEFT_MODULE_JIT},
};

uint32_t weft_guess_module_flags(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module_kinds); i++)
        if (fnmatch(module_kinds[i].pattern, path, 0) == 0)
            return module_kinds[i].flags;
    return 0;
}

static uint32_t add_module(void *stacks, const WeftModuleRecord *module)
{
    return weft_stacks_add_module(stacks, module);
}

static uint32_t add_frame(void *stacks, const WeftFrameRecord *frame)
{
    return weft_stacks_add_frame(stacks, frame);
}

static uint32_t add_stack(void *stacks, uint32_t caller, uint32_t frame)
{
    return weft_stacks_add_stack(stacks, caller, frame);
}

WeftUnwindSink weft_stacks_as_sink(WeftStacks *stacks)
{
    return (WeftUnwindSink){add_module, add_frame, add_stack, stacks};
}

WeftUnwinder *weft_stacks_create_unwinder(WeftStacks *stacks, WeftArchitecture architecture,
                                          const char *const *symbol_paths)
{
    WeftFileSources sources = {.symbol_paths = symbol_paths};
    WeftUnwindSink sink = weft_stacks_as_sink(stacks);
    return weft_unwinder_create(architecture, &sources, &sink);
}
