#include "symbols/unwind/step.h"

#include <dwarf.h>

/* Unwinding tables use a few entries of the expression stack at most. */
#define MAX_OPERANDS 16

typedef struct {
    const WeftMemory *memory;
    const WeftRegisters *registers;
    uint64_t frame;
    uint64_t operands[MAX_OPERANDS];
    size_t count;
} Evaluation;

bool weft_memory_read(const WeftMemory *memory, uint64_t address, uint64_t *value)
{
    const uint64_t offset = address - memory->start;
    if (memory->size < sizeof *value || offset > memory->size - sizeof *value)
        return false;
    memcpy(value, memory->bytes + offset, sizeof *value);
    return true;
}

static bool push(Evaluation *evaluation, uint64_t value)
{
    if (evaluation->count == MAX_OPERANDS)
        return false;
    evaluation->operands[evaluation->count++] = value;
    return true;
}

static bool push_register(Evaluation *evaluation, uint64_t number, uint64_t offset)
{
    return weft_registers_has(evaluation->registers, number) &&
           push(evaluation, evaluation->registers->values[number] + offset);
}

static bool combine(unsigned atom, uint64_t left, uint64_t right, uint64_t *result)
{
    switch (atom) {
    case DW_OP_plus:
        *result = left + right;
        return true;
    case DW_OP_minus:
        *result = left - right;
        return true;
    case DW_OP_mul:
        *result = left * right;
        return true;
    case DW_OP_and:
        *result = left & right;
        return true;
    case DW_OP_or:
        *result = left | right;
        return true;
    case DW_OP_shl:
        *result = right < 64 ? left << right : 0;
        return true;
    case DW_OP_shr:
        *result = right < 64 ? left >> right : 0;
        return true;
    case DW_OP_ge:
        *result = (int64_t)left >= (int64_t)right;
        return true;
    case DW_OP_lt:
        *result = (int64_t)left < (int64_t)right;
        return true;
    case DW_OP_drop:
        *result = left;
        return true;
    default:
        return false;
    }
}

static bool execute(Evaluation *evaluation, const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(evaluation, op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(evaluation, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(evaluation, op->atom - DW_OP_breg0, op->number);
    if (op->atom == DW_OP_bregx)
        return push_register(evaluation, op->number, op->number2);
    if (op->atom == DW_OP_call_frame_cfa)
        return push(evaluation, evaluation->frame);
    if (evaluation->count == 0)
        return false;
    uint64_t *top = &evaluation->operands[evaluation->count - 1];
    if (op->atom == DW_OP_deref)
        return weft_memory_read(evaluation->memory, *top, top);
    if (op->atom == DW_OP_dup)
        return push(evaluation, *top);
    if (op->atom == DW_OP_plus_uconst)
        return combine(DW_OP_plus, *top, op->number, top);
    return --evaluation->count > 0 && combine(op->atom, top[-1], top[0], &top[-1]);
}

static bool evaluate(Evaluation *evaluation, const WeftRecipe *recipe, uint64_t *value)
{
    evaluation->count = 0;
    for (size_t i = 0; i < recipe->expression_length; i++)
        if (!execute(evaluation, &recipe->expression[i]))
            return false;
    if (evaluation->count > 0)
        *value = evaluation->operands[evaluation->count - 1];
    return evaluation->count > 0;
}

static bool copy_register(const WeftRegisters *registers, unsigned number, uint64_t offset,
                          uint64_t *value)
{
    if (weft_registers_has(registers, number))
        *value = registers->values[number] + offset;
    return weft_registers_has(registers, number);
}

static bool follow(Evaluation *evaluation, const WeftRecipe *recipe, uint64_t *value)
{
    const WeftRegisters *registers = evaluation->registers;
    uint64_t offset = (uint64_t)(int64_t)recipe->offset;
    if (recipe->kind == WEFT_RECIPE_REGISTER)
        return copy_register(registers, recipe->source, offset, value);
    if (recipe->kind == WEFT_RECIPE_VALUE)
        return evaluate(evaluation, recipe, value);
    uint64_t address = evaluation->frame + offset;
    if (recipe->kind == WEFT_RECIPE_LOAD_AT && !evaluate(evaluation, recipe, &address))
        return false;
    if (weft_memory_read(evaluation->memory, address, value))
        return true;
    /* In an epilogue, the table still has a register in the slot that it was popped from. */
    return address < evaluation->memory->start &&
           (weft_architecture_info(registers->architecture)->preserved &
            WEFT_BIT(recipe->target)) &&
           copy_register(registers, recipe->target, 0, value);
}

static bool apply(const WeftRule *rule, const WeftRecipe *frame, const WeftMemory *memory,
                  WeftRegisters *registers)
{
    const WeftRegisters callee = *registers;
    unsigned pc = weft_architecture_info(callee.architecture)->pc;
    unsigned sp = weft_architecture_info(callee.architecture)->sp;
    Evaluation evaluation = {.memory = memory, .registers = &callee};
    uint64_t value;
    if (!follow(&evaluation, frame, &value))
        return false;
    evaluation.frame = value;
    registers->known &= rule->retained;
    weft_registers_set(registers, sp, evaluation.frame);
    for (uint32_t i = 0; i < rule->recipe_count; i++)
        if (follow(&evaluation, &rule->recipes[i], &value))
            weft_registers_set(registers, rule->recipes[i].target, value);
    if (!weft_registers_has(registers, pc))
        return false;
    registers->values[pc] &= ~weft_architecture_info(callee.architecture)->non_address_bits;
    /* A signal handler may run on a stack of its own; any other caller's lies above. */
    return rule->kind == WEFT_RULE_SIGNAL || registers->values[sp] > callee.values[sp] ||
           (registers->values[sp] == callee.values[sp] &&
            registers->values[pc] != callee.values[pc]);
}

bool weft_rule_apply(const WeftRule *rule, const WeftMemory *memory, WeftRegisters *registers)
{
    return apply(rule, &rule->frame, memory, registers);
}

bool weft_rule_reads_below_stack(const WeftRule *rule, WeftArchitecture architecture)
{
    const Dwarf_Op *ops = rule->frame.expression;
    return rule->kind == WEFT_RULE_CALL && rule->frame.kind == WEFT_RECIPE_VALUE &&
           rule->frame.expression_length == 3 &&
           ops[0].atom == DW_OP_breg0 + weft_architecture_info(architecture)->sp &&
           (int64_t)ops[0].number < 0 && ops[1].atom == DW_OP_deref;
}

bool weft_rule_apply_with_word(const WeftRule *rule, uint64_t word, const WeftMemory *memory,
                               WeftRegisters *registers)
{
    const Dwarf_Op ops[] = {{.atom = DW_OP_constu, .number = word}, rule->frame.expression[2]};
    const WeftRecipe frame = {ops, .expression_length = G_N_ELEMENTS(ops),
                              .kind = WEFT_RECIPE_VALUE};
    return apply(rule, &frame, memory, registers);
}
