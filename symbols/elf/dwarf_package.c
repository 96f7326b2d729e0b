/* Each unit becomes a small ELF file in memory, whose sections point at the unit's parts of the
 * package and of the binary. libdw then reads it as an ordinary unit. */
#include "symbols/elf/dwarf_package.h"

#include "format/cursor.h"

#include <dwarf.h>

#define ADDRESS_SIZE 8
/* Bytes before a unit's first entry: in DWARF 4, and in DWARF 5 without the id of a split unit. */
#define HEADER_SIZE_4 11
#define HEADER_SIZE_5 12

typedef enum {
    INFO,
    ABBREV,
    STR_OFFSETS,
    RNGLISTS,
    STR,
    ADDR,
    RANGES,
    PART_COUNT
} Part;

static const struct {
    const char *name;
    const char *package_name; /* NULL if it is the binary's */
    uint32_t column;          /* in the package's index; 0 if all units share the section */
} parts[PART_COUNT] = {
    [INFO] = {".debug_info", ".debug_info.dwo", 1},
    [ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo", 3},
    [STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo", 6},
    [RNGLISTS] = {".debug_rnglists", ".debug_rnglists.dwo", 8},
    [STR] = {".debug_str", ".debug_str.dwo", 0},
    [ADDR] = {".debug_addr", NULL, 0},
    [RANGES] = {".debug_ranges", NULL, 0},
};

struct WeftDwarfPackage {
    WeftElfFile *file;
    WeftCursor sections[PART_COUNT];
    uint32_t column_count;
    WeftCursor ids, rows;               /* of the index, by slot */
    WeftCursor columns, offsets, sizes; /* the last two by row and column */
    GPtrArray *units;                   /* WeftElfFile */
};

static WeftCursor read_section(const WeftElfFile *file, const char *name)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(weft_elf_file_section(file, name, &header), NULL);
    return data && data->d_buf ? weft_cursor(data->d_buf, data->d_size) : weft_cursor("", 0);
}

static bool read_index(WeftDwarfPackage *package)
{
    WeftCursor index = read_section(package->file, ".debug_cu_index");
    const uint32_t version = weft_cursor_u32(&index);
    package->column_count = weft_cursor_u32(&index);
    const uint64_t row_count = weft_cursor_u32(&index);
    const uint64_t slot_count = weft_cursor_u32(&index);
    const uint64_t row_size = 4 * (uint64_t)MIN(package->column_count, UINT16_MAX);
    package->ids = weft_cursor_part(&index, 8 * slot_count);
    package->rows = weft_cursor_part(&index, 4 * slot_count);
    package->columns = weft_cursor_part(&index, row_size);
    package->offsets = weft_cursor_part(&index, row_size * row_count);
    package->sizes = weft_cursor_part(&index, row_size * row_count);
    return !index.failed && (version == 2 || version == 5) && package->column_count <= UINT16_MAX;
}

WeftDwarfPackage *weft_dwarf_package_create(WeftElfFile *file, const WeftElfFile *binary)
{
    if (!file)
        return NULL;
    WeftDwarfPackage *package = g_new0(WeftDwarfPackage, 1);
    package->file = file;
    package->units = g_ptr_array_new_with_free_func((GDestroyNotify)weft_elf_file_destroy);
    weft_elf_file_dwarf(file); /* which decompresses its sections */
    for (Part part = 0; part < PART_COUNT; part++)
        package->sections[part] = parts[part].package_name
                                      ? read_section(file, parts[part].package_name)
                                      : read_section(binary, parts[part].name);
    if (!read_index(package))
        g_clear_pointer(&package, weft_dwarf_package_destroy);
    return package;
}

void weft_dwarf_package_destroy(WeftDwarfPackage *package)
{
    g_ptr_array_unref(package->units);
    weft_elf_file_destroy(package->file);
    g_free(package);
}

static uint32_t read_cell(WeftCursor table, uint64_t index)
{
    weft_cursor_seek(&table, 4 * index);
    return weft_cursor_u32(&table);
}

/* Rows count from 1. */
static uint32_t find_row(const WeftDwarfPackage *package, uint64_t id)
{
    WeftCursor ids = package->ids;
    for (uint64_t slot = 0; weft_cursor_left(&ids) > 0; slot++)
        if (weft_cursor_u64(&ids) == id && read_cell(package->rows, slot) > 0)
            return read_cell(package->rows, slot);
    return 0;
}

static WeftCursor cut(WeftCursor section, uint64_t offset, uint64_t most)
{
    weft_cursor_seek(&section, offset);
    return weft_cursor_part(&section, MIN(most, weft_cursor_left(&section)));
}

static WeftCursor find_contribution(const WeftDwarfPackage *package, uint32_t row, Part part)
{
    for (uint32_t column = 0; column < package->column_count; column++) {
        const uint64_t cell = (uint64_t)(row - 1) * package->column_count + column;
        if (read_cell(package->columns, column) == parts[part].column)
            return cut(package->sections[part], read_cell(package->offsets, cell),
                       read_cell(package->sizes, cell));
    }
    return weft_cursor("", 0);
}

static uint64_t read_base(Dwarf_Die *skeleton, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(skeleton, name, &attribute), &value);
    return value;
}

/* Moves `abbreviations` to the first attribute of the one with this code. */
static bool find_abbreviation(WeftCursor *abbreviations, uint64_t code)
{
    for (uint64_t found; (found = weft_cursor_varint(abbreviations)) != 0;) {
        weft_cursor_varint(abbreviations);
        weft_cursor_u8(abbreviations);
        if (found == code)
            return !abbreviations->failed;
        for (uint64_t name = 1, form = 1; name || form;) {
            name = weft_cursor_varint(abbreviations);
            form = weft_cursor_varint(abbreviations);
            if (form == DW_FORM_implicit_const)
                weft_cursor_varint(abbreviations);
        }
    }
    return false;
}

/* A unit's ranges count from its skeleton's address. That takes the place of the unit's id, which
 * is as long, so that no entry moves. In DWARF 5 the id ends the header. */
static bool set_base_5(GByteArray *info, GByteArray *abbrev, uint64_t base)
{
    WeftCursor unit =
        cut(weft_cursor(info->data, info->len), HEADER_SIZE_5 + ADDRESS_SIZE, UINT64_MAX);
    WeftCursor abbreviations = weft_cursor(abbrev->data, abbrev->len);
    if (!find_abbreviation(&abbreviations, weft_cursor_varint(&unit)))
        return false;
    info->data[6] = DW_UT_compile;
    memmove(info->data + HEADER_SIZE_5, unit.data, unit.offset);
    weft_store(info->data + HEADER_SIZE_5 + unit.offset, base, ADDRESS_SIZE);
    const uint8_t attribute[] = {DW_AT_low_pc, DW_FORM_addr};
    g_byte_array_append(abbrev, attribute, sizeof attribute);
    uint8_t *place = abbrev->data + abbreviations.offset;
    memmove(place + sizeof attribute, place, weft_cursor_left(&abbreviations));
    memcpy(place, attribute, sizeof attribute);
    return true;
}

/* In DWARF 4 it is an attribute, whose name takes two bytes. */
static bool set_base_4(GByteArray *info, GByteArray *abbrev, uint64_t base, uint64_t id)
{
    static const uint8_t old_attribute[] = {0xb1, 0x42, DW_FORM_data8}; /* DW_AT_GNU_dwo_id */
    static const uint8_t attribute[] = {DW_AT_low_pc | 0x80, 0, DW_FORM_addr};
    WeftCursor unit = cut(weft_cursor(info->data, info->len), HEADER_SIZE_4, UINT64_MAX);
    WeftCursor abbreviations = weft_cursor(abbrev->data, abbrev->len);
    if (!find_abbreviation(&abbreviations, weft_cursor_varint(&unit)))
        return false;
    uint8_t *name = memmem(abbrev->data + abbreviations.offset, weft_cursor_left(&abbreviations),
                           old_attribute, sizeof old_attribute);
    uint8_t *value = memmem(info->data, info->len, &id, sizeof id);
    if (name && value) {
        memcpy(name, attribute, sizeof attribute);
        weft_store(value, base, ADDRESS_SIZE);
    }
    return name && value;
}

/* An ELF file with these sections, which are not copied. */
static WeftElfFile *wrap(const WeftCursor sections[PART_COUNT])
{
    typedef struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[PART_COUNT + 2];
        char names[PART_COUNT + 1][sizeof ".debug_str_offsets"];
    } Image;
    Image *image = g_new0(Image, 1);
    image->header = (Elf64_Ehdr){
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(Image, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = PART_COUNT + 2,
        .e_shstrndx = PART_COUNT + 1,
    };
    image->sections[PART_COUNT + 1] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = offsetof(Image, names), .sh_size = sizeof image->names};
    for (Part part = 0; part < PART_COUNT; part++) {
        g_strlcpy(image->names[part + 1], parts[part].name, sizeof *image->names);
        image->sections[part + 1] = (Elf64_Shdr){(Elf64_Word)((part + 1) * sizeof *image->names),
                                                 SHT_PROGBITS, .sh_size = 1};
    }
    WeftElfFile *file = weft_elf_file_create(g_bytes_new_take(image, sizeof *image));
    for (Part part = 0; part < PART_COUNT; part++) {
        Elf_Data *data = elf_getdata(elf_getscn(file->elf, part + 1), NULL);
        data->d_buf = (void *)sections[part].data;
        data->d_size = sections[part].size;
    }
    return file;
}

static GByteArray *copy(WeftCursor part)
{
    return g_byte_array_append(g_byte_array_new(), part.data, (guint)part.size);
}

bool weft_dwarf_package_find(WeftDwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
    Dwarf_Half version = 0;
    uint64_t id = 0;
    uint8_t address_size = 0;
    dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, &address_size, NULL);
    const uint32_t row = id && address_size == ADDRESS_SIZE ? find_row(package, id) : 0;
    if (row == 0)
        return false;
    WeftCursor sections[PART_COUNT];
    for (Part part = 0; part < PART_COUNT; part++)
        sections[part] =
            parts[part].column ? find_contribution(package, row, part) : package->sections[part];
    sections[ADDR] =
        cut(sections[ADDR],
            read_base(skeleton, version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base), UINT64_MAX);
    sections[RANGES] =
        cut(sections[RANGES], read_base(skeleton, DW_AT_GNU_ranges_base), UINT64_MAX);

    Dwarf_Addr base = 0;
    dwarf_lowpc(skeleton, &base);
    g_autoptr(GByteArray) info = copy(sections[INFO]);
    g_autoptr(GByteArray) abbrev = copy(sections[ABBREV]);
    if (!(version < 5 ? set_base_4(info, abbrev, base, id) : set_base_5(info, abbrev, base)))
        return false;
    sections[INFO] = weft_cursor(info->data, info->len);
    sections[ABBREV] = weft_cursor(abbrev->data, abbrev->len);
    WeftElfFile *file = wrap(sections);
    Dwarf *dwarf = weft_elf_file_dwarf(file);
    g_ptr_array_add(file->inflated, g_byte_array_free(g_steal_pointer(&info), FALSE));
    g_ptr_array_add(file->inflated, g_byte_array_free(g_steal_pointer(&abbrev), FALSE));
    g_ptr_array_add(package->units, file);
    Dwarf_CU *first;
    return dwarf_get_units(dwarf, NULL, &first, NULL, NULL, unit, NULL) == 0;
}
