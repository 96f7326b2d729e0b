#include "format/cursor.h"
#include "symbols/disasm/decoder.h"

#include <elf.h>

#define BTI_C 0xd503245f

/* [bti c] adrp x16,page; ldr x17,[x16,offset] */
static uint64_t stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = weft_load_u32(code) == BTI_C ? 4 : 0;
    if (at + 8 > size)
        return 0;
    uint32_t adrp = weft_load_u32(code + at);
    uint32_t load = weft_load_u32(code + at + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    int64_t distance = (int64_t)(int32_t)(pages << 11) * 2;
    return ((address + at) & ~UINT64_C(0xfff)) + (uint64_t)distance + (load >> 10 & 0xfff) * 8;
}

/* gcc, clang and rustc call a helper for each atomic, which falls back to exclusive loads and
 * stores on a CPU before Armv8.1: [bti c] adrp x16,page; ldrb w16,[x16,offset]; cbz w16,old;
 * ATOMIC; ret */
static size_t atomic_in_helper(const uint8_t *code)
{
    const size_t at = weft_load_u32(code) == BTI_C ? 4 : 0;
    const bool is_helper = (weft_load_u32(code + at) & 0x9f00001f) == 0x90000010 &&
                           (weft_load_u32(code + at + 4) & 0xffc003ff) == 0x39400210 &&
                           weft_load_u32(code + at + 8) == 0x34000070 &&
                           weft_load_u32(code + at + 16) == 0xd65f03c0;
    return is_helper ? at + 12 : 0;
}

static bool ends_frame(uint32_t word)
{
    const bool jumps = word >> 26 == 5 || (word & 0xfe200000) == 0xd6000000;
    const bool loads_frame_pointer = (word & 0x0a4003ff) == 0x084003fd;
    return jumps || loads_frame_pointer;
}

/* stp x29,x30,[sp,-size]!; mov x29,sp. A jump over the nops that align a loop is straight code. */
static int32_t frame_before(const uint8_t *code, size_t size)
{
    const uint32_t nop = 0xd503201f, jump = 0x14000000;
    for (uint32_t nops = 0; size >= 8; size -= 4) {
        const uint32_t word = weft_load_u32(code + size - 4),
                       store = weft_load_u32(code + size - 8);
        if (ends_frame(word) && word != jump + nops + 1)
            break;
        nops = word == nop ? nops + 1 : 0;
        if (word == 0x910003fd)
            return (store & 0xffe07fff) == 0xa9a07bfd ? 8 * (128 - (int32_t)(store >> 15 & 127))
                                                      : 0;
    }
    return 0;
}

const WeftArchitectureInfo weft_arm64 = {
    .names = {"aarch64", "arm64"},
    .elf_machine = EM_AARCH64,
    .ifunc_relocation = R_AARCH64_IRELATIVE,
    .stub_slot = stub_slot,
    .atomic_in_helper = atomic_in_helper,
    .frame_before = frame_before,
    .instructions = &weft_arm64_instructions,
    .pc = WEFT_ARM64_PC,
    .sp = WEFT_ARM64_SP,
    .fp = WEFT_ARM64_FP,
    .link = WEFT_ARM64_LR,
    .syscall_arguments = {0, 1, 2, 3, 4, 5},
    .go_argument = "%x0",
    .preserved = 0x3ff80000,              /* x19 to x29 */
    .non_address_bits = UINT64_MAX << 48, /* its authentication code */
    .perf_order = {NULL, WEFT_REGISTER_COUNT},
    .call_sizes = {4},
    .clone_calls = {{"\x88\x1b\x80\xd2\x01\x00\x00\xd4", 8},
                    {"\x68\x36\x80\xd2\x01\x00\x00\xd4", 8}},
    .signal_return = {"\x68\x11\x80\xd2\x01\x00\x00\xd4", 8}, /* mov x8,#139; svc #0 */
    .signal_context_offset = 128 + 184, /* a siginfo and the head of a ucontext */
    .signal_order = {NULL, WEFT_REGISTER_COUNT},
};
