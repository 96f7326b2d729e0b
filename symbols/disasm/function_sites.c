#include "symbols/disasm/function_sites.h"

#include "format/spelling.h"
#include "symbols/disasm/instruction.h"
#include "symbols/elf/binary.h"
#include "symbols/names.h"

#include <string.h>

/* Jumps are followed into this many functions, each of which slows its other callers a little. */
#define MAX_ROUTINES 64
/* A switch loads from its table within this many instructions of its jump. */
#define TABLE_REACH 4
#define NEAR_NAME_COUNT 5
/* Bytes. Longer names are compared by this much of them. */
#define MAX_COMPARED 64

static const char *last_part(const char *name)
{
    const char *colons = g_strrstr(name, "::");
    return colons ? colons + 2 : name;
}

static bool is_named(const char *symbol, const char *name)
{
    if (g_str_equal(symbol, name))
        return true;
    /* Demangling is slow, and the last part of a name is in its symbol too. */
    g_autofree char *word = g_strndup(last_part(name), strcspn(last_part(name), "<( "));
    if (g_ascii_isalpha(*word) && !g_str_has_prefix(word, "operator") && !strstr(symbol, word))
        return false;
    g_autofree char *shown = weft_name_from_symbol(symbol);
    g_autofree char *ending = g_strconcat("::", name, NULL);
    return g_str_equal(shown, name) || g_str_has_suffix(shown, ending);
}

/* The addresses of the symbols that are entered by calls. gcc splits a function's rare paths off as
 * .cold, and all but its first test as .part. */
static GArray *find_entries(WeftBinary *binary, const char *name)
{
    g_autoptr(GArray) wholes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const GArray *symbols = weft_binary_symbols(binary, WEFT_SYMBOLS_CODE);
    for (guint i = 0; i < symbols->len; i++) {
        const WeftSymbol *symbol = &g_array_index(symbols, WeftSymbol, i);
        if (!strstr(symbol->name, ".cold") && is_named(symbol->name, name))
            g_array_append_val(strstr(symbol->name, ".part") ? parts : wholes, symbol->span.start);
    }
    uint64_t alias = 0;
    if (wholes->len == 0 && weft_binary_find_export(binary, name, &alias) && alias)
        g_array_append_val(wholes, alias);
    return g_array_ref(wholes->len > 0 ? wholes : parts);
}

static bool add_once(GArray *numbers, uint64_t number)
{
    for (guint i = 0; i < numbers->len; i++) {
        if (g_array_index(numbers, uint64_t, i) == number)
            return false;
    }
    g_array_append_val(numbers, number);
    return true;
}

static void add_site(GArray *sites, WeftBinary *binary, uint64_t address)
{
    const GElf_Phdr *segment = weft_elf_file_segment(weft_binary_file(binary), address);
    if (segment)
        add_once(sites, address - segment->p_vaddr + segment->p_offset);
}

static bool is_switch(const WeftInstruction *code, guint jump)
{
    for (guint i = jump - MIN(jump, TABLE_REACH); i <= jump; i++) {
        if (code[i].memory.flags && code[i].memory.index != WEFT_BASE_NONE)
            return true;
    }
    return false;
}

/* Adds the exits of one extent, and to `extents` the start of each that it jumps to. */
static void add_exits(WeftFunctionSites *sites, WeftBinary *binary, WeftDecoder *decoder,
                      WeftAddressRange span, GArray *extents)
{
    const uint8_t *bytes = weft_binary_code(binary, span.start, span.end - span.start);
    g_autoptr(GArray) decoded = bytes ? weft_decoder_decode_all(decoder, bytes, span) : NULL;
    for (guint i = 0; decoded && i < decoded->len; i++) {
        const WeftInstruction *code = (const WeftInstruction *)decoded->data;
        const WeftOperation operation = code[i].operation;
        const uint64_t target = code[i].target;
        if (operation == WEFT_OPERATION_RETURN)
            add_site(sites->exits, binary, code[i].span.start);
        if ((operation != WEFT_OPERATION_JUMP && operation != WEFT_OPERATION_BRANCH) ||
            (target ? target >= span.start && target < span.end : is_switch(code, i)))
            continue;
        const WeftFunctionExtent next =
            target ? weft_binary_extent(binary, target) : (WeftFunctionExtent){0};
        if (!next.stub && next.span.end > next.span.start && extents->len < MAX_ROUTINES) {
            add_once(extents, next.span.start);
        } else if (operation == WEFT_OPERATION_JUMP) {
            add_site(sites->exits, binary, code[i].span.start);
            sites->jumps_out = true;
        }
    }
}

static size_t count_edits(const char *from, const char *to)
{
    g_autofree char *lower_from = g_ascii_strdown(from, (gssize)strnlen(from, MAX_COMPARED));
    g_autofree char *lower_to = g_ascii_strdown(to, (gssize)strnlen(to, MAX_COMPARED));
    return weft_spelling_distance(lower_from, lower_to);
}

static void find_near_names(WeftFunctionSites *sites, const GArray *symbols, const char *name)
{
    const char *word = last_part(name);
    const size_t most_edits = strlen(word) / 3 + 1;
    size_t distances[NEAR_NAME_COUNT + 1];
    GPtrArray *near = sites->near_names;
    for (guint i = 0; i < symbols->len; i++) {
        g_autofree char *shown = weft_name_from_symbol(g_array_index(symbols, WeftSymbol, i).name);
        size_t distance = count_edits(last_part(shown), word);
        if (strcasestr(shown, word))
            distance = MIN(distance, most_edits);
        if (distance > most_edits ||
            g_ptr_array_find_with_equal_func(near, shown, g_str_equal, NULL))
            continue;
        guint site = near->len;
        for (; site > 0 && distances[site - 1] > distance; site--)
            distances[site] = distances[site - 1];
        distances[site] = distance;
        g_ptr_array_insert(near, (gint)site, g_steal_pointer(&shown));
        g_ptr_array_set_size(near, (gint)MIN(near->len, NEAR_NAME_COUNT));
    }
}

typedef struct {
    const char *name;
    bool is_found;
} InlineSearch;

static int check_inlined(Dwarf_Die *function, void *data)
{
    InlineSearch *search = data;
    search->is_found =
        g_strcmp0(dwarf_diename(function), search->name) == 0 && dwarf_func_inline(function);
    return search->is_found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static bool is_inlined(WeftBinary *binary, const char *name)
{
    InlineSearch search = {last_part(name), false};
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    while (!search.is_found && weft_binary_source(binary) &&
           dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0)
        dwarf_getfuncs(&top, check_inlined, &search, 0);
    return search.is_found;
}

static void find_sites(WeftFunctionSites *sites, WeftBinary *binary, const char *name)
{
    g_autoptr(GArray) extents = find_entries(binary, name);
    if (extents->len == 0) {
        sites->is_inlined = is_inlined(binary, name);
        find_near_names(sites, weft_binary_symbols(binary, WEFT_SYMBOLS_CODE), name);
        return;
    }
    for (guint i = 0; i < extents->len; i++)
        add_site(sites->entries, binary, g_array_index(extents, uint64_t, i));
    WeftDecoder *decoder = weft_decoder_create(weft_binary_architecture(binary));
    for (guint i = 0; i < extents->len; i++)
        add_exits(sites, binary, decoder,
                  weft_binary_extent(binary, g_array_index(extents, uint64_t, i)).span, extents);
    weft_decoder_destroy(decoder);
}

bool weft_function_sites_init(WeftFunctionSites *sites, const char *path, const char *name)
{
    *sites = (WeftFunctionSites){
        .entries = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .exits = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .near_names = g_ptr_array_new_with_free_func(g_free),
    };
    WeftFileFinder *finder = weft_file_finder_create(&(WeftFileSources){0});
    WeftBinary *binary = weft_binary_create(finder, &(WeftFileRequest){.path = path}, "");
    const bool is_readable = weft_binary_file(binary) != NULL;
    if (is_readable)
        find_sites(sites, binary, name);
    weft_binary_destroy(binary);
    weft_file_finder_destroy(finder);
    return is_readable;
}

void weft_function_sites_deinit(WeftFunctionSites *sites)
{
    g_clear_pointer(&sites->entries, g_array_unref);
    g_clear_pointer(&sites->exits, g_array_unref);
    g_clear_pointer(&sites->near_names, g_ptr_array_unref);
}
