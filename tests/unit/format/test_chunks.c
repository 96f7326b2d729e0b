#include "format/error.h"
#include "format/reader.h"
#include "format/writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE_SIZE = 4096
};

static const WeftRecord session = {WEFT_RECORD_SESSION, .session = {.page_size = PAGE_SIZE}};

/* Chunk 0 has the session. Each of three rounds then adds CPU 0, CPU 1 and a progress record. */
static GByteArray *make_file(void)
{
    int fd = memfd_create("chunks", 0);
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, "memory");
    weft_writer_add_record(writer, &session);
    for (int64_t round = 1; round <= 3; round++) {
        const uint8_t page[PAGE_SIZE] = {(uint8_t)round};
        weft_writer_add_pages(writer, 0, page, sizeof page);
        weft_writer_add_pages(writer, 1, page, sizeof page);
        weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_PROGRESS, .progress = {round}});
        g_assert_true(weft_writer_flush(writer, NULL));
    }
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), (guint)weft_writer_size(writer));
    g_assert_cmpint(pread(fd, file->data, file->len, 0), ==, file->len);
    close(fd);
    return file;
}

static WeftReader *open_file(const GByteArray *file)
{
    WeftReader *reader = weft_reader_create(file->data, file->len, "memory", NULL);
    g_assert_nonnull(reader);
    return reader;
}

static guint chunk_offset(const GByteArray *file, guint index)
{
    g_autoptr(WeftReader) reader = open_file(file);
    const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, index);
    return (guint)(chunk->packed - file->data) - WEFT_CHUNK_HEADER_SIZE;
}

/* R is a chunk of records and a digit one of that CPU's pages; ! comes after a gap. */
static void assert_chunks(const WeftReader *reader, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < reader->chunks->len; i++) {
        const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, i);
        g_string_append_printf(found, "%s%c", chunk->follows_gap ? "!" : "",
                               chunk->header.kind == WEFT_CHUNK_RECORDS ? 'R'
                                                                        : '0' + chunk->header.cpu);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_order(void)
{
    g_autoptr(GByteArray) file = make_file();
    g_autoptr(WeftReader) reader = open_file(file);
    assert_chunks(reader, "R01R01R01R");
    g_assert_cmpuint(reader->damage_offset, ==, 0);
    const WeftChunk *chunks = (const WeftChunk *)reader->chunks->data;
    g_assert_cmpint(chunks[9].header.horizon, ==, 2);
    g_autoptr(GByteArray) page = g_byte_array_new();
    g_assert_true(weft_chunk_unpack(&chunks[4], page));
    g_assert_cmpuint(page->len, ==, PAGE_SIZE);
    g_assert_cmpuint(page->data[0], ==, 2);
}

static void test_any_flip_costs_its_chunk(void)
{
    g_autoptr(GByteArray) file = make_file();
    guint start = chunk_offset(file, 4);
    guint end = chunk_offset(file, 5);
    for (guint offset = start; offset < end; offset++) {
        file->data[offset] ^= 0x10;
        g_autoptr(WeftReader) reader = open_file(file);
        assert_chunks(reader, "R01R1R!01R");
        g_assert_cmpuint(reader->missing_count, ==, 1);
        g_assert_cmpuint(reader->damage_offset, ==, start);
        g_assert_cmpuint(reader->doubtful_before, ==, 0);
        file->data[offset] ^= 0x10;
    }
}

static void test_missing_end_of_stream(void)
{
    g_autoptr(GByteArray) file = make_file();
    guint start = chunk_offset(file, 7);
    g_byte_array_remove_range(file, start, chunk_offset(file, 8) - start);
    g_autoptr(WeftReader) reader = open_file(file);
    assert_chunks(reader, "R01R01R1R");
    g_assert_cmpuint(reader->doubtful_before, ==, 8);
}

static void test_repeats(void)
{
    g_autoptr(GByteArray) file = make_file();
    g_autoptr(GByteArray) copy = g_byte_array_new();
    guint start = chunk_offset(file, 4);
    guint end = chunk_offset(file, 6);
    g_byte_array_append(copy, file->data, end);
    g_byte_array_append(copy, file->data + start, file->len - start);
    g_autoptr(WeftReader) reader = open_file(copy);
    assert_chunks(reader, "R01R01R01R");
    g_assert_cmpuint(reader->skipped_size, ==, end - start);

    g_byte_array_append(g_byte_array_set_size(copy, start), file->data, file->len);
    g_autoptr(WeftReader) two_recordings = open_file(copy);
    assert_chunks(two_recordings, "R01R");
}

static void test_newer_version(void)
{
    g_autoptr(GByteArray) file = make_file();
    weft_file_header_encode(WEFT_FILE_VERSION + 1, file->data);
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_reader_create(file->data, file->len, "memory", &error));
    g_assert_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED);
    g_assert_nonnull(strstr(error->message, "newer Weft"));
}

static void test_full_disk(void)
{
    int fd = open("/dev/full", O_WRONLY);
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, "out.weft");
    weft_writer_add_record(writer, &session);
    g_autoptr(GError) error = NULL;
    g_assert_false(weft_writer_flush(writer, &error));
    g_assert_error(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
    g_assert_nonnull(strstr(error->message, "Free some space"));
    g_assert_false(weft_writer_flush(writer, NULL));
    close(fd);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/chunks/order", test_order);
    g_test_add_func("/chunks/any-flip-costs-its-chunk", test_any_flip_costs_its_chunk);
    g_test_add_func("/chunks/missing-end-of-stream", test_missing_end_of_stream);
    g_test_add_func("/chunks/repeats", test_repeats);
    g_test_add_func("/chunks/newer-version", test_newer_version);
    g_test_add_func("/chunks/full-disk", test_full_disk);
    return g_test_run();
}
