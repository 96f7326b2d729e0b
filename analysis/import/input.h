/* What a reader of one format is given. A new format is a reader and a row in load.c.
 *
 *     bool weft_FORMAT_recognise(const WeftInput *input);
 *     bool weft_FORMAT_read(const WeftInput *input, GError **error);
 *
 * The reader feeds `machine`, which the loader then finishes. It fails only if nothing can be
 * trusted, and otherwise tells of flaws with weft_machine_warn(). */
#pragma once

#include "analysis/import/load.h"
#include "analysis/import/machine/stretch.h"
#include "format/error.h"

typedef struct {
    /* The whole input: never empty, already unpacked, not NUL-terminated. Text has no byte order
     * mark and is not UTF-16. Take a reference to `bytes` to use it after the load. */
    const uint8_t *data;
    size_t size;
    GBytes *bytes;
    bool is_mapped;                 /* it is a file's own pages */
    const char *name;               /* for messages; safe to show */
    const WeftLoadOptions *options; /* never NULL */
    WeftMachine *machine;
} WeftInput;

/* Reports progress from 0 to 1; call it every few milliseconds. Returns false once cancelled. */
bool weft_input_advance(const WeftInput *input, double fraction, GError **error);

/* How many threads, with this one, should read `size` bytes of events. */
uint32_t weft_input_threads(const WeftInput *input, uint64_t size);

/* For weft_machine_keep_stretch(): what to keep of `size` bytes of binary events. */
WeftStretch weft_input_stretch(const WeftInput *input, uint64_t size);

/* Gives back the memory of a part that has been read. It stays readable. */
void weft_input_release(const WeftInput *input, const void *part, size_t size);

/* Bytes that may be read from a pipe: half of the memory that this process may use. */
size_t weft_input_stream_limit(void);
