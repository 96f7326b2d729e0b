#include "format/reader.h"

#include "format/error.h"
#include "format/record_codec.h"
#include "format/split_pages.h"

typedef struct {
    WeftReader *reader;
    WeftCursor cursor;
    uint64_t next_number;
    GHashTable *next_stream_numbers; /* by kind and CPU */
    uint64_t explained_count;        /* missing chunks that a gap in some stream accounts for */
} Scan;

bool weft_reader_recognise(const void *data, size_t size)
{
    return size > 0 && memcmp(data, WEFT_FILE_MAGIC, MIN(size, WEFT_FILE_MAGIC_SIZE)) == 0;
}

static bool read_file_header(WeftCursor *cursor, const char *name, GError **error)
{
    const uint8_t *bytes = weft_cursor_take(cursor, WEFT_FILE_HEADER_SIZE);
    uint32_t version = 0;
    if (!bytes)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is cut short at byte %zu, before any data. Copy it again, or record again.",
                    name, cursor->size);
    else if (!weft_file_header_decode(bytes, &version))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is damaged within its first %d bytes. Copy it again, or record again.",
                    name, WEFT_FILE_HEADER_SIZE);
    else if (version == 0 || version > WEFT_FILE_VERSION)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s has version %u of the file format, and this Weft reads up to version %d. "
                    "Open it with a newer Weft.",
                    name, version, WEFT_FILE_VERSION);
    else
        return true;
    return false;
}

static void note_damage(WeftReader *reader, size_t offset, size_t size)
{
    if (reader->damage_offset == 0)
        reader->damage_offset = offset;
    reader->skipped_size += size;
}

static void skip_to_marker(Scan *scan)
{
    WeftCursor *cursor = &scan->cursor;
    const uint8_t *here = cursor->data + cursor->offset;
    size_t left = weft_cursor_left(cursor);
    const uint8_t *marker = memmem(here + 1, left - 1, WEFT_CHUNK_MARKER, WEFT_CHUNK_MARKER_SIZE);
    size_t distance = marker ? (size_t)(marker - here) : left;
    /* The chunks of a second recording, appended to this one, must not pass for its own. */
    if (memmem(here, distance, WEFT_FILE_MAGIC, WEFT_FILE_MAGIC_SIZE))
        distance = left;
    note_damage(scan->reader, cursor->offset, distance);
    weft_cursor_skip(cursor, distance);
}

static void accept_chunk(Scan *scan, WeftChunk *chunk, size_t offset)
{
    const WeftChunkHeader *header = &chunk->header;
    if (header->number > scan->next_number) {
        scan->reader->missing_count += header->number - scan->next_number;
        scan->reader->doubtful_before = header->number;
        note_damage(scan->reader, offset, 0);
    }
    scan->next_number = (uint64_t)header->number + 1;

    void *stream = GUINT_TO_POINTER((guint)header->kind << 16 | header->cpu);
    guint expected = GPOINTER_TO_UINT(g_hash_table_lookup(scan->next_stream_numbers, stream));
    g_hash_table_insert(scan->next_stream_numbers, stream,
                        GUINT_TO_POINTER(header->stream_number + 1));
    chunk->follows_gap = header->stream_number != expected;
    scan->explained_count += header->stream_number - expected;
    if (scan->explained_count == scan->reader->missing_count)
        scan->reader->doubtful_before = 0;
    g_array_append_val(scan->reader->chunks, *chunk);
}

/* Returns false where the file ends, which may be inside a chunk. */
static bool scan_chunk(Scan *scan)
{
    size_t offset = scan->cursor.offset;
    WeftCursor ahead = scan->cursor;
    const uint8_t *header = weft_cursor_take(&ahead, WEFT_CHUNK_HEADER_SIZE);
    if (!header)
        return false;
    WeftChunk chunk = {0};
    if (!weft_chunk_header_decode(header, &chunk.header)) {
        skip_to_marker(scan);
        return true;
    }
    chunk.packed = weft_cursor_take(&ahead, chunk.header.packed_size);
    if (!chunk.packed)
        return false;
    scan->cursor = ahead;

    if (chunk.header.number >= scan->next_number && chunk.header.size <= WEFT_MAX_CHUNK_SIZE &&
        chunk.header.checksum == weft_checksum(chunk.packed, chunk.header.packed_size))
        accept_chunk(scan, &chunk, offset);
    else
        note_damage(scan->reader, offset, ahead.offset - offset);
    return true;
}

WeftReader *weft_reader_create(const void *data, size_t size, const char *name, GError **error)
{
    WeftCursor cursor = weft_cursor(data, size);
    if (!read_file_header(&cursor, name, error))
        return NULL;

    WeftReader *reader = g_new0(WeftReader, 1);
    reader->chunks = g_array_new(false, false, sizeof(WeftChunk));
    g_autoptr(GHashTable) next_stream_numbers = g_hash_table_new(NULL, NULL);
    Scan scan = {.reader = reader, .cursor = cursor, .next_stream_numbers = next_stream_numbers};
    while (scan_chunk(&scan))
        continue;
    return reader;
}

void weft_reader_destroy(WeftReader *reader)
{
    if (!reader)
        return;
    g_array_unref(reader->chunks);
    g_free(reader);
}

bool weft_chunk_unpack(const WeftChunk *chunk, GByteArray *bytes)
{
    g_byte_array_set_size(bytes, chunk->header.size);
    const size_t packed_size = chunk->header.packed_size;
    if (chunk->header.kind != WEFT_CHUNK_SPLIT_PAGES)
        return ZSTD_decompress(bytes->data, bytes->len, chunk->packed, packed_size) == bytes->len;
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    g_assert(decompressor);
    const bool is_whole =
        weft_split_pages_unpack(decompressor, chunk->packed, packed_size, bytes->data, bytes->len);
    ZSTD_freeDCtx(decompressor);
    return is_whole;
}

bool weft_chunk_read_records(const WeftChunk *chunk, WeftRecordVisitor visit, void *data)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    if (!weft_chunk_unpack(chunk, bytes))
        return false;
    WeftCursor cursor = weft_cursor(bytes->data, bytes->len);
    int64_t clock = 0;
    WeftRecord record;
    while (weft_record_decode(&cursor, &clock, &record))
        visit(&record, data);
    return !cursor.failed;
}
