/* An ELF file in memory: a binary, a debug file or the vDSO. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    Elf *elf;
    GBytes *image;
    GArray *segments; /* GElf_Phdr: the loadable ones */
    char *build_id;   /* in hex; empty with none */
    uint64_t entry;
    unsigned machine;
    bool has_code; /* a debug file has the headers of code, but not its bytes */
    Dwarf *dwarf;
    GPtrArray *inflated; /* the buffers of compressed sections; NULL until DWARF is asked for */
} WeftElfFile;

/* Both give NULL for anything but a little-endian ELF file. `fd` stays open; `image` is taken,
 * and must be writable. */
WeftElfFile *weft_elf_file_read(int fd);
WeftElfFile *weft_elf_file_create(GBytes *image);
void weft_elf_file_destroy(WeftElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftElfFile, weft_elf_file_destroy)

/* The build id of an open file, reading no more than that takes. NULL unless it is ELF. */
char *weft_elf_read_build_id(int fd);
char *weft_build_id_to_hex(const uint8_t *bytes, size_t size);

/* A section that has contents, or NULL. */
Elf_Scn *weft_elf_file_section(const WeftElfFile *file, const char *name, GElf_Shdr *header);

const GElf_Phdr *weft_elf_file_segment(const WeftElfFile *file, uint64_t address);
/* The `size` bytes at a virtual address, or NULL unless the file has them all. */
const uint8_t *weft_elf_file_bytes(const WeftElfFile *file, uint64_t address, uint64_t size);

/* Its DWARF, or NULL. The first call decompresses the sections that naming code needs. */
Dwarf *weft_elf_file_dwarf(WeftElfFile *file);
/* The symbol table that Fedora and its kin compress into .gnu_debugdata, or NULL. */
WeftElfFile *weft_elf_file_read_mini_debug_info(const WeftElfFile *file);
