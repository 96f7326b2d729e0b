/* One process's address space. */
#pragma once

#include "symbols/binary.h"
#include "symbols/jit_map.h"

typedef struct {
    WeftSpan span;
    uint64_t file_offset;
    uint64_t device;
    uint64_t inode;
    WeftBinary *binary; /* NULL for data and for generated code */
    uint64_t bias;      /* an address less this is an offset in the binary; see `has_bias` */
    bool has_bias;
    bool is_executable;
    bool is_shared;
    bool is_stack;
} WeftRange;

typedef struct {
    int32_t pid;
    GArray *ranges;        /* WeftRange, which never overlap */
    WeftBinary *generated; /* stands for all its generated code; NULL until some is met */
    WeftJitMap *jit_map;
} WeftSpace;

/* With the ranges of `parent`, unless that is NULL. */
WeftSpace *weft_space_create(int32_t pid, const WeftSpace *parent);
void weft_space_destroy(WeftSpace *space);

/* Whatever the range overlaps is trimmed, split or removed. */
void weft_space_add(WeftSpace *space, const WeftRange *range);

/* The binary's own address for `address`, which may lie past the range, in the binary's data. If
 * the file is missing, the offset in the file. */
uint64_t weft_range_offset(WeftRange *range, uint64_t address);
