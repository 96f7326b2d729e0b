#include "symbols/unwind/walk.h"

#include "symbols/python/stacks.h"
#include "symbols/unwind/calls.h"
#include "symbols/unwind/generated.h"

/* Until a new thread has tested the result of its clone call, a few bytes further on, it runs the
 * creator's code on a stack of its own. */
#define CLONE_TEST_BYTES 9
/* The largest frame that is searched for a saved stack pointer. SHA-512's has up to 3.4 KiB. */
#define MAX_MOVING_FRAME_BYTES 4096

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

/* Checks a caller that no table vouches for. */
static bool can_have_called(WeftCodeSite *caller, WeftCodeSite *callee, WeftDecoder *decoder,
                            WeftArchitecture architecture)
{
    if (weft_generated_holds(caller, decoder))
        return true;
    WeftCallKind kind = weft_call_kind(caller, decoder);
    if (!weft_generated_holds(callee, decoder) || weft_python_is_trampoline(callee))
        return kind != WEFT_CALL_NONE;
    return kind == WEFT_CALL_INDIRECT &&
           weft_architecture_info(architecture)->frame_pointer_gives_sp;
}

typedef struct {
    WeftProcesses *processes;
    WeftAddressSpace *space;
    WeftDecoder *decoder;
    WeftRegisters registers;
    WeftMemory memory;
} Walker;

/* OpenSSL's hashes move the stack pointer as they go, and keep the original just below it. They
 * also have it further up: it is the first word there that points to a return address. */
static bool leave_moving_frame(Walker *walker, const WeftRule *rule)
{
    const WeftArchitectureInfo *info = weft_architecture_info(walker->registers.architecture);
    const uint64_t sp = walker->registers.values[info->sp], end = sp + MAX_MOVING_FRAME_BYTES;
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
    return frame->site && (!needs_check || can_have_called(frame->site, callee, walker->decoder,
                                                           registers->architecture));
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
    const uint64_t *sp = &walker.registers.values[weft_architecture_info(architecture)->sp];
    walker.memory = (WeftMemory){*sp, snapshot->stack, snapshot->stack_size};

    uint64_t pc = walker.registers.values[weft_architecture_info(architecture)->pc];
    WeftWalkedFrame frame = {weft_processes_user_site(processes, walker.space, pc), false};
    if (!frame.site)
        frame.site = weft_processes_unmapped_site(processes, pc);
    walk->count = 0;
    walk->is_whole = is_new_thread(frame.site, &walker.registers);
    if (snapshot->python && !walk->registers)
        walk->registers = g_new(WeftRegisters, WEFT_MAX_FRAMES);
    do {
        if (snapshot->python)
            walk->registers[walk->count] = walker.registers;
        frame.site = weft_generated_find_interpreted(walker.space, frame.site, &walker.memory,
                                                     &walker.registers);
        walk->frames[walk->count++] = frame;
        walk->stack_end = *sp;
    } while (!walk->is_whole && walk->count < WEFT_MAX_FRAMES &&
             step(&walker, &frame, &walk->is_whole));
}
