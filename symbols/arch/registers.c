#include "symbols/arch/registers.h"

#include <glib.h>
#include <string.h>

static unsigned number_of_perf_register(WeftArchitecture architecture, unsigned bit)
{
    const WeftRegisterOrder order = weft_architecture_info(architecture)->perf_order;
    if (bit >= order.count)
        return WEFT_NO_REGISTER;
    return order.numbers ? order.numbers[bit] : bit;
}

uint64_t weft_registers_perf_mask(WeftArchitecture architecture)
{
    uint64_t mask = 0;
    for (unsigned bit = 0; bit < 64; bit++)
        if (number_of_perf_register(architecture, bit) != WEFT_NO_REGISTER)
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
        if (number != WEFT_NO_REGISTER)
            weft_registers_set(registers, number, value);
    }
}

void weft_registers_init(WeftRegisters *registers, WeftArchitecture architecture, uint64_t pc,
                         uint64_t sp)
{
    *registers = (WeftRegisters){.architecture = architecture};
    weft_registers_set(registers, weft_architecture_info(architecture)->pc, pc);
    weft_registers_set(registers, weft_architecture_info(architecture)->sp, sp);
}

uint64_t weft_registers_syscall_argument(const WeftRegisters *registers, unsigned index)
{
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    g_assert(index < G_N_ELEMENTS(info->syscall_arguments));
    unsigned number = info->syscall_arguments[index];
    return weft_registers_has(registers, number) ? registers->values[number] : 0;
}
