/* Opens a process's files as that process sees them: in its mount namespace, or since deleted. */
#pragma once

#include "capture/kernel/keeper.h"
#include "capture/unwind/files.h"

/* Both return a descriptor for reading, or -1. */
int weft_files_open(WeftKeeper *keeper, const WeftFileRequest *request);
int weft_files_open_jit_map(WeftKeeper *keeper, int32_t pid);
