#include "symbols/unwind/walk.h"

#include "symbols/python/stacks.h"
#include "symbols/unwind/calls.h"
#include "symbols/unwind/generated.h"

/* Until a new thread has tested the result of its clone call, a few bytes further on, it runs the
 * creator's code on a stack of its own. */
#define CLONE_TEST_BYTES 9
/* The largest frame that is searched for a saved register. SHA-512's has up to 3.4 KiB. */
#define MAX_SEARCHED_FRAME_BYTES 4096

static bool is_new_thread(const WeftCodeSite *site, const WeftRegisters *registers)
{
    /* The result is in register 0 everywhere. fork() passes no stack in the second argument. */
    if (!weft_registers_has(registers, 0) || registers->values[0] != 0 ||
        weft_registers_syscall_argument(registers, 1) == 0)
        return false;
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    for (size_t i = 0; i < G_N_ELEMENTS(info->clone_calls) && info->clone_calls[i].bytes; i++) {
        const WeftMachineCode call = info->clone_calls[i];
        size_t size = call.size + CLONE_TEST_BYTES;
        const uint8_t *code = weft_binary_code(site->binary, site->offset - size, size);
        if (code && memmem(code, size, call.bytes, call.size))
            return true;
    }
    return false;
}

typedef struct {
    WeftProcesses *processes;
    WeftAddressSpace *space;
    WeftDecoder *decoder;
    WeftRegisters registers;
    WeftMemory memory;
} Walker;

/* Generated code gives its caller's frame pointer. On arm64 that does not lie at a fixed distance
 * from the stack pointer, but the caller's rule says where in the frame it is saved. */
static bool find_stack_pointer(Walker *walker, WeftCodeSite *caller)
{
    const WeftArchitectureInfo *info = weft_architecture_info(walker->registers.architecture);
    if (info->frame_pointer_gives_sp)
        return true;
    const WeftRule *rule = weft_code_site_rule(caller, walker->decoder, true);
    if (rule->kind != WEFT_RULE_CALL || rule->frame.kind != WEFT_RECIPE_REGISTER)
        return false;
    uint64_t *values = walker->registers.values;
    for (uint32_t i = 0; rule->frame.source == info->sp && i < rule->recipe_count; i++) {
        const WeftRecipe *saved = &rule->recipes[i];
        const uint64_t sp =
            values[info->fp] - (uint64_t)((int64_t)saved->offset + rule->frame.offset);
        if (saved->target == info->fp && saved->kind == WEFT_RECIPE_LOAD &&
            sp >= values[info->sp]) {
            values[info->sp] = sp;
            return true;
        }
    }
    return rule->frame.source == info->fp;
}

/* Checks a caller that no table vouches for. */
static bool can_have_called(Walker *walker, WeftCodeSite *caller, WeftCodeSite *callee)
{
    if (weft_generated_holds(caller, walker->decoder))
        return true;
    WeftCallKind kind = weft_call_kind(caller, walker->decoder);
    if (!weft_generated_holds(callee, walker->decoder) || weft_python_is_trampoline(callee))
        return kind != WEFT_CALL_NONE;
    return kind == WEFT_CALL_INDIRECT && find_stack_pointer(walker, caller);
}

/* OpenSSL's hashes move the stack pointer as they go, and keep the original just below it. They
 * also have it further up: it is the first word there that points to a return address. */
static bool leave_moving_frame(Walker *walker, const WeftRule *rule)
{
    const WeftArchitectureInfo *info = weft_architecture_info(walker->registers.architecture);
    const uint64_t sp = walker->registers.values[info->sp], end = sp + MAX_SEARCHED_FRAME_BYTES;
    for (uint64_t at = sp, word; at < end && weft_memory_read(&walker->memory, at, &word);
         at += sizeof word) {
        WeftRegisters caller = walker->registers;
        if (word <= at || word >= end ||
            !weft_rule_apply_with_word(rule, word, &walker->memory, &caller))
            continue;
        WeftCodeSite *site =
            weft_processes_user_site(walker->processes, walker->space, caller.values[info->pc] - 1);
        if (site && weft_call_kind(site, walker->decoder) != WEFT_CALL_NONE) {
            walker->registers = caller;
            return true;
        }
    }
    return false;
}

static bool apply_rule(Walker *walker, const WeftRule *rule)
{
    return weft_rule_apply(rule, &walker->memory, &walker->registers) ||
           (weft_rule_reads_below_stack(rule, walker->registers.architecture) &&
            leave_moving_frame(walker, rule));
}

/* Moves `frame` to its caller. If there is none to be found, says whether there is none. */
static bool step(Walker *walker, WeftWalkedFrame *frame, bool *is_outermost)
{
    WeftRegisters *registers = &walker->registers;
    WeftCodeSite *callee = frame->site;
    bool needs_check = true;
    if (weft_python_is_trampoline(callee)) {
        if (!weft_python_leave_trampoline(frame, &walker->memory, registers))
            return false;
        frame->is_caller = true;
    } else if (weft_generated_holds(callee, walker->decoder)) {
        if (!weft_generated_step(walker->space, callee, &walker->memory, registers))
            return false;
        frame->is_caller = true;
    } else {
        const WeftRule *rule = weft_code_site_rule(frame->site, walker->decoder, frame->is_caller);
        *is_outermost = rule->kind == WEFT_RULE_OUTERMOST;
        if (*is_outermost || rule->kind == WEFT_RULE_UNKNOWN ||
            weft_binary_architecture(callee->binary) != registers->architecture ||
            !apply_rule(walker, rule))
            return false;
        frame->is_caller = rule->kind == WEFT_RULE_CALL;
        needs_check = rule->is_inferred;
    }
    uint64_t pc = registers->values[weft_architecture_info(registers->architecture)->pc];
    frame->site = weft_processes_user_site(walker->processes, walker->space, pc - frame->is_caller);
    /* A signal handler returns to the very start of a function that never called it. */
    if (frame->site && frame->is_caller && !weft_generated_holds(frame->site, walker->decoder) &&
        weft_code_site_rule(frame->site, walker->decoder, true)->kind == WEFT_RULE_SIGNAL)
        *frame = (WeftWalkedFrame){weft_processes_user_site(walker->processes, walker->space, pc),
                                   false};
    return frame->site && (!needs_check || can_have_called(walker, frame->site, callee));
}

static bool returns_by_lost_link(Walker *walker, WeftCodeSite *site)
{
    const WeftArchitectureInfo *info = weft_architecture_info(walker->registers.architecture);
    if (!info->link || weft_registers_has(&walker->registers, info->link) ||
        weft_generated_holds(site, walker->decoder))
        return false;
    const WeftRule *rule = weft_code_site_rule(site, walker->decoder, false);
    return rule->kind == WEFT_RULE_CALL && rule->recipes[0].kind == WEFT_RECIPE_REGISTER &&
           rule->recipes[0].source == info->link && rule->frame.offset == 0;
}

static void add_frame(WeftWalk *walk, const Walker *walker, WeftWalkedFrame frame)
{
    if (walk->registers)
        walk->registers[walk->count] = walker->registers;
    frame.site = weft_generated_find_interpreted(walker->space, frame.site, &walker->memory,
                                                 &walker->registers);
    walk->frames[walk->count++] = frame;
    walk->stack_end =
        walker->registers.values[weft_architecture_info(walker->registers.architecture)->sp];
}

/* /proc does not give a sleeping thread's link register, which has the return address of a function
 * with no frame, such as syscall(). But that function's caller has saved its own: a word that
 * follows a call to a function that calls the first, and lies where that function would have saved
 * it. If there is one, adds both inner frames and moves `frame` to the third. */
static void pass_lost_link(WeftWalk *walk, Walker *walker, WeftWalkedFrame *frame)
{
    const WeftArchitectureInfo *info = weft_architecture_info(walker->registers.architecture);
    const uint64_t sp = walker->registers.values[info->sp], end = sp + MAX_SEARCHED_FRAME_BYTES;
    for (uint64_t at = sp, word; at < end && weft_memory_read(&walker->memory, at, &word);
         at += sizeof word) {
        word &= ~info->non_address_bits;
        WeftCodeSite *outer = weft_processes_user_site(walker->processes, walker->space, word - 1);
        if (!outer || weft_generated_holds(outer, walker->decoder))
            continue;
        const WeftLostCall lost =
            weft_calls_find_lost(walker->space, walker->decoder, outer, frame->site);
        const WeftRule *rule =
            lost.call ? weft_code_site_rule(lost.call, walker->decoder, true) : NULL;
        if (!rule || rule->kind != WEFT_RULE_CALL)
            continue;
        WeftRegisters caller = walker->registers;
        if (rule->frame.source == info->fp)
            weft_registers_set(&caller, info->fp,
                               sp + lost.frame_size - (uint64_t)rule->frame.offset);
        if (weft_rule_apply(rule, &walker->memory, &caller) && caller.values[info->pc] == word) {
            add_frame(walk, walker, *frame);
            add_frame(walk, walker, (WeftWalkedFrame){lost.shown, lost.shown == lost.call});
            walker->registers = caller;
            *frame = (WeftWalkedFrame){outer, true};
            return;
        }
    }
}

void weft_walk_stack(WeftWalk *walk, WeftProcesses *processes, WeftDecoder *decoder,
                     const WeftSnapshot *snapshot)
{
    Walker walker = {
        .processes = processes,
        .space = weft_processes_space(processes, snapshot->pid),
        .decoder = decoder,
        .registers = *snapshot->registers,
    };
    WeftArchitecture architecture = walker.registers.architecture;
    const uint64_t sp = walker.registers.values[weft_architecture_info(architecture)->sp];
    walker.memory = (WeftMemory){sp, snapshot->stack, snapshot->stack_size};

    uint64_t pc = walker.registers.values[weft_architecture_info(architecture)->pc];
    WeftWalkedFrame frame = {weft_processes_user_site(processes, walker.space, pc), false};
    if (!frame.site)
        frame.site = weft_processes_unmapped_site(processes, pc);
    walk->count = 0;
    walk->is_whole = is_new_thread(frame.site, &walker.registers);
    if (snapshot->python && !walk->registers)
        walk->registers = g_new(WeftRegisters, WEFT_MAX_FRAMES);
    if (returns_by_lost_link(&walker, frame.site))
        pass_lost_link(walk, &walker, &frame);
    do {
        add_frame(walk, &walker, frame);
    } while (!walk->is_whole && walk->count < WEFT_MAX_FRAMES &&
             step(&walker, &frame, &walk->is_whole));
}
