/* Which descriptors a blocked thread's system call is on. */
#pragma once

#include "capture/kernel/procfs.h"
#include "format/cursor.h"
#include "symbols/process/kernel_symbols.h"

/* A poll of more descriptors than this is not a wait for any one of them. */
#define WEFT_MAX_CALL_DESCRIPTORS 3

typedef struct {
    int32_t fds[WEFT_MAX_CALL_DESCRIPTORS];
    uint32_t count;
} WeftCallDescriptors;

/* `stack` is a copy of the thread's stack from `call->sp` on, where a poll's array may lie. */
WeftCallDescriptors weft_call_descriptors(const WeftProcSyscall *call, WeftCursor stack);

/* The number of the call that a perf call chain is in, if it is one with descriptors; or -1.
 * Registers do not tell it. `known` starts as an empty table with direct keys, and is its cache. */
int64_t weft_call_number(const WeftKernelSymbols *symbols, GHashTable *known, WeftCursor chain);
