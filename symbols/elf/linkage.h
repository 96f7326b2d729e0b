/* How a binary calls through its global offset table: the PLT's stubs and the table's slots. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/elf/elf_file.h"

/* What the dynamic linker puts in a slot. */
typedef struct {
    WeftAddressRange span;
    const char *symbol; /* the address of this symbol; if NULL, then */
    uint64_t address;   /* this address of the binary itself, */
    bool is_ifunc;      /* or what the resolver there returns */
} WeftSlot;

typedef struct {
    WeftAddressRange span;
    const WeftSlot *slot; /* NULL for the code that serves lazy binding */
} WeftStub;

typedef struct {
    GArray *slots;
    GArray *stubs; /* which cover the PLT sections with no gaps */
} WeftLinkage;

/* `file` may be NULL. */
WeftLinkage *weft_linkage_read(const WeftElfFile *file);
void weft_linkage_destroy(WeftLinkage *linkage);
