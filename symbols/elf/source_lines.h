/* From an address to its source lines and inlined functions, by DWARF. */
#pragma once

#include "symbols/elf/dwarf_package.h"

typedef struct {
    const char *function; /* qualified; empty if not known, like the file */
    const char *file;
    uint32_t line;
} WeftSourceFrame;

typedef struct WeftSourceLines WeftSourceLines;

/* `dwarf` must outlive it. It takes `package`, which may be NULL. Compilation units are read when
 * an address first falls in them. */
WeftSourceLines *weft_source_lines_create(Dwarf *dwarf, WeftDwarfPackage *package);
void weft_source_lines_destroy(WeftSourceLines *source);

/* Appends the WeftSourceFrame of the function at `address`, then those of the functions inlined
 * there, the innermost last; or nothing. The strings last as long as `source`. */
void weft_source_lines_find(WeftSourceLines *source, uint64_t address, GArray *frames);
