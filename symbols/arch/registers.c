#include "symbols/arch/registers.h"

#include <glib.h>
#include <string.h>

enum {
    NOT_KEPT = 0xff
};

/* perf's order on x86 is ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8 to r15. On arm64 it
 * is DWARF's. */
static const uint8_t x86_numbers_in_perf_order[] = {
    0,        3,        2,        1,        4, 5, 6,  7,  16, 17, NOT_KEPT, NOT_KEPT,
    NOT_KEPT, NOT_KEPT, NOT_KEPT, NOT_KEPT, 8, 9, 10, 11, 12, 13, 14,       15,
};

static const uint8_t x86_syscall_arguments[] = {5, 4, 1, 10, 8, 9};

WeftArchitecture weft_architecture_from_name(const char *machine)
{
    if (g_str_equal(machine, "x86_64"))
        return WEFT_ARCHITECTURE_X86_64;
    if (g_str_equal(machine, "aarch64") || g_str_equal(machine, "arm64"))
        return WEFT_ARCHITECTURE_ARM64;
    return WEFT_ARCHITECTURE_OTHER;
}

WeftArchitecture weft_architecture_native(void)
{
#if defined(__x86_64__)
    return WEFT_ARCHITECTURE_X86_64;
#elif defined(__aarch64__)
    return WEFT_ARCHITECTURE_ARM64;
#else
    return WEFT_ARCHITECTURE_OTHER;
#endif
}

static unsigned number_of_perf_register(WeftArchitecture architecture, unsigned bit)
{
    if (architecture == WEFT_ARCHITECTURE_X86_64 && bit < G_N_ELEMENTS(x86_numbers_in_perf_order))
        return x86_numbers_in_perf_order[bit];
    if (architecture == WEFT_ARCHITECTURE_ARM64 && bit < WEFT_REGISTER_COUNT)
        return bit;
    return NOT_KEPT;
}

uint64_t weft_registers_perf_mask(WeftArchitecture architecture)
{
    uint64_t mask = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        if (number_of_perf_register(architecture, bit) != NOT_KEPT)
            mask |= UINT64_C(1) << bit;
    return mask;
}

void weft_registers_init_from_perf(WeftRegisters *registers, WeftArchitecture architecture,
                                   uint64_t mask, const void *values)
{
    *registers = (WeftRegisters){.architecture = architecture};
    for (const uint8_t *next = values; mask; mask &= mask - 1, next += sizeof(uint64_t)) {
        unsigned number = number_of_perf_register(architecture, (unsigned)__builtin_ctzll(mask));
        uint64_t value;
        memcpy(&value, next, sizeof value);
        if (number != NOT_KEPT)
            weft_registers_set(registers, number, value);
    }
}

void weft_registers_init(WeftRegisters *registers, WeftArchitecture architecture, uint64_t pc,
                         uint64_t sp)
{
    *registers = (WeftRegisters){.architecture = architecture};
    weft_registers_set(registers, weft_registers_pc_number(architecture), pc);
    weft_registers_set(registers, weft_registers_sp_number(architecture), sp);
}

unsigned weft_registers_pc_number(WeftArchitecture architecture)
{
    return architecture == WEFT_ARCHITECTURE_ARM64 ? WEFT_ARM64_PC : WEFT_X86_PC;
}

unsigned weft_registers_sp_number(WeftArchitecture architecture)
{
    return architecture == WEFT_ARCHITECTURE_ARM64 ? WEFT_ARM64_SP : WEFT_X86_SP;
}

unsigned weft_registers_fp_number(WeftArchitecture architecture)
{
    return architecture == WEFT_ARCHITECTURE_ARM64 ? WEFT_ARM64_FP : WEFT_X86_BP;
}

uint64_t weft_registers_syscall_argument(const WeftRegisters *registers, unsigned index)
{
    g_assert(index < G_N_ELEMENTS(x86_syscall_arguments));
    unsigned number =
        registers->architecture == WEFT_ARCHITECTURE_X86_64 ? x86_syscall_arguments[index] : index;
    return weft_registers_has(registers, number) ? registers->values[number] : 0;
}
