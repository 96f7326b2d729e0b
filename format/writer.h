/* Appends records and ring-buffer pages to a .weft file, in checksummed zstd chunks.
 *
 * Adding never fails: the first write error is kept, nothing is written after it, and the next
 * flush returns it. A writer belongs to one thread at a time. */
#pragma once

#include "format/records.h"

#include <glib.h>
#include <stdbool.h>

/* Bytes. Enough to compress well, yet little to lose to damage or to unpack for one event. */
#define WEFT_CHUNK_TARGET_SIZE ((size_t)256 << 10)

typedef struct WeftWriter WeftWriter;

/* Writes to `fd`, which stays the caller's. `name` is for messages. */
WeftWriter *weft_writer_create(int fd, const char *name);
/* Does not flush. */
void weft_writer_destroy(WeftWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftWriter, weft_writer_destroy)

void weft_writer_add_record(WeftWriter *writer, const WeftRecord *record);

/* Adds whole pages, of the session's page size, in the order in which that CPU filled them. */
void weft_writer_add_pages(WeftWriter *writer, uint32_t cpu, const void *pages, size_t size);

/* In place of that, writes at once what weft_split_pages_pack() made of `size` bytes of pages. */
void weft_writer_add_packed_pages(WeftWriter *writer, uint32_t cpu, const GByteArray *packed,
                                  uint32_t size);

/* Writes all that is buffered. A progress or end record reaches the file only after every page and
 * record that was added before it. */
bool weft_writer_flush(WeftWriter *writer, GError **error);

/* The bytes written so far. */
uint64_t weft_writer_size(const WeftWriter *writer);
