/* What the decoder needs from each architecture. */
#pragma once

#include "symbols/disasm/instruction.h"

#include <capstone.h>

/* Each fills in an instruction that has only its span. */
void weft_x86_describe(csh capstone, const cs_insn *decoded, WeftInstruction *instruction);
void weft_arm64_describe(const cs_insn *decoded, WeftInstruction *instruction);

/* The same for the atomics of Armv8.1, which Capstone 4 lacks. Returns false for other words. */
bool weft_arm64_describe_atomic(uint32_t word, WeftInstruction *instruction);
