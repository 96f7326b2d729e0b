/* libdw tells the range of a row of the unwinding table, but not that of the whole entry. */
#include "symbols/elf/cfi_ranges.h"

#include "symbols/address_ranges.h"

#include <dwarf.h>

/* The width of a pointer in a 64-bit file; 0 for the encodings that compilers do not use here. */
static size_t encoded_size(unsigned encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_encoded(const uint8_t *bytes, unsigned encoding)
{
    uint64_t value = 0;
    memcpy(&value, bytes, encoded_size(encoding));
    return (encoding & 0x0f) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

/* How the entries that share `common` encode their addresses. */
static unsigned address_encoding(const Dwarf_CIE *common)
{
    size_t at = 0;
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (at >= common->augmentation_data_size)
            break;
        if (*letter == 'R')
            return common->augmentation_data[at];
        if (*letter == 'P')
            at += 1 + encoded_size(common->augmentation_data[at]);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

GArray *weft_cfi_ranges_read(const WeftElfFile *file)
{
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(WeftAddressRange));
    GElf_Shdr header;
    Elf_Scn *section = file ? weft_elf_file_section(file, ".eh_frame", &header) : NULL;
    Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data)
        return spans;
    const uint8_t *identity = (const uint8_t *)elf_getident(file->elf, NULL);
    g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            g_hash_table_insert(encodings, GSIZE_TO_POINTER(at),
                                GUINT_TO_POINTER(address_encoding(&entry.cie)));
            continue;
        }
        unsigned encoding = GPOINTER_TO_UINT(
            g_hash_table_lookup(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer)));
        size_t size = encoded_size(encoding);
        if (size == 0 || entry.fde.end - entry.fde.start < (ptrdiff_t)(2 * size))
            continue;
        WeftAddressRange span = {.start = read_encoded(entry.fde.start, encoding)};
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            span.start += header.sh_addr + (uint64_t)(entry.fde.start - (uint8_t *)data->d_buf);
        span.end = span.start + read_encoded(entry.fde.start + size, encoding);
        if (span.end > span.start)
            g_array_append_val(spans, span);
    }
    weft_address_ranges_sort(spans);
    return spans;
}
