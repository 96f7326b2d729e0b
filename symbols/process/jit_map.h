/* The names that a process gives its generated code in /tmp/perf-PID.map, a file that grows. */
#pragma once

#include "symbols/elf/file_finder.h"
#include "symbols/elf/symbol_table.h"

typedef struct WeftJitMap WeftJitMap;

WeftJitMap *weft_jit_map_create(const WeftFileFinder *finder, int32_t pid);
void weft_jit_map_destroy(WeftJitMap *map);

/* The latest entry that covers `address`, or NULL. It is valid until the next call, and its name
 * as long as the map. */
const WeftSymbol *weft_jit_map_find(WeftJitMap *map, uint64_t address);
