/* Finds what Go's linker leaves in every binary for the runtime's own use, even a stripped one. */
#pragma once

#include "format/cursor.h"
#include "symbols/elf/elf_file.h"

/* The first word of the table of functions, from Go 1.18 and from Go 1.20 on. */
#define WEFT_GO_MAGIC_1_18 UINT32_C(0xfffffff0)
#define WEFT_GO_MAGIC_1_20 UINT32_C(0xfffffff1)

#define WEFT_GO_DATA_CANDIDATES 12

typedef struct {
    WeftCursor table; /* from the table's header on; it may run past the table's end */
    uint64_t text;    /* the address that the functions' offsets count from */
    /* The address that the offsets of the functions' data count from is one of these. Which one
     * differs between releases that have the same magic number. */
    uint64_t data_candidates[WEFT_GO_DATA_CANDIDATES];
} WeftGoModuleData;

/* Returns false unless `file` is a 64-bit binary from Go 1.18 or later. */
bool weft_go_module_data_find(const WeftElfFile *file, WeftGoModuleData *module);
