/* Packs ring-buffer pages with the times of their events set apart.
 *
 * Events repeat and their times do not, so with a time in every event's head, zstd finds no match
 * longer than one event. Apart, the two pack smaller and faster. Any bytes come back exactly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

typedef struct {
    uint8_t *bytes;
    size_t size; /* a multiple of `page_size` */
    uint32_t page_size;
    uint32_t long_size;
} WeftPages;

/* Appends the packed form to `packed`, and leaves `pages` without their times. */
void weft_split_pages_pack(ZSTD_CCtx *compressor, const WeftPages *pages, GByteArray *packed);

/* Returns false unless that gives just `size` bytes. */
bool weft_split_pages_unpack(ZSTD_DCtx *decompressor, const uint8_t *packed, size_t packed_size,
                             uint8_t *bytes, size_t size);
