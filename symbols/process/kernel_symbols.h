/* The kernel's functions, from /proc/kallsyms. */
#pragma once

#include "symbols/elf/symbol_table.h"

typedef struct WeftKernelSymbols WeftKernelSymbols;
struct WeftKernelSymbols {
    GStringChunk *names;
    GVariant *cached_names; /* in their place; or NULL */
    GArray *symbols;        /* WeftSymbol */
    uint64_t base;          /* where the kernel's code starts */
    uint64_t end;           /* and where it ends, without its modules */
    uint64_t head_size;     /* from its start, _text, to _stext */

    /* A cache lacks some code outside the kernel proper. That is read when it is first met. */
    GMutex rest_lock;
    int rest_fd;             /* of kallsyms, until then; or -1 */
    WeftKernelSymbols *rest; /* or NULL */
};

/* It has no symbols yet. */
WeftKernelSymbols *weft_kernel_symbols_create(void);
/* Takes about 0.1 s, and may be done on any thread. NULL if there are no symbols or their addresses
 * are hidden. `fd` stays open. */
WeftKernelSymbols *weft_kernel_symbols_read(int fd);
/* Adds an owner, who must destroy them too. Both do nothing with NULL. */
WeftKernelSymbols *weft_kernel_symbols_share(WeftKernelSymbols *symbols);
void weft_kernel_symbols_destroy(WeftKernelSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftKernelSymbols, weft_kernel_symbols_destroy)

/* The function that holds an address, or NULL. Any thread may ask. It may have to read the rest,
 * so a thread that must not wait searches `symbols` itself. */
const WeftSymbol *weft_kernel_symbols_find(WeftKernelSymbols *symbols, uint64_t address);
/* Of a symbol from weft_kernel_symbols_read(): its module, as `[ext4]`; or empty. */
const char *weft_kernel_symbol_owner(const WeftSymbol *symbol);

/* Adapts them to a boot of the same kernel whose code started at `base`. Modules are dropped if
 * that is another place, since they may have been anywhere. */
void weft_kernel_symbols_move(WeftKernelSymbols *symbols, uint64_t base);
