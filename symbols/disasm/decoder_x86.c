#include "symbols/disasm/decoder.h"

enum {
    LOAD = WEFT_ACCESS_LOAD,
    STORE = WEFT_ACCESS_STORE,
    ATOMIC = WEFT_ACCESS_ATOMIC,
};

/* Every name of each general register, in DWARF's order. */
#define NUMBERED(n)                                                                                \
    {                                                                                              \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B                            \
    }
static const uint16_t register_names[][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    NUMBERED(8),
    NUMBERED(9),
    NUMBERED(10),
    NUMBERED(11),
    NUMBERED(12),
    NUMBERED(13),
    NUMBERED(14),
    NUMBERED(15),
};

/* What an instruction does to memory that is its first operand, by the start of its name; the
 * first row that fits counts, and any other instruction loads and stores. Capstone 4's own flags
 * call many stores reads. A later operand is only ever loaded. */
static const struct {
    const char *prefix;
    uint8_t flags;
} first_operand_uses[] = {
    {"mov", STORE},        {"vmov", STORE},       {"cmpxchg", LOAD | STORE},
    {"cmp", LOAD},         {"test", LOAD},        {"btc", LOAD | STORE},
    {"btr", LOAD | STORE}, {"bts", LOAD | STORE}, {"bt", LOAD},
    {"push", LOAD},        {"pop", STORE},        {"call", LOAD},
    {"jmp", LOAD},         {"mul", LOAD},         {"imul", LOAD},
    {"div", LOAD},         {"idiv", LOAD},        {"set", STORE},
    {"stos", STORE},       {"stmxcsr", STORE},    {"ldmxcsr", LOAD},
    {"vldmxcsr", LOAD},    {"pextr", STORE},      {"extract", STORE},
    {"kmov", STORE},       {"v", STORE},          {"fst", STORE},
    {"fist", STORE},       {"fnst", STORE},       {"fxsave", STORE},
    {"f", LOAD},           {"xsave", STORE},      {"xrstor", LOAD},
    {"prefetch", 0},       {"clflush", 0},        {"nop", 0},
};

static uint8_t number_of(unsigned name)
{
    if (name == X86_REG_INVALID || name == X86_REG_RIZ)
        return WEFT_BASE_NONE;
    if (name == X86_REG_RIP)
        return WEFT_BASE_MODULE;
    if (name == X86_REG_FS || name == X86_REG_GS)
        return WEFT_BASE_THREAD;
    if (name == X86_REG_EFLAGS)
        return WEFT_OPERAND_FLAGS;
    for (size_t number = 0; number < G_N_ELEMENTS(register_names); number++)
        for (size_t i = 0; i < G_N_ELEMENTS(register_names[0]); i++)
            if (register_names[number][i] == name)
                return (uint8_t)number;
    return WEFT_OPERAND_OTHER;
}

static uint64_t mask_of(const uint16_t *names, size_t count)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++)
        mask |= WEFT_BIT(number_of(names[i]));
    return mask & (WEFT_BIT(WEFT_OPERAND_COUNT) - 1);
}

static uint8_t first_operand_use(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(first_operand_uses); i++)
        if (g_str_has_prefix(name, first_operand_uses[i].prefix))
            return first_operand_uses[i].flags;
    return LOAD | STORE;
}

static void describe_memory(csh capstone, const cs_insn *decoded, WeftInstruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *operand = x86->operands;
    while (operand < x86->operands + x86->op_count && operand->type != X86_OP_MEM)
        operand++;
    if (operand == x86->operands + x86->op_count || decoded->id == X86_INS_LEA)
        return;
    WeftMemoryOperand *memory = &instruction->memory;
    *memory = (WeftMemoryOperand){
        .displacement = operand->mem.disp,
        .base = number_of(operand->mem.base),
        .index = number_of(operand->mem.index),
        .scale = (uint8_t)operand->mem.scale,
        .size = operand->size,
        .flags = operand == x86->operands ? first_operand_use(cs_insn_name(capstone, decoded->id))
                                          : LOAD,
    };
    if (memory->base == WEFT_BASE_MODULE)
        memory->displacement += (int64_t)instruction->span.end;
    if (number_of(operand->mem.segment) == WEFT_BASE_THREAD)
        memory->base = WEFT_BASE_THREAD;
    if (x86->prefix[0] == X86_PREFIX_LOCK || decoded->id == X86_INS_XCHG)
        memory->flags = LOAD | STORE | ATOMIC;
    instruction->reads |= weft_memory_operand_registers(memory);
}

static WeftOperation operation_of(csh capstone, const cs_insn *decoded)
{
    switch (decoded->id) {
    case X86_INS_PUSH:
        return WEFT_OPERATION_PUSH;
    case X86_INS_POP:
        return WEFT_OPERATION_POP;
    case X86_INS_PAUSE:
        return WEFT_OPERATION_PAUSE;
    case X86_INS_XCHG:
        return WEFT_OPERATION_EXCHANGE;
    case X86_INS_BTS:
        return WEFT_OPERATION_TEST_AND_SET;
    case X86_INS_CMPXCHG:
    case X86_INS_CMPXCHG8B:
    case X86_INS_CMPXCHG16B:
        return WEFT_OPERATION_COMPARE_SWAP;
    case X86_INS_JMP:
        return WEFT_OPERATION_JUMP;
    case X86_INS_CALL:
        return WEFT_OPERATION_CALL;
    case X86_INS_RET:
        return WEFT_OPERATION_RETURN;
    case X86_INS_SYSCALL:
        return WEFT_OPERATION_SYSCALL;
    case X86_INS_HLT:
    case X86_INS_UD2:
    case X86_INS_INT3:
        return WEFT_OPERATION_TRAP;
    default:
        return cs_insn_group(capstone, decoded, CS_GRP_JUMP) ? WEFT_OPERATION_BRANCH
                                                             : WEFT_OPERATION_OTHER;
    }
}

/* The constant that the instruction adds to its first operand; 0 if that is not what it does. */
static int64_t step_of(const cs_insn *decoded)
{
    const cs_x86_op *operands = decoded->detail->x86.operands;
    switch (decoded->id) {
    case X86_INS_INC:
        return 1;
    case X86_INS_DEC:
        return -1;
    case X86_INS_ADD:
        return operands[1].type == X86_OP_IMM ? (int32_t)operands[1].imm : 0;
    case X86_INS_SUB:
        return operands[1].type == X86_OP_IMM ? -(int64_t)(int32_t)operands[1].imm : 0;
    default:
        return 0;
    }
}

/* Puts right what Capstone 4 says of the registers, where the analysis depends on it. */
static void correct_registers(const cs_insn *decoded, WeftInstruction *instruction)
{
    const cs_x86 *x86 = &decoded->detail->x86;
    const cs_x86_op *operands = x86->operands;
    if (decoded->id == X86_INS_NOP)
        instruction->reads = 0;
    if (decoded->id == X86_INS_TEST || decoded->id == X86_INS_CMP)
        instruction->writes = WEFT_BIT(WEFT_OPERAND_FLAGS);
    if (decoded->id == X86_INS_XOR && operands[0].type == X86_OP_REG &&
        operands[1].type == X86_OP_REG && operands[0].reg == operands[1].reg)
        instruction->reads = 0;
    if (instruction->operation == WEFT_OPERATION_BRANCH)
        instruction->reads |= WEFT_BIT(WEFT_OPERAND_FLAGS);
    if (x86->prefix[0] == X86_PREFIX_LOCK)
        instruction->writes |= WEFT_BIT(WEFT_OPERAND_FLAGS);

    if (instruction->operation == WEFT_OPERATION_COMPARE_SWAP) {
        instruction->result = WEFT_X86_AX;
    } else if (decoded->id == X86_INS_POP || decoded->id == X86_INS_XCHG ||
               decoded->id == X86_INS_XADD) {
        for (size_t i = 0; i < x86->op_count; i++)
            if (operands[i].type == X86_OP_REG)
                instruction->result = MIN(number_of(operands[i].reg), WEFT_OPERAND_OTHER);
    }
    if (instruction->result != WEFT_OPERAND_OTHER)
        instruction->writes |= WEFT_BIT(instruction->result);
}

static bool decode(csh capstone, cs_insn *decoded, const uint8_t *code, size_t size,
                   WeftInstruction *instruction)
{
    uint64_t address = instruction->span.start;
    if (!cs_disasm_iter(capstone, &code, &size, &address, decoded))
        return false;
    instruction->span.end = address;
    cs_regs read;
    cs_regs written;
    uint8_t read_count = 0;
    uint8_t written_count = 0;
    cs_regs_access(capstone, decoded, read, &read_count, written, &written_count);
    instruction->reads = mask_of(read, read_count);
    instruction->writes = mask_of(written, written_count);
    instruction->amount = (int32_t)step_of(decoded);
    instruction->operation =
        instruction->amount ? WEFT_OPERATION_STEP : operation_of(capstone, decoded);
    describe_memory(capstone, decoded, instruction);
    correct_registers(decoded, instruction);

    const cs_x86_op *first = &decoded->detail->x86.operands[0];
    if ((instruction->operation == WEFT_OPERATION_BRANCH ||
         instruction->operation == WEFT_OPERATION_JUMP ||
         instruction->operation == WEFT_OPERATION_CALL) &&
        first->type == X86_OP_IMM)
        instruction->target = (uint64_t)first->imm;
    return true;
}

const WeftInstructionSet weft_x86_instructions = {CS_ARCH_X86, CS_MODE_64, decode};
