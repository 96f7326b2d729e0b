/* The interned modules, functions, frames and stacks of a trace.
 *
 * Rows are joined by index. Row 0 of each table stands for "not known", and stacks have the two
 * roots WEFT_STACK_NONE and WEFT_STACK_CUT; a stack's index is greater than its caller's. Every
 * string is valid UTF-8 without control characters, and never NULL. */
#pragma once

#include "format/records.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *name; /* the last part of the path */
    const char *path;
    const char *build_id;
    uint32_t flags; /* WeftModuleFlags */
} WeftModule;

/* What the tables of classify/ say about a function. Only classify/ reads it. */
typedef struct {
    uint32_t tags;
    uint32_t leaf_tags;    /* those that count only where it is the innermost user frame */
    const char *lock;      /* the well-known lock that it takes; or NULL */
    const char *label;     /* the kind of lock that it takes; or NULL */
    uint8_t reason;        /* WeftReason: of a wait in it */
    uint8_t rank;          /* of that reason in its table */
    uint8_t module_reason; /* WeftReason: of most waits in its module */
    bool is_rust;          /* its module has code in that language */
    bool is_managed;       /* it is part of the JVM or of Node */
    bool is_housekeeping;  /* a thread that runs it works only for that runtime */
} WeftMeaning;

typedef struct {
    const char *name; /* with no symbol, such as libz.so.1+0x4f20 */
    uint32_t module;
    bool has_symbol;
    bool is_runtime; /* of the kernel, libc or a language runtime */
    bool is_library; /* of neither a runtime nor the user */
    bool is_claimed; /* the user has said that it is theirs */
    WeftMeaning meaning;
} WeftFunction;

typedef struct {
    uint32_t function;
    uint32_t line; /* 0 if not known */
    const char *file;
    uint64_t offset;
    uint64_t function_offset;
    uint32_t flags; /* WeftFrameFlags */
} WeftFrame;

typedef struct {
    uint32_t frame;  /* the innermost one */
    uint32_t caller; /* the rest of the stack */
    uint32_t blamed; /* see weft_stack_blamed_part() */
    uint32_t via;    /* the stack up to the library call made from there; or WEFT_STACK_NONE */
    bool is_cut;     /* its outermost frames are missing */
} WeftStack;

typedef struct WeftStacksIndex WeftStacksIndex;

typedef struct {
    WeftModule *modules;
    WeftFunction *functions;
    WeftFrame *frames;
    WeftStack *stacks;
    uint32_t module_count;
    uint32_t function_count;
    uint32_t frame_count;
    uint32_t stack_count;
    WeftStacksIndex *index;
} WeftStacks;

/* for (uint32_t s = stack; weft_stack_has_frame(s); s = stacks->stacks[s].caller) */
static inline bool weft_stack_has_frame(uint32_t stack)
{
    return stack > WEFT_STACK_CUT;
}

static inline const WeftFrame *weft_stack_frame(const WeftStacks *stacks, uint32_t stack)
{
    return &stacks->frames[stacks->stacks[stack].frame];
}

static inline const WeftFunction *weft_stack_function(const WeftStacks *stacks, uint32_t stack)
{
    return &stacks->functions[weft_stack_frame(stacks, stack)->function];
}

static inline bool weft_stack_in_kernel(const WeftStacks *stacks, uint32_t stack)
{
    return stacks->modules[weft_stack_function(stacks, stack)->module].flags & WEFT_MODULE_KERNEL;
}

/* The stack without its kernel frames. */
uint32_t weft_stack_user_part(const WeftStacks *stacks, uint32_t stack);

/* The stack up to its innermost frame outside the runtimes, which may be a library's; or
 * WEFT_STACK_NONE. This tells one piece of work or one lock's code from another. */
uint32_t weft_stack_inner_part(const WeftStacks *stacks, uint32_t stack);

static inline uint32_t weft_stack_inner_function(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_frame(stacks, weft_stack_inner_part(stacks, stack))->function;
}

/* The stack up to the frame to show the user: the innermost of their own, or else a library's entry
 * point; or WEFT_STACK_NONE. */
static inline uint32_t weft_stack_blamed_part(const WeftStacks *stacks, uint32_t stack)
{
    return stacks->stacks[stack].blamed;
}

/* The next frame to blame above one, which is never a library's above the user's own. */
uint32_t weft_stack_blamed_caller(const WeftStacks *stacks, uint32_t blamed);

/* The library's function that the frame to blame called; or 0, and NULL. */
static inline uint32_t weft_stack_via_function(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_frame(stacks, stacks->stacks[stack].via)->function;
}

static inline const char *weft_stack_via_name(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t via = stacks->stacks[stack].via;
    return via ? weft_stack_function(stacks, via)->name : NULL;
}

/* The function of that frame; 0 with none. */
static inline uint32_t weft_stack_blamed_function(const WeftStacks *stacks, uint32_t stack)
{
    return weft_stack_frame(stacks, weft_stack_blamed_part(stacks, stack))->function;
}

/* For importers. Each returns the index of the row, which is new or an equal one. The records' own
 * ids are ignored, and `frame->module` is an index. Strings are copied, and may be NULL. */
uint32_t weft_stacks_add_module(WeftStacks *stacks, const WeftModuleRecord *module);
uint32_t weft_stacks_add_frame(WeftStacks *stacks, const WeftFrameRecord *frame);
uint32_t weft_stacks_add_stack(WeftStacks *stacks, uint32_t caller, uint32_t frame);

/* The function of this name in the module of `model`. A new one is classified as that is. */
uint32_t weft_stacks_add_namesake(WeftStacks *stacks, uint32_t model, const char *name);

void weft_stacks_init(WeftStacks *stacks);
void weft_stacks_deinit(WeftStacks *stacks);
