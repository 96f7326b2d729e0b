#include "symbols/elf/linkage.h"

#include "symbols/arch/architecture.h"

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
static const char *const slot_sections[] = {".got", ".got.plt"};

static const WeftArchitectureInfo *info_of(const WeftElfFile *file)
{
    return weft_architecture_info(weft_architecture_from_elf(file->machine));
}

static void add_slots(GArray *slots, const WeftElfFile *file, Elf_Scn *relocations,
                      const GElf_Shdr *header, const GElf_Shdr *table)
{
    Elf_Scn *symbols = elf_getscn(file->elf, header->sh_link);
    GElf_Shdr symbols_header = {0};
    gelf_getshdr(symbols, &symbols_header);
    Elf_Data *data = elf_getdata(relocations, NULL);
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        if (entry.r_offset - table->sh_addr >= table->sh_size)
            continue;
        WeftSlot slot = {
            .span = {entry.r_offset, entry.r_offset + sizeof(uint64_t)},
            .address = (uint64_t)entry.r_addend,
            .is_ifunc = GELF_R_TYPE(entry.r_info) == info_of(file)->ifunc_relocation,
        };
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(entry.r_info);
        if (index && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
            slot.symbol = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
        g_array_append_val(slots, slot);
    }
}

static void read_slots(GArray *slots, const WeftElfFile *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(slot_sections); i++) {
        GElf_Shdr table;
        GElf_Shdr header;
        if (!weft_elf_file_section(file, slot_sections[i], &table))
            continue;
        for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
            if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
                add_slots(slots, file, section, &header, &table);
    }
    weft_address_ranges_sort(slots);
}

static void add_stubs(WeftLinkage *linkage, const WeftElfFile *file, const GElf_Shdr *section)
{
    enum {
        STUB_ALIGNMENT = 8
    };
    const uint8_t *code = weft_elf_file_bytes(file, section->sh_addr, section->sh_size);
    if (!code)
        return;
    WeftStub stub = {.span.start = section->sh_addr};
    for (size_t at = 0; at + STUB_ALIGNMENT <= section->sh_size; at += STUB_ALIGNMENT) {
        uint64_t address = section->sh_addr + at;
        uint64_t slot_address = info_of(file)->stub_slot(code + at, section->sh_size - at, address);
        const WeftSlot *slot = weft_address_ranges_find(linkage->slots, slot_address);
        if (!slot)
            continue;
        stub.span.end = address;
        if (at > 0)
            g_array_append_val(linkage->stubs, stub);
        stub = (WeftStub){.span.start = address, .slot = slot};
    }
    stub.span.end = section->sh_addr + section->sh_size;
    g_array_append_val(linkage->stubs, stub);
}

WeftLinkage *weft_linkage_read(const WeftElfFile *file)
{
    WeftLinkage *linkage = g_new(WeftLinkage, 1);
    linkage->slots = g_array_new(FALSE, FALSE, sizeof(WeftSlot));
    linkage->stubs = g_array_new(FALSE, FALSE, sizeof(WeftStub));
    if (!file || !info_of(file)->stub_slot)
        return linkage;
    read_slots(linkage->slots, file);
    GElf_Shdr section;
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++)
        if (weft_elf_file_section(file, stub_sections[i], &section))
            add_stubs(linkage, file, &section);
    weft_address_ranges_sort(linkage->stubs);
    return linkage;
}

void weft_linkage_destroy(WeftLinkage *linkage)
{
    g_array_unref(linkage->slots);
    g_array_unref(linkage->stubs);
    g_free(linkage);
}
