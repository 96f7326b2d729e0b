#include "symbols/process/processes.h"

#include "symbols/jit/sites.h"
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
        .spaces =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)weft_address_space_destroy),
        .kernel = create_fileless_binary("[kernel]", WEFT_MODULE_KERNEL),
        .nowhere = create_fileless_binary("", 0),
        .named_sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify)weft_code_site_destroy),
    };
    weft_binary_cache_init(&processes->cache, sources);
}

void weft_processes_deinit(WeftProcesses *processes)
{
    g_hash_table_unref(processes->spaces);
    g_hash_table_unref(processes->named_sites);
    weft_binary_destroy(processes->kernel);
    weft_binary_destroy(processes->nowhere);
    weft_kernel_symbols_destroy(processes->kernel_symbols);
    weft_binary_cache_deinit(&processes->cache);
}

WeftAddressSpace *weft_processes_space(WeftProcesses *processes, int32_t pid)
{
    WeftAddressSpace *space = g_hash_table_lookup(processes->spaces, GINT_TO_POINTER(pid));
    if (!space) {
        space = weft_address_space_create(pid, NULL);
        g_hash_table_insert(processes->spaces, GINT_TO_POINTER(pid), space);
    }
    return space;
}

/* Reading a process's maps again tells mostly of binaries that are known already. */
static bool repeats(const WeftMappedRange *known, const WeftMapping *mapping)
{
    return known && known->binary && mapping->is_executable && mapping->build_id_size == 0 &&
           mapping->end <= known->span.end && (!known->inode || known->inode == mapping->inode) &&
           mapping->file_offset - known->file_offset == mapping->start - known->span.start &&
           mapping->path && g_str_has_prefix(mapping->path, known->binary->request.path);
}

void weft_processes_map(WeftProcesses *processes, int32_t pid, const WeftMapping *mapping)
{
    WeftAddressSpace *space = weft_processes_space(processes, pid);
    if (mapping->start >= mapping->end ||
        repeats(weft_address_ranges_find(space->ranges, mapping->start), mapping))
        return;
    WeftMappedRange range = {
        .span = {mapping->start, mapping->end},
        .file_offset = mapping->file_offset,
        .device = mapping->device,
        .inode = mapping->inode,
        .is_executable = mapping->is_executable,
        .is_shared = mapping->is_shared,
        .is_stack = mapping->path && g_str_equal(mapping->path, "[stack]"),
    };
    const WeftFileRequest request = {pid, mapping->path ? mapping->path : "", mapping->start,
                                     mapping->end, mapping->inode};
    if (range.is_executable && weft_jit_note_mapping(space, processes->cache.finder, &request))
        range.is_executable = false;
    if (range.is_executable)
        range.binary = weft_binary_cache_add_mapping(&processes->cache, pid, mapping);
    if (range.binary)
        range.binary->jit_host = weft_jit_host_of(range.binary->request.path);
    weft_address_space_add(space, &range);
}

static WeftFunctionExtent extent_of(const WeftSymbol *symbol, uint64_t address, uint64_t base)
{
    if (!symbol)
        return (WeftFunctionExtent){.span = {address - base, address - base}};
    return (WeftFunctionExtent){{symbol->span.start - base, symbol->span.end - base},
                                .symbol = symbol->name};
}

WeftCodeSite *weft_processes_user_site(WeftProcesses *processes, WeftAddressSpace *space,
                                       uint64_t address)
{
    WeftMappedRange *range = weft_address_ranges_find(space->ranges, address);
    if (!range || !range->is_executable)
        return NULL;
    if (!range->binary)
        return weft_jit_site_find(space, processes->cache.finder, address);
    return weft_code_site_find(range->binary, weft_range_offset(range, address));
}

WeftCodeSite *weft_processes_unmapped_site(WeftProcesses *processes, uint64_t address)
{
    return weft_code_site_find(processes->nowhere, address);
}

/* Offsets count from the start of the kernel's code, so a recording does not give away where the
 * kernel was loaded. */
WeftCodeSite *weft_processes_kernel_site(WeftProcesses *processes, uint64_t address)
{
    WeftKernelSymbols *known = processes->kernel_symbols;
    uint64_t base = known ? known->base : 0;
    WeftCodeSite *site = weft_code_site_intern(processes->kernel, address - base);
    if (!site->name) {
        const WeftSymbol *symbol = known ? weft_kernel_symbols_find(known, address) : NULL;
        g_autofree char *name = weft_name_from_symbol(symbol ? symbol->name : "");
        weft_code_site_set_extent(site, extent_of(symbol, address, base), name);
    }
    return site;
}

WeftCodeSite *weft_processes_named_site(WeftProcesses *processes, const char *symbol)
{
    WeftCodeSite *site = g_hash_table_lookup(processes->named_sites, symbol);
    if (!site) {
        g_autofree char *name = weft_name_from_symbol(symbol);
        site = g_new0(WeftCodeSite, 1);
        site->binary = processes->kernel;
        weft_code_site_set_extent(site, (WeftFunctionExtent){0}, name);
        g_hash_table_insert(processes->named_sites, g_strdup(symbol), site);
    }
    return site;
}
