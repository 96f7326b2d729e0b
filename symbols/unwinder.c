#include "symbols/unwinder.h"

#include "symbols/disasm/access.h"
#include "symbols/emitter.h"
#include "symbols/go/stacks.h"
#include "symbols/jit/sites.h"
#include "symbols/names.h"
#include "symbols/python/stacks.h"
#include "symbols/unwind/calls.h"
#include "symbols/unwind/walk.h"

#include <linux/perf_event.h>

/* Inside these the kernel is taking down or replacing the address space, so the registers lead
 * nowhere and the thread has no user stack. */
static const char *const functions_without_user_stack[] = {
    "do_exit", "begin_new_exec", "load_elf_binary", "bprm_execve", NULL,
};

struct WeftUnwinder {
    WeftProcesses processes;
    WeftEmitter emitter;
    WeftDecoder *decoder;
    GStringChunk *data_names;
    WeftWalk walk;
};

typedef struct {
    const uint64_t *addresses;
    size_t count;
} ChainPart;

WeftUnwinder *weft_unwinder_create(WeftArchitecture architecture, const WeftFileSources *sources,
                                   const WeftUnwindSink *sink)
{
    WeftUnwinder *unwinder = g_new(WeftUnwinder, 1);
    weft_processes_init(&unwinder->processes, sources);
    weft_emitter_init(&unwinder->emitter, sink);
    unwinder->decoder = weft_decoder_create(architecture);
    unwinder->data_names = g_string_chunk_new(1024);
    unwinder->walk.registers = NULL;
    return unwinder;
}

void weft_unwinder_destroy(WeftUnwinder *unwinder)
{
    if (!unwinder)
        return;
    g_free(unwinder->walk.registers);
    g_string_chunk_free(unwinder->data_names);
    weft_decoder_destroy(unwinder->decoder);
    weft_emitter_deinit(&unwinder->emitter);
    weft_processes_deinit(&unwinder->processes);
    g_free(unwinder);
}

void weft_unwinder_map(WeftUnwinder *unwinder, int32_t pid, const WeftMapping *mapping)
{
    weft_processes_map(&unwinder->processes, pid, mapping);
}

void weft_unwinder_map_all(WeftUnwinder *unwinder, int32_t pid, const char *maps)
{
    g_autofree char *copy = g_strdup(maps);
    WeftMapping mapping;
    for (char *rest = copy; rest;)
        if (weft_mapping_parse(strsep(&rest, "\n"), &mapping))
            weft_unwinder_map(unwinder, pid, &mapping);
}

void weft_unwinder_fork(WeftUnwinder *unwinder, int32_t parent_pid, int32_t pid)
{
    GHashTable *spaces = unwinder->processes.spaces;
    const WeftAddressSpace *parent = g_hash_table_lookup(spaces, GINT_TO_POINTER(parent_pid));
    if (pid != parent_pid)
        g_hash_table_insert(spaces, GINT_TO_POINTER(pid), weft_address_space_create(pid, parent));
}

void weft_unwinder_forget(WeftUnwinder *unwinder, int32_t pid)
{
    g_hash_table_remove(unwinder->processes.spaces, GINT_TO_POINTER(pid));
}

void weft_unwinder_set_kernel_symbols(WeftUnwinder *unwinder, WeftKernelSymbols *symbols)
{
    weft_kernel_symbols_destroy(unwinder->processes.kernel_symbols);
    unwinder->processes.kernel_symbols = symbols;
}

static ChainPart find_chain_part(const WeftSnapshot *snapshot, uint64_t wanted)
{
    ChainPart part = {0};
    uint64_t context = PERF_CONTEXT_USER;
    for (size_t i = 0; i < snapshot->chain_length; i++) {
        if (snapshot->chain[i] >= (uint64_t)PERF_CONTEXT_MAX) {
            if (part.count > 0)
                break;
            context = snapshot->chain[i];
        } else if (context == wanted && part.count++ == 0) {
            part.addresses = &snapshot->chain[i];
        }
    }
    return part;
}

/* A chain of frame pointers does not show whether it is whole, so it counts as cut only where it
 * runs into the kernel's usual limit. It ends at the first address that is not code. */
static void walk_chain(WeftUnwinder *unwinder, WeftAddressSpace *space, ChainPart chain)
{
    WeftWalk *walk = &unwinder->walk;
    for (walk->count = 0; walk->count < MIN(chain.count, WEFT_MAX_FRAMES); walk->count++) {
        bool is_caller = walk->count > 0;
        uint64_t address = chain.addresses[walk->count] - is_caller;
        WeftCodeSite *site = weft_processes_user_site(&unwinder->processes, space, address);
        if (!site && is_caller && (space->ranges->len > 0 || address == UINT64_MAX))
            break;
        if (!site)
            site = weft_processes_unmapped_site(&unwinder->processes, address);
        walk->frames[walk->count] = (WeftWalkedFrame){site, is_caller};
    }
    walk->is_whole = walk->count != PERF_MAX_STACK_DEPTH;
}

static WeftCodeSite *kernel_site(WeftUnwinder *unwinder, ChainPart chain, size_t index)
{
    return weft_processes_kernel_site(&unwinder->processes, chain.addresses[index] - (index > 0));
}

static bool has_no_user_stack(WeftUnwinder *unwinder, ChainPart kernel)
{
    for (size_t i = 0; i < kernel.count; i++)
        if (g_strv_contains(functions_without_user_stack, kernel_site(unwinder, kernel, i)->name))
            return true;
    return false;
}

/* Frame pointers skip frames of their own accord, so only an unwound stack shows tail calls. */
static uint32_t push_walk(WeftUnwinder *unwinder, WeftAddressSpace *space,
                          const WeftSnapshot *snapshot, bool is_unwound)
{
    const WeftWalk *walk = &unwinder->walk;
    uint32_t stack = walk->is_whole ? WEFT_STACK_NONE : WEFT_STACK_CUT;
    for (size_t i = walk->count; i-- > 0;) {
        const WeftWalkedFrame *frame = &walk->frames[i];
        if (snapshot->python && weft_python_is_trampoline(frame->site))
            continue;
        stack = weft_emitter_push(&unwinder->emitter, stack, frame->site, false);
        if (is_unwound && snapshot->python)
            stack = weft_python_push_frames(&unwinder->emitter, snapshot, walk, i, stack);
        if (!is_unwound || !frame->is_caller)
            continue;
        WeftCodeSite *skipped[WEFT_MAX_TAIL_CALLS];
        size_t count =
            weft_calls_find_skipped(space, unwinder->decoder, frame->site, frame[-1].site, skipped);
        for (size_t k = 0; k < count; k++)
            stack = weft_emitter_push(&unwinder->emitter, stack, skipped[k], true);
    }
    return stack;
}

static uint32_t push_kernel(WeftUnwinder *unwinder, uint32_t stack, ChainPart chain,
                            const char *const *names)
{
    size_t count = chain.count == 0 && names ? g_strv_length((GStrv)names) : chain.count;
    for (size_t i = count; i-- > 0;) {
        WeftCodeSite *site = chain.count
                                 ? kernel_site(unwinder, chain, i)
                                 : weft_processes_named_site(&unwinder->processes, names[i]);
        stack = weft_emitter_push(&unwinder->emitter, stack, site, false);
    }
    return stack;
}

static bool has_registers(const WeftSnapshot *snapshot)
{
    const WeftRegisters *registers = snapshot->registers;
    return registers &&
           weft_registers_has(registers, weft_architecture_info(registers->architecture)->pc) &&
           weft_registers_has(registers, weft_architecture_info(registers->architecture)->sp);
}

static bool is_unwindable(const WeftSnapshot *snapshot)
{
    return has_registers(snapshot) &&
           (snapshot->stack_size > 0 || find_chain_part(snapshot, PERF_CONTEXT_USER).count == 0);
}

static void walk_copy(WeftUnwinder *unwinder, const WeftSnapshot *snapshot)
{
    const ChainPart user = find_chain_part(snapshot, PERF_CONTEXT_USER);
    weft_walk_stack(&unwinder->walk, &unwinder->processes, unwinder->decoder, snapshot);
    weft_go_finish_walk(&unwinder->walk, &unwinder->processes,
                        weft_processes_space(&unwinder->processes, snapshot->pid), user.addresses,
                        user.count);
}

static void walk_user_stack(WeftUnwinder *unwinder, const WeftSnapshot *snapshot)
{
    WeftAddressSpace *space = weft_processes_space(&unwinder->processes, snapshot->pid);
    if (is_unwindable(snapshot))
        walk_copy(unwinder, snapshot);
    else
        walk_chain(unwinder, space, find_chain_part(snapshot, PERF_CONTEXT_USER));
}

static uint32_t push_stack(WeftUnwinder *unwinder, const WeftSnapshot *snapshot)
{
    ChainPart kernel = find_chain_part(snapshot, PERF_CONTEXT_KERNEL);
    uint32_t stack = WEFT_STACK_NONE;
    if (unwinder->walk.is_whole || !has_no_user_stack(unwinder, kernel))
        stack = push_walk(unwinder, weft_processes_space(&unwinder->processes, snapshot->pid),
                          snapshot, is_unwindable(snapshot));
    return push_kernel(unwinder, stack, kernel, snapshot->kernel_functions);
}

uint32_t weft_unwinder_stack(WeftUnwinder *unwinder, const WeftSnapshot *snapshot)
{
    walk_user_stack(unwinder, snapshot);
    return push_stack(unwinder, snapshot);
}

void weft_unwinder_block(WeftUnwinder *unwinder, const WeftSnapshot *snapshot,
                         WeftBlockRecord *block)
{
    block->stack = weft_unwinder_stack(unwinder, snapshot);
    if (snapshot->python && is_unwindable(snapshot))
        block->lock_address = weft_python_find_lock(snapshot, &unwinder->walk, block);
}

void weft_unwinder_sample(WeftUnwinder *unwinder, const WeftSnapshot *snapshot,
                          WeftSampleRecord *sample)
{
    if (!has_registers(snapshot) || find_chain_part(snapshot, PERF_CONTEXT_KERNEL).count > 0) {
        sample->stack = weft_unwinder_stack(unwinder, snapshot);
        return;
    }
    WeftWalk *walk = &unwinder->walk;
    walk_copy(unwinder, snapshot);
    WeftRegisters in_caller = *snapshot->registers;
    WeftSnapshot moved = *snapshot;
    if (is_unwindable(snapshot) && weft_access_leave_helper(walk->frames[0].site, &in_caller)) {
        moved.registers = &in_caller;
        snapshot = &moved;
        walk_copy(unwinder, snapshot);
    }
    const WeftRegisters *registers = snapshot->registers;
    uint64_t sp = registers->values[weft_architecture_info(registers->architecture)->sp];
    /* A walk is cut where the stack goes on past its copy. */
    uint64_t stack_end = walk->is_whole ? walk->stack_end : sp + snapshot->stack_size;
    WeftCodeSite *leaf = walk->frames[0].site;
    WeftAccess access = weft_access_find(&leaf, unwinder->decoder, registers, stack_end);
    sample->access = access.flags;
    sample->access_size = access.size;
    sample->access_address = access.address;

    if (!is_unwindable(snapshot))
        walk_user_stack(unwinder, snapshot);
    else
        walk->frames[0].site = leaf;
    sample->stack = push_stack(unwinder, snapshot);
}

/* A module's data lies after its code, whether or not it has been seen to be mapped. */
static bool describe_global(WeftUnwinder *unwinder, const WeftAddressSpace *space, uint64_t address,
                            WeftAddressRecord *data)
{
    guint count = weft_address_ranges_count_up_to(space->ranges, address);
    while (count > 0 && !g_array_index(space->ranges, WeftMappedRange, count - 1).binary)
        count--;
    WeftMappedRange *code =
        count ? &g_array_index(space->ranges, WeftMappedRange, count - 1) : NULL;
    const WeftElfFile *file = code ? weft_binary_layout(code->binary) : NULL;
    uint64_t offset = file ? weft_range_offset(code, address) : 0;
    if (!file || !weft_elf_file_segment(file, offset))
        return false;
    data->region = WEFT_REGION_GLOBAL;
    data->module = weft_emitter_module(&unwinder->emitter, code->binary);
    data->offset = offset;
    const WeftSymbol *symbol = weft_binary_symbol(code->binary, WEFT_SYMBOLS_DATA, offset);
    if (symbol) {
        g_autofree char *name = weft_name_from_data_symbol(symbol->name);
        data->symbol = g_string_chunk_insert_const(unwinder->data_names, name);
        data->offset -= symbol->span.start;
    }
    return true;
}

WeftAddressRecord weft_unwinder_describe(WeftUnwinder *unwinder, int32_t pid, uint64_t address)
{
    WeftAddressRecord data = {.address = address, .symbol = ""};
    const WeftAddressSpace *space = weft_processes_space(&unwinder->processes, pid);
    const WeftMappedRange *range = weft_address_ranges_find(space->ranges, address);
    if (range && range->is_shared) {
        data.region = WEFT_REGION_SHARED;
        data.shared_device = range->device;
        data.shared_inode = range->inode;
        data.shared_offset = range->file_offset + (address - range->span.start);
    } else if (!describe_global(unwinder, space, address, &data) && range && !range->binary) {
        /* A binary's first mapping may be larger than it, and the rest given back unannounced. */
        data.region = range->is_stack ? WEFT_REGION_STACK : WEFT_REGION_HEAP;
    }
    return data;
}

void weft_unwinder_name_late(WeftUnwinder *unwinder,
                             void (*add)(void *data, const WeftLateFrameRecord *frame), void *data)
{
    GHashTableIter spaces;
    g_hash_table_iter_init(&spaces, unwinder->processes.spaces);
    for (void *space; g_hash_table_iter_next(&spaces, NULL, &space);)
        weft_jit_name_late(space, add, data);
}

bool weft_unwinder_rename(WeftUnwinder *unwinder, const WeftModuleRecord *module, uint64_t offset,
                          uint32_t flags, uint32_t *stack)
{
    if (!*module->build_id || (module->flags & (WEFT_MODULE_KERNEL | WEFT_MODULE_JIT)))
        return false;
    WeftBinary *binary = weft_binary_cache_add(
        &unwinder->processes.cache, &(WeftFileRequest){.path = module->path}, module->build_id);
    uint64_t shift = 0;
    if ((module->flags & WEFT_MODULE_MISSING) && !weft_binary_find_shift(binary, offset, 1, &shift))
        return false;
    WeftCodeSite *site = weft_code_site_find(binary, offset + shift);
    if (!*site->name)
        return false;
    *stack = weft_emitter_push(&unwinder->emitter, *stack, site, flags & WEFT_FRAME_TAIL_CALL);
    return true;
}
