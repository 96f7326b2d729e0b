/* One process's address space. */
#pragma once

#include "symbols/elf/binary.h"
#include "symbols/jit/map.h"

typedef struct {
    WeftAddressRange span;
    uint64_t file_offset;
    uint64_t device;
    uint64_t inode;
    WeftBinary *binary; /* NULL for data and for generated code */
    uint64_t bias;      /* an address less this is an offset in the binary; see `has_bias` */
    bool has_bias;
    bool is_executable;
    bool is_shared;
    bool is_stack;
} WeftMappedRange;

typedef struct {
    int32_t pid;
    GArray *ranges;        /* WeftMappedRange, which never overlap */
    WeftBinary *generated; /* stands for all its generated code; NULL until some is met */
    WeftJitMap *jit_map;
    WeftJitHost jit_host; /* the runtime that it has mapped */
} WeftAddressSpace;

/* With the ranges of `parent`, unless that is NULL. */
WeftAddressSpace *weft_address_space_create(int32_t pid, const WeftAddressSpace *parent);
void weft_address_space_destroy(WeftAddressSpace *space);

/* Whatever the range overlaps is trimmed, split or removed. */
void weft_address_space_add(WeftAddressSpace *space, const WeftMappedRange *range);

/* The binary's own address for `address`, which may lie past the range, in the binary's data. If
 * the file is missing, the offset in the file. */
uint64_t weft_range_offset(WeftMappedRange *range, uint64_t address);
