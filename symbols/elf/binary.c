#include "symbols/elf/binary.h"

#include "symbols/elf/cfi_ranges.h"

#include <unistd.h>

/* A symbol with no size names at most this many bytes. Such symbols label short assembly code. */
#define MAX_UNSIZED_SYMBOL_BYTES 4096
#define SMALLEST_PAGE_BYTES UINT64_C(4096)

WeftBinary *weft_binary_create(WeftFileFinder *finder, const WeftFileRequest *request,
                               const char *build_id)
{
    WeftBinary *binary = g_new0(WeftBinary, 1);
    binary->finder = finder;
    binary->request = *request;
    binary->request.path = g_strdup(request->path);
    binary->build_id = g_strdup(build_id);
    binary->fd = -1;
    return binary;
}

void weft_binary_destroy(WeftBinary *binary)
{
    g_clear_pointer(&binary->sites, g_hash_table_unref);
    g_clear_pointer(&binary->site_names, g_string_chunk_free);
    g_clear_pointer(&binary->bodies, g_hash_table_unref);
    g_clear_pointer(&binary->symbols[WEFT_SYMBOLS_CODE], g_array_unref);
    g_clear_pointer(&binary->symbols[WEFT_SYMBOLS_DATA], g_array_unref);
    g_clear_pointer(&binary->cfi_spans, g_array_unref);
    g_clear_pointer(&binary->linkage, weft_linkage_destroy);
    g_clear_pointer(&binary->source, weft_source_lines_destroy);
    g_clear_pointer(&binary->go_table, weft_go_table_destroy);
    g_clear_pointer(&binary->cfi, dwarf_cfi_end);
    weft_elf_file_destroy(binary->debug_file);
    weft_elf_file_destroy(binary->file);
    weft_elf_file_destroy(binary->shared_dwarf_file);
    if (binary->fd >= 0)
        close(binary->fd);
    g_free((char *)binary->request.path);
    g_free(binary->build_id);
    g_free(binary);
}

const WeftElfFile *weft_binary_file(WeftBinary *binary)
{
    if (binary->has_read_file)
        return binary->file;
    binary->has_read_file = true;
    if (binary->fd < 0)
        binary->fd =
            weft_file_finder_open_binary(binary->finder, &binary->request, binary->build_id);
    if (binary->fd < 0)
        return NULL;
    g_autoptr(WeftElfFile) file = weft_elf_file_read(binary->fd);
    close(binary->fd);
    binary->fd = -1;
    /* The file may have been overwritten since it was opened. */
    if (!file || !file->has_code ||
        (*binary->build_id && !g_str_equal(file->build_id, binary->build_id)))
        return NULL;
    g_free(binary->build_id);
    binary->build_id = g_strdup(file->build_id);
    binary->file = g_steal_pointer(&file);
    return binary->file;
}

static WeftElfFile *debug_file(WeftBinary *binary)
{
    if (binary->has_read_debug_file)
        return binary->debug_file;
    binary->has_read_debug_file = true;
    const WeftElfFile *file = weft_binary_file(binary);
    GElf_Shdr header;
    if (file && weft_elf_file_section(file, ".debug_info", &header))
        return NULL;
    binary->debug_file =
        weft_file_finder_find_debug_file(binary->finder, &binary->request, binary->build_id, file);
    if (!binary->debug_file && file)
        binary->debug_file = weft_elf_file_read_mini_debug_info(file);
    return binary->debug_file;
}

const WeftElfFile *weft_binary_layout(WeftBinary *binary)
{
    return weft_binary_file(binary) ? binary->file : debug_file(binary);
}

WeftArchitecture weft_binary_architecture(WeftBinary *binary)
{
    const WeftElfFile *file = weft_binary_file(binary);
    return file ? weft_architecture_from_elf(file->machine) : WEFT_ARCHITECTURE_OTHER;
}

const uint8_t *weft_binary_code(WeftBinary *binary, uint64_t address, uint64_t size)
{
    const WeftElfFile *file = weft_binary_file(binary);
    return file ? weft_elf_file_bytes(file, address, size) : NULL;
}

bool weft_binary_find_shift(WeftBinary *binary, uint64_t file_offset, uint64_t size,
                            uint64_t *shift)
{
    const WeftElfFile *file = weft_binary_layout(binary);
    for (guint i = 0; file && i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (!(segment->p_flags & PF_X))
            continue;
        if (file->has_code && segment->p_offset < file_offset + size &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *shift = segment->p_vaddr - segment->p_offset;
            return true;
        }
        /* A debug file has lost the offsets, so the mapping must be as large as the segment. */
        uint64_t first_page = segment->p_vaddr & ~(SMALLEST_PAGE_BYTES - 1);
        uint64_t length = segment->p_vaddr + segment->p_memsz - first_page;
        if (!file->has_code && size >= length && size - length < SMALLEST_PAGE_BYTES) {
            *shift = first_page - file_offset;
            return true;
        }
    }
    return false;
}

GArray *weft_binary_symbols(WeftBinary *binary, WeftSymbolKind kind)
{
    if (!binary->symbols[kind]) {
        const WeftElfFile *files[] = {weft_binary_file(binary), debug_file(binary)};
        binary->symbols[kind] = weft_symbols_read(files, G_N_ELEMENTS(files), kind);
    }
    return binary->symbols[kind];
}

const WeftSymbol *weft_binary_symbol(WeftBinary *binary, WeftSymbolKind kind, uint64_t address)
{
    return weft_address_ranges_find(weft_binary_symbols(binary, kind), address);
}

const WeftLinkage *weft_binary_linkage(WeftBinary *binary)
{
    if (!binary->linkage)
        binary->linkage = weft_linkage_read(weft_binary_file(binary));
    return binary->linkage;
}

GArray *weft_binary_cfi_ranges(WeftBinary *binary)
{
    if (!binary->cfi_spans)
        binary->cfi_spans = weft_cfi_ranges_read(weft_binary_file(binary));
    return binary->cfi_spans;
}

const WeftGoTable *weft_binary_go_table(WeftBinary *binary)
{
    if (!binary->has_read_go_table && weft_binary_file(binary))
        binary->go_table = weft_go_table_create(binary->file);
    binary->has_read_go_table = true;
    return binary->go_table;
}

WeftFunctionExtent weft_binary_extent(WeftBinary *binary, uint64_t address)
{
    WeftGoFunction function;
    if (weft_go_table_find(weft_binary_go_table(binary), address, &function))
        return (WeftFunctionExtent){.span = function.span, .symbol = function.name, .is_go = true};
    const WeftStub *stub = weft_address_ranges_find(weft_binary_linkage(binary)->stubs, address);
    if (stub)
        return (WeftFunctionExtent){.span = stub->span, .stub = stub};
    const WeftSymbol *symbol =
        weft_address_ranges_find_before(weft_binary_symbols(binary, WEFT_SYMBOLS_CODE), address);
    if (symbol && address < symbol->span.end)
        return (WeftFunctionExtent){.span = symbol->span, .symbol = symbol->name};

    bool is_unsized = symbol && symbol->span.start == symbol->span.end;
    const WeftAddressRange *described =
        weft_address_ranges_find_before(weft_binary_cfi_ranges(binary), address);
    if (described && address < described->end) {
        bool is_named = is_unsized && symbol->span.start == described->start;
        return (WeftFunctionExtent){.span = *described, .symbol = is_named ? symbol->name : NULL};
    }
    if (is_unsized && address - symbol->span.start < MAX_UNSIZED_SYMBOL_BYTES &&
        (!described || described->end <= symbol->span.start))
        return (WeftFunctionExtent){.span = symbol->span, .symbol = symbol->name};
    return (WeftFunctionExtent){.span = {address, address}};
}

bool weft_binary_find_export(WeftBinary *binary, const char *name, uint64_t *address)
{
    GElf_Sym entry;
    if (!weft_binary_file(binary) || !weft_symbols_find_export(binary->file, name, &entry))
        return false;
    const unsigned type = GELF_ST_TYPE(entry.st_info);
    *address = type == STT_FUNC ? entry.st_value : 0;
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static Dwarf *dwarf_of(WeftBinary *binary)
{
    if (binary->has_read_dwarf)
        return binary->dwarf;
    binary->has_read_dwarf = true;
    if (debug_file(binary))
        binary->dwarf = weft_elf_file_dwarf(binary->debug_file);
    if (!binary->dwarf && binary->file)
        binary->dwarf = weft_elf_file_dwarf(binary->file);
    if (binary->dwarf)
        binary->shared_dwarf_file =
            weft_file_finder_find_shared_dwarf(binary->finder, binary->request.pid, binary->dwarf);
    if (binary->shared_dwarf_file)
        dwarf_setalt(binary->dwarf, weft_elf_file_dwarf(binary->shared_dwarf_file));
    return binary->dwarf;
}

static WeftDwarfPackage *find_package(WeftBinary *binary)
{
    const bool is_apart = binary->debug_file && binary->debug_file->dwarf;
    const WeftElfFile *file = is_apart ? binary->debug_file : binary->file;
    GElf_Shdr header;
    /* Split units keep their addresses there. */
    if (!weft_elf_file_section(file, ".debug_addr", &header))
        return NULL;
    return weft_dwarf_package_create(
        weft_file_finder_find_package(binary->finder, &binary->request, binary->build_id), file);
}

WeftSourceLines *weft_binary_source(WeftBinary *binary)
{
    if (!binary->source && !binary->skips_source && dwarf_of(binary))
        binary->source = weft_source_lines_create(binary->dwarf, find_package(binary));
    return binary->source;
}

static bool has_debug_frame(WeftBinary *binary)
{
    const WeftElfFile *file = debug_file(binary) ? binary->debug_file : binary->file;
    GElf_Shdr header;
    return file && weft_elf_file_section(file, ".debug_frame", &header);
}

Dwarf_Frame *weft_binary_cfi_row(WeftBinary *binary, uint64_t address)
{
    if (!binary->cfi && weft_binary_file(binary))
        binary->cfi = dwarf_getcfi_elf(binary->file->elf);
    Dwarf_Frame *row = NULL;
    if (dwarf_cfi_addrframe(binary->cfi, address, &row) == 0 ||
        (has_debug_frame(binary) &&
         dwarf_cfi_addrframe(dwarf_getcfi(dwarf_of(binary)), address, &row) == 0))
        return row;
    return NULL;
}
