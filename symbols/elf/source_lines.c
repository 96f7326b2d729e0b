#include "symbols/elf/source_lines.h"

#include "symbols/address_ranges.h"
#include "symbols/names.h"

#include <dwarf.h>

/* Real programs nest scopes and references far less deeply; damaged ones may loop. */
#define MAX_DEPTH 256

typedef struct {
    WeftAddressRange span;
    Dwarf_Die entry;
} EntrySpan;

/* The index of units is built from the units themselves, since clang writes no .debug_aranges. */
struct WeftSourceLines {
    GArray *units;         /* EntrySpan */
    GHashTable *functions; /* from a unit's entry to the EntrySpan array of its functions */
    GHashTable *names;     /* from a function's entry */
    GStringChunk *strings;
    WeftDwarfPackage *package; /* or NULL */
};

static void add_spans(GArray *spans, Dwarf_Die *entry)
{
    EntrySpan added = {.entry = *entry};
    Dwarf_Addr base;
    for (ptrdiff_t at = 0;
         (at = dwarf_ranges(entry, at, &base, &added.span.start, &added.span.end)) > 0;)
        /* Linkers leave the code that they discard at address 0. */
        if (added.span.start > 0 && added.span.start < added.span.end)
            g_array_append_val(spans, added);
}

WeftSourceLines *weft_source_lines_create(Dwarf *dwarf, WeftDwarfPackage *package)
{
    WeftSourceLines *source = g_new(WeftSourceLines, 1);
    *source = (WeftSourceLines){
        .units = g_array_new(FALSE, FALSE, sizeof(EntrySpan)),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .names = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(4096),
        .package = package,
    };
    Dwarf_Die entry;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
        add_spans(source->units, &entry);
    weft_address_ranges_sort(source->units);
    return source;
}

void weft_source_lines_destroy(WeftSourceLines *source)
{
    g_array_unref(source->units);
    g_hash_table_unref(source->functions);
    g_hash_table_unref(source->names);
    g_string_chunk_free(source->strings);
    g_clear_pointer(&source->package, weft_dwarf_package_destroy);
    g_free(source);
}

static bool is_class(int tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Lambdas and OpenMP regions are functions inside functions. */
static void add_functions(GArray *spans, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die entry;
    if (depth > MAX_DEPTH || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&entry, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            add_spans(spans, &entry);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
            tag == DW_TAG_lexical_block || is_class(tag))
            add_functions(spans, &entry, depth + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

/* With -gsplit-dwarf, the binary's unit is a skeleton, and the rest is in a .dwp or a .dwo file. */
static Dwarf_Die find_whole_unit(WeftSourceLines *source, Dwarf_Die *unit)
{
    Dwarf_Die split = {0};
    if (source->package && weft_dwarf_package_find(source->package, unit, &split))
        return split;
    uint8_t type = 0;
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    return type == DW_UT_skeleton && split.addr ? split : *unit;
}

static EntrySpan *find_function(WeftSourceLines *source, Dwarf_Die *unit, uint64_t address)
{
    GArray *spans = g_hash_table_lookup(source->functions, unit->addr);
    if (!spans) {
        spans = g_array_new(FALSE, FALSE, sizeof(EntrySpan));
        Dwarf_Die whole = find_whole_unit(source, unit);
        add_functions(spans, &whole, 0);
        weft_address_ranges_sort(spans);
        g_hash_table_insert(source->functions, unit->addr, spans);
    }
    return weft_address_ranges_find(spans, address);
}

/* The entry that declares a function, which is the one that stands in its class or namespace. */
static Dwarf_Die find_declaration(Dwarf_Die entry)
{
    Dwarf_Attribute reference;
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++)
        if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &reference) &&
             !dwarf_attr(&entry, DW_AT_specification, &reference)) ||
            !dwarf_formref_die(&reference, &entry))
            break;
    return entry;
}

/* Moves `scope` to its child that is `entry` or holds it, since entries have no link to their
 * parent. Counts the classes with no name up to that child. */
static bool descend_towards(Dwarf_Die *scope, const Dwarf_Die *entry, unsigned *unnamed_count)
{
    Dwarf_Die next;
    bool is_nested = dwarf_tag(scope) != DW_TAG_compile_unit;
    if (dwarf_child(scope, &next) != 0)
        return false;
    do {
        *scope = next;
        *unnamed_count += is_nested && is_class(dwarf_tag(scope)) && !dwarf_diename(scope);
    } while (dwarf_siblingof(scope, &next) == 0 && (char *)next.addr <= (char *)entry->addr);
    return true;
}

static void append_qualified_name(GString *name, Dwarf_Die *declaration, unsigned depth)
{
    const char *own_name = dwarf_diename(declaration);
    Dwarf_Die scope;
    if (!own_name || depth > MAX_DEPTH || !dwarf_diecu(declaration, &scope, NULL, NULL))
        return;
    int language = dwarf_srclang(&scope);
    bool has_scopes = language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11;
    unsigned unnamed_count = 0;
    while (has_scopes && descend_towards(&scope, declaration, &unnamed_count) &&
           scope.addr != declaration->addr) {
        int tag = dwarf_tag(&scope);
        const char *part = dwarf_diename(&scope);
        if (tag == DW_TAG_subprogram) {
            Dwarf_Die outer = find_declaration(scope);
            g_string_truncate(name, 0);
            unnamed_count = 0;
            append_qualified_name(name, &outer, depth + 1);
        } else if (tag == DW_TAG_namespace) {
            g_string_append(name, part ? part : "(anonymous namespace)");
        } else if (is_class(tag) && part) {
            g_string_append(name, part);
        } else if (is_class(tag)) {
            bool is_lambda = g_str_has_prefix(own_name, "operator()");
            g_string_append_printf(name, "{%s#%u}", is_lambda ? "lambda" : "unnamed type",
                                   MAX(unnamed_count, 1));
        } else {
            continue;
        }
        g_string_append(name, "::");
    }
    g_string_append(name, own_name);
}

static char *make_name(Dwarf_Die *entry, Dwarf_Die *declaration)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    if (symbol && weft_name_is_mangled(symbol))
        return weft_name_from_symbol(symbol);
    /* gcc gives no linkage name to what is local to a file. */
    g_autoptr(GString) name = g_string_new(NULL);
    append_qualified_name(name, declaration, 0);
    return weft_name_shorten(name->str);
}

static const char *function_name(WeftSourceLines *source, Dwarf_Die *entry)
{
    Dwarf_Die declaration = find_declaration(*entry);
    char *name = g_hash_table_lookup(source->names, declaration.addr);
    if (!name) {
        g_autofree char *made = make_name(entry, &declaration);
        name = g_string_chunk_insert(source->strings, made);
        g_hash_table_insert(source->names, declaration.addr, name);
    }
    return name;
}

static const char *whole_path(WeftSourceLines *source, Dwarf_Die *unit, const char *file)
{
    if (!file)
        return "";
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    bool has_folder = folder && g_path_is_absolute(folder);
    if (!has_folder && !g_path_is_absolute(file))
        return file;
    g_autofree char *path = g_canonicalize_filename(file, has_folder ? folder : "/");
    return g_string_chunk_insert_const(source->strings, path);
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return (uint32_t)value;
}

/* Moves `scope` to the next inlined call within it that covers `address`. */
static bool enter_inlined_call(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die entry;
    for (int status = dwarf_child(scope, &entry); status == 0;) {
        int tag = dwarf_tag(&entry);
        bool is_call = tag == DW_TAG_inlined_subroutine;
        if ((!is_call && tag != DW_TAG_lexical_block) || dwarf_haspc(&entry, address) != 1) {
            status = dwarf_siblingof(&entry, &entry);
            continue;
        }
        *scope = entry;
        if (is_call)
            return true;
        status = dwarf_child(scope, &entry);
    }
    return false;
}

/* gcc splits a function in two and may inline one half into the other, "called" from its head. */
static bool is_own_half(Dwarf_Die *call, const char *name, const WeftSourceFrame *caller)
{
    int declared = 0;
    dwarf_decl_line(call, &declared);
    return name == caller->function && number_of(call, DW_AT_call_line) == (uint32_t)declared;
}

void weft_source_lines_find(WeftSourceLines *source, uint64_t address, GArray *frames)
{
    EntrySpan *unit = weft_address_ranges_find(source->units, address);
    if (!unit)
        return;
    WeftSourceFrame frame = {.function = ""};
    EntrySpan *function = find_function(source, &unit->entry, address);
    if (function) {
        Dwarf_Files *files = NULL;
        dwarf_getsrcfiles(&unit->entry, &files, NULL);
        frame.function = function_name(source, &function->entry);
        for (Dwarf_Die scope = function->entry; enter_inlined_call(&scope, address);) {
            const char *name = function_name(source, &scope);
            if (!*name || is_own_half(&scope, name, &frame))
                continue;
            const char *file = dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL);
            frame.file = whole_path(source, &unit->entry, file);
            frame.line = number_of(&scope, DW_AT_call_line);
            g_array_append_val(frames, frame);
            frame.function = name;
        }
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit->entry, address);
    int line = 0;
    dwarf_lineno(row, &line);
    frame.file = whole_path(source, &unit->entry, dwarf_linesrc(row, NULL, NULL));
    frame.line = (uint32_t)MAX(line, 0);
    g_array_append_val(frames, frame);
}
