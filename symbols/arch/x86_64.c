#include "format/cursor.h"
#include "symbols/disasm/decoder.h"

#include <elf.h>

#define NONE WEFT_NO_REGISTER

/* ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8 to r15 */
static const uint8_t perf_order[] = {0,    3,    2,    1,    4, 5, 6,  7,  16, 17, NONE, NONE,
                                     NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13, 14,   15};
static const uint8_t signal_order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};

/* [endbr64] [mov $N,%r11d] [bnd] jmp *slot */
static uint64_t stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = size >= 16 && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    if (size >= 16 && memcmp(code + at, "\x41\xbb", 2) == 0)
        at += 6;
    if (code[at] == 0xf2)
        at++;
    if (at + 6 > size || memcmp(code + at, "\xff\x25", 2) != 0)
        return 0;
    return address + at + 6 + (uint64_t)(int32_t)weft_load_u32(code + at + 2);
}

const WeftArchitectureInfo weft_x86_64 = {
    .names = {"x86_64"},
    .elf_machine = EM_X86_64,
    .ifunc_relocation = R_X86_64_IRELATIVE,
    .stub_slot = stub_slot,
    .instructions = &weft_x86_instructions,
    .pc = WEFT_X86_PC,
    .sp = WEFT_X86_SP,
    .fp = WEFT_X86_BP,
    .syscall_arguments = {5, 4, 1, 10, 8, 9},
    .go_argument = "%ax",
    .preserved = 0xf048, /* rbx, rbp and r12 to r15 */
    .perf_order = {perf_order, G_N_ELEMENTS(perf_order)},
    .call_sizes = {5, 6, 2, 3, 4, 7},
    .clone_calls = {{"\xb8\x38\x00\x00\x00\x0f\x05", 7}, {"\xb8\xb3\x01\x00\x00\x0f\x05", 7}},
    .signal_return = {"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9}, /* mov $15,%rax; syscall */
    .signal_context_offset = 40,
    .signal_order = {signal_order, G_N_ELEMENTS(signal_order)},
    .frame_pointer_gives_sp = true,
    .tcb_tid_offset = 720,
    .flags = WEFT_X86_FLAGS,
    .carry_flag = 0x01,
    .zero_flag = 0x40,
};
