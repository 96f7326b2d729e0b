#include "symbols/go/module_data.h"

#define WORD_SIZE sizeof(uint64_t)

/* Indexes of words: in the table's header, and in the runtime's `moduledata`, which starts with the
 * address of that header. */
enum {
    HEADER_TEXT = 3,
    HEADER_NAMES = 4,
    HEADER_WORDS = 9,
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
    MODULE_FIRST_CANDIDATE = 38,
    MODULE_WORDS = MODULE_FIRST_CANDIDATE + WEFT_GO_DATA_CANDIDATES,
};

/* Each address that looks like a header or points to one costs a pass over the file's data. */
#define MAX_ATTEMPTS 8

typedef struct {
    const WeftElfFile *file;
    WeftCursor relocations;
    unsigned attempts;
} Search;

static WeftCursor find_section(const WeftElfFile *file, const char *name, uint64_t *address)
{
    GElf_Shdr header;
    if (!weft_elf_file_section(file, name, &header))
        return weft_cursor(NULL, 0);
    *address = header.sh_addr;
    const uint8_t *bytes = weft_elf_file_bytes(file, header.sh_addr, header.sh_size);
    return weft_cursor(bytes, bytes ? header.sh_size : 0);
}

static WeftCursor segment_bytes(const WeftElfFile *file, const GElf_Phdr *segment)
{
    const uint8_t *bytes = weft_elf_file_bytes(file, segment->p_vaddr, segment->p_filesz);
    return weft_cursor(bytes, bytes ? segment->p_filesz : 0);
}

static bool is_header(const uint8_t *bytes, size_t size)
{
    return size >= HEADER_WORDS * WORD_SIZE &&
           (weft_load_u32(bytes) == WEFT_GO_MAGIC_1_18 ||
            weft_load_u32(bytes) == WEFT_GO_MAGIC_1_20) &&
           weft_load_u16(bytes + 4) == 0 && (bytes[6] == 1 || bytes[6] == 2 || bytes[6] == 4) &&
           bytes[7] == WORD_SIZE;
}

static bool next_relocation(WeftCursor *relocations, uint64_t *place, uint64_t *value)
{
    *place = weft_cursor_u64(relocations);
    weft_cursor_skip(relocations, WORD_SIZE);
    *value = weft_cursor_u64(relocations);
    return !relocations->failed;
}

/* Some linkers leave the addresses of a position-independent binary in its relocations only. */
static bool try_module(Search *search, uint64_t address, uint64_t table, WeftGoModuleData *module)
{
    uint64_t words[MODULE_WORDS];
    const uint8_t *bytes = weft_elf_file_bytes(search->file, address, sizeof words);
    if (search->attempts++ >= MAX_ATTEMPTS || !bytes)
        return false;
    memcpy(words, bytes, sizeof words);
    WeftCursor relocations = search->relocations;
    for (uint64_t place, value; next_relocation(&relocations, &place, &value);) {
        if (place - address < sizeof words)
            words[(place - address) / WORD_SIZE] = value;
    }
    if (words[MODULE_NAMES] != table + weft_load_u64(module->table.data + HEADER_NAMES * WORD_SIZE))
        return false;
    module->text = words[MODULE_TEXT];
    memcpy(module->data_candidates, &words[MODULE_FIRST_CANDIDATE], sizeof module->data_candidates);
    return true;
}

static bool find_module(Search *search, uint64_t table, WeftGoModuleData *module)
{
    WeftCursor relocations = search->relocations;
    for (uint64_t place, value; next_relocation(&relocations, &place, &value);) {
        if (value == table && try_module(search, place, table, module))
            return true;
    }
    for (guint i = 0; i < search->file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(search->file->segments, GElf_Phdr, i);
        const WeftCursor data = segment_bytes(search->file, segment);
        for (size_t at = -segment->p_vaddr % WORD_SIZE;
             (segment->p_flags & PF_W) && at + WORD_SIZE <= data.size; at += WORD_SIZE) {
            if (weft_load_u64(data.data + at) == table &&
                try_module(search, segment->p_vaddr + at, table, module))
                return true;
        }
    }
    return false;
}

/* A C linker merges the table into a section of its own making. A header counts only if the module
 * data points to it, since a program may carry another binary in its data. */
static bool find_merged_table(Search *search, WeftGoModuleData *module)
{
    for (guint i = search->file->segments->len; i-- > 0;) {
        const GElf_Phdr *segment = &g_array_index(search->file->segments, GElf_Phdr, i);
        const WeftCursor data = segment_bytes(search->file, segment);
        for (size_t at = -segment->p_vaddr % WORD_SIZE; at < data.size; at += WORD_SIZE) {
            if (!is_header(data.data + at, data.size - at))
                continue;
            module->table = weft_cursor(data.data + at, data.size - at);
            if (search->attempts++ >= MAX_ATTEMPTS)
                return false;
            if (find_module(search, segment->p_vaddr + at, module))
                return true;
        }
    }
    return false;
}

bool weft_go_module_data_find(const WeftElfFile *file, WeftGoModuleData *module)
{
    uint64_t table = 0;
    uint64_t unused;
    *module = (WeftGoModuleData){.table = find_section(file, ".gopclntab", &table)};
    GElf_Shdr header;
    if (module->table.size == 0 && !weft_elf_file_section(file, ".go.buildinfo", &header))
        return false;
    Search search = {file, find_section(file, ".rela.dyn", &unused), 0};
    if (search.relocations.size == 0)
        search.relocations = find_section(file, ".rela", &unused);
    if (module->table.size == 0)
        return find_merged_table(&search, module);
    if (!is_header(module->table.data, module->table.size))
        return false;
    if (!find_module(&search, table, module))
        module->text = weft_load_u64(module->table.data + HEADER_TEXT * WORD_SIZE);
    return module->text != 0;
}
