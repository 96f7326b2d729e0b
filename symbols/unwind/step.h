/* Applies a rule to a thread's registers and memory. */
#pragma once

#include "symbols/unwind/rule.h"

/* A copy of a thread's stack. */
typedef struct {
    uint64_t start; /* the address that it was taken from */
    const uint8_t *bytes;
    size_t size;
} WeftMemory;

/* Returns false unless the copy has the whole word. */
bool weft_memory_read(const WeftMemory *memory, uint64_t address, uint64_t *value);

/* Turns `registers` into the caller's. Returns false if its place and stack cannot be found. */
bool weft_rule_apply(const WeftRule *rule, const WeftMemory *memory, WeftRegisters *registers);

/* Whether the rule finds its frame through a word below the stack pointer, which no copy has. */
bool weft_rule_reads_below_stack(const WeftRule *rule, WeftArchitecture architecture);
/* Applies such a rule as if that word were `word`. */
bool weft_rule_apply_with_word(const WeftRule *rule, uint64_t word, const WeftMemory *memory,
                               WeftRegisters *registers);
