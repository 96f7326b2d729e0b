#include "tests/support/jitdump.h"

#include "format/cursor.h"

static void put(GByteArray *dump, uint64_t value, guint size)
{
    uint8_t bytes[sizeof value];
    weft_store(bytes, value, size);
    g_byte_array_append(dump, bytes, size);
}

static void put_zeros(GByteArray *dump, guint size)
{
    while (size-- > 0)
        put(dump, 0, 1);
}

static void put_string(GByteArray *dump, const char *text)
{
    g_byte_array_append(dump, (const uint8_t *)text, (guint)strlen(text) + 1);
}

static guint begin_record(GByteArray *dump, uint32_t kind)
{
    const guint start = dump->len;
    put(dump, kind, 4);
    put_zeros(dump, 12);
    return start;
}

static void end_record(GByteArray *dump, guint start)
{
    weft_store(dump->data + start + 4, dump->len - start, 4);
}

GByteArray *jitdump_create(void)
{
    GByteArray *dump = g_byte_array_new();
    put(dump, 0x4a695444, 4);
    put(dump, 1, 4);
    put(dump, 40, 4);
    put_zeros(dump, 28);
    return dump;
}

void jitdump_add_code(GByteArray *dump, uint64_t start, uint32_t size, const char *label)
{
    const guint record = begin_record(dump, 0);
    put_zeros(dump, 8);
    put(dump, start, 8);
    put(dump, start, 8);
    put(dump, size, 8);
    put_zeros(dump, 8);
    put_string(dump, label);
    put_zeros(dump, size);
    end_record(dump, record);
}

void jitdump_add_lines(GByteArray *dump, uint64_t start, const JitdumpLine *lines)
{
    const guint record = begin_record(dump, 2);
    size_t count = 0;
    while (lines[count].file)
        count++;
    put(dump, start, 8);
    put(dump, count, 8);
    for (size_t i = 0; i < count; i++) {
        put(dump, lines[i].address, 8);
        put(dump, lines[i].line, 8);
        put_string(dump, lines[i].file);
    }
    end_record(dump, record);
}

void jitdump_add_move(GByteArray *dump, uint64_t from, uint64_t to)
{
    const guint record = begin_record(dump, 1);
    put_zeros(dump, 8);
    put(dump, to, 8);
    put(dump, from, 8);
    put(dump, to, 8);
    put_zeros(dump, 16);
    end_record(dump, record);
}
