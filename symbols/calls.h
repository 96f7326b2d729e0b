/* What the instruction before a return address calls, and the functions that it reached by tail
 * calls, which leave no frame. */
#pragma once

#include "symbols/place.h"
#include "symbols/space.h"

typedef enum {
    WEFT_CALL_NONE,
    WEFT_CALL_DIRECT,
    WEFT_CALL_INDIRECT,
} WeftCallKind;

/* What kind of call ends at the place of a caller. */
WeftCallKind weft_call_kind(const WeftPlace *caller, WeftDecoder *decoder);

/* Longer chains of tail calls are given as far as this. */
#define WEFT_MAX_TAIL_CALLS 4

/* Finds the functions that certainly ran between `caller` and `callee`, outermost first, each at
 * its jump if it has only one that leaves it. Returns how many there are. */
size_t weft_calls_find_skipped(WeftSpace *space, WeftDecoder *decoder, WeftPlace *caller,
                               const WeftPlace *callee, WeftPlace *skipped[WEFT_MAX_TAIL_CALLS]);
