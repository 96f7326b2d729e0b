/* What the decoder needs from each architecture. */
#pragma once

#include "symbols/disasm/instruction.h"

#include <capstone.h>

struct WeftInstructionSet {
    cs_arch capstone_architecture;
    cs_mode capstone_mode;
    /* Fills in an instruction that has only its start. False if even its size is unknown. */
    bool (*decode)(csh capstone, cs_insn *scratch, const uint8_t *code, size_t size,
                   WeftInstruction *instruction);
};

extern const WeftInstructionSet weft_x86_instructions, weft_arm64_instructions;
