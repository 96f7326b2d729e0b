/* Capstone 4 is unreliable on which operands are read and written, so they are taken from the
 * order of the operands, which is regular on this architecture. */
#include "symbols/disasm/decoder.h"

#include <fnmatch.h>

enum {
    LOAD = WEFT_ACCESS_LOAD,
    STORE = WEFT_ACCESS_STORE,
    ATOMIC = WEFT_ACCESS_ATOMIC,
};

typedef struct {
    const char *pattern;
    WeftOperation operation;
    uint8_t results; /* how many of the first operands it writes */
    uint8_t access;
    bool sets_flags;
} Form;

/* The first row that fits an instruction's name counts. */
static const Form forms[] = {
    {"b.*", WEFT_OPERATION_BRANCH, 0, 0, false},
    {"cb*z", WEFT_OPERATION_BRANCH, 0, 0, false},
    {"tb*z", WEFT_OPERATION_BRANCH, 0, 0, false},
    {"b", WEFT_OPERATION_JUMP, 0, 0, false},
    {"br", WEFT_OPERATION_JUMP, 0, 0, false},
    {"bl*", WEFT_OPERATION_CALL, 0, 0, false},
    {"ret*", WEFT_OPERATION_RETURN, 0, 0, false},
    {"svc", WEFT_OPERATION_SYSCALL, 0, 0, false},
    {"brk", WEFT_OPERATION_TRAP, 0, 0, false},
    {"yield", WEFT_OPERATION_PAUSE, 0, 0, false},
    {"wfe", WEFT_OPERATION_PAUSE, 0, 0, false},
    {"isb", WEFT_OPERATION_PAUSE, 0, 0, false},
    {"ld*xp", WEFT_OPERATION_OTHER, 2, LOAD, false},
    {"ld*p*", WEFT_OPERATION_OTHER, 2, LOAD, false},
    {"ld*", WEFT_OPERATION_OTHER, 1, LOAD, false},
    {"st*x*", WEFT_OPERATION_OTHER, 1, LOAD | STORE | ATOMIC, false},
    {"st*", WEFT_OPERATION_OTHER, 0, STORE, false},
    {"*cmp*", WEFT_OPERATION_OTHER, 0, 0, true},
    {"*cmn", WEFT_OPERATION_OTHER, 0, 0, true},
    {"tst", WEFT_OPERATION_OTHER, 0, 0, true},
    {"adrp", WEFT_OPERATION_ADDRESS, 1, 0, false},
    {"add", WEFT_OPERATION_STEP, 1, 0, false},
    {"sub", WEFT_OPERATION_STEP, 1, 0, false},
    {"adds", WEFT_OPERATION_STEP, 1, 0, true},
    {"subs", WEFT_OPERATION_STEP, 1, 0, true},
    {"ands", WEFT_OPERATION_OTHER, 1, 0, true},
    {"*", WEFT_OPERATION_OTHER, 1, 0, false},
};

static bool is_word_register(unsigned name)
{
    return (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) || name == ARM64_REG_WZR;
}

static uint8_t number_of(unsigned name)
{
    if (name == ARM64_REG_INVALID || name == ARM64_REG_XZR || name == ARM64_REG_WZR)
        return WEFT_BASE_NONE;
    if (is_word_register(name))
        return (uint8_t)(name - ARM64_REG_W0);
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (uint8_t)(name - ARM64_REG_X0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? WEFT_ARM64_FP : WEFT_ARM64_LR;
    return name == ARM64_REG_SP || name == ARM64_REG_WSP ? WEFT_ARM64_SP : WEFT_OPERAND_OTHER;
}

static uint8_t access_size(const cs_insn *decoded, const Form *form)
{
    const char *name = decoded->mnemonic;
    if (g_str_has_suffix(name, "b") || g_str_has_suffix(name, "h"))
        return g_str_has_suffix(name, "b") ? 1 : 2;
    /* An exclusive store's first operand is its status. */
    unsigned value = decoded->detail->arm64.operands[form->access & ATOMIC ? 1 : 0].reg;
    unsigned size = 8;
    if (g_str_has_suffix(name, "sw") || is_word_register(value) ||
        (value >= ARM64_REG_S0 && value <= ARM64_REG_S31))
        size = 4;
    else if (value >= ARM64_REG_Q0 && value <= ARM64_REG_Q31)
        size = 16;
    return (uint8_t)(strchr(name, 'p') ? 2 * size : size);
}

static void describe_memory(const cs_insn *decoded, const Form *form, const cs_arm64_op *operand,
                            WeftInstruction *instruction)
{
    WeftMemoryOperand *memory = &instruction->memory;
    *memory = (WeftMemoryOperand){
        .displacement = operand->mem.disp,
        .base = number_of(operand->mem.base),
        /* A 32-bit index is extended in ways that are not followed here. */
        .index = is_word_register(operand->mem.index) ? WEFT_OPERAND_OTHER
                                                      : number_of(operand->mem.index),
        .scale = (uint8_t)(1U << (operand->shift.value & 7)),
        .size = access_size(decoded, form),
        .flags = form->access,
    };
    instruction->reads |= WEFT_BIT(memory->base) | WEFT_BIT(number_of(operand->mem.index));
    if (decoded->detail->arm64.writeback)
        instruction->writes |= WEFT_BIT(memory->base);
}

static void describe_step(const cs_insn *decoded, WeftInstruction *instruction)
{
    const cs_arm64_op *operands = decoded->detail->arm64.operands;
    if (operands[2].type != ARM64_OP_IMM || operands[0].reg != operands[1].reg) {
        instruction->operation = WEFT_OPERATION_OTHER;
        return;
    }
    int32_t amount = (int32_t)(operands[2].imm << operands[2].shift.value);
    instruction->amount = decoded->mnemonic[0] == 's' ? -amount : amount;
}

static void describe(const cs_insn *decoded, WeftInstruction *instruction)
{
    const Form *form = forms;
    while (fnmatch(form->pattern, decoded->mnemonic, 0) != 0)
        form++;
    instruction->operation = form->operation;
    bool has_target = form->operation == WEFT_OPERATION_BRANCH ||
                      form->operation == WEFT_OPERATION_JUMP ||
                      form->operation == WEFT_OPERATION_CALL;
    const cs_arm64 *arm64 = &decoded->detail->arm64;
    for (size_t i = 0; i < arm64->op_count; i++) {
        const cs_arm64_op *operand = &arm64->operands[i];
        if (operand->type == ARM64_OP_REG && i < form->results)
            instruction->writes |= WEFT_BIT(number_of(operand->reg));
        else if (operand->type == ARM64_OP_REG)
            instruction->reads |= WEFT_BIT(number_of(operand->reg));
        else if (operand->type == ARM64_OP_MEM)
            describe_memory(decoded, form, operand, instruction);
        else if (operand->type == ARM64_OP_IMM && has_target)
            instruction->target = (uint64_t)operand->imm;
    }
    if (form->operation == WEFT_OPERATION_STEP)
        describe_step(decoded, instruction);
    if (form->operation == WEFT_OPERATION_ADDRESS) {
        instruction->memory.base = WEFT_BASE_MODULE;
        instruction->memory.displacement = arm64->operands[1].imm;
    }
    if (form->operation == WEFT_OPERATION_CALL)
        instruction->writes |= WEFT_BIT(WEFT_ARM64_LR);
    if (form->sets_flags)
        instruction->writes |= WEFT_BIT(WEFT_OPERAND_FLAGS);
    if (arm64->cc != ARM64_CC_INVALID)
        instruction->reads |= WEFT_BIT(WEFT_OPERAND_FLAGS);
    instruction->reads &= WEFT_BIT(WEFT_OPERAND_COUNT) - 1;
    instruction->writes &= WEFT_BIT(WEFT_OPERAND_COUNT) - 1;
}

/* As a source or a result, register 31 is zero. */
static uint64_t mask_of_field(uint32_t number)
{
    return number == 31 ? 0 : WEFT_BIT(number);
}

/* The atomics of Armv8.1, which Capstone 4 lacks. Returns false for other words. */
static bool describe_atomic(uint32_t word, WeftInstruction *instruction)
{
    enum {
        SWAP = 8,
        LOAD_ACQUIRE = 12
    };
    bool is_compare_swap = (word & 0x3fa07c00) == 0x08a07c00;
    if (!is_compare_swap && (word & 0x3f200c00) != 0x38200000)
        return false;
    uint32_t source = word >> 16 & 31;
    uint32_t base = word >> 5 & 31;
    uint32_t result = is_compare_swap ? source : word & 31;
    uint32_t opcode = word >> 12 & 15;
    instruction->memory.base = (uint8_t)base;
    instruction->memory.size = (uint8_t)(1U << (word >> 30));
    instruction->memory.flags = opcode == LOAD_ACQUIRE ? LOAD : LOAD | STORE | ATOMIC;
    instruction->reads = WEFT_BIT(base) | mask_of_field(source);
    instruction->writes = mask_of_field(result);
    instruction->result = instruction->writes ? (uint8_t)result : WEFT_OPERAND_OTHER;
    if (is_compare_swap) {
        instruction->operation = WEFT_OPERATION_COMPARE_SWAP;
        instruction->reads |= mask_of_field(word & 31);
    } else if (opcode == SWAP) {
        instruction->operation = WEFT_OPERATION_EXCHANGE;
    }
    return true;
}

static bool decode(csh capstone, cs_insn *decoded, const uint8_t *code, size_t size,
                   WeftInstruction *instruction)
{
    uint64_t address = instruction->span.start;
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, code, sizeof word);
    instruction->span.end = address + sizeof word;
    if (describe_atomic(word, instruction))
        return true;
    if (cs_disasm_iter(capstone, &code, &size, &address, decoded))
        describe(decoded, instruction);
    else
        instruction->operation = WEFT_OPERATION_UNKNOWN;
    return true;
}

const WeftInstructionSet weft_arm64_instructions = {CS_ARCH_ARM64, CS_MODE_ARM, decode};
