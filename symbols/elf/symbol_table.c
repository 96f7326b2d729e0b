#include "symbols/elf/symbol_table.h"

#include "symbols/names.h"

/* In a symbol's version index: only programs linked long ago use this symbol. */
#define VERSION_HIDDEN 0x8000

/* A GNU hash table starts with its number of buckets, its first symbol, and the size and the shift
 * of its Bloom filter. */
#define HASH_HEADER_WORDS 4

enum {
    RANK_OLD_VERSION = 1 << 0,
    RANK_LOCAL = 1 << 1,
    RANK_NO_SIZE = 1 << 2,
};

typedef struct {
    Elf *elf;
    Elf_Data *entries;
    size_t count;
    Elf_Data *versions; /* only the dynamic table has this and the next */
    Elf_Data *hash;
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
            table.count = header.sh_size / MAX(header.sh_entsize, 1);
            table.names = header.sh_link;
        } else if (header.sh_type == SHT_GNU_HASH && type == SHT_DYNSYM) {
            table.hash = elf_getdata(section, NULL);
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

static void add_table(GArray *symbols, const WeftElfFile *file, SymbolTable table,
                      WeftSymbolKind kind)
{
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
        if (!files[i])
            continue;
        const SymbolTable full = find_table(files[i], SHT_SYMTAB);
        const SymbolTable dynamic = find_table(files[i], SHT_DYNSYM);
        add_table(symbols, files[i], full, kind);
        /* The full table has the dynamic one's symbols too, unless it has been pruned. */
        if (full.count < dynamic.count)
            add_table(symbols, files[i], dynamic, kind);
    }
    weft_symbols_index(symbols);
    return symbols;
}

/* The entries of the dynamic table that may have `name`: its chain in the GNU hash table, or else
 * all of them. */
static void find_candidates(const SymbolTable *table, const char *name, size_t *first, size_t *end)
{
    *first = 1;
    *end = table->count;
    const uint32_t *words = table->hash ? table->hash->d_buf : NULL;
    const size_t count = words ? table->hash->d_size / sizeof *words : 0;
    if (count < HASH_HEADER_WORDS || words[0] == 0)
        return;
    const size_t buckets =
        HASH_HEADER_WORDS + (size_t)words[2] * (gelf_getclass(table->elf) == ELFCLASS64 ? 2 : 1);
    const size_t chains = buckets + words[0];
    if (chains > count)
        return;
    *first = *end = words[buckets + (uint32_t)elf_gnu_hash(name) % words[0]];
    /* The lowest bit marks the last of a chain. */
    for (bool is_last = *first < MAX(words[1], 1); !is_last && *end - words[1] < count - chains;)
        is_last = words[chains + (*end)++ - words[1]] & 1;
}

bool weft_symbols_find_export(const WeftElfFile *file, const char *name, GElf_Sym *entry)
{
    const SymbolTable table = find_table(file, SHT_DYNSYM);
    size_t first, end;
    find_candidates(&table, name, &first, &end);
    for (size_t i = first; i < end && gelf_getsym(table.entries, (int)i, entry); i++) {
        if (g_strcmp0(defined_name(&table, entry), name) == 0 &&
            !is_old_version(&table, (int)i, name))
            return true;
    }
    return false;
}
