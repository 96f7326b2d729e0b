#include "symbols/python/stacks.h"

#include "symbols/python/join.h"

/* From this version on, each waiter sleeps on a semaphore on its own stack, and the word before
 * that is the address of what it waits for. */
#define FIRST_PARKING_VERSION 13

#define WORD sizeof(uint64_t)
/* The return address, and the caller's frame pointer or a word of padding. */
#define TRAMPOLINE_FRAME_SIZE (2 * WORD)

/* The part of the stack's copy that belongs to a frame; empty if that is not known. */
static WeftMemory find_memory(const WeftSnapshot *snapshot, const WeftWalk *walk, size_t index)
{
    const unsigned sp = weft_architecture_info(snapshot->registers->architecture)->sp;
    const uint64_t start = walk->registers[index].values[sp];
    const uint64_t end = index + 1 < walk->count ? walk->registers[index + 1].values[sp] : start;
    const uint64_t skipped = start - snapshot->registers->values[sp];
    if (end <= start || skipped >= snapshot->stack_size)
        return (WeftMemory){0};
    return (WeftMemory){start, snapshot->stack + skipped,
                        MIN(end - start, snapshot->stack_size - skipped)};
}

/* Which extension a function calls may depend on its caller, which must then not be guessed. */
static bool calls_extension(const WeftWalk *walk, size_t index)
{
    const WeftBinary *interpreter = walk->frames[index].site->binary;
    for (size_t i = index; i-- > 0;) {
        const WeftBinary *binary = walk->frames[i].site->binary;
        if (binary != interpreter)
            return !strstr(binary->request.path, "/libc.so") &&
                   !strstr(binary->request.path, "/ld-");
    }
    return false;
}

uint32_t weft_python_push_frames(WeftEmitter *emitter, const WeftSnapshot *snapshot,
                                 const WeftWalk *walk, size_t index, uint32_t stack)
{
    const WeftPythonCFrame c_frame = {
        walk->frames[index].site->name, &walk->registers[index], find_memory(snapshot, walk, index),
        .may_borrow = snapshot->moment.is_sample && !calls_extension(walk, index)};
    g_autoptr(GArray) frames = weft_python_join(snapshot->python, &snapshot->moment, &c_frame);
    for (guint i = frames ? frames->len : 0; i-- > 0;) {
        const WeftPythonFrame *frame = &g_array_index(frames, WeftPythonFrame, i);
        const WeftPythonCode *code = frame->code;
        const WeftScriptLine line =
            code ? (WeftScriptLine){code->file, code->name, code->first_line, frame->line}
                 : (WeftScriptLine){.file = "[python]", .function = "[unknown Python frames]"};
        stack = weft_emitter_push_script(emitter, stack, &line);
    }
    return stack;
}

uint64_t weft_python_find_lock(const WeftSnapshot *snapshot, const WeftWalk *walk,
                               const WeftBlockRecord *block)
{
    if (snapshot->python->memory.layout.minor_version < FIRST_PARKING_VERSION)
        return 0;
    const uint64_t futex = block->futex_address
                               ? block->futex_address
                               : weft_registers_syscall_argument(snapshot->registers, 0);
    for (size_t i = 0; i < walk->count; i++) {
        const WeftMemory memory = find_memory(snapshot, walk, i);
        uint64_t address;
        if (weft_memory_read(&memory, futex - WORD, &address))
            return weft_python_is_likely_path(walk->frames[i].site->binary->request.path) ? address
                                                                                          : 0;
    }
    return 0;
}

bool weft_python_is_trampoline(const WeftCodeSite *site)
{
    return (site->binary->flags & WEFT_MODULE_JIT) && g_str_has_prefix(site->name, "py::");
}

/* Only some builds make it keep a frame pointer. It is left only from its call, where it spends all
 * but a few cycles. */
bool weft_python_leave_trampoline(const WeftWalkedFrame *frame, const WeftMemory *memory,
                                  WeftRegisters *registers)
{
    const WeftArchitectureInfo *info = weft_architecture_info(registers->architecture);
    const uint64_t sp = registers->values[info->sp];
    uint64_t saved, pc;
    if (!frame->is_caller || !weft_memory_read(memory, sp, &saved) ||
        !weft_memory_read(memory, sp + WORD, &pc))
        return false;
    if (weft_registers_has(registers, info->fp) && registers->values[info->fp] == sp)
        weft_registers_set(registers, info->fp, saved);
    weft_registers_set(registers, info->pc, pc & ~info->non_address_bits);
    weft_registers_set(registers, info->sp, sp + TRAMPOLINE_FRAME_SIZE);
    return true;
}
