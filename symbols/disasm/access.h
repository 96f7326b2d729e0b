/* What the code was doing where a timer sample landed. */
#pragma once

#include "format/records.h"
#include "symbols/process/code_site.h"

typedef struct {
    uint32_t flags; /* WeftAccessFlags */
    uint32_t size;
    uint64_t address; /* 0 if not known */
} WeftAccess;

/* `site` is where `registers` point. Accesses from the stack pointer up to `stack_end` are left
 * out, as being to the thread's own stack. */
WeftAccess weft_access_find(WeftCodeSite *site, WeftDecoder *decoder,
                            const WeftRegisters *registers, uint64_t stack_end);
