#include "symbols/elf/symbol_table.h"

#include "symbols/names.h"

/* In a symbol's version index: only programs linked long ago use this symbol. */
#define VERSION_HIDDEN 0x8000

enum {
    RANK_OLD_VERSION = 1 << 0,
    RANK_LOCAL = 1 << 1,
    RANK_NO_SIZE = 1 << 2,
};

typedef struct {
    Elf *elf;
    Elf_Data *entries;
    Elf_Data *versions; /* only the dynamic table has them */
    size_t names;
} SymbolTable;

static SymbolTable find_table(const WeftElfFile *file, GElf_Word type)
{
    SymbolTable table = {.elf = file->elf};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == type) {
            table.entries = elf_getdata(section, NULL);
            table.names = header.sh_link;
        } else if (header.sh_type == SHT_GNU_versym && type == SHT_DYNSYM) {
            table.versions = elf_getdata(section, NULL);
        }
    }
    return table;
}

static bool is_old_version(const SymbolTable *table, int index, const char *name)
{
    GElf_Versym version;
    if (gelf_getversym(table->versions, index, &version))
        return version & VERSION_HIDDEN;
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

/* The name of a symbol that the file defines, or NULL. */
static const char *defined_name(const SymbolTable *table, const GElf_Sym *entry)
{
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS)
        return NULL;
    const char *name = elf_strptr(table->elf, table->names, entry->st_name);
    return name && *name ? name : NULL;
}

static bool is_of_kind(const WeftElfFile *file, const GElf_Sym *entry, WeftSymbolKind kind)
{
    unsigned type = GELF_ST_TYPE(entry->st_info);
    if (kind == WEFT_SYMBOLS_DATA)
        return type == STT_OBJECT && entry->st_size > 0;
    if (type != STT_NOTYPE)
        return type == STT_FUNC || type == STT_GNU_IFUNC;
    /* Assembly code often gives its entry points no type. */
    const GElf_Phdr *segment = weft_elf_file_segment(file, entry->st_value);
    return segment && (segment->p_flags & PF_X);
}

static void add_table(GArray *symbols, const WeftElfFile *file, GElf_Word type, WeftSymbolKind kind)
{
    SymbolTable table = find_table(file, type);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table.entries, i, &entry); i++) {
        const char *name = is_of_kind(file, &entry, kind) ? defined_name(&table, &entry) : NULL;
        /* $x and $d mark where code and data begin on Arm. */
        if (!name || *name == '$')
            continue;
        WeftSymbol symbol = {{entry.st_value, entry.st_value + entry.st_size}, name, 0};
        symbol.rank |= is_old_version(&table, i, name) ? RANK_OLD_VERSION : 0;
        symbol.rank |= GELF_ST_BIND(entry.st_info) == STB_LOCAL ? RANK_LOCAL : 0;
        symbol.rank |= entry.st_size == 0 ? RANK_NO_SIZE : 0;
        g_array_append_val(symbols, symbol);
    }
}

static bool is_better(const WeftSymbol *symbol, const WeftSymbol *other)
{
    if (symbol->rank != other->rank)
        return symbol->rank < other->rank;
    return weft_name_is_plainer(symbol->name, other->name);
}

void weft_symbols_index(GArray *symbols)
{
    weft_address_ranges_sort(symbols);
    WeftSymbol *all = (WeftSymbol *)symbols->data;
    guint kept = 0;
    for (guint i = 0; i < symbols->len; i++) {
        WeftSymbol *last = kept ? &all[kept - 1] : NULL;
        if (last && last->span.start == all[i].span.start) {
            if (is_better(&all[i], last))
                *last = all[i];
        } else if (!last || all[i].span.start >= last->span.end ||
                   all[i].span.end > last->span.end) {
            /* What is left out here is a label inside the last symbol. */
            all[kept++] = all[i];
        }
    }
    g_array_set_size(symbols, kept);
}

GArray *weft_symbols_read(const WeftElfFile *const *files, size_t count, WeftSymbolKind kind)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(WeftSymbol));
    for (size_t i = 0; i < count; i++) {
        if (files[i]) {
            add_table(symbols, files[i], SHT_SYMTAB, kind);
            add_table(symbols, files[i], SHT_DYNSYM, kind);
        }
    }
    weft_symbols_index(symbols);
    return symbols;
}

GHashTable *weft_symbols_read_exports(const WeftElfFile *file)
{
    GHashTable *exports = g_hash_table_new(g_str_hash, g_str_equal);
    SymbolTable table = find_table(file, SHT_DYNSYM);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table.entries, i, &entry); i++) {
        unsigned type = GELF_ST_TYPE(entry.st_info);
        const char *name = defined_name(&table, &entry);
        if (name && (type == STT_FUNC || type == STT_GNU_IFUNC) && !is_old_version(&table, i, name))
            g_hash_table_insert(exports, (char *)name,
                                GSIZE_TO_POINTER(type == STT_FUNC ? entry.st_value : 0));
    }
    return exports;
}

uint64_t weft_symbols_find_export(const WeftElfFile *file, const char *name)
{
    SymbolTable table = find_table(file, SHT_DYNSYM);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table.entries, i, &entry); i++) {
        if (g_strcmp0(defined_name(&table, &entry), name) == 0)
            return entry.st_value;
    }
    return 0;
}
