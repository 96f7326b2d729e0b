/* The two kinds of file in which a runtime names its code. Both grow while they are read, and
 * neither is trusted. docs/internals/generated-code.md describes them. */
#pragma once

#include "symbols/jit/code_table.h"

#include <sys/types.h>

/* A longer line or record is skipped. The largest methods' line tables are a tenth of this. */
#define WEFT_JIT_MAX_ITEM_BYTES (1 << 20)
/* No more is taken from one file, which bounds the memory and the time that it can cost. */
#define WEFT_JIT_MAX_FILE_BYTES (256 << 20)

typedef struct {
    int fd;
    off_t position;       /* after the last whole line or record */
    size_t taken_bytes;   /* what was read, which leaves out a jitdump's machine code */
    bool is_skipping;     /* the rest of a line that is too long */
    GPtrArray *methods;   /* the WeftJitFunction that a perf map has declared, by their numbers */
    off_t lines_position; /* of a jitdump's record of the lines of the next piece; or 0 */
} WeftJitFile;

/* Each adds to `table` what the file has gained since the last call. */
void weft_perf_map_read(WeftJitFile *file, WeftJitTable *table);
void weft_jitdump_read(WeftJitFile *file, WeftJitTable *table);

bool weft_jitdump_recognise(int fd);
