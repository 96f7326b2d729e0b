/* Some code that every program runs has no unwinding table: the parent's way out of clone(),
 * _init and _fini, the C runtime's start-up helpers, and the PLT of lld and of arm64. Whichever way
 * such code goes on to return, it finds the return address in the same place. */
#include "symbols/unwind/rule.h"

/* Those pieces of code return within far fewer instructions than this. */
#define MAX_INSTRUCTIONS 96
#define LONGEST_INSTRUCTION_BYTES 15
#define WORD_BYTES 8
/* The longest of OpenSSL's unrolled hashes has about 5 KiB. */
#define MAX_BYTES_AFTER_PROLOGUE 8192

typedef struct {
    WeftArchitecture architecture;
    int32_t depth;     /* how far the stack pointer has risen */
    int32_t highest;   /* the slots below this depth have been given up, and may be rewritten */
    uint64_t changed;  /* registers that no longer have their first value */
    uint64_t restored; /* registers that were loaded from `slots` */
    int32_t slots[WEFT_REGISTER_COUNT];
} Progress;

typedef struct {
    WeftRule *rule;
    WeftBinary *binary;
    WeftDecoder *decoder;
    int budget; /* in instructions */
} Search;

static bool decode_at(WeftBinary *binary, WeftDecoder *decoder, uint64_t address,
                      WeftInstruction *instruction)
{
    for (size_t size = LONGEST_INSTRUCTION_BYTES; size > 0; size--) {
        const uint8_t *code = weft_binary_code(binary, address, size);
        if (code)
            return weft_decoder_decode(decoder, code, size, address, instruction);
    }
    return false;
}

static void pop(Progress *progress, unsigned number)
{
    if (number < WEFT_REGISTER_COUNT) {
        progress->changed &= ~WEFT_BIT(number);
        progress->slots[number] = progress->depth;
        /* Otherwise it was also pushed on the way, and has its first value again. */
        if (progress->depth >= progress->highest)
            progress->restored |= WEFT_BIT(number);
    }
    progress->depth += WORD_BYTES;
}

/* Returns false where the stack pointer cannot be followed. */
static bool advance(Progress *progress, const WeftInstruction *instruction)
{
    uint64_t sp = WEFT_BIT(weft_architecture_info(progress->architecture)->sp);
    if (instruction->operation == WEFT_OPERATION_POP) {
        pop(progress, instruction->result);
    } else if (instruction->operation == WEFT_OPERATION_PUSH) {
        progress->depth -= WORD_BYTES;
    } else if (instruction->operation == WEFT_OPERATION_STEP && (instruction->writes & sp)) {
        if (ABS((int64_t)instruction->amount) > INT32_MAX / MAX_INSTRUCTIONS / 2)
            return false;
        progress->depth += instruction->amount;
    } else if (instruction->operation == WEFT_OPERATION_UNKNOWN ||
               instruction->operation == WEFT_OPERATION_TRAP ||
               ((instruction->writes & sp) && instruction->operation != WEFT_OPERATION_CALL)) {
        return false;
    } else {
        progress->changed |= instruction->writes;
    }
    progress->highest = MAX(progress->highest, progress->depth);
    return true;
}

static void conclude(WeftRule *rule, const Progress *progress)
{
    const WeftArchitectureInfo *info = weft_architecture_info(progress->architecture);
    if (progress->depth < progress->highest ||
        (info->link && (progress->changed & WEFT_BIT(info->link))))
        return;
    int32_t size = progress->depth + (info->link ? 0 : WORD_BYTES);
    uint64_t preserved = info->preserved & ~progress->changed;
    rule->kind = WEFT_RULE_CALL;
    rule->is_inferred = true;
    rule->retained = preserved & ~progress->restored;
    rule->frame = (WeftRecipe){
        .kind = WEFT_RECIPE_REGISTER,
        .source = info->sp,
        .offset = size,
    };
    rule->recipes[rule->recipe_count++] =
        !info->link
            ? (WeftRecipe){.kind = WEFT_RECIPE_LOAD, .offset = -WORD_BYTES, .target = info->pc}
            : (WeftRecipe){.kind = WEFT_RECIPE_REGISTER, .source = info->link, .target = info->pc};
    for (unsigned number = 0; number < WEFT_REGISTER_COUNT; number++)
        if (preserved & progress->restored & WEFT_BIT(number))
            rule->recipes[rule->recipe_count++] = (WeftRecipe){
                .kind = WEFT_RECIPE_LOAD,
                .offset = progress->slots[number] - size,
                .target = (uint8_t)number,
            };
}

/* Running on into another function means that a call did not return. */
static bool runs_into_function(WeftBinary *binary, const WeftInstruction *instruction)
{
    if (weft_address_ranges_find(weft_binary_cfi_ranges(binary), instruction->span.end))
        return true;
    WeftFunctionExtent next = weft_binary_extent(binary, instruction->span.end);
    return instruction->operation == WEFT_OPERATION_CALL && next.symbol &&
           next.span.start > instruction->span.start;
}

/* Tries both ways at each branch, until one gives a rule. */
static void follow(Search *search, Progress progress, uint64_t address)
{
    WeftBinary *binary = search->binary;
    WeftInstruction instruction;
    while (search->rule->kind == WEFT_RULE_UNKNOWN && search->budget-- > 0 &&
           decode_at(binary, search->decoder, address, &instruction)) {
        bool is_jump = instruction.operation == WEFT_OPERATION_JUMP;
        bool leaves_stub = is_jump && !instruction.target &&
                           weft_address_ranges_find(weft_binary_linkage(binary)->stubs, address);
        if (instruction.operation == WEFT_OPERATION_RETURN || leaves_stub) {
            conclude(search->rule, &progress);
            return;
        }
        if (!advance(&progress, &instruction) ||
            (is_jump ? !instruction.target : runs_into_function(binary, &instruction)))
            return;
        bool is_branch = instruction.operation == WEFT_OPERATION_BRANCH;
        if (is_branch)
            follow(search, progress, instruction.span.end);
        address = is_jump || is_branch ? instruction.target : instruction.span.end;
    }
}

/* OpenSSL's assembly for arm64 has no table and is too long to follow, but keeps a frame pointer.
 */
static void find_prologue(WeftRule *rule, WeftBinary *binary, uint64_t address)
{
    const WeftArchitectureInfo *info = weft_architecture_info(weft_binary_architecture(binary));
    if (!info->frame_before)
        return;
    GArray *described = weft_binary_cfi_ranges(binary);
    const guint earlier = weft_address_ranges_count_up_to(described, address);
    const uint64_t start =
        earlier ? g_array_index(described, WeftAddressRange, earlier - 1).end : 0;
    const uint64_t length = MIN(address - MIN(start, address), MAX_BYTES_AFTER_PROLOGUE);
    const uint8_t *code = weft_binary_code(binary, address - length, length);
    const int32_t size = code ? info->frame_before(code, length) : 0;
    if (size == 0)
        return;
    rule->kind = WEFT_RULE_CALL;
    rule->is_inferred = true;
    rule->frame = (WeftRecipe){.kind = WEFT_RECIPE_REGISTER, .source = info->fp, .offset = size};
    rule->recipes[rule->recipe_count++] =
        (WeftRecipe){.kind = WEFT_RECIPE_LOAD, .offset = WORD_BYTES - size, .target = info->pc};
    rule->recipes[rule->recipe_count++] =
        (WeftRecipe){.kind = WEFT_RECIPE_LOAD, .offset = -size, .target = info->fp};
}

void weft_rule_infer(WeftRule *rule, WeftBinary *binary, WeftDecoder *decoder, uint64_t address)
{
    find_prologue(rule, binary, address);
    Search search = {rule, binary, decoder, MAX_INSTRUCTIONS};
    follow(&search, (Progress){.architecture = weft_binary_architecture(binary)}, address);
}
