/* Gives names to frames that were recorded without symbols, from files supplied afterwards. */
#pragma once

#include "analysis/model/stacks.h"
#include "symbols/elf/search_paths.h"

typedef struct WeftRenamer WeftRenamer;

/* `stacks` must outlive it. */
WeftRenamer *weft_renamer_create(WeftStacks *stacks, WeftFileSources sources);
void weft_renamer_destroy(WeftRenamer *renamer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRenamer, weft_renamer_destroy)

/* Puts the named frames at `frame`'s offset under `*stack`. Returns false, and leaves that alone,
 * if the frame has a source file already, or no file with its module's build id has a name for it.
 */
bool weft_renamer_push(WeftRenamer *renamer, const WeftFrameRecord *frame, uint32_t *stack);

/* Stands in for adding `frame`, whose module is an index, and then a stack of it under `caller`.
 * A frame with no source file whose module's build id is found becomes the named frames at its
 * offset, inlined ones too; any other is added as it is. Returns the innermost stack. */
uint32_t weft_renamer_add_stack(WeftRenamer *renamer, uint32_t caller,
                                const WeftFrameRecord *frame);
