#include "analysis/import/perf/stack_sink.h"

#define ASSERT_SAME(name) G_STATIC_ASSERT((int)WEFT_UNWIND_##name == (int)WEFT_##name)
ASSERT_SAME(MODULE_KERNEL);
ASSERT_SAME(MODULE_JIT);
ASSERT_SAME(MODULE_MISSING);
ASSERT_SAME(FRAME_INLINED);
ASSERT_SAME(FRAME_TAIL_CALL);
ASSERT_SAME(STACK_NONE);
ASSERT_SAME(STACK_CUT);

static uint32_t add_module(void *stacks, const WeftUnwindModule *module)
{
    WeftModuleRecord record = {
        .flags = module->flags,
        .path = module->path,
        .build_id = module->build_id,
    };
    return weft_stacks_add_module(stacks, &record);
}

static uint32_t add_frame(void *stacks, const WeftUnwindFrame *frame)
{
    WeftFrameRecord record = {
        .module = frame->module,
        .offset = frame->offset,
        .flags = frame->flags,
        .function = frame->function,
        .function_offset = frame->function_offset,
        .file = frame->file,
        .line = frame->line,
    };
    return weft_stacks_add_frame(stacks, &record);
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
