/* Makes rows of a trace's stacks out of what an unwinder finds. */
#pragma once

#include "analysis/import/input.h"
#include "symbols/unwinder.h"

/* Stands for an inode of another machine, which no file here has. */
#define WEFT_FOREIGN_INODE UINT64_MAX

/* The WeftModuleFlags that a path implies, as perf and pprof write it. */
uint32_t weft_guess_module_flags(const char *path);

WeftUnwindSink weft_stacks_as_sink(WeftStacks *stacks);

/* Where to look for the binaries that an input names. The input must outlive what uses it. */
WeftFileSources weft_input_file_sources(const WeftInput *input);

/* Whether the user has asked for frames that came without symbols to be looked up. */
bool weft_input_wants_renaming(const WeftInput *input);

/* An unwinder for processes that are gone, whose ids are indexes into `stacks`. */
WeftUnwinder *weft_stacks_create_unwinder(WeftStacks *stacks, WeftArchitecture architecture,
                                          WeftFileSources sources);
