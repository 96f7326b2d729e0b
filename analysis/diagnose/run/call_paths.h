/* Numbers the call paths of a trace. A path is a stack's functions outside the runtimes, without
 * their lines. That of an OpenMP region starts at the region, so that it is the same in all
 * threads. */
#pragma once

#include "analysis/model/stacks.h"

typedef struct {
    uint32_t *of_stack; /* 0 for a stack with no function to blame */
    uint32_t *parent;   /* by path, and lower than it; 0 for the outermost */
    bool *is_in_region; /* by stack */
    uint32_t count;
} WeftCallPaths;

/* With `starts_at_entries`, a path also starts anew at a function in which some thread begins. A
 * main thread that joins in its workers' job then has the same paths as they. */
void weft_call_paths_init(WeftCallPaths *paths, const WeftStacks *stacks,
                          const uint16_t *operations, bool starts_at_entries);
void weft_call_paths_deinit(WeftCallPaths *paths);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftCallPaths, weft_call_paths_deinit)
