/* What the instruction before a return address calls, and the functions that it reached by tail
 * calls, which leave no frame. */
#pragma once

#include "symbols/process/address_space.h"
#include "symbols/process/code_site.h"

typedef enum {
    WEFT_CALL_NONE,
    WEFT_CALL_DIRECT,
    WEFT_CALL_INDIRECT,
} WeftCallKind;

/* What kind of call ends at the site of a caller. */
WeftCallKind weft_call_kind(const WeftCodeSite *caller, WeftDecoder *decoder);

/* Longer chains of tail calls are given as far as this. */
#define WEFT_MAX_TAIL_CALLS 4

/* Finds the functions that certainly ran between `caller` and `callee`, outermost first, each at
 * its jump if it has only one that leaves it. Returns how many there are. */
size_t weft_calls_find_skipped(WeftAddressSpace *space, WeftDecoder *decoder, WeftCodeSite *caller,
                               const WeftCodeSite *callee,
                               WeftCodeSite *skipped[WEFT_MAX_TAIL_CALLS]);
