/* All that differs between the architectures whose code can be unwound and decoded. A new one is a
 * table like x86_64.c, a decoder in disasm/, and a row in architecture.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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
    WEFT_NO_REGISTER = 0xff,
};

#define WEFT_ATOMIC_HELPER_BYTES 24

typedef struct {
    const char *bytes;
    size_t size;
} WeftMachineCode;

typedef struct {
    const uint8_t *numbers; /* NULL for DWARF's own order */
    uint8_t count;
} WeftRegisterOrder;

typedef struct WeftInstructionSet WeftInstructionSet;

typedef struct {
    const char *names[2]; /* by `uname -m`; the second may be NULL */
    uint16_t elf_machine;
    uint32_t ifunc_relocation;
    /* The slot that the PLT stub at `address` jumps through, or 0. `size` is at least 8. */
    uint64_t (*stub_slot)(const uint8_t *code, size_t size, uint64_t address);
    /* If `code` starts a function that stands for one atomic instruction, the offset of that
     * instruction; or 0. It has WEFT_ATOMIC_HELPER_BYTES. NULL where there are no such functions.
     */
    size_t (*atomic_in_helper)(const uint8_t *code);
    /* If the code that runs straight to the end of `code` has set up a frame pointer, how many
     * bytes that lies below the caller's stack pointer; or 0. NULL where code is not searched
     * backwards. */
    int32_t (*frame_before)(const uint8_t *code, size_t size);
    const WeftInstructionSet *instructions;

    uint8_t pc, sp, fp;
    uint8_t link; /* holds the return address; 0 where a call pushes it */
    uint8_t syscall_arguments[6];
    const char *go_argument;   /* a probe's name for the register of Go's first argument */
    uint64_t preserved;        /* the mask of those that a call leaves as they were */
    uint64_t non_address_bits; /* of a return address */
    WeftRegisterOrder perf_order;

    uint8_t call_sizes[7];          /* the likeliest first, and then 0 */
    WeftMachineCode clone_calls[2]; /* the system calls that start a thread */
    /* The code that a signal handler returns to, and where it finds the interrupted registers. */
    WeftMachineCode signal_return;
    int32_t signal_context_offset;
    WeftRegisterOrder signal_order;
    bool frame_pointer_gives_sp; /* of the caller */
    uint16_t tcb_tid_offset; /* where glibc puts the control block atop a thread's stack; or 0 */
    /* Where atomics answer in the flags: the register, and its bits for "was set" and "was equal".
     */
    uint8_t flags, carry_flag, zero_flag;
} WeftArchitectureInfo;

extern const WeftArchitectureInfo weft_x86_64, weft_arm64;

/* That of WEFT_ARCHITECTURE_OTHER has only a pc and an sp. */
const WeftArchitectureInfo *weft_architecture_info(WeftArchitecture architecture);

WeftArchitecture weft_architecture_from_name(const char *machine);
WeftArchitecture weft_architecture_from_elf(unsigned machine);
/* The one that this program runs on. */
WeftArchitecture weft_architecture_native(void);
