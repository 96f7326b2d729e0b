/* A binary's symbols, indexed by address. Names are the linker's, and belong to the files. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/elf/elf_file.h"

typedef struct {
    WeftAddressRange span; /* empty if the symbol has no size */
    const char *name;
    unsigned rank; /* among aliases; lower is better */
} WeftSymbol;

typedef enum {
    WEFT_SYMBOLS_CODE,
    WEFT_SYMBOLS_DATA,
} WeftSymbolKind;

/* The WeftSymbol array of some files, of which any may be NULL, with one name per address. */
GArray *weft_symbols_read(const WeftElfFile *const *files, size_t count, WeftSymbolKind kind);

/* Sorts symbols, and keeps the best name at each address. */
void weft_symbols_index(GArray *symbols);

/* Finds the function or variable that `file` exports by this name, in its current version. */
bool weft_symbols_find_export(const WeftElfFile *file, const char *name, GElf_Sym *entry);
