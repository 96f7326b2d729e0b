/* Where an unwinder sends the modules, frames and stacks that it finds.
 *
 * Each is sent once, before whatever uses it, and the sink gives it its id. The fields and the
 * numbers of the enums are those of the records of a .weft file. Strings are never NULL, and last
 * only for the call. */
#pragma once

#include <stdint.h>

typedef enum {
    WEFT_UNWIND_MODULE_KERNEL = 1 << 0,
    WEFT_UNWIND_MODULE_JIT = 1 << 1,
    WEFT_UNWIND_MODULE_MISSING = 1 << 2,
} WeftUnwindModuleFlags;

typedef struct {
    uint32_t flags;
    const char *path;
    const char *build_id; /* in hex */
} WeftUnwindModule;

typedef enum {
    WEFT_UNWIND_FRAME_INLINED = 1 << 0,
    WEFT_UNWIND_FRAME_TAIL_CALL = 1 << 1,
} WeftUnwindFrameFlags;

typedef struct {
    uint32_t module; /* 0 for an address that nothing is mapped at */
    uint64_t offset; /* the ELF virtual address; in a missing module, the offset in its file */
    uint32_t flags;
    const char *function;
    uint64_t function_offset;
    const char *file;
    uint32_t line;
} WeftUnwindFrame;

/* The two callers that are not stacks: above an outermost frame, and above a cut. */
#define WEFT_UNWIND_STACK_NONE UINT32_C(0)
#define WEFT_UNWIND_STACK_CUT UINT32_C(1)

typedef struct {
    uint32_t (*add_module)(void *data, const WeftUnwindModule *module);
    uint32_t (*add_frame)(void *data, const WeftUnwindFrame *frame);
    uint32_t (*add_stack)(void *data, uint32_t caller, uint32_t frame);
    void *data;
} WeftUnwindSink;
