/* The codecs are called directly. libarchive would hide their loops, but of a gzip or xz file that
 * is cut short it drops up to 64 KiB that can be read, and it does not know atrace's streams. */
#include "analysis/import/decompress.h"

#include "format/error.h"

#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Traces shrink by 5 to 50 times, so an input that grows by more than this is refused; but a small
 * one may always grow to the second size, in bytes. */
#define MAX_RATIO 500
#define ALWAYS_ALLOWED_SIZE (64 << 20)
/* Bytes that a decoder may use for its dictionary. `xz -9` needs 65 MiB. */
#define MAX_DICTIONARY_SIZE (256 << 20)

typedef struct {
    const uint8_t *in;
    size_t in_size;
    size_t in_used;
    uint8_t *out;
    size_t out_size;
    size_t out_used;
    size_t limit;
    bool is_too_large;
} Job;

size_t weft_memory_input_limit(void)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return (size_t)MIN(memory / 2, SIZE_MAX / 4);
}

size_t weft_unpacked_size_limit(size_t size)
{
    return (size_t)MIN(MAX((uint64_t)size * MAX_RATIO, ALWAYS_ALLOWED_SIZE),
                       weft_memory_input_limit());
}

static bool make_room(Job *job)
{
    if (job->out_used < job->out_size)
        return true;
    size_t size = MIN(MAX(job->out_size * 2, 1 << 16), job->limit);
    uint8_t *out = size > job->out_size ? g_try_realloc(job->out, size) : NULL;
    job->is_too_large = !out;
    if (out) {
        job->out = out;
        job->out_size = size;
    }
    return out;
}

static bool starts_with(const uint8_t *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

#define GZIP_MAGIC "\x1f\x8b"

static bool run_zlib(Job *job)
{
    z_stream stream = {0};
    const int any_header = 32;
    int status = inflateInit2(&stream, MAX_WBITS + any_header);
    while (status == Z_OK && make_room(job)) {
        stream.next_in = job->in + job->in_used;
        stream.avail_in = (uInt)MIN(job->in_size - job->in_used, G_MAXINT);
        stream.next_out = job->out + job->out_used;
        stream.avail_out = (uInt)MIN(job->out_size - job->out_used, G_MAXINT);
        status = inflate(&stream, Z_NO_FLUSH);
        job->in_used = (size_t)(stream.next_in - job->in);
        job->out_used = (size_t)(stream.next_out - job->out);
        if (status == Z_STREAM_END &&
            starts_with(stream.next_in, job->in_size - job->in_used, GZIP_MAGIC))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static bool run_xz(Job *job)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_DICTIONARY_SIZE, LZMA_CONCATENATED);
    stream.next_in = job->in;
    stream.avail_in = job->in_size;
    while (status == LZMA_OK && make_room(job)) {
        stream.next_out = job->out + job->out_used;
        stream.avail_out = job->out_size - job->out_used;
        status = lzma_code(&stream, LZMA_FINISH);
        job->out_used = (size_t)stream.total_out;
    }
    job->in_used = (size_t)stream.total_in;
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

static bool run_zstd(Job *job)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {job->in, job->in_size, 0};
    size_t wanted = 1;
    while (context && make_room(job)) {
        ZSTD_outBuffer out = {job->out, job->out_size, job->out_used};
        wanted = ZSTD_decompressStream(context, &out, &in);
        job->out_used = out.pos;
        if (ZSTD_isError(wanted) || (in.pos == in.size && (wanted == 0 || out.pos < out.size)))
            break;
    }
    job->in_used = in.pos;
    ZSTD_freeDCtx(context);
    return wanted == 0 && in.pos == in.size;
}

typedef bool (*Codec)(Job *job);

/* `atrace -z` prints a line or two, then this mark, then a zlib stream. */
static Codec find_atrace_stream(const uint8_t *data, size_t size, size_t *offset)
{
    static const char mark[] = "TRACE:\n\x78\x9c";
    const size_t preamble_limit = 256;
    const uint8_t *found = memmem(data, MIN(size, preamble_limit), mark, sizeof mark - 1);
    if (!found)
        return NULL;
    *offset = (size_t)(found - data) + strlen("TRACE:\n");
    return run_zlib;
}

static Codec find_codec(GBytes *bytes, size_t *offset)
{
    static const struct {
        const char *magic;
        Codec run;
    } codecs[] = {
        {GZIP_MAGIC, run_zlib},
        {"\xfd\x37zXZ", run_xz},
        {"\x28\xb5\x2f\xfd", run_zstd},
        {"\x50\x2a\x4d\x18", run_zstd}, /* pzstd starts with a frame to skip */
    };
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    *offset = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(codecs); i++)
        if (starts_with(data, size, codecs[i].magic))
            return codecs[i].run;
    return size > 0 ? find_atrace_stream(data, size, offset) : NULL;
}

bool weft_is_compressed(GBytes *bytes)
{
    size_t offset;
    return find_codec(bytes, &offset);
}

GBytes *weft_decompress(GBytes *bytes, const char *name, size_t *flaw_offset, GError **error)
{
    Job job = {0};
    job.in = g_bytes_get_data(bytes, &job.in_size);
    job.limit = weft_unpacked_size_limit(job.in_size);
    Codec run = find_codec(bytes, &job.in_used);
    g_assert(run);
    bool is_whole = run(&job);

    if (job.is_too_large) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s unpacks to more than %zu MiB, which is the limit for it. Unpack it to a "
                    "file first, and open that.",
                    name, job.out_size >> 20);
    } else if (!is_whole && job.out_used == 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is compressed, but cut short or damaged at byte %zu. Copy it again.", name,
                    job.in_used);
    } else {
        if (!is_whole)
            *flaw_offset = job.in_used;
        return g_bytes_new_take(g_realloc(job.out, job.out_used), job.out_used);
    }
    g_free(job.out);
    return NULL;
}

/* libdeflate is several times as fast as zlib, but gives nothing of a stream that is cut, and
 * starts over whenever the room proves too small. */
static bool run_whole_zlib(Job *job)
{
    const size_t usual_ratio = 8;
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    enum libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
    job->out_size = MIN(job->in_size * (usual_ratio / 2), job->limit / 2);
    while (decoder && result == LIBDEFLATE_INSUFFICIENT_SPACE) {
        job->out_used = job->out_size;
        if (!make_room(job))
            break;
        result = libdeflate_zlib_decompress(decoder, job->in, job->in_size, job->out, job->out_size,
                                            &job->out_used);
    }
    libdeflate_free_decompressor(decoder);
    if (result != LIBDEFLATE_SUCCESS)
        job->out_used = 0;
    return result == LIBDEFLATE_SUCCESS;
}

GBytes *weft_decompress_part(const void *data, size_t size, bool is_zstd, size_t limit,
                             WeftUnpacked *outcome)
{
    Job job = {.in = data, .in_size = size, .limit = limit};
    const bool is_whole = is_zstd ? run_zstd(&job) : run_whole_zlib(&job);
    *outcome = job.is_too_large ? WEFT_UNPACKED_TOO_LARGE
               : is_whole       ? WEFT_UNPACKED_WHOLE
                                : WEFT_UNPACKED_FLAWED;
    return g_bytes_new_take(g_realloc(job.out, job.out_used), job.out_used);
}
