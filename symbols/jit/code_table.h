/* The pieces of generated code of one process, by address. A later piece replaces those that it
 * overlaps. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/jit/names.h"

/* A frame of the code from the previous end up to this one. Rows with the same end are frames
 * inlined into each other, outermost first. */
typedef struct {
    uint32_t end; /* an offset from the piece's base */
    uint32_t line;
    const WeftJitFunction *function;
} WeftJitRow;

typedef struct {
    WeftAddressRange span;
    /* The span's start. But if the span is that of an interpreted method's descriptor, this is
     * where the method's bytecode lies. */
    uint64_t base;
    const WeftJitFunction *function;
    uint32_t serial; /* tells it from every other piece that the table has had; never 0 */
    uint32_t row_count;
    WeftJitRow rows[]; /* by their ends */
} WeftJitCode;

typedef struct {
    GTree *pieces;
    GHashTable *functions; /* by their contents */
    GStringChunk *strings;
    uint32_t last_serial;
    bool has_methods; /* so whatever else it has is the runtime's own code */
} WeftJitTable;

void weft_jit_table_init(WeftJitTable *table);
void weft_jit_table_deinit(WeftJitTable *table);

/* A copy that lasts as long as the table. The strings must be the table's own, or constants. */
const WeftJitFunction *weft_jit_table_intern(WeftJitTable *table, WeftJitFunction function);

/* Copies `code`, with `code->row_count` of `rows`. An empty span is ignored. */
void weft_jit_table_add(WeftJitTable *table, const WeftJitCode *code, const WeftJitRow *rows);
/* Moves the piece that starts at `from`, if there is one. */
void weft_jit_table_move(WeftJitTable *table, uint64_t from, uint64_t to);

/* The piece that covers `address`, until the table next changes; or NULL. */
const WeftJitCode *weft_jit_table_find(const WeftJitTable *table, uint64_t address);

/* A new array of the WeftJitFunction at `address` of `code`, each with its line there, outermost
 * first. It has at least one. */
GArray *weft_jit_table_frames(const WeftJitTable *table, const WeftJitCode *code, uint64_t address);
