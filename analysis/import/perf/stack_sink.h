/* Makes rows of a trace's stacks out of what an unwinder finds. */
#pragma once

#include "analysis/model/stacks.h"
#include "symbols/unwinder.h"

WeftUnwindSink weft_stacks_as_sink(WeftStacks *stacks);

/* An unwinder for processes that are gone, whose ids are indexes into `stacks`. */
WeftUnwinder *weft_stacks_create_unwinder(WeftStacks *stacks, WeftArchitecture architecture,
                                          const char *const *symbol_paths);
