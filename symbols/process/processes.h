/* The address spaces of all processes and of the kernel, and the sites in them. */
#pragma once

#include "symbols/elf/binary_cache.h"
#include "symbols/process/address_space.h"
#include "symbols/process/code_site.h"

typedef struct {
    WeftBinaryCache cache;
    GHashTable *spaces; /* by pid */
    WeftBinary *kernel;
    WeftBinary *nowhere; /* has the addresses at which nothing is known to be mapped */
    WeftKernelSymbols *kernel_symbols;
    GHashTable *named_sites; /* of the kernel, by name */
} WeftProcesses;

void weft_processes_init(WeftProcesses *processes, const WeftFileSources *sources);
void weft_processes_deinit(WeftProcesses *processes);

/* A process that is new starts with nothing mapped. */
WeftAddressSpace *weft_processes_space(WeftProcesses *processes, int32_t pid);
void weft_processes_map(WeftProcesses *processes, int32_t pid, const WeftMapping *mapping);

/* NULL if no code is mapped at `address`. */
WeftCodeSite *weft_processes_user_site(WeftProcesses *processes, WeftAddressSpace *space,
                                       uint64_t address);
WeftCodeSite *weft_processes_unmapped_site(WeftProcesses *processes, uint64_t address);
WeftCodeSite *weft_processes_kernel_site(WeftProcesses *processes, uint64_t address);
/* For a kernel function whose address is not known. */
WeftCodeSite *weft_processes_named_site(WeftProcesses *processes, const char *symbol);
