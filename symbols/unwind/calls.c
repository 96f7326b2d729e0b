#include "symbols/unwind/calls.h"

/* In a larger function, in bytes, finding the jump is not worth decoding it all. */
#define MAX_SEARCHED_BYTES 4096

/* Finds a call that ends with the byte at `site`. */
static bool decode_call(const WeftCodeSite *site, WeftDecoder *decoder,
                        WeftInstruction *instruction)
{
    const WeftArchitectureInfo *info =
        weft_architecture_info(weft_binary_architecture(site->binary));
    uint64_t end = site->offset + 1;
    for (const uint8_t *size = info->call_sizes; *size; size++) {
        const uint8_t *code = weft_binary_code(site->binary, end - *size, *size);
        if (weft_decoder_decode(decoder, code, *size, end - *size, instruction) &&
            instruction->operation == WEFT_OPERATION_CALL && instruction->span.end == end &&
            (!instruction->target || weft_binary_code(site->binary, instruction->target, 1)))
            return true;
    }
    return false;
}

WeftCallKind weft_call_kind(const WeftCodeSite *caller, WeftDecoder *decoder)
{
    WeftInstruction call;
    if (!decode_call(caller, decoder, &call))
        return WEFT_CALL_NONE;
    return call.target ? WEFT_CALL_DIRECT : WEFT_CALL_INDIRECT;
}

/* Notes where the call or jump at `site` goes: to a function here, or to a symbol. */
static void note_target(WeftCodeSite *site, const WeftInstruction *instruction)
{
    const WeftLinkage *linkage = weft_binary_linkage(site->binary);
    uint64_t address = instruction->target;
    const WeftStub *stub = weft_address_ranges_find(linkage->stubs, address);
    const WeftSlot *slot = stub ? stub->slot : NULL;
    if (instruction->memory.base == WEFT_BASE_MODULE)
        slot = weft_address_ranges_find(linkage->slots, (uint64_t)instruction->memory.displacement);
    if (slot) {
        site->target_symbol = slot->symbol;
        address = slot->symbol || slot->is_ifunc ? 0 : slot->address;
    }
    WeftCodeSite *target = address ? weft_code_site_find(site->binary, address) : NULL;
    if (target && !target->extent.stub && target->extent.span.start == address &&
        target->extent.span.end > address)
        site->target = target;
}

static void note_call(WeftCodeSite *caller, WeftDecoder *decoder)
{
    WeftInstruction call;
    if (!caller->has_target && decode_call(caller, decoder, &call))
        note_target(caller, &call);
    caller->has_target = true;
}

/* The function that the dynamic linker binds `symbol` to, unless that is in doubt. */
static WeftCodeSite *find_definition(const WeftAddressSpace *space, const char *symbol)
{
    WeftBinary *owner = NULL;
    uint64_t address = 0;
    for (guint i = 0; i < space->ranges->len; i++) {
        WeftBinary *binary = g_array_index(space->ranges, WeftMappedRange, i).binary;
        if (!binary || binary == owner || !weft_binary_find_export(binary, symbol, &address))
            continue;
        if (owner)
            return NULL;
        owner = binary;
    }
    return address ? weft_code_site_find(owner, address) : NULL;
}

static bool is_mapped(const WeftAddressSpace *space, const WeftBinary *binary)
{
    for (guint i = 0; i < space->ranges->len; i++)
        if (g_array_index(space->ranges, WeftMappedRange, i).binary == binary)
            return true;
    return false;
}

/* Names are interned, and the cold part of a function has that function's name. */
static bool is_same_function(const WeftCodeSite *a, const WeftCodeSite *b)
{
    return a->binary == b->binary &&
           (a->extent.span.start == b->extent.span.start || (*a->name && a->name == b->name));
}

/* A call to a symbol may still be in its stub, or in the dynamic linker being bound. */
static bool may_be_binding(const WeftCodeSite *callee)
{
    uint64_t address;
    return callee->extent.stub || !weft_binary_file(callee->binary) ||
           weft_binary_find_export(callee->binary, "__tls_get_addr", &address);
}

/* Every stack through a library call asks this, and the look-up goes through the file's sections.
 */
static bool find_export(WeftCodeSite *site, WeftBinary *binary)
{
    uint64_t address;
    if (site->exporter != binary &&
        weft_binary_find_export(binary, site->target_symbol, &address)) {
        site->exporter = binary;
        site->exported = address ? weft_code_site_find(binary, address) : NULL;
    }
    return site->exporter == binary;
}

/* The function that `site` goes to, if that is known and is not the one that `callee` is in. */
static WeftCodeSite *find_other_target(const WeftAddressSpace *space, WeftCodeSite *site,
                                       const WeftCodeSite *callee)
{
    if (site->target_symbol) {
        if (find_export(site, callee->binary))
            return site->exported && !is_same_function(site->exported, callee) ? site->exported
                                                                               : NULL;
        if (may_be_binding(callee))
            return NULL;
        if (!site->target || !is_mapped(space, site->target->binary))
            site->target = find_definition(space, site->target_symbol);
    }
    return site->target && !is_same_function(site->target, callee) ? site->target : NULL;
}

static bool leaves(const WeftCodeSite *function, const WeftInstruction *instruction)
{
    if (instruction->operation != WEFT_OPERATION_JUMP &&
        instruction->operation != WEFT_OPERATION_BRANCH)
        return false;
    const WeftAddressRange *span = &function->extent.span;
    if (instruction->target >= span->start && instruction->target < span->end)
        return false;
    return !instruction->target ||
           !is_same_function(function, weft_code_site_find(function->binary, instruction->target));
}

/* Empty if it is too large. */
static GArray *decode_function(const WeftCodeSite *function, WeftDecoder *decoder)
{
    const WeftAddressRange span = function->extent.span;
    const bool fits = span.end > span.start && span.end - span.start <= MAX_SEARCHED_BYTES;
    return weft_decoder_decode_all(
        decoder,
        fits ? weft_binary_code(function->binary, span.start, span.end - span.start) : NULL, span);
}

/* The only jump that leaves `function`; with several or none, the function's start. */
static WeftCodeSite *find_exit(WeftCodeSite *function, WeftDecoder *decoder)
{
    g_autoptr(GArray) body = decode_function(function, decoder);
    const WeftInstruction *only = NULL;
    for (guint i = 0; i < body->len; i++) {
        const WeftInstruction *instruction = &g_array_index(body, WeftInstruction, i);
        if (!leaves(function, instruction))
            continue;
        if (only)
            return function;
        only = instruction;
    }
    if (!only || !weft_address_ranges_find(body, function->extent.span.end - 1))
        return function;
    WeftCodeSite *exit = weft_code_site_find(function->binary, only->span.end - 1);
    exit->has_target = true;
    note_target(exit, only);
    return exit;
}

size_t weft_calls_find_skipped(WeftAddressSpace *space, WeftDecoder *decoder, WeftCodeSite *caller,
                               const WeftCodeSite *callee,
                               WeftCodeSite *skipped[WEFT_MAX_TAIL_CALLS])
{
    note_call(caller, decoder);
    size_t count = 0;
    for (WeftCodeSite *from = caller, *function;
         count < WEFT_MAX_TAIL_CALLS && (function = find_other_target(space, from, callee));) {
        if (!function->exit)
            function->exit = find_exit(function, decoder);
        from = skipped[count++] = function->exit;
    }
    return count;
}

static bool goes_to(const WeftCodeSite *call, const WeftCodeSite *callee)
{
    uint64_t address;
    if (call->target_symbol)
        return weft_binary_find_export(callee->binary, call->target_symbol, &address) &&
               address == callee->extent.span.start;
    return call->target && is_same_function(call->target, callee);
}

/* How many bytes it takes from the stack: by a subtraction, or by a store that moves its base. */
static uint64_t stack_taken(const WeftInstruction *instruction, unsigned sp)
{
    const int64_t change = instruction->amount + instruction->memory.displacement;
    return (instruction->writes & WEFT_BIT(sp)) && change < 0 ? (uint64_t)-change : 0;
}

WeftLostCall weft_calls_find_lost(WeftAddressSpace *space, WeftDecoder *decoder,
                                  WeftCodeSite *outer, const WeftCodeSite *callee)
{
    const unsigned sp = weft_architecture_info(weft_binary_architecture(callee->binary))->sp;
    WeftLostCall found = {0};
    note_call(outer, decoder);
    WeftCodeSite *function = find_other_target(space, outer, callee);
    g_autoptr(GArray) body = function ? decode_function(function, decoder) : NULL;
    for (guint i = 0; body && i < body->len; i++) {
        const WeftInstruction *instruction = &g_array_index(body, WeftInstruction, i);
        found.frame_size += stack_taken(instruction, sp);
        if (instruction->operation != WEFT_OPERATION_CALL)
            continue;
        WeftCodeSite *call = weft_code_site_find(function->binary, instruction->span.end - 1);
        note_call(call, decoder);
        if (goes_to(call, callee)) {
            found.shown = found.call ? function : call;
            found.call = call;
        }
    }
    return found;
}
