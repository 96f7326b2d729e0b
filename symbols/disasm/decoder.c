#include "symbols/disasm/decoder.h"

#define ARM64_INSTRUCTION_BYTES 4

struct WeftDecoder {
    WeftArchitecture architecture;
    csh capstone;
    cs_insn *decoded; /* NULL until Capstone is first needed */
};

WeftDecoder *weft_decoder_create(WeftArchitecture architecture)
{
    WeftDecoder *decoder = g_new0(WeftDecoder, 1);
    decoder->architecture = architecture;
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

static bool start_capstone(WeftDecoder *decoder)
{
    bool is_x86 = decoder->architecture == WEFT_ARCHITECTURE_X86_64;
    if (decoder->architecture == WEFT_ARCHITECTURE_OTHER ||
        cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
                &decoder->capstone) != CS_ERR_OK)
        return false;
    cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->capstone);
    return decoder->decoded;
}

static void decode_arm64(WeftDecoder *decoder, const uint8_t *code, WeftInstruction *instruction)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    size_t size = sizeof word;
    uint64_t address = instruction->span.start;
    instruction->span.end = address + size;
    if (weft_arm64_describe_atomic(word, instruction))
        return;
    if (cs_disasm_iter(decoder->capstone, &code, &size, &address, decoder->decoded))
        weft_arm64_describe(decoder->decoded, instruction);
    else
        instruction->operation = WEFT_OPERATION_UNKNOWN;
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
    if (decoder->architecture == WEFT_ARCHITECTURE_ARM64) {
        if (size >= ARM64_INSTRUCTION_BYTES)
            decode_arm64(decoder, code, instruction);
        return size >= ARM64_INSTRUCTION_BYTES;
    }
    if (!cs_disasm_iter(decoder->capstone, &code, &size, &address, decoder->decoded))
        return false;
    instruction->span.end = address;
    weft_x86_describe(decoder->capstone, decoder->decoded, instruction);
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
