#include "format/writer.h"

#include "format/chunk.h"
#include "format/page.h"
#include "format/record_codec.h"
#include "format/split_pages.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    GByteArray *pending;
    uint32_t chunk_count;
} Stream;

struct WeftWriter {
    int fd;
    char *name;
    GError *error;
    uint64_t size;
    uint32_t chunk_count;
    uint32_t page_size;
    uint32_t long_size;

    Stream records;
    int64_t clock;
    int64_t latest_time; /* of the records added */
    int64_t horizon;     /* of the records written */
    GArray *cpus;        /* Stream */

    ZSTD_CCtx *compressor;
    GByteArray *output;
};

static void stream_clear(void *stream)
{
    g_clear_pointer(&((Stream *)stream)->pending, g_byte_array_unref);
}

WeftWriter *weft_writer_create(int fd, const char *name)
{
    WeftWriter *writer = g_new(WeftWriter, 1);
    *writer = (WeftWriter){
        .fd = fd,
        .name = g_strdup(name),
        .records.pending = g_byte_array_new(),
        .cpus = g_array_new(false, true, sizeof(Stream)),
        .compressor = ZSTD_createCCtx(),
        .output = g_byte_array_new(),
    };
    g_assert(writer->compressor);
    g_array_set_clear_func(writer->cpus, stream_clear);
    return writer;
}

void weft_writer_destroy(WeftWriter *writer)
{
    if (!writer)
        return;
    g_free(writer->name);
    g_clear_error(&writer->error);
    stream_clear(&writer->records);
    g_array_unref(writer->cpus);
    ZSTD_freeCCtx(writer->compressor);
    g_byte_array_unref(writer->output);
    g_free(writer);
}

static void keep_error(WeftWriter *writer, int code)
{
    bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    g_set_error(&writer->error, G_FILE_ERROR, (int)g_file_error_from_errno(code),
                "Cannot write %s: %s. %s", writer->name, g_strerror(code),
                is_full ? "Free some space, or choose another place with -o."
                        : "Choose another place with -o.");
}

static void write_bytes(WeftWriter *writer, const uint8_t *bytes, size_t size)
{
    while (size > 0 && !writer->error) {
        ssize_t written = write(writer->fd, bytes, size);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
            writer->size += (uint64_t)written;
        } else if (written == 0 || errno != EINTR) {
            keep_error(writer, written == 0 ? ENOSPC : errno);
        }
    }
}

/* `header` has the kind, the CPU and the unpacked size. */
static void write_chunk(WeftWriter *writer, Stream *stream, WeftChunkHeader header,
                        const GByteArray *packed)
{
    if (writer->chunk_count == 0) {
        uint8_t file_header[WEFT_FILE_HEADER_SIZE];
        weft_file_header_encode(WEFT_FILE_VERSION, file_header);
        write_bytes(writer, file_header, sizeof file_header);
    }
    header.number = writer->chunk_count++;
    header.stream_number = stream->chunk_count++;
    header.packed_size = packed->len;
    header.horizon = writer->horizon;
    header.checksum = weft_checksum(packed->data, packed->len);
    uint8_t bytes[WEFT_CHUNK_HEADER_SIZE];
    weft_chunk_header_encode(&header, bytes);
    write_bytes(writer, bytes, sizeof bytes);
    write_bytes(writer, packed->data, packed->len);
}

static void write_records(WeftWriter *writer)
{
    GByteArray *pending = writer->records.pending;
    if (pending->len > 0) {
        g_byte_array_set_size(writer->output, 0);
        weft_chunk_append_frame(writer->compressor, pending->data, pending->len, writer->output);
        write_chunk(writer, &writer->records,
                    (WeftChunkHeader){.kind = WEFT_CHUNK_RECORDS, .size = pending->len},
                    writer->output);
        g_byte_array_set_size(pending, 0);
    }
    writer->clock = 0;
    writer->horizon = writer->latest_time;
}

static Stream *get_stream(WeftWriter *writer, uint32_t cpu)
{
    g_assert(cpu < WEFT_NO_CPU);
    if (cpu >= writer->cpus->len)
        g_array_set_size(writer->cpus, cpu + 1);
    return &g_array_index(writer->cpus, Stream, cpu);
}

void weft_writer_add_packed_pages(WeftWriter *writer, uint32_t cpu, const GByteArray *packed,
                                  uint32_t size)
{
    /* Pages mean nothing without the session and the formats, so those go first. */
    if (writer->chunk_count == 0)
        write_records(writer);
    const WeftChunkHeader header = {
        .kind = WEFT_CHUNK_SPLIT_PAGES, .cpu = (uint16_t)cpu, .size = size};
    write_chunk(writer, get_stream(writer, cpu), header, packed);
}

static void write_pages(WeftWriter *writer, uint32_t cpu)
{
    GByteArray *pending = get_stream(writer, cpu)->pending;
    if (!pending || pending->len == 0)
        return;
    const WeftPages pages = {pending->data, pending->len, writer->page_size, writer->long_size};
    g_autoptr(GByteArray) packed = g_byte_array_new();
    weft_split_pages_pack(writer->compressor, &pages, packed);
    weft_writer_add_packed_pages(writer, cpu, packed, pending->len);
    g_byte_array_set_size(pending, 0);
}

static void write_all_pages(WeftWriter *writer)
{
    for (uint32_t cpu = 0; cpu < writer->cpus->len; cpu++)
        write_pages(writer, cpu);
}

void weft_writer_add_record(WeftWriter *writer, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_SESSION) {
        writer->page_size = record->session.page_size;
        writer->long_size = record->session.long_size;
    }
    if (record->type == WEFT_RECORD_PROGRESS || record->type == WEFT_RECORD_END)
        write_all_pages(writer);

    weft_record_encode(record, &writer->clock, writer->records.pending);
    writer->latest_time = MAX(writer->latest_time, writer->clock);
    if (writer->records.pending->len >= WEFT_CHUNK_TARGET_SIZE)
        write_records(writer);
}

void weft_writer_add_pages(WeftWriter *writer, uint32_t cpu, const void *pages, size_t size)
{
    g_assert(writer->page_size >= WEFT_MIN_PAGE_SIZE && writer->page_size <= WEFT_MAX_PAGE_SIZE);
    g_assert(size % writer->page_size == 0);
    Stream *stream = get_stream(writer, cpu);
    if (!stream->pending)
        stream->pending = g_byte_array_new();

    for (size_t offset = 0; offset < size; offset += writer->page_size) {
        g_byte_array_append(stream->pending, (const uint8_t *)pages + offset, writer->page_size);
        if (stream->pending->len >= WEFT_CHUNK_TARGET_SIZE)
            write_pages(writer, cpu);
    }
}

bool weft_writer_flush(WeftWriter *writer, GError **error)
{
    write_all_pages(writer);
    write_records(writer);
    if (writer->error)
        g_propagate_error(error, g_error_copy(writer->error));
    return !writer->error;
}

uint64_t weft_writer_size(const WeftWriter *writer)
{
    return writer->size;
}
