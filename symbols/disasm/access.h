/* What the code was doing where a timer sample landed. */
#pragma once

#include "format/records.h"
#include "symbols/process/code_site.h"

typedef struct {
    uint32_t flags; /* WeftAccessFlags */
    uint32_t size;
    uint64_t address; /* 0 if not known */
} WeftAccess;

/* If `registers` point into a compiler's helper for an atomic instruction, at `landed`, moves them
 * to just after its call, as if the instruction had been there, and returns true. */
bool weft_access_leave_helper(const WeftCodeSite *landed, WeftRegisters *registers);

/* `*landed` is where `registers` point. Accesses from the stack pointer up to `stack_end` are left
 * out, as being to the thread's own stack. If an atomic instruction has just run, the sample really
 * stands for its time, and `*landed` is moved back to it. */
WeftAccess weft_access_find(WeftCodeSite **landed, WeftDecoder *decoder,
                            const WeftRegisters *registers, uint64_t stack_end);
