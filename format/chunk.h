/* The framing of a .weft file: its header, and the header of each chunk. */
#pragma once

#include "format/cursor.h"

#include <zstd.h>

#define WEFT_FILE_MAGIC "\x89WEFT\r\n\x1a"
#define WEFT_CHUNK_MARKER "\xc5WCK"

enum {
    WEFT_FILE_VERSION = 2, /* that is written; every one from 1 on is read */
    WEFT_FILE_MAGIC_SIZE = sizeof WEFT_FILE_MAGIC - 1,
    WEFT_FILE_HEADER_SIZE = 16,
    WEFT_CHUNK_MARKER_SIZE = sizeof WEFT_CHUNK_MARKER - 1,
    WEFT_CHUNK_HEADER_SIZE = 40,
    WEFT_MAX_CHUNK_SIZE = 16 << 20, /* unpacked */
};

typedef enum {
    WEFT_CHUNK_RECORDS = 1,
    WEFT_CHUNK_PAGES = 2,       /* as version 1 has them */
    WEFT_CHUNK_SPLIT_PAGES = 3, /* see split_pages.h */
} WeftChunkKind;

/* A stream is the chunks of one kind and CPU. */
typedef struct {
    uint16_t kind;
    uint16_t cpu;
    uint32_t number;        /* in the file, from 0 */
    uint32_t stream_number; /* in its stream, from 0 */
    uint32_t packed_size;
    uint32_t size;
    int64_t horizon;   /* the latest time of any record in an earlier chunk */
    uint32_t checksum; /* of the packed bytes */
} WeftChunkHeader;

uint32_t weft_checksum(const void *data, size_t size);

/* Appends `data` to a chunk's payload, as one zstd frame. */
void weft_chunk_append_frame(ZSTD_CCtx *compressor, const void *data, size_t size,
                             GByteArray *packed);

void weft_file_header_encode(uint32_t version, uint8_t bytes[WEFT_FILE_HEADER_SIZE]);
void weft_chunk_header_encode(const WeftChunkHeader *header, uint8_t bytes[WEFT_CHUNK_HEADER_SIZE]);

/* Each returns false if the magic or the header's own checksum is wrong. */
bool weft_file_header_decode(const uint8_t bytes[WEFT_FILE_HEADER_SIZE], uint32_t *version);
bool weft_chunk_header_decode(const uint8_t bytes[WEFT_CHUNK_HEADER_SIZE], WeftChunkHeader *header);
