/* Undoes the compression of a whole input: gzip, xz, zstd, or that of `atrace -z`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Bytes. No input that has to be held in memory may be larger: half of this machine's memory. */
size_t weft_memory_input_limit(void);

/* Bytes: the most that an input of this size may unpack to. */
size_t weft_unpacked_size_limit(size_t size);

bool weft_is_compressed(GBytes *bytes);

/* Unpacks as far as the data is sound. If that is not all of it, `flaw_offset` is where it stops;
 * otherwise it is left alone. */
GBytes *weft_decompress(GBytes *bytes, const char *name, size_t *flaw_offset, GError **error);

typedef enum {
    WEFT_UNPACKED_WHOLE,
    WEFT_UNPACKED_FLAWED,
    WEFT_UNPACKED_TOO_LARGE,
} WeftUnpacked;

/* Unpacks a zlib or zstd stream inside a file, to at most `limit` bytes. Never returns NULL. */
GBytes *weft_decompress_part(const void *data, size_t size, bool is_zstd, size_t limit,
                             WeftUnpacked *outcome);
