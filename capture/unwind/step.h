/* Applies a rule to a thread's registers and memory. */
#pragma once

#include "capture/unwind/rule.h"

#define WEFT_MEMORY_PAGE_BYTES 4096

/* A snapshot's memory. Set `snapshot` and `stack_start`, and zero `page_size`. */
typedef struct {
    const WeftSnapshot *snapshot;
    uint64_t stack_start;
    uint64_t page_start; /* of the page that `read_memory` gave last */
    size_t page_size;
    uint8_t page[WEFT_MEMORY_PAGE_BYTES];
} WeftMemory;

bool weft_memory_read(WeftMemory *memory, uint64_t address, uint64_t *value);

/* Turns `registers` into the caller's. Returns false if its place and stack cannot be found. */
bool weft_rule_apply(const WeftRule *rule, WeftMemory *memory, WeftRegisters *registers);
