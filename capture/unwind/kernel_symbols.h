/* The kernel's functions. unwinder.h declares how they are read. */
#pragma once

#include "capture/unwind/symbols.h"
#include "capture/unwind/unwinder.h"

struct WeftKernelSymbols {
    GStringChunk *names;
    GArray *symbols; /* WeftSymbol */
    uint64_t base;   /* where the kernel's code starts */
    uint64_t end;    /* and where it ends, without its modules */
};
