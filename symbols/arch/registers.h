/* A thread's user-mode registers, on any architecture that can be unwound. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WEFT_ARCHITECTURE_OTHER, /* its code can be named, but not unwound or decoded */
    WEFT_ARCHITECTURE_X86_64,
    WEFT_ARCHITECTURE_ARM64,
} WeftArchitecture;

/* Registers go by their DWARF numbers. */
enum {
    WEFT_X86_AX = 0,
    WEFT_X86_BP = 6,
    WEFT_X86_SP = 7,
    WEFT_X86_PC = 16,
    WEFT_X86_FLAGS = 17, /* DWARF has a vector register here */
    WEFT_ARM64_FP = 29,
    WEFT_ARM64_LR = 30,
    WEFT_ARM64_SP = 31,
    WEFT_ARM64_PC = 32,
    WEFT_REGISTER_COUNT = 33,
};

typedef struct {
    WeftArchitecture architecture;
    uint64_t known; /* bit N is set if values[N] holds a value */
    uint64_t values[WEFT_REGISTER_COUNT];
} WeftRegisters;

/* The architecture that `uname -m` calls `machine`, and the one that this program runs on. */
WeftArchitecture weft_architecture_from_name(const char *machine);
WeftArchitecture weft_architecture_native(void);

/* The `sample_regs_user` to ask perf for. */
uint64_t weft_registers_perf_mask(WeftArchitecture architecture);

/* From a perf sample: `values` holds 8 bytes for each bit of `mask`, and need not be aligned. */
void weft_registers_init_from_perf(WeftRegisters *registers, WeftArchitecture architecture,
                                   uint64_t mask, const void *values);

/* From all that /proc tells of a sleeping thread. */
void weft_registers_init(WeftRegisters *registers, WeftArchitecture architecture, uint64_t pc,
                         uint64_t sp);

/* The numbers of the registers that have the same job everywhere. */
unsigned weft_registers_pc_number(WeftArchitecture architecture);
unsigned weft_registers_sp_number(WeftArchitecture architecture);
unsigned weft_registers_fp_number(WeftArchitecture architecture);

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
