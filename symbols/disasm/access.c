#include "symbols/disasm/access.h"

#include "symbols/disasm/loops.h"

/* A function is decoded once it has had a sample for every so many of its bytes. That holds the
 * cost near 40 µs a sample in a large program whose time is spread thinly. */
#define DECODED_BYTES_PER_SAMPLE 256
/* The interrupt comes when the slow instruction retires, with a few more that retire beside it. */
#define MAX_SKID_INSTRUCTIONS 8
#define MAX_CANDIDATES 3
/* Bytes below the stack pointer that a leaf function may use. */
#define RED_ZONE_BYTES 128

typedef struct {
    uint64_t start;
    uint64_t sample_count;
    GArray *instructions; /* NULL until it is worth decoding */
    GArray *jumps;        /* Jump, by target and then by place */
} Body;

typedef struct {
    uint64_t target;
    const WeftInstruction *instruction;
} Jump;

typedef struct {
    const WeftInstruction *instruction;
    uint32_t flags;
    uint64_t overwritten; /* the registers written after it, before the sample */
    bool has_run;
} Candidate;

struct WeftAccessPlan {
    uint32_t loop;
    uint32_t candidate_count;
    Candidate candidates[MAX_CANDIDATES]; /* the likeliest first */
};

static void destroy_body(gpointer data)
{
    Body *body = data;
    g_clear_pointer(&body->instructions, g_array_unref);
    g_clear_pointer(&body->jumps, g_array_unref);
    g_free(body);
}

static GArray *list_jumps(const GArray *instructions)
{
    GArray *jumps = g_array_new(FALSE, FALSE, sizeof(Jump));
    for (guint i = 0; i < instructions->len; i++) {
        const WeftInstruction *instruction = &g_array_index(instructions, WeftInstruction, i);
        if (instruction->target && !weft_instruction_is_opaque(instruction))
            g_array_append_val(jumps, ((Jump){instruction->target, instruction}));
    }
    weft_address_ranges_sort(jumps);
    return jumps;
}

/* The address of the atomic instruction that the function at `start` stands for; or 0. */
static uint64_t find_atomic_in_helper(WeftBinary *binary, uint64_t start)
{
    const WeftArchitectureInfo *info = weft_architecture_info(weft_binary_architecture(binary));
    const uint8_t *code =
        info->atomic_in_helper ? weft_binary_code(binary, start, WEFT_ATOMIC_HELPER_BYTES) : NULL;
    const size_t offset = code ? info->atomic_in_helper(code) : 0;
    return offset ? start + offset : 0;
}

/* A helper works on the registers that it is called with, so its atomic can replace the call. */
static GArray *decode_with_atomics(WeftBinary *binary, WeftDecoder *decoder, WeftAddressRange span)
{
    GArray *instructions = weft_decoder_decode_all(
        decoder, weft_binary_code(binary, span.start, span.end - span.start), span);
    for (guint i = 0; i < instructions->len; i++) {
        WeftInstruction *call = &g_array_index(instructions, WeftInstruction, i), atomic;
        const uint64_t address = call->operation == WEFT_OPERATION_CALL && call->target
                                     ? find_atomic_in_helper(binary, call->target)
                                     : 0;
        const size_t size = call->span.end - call->span.start;
        if (address &&
            weft_decoder_decode(decoder, weft_binary_code(binary, address, size), size,
                                call->span.start, &atomic) &&
            (atomic.memory.flags & WEFT_ACCESS_ATOMIC))
            *call = atomic;
    }
    return instructions;
}

static const Body *decode_when_hot(const WeftCodeSite *site, WeftDecoder *decoder)
{
    WeftBinary *binary = site->binary;
    WeftAddressRange span = site->extent.span;
    if (!binary->bodies)
        binary->bodies = g_hash_table_new_full(weft_hash_uint64, g_int64_equal, destroy_body, NULL);
    Body *body = g_hash_table_lookup(binary->bodies, &span.start);
    if (!body) {
        body = g_new0(Body, 1);
        body->start = span.start;
        g_hash_table_add(binary->bodies, body);
    }
    uint64_t size = span.end - span.start;
    if (!body->instructions && ++body->sample_count >= size / DECODED_BYTES_PER_SAMPLE)
        body->instructions = decode_with_atomics(binary, decoder, span);
    if (body->instructions && !body->jumps)
        body->jumps = list_jumps(body->instructions);
    return body->instructions ? body : NULL;
}

/* The instruction that most likely ran before the one at `index`, or NULL. At the head of a loop
 * that is the branch that closes the loop; where other paths join, it cannot be told. */
static const WeftInstruction *find_predecessor(const Body *body, const WeftInstruction *instruction)
{
    const WeftInstruction *all = (const WeftInstruction *)body->instructions->data;
    const WeftInstruction *found = NULL;
    size_t count = 0;
    if (instruction > all && weft_instruction_falls_through(instruction - 1)) {
        found = instruction - 1;
        count++;
    }
    const uint64_t start = instruction->span.start;
    for (guint i = weft_address_ranges_count_up_to(body->jumps, start - 1);
         i < body->jumps->len && g_array_index(body->jumps, Jump, i).target == start; i++) {
        const WeftInstruction *other = g_array_index(body->jumps, Jump, i).instruction;
        if (other >= instruction)
            return other;
        found = other;
        count++;
    }
    return count == 1 ? found : NULL;
}

static bool may_be_shared(const WeftInstruction *instruction, uint64_t stack_bases)
{
    const WeftMemoryOperand *memory = &instruction->memory;
    return memory->flags && memory->base != WEFT_BASE_THREAD &&
           !(WEFT_BIT(memory->base) & stack_bases) && !weft_instruction_is_opaque(instruction) &&
           weft_instruction_falls_through(instruction);
}

/* Of `counter += n` in three instructions, the load is the one that waits for the line. */
static uint32_t flags_with_write_back(GArray *body, const WeftInstruction *access)
{
    const WeftInstruction *end = (const WeftInstruction *)body->data + body->len;
    uint64_t address_registers = weft_memory_operand_registers(&access->memory);
    for (const WeftInstruction *next = access; next < end && next - access <= MAX_SKID_INSTRUCTIONS;
         next++) {
        if ((next->memory.flags & WEFT_ACCESS_STORE) &&
            weft_memory_operand_equal(&next->memory, &access->memory))
            return access->memory.flags | next->memory.flags;
        if ((next->writes & address_registers) || next->target ||
            weft_instruction_is_opaque(next) || !weft_instruction_falls_through(next))
            break;
    }
    return access->memory.flags;
}

static void add_candidate(WeftAccessPlan *plan, GArray *body, Candidate candidate)
{
    candidate.flags = flags_with_write_back(body, candidate.instruction);
    if (plan->candidate_count < MAX_CANDIDATES)
        plan->candidates[plan->candidate_count++] = candidate;
}

static WeftAccessPlan *make_plan(const Body *whole, const WeftInstruction *landed,
                                 uint64_t stack_bases)
{
    GArray *body = whole->instructions;
    WeftAccessPlan *plan = g_new0(WeftAccessPlan, 1);
    plan->loop =
        weft_loop_classify(body, (guint)(landed - (WeftInstruction *)body->data), stack_bases);
    uint64_t overwritten = 0;
    const WeftInstruction *earlier = landed;
    for (int i = 0; i < MAX_SKID_INSTRUCTIONS; i++) {
        earlier = find_predecessor(whole, earlier);
        if (!earlier || weft_instruction_is_opaque(earlier))
            break;
        if (may_be_shared(earlier, stack_bases))
            add_candidate(plan, body, (Candidate){earlier, 0, overwritten, true});
        overwritten |= earlier->writes;
    }
    /* A load that another core's write has made the CPU repeat is sampled before it runs. */
    if (may_be_shared(landed, stack_bases))
        add_candidate(plan, body, (Candidate){landed, 0, 0, false});
    return plan;
}

static const WeftAccessPlan *find_plan(WeftCodeSite *site, WeftDecoder *decoder,
                                       WeftArchitecture architecture)
{
    if (site->access || site->extent.span.end <= site->offset ||
        weft_binary_architecture(site->binary) != architecture)
        return site->access;
    const Body *body = decode_when_hot(site, decoder);
    const WeftInstruction *landed =
        body ? weft_address_ranges_find(body->instructions, site->offset) : NULL;
    if (!landed || landed->span.start != site->offset)
        return NULL;
    uint64_t stack_bases = WEFT_BIT(weft_architecture_info(architecture)->sp);
    const WeftRule *rule = weft_code_site_rule(site, decoder, false);
    if (rule->kind == WEFT_RULE_CALL && rule->frame.kind == WEFT_RECIPE_REGISTER &&
        rule->frame.source < WEFT_REGISTER_COUNT)
        stack_bases |= WEFT_BIT(rule->frame.source);
    site->access = make_plan(body, landed, stack_bases);
    return site->access;
}

static uint64_t find_address(const Candidate *candidate, const WeftRegisters *registers,
                             uint64_t bias)
{
    const WeftMemoryOperand *memory = &candidate->instruction->memory;
    uint64_t lost =
        candidate->overwritten | (candidate->has_run ? candidate->instruction->writes : 0);
    if (weft_memory_operand_registers(memory) & (lost | ~registers->known))
        return 0;
    uint64_t address = (uint64_t)memory->displacement;
    if (memory->base == WEFT_BASE_MODULE)
        address += bias;
    else if (memory->base != WEFT_BASE_NONE)
        address += registers->values[memory->base];
    if (memory->index < WEFT_REGISTER_COUNT)
        address += registers->values[memory->index] * memory->scale;
    return address;
}

/* Taking a free spin lock runs the first trip of a wait loop, and is no wait. */
static bool took_lock(const Candidate *candidate, const WeftRegisters *registers)
{
    const WeftInstruction *atomic = candidate->instruction;
    if (!candidate->has_run || !(atomic->memory.flags & WEFT_ACCESS_ATOMIC))
        return false;
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    if (info->flags && atomic->operation != WEFT_OPERATION_EXCHANGE) {
        uint64_t flags = registers->values[info->flags];
        return weft_registers_has(registers, info->flags) &&
               !(candidate->overwritten & WEFT_BIT(WEFT_OPERAND_FLAGS)) &&
               (atomic->operation == WEFT_OPERATION_TEST_AND_SET ? !(flags & info->carry_flag)
                                                                 : flags & info->zero_flag);
    }
    uint64_t mask = atomic->memory.size < 8 ? WEFT_BIT(8 * atomic->memory.size) - 1 : UINT64_MAX;
    return weft_registers_has(registers, atomic->result) &&
           !(candidate->overwritten & WEFT_BIT(atomic->result)) &&
           (registers->values[atomic->result] & mask) == 0;
}

bool weft_access_leave_helper(const WeftCodeSite *landed, WeftRegisters *registers)
{
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    const uint64_t atomic = info->atomic_in_helper && landed->extent.span.end > landed->offset
                                ? find_atomic_in_helper(landed->binary, landed->extent.span.start)
                                : 0;
    if (!atomic || !weft_registers_has(registers, info->link))
        return false;
    registers->values[info->pc] = registers->values[info->link];
    /* The old value is in register 0 after the atomic, and after the fallback's move and load.
     * Until then, an attempt to take a lock has not failed. */
    const uint64_t step = info->call_sizes[0];
    if (landed->offset != atomic + step && landed->offset < atomic + 4 * step)
        registers->values[0] = 0;
    return true;
}

WeftAccess weft_access_find(WeftCodeSite **landed, WeftDecoder *decoder,
                            const WeftRegisters *registers, uint64_t stack_end)
{
    WeftCodeSite *site = *landed;
    const WeftAccessPlan *plan = find_plan(site, decoder, registers->architecture);
    if (!plan)
        return (WeftAccess){0};
    uint32_t loop = plan->loop;
    if (loop == WEFT_ACCESS_WAIT_LOOP && plan->candidate_count > 0 &&
        took_lock(&plan->candidates[0], registers))
        loop = 0;
    uint64_t pc = registers->values[weft_architecture_info(registers->architecture)->pc];
    uint64_t sp = registers->values[weft_architecture_info(registers->architecture)->sp];
    for (uint32_t i = 0; i < plan->candidate_count; i++) {
        const Candidate *candidate = &plan->candidates[i];
        uint64_t address = find_address(candidate, registers, pc - site->offset);
        if (address >= sp - RED_ZONE_BYTES && address < stack_end)
            continue;
        const WeftInstruction *instruction = candidate->instruction;
        if (candidate->has_run && (candidate->flags & WEFT_ACCESS_ATOMIC))
            *landed = weft_code_site_find(site->binary, instruction->span.start);
        return (WeftAccess){loop | candidate->flags, instruction->memory.size, address};
    }
    return (WeftAccess){.flags = loop};
}
