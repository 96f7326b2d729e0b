#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Files up to this size are copied, which takes a few milliseconds. A mapping would fault if the
 * file were then overwritten in place, as `cp` does to a program between two runs. */
#define COPIED_FILE_BYTES (4 << 20)
/* The files here belong to packages, whose managers replace a file and never overwrite it. */
#define PACKAGE_PREFIX "/usr/lib"
/* No real section shrinks further than this, so a larger claim is damage. */
#define MAX_COMPRESSION_RATIO 1000
/* Older <elf.h> files lack ELFCOMPRESS_ZSTD. */
#define COMPRESSED_WITH_ZSTD 2

/* Sections on variables and macros, which would be decompressed for nothing. */
static const char *const unused_sections[] = {
    ".debug_loc",     ".debug_loclists", ".debug_macro",
    ".debug_macinfo", ".debug_pubnames", ".debug_pubtypes",
    ".debug_names",   ".debug_aranges",  NULL,
};

char *weft_build_id_to_hex(const uint8_t *bytes, size_t size)
{
    GString *hex = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++) {
        g_string_append_c(hex, "0123456789abcdef"[bytes[i] >> 4]);
        g_string_append_c(hex, "0123456789abcdef"[bytes[i] & 15]);
    }
    return g_string_free(hex, FALSE);
}

static char *build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return weft_build_id_to_hex(bytes, size > 0 ? (size_t)size : 0);
}

char *weft_elf_read_build_id(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    char *build_id = elf_kind(elf) == ELF_K_ELF ? build_id_of(elf) : NULL;
    elf_end(elf);
    return build_id;
}

static void read_segments(WeftElfFile *file)
{
    size_t count = 0;
    elf_getphdrnum(file->elf, &count);
    GElf_Phdr segment;
    for (int i = 0; (size_t)i < count && gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        g_array_append_val(file->segments, segment);
        if ((segment.p_flags & PF_X) && segment.p_filesz > 0)
            file->has_code = true;
    }
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
            header.sh_type == SHT_NOBITS)
            file->has_code = false;
}

WeftElfFile *weft_elf_file_create(GBytes *image)
{
    g_autoptr(WeftElfFile) file = g_new0(WeftElfFile, 1);
    file->image = image;
    file->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;
    file->entry = header.e_entry;
    file->machine = header.e_machine;
    file->build_id = build_id_of(file->elf);
    read_segments(file);
    return g_steal_pointer(&file);
}

static bool is_from_package(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    return path && g_str_has_prefix(path, PACKAGE_PREFIX);
}

WeftElfFile *weft_elf_file_read(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return NULL;
    size_t size = (size_t)status.st_size;
    if (size > COPIED_FILE_BYTES || is_from_package(fd)) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, TRUE, NULL);
        return mapped ? weft_elf_file_create(g_mapped_file_get_bytes(mapped)) : NULL;
    }
    g_autofree void *copy = g_malloc(size);
    if (pread(fd, copy, size, 0) != status.st_size)
        return NULL;
    return weft_elf_file_create(g_bytes_new_take(g_steal_pointer(&copy), size));
}

void weft_elf_file_destroy(WeftElfFile *file)
{
    if (!file)
        return;
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    g_clear_pointer(&file->inflated, g_ptr_array_unref);
    g_array_unref(file->segments);
    g_bytes_unref(file->image);
    g_free(file->build_id);
    g_free(file);
}

static const char *section_name(const WeftElfFile *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *weft_elf_file_section(const WeftElfFile *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            g_str_equal(section_name(file, header), name))
            return section;
    return NULL;
}

const GElf_Phdr *weft_elf_file_segment(const WeftElfFile *file, uint64_t address)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (address >= segment->p_vaddr && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

const uint8_t *weft_elf_file_bytes(const WeftElfFile *file, uint64_t address, uint64_t size)
{
    const GElf_Phdr *segment = file->has_code ? weft_elf_file_segment(file, address) : NULL;
    size_t image_size;
    const uint8_t *image = g_bytes_get_data(file->image, &image_size);
    if (!segment || segment->p_offset > image_size)
        return NULL;
    uint64_t available = MIN(segment->p_filesz, image_size - segment->p_offset);
    uint64_t skipped = address - segment->p_vaddr;
    if (skipped > available || size > available - skipped)
        return NULL;
    return image + segment->p_offset + skipped;
}

static bool decompress(unsigned method, const void *input, size_t input_size, void *output,
                       size_t size)
{
    if (method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(output, size, input, input_size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && method == ELFCOMPRESS_ZLIB &&
                    libdeflate_zlib_decompress(inflater, input, input_size, output, size, NULL) ==
                        LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

/* Replaces a section's data before libdw sees it. libelf would do this with zlib, at less than
 * half the speed, and knows zstd only from version 0.189. */
static bool inflate_section(WeftElfFile *file, Elf_Scn *section)
{
    GElf_Chdr header;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || !gelf_getchdr(section, &header) || data->d_size < skipped ||
        header.ch_size / MAX_COMPRESSION_RATIO > data->d_size)
        return false;
    g_autofree void *buffer = g_try_malloc(header.ch_size);
    if (!buffer || !decompress(header.ch_type, (const char *)data->d_buf + skipped,
                               data->d_size - skipped, buffer, header.ch_size))
        return false;
    data->d_buf = buffer;
    data->d_size = header.ch_size;
    data->d_type = ELF_T_BYTE;
    g_ptr_array_add(file->inflated, g_steal_pointer(&buffer));
    return true;
}

Dwarf *weft_elf_file_dwarf(WeftElfFile *file)
{
    if (file->inflated)
        return file->dwarf;
    file->inflated = g_ptr_array_new_with_free_func(g_free);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
            continue;
        const char *name = section_name(file, &header);
        if (!g_str_has_prefix(name, ".debug_"))
            continue;
        if (g_strv_contains(unused_sections, name) || !inflate_section(file, section))
            header.sh_type = SHT_NOBITS;
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        gelf_update_shdr(section, &header);
    }
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return file->dwarf;
}

WeftElfFile *weft_elf_file_read_mini_debug_info(const WeftElfFile *file)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(weft_elf_file_section(file, ".gnu_debugdata", &header), NULL);
    if (!data)
        return NULL;
    for (size_t ratio = 8; ratio < MAX_COMPRESSION_RATIO; ratio *= 4) {
        size_t capacity = ratio * data->d_size;
        g_autofree uint8_t *image = g_try_malloc(capacity);
        uint64_t memory_limit = UINT64_C(1) << 30;
        size_t read = 0;
        size_t size = 0;
        if (image && lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &read,
                                               data->d_size, image, &size, capacity) == LZMA_OK)
            return weft_elf_file_create(g_bytes_new_take(g_steal_pointer(&image), size));
    }
    return NULL;
}
