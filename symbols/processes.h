/* The address spaces of all processes and of the kernel, and the places in them. */
#pragma once

#include "symbols/catalog.h"
#include "symbols/place.h"
#include "symbols/space.h"

typedef struct {
    WeftCatalog catalog;
    GHashTable *spaces; /* by pid */
    WeftBinary *kernel;
    WeftBinary *nowhere; /* has the addresses at which nothing is known to be mapped */
    WeftKernelSymbols *kernel_symbols;
    GHashTable *named_places; /* of the kernel, by name */
} WeftProcesses;

void weft_processes_init(WeftProcesses *processes, const WeftFileSources *sources);
void weft_processes_deinit(WeftProcesses *processes);

/* A process that is new starts with nothing mapped. */
WeftSpace *weft_processes_space(WeftProcesses *processes, int32_t pid);
void weft_processes_map(WeftProcesses *processes, int32_t pid, const WeftMapping *mapping);

/* NULL if no code is mapped at `address`. */
WeftPlace *weft_processes_user_place(WeftProcesses *processes, WeftSpace *space, uint64_t address);
WeftPlace *weft_processes_unmapped_place(WeftProcesses *processes, uint64_t address);
WeftPlace *weft_processes_kernel_place(WeftProcesses *processes, uint64_t address);
/* For a kernel function whose address is not known. */
WeftPlace *weft_processes_named_place(WeftProcesses *processes, const char *symbol);
