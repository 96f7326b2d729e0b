/* An address of a binary at which a frame was seen, with all that has been worked out for it. */
#pragma once

#include "symbols/rule.h"

typedef struct WeftPlace WeftPlace;
typedef struct WeftSite WeftSite;

/* The sink's ids for the frames at a place, outermost first. */
typedef struct {
    uint32_t *ids;
    uint32_t count; /* 0 until they are sent */
    /* The stack that they last made under a caller, which saves most look-ups. */
    uint32_t last_caller;
    uint32_t last_stack;
} WeftFrameIds;

struct WeftPlace {
    uint64_t offset; /* in a caller, the byte before the return address */
    WeftBinary *binary;
    WeftRoutine routine;
    const char *name; /* the routine's, fit to show; or empty */
    WeftFrameIds frames;
    WeftFrameIds tail_call_frames;
    WeftRule *rules[2]; /* by whether the place is a caller's; NULL until needed */
    WeftSite *site;     /* see access.c */

    /* See calls.c. */
    bool has_target;
    const char *target_symbol;
    WeftPlace *target;
    WeftPlace *exit;
};

/* The place at `offset`, which `binary` owns. A new one has only its offset and binary. */
WeftPlace *weft_place_intern(WeftBinary *binary, uint64_t offset);
/* The same for a binary with a file, which also gives the routine and its name. */
WeftPlace *weft_place_find(WeftBinary *binary, uint64_t offset);
/* Gives a new place its routine, or one in generated code another. */
void weft_place_set_routine(WeftPlace *place, WeftRoutine routine, const char *name);
void weft_place_destroy(WeftPlace *place);

const WeftRule *weft_place_rule(WeftPlace *place, WeftDecoder *decoder, bool is_caller);
