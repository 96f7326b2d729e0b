/* Names the frames of generated code that a .weft file holds without names: from the file's late
 * frames, or from the perf maps and jitdumps among the symbol paths. */
#pragma once

#include "analysis/model/stacks.h"

typedef struct WeftGeneratedNames WeftGeneratedNames;

/* `symbol_paths` may be NULL. */
WeftGeneratedNames *weft_generated_names_create(WeftStacks *stacks,
                                                const char *const *symbol_paths);
void weft_generated_names_destroy(WeftGeneratedNames *names);

/* Takes the file's records as they stand: first all late frames, and then its modules and frames.
 * Others are ignored. Returns true for a frame that has names here. */
bool weft_generated_names_note(WeftGeneratedNames *names, const WeftRecord *record);

/* Puts the frames that stand for the file's `frame` under `*stack`, if there are any. */
bool weft_generated_names_push(const WeftGeneratedNames *names, uint32_t frame, uint32_t *stack);
