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

/* A call to a function whose return address is lost. */
typedef struct {
    WeftCodeSite *call;  /* NULL if none was found */
    WeftCodeSite *shown; /* that call, or its function's start if there are several */
    uint64_t frame_size; /* of that function, in bytes */
} WeftLostCall;

/* Looks for a call to `callee` in the function that `outer` calls. */
WeftLostCall weft_calls_find_lost(WeftAddressSpace *space, WeftDecoder *decoder,
                                  WeftCodeSite *outer, const WeftCodeSite *callee);

/* Longer chains of tail calls are given as far as this. */
#define WEFT_MAX_TAIL_CALLS 4

/* Finds the functions that certainly ran between `caller` and `callee`, outermost first, each at
 * its jump if it has only one that leaves it. Returns how many there are. */
size_t weft_calls_find_skipped(WeftAddressSpace *space, WeftDecoder *decoder, WeftCodeSite *caller,
                               const WeftCodeSite *callee,
                               WeftCodeSite *skipped[WEFT_MAX_TAIL_CALLS]);
