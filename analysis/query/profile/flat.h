/* A profile as tables. Each stack counts once in a row's total, however deep it recurses. */
#pragma once

#include "analysis/query/profile/profile.h"

typedef struct {
    uint32_t id;      /* a function (or placeholder), or a module */
    WeftWeight self;  /* where it is the innermost frame */
    WeftWeight total; /* where it is anywhere on the stack */
} WeftFlatRow;

/* Each returns an array of WeftFlatRow, by self time and then by total. Time with no stack goes to
 * a placeholder among the functions, and to module 0. */
GArray *weft_flat_functions(const WeftProfile *profile);
GArray *weft_flat_modules(const WeftProfile *profile);

/* The functions that call `function` directly, or that it calls, by total. `total` is the weight of
 * the stacks with that call, and `self` the part in which the callee is the innermost frame. */
GArray *weft_flat_callers(const WeftProfile *profile, uint32_t function);
GArray *weft_flat_callees(const WeftProfile *profile, uint32_t function);

typedef struct {
    uint32_t caller;
    uint32_t callee;
    WeftWeight weight;
} WeftCall;

/* Every edge of the call graph: an array of WeftCall, heaviest first. */
GArray *weft_flat_calls(const WeftProfile *profile);

typedef struct {
    const char *file;
    uint32_t line;
    uint32_t function;
    WeftWeight self;
    WeftWeight total;
} WeftLineRow;

/* An array of WeftLineRow, by self time and then by total: the lines of one function, or of all
 * with WEFT_NONE. Frames without a line are left out. */
GArray *weft_flat_lines(const WeftProfile *profile, uint32_t function);

typedef struct {
    uint32_t frame;
    WeftWeight total;
} WeftFrameRow;

/* An array of WeftFrameRow, by module and offset: the frames on one line, or with a line of 0 all
 * those of its function. A stack counts for the innermost that it has. */
GArray *weft_flat_frames(const WeftProfile *profile, const WeftLineRow *line);

/* The heaviest function with this name, else the heaviest whose name holds it; or WEFT_NONE. */
uint32_t weft_flat_find_function(const WeftProfile *profile, const char *name);
