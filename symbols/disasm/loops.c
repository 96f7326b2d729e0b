/* Each short cycle through the instruction is judged by its data flow. A cycle waits if going round
 * it changes nothing but a counter, and only a value from memory lets it out. */
#include "symbols/disasm/loops.h"

/* Unoptimised wait loops have about a dozen instructions, and retry loops twice that. */
#define MAX_CYCLE_LENGTH 32
/* Bounds the search in code with many branches. */
#define MAX_VISITS 1024

/* After the registers, a mask has these marks and then one bit for each stack slot. */
enum {
    FROM_MEMORY = WEFT_OPERAND_COUNT,
    FROM_ATOMIC,
    FIRST_SLOT,
    VARIABLE_COUNT = 64,
};

typedef struct {
    GArray *body;
    uint64_t stack_bases;
    const WeftInstruction *path[MAX_CYCLE_LENGTH];
    size_t length;
    unsigned visits;
    uint32_t verdicts;
} Search;

/* What one trip round a cycle does. */
typedef struct {
    uint64_t sources[VARIABLE_COUNT]; /* the values at the start that each variable comes from */
    uint64_t written;
    uint64_t computed;                /* written by more than adding a constant */
    uint64_t addresses;               /* the sources of the addresses */
    uint64_t expected;                /* the sources of what a compare-and-swap expects */
    uint64_t exits[MAX_CYCLE_LENGTH]; /* the sources of each condition */
    size_t exit_count;
    const WeftMemoryOperand *slots[VARIABLE_COUNT - FIRST_SLOT];
    size_t slot_count;
    const WeftInstruction *atomic;
    unsigned atomic_count;
    bool stores;
    bool pauses;
} Trip;

static uint64_t sources_of(const Trip *trip, uint64_t variables)
{
    uint64_t sources = 0;
    for (; variables; variables &= variables - 1)
        sources |= trip->sources[__builtin_ctzll(variables)];
    return sources;
}

/* Unoptimised code keeps its variables on the stack, so slots count as registers. */
static uint64_t slot_of(Trip *trip, const WeftMemoryOperand *memory, uint64_t stack_bases)
{
    if (!(WEFT_BIT(memory->base) & stack_bases) || memory->index != WEFT_BASE_NONE ||
        (memory->flags & WEFT_ACCESS_ATOMIC))
        return 0;
    size_t slot = 0;
    while (slot < trip->slot_count && !weft_memory_operand_equal(trip->slots[slot], memory))
        slot++;
    if (slot == G_N_ELEMENTS(trip->slots))
        return 0;
    trip->slots[slot] = memory;
    trip->slot_count = MAX(trip->slot_count, slot + 1);
    return WEFT_BIT(FIRST_SLOT + slot);
}

static void run(Trip *trip, const WeftInstruction *instruction, uint64_t stack_bases)
{
    const WeftMemoryOperand *memory = &instruction->memory;
    uint64_t slot = memory->flags ? slot_of(trip, memory, stack_bases) : 0;
    uint64_t reads = instruction->reads | (memory->flags & WEFT_ACCESS_LOAD ? slot : 0);
    uint64_t writes = instruction->writes | (memory->flags & WEFT_ACCESS_STORE ? slot : 0);
    /* All vector registers are one variable, so writing one keeps the others. */
    uint64_t sources = sources_of(trip, reads | (writes & WEFT_BIT(WEFT_OPERAND_OTHER)));
    if (memory->flags && !slot) {
        trip->addresses |= sources_of(trip, weft_memory_operand_registers(memory));
        sources |= memory->flags & WEFT_ACCESS_LOAD ? WEFT_BIT(FROM_MEMORY) : 0;
    }
    if (memory->flags & WEFT_ACCESS_ATOMIC) {
        trip->atomic = instruction;
        trip->atomic_count++;
        trip->expected = trip->sources[instruction->result];
        sources = WEFT_BIT(FROM_MEMORY) | WEFT_BIT(FROM_ATOMIC);
    } else if ((memory->flags & WEFT_ACCESS_STORE) && !slot) {
        trip->stores = true;
    }
    if (instruction->operation == WEFT_OPERATION_BRANCH)
        trip->exits[trip->exit_count++] = sources;
    trip->pauses |= instruction->operation == WEFT_OPERATION_PAUSE;
    trip->written |= writes;
    /* Copies to and from a slot are how unoptimised code counts. */
    if (instruction->operation != WEFT_OPERATION_STEP &&
        !(slot && !(writes & reads) && !(writes & WEFT_BIT(WEFT_OPERAND_FLAGS))))
        trip->computed |= writes;
    for (; writes; writes &= writes - 1)
        trip->sources[__builtin_ctzll(writes)] = sources;
}

/* `sources`, with all that they come from in earlier trips. */
static uint64_t trace_back(const Trip *trip, uint64_t sources)
{
    for (uint64_t before = 0; sources != before;) {
        before = sources;
        sources |= sources_of(trip, sources);
    }
    return sources;
}

/* The variables whose new value comes from their old one: the cycle's own progress. */
static uint64_t find_carried(const Trip *trip)
{
    uint64_t carried = 0;
    for (uint64_t rest = trip->written; rest; rest &= rest - 1) {
        int variable = __builtin_ctzll(rest);
        carried |= trace_back(trip, trip->sources[variable]) & WEFT_BIT(variable);
    }
    return carried;
}

static bool is_lock_attempt(const WeftInstruction *atomic)
{
    return atomic->operation == WEFT_OPERATION_EXCHANGE ||
           atomic->operation == WEFT_OPERATION_TEST_AND_SET ||
           atomic->operation == WEFT_OPERATION_COMPARE_SWAP;
}

static uint32_t judge(const Trip *trip)
{
    uint64_t carried = find_carried(trip);
    /* Another thread may write a slot that this one only reads. */
    uint64_t foreign = WEFT_BIT(FROM_MEMORY) | (~UINT64_C(0) << FIRST_SLOT & ~trip->written);
    uint64_t conditions = 0;
    for (size_t i = 0; i < trip->exit_count; i++)
        conditions |= trace_back(trip, trip->exits[i]);
    if ((trace_back(trip, trip->addresses) & carried) || trip->atomic_count > 1 ||
        ((conditions & carried) && !trip->pauses))
        return 0;

    bool tests_atomic = conditions & WEFT_BIT(FROM_ATOMIC);
    if (trip->atomic && trip->atomic->operation == WEFT_OPERATION_COMPARE_SWAP &&
        (trace_back(trip, trip->expected) & WEFT_BIT(FROM_MEMORY)))
        return tests_atomic ? WEFT_ACCESS_RETRY_LOOP : 0;
    if (trip->stores || (carried & trip->computed))
        return 0;
    if (trip->atomic)
        return tests_atomic && (trip->pauses || is_lock_attempt(trip->atomic))
                   ? WEFT_ACCESS_WAIT_LOOP
                   : 0;
    return trip->pauses || (conditions & foreign) ? WEFT_ACCESS_WAIT_LOOP : 0;
}

static uint32_t judge_path(const Search *search)
{
    Trip trip = {0};
    for (size_t variable = 0; variable < VARIABLE_COUNT; variable++)
        trip.sources[variable] = WEFT_BIT(variable);
    for (size_t i = 0; i < search->length; i++)
        run(&trip, search->path[i], search->stack_bases);
    return judge(&trip);
}

static void visit(Search *search, uint64_t address)
{
    const WeftInstruction *instruction = weft_address_ranges_find(search->body, address);
    if (!instruction || instruction->span.start != address ||
        weft_instruction_is_opaque(instruction) || ++search->visits > MAX_VISITS)
        return;
    for (size_t i = 0; i < search->length; i++) {
        if (search->path[i] == instruction) {
            search->verdicts |= i == 0 ? judge_path(search) : 0;
            return;
        }
    }
    if (search->length == MAX_CYCLE_LENGTH)
        return;
    search->path[search->length++] = instruction;
    if (instruction->target)
        visit(search, instruction->target);
    if (weft_instruction_falls_through(instruction))
        visit(search, instruction->span.end);
    search->length--;
}

uint32_t weft_loop_classify(GArray *body, guint index, uint64_t stack_bases)
{
    const WeftInstruction *instruction = &g_array_index(body, WeftInstruction, index);
    Search search = {.body = body, .stack_bases = stack_bases};
    visit(&search, instruction->span.start);
    /* A pause has no other use than to wait, whatever the loop around it looks like. */
    if ((search.verdicts & WEFT_ACCESS_WAIT_LOOP) ||
        (!search.verdicts && index > 0 && instruction[-1].operation == WEFT_OPERATION_PAUSE))
        return WEFT_ACCESS_WAIT_LOOP;
    return search.verdicts;
}
