/* The kernel's functions, from /proc/kallsyms. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GStringChunk *names;
    GArray *symbols;    /* WeftSymbol */
    uint64_t base;      /* where the kernel's code starts */
    uint64_t end;       /* and where it ends, without its modules */
    uint64_t head_size; /* from its start, _text, to _stext */
} WeftKernelSymbols;

/* Takes about 0.1 s, and may be done on any thread. NULL if there are no symbols or their addresses
 * are hidden. `fd` stays open. */
WeftKernelSymbols *weft_kernel_symbols_read(int fd);
/* Does nothing with NULL. */
void weft_kernel_symbols_destroy(WeftKernelSymbols *symbols);

/* Adapts them to a boot of the same kernel whose code started at `base`. Modules are dropped if
 * that is another place, since they may have been anywhere. */
void weft_kernel_symbols_move(WeftKernelSymbols *symbols, uint64_t base);
