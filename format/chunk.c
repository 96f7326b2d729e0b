#include "format/chunk.h"

#include <zlib.h>

/* The recorder competes with its target for the CPU, so speed counts for more than size. */
#define COMPRESSION_LEVEL 1

uint32_t weft_checksum(const void *data, size_t size)
{
    return (uint32_t)crc32_z(0, data, size);
}

void weft_chunk_append_frame(ZSTD_CCtx *compressor, const void *data, size_t size,
                             GByteArray *packed)
{
    const guint start = packed->len;
    const size_t room = ZSTD_compressBound(size);
    g_byte_array_set_size(packed, start + (guint)room);
    const size_t filled =
        ZSTD_compressCCtx(compressor, packed->data + start, room, data, size, COMPRESSION_LEVEL);
    g_assert(!ZSTD_isError(filled));
    g_byte_array_set_size(packed, start + (guint)filled);
}

static uint8_t *put(uint8_t *bytes, uint64_t value, size_t size)
{
    weft_store(bytes, value, size);
    return bytes + size;
}

/* Both headers end with a checksum of the rest. */
static void seal(uint8_t *header, size_t size)
{
    put(header + size - 4, weft_checksum(header, size - 4), 4);
}

static bool is_sealed(const uint8_t *header, size_t size)
{
    return weft_load_u32(header + size - 4) == weft_checksum(header, size - 4);
}

void weft_file_header_encode(uint32_t version, uint8_t bytes[WEFT_FILE_HEADER_SIZE])
{
    put(mempcpy(bytes, WEFT_FILE_MAGIC, WEFT_FILE_MAGIC_SIZE), version, 4);
    seal(bytes, WEFT_FILE_HEADER_SIZE);
}

bool weft_file_header_decode(const uint8_t bytes[WEFT_FILE_HEADER_SIZE], uint32_t *version)
{
    WeftCursor cursor = weft_cursor(bytes, WEFT_FILE_HEADER_SIZE);
    bool has_magic = weft_cursor_accept(&cursor, WEFT_FILE_MAGIC, WEFT_FILE_MAGIC_SIZE);
    *version = weft_cursor_u32(&cursor);
    return has_magic && is_sealed(bytes, WEFT_FILE_HEADER_SIZE);
}

void weft_chunk_header_encode(const WeftChunkHeader *header, uint8_t bytes[WEFT_CHUNK_HEADER_SIZE])
{
    uint8_t *next = mempcpy(bytes, WEFT_CHUNK_MARKER, WEFT_CHUNK_MARKER_SIZE);
    next = put(next, header->kind, 2);
    next = put(next, header->cpu, 2);
    next = put(next, header->number, 4);
    next = put(next, header->stream_number, 4);
    next = put(next, header->packed_size, 4);
    next = put(next, header->size, 4);
    next = put(next, (uint64_t)header->horizon, 8);
    put(next, header->checksum, 4);
    seal(bytes, WEFT_CHUNK_HEADER_SIZE);
}

bool weft_chunk_header_decode(const uint8_t bytes[WEFT_CHUNK_HEADER_SIZE], WeftChunkHeader *header)
{
    WeftCursor cursor = weft_cursor(bytes, WEFT_CHUNK_HEADER_SIZE);
    if (!weft_cursor_accept(&cursor, WEFT_CHUNK_MARKER, WEFT_CHUNK_MARKER_SIZE))
        return false;
    header->kind = weft_cursor_u16(&cursor);
    header->cpu = weft_cursor_u16(&cursor);
    header->number = weft_cursor_u32(&cursor);
    header->stream_number = weft_cursor_u32(&cursor);
    header->packed_size = weft_cursor_u32(&cursor);
    header->size = weft_cursor_u32(&cursor);
    header->horizon = (int64_t)weft_cursor_u64(&cursor);
    header->checksum = weft_cursor_u32(&cursor);
    return is_sealed(bytes, WEFT_CHUNK_HEADER_SIZE);
}
