/* Go's table of functions, the `pclntab`: names, lines, inlined calls and the sizes of frames.
 * Nothing in it is trusted. Strings point into the file, and addresses are the file's. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/elf/elf_file.h"

typedef struct WeftGoTable WeftGoTable;

typedef enum {
    WEFT_GO_OUTERMOST = 1 << 0,      /* a goroutine, a thread or a signal handler starts in it */
    WEFT_GO_SWITCHES_STACK = 1 << 1, /* so the size of its frame does not lead to its caller */
} WeftGoFunctionFlags;

typedef struct {
    WeftAddressRange span;
    const char *name;
    uint32_t flags;  /* WeftGoFunctionFlags, among others */
    uint32_t record; /* where the table describes it */
} WeftGoFunction;

/* NULL unless `file` is a 64-bit binary from Go 1.18 or later. `file` must outlive the table. */
WeftGoTable *weft_go_table_create(const WeftElfFile *file);
void weft_go_table_destroy(WeftGoTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftGoTable, weft_go_table_destroy)

/* The function that holds `address`, if one does. `table` may be NULL. */
bool weft_go_table_find(const WeftGoTable *table, uint64_t address, WeftGoFunction *function);
/* The functions in the order of their addresses. Returns false past the last. */
bool weft_go_table_get(const WeftGoTable *table, uint32_t index, WeftGoFunction *function);

/* How far the function has lowered the stack pointer at `address`; negative if not known. */
int32_t weft_go_table_frame_size(const WeftGoTable *table, const WeftGoFunction *function,
                                 uint64_t address);

/* Appends the WeftSourceFrame of the function, then those of the calls that are inlined at
 * `address`, the innermost last. As in Go's own tracebacks, the wrappers that the compiler makes
 * for `go`, `defer` and methods are left out, so there may be none. */
void weft_go_table_source_frames(const WeftGoTable *table, const WeftGoFunction *function,
                                 uint64_t address, GArray *frames);
