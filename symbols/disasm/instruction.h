/* A machine instruction, reduced to what is the same on every architecture. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/unwinder.h"

#define WEFT_BIT(number) (UINT64_C(1) << (number))

/* Besides the numbers of general registers: in `reads` and `writes`, and as a base or index. */
enum {
    WEFT_OPERAND_FLAGS = WEFT_REGISTER_COUNT,
    WEFT_OPERAND_OTHER, /* every vector, floating-point and special register */
    WEFT_OPERAND_COUNT,
    WEFT_BASE_NONE = WEFT_OPERAND_COUNT,
    WEFT_BASE_MODULE, /* the displacement is an address in the binary */
    WEFT_BASE_THREAD, /* thread-local storage */
};

typedef enum {
    WEFT_OPERATION_OTHER,
    WEFT_OPERATION_UNKNOWN, /* could not be decoded */
    WEFT_OPERATION_STEP,    /* adds `amount` to a register or to memory */
    WEFT_OPERATION_ADDRESS, /* puts the address of `memory` into a register */
    WEFT_OPERATION_PUSH,
    WEFT_OPERATION_POP,
    WEFT_OPERATION_PAUSE,
    WEFT_OPERATION_EXCHANGE,
    WEFT_OPERATION_TEST_AND_SET,
    WEFT_OPERATION_COMPARE_SWAP,
    WEFT_OPERATION_BRANCH, /* conditional */
    WEFT_OPERATION_JUMP,
    WEFT_OPERATION_CALL,
    WEFT_OPERATION_RETURN,
    WEFT_OPERATION_SYSCALL,
    WEFT_OPERATION_TRAP,
} WeftOperation;

typedef struct {
    int64_t displacement;
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    uint8_t size;
    uint8_t flags; /* load, store and atomic, as WeftAccessFlags; 0 if there is no access */
} WeftMemoryOperand;

typedef struct {
    WeftAddressRange span;
    uint64_t target; /* of a direct branch, jump or call; otherwise 0 */
    uint64_t reads;  /* the registers of the address too */
    uint64_t writes;
    WeftMemoryOperand memory; /* not that of a push, a pop or a return address */
    WeftOperation operation;
    int32_t amount;
    uint8_t result; /* what a pop or an atomic loads into; a compare-and-swap expects its value */
} WeftInstruction;

typedef struct WeftDecoder WeftDecoder;

WeftDecoder *weft_decoder_create(WeftArchitecture architecture);
void weft_decoder_destroy(WeftDecoder *decoder);

/* Decodes the instruction that `code` starts with. Returns false if even its size is unknown. */
bool weft_decoder_decode(WeftDecoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                         WeftInstruction *instruction);

/* Appends it in assembly language, for x86 in Intel's syntax. Returns false if it has none. */
bool weft_decoder_print(WeftDecoder *decoder, const uint8_t *code, size_t size, uint64_t address,
                        GString *text);

/* The WeftInstruction array of the code of `span`, as far as it can be decoded. */
GArray *weft_decoder_decode_all(WeftDecoder *decoder, const uint8_t *code, WeftAddressRange span);

static inline bool weft_instruction_falls_through(const WeftInstruction *instruction)
{
    return instruction->operation != WEFT_OPERATION_JUMP &&
           instruction->operation != WEFT_OPERATION_RETURN &&
           instruction->operation != WEFT_OPERATION_TRAP;
}

/* Whether it runs code, or does things, that cannot be seen from here. */
static inline bool weft_instruction_is_opaque(const WeftInstruction *instruction)
{
    return instruction->operation == WEFT_OPERATION_CALL ||
           instruction->operation == WEFT_OPERATION_SYSCALL ||
           instruction->operation == WEFT_OPERATION_UNKNOWN;
}

static inline uint64_t weft_memory_operand_registers(const WeftMemoryOperand *memory)
{
    return (WEFT_BIT(memory->base) | WEFT_BIT(memory->index)) & (WEFT_BIT(WEFT_OPERAND_COUNT) - 1);
}

static inline bool weft_memory_operand_equal(const WeftMemoryOperand *a, const WeftMemoryOperand *b)
{
    return a->base == b->base && a->index == b->index && a->scale == b->scale &&
           a->displacement == b->displacement;
}
