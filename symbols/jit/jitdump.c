/* Reads perf's jitdump format, in this machine's byte order. The machine code is left unread. */
#include "format/cursor.h"
#include "symbols/jit/readers.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0x4a695444
#define FILE_HEADER_BYTES 40
#define RECORD_HEADER_BYTES 16
/* A record that loads code has this much before its label and after the header. */
#define LOAD_FIELD_BYTES 40
#define MAX_LABEL_BYTES 4096
/* What a record counts for at least, so that a file of empty ones is soon given up too. */
#define MIN_RECORD_COST 64

enum {
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
};

bool weft_jitdump_recognise(int fd)
{
    uint8_t magic[4];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic && weft_load_u32(magic) == MAGIC;
}

typedef struct {
    off_t position;
    uint32_t kind;
    uint32_t size; /* with its header */
} Record;

static bool read_header(const WeftJitFile *file, off_t position, Record *record)
{
    uint8_t bytes[RECORD_HEADER_BYTES];
    if (pread(file->fd, bytes, sizeof bytes, position) != sizeof bytes)
        return false;
    *record = (Record){position, weft_load_u32(bytes), weft_load_u32(bytes + 4)};
    return record->size >= RECORD_HEADER_BYTES;
}

/* A cursor over at most `most` bytes after the header, which lie in the new `*buffer`. */
static WeftCursor read_body(const WeftJitFile *file, const Record *record, size_t most,
                            uint8_t **buffer)
{
    const size_t wanted = MIN(record->size - RECORD_HEADER_BYTES, most);
    *buffer = g_malloc(wanted + 1);
    const ssize_t size = pread(file->fd, *buffer, wanted, record->position + RECORD_HEADER_BYTES);
    return weft_cursor(*buffer, (size_t)MAX(size, 0));
}

/* Each entry says where a line's code begins, so it ends the row of the entry before it. */
static void read_rows(WeftJitFile *file, WeftJitTable *table, const WeftJitCode *code, GArray *rows)
{
    Record record;
    if (!file->lines_position || !read_header(file, file->lines_position, &record))
        return;
    g_autofree uint8_t *buffer = NULL;
    WeftCursor body = read_body(file, &record, WEFT_JIT_MAX_ITEM_BYTES, &buffer);
    file->taken_bytes += body.size;
    if (weft_cursor_u64(&body) != code->base)
        return;
    const uint64_t size = MIN(code->span.end - code->base, UINT32_MAX);
    WeftJitFunction function = *code->function;
    WeftJitRow row = {.line = function.line, .function = code->function};
    for (uint64_t left = weft_cursor_u64(&body); left > 0; left--) {
        const uint64_t offset = weft_cursor_u64(&body) - code->base;
        const uint32_t line = weft_cursor_u32(&body);
        weft_cursor_u32(&body);
        const char *source = weft_cursor_string(&body);
        if (body.failed || offset < row.end || offset >= size)
            break;
        if (offset > row.end) {
            row.end = (uint32_t)offset;
            g_array_append_val(rows, row);
        }
        /* This mark stands for the previous entry's file. */
        if (!g_str_equal(source, "\xff"))
            function.file = g_string_chunk_insert_const(table->strings, source);
        row.line = line;
        row.function = weft_jit_table_intern(table, function);
    }
    row.end = (uint32_t)size;
    g_array_append_val(rows, row);
}

static void load(WeftJitFile *file, WeftJitTable *table, const Record *record)
{
    g_autofree uint8_t *buffer = NULL;
    WeftCursor body = read_body(file, record, LOAD_FIELD_BYTES + MAX_LABEL_BYTES, &buffer);
    weft_cursor_skip(&body, 16); /* the process, the thread and the mapping's address */
    const uint64_t start = weft_cursor_u64(&body);
    const uint64_t end = start + weft_cursor_u64(&body);
    weft_cursor_u64(&body);
    const char *label = weft_cursor_string(&body);
    file->taken_bytes += body.offset;
    if (body.failed || !*label || end <= start)
        return;
    WeftJitCode code = {
        .span = {start, end},
        .base = start,
        .function = weft_jit_table_intern(table, weft_jit_name_parse(label, table->strings)),
    };
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftJitRow));
    /* V8 gives the lines of inlined functions without their names, and shifts their addresses. */
    if (!*code.function->file)
        read_rows(file, table, &code, rows);
    code.row_count = rows->len;
    weft_jit_table_add(table, &code, (const WeftJitRow *)(void *)rows->data);
}

static void move(const WeftJitFile *file, WeftJitTable *table, const Record *record)
{
    g_autofree uint8_t *buffer = NULL;
    WeftCursor body = read_body(file, record, LOAD_FIELD_BYTES, &buffer);
    weft_cursor_skip(&body, 16);
    const uint64_t from = weft_cursor_u64(&body);
    const uint64_t to = weft_cursor_u64(&body);
    if (!body.failed)
        weft_jit_table_move(table, from, to);
}

static bool skip_file_header(WeftJitFile *file)
{
    uint8_t bytes[FILE_HEADER_BYTES];
    if (pread(file->fd, bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    file->position = MAX(weft_load_u32(bytes + 8), FILE_HEADER_BYTES);
    return true;
}

void weft_jitdump_read(WeftJitFile *file, WeftJitTable *table)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0 || (file->position == 0 && !skip_file_header(file)))
        return;
    for (Record record; file->taken_bytes < WEFT_JIT_MAX_FILE_BYTES &&
                        read_header(file, file->position, &record) &&
                        record.size <= status.st_size - file->position;
         file->position += record.size) {
        file->taken_bytes += MIN_RECORD_COST;
        if (record.kind == RECORD_LINES) {
            file->lines_position = record.position;
        } else if (record.kind == RECORD_LOAD) {
            load(file, table, &record);
            file->lines_position = 0;
        } else if (record.kind == RECORD_MOVE) {
            move(file, table, &record);
        }
    }
}
