#include "symbols/disasm/decoder.h"

struct WeftDecoder {
    const WeftInstructionSet *set; /* or NULL */
    csh capstone;
    cs_insn *decoded; /* NULL until Capstone is first needed */
};

WeftDecoder *weft_decoder_create(WeftArchitecture architecture)
{
    WeftDecoder *decoder = g_new0(WeftDecoder, 1);
    decoder->set = weft_architecture_info(architecture)->instructions;
    return decoder;
}

void weft_decoder_destroy(WeftDecoder *decoder)
{
    if (decoder->decoded) {
        cs_free(decoder->decoded, 1);
        cs_close(&decoder->capstone);
    }
    g_free(decoder);
}

G_LOCK_DEFINE_STATIC(first_instruction);

static bool start_capstone(WeftDecoder *decoder)
{
    if (!decoder->set || cs_open(decoder->set->capstone_architecture, decoder->set->capstone_mode,
                                 &decoder->capstone) != CS_ERR_OK)
        return false;
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->capstone);
    /* Capstone 4 sorts a global table as it decodes its first x86 instruction, without a lock. */
    G_LOCK(first_instruction);
    cs_insn *first;
    const size_t count = cs_disasm(decoder->capstone, (const uint8_t[2]){0}, 2, 0, 1, &first);
    if (count > 0)
        cs_free(first, count);
    G_UNLOCK(first_instruction);
    return decoder->decoded;
}

bool weft_decoder_decode(WeftDecoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                         WeftInstruction *instruction)
{
    if (!code || (!decoder->decoded && !start_capstone(decoder)))
        return false;
    *instruction = (WeftInstruction){
        .span.start = address,
        .memory = {.base = WEFT_BASE_NONE, .index = WEFT_BASE_NONE},
        .result = WEFT_OPERAND_OTHER,
    };
    return decoder->set->decode(decoder->capstone, decoder->decoded, code, size, instruction);
}

bool weft_decoder_print(WeftDecoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                        GString *text)
{
    if (!code || (!decoder->decoded && !start_capstone(decoder)) ||
        !cs_disasm_iter(decoder->capstone, &code, &size, &address, decoder->decoded))
        return false;
    const char *operands = decoder->decoded->op_str;
    g_string_append_printf(text, "%s%s%s", decoder->decoded->mnemonic, *operands ? " " : "",
                           operands);
    return true;
}

GArray *weft_decoder_decode_all(WeftDecoder *decoder, const uint8_t *code, WeftAddressRange span)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(WeftInstruction));
    WeftInstruction instruction;
    for (uint64_t at = span.start;
         code && at < span.end &&
         weft_decoder_decode(decoder, code + (at - span.start), span.end - at, at, &instruction);
         at = instruction.span.end)
        g_array_append_val(instructions, instruction);
    return instructions;
}
