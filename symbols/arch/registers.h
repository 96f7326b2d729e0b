/* A thread's user-mode registers, on any architecture that can be unwound. */
#pragma once

#include "symbols/arch/architecture.h"

typedef struct {
    WeftArchitecture architecture;
    uint64_t known; /* bit N is set if values[N] holds a value */
    uint64_t values[WEFT_REGISTER_COUNT];
} WeftRegisters;

/* The `sample_regs_user` to ask perf for. */
uint64_t weft_registers_perf_mask(WeftArchitecture architecture);

/* From a perf sample: `values` holds 8 bytes for each bit of `mask`, and need not be aligned. */
void weft_registers_init_from_perf(WeftRegisters *registers, WeftArchitecture architecture,
                                   uint64_t mask, const void *values);

/* From all that /proc tells of a sleeping thread. */
void weft_registers_init(WeftRegisters *registers, WeftArchitecture architecture, uint64_t pc,
                         uint64_t sp);

/* Argument `index` (0 to 5) of the system call that the thread is in; 0 if not known. */
uint64_t weft_registers_syscall_argument(const WeftRegisters *registers, unsigned index);

static inline bool weft_registers_has(const WeftRegisters *registers, uint64_t number)
{
    return number < WEFT_REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void weft_registers_set(WeftRegisters *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}
