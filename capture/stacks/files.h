/* Opens a process's files as that process sees them: in its mount namespace, or since deleted. */
#pragma once

#include "capture/kernel/helper.h"
#include "symbols/elf/search_paths.h"

/* Returns a descriptor for reading, or -1. */
int weft_files_open(WeftHelper *helper, const WeftFileRequest *request);

/* Where a process writes its perf-PID.map. It can be read from here after the process, and even
 * its container, is gone. */
typedef struct {
    int folder;      /* its /tmp; or -1 */
    int32_t own_pid; /* the id that it knows itself by */
    int map;         /* held open, should the process remove it; or -1 */
} WeftJitFolder;

WeftJitFolder weft_files_find_jit_folder(WeftHelper *helper, int32_t pid);
void weft_files_close_jit_folder(WeftJitFolder *place);
/* Returns a descriptor for reading, or -1. */
int weft_files_open_jit_map(const WeftJitFolder *place);
/* The same for the map in `folder`, where --jit has a runtime put it. */
int weft_files_open_agent_map(const WeftJitFolder *place, const char *folder);
