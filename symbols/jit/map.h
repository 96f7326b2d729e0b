/* The names that a process gives its generated code, in a perf map or a jitdump. */
#pragma once

#include "symbols/elf/file_finder.h"
#include "symbols/jit/code_table.h"

typedef struct WeftJitMap WeftJitMap;

/* It asks `finder`, unless that is NULL, for the process's map when one is first needed. */
WeftJitMap *weft_jit_map_create(WeftFileFinder *finder, int32_t pid);
void weft_jit_map_destroy(WeftJitMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftJitMap, weft_jit_map_destroy)

/* Takes `fd`, a file of either kind that the process has announced, in place of any earlier one. */
void weft_jit_map_add_file(WeftJitMap *map, int fd);

/* Looks for the map, and reads it, however lately that was tried. */
void weft_jit_map_refresh(WeftJitMap *map);

/* The latest piece that covers `address`, or NULL. It is valid until the next call, and its
 * function as long as the map. */
const WeftJitCode *weft_jit_map_find(WeftJitMap *map, uint64_t address);

/* As weft_jit_table_frames(). */
GArray *weft_jit_map_frames(const WeftJitMap *map, const WeftJitCode *code, uint64_t address);
