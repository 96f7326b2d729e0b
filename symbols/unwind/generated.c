#include "symbols/unwind/generated.h"

#include "symbols/jit/sites.h"

#define WORD_BYTES 8

/* Where a frame of HotSpot's interpreter keeps its method, in words below the frame pointer. The
 * slot of the place in the bytecode differs between versions and architectures. */
#define METHOD_SLOT UINT64_C(3)
#define FIRST_BYTECODE_SLOT 7
#define LAST_BYTECODE_SLOT 9

static bool is_in_memory(const WeftCodeSite *site)
{
    return site->binary->flags & WEFT_MODULE_JIT;
}

bool weft_generated_holds(WeftCodeSite *site, WeftDecoder *decoder)
{
    if (site->binary->jit_host != WEFT_JIT_HOST_V8)
        return is_in_memory(site);
    const WeftRule *rule = weft_code_site_rule(site, decoder, true);
    return g_str_has_prefix(site->name, "Builtins_") ||
           (!*site->name && (rule->is_inferred || rule->kind == WEFT_RULE_UNKNOWN));
}

bool weft_generated_step(const WeftAddressSpace *space, const WeftCodeSite *site,
                         const WeftMemory *memory, WeftRegisters *registers)
{
    /* A runtime that names its code for perf keeps a frame pointer, as perf needs one. */
    if (!*site->name && space->jit_host == WEFT_JIT_HOST_NONE)
        return false;
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    const uint64_t frame = registers->values[info->fp];
    uint64_t next_frame;
    uint64_t pc;
    if (!weft_registers_has(registers, info->fp) || frame < registers->values[info->sp] ||
        !weft_memory_read(memory, frame, &next_frame) ||
        !weft_memory_read(memory, frame + WORD_BYTES, &pc))
        return false;
    weft_registers_init(registers, registers->architecture, pc & ~info->non_address_bits,
                        frame + 16);
    weft_registers_set(registers, info->fp, next_frame);
    return true;
}

WeftCodeSite *weft_generated_find_interpreted(WeftAddressSpace *space, WeftCodeSite *site,
                                              const WeftMemory *memory,
                                              const WeftRegisters *registers)
{
    const unsigned fp = weft_architecture_info(registers->architecture)->fp;
    uint64_t method;
    if (!is_in_memory(site) || !g_str_equal(site->name, "Interpreter") ||
        !weft_registers_has(registers, fp) ||
        !weft_memory_read(memory, registers->values[fp] - METHOD_SLOT * WORD_BYTES, &method))
        return site;
    const WeftJitCode *code = weft_jit_map_find(space->jit_map, method);
    if (!code || code->span.start != method || code->span.end != method + 1)
        return site;
    const uint64_t size = code->row_count ? code->rows[code->row_count - 1].end : 0;
    for (uint64_t slot = FIRST_BYTECODE_SLOT, place; slot <= LAST_BYTECODE_SLOT; slot++) {
        if (weft_memory_read(memory, registers->values[fp] - slot * WORD_BYTES, &place) &&
            place - code->base < size)
            return weft_jit_site_in(space, code, place);
    }
    return weft_jit_site_in(space, code, method);
}
