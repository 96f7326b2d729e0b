/* How to get from the registers at one address to those of its caller. */
#pragma once

#include "symbols/disasm/instruction.h"
#include "symbols/elf/binary.h"

typedef enum {
    WEFT_RULE_UNKNOWN,
    WEFT_RULE_OUTERMOST,
    WEFT_RULE_CALL,
    WEFT_RULE_SIGNAL, /* the caller was interrupted, so its address is not a return address */
} WeftRuleKind;

typedef enum {
    WEFT_RECIPE_LOAD,     /* from the frame's address plus `offset` */
    WEFT_RECIPE_REGISTER, /* register `source` plus `offset` */
    WEFT_RECIPE_VALUE,    /* of the expression */
    WEFT_RECIPE_LOAD_AT,  /* from the address that the expression gives */
} WeftRecipeKind;

/* How to work out one value. */
typedef struct {
    const Dwarf_Op *expression;
    int32_t offset;
    uint8_t expression_length;
    uint8_t kind;
    uint8_t source;
    uint8_t target; /* the caller's register */
} WeftRecipe;

typedef struct {
    WeftRuleKind kind;
    bool is_inferred;  /* from the code, so the caller must be checked to have made a call */
    uint64_t retained; /* the registers that still have the caller's values */
    WeftRecipe frame;  /* the frame's address, which is by default the caller's stack pointer */
    uint32_t recipe_count;
    WeftRecipe recipes[];
} WeftRule;

/* The rule at `address`, to be released with g_free(). */
WeftRule *weft_rule_find(WeftBinary *binary, WeftDecoder *decoder, uint64_t address,
                         bool is_return_address);

/* For code with no unwinding table: fills in `rule`, which has room for a recipe per register,
 * by following the code from `address` to its return. Leaves the kind alone if that fails. */
void weft_rule_infer(WeftRule *rule, WeftBinary *binary, WeftDecoder *decoder, uint64_t address);
