/* Turns the frames that `perf script` prints into stacks. */
#pragma once

#include "analysis/import/perf/script_line.h"
#include "analysis/model/stacks.h"

typedef struct {
    WeftStacks *stacks;
    GArray *pending;    /* WeftScriptFrame: those of the current sample, innermost first */
    GHashTable *frames; /* from a frame's text to its index */
    GString *key;
} WeftScriptStacks;

void weft_script_stacks_init(WeftScriptStacks *script, WeftStacks *stacks);
void weft_script_stacks_deinit(WeftScriptStacks *script);

/* The stack of the pending frames, which it clears. */
uint32_t weft_script_stacks_take(WeftScriptStacks *script);
