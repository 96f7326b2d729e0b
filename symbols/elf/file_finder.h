/* Finds the files behind a mapping: the binary itself, its debug file and their dwz file.
 * A file whose build id differs from the one asked for is never given. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/elf/search_paths.h"

typedef struct WeftFileFinder WeftFileFinder;

WeftFileFinder *weft_file_finder_create(const WeftFileSources *sources);
void weft_file_finder_destroy(WeftFileFinder *finder);

/* Opens a mapped file, or returns -1. `build_id` is empty if any will do. */
int weft_file_finder_open_binary(WeftFileFinder *finder, const WeftFileRequest *request,
                                 const char *build_id);
/* A process's perf map, or a jitdump that was supplied for it. `pid` is 0 if it is not known. */
int weft_file_finder_open_jit_map(WeftFileFinder *finder, int32_t pid);
/* A jitdump that a process has mapped. */
int weft_file_finder_open_jitdump(WeftFileFinder *finder, const WeftFileRequest *request);

/* A file with DWARF, or else with symbols, that has `build_id`; or NULL. `binary` is the file
 * that `request` names, and may be NULL. */
WeftElfFile *weft_file_finder_find_debug_file(WeftFileFinder *finder,
                                              const WeftFileRequest *request, const char *build_id,
                                              const WeftElfFile *binary);
/* The file into which dwz moved a part of `dwarf`, or NULL. */
WeftElfFile *weft_file_finder_find_shared_dwarf(WeftFileFinder *finder, int32_t pid, Dwarf *dwarf);
/* The .dwp file of a binary, by its name alone; or NULL. */
WeftElfFile *weft_file_finder_find_package(WeftFileFinder *finder, const WeftFileRequest *request,
                                           const char *build_id);
