#include "symbols/unwind/rule.h"

#include "symbols/go/stacks.h"

#include <dwarf.h>
#include <stdlib.h>

/* Where threads and coroutines start, though their tables do not say so. */
static const char *const outermost_functions[] = {
    "__start_context", "__startcontext",      "runtime.goexit",      "runtime.goexit.abi0",
    "runtime.mstart",  "runtime.mstart.abi0", "runtime.rt0_go.abi0", NULL,
};

/* The dynamic linker's entry code, which has no table, is shorter than this many bytes. */
#define MAX_ENTRY_BYTES 256

/* musl's and the arm64 vDSO's have no unwinding table. */
static bool find_signal_return(WeftRule *rule, WeftBinary *binary, uint64_t address)
{
    const WeftArchitectureInfo *info = weft_architecture_info(weft_binary_architecture(binary));
    const uint8_t *code = weft_binary_code(binary, address, info->signal_return.size);
    if (!code || memcmp(code, info->signal_return.bytes, info->signal_return.size) != 0)
        return false;
    rule->kind = WEFT_RULE_SIGNAL;
    rule->frame = (WeftRecipe){.kind = WEFT_RECIPE_REGISTER, .source = info->sp};
    for (uint8_t slot = 0; slot < info->signal_order.count; slot++)
        rule->recipes[rule->recipe_count++] = (WeftRecipe){
            .kind = WEFT_RECIPE_LOAD,
            .offset = info->signal_context_offset + 8 * slot,
            .target = info->signal_order.numbers ? info->signal_order.numbers[slot] : slot,
        };
    return true;
}

/* libdw gives every rule as an expression. The usual ones become plain recipes; the others keep
 * pointing into libdw's cache, which lasts as long as the binary. */
static bool reduce(const Dwarf_Op *ops, size_t count, bool is_cached, WeftRecipe *recipe)
{
    bool is_frame_relative = ops[0].atom == DW_OP_call_frame_cfa;
    if (is_frame_relative && (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
        recipe->kind = WEFT_RECIPE_LOAD;
        recipe->offset = count == 2 ? (int32_t)ops[1].number : 0;
        return true;
    }
    if (count == 1 && (ops[0].atom == DW_OP_regx || ops[0].atom == DW_OP_bregx)) {
        recipe->kind = WEFT_RECIPE_REGISTER;
        recipe->source = (uint8_t)MIN(ops[0].number, UINT8_MAX);
        recipe->offset = ops[0].atom == DW_OP_bregx ? (int32_t)ops[0].number2 : 0;
        return true;
    }
    if (!is_cached || count > UINT8_MAX)
        return false;
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    recipe->kind = is_value ? WEFT_RECIPE_VALUE : WEFT_RECIPE_LOAD_AT;
    recipe->expression = ops;
    recipe->expression_length = (uint8_t)(count - is_value);
    return true;
}

typedef enum {
    COLUMN_UNDEFINED,
    COLUMN_SAME,
    COLUMN_RECIPE,
    COLUMN_UNUSABLE
} Column;

static Column add_column(WeftRule *rule, Dwarf_Frame *row, int column, unsigned target)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(row, column, storage, &ops, &count) != 0)
        return COLUMN_UNUSABLE;
    if (count == 0)
        return ops ? COLUMN_UNDEFINED : COLUMN_SAME;
    WeftRecipe recipe = {.target = (uint8_t)target};
    if (!reduce(ops, count, ops != storage, &recipe))
        return COLUMN_UNUSABLE;
    rule->recipes[rule->recipe_count++] = recipe;
    return COLUMN_RECIPE;
}

static void read_row(WeftRule *rule, Dwarf_Frame *row, WeftArchitecture architecture)
{
    bool is_signal = false;
    int return_column = dwarf_frame_info(row, NULL, NULL, &is_signal);
    unsigned pc = weft_architecture_info(architecture)->pc;
    Column returned = add_column(rule, row, return_column, pc);
    if (returned == COLUMN_UNDEFINED)
        rule->kind = WEFT_RULE_OUTERMOST;
    if (returned == COLUMN_SAME && return_column < (int)pc)
        rule->recipes[rule->recipe_count++] = (WeftRecipe){
            .kind = WEFT_RECIPE_REGISTER, .source = (uint8_t)return_column, .target = (uint8_t)pc};
    Dwarf_Op *ops;
    size_t count;
    if (rule->recipe_count == 0 || dwarf_frame_cfa(row, &ops, &count) != 0 || count == 0 ||
        !reduce(ops, count, true, &rule->frame))
        return;
    if (rule->frame.kind == WEFT_RECIPE_LOAD_AT)
        rule->frame.kind = WEFT_RECIPE_VALUE;

    uint64_t preserved = weft_architecture_info(architecture)->preserved;
    for (unsigned number = 0; number < pc; number++) {
        if (!is_signal && !(preserved & WEFT_BIT(number)) &&
            number != weft_architecture_info(architecture)->sp)
            continue;
        /* libdw's defaults leave rbx undefined, though the ABI preserves it. */
        Column column = add_column(rule, row, (int)number, number);
        if (column == COLUMN_SAME || column == COLUMN_UNDEFINED)
            rule->retained |= WEFT_BIT(number) & preserved;
    }
    rule->kind = is_signal ? WEFT_RULE_SIGNAL : WEFT_RULE_CALL;
}

static bool is_entry_code(WeftBinary *binary, uint64_t address)
{
    uint64_t entry = weft_binary_file(binary)->entry;
    GArray *described = weft_binary_cfi_ranges(binary);
    return entry && address - entry < MAX_ENTRY_BYTES &&
           !weft_address_ranges_find(described, entry) &&
           weft_address_ranges_count_up_to(described, address) ==
               weft_address_ranges_count_up_to(described, entry);
}

static bool is_outermost_function(WeftBinary *binary, uint64_t address)
{
    const WeftSymbol *symbol = weft_binary_symbol(binary, WEFT_SYMBOLS_CODE, address);
    return symbol && g_strv_contains(outermost_functions, symbol->name);
}

static void fill(WeftRule *rule, WeftBinary *binary, WeftDecoder *decoder, uint64_t address,
                 bool is_return_address)
{
    uint64_t next = address + is_return_address;
    if (weft_binary_architecture(binary) == WEFT_ARCHITECTURE_OTHER ||
        find_signal_return(rule, binary, next) || weft_go_find_rule(rule, binary, address))
        return;
    /* These return addresses are planted at a function's start, not left by a call. */
    if (is_outermost_function(binary, next)) {
        rule->kind = WEFT_RULE_OUTERMOST;
        return;
    }
    Dwarf_Frame *row = weft_binary_cfi_row(binary, address);
    if (row)
        read_row(rule, row, weft_binary_architecture(binary));
    else if (is_entry_code(binary, address))
        rule->kind = WEFT_RULE_OUTERMOST;
    else
        weft_rule_infer(rule, binary, decoder, next);
    free(row);
}

WeftRule *weft_rule_find(WeftBinary *binary, WeftDecoder *decoder, uint64_t address,
                         bool is_return_address)
{
    WeftRule *rule = g_malloc0(sizeof *rule + WEFT_REGISTER_COUNT * sizeof(WeftRecipe));
    fill(rule, binary, decoder, address, is_return_address);
    return g_realloc(rule, sizeof *rule + rule->recipe_count * sizeof(WeftRecipe));
}
