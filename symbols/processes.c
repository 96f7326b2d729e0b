#include "symbols/processes.h"

#include "symbols/names.h"

static WeftBinary *create_fileless_binary(const char *path, uint32_t flags)
{
    WeftBinary *binary = weft_binary_create(NULL, &(WeftFileRequest){.path = path}, "");
    binary->flags = flags;
    binary->has_read_file = binary->has_read_debug_file = true;
    return binary;
}

void weft_processes_init(WeftProcesses *processes, const WeftFileSources *sources)
{
    *processes = (WeftProcesses){
        .spaces = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)weft_space_destroy),
        .kernel = create_fileless_binary("[kernel]", WEFT_MODULE_KERNEL),
        .nowhere = create_fileless_binary("", 0),
        .named_places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                              (GDestroyNotify)weft_place_destroy),
    };
    weft_catalog_init(&processes->catalog, sources);
}

void weft_processes_deinit(WeftProcesses *processes)
{
    g_hash_table_unref(processes->spaces);
    g_hash_table_unref(processes->named_places);
    weft_binary_destroy(processes->kernel);
    weft_binary_destroy(processes->nowhere);
    weft_kernel_symbols_destroy(processes->kernel_symbols);
    weft_catalog_deinit(&processes->catalog);
}

WeftSpace *weft_processes_space(WeftProcesses *processes, int32_t pid)
{
    WeftSpace *space = g_hash_table_lookup(processes->spaces, GINT_TO_POINTER(pid));
    if (!space) {
        space = weft_space_create(pid, NULL);
        g_hash_table_insert(processes->spaces, GINT_TO_POINTER(pid), space);
    }
    return space;
}

/* Reading a process's maps again tells mostly of binaries that are known already. */
static bool repeats(const WeftRange *known, const WeftMapping *mapping)
{
    return known && known->binary && mapping->is_executable && mapping->build_id_size == 0 &&
           mapping->end <= known->span.end && (!known->inode || known->inode == mapping->inode) &&
           mapping->file_offset - known->file_offset == mapping->start - known->span.start &&
           mapping->path && g_str_has_prefix(mapping->path, known->binary->request.path);
}

void weft_processes_map(WeftProcesses *processes, int32_t pid, const WeftMapping *mapping)
{
    WeftSpace *space = weft_processes_space(processes, pid);
    if (mapping->start >= mapping->end ||
        repeats(weft_spans_find(space->ranges, mapping->start), mapping))
        return;
    WeftRange range = {
        .span = {mapping->start, mapping->end},
        .file_offset = mapping->file_offset,
        .device = mapping->device,
        .inode = mapping->inode,
        .is_executable = mapping->is_executable,
        .is_shared = mapping->is_shared,
        .is_stack = mapping->path && g_str_equal(mapping->path, "[stack]"),
    };
    if (mapping->is_executable)
        range.binary = weft_catalog_add_mapping(&processes->catalog, pid, mapping);
    weft_space_add(space, &range);
}

static WeftRoutine routine_of(const WeftSymbol *symbol, uint64_t address, uint64_t base)
{
    if (!symbol)
        return (WeftRoutine){.span = {address - base, address - base}};
    return (WeftRoutine){{symbol->span.start - base, symbol->span.end - base}, symbol->name, NULL};
}

static WeftPlace *generated_place(WeftProcesses *processes, WeftSpace *space,
                                  const WeftRange *range, uint64_t address)
{
    if (!space->generated) {
        space->generated = create_fileless_binary("[jit]", WEFT_MODULE_JIT);
        space->jit_map = weft_jit_map_create(processes->catalog.finder, space->pid);
    }
    WeftPlace *place = weft_place_intern(space->generated, address);
    WeftRoutine routine = routine_of(weft_jit_map_find(space->jit_map, address), address, 0);
    /* With no names, all that is known is which mapping the code is in. */
    if (!routine.symbol)
        routine.span = (WeftSpan){range->span.start, range->span.start};
    if (!place->name || place->routine.symbol != routine.symbol)
        weft_place_set_routine(place, routine, routine.symbol ? routine.symbol : "");
    return place;
}

WeftPlace *weft_processes_user_place(WeftProcesses *processes, WeftSpace *space, uint64_t address)
{
    WeftRange *range = weft_spans_find(space->ranges, address);
    if (!range || !range->is_executable)
        return NULL;
    if (!range->binary)
        return generated_place(processes, space, range, address);
    return weft_place_find(range->binary, weft_range_offset(range, address));
}

WeftPlace *weft_processes_unmapped_place(WeftProcesses *processes, uint64_t address)
{
    return weft_place_find(processes->nowhere, address);
}

/* Offsets count from the start of the kernel's code, so a recording does not give away where the
 * kernel was loaded. */
WeftPlace *weft_processes_kernel_place(WeftProcesses *processes, uint64_t address)
{
    const WeftKernelSymbols *known = processes->kernel_symbols;
    uint64_t base = known ? known->base : 0;
    WeftPlace *place = weft_place_intern(processes->kernel, address - base);
    if (!place->name) {
        const WeftSymbol *symbol = known ? weft_spans_find(known->symbols, address) : NULL;
        g_autofree char *name = weft_name_from_symbol(symbol ? symbol->name : "");
        weft_place_set_routine(place, routine_of(symbol, address, base), name);
    }
    return place;
}

WeftPlace *weft_processes_named_place(WeftProcesses *processes, const char *symbol)
{
    WeftPlace *place = g_hash_table_lookup(processes->named_places, symbol);
    if (!place) {
        g_autofree char *name = weft_name_from_symbol(symbol);
        place = g_new0(WeftPlace, 1);
        place->binary = processes->kernel;
        weft_place_set_routine(place, (WeftRoutine){0}, name);
        g_hash_table_insert(processes->named_places, g_strdup(symbol), place);
    }
    return place;
}
