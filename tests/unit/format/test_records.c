#include "format/record_codec.h"
#include "tests/support/run.h"

static WeftRecord round_trip(const WeftRecord *record, GByteArray *bytes)
{
    int64_t clock = 0;
    weft_record_encode(record, &clock, g_byte_array_set_size(bytes, 0));
    WeftCursor cursor = weft_cursor(bytes->data, bytes->len);
    WeftRecord decoded;
    clock = 0;
    g_assert_true(weft_record_decode(&cursor, &clock, &decoded));
    g_assert_cmpuint(weft_cursor_left(&cursor), ==, 0);
    g_assert_cmpint(decoded.type, ==, record->type);
    return decoded;
}

/* Files that exist must keep their meaning: these are the bytes in docs/internals/file-format.md.
 */
static void test_documented_bytes(void)
{
    const uint8_t expected[] = {0x08, 0xd0, 0x0f, 0x04, 0x01, 0x54, 0x50, 0x07};
    WeftRecord sample = {WEFT_RECORD_SAMPLE,
                         .sample = {.time = 1000, .cpu = 1, .tid = 42, .pid = 40, .stack = 7}};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    round_trip(&sample, bytes);
    assert_same_bytes(bytes->data, bytes->len, expected, sizeof expected);
}

static void test_extreme_values(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    WeftRecord record = {
        WEFT_RECORD_ADDRESS,
        .address = {INT64_MIN, INT32_MIN, UINT64_MAX, UINT32_MAX, 0, "a \xff b", 1, 2, 3, 4},
    };
    WeftAddressRecord address = round_trip(&record, bytes).address;
    g_assert_cmpint(address.time, ==, INT64_MIN);
    g_assert_cmpint(address.pid, ==, INT32_MIN);
    g_assert_cmpuint(address.address, ==, UINT64_MAX);
    g_assert_cmpuint(address.region, ==, UINT32_MAX);
    g_assert_cmpstr(address.symbol, ==, "a \xff b");
    g_assert_cmpuint(address.shared_offset, ==, 4);

    g_autofree char *long_text = g_strnfill(WEFT_MAX_STRING_SIZE + 9, 'x');
    record = (WeftRecord){WEFT_RECORD_INFO, .info = {NULL, long_text}};
    WeftInfoRecord info = round_trip(&record, bytes).info;
    g_assert_cmpstr(info.key, ==, "");
    g_assert_cmpuint(strlen(info.value), ==, WEFT_MAX_STRING_SIZE);
}

static void test_growth(void)
{
    /* clang-format off */
    const uint8_t bytes[] = {
        0x7f, 20, 2, 0xaa, 0xbb,             /* a type from the future, at time 10 */
        WEFT_RECORD_TARGET, 2, 3, 14, 1, 2,  /* a later version's record, with two more fields */
        WEFT_RECORD_THREAD, 2, 1, 18,        /* an earlier version's, with only the first */
    };
    /* clang-format on */
    WeftCursor cursor = weft_cursor(bytes, sizeof bytes);
    int64_t clock = 0;
    WeftRecord record;
    g_assert_true(weft_record_decode(&cursor, &clock, &record));
    g_assert_cmpint(record.target.time, ==, 11);
    g_assert_cmpint(record.target.pid, ==, 7);
    g_assert_true(weft_record_decode(&cursor, &clock, &record));
    g_assert_cmpint(record.thread.tid, ==, 9);
    g_assert_cmpint(record.thread.pid, ==, 0);
    g_assert_cmpstr(record.thread.name, ==, "");
    g_assert_false(weft_record_decode(&cursor, &clock, &record));
    g_assert_false(cursor.failed);
}

static void test_malformed(void)
{
    const uint8_t cases[][4] = {
        {WEFT_RECORD_TARGET, 0, 9, 1},    /* longer than the chunk */
        {WEFT_RECORD_TARGET, 0, 1, 0x80}, /* ends inside a number */
        {WEFT_RECORD_WARNING, 0, 1, 'a'}, /* ends inside a string */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftCursor cursor = weft_cursor(cases[i], sizeof cases[i]);
        int64_t clock = 0;
        WeftRecord record;
        g_assert_false(weft_record_decode(&cursor, &clock, &record));
        g_assert_true(cursor.failed);
    }
}

static void test_cursor_keeps_failing_offset(void)
{
    WeftCursor cursor = weft_cursor("\1\2\3\4\5", 5);
    g_assert_cmphex(weft_cursor_u16(&cursor), ==, 0x0201);
    g_assert_cmphex(weft_cursor_u32(&cursor), ==, 0);
    g_assert_cmphex(weft_cursor_u8(&cursor), ==, 0);
    g_assert_false(weft_cursor_seek(&cursor, 0));
    g_assert_cmpuint(cursor.offset, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/records/documented-bytes", test_documented_bytes);
    g_test_add_func("/records/extreme-values", test_extreme_values);
    g_test_add_func("/records/growth", test_growth);
    g_test_add_func("/records/malformed", test_malformed);
    g_test_add_func("/records/cursor-keeps-failing-offset", test_cursor_keeps_failing_offset);
    return g_test_run();
}
