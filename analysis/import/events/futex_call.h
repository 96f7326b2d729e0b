/* Picks futex calls out of raw system call events, which do not name their architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* x86-64; arm64, RISC-V and LoongArch; i386 and arm; every 32-bit one with 64-bit times. */
static inline bool weft_may_be_futex_call(int64_t number)
{
    return number == 202 || number == 98 || number == 240 || number == 422;
}

/* Calls that have one of those numbers elsewhere and can block, such as accept, take a small
 * integer where futex takes the address of an aligned word. */
static inline bool weft_is_futex_call(int64_t number, uint64_t address)
{
    const uint64_t lowest_mapping = 0x10000;
    return weft_may_be_futex_call(number) && address >= lowest_mapping && address % 4 == 0;
}
