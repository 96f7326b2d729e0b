/* An address of a binary at which a frame was seen, with all that has been worked out for it. */
#pragma once

#include "symbols/unwind/rule.h"

typedef struct WeftCodeSite WeftCodeSite;
typedef struct WeftAccessPlan WeftAccessPlan;

/* The sink's ids for the frames at a site, outermost first. */
typedef struct {
    uint32_t *ids;
    uint32_t count; /* 0 until they are sent */
    /* The stack that they last made under a caller, which saves most look-ups. */
    uint32_t last_caller;
    uint32_t last_stack;
} WeftFrameIds;

struct WeftCodeSite {
    uint64_t offset; /* in a caller, the byte before the return address */
    WeftBinary *binary;
    WeftFunctionExtent extent;
    const char *name; /* the extent's, fit to show; or empty */
    WeftFrameIds frames;
    WeftFrameIds tail_call_frames;
    WeftRule *rules[2];     /* by whether the site is a caller's; NULL until needed */
    WeftAccessPlan *access; /* see access.c */

    /* In generated code. */
    GArray *jit_frames;     /* WeftJitFunction, outermost first; NULL while it has no name */
    uint32_t jit_serial;    /* of the piece of code that gave them */
    uint32_t unnamed_frame; /* the sink's id, if it was sent before it had a name; or 0 */

    /* See calls.c. */
    bool has_target;
    const char *target_symbol;
    WeftCodeSite *target;
    const WeftBinary *exporter; /* the callee's binary that last had that symbol */
    WeftCodeSite *exported;     /* the function there; NULL for an ifunc */
    WeftCodeSite *exit;
};

/* The site at `offset`, which `binary` owns. A new one has only its offset and binary. */
WeftCodeSite *weft_code_site_intern(WeftBinary *binary, uint64_t offset);
/* The same for a binary with a file, which also gives the extent and its name. */
WeftCodeSite *weft_code_site_find(WeftBinary *binary, uint64_t offset);
/* Gives a new site its extent, or one in generated code another. */
void weft_code_site_set_extent(WeftCodeSite *site, WeftFunctionExtent extent, const char *name);
void weft_code_site_destroy(WeftCodeSite *site);

const WeftRule *weft_code_site_rule(WeftCodeSite *site, WeftDecoder *decoder, bool is_caller);
