/* One executable or library, shared by every process that maps it. Each of its tables is built
 * when it is first needed. Addresses are the ELF file's virtual ones. */
#pragma once

#include "symbols/arch/registers.h"
#include "symbols/elf/file_finder.h"
#include "symbols/elf/linkage.h"
#include "symbols/elf/source_lines.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/go/table.h"

/* The runtimes whose generated code is known to keep frame pointers. */
typedef enum {
    WEFT_JIT_HOST_NONE,
    WEFT_JIT_HOST_HOTSPOT,
    WEFT_JIT_HOST_V8,
} WeftJitHost;

typedef struct {
    WeftFileFinder *finder;
    WeftFileRequest request;  /* of the first mapping; owns its path */
    char *build_id;           /* in hex; empty if not known */
    uint32_t flags;           /* WeftModuleFlags */
    uint32_t module;          /* the sink's id; 0 until it is sent */
    bool skips_source;        /* its frames get no lines and no inlined functions */
    WeftJitHost jit_host;     /* the runtime that it is */
    GHashTable *sites;        /* see process/code_site.h */
    GStringChunk *site_names; /* or NULL */
    GHashTable *bodies;       /* see access.c */

    int fd; /* held from the mapping until the file is read; or -1 */
    bool has_read_file;
    bool has_read_debug_file;
    bool has_read_dwarf;
    bool has_read_go_table;
    WeftElfFile *file;
    WeftElfFile *debug_file;
    WeftElfFile *shared_dwarf_file;
    Dwarf *dwarf;
    Dwarf_CFI *cfi;
    WeftSourceLines *source;
    WeftGoTable *go_table;
    WeftLinkage *linkage;
    GArray *cfi_spans;
    GArray *symbols[2]; /* by WeftSymbolKind */
} WeftBinary;

/* A function, a detached piece of one, or a PLT stub. */
typedef struct {
    WeftAddressRange span; /* empty if nothing says where it lies */
    const char *symbol;    /* or NULL */
    const WeftStub *stub;  /* or NULL */
    bool is_go;            /* so its symbol is fit to show as it is */
} WeftFunctionExtent;

WeftBinary *weft_binary_create(WeftFileFinder *finder, const WeftFileRequest *request,
                               const char *build_id);
void weft_binary_destroy(WeftBinary *binary);

/* The file, or NULL. */
const WeftElfFile *weft_binary_file(WeftBinary *binary);
/* The file, or else its debug file, which has the same segments; or NULL. */
const WeftElfFile *weft_binary_layout(WeftBinary *binary);
WeftArchitecture weft_binary_architecture(WeftBinary *binary);
/* NULL unless the file has all `size` bytes. */
const uint8_t *weft_binary_code(WeftBinary *binary, uint64_t address, uint64_t size);

/* What to add to an offset in the file to get its address, for an executable mapping of `size`
 * bytes from `file_offset`. Returns false if the file has no such code. */
bool weft_binary_find_shift(WeftBinary *binary, uint64_t file_offset, uint64_t size,
                            uint64_t *shift);

WeftFunctionExtent weft_binary_extent(WeftBinary *binary, uint64_t address);
/* The sorted WeftSymbol array, which stays the binary's; and the one that holds `address`. */
GArray *weft_binary_symbols(WeftBinary *binary, WeftSymbolKind kind);
const WeftSymbol *weft_binary_symbol(WeftBinary *binary, WeftSymbolKind kind, uint64_t address);
const WeftLinkage *weft_binary_linkage(WeftBinary *binary);
GArray *weft_binary_cfi_ranges(WeftBinary *binary);
/* Whether it exports the function; `*address` is then 0 for an ifunc. */
bool weft_binary_find_export(WeftBinary *binary, const char *name, uint64_t *address);

/* NULL unless it has Go code. */
const WeftGoTable *weft_binary_go_table(WeftBinary *binary);
/* NULL without debug information. */
WeftSourceLines *weft_binary_source(WeftBinary *binary);
/* The row of .eh_frame or .debug_frame, to be released with free(); or NULL. */
Dwarf_Frame *weft_binary_cfi_row(WeftBinary *binary, uint64_t address);
