#include "analysis/import/perf/renamer.h"

#include "analysis/import/perf/stack_sink.h"

struct WeftRenamer {
    WeftStacks *stacks;
    WeftUnwinder *unwinder;
};

WeftRenamer *weft_renamer_create(WeftStacks *stacks, WeftFileSources sources)
{
    WeftRenamer *renamer = g_new(WeftRenamer, 1);
    renamer->stacks = stacks;
    renamer->unwinder = weft_stacks_create_unwinder(stacks, WEFT_ARCHITECTURE_OTHER, sources);
    return renamer;
}

void weft_renamer_destroy(WeftRenamer *renamer)
{
    if (!renamer)
        return;
    weft_unwinder_destroy(renamer->unwinder);
    g_free(renamer);
}

/* A frame that is inlined, or has a file, was named from debug information already. */
static bool lacks_debug_information(const WeftFrameRecord *frame)
{
    return !(frame->flags & WEFT_FRAME_INLINED) && (!frame->file || !*frame->file);
}

bool weft_renamer_push(WeftRenamer *renamer, const WeftFrameRecord *frame, uint32_t *stack)
{
    const WeftModule *known = &renamer->stacks->modules[frame->module];
    WeftModuleRecord module = {.flags = known->flags, known->path, known->build_id};
    return lacks_debug_information(frame) &&
           weft_unwinder_rename(renamer->unwinder, &module, frame->offset, frame->flags, stack);
}

uint32_t weft_renamer_add_stack(WeftRenamer *renamer, uint32_t caller, const WeftFrameRecord *frame)
{
    WeftStacks *stacks = renamer->stacks;
    uint32_t stack = caller;
    if (weft_renamer_push(renamer, frame, &stack))
        return stack;
    return weft_stacks_add_stack(stacks, caller, weft_stacks_add_frame(stacks, frame));
}
