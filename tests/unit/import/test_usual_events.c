/* The quick readers of Perfetto's events and columns agree with the general ones, on any bytes. */
#include "analysis/import/perfetto/columns.h"
#include "analysis/import/perfetto/usual_events.h"
#include "tests/support/run.h"

/* Of any length, but mostly short. */
static uint64_t random_number(GRand *random)
{
    const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits >> g_rand_int_range(random, g_rand_int_range(random, 0, 8) ? 36 : 0, 64);
}

static void put_field(GByteArray *out, GRand *random, uint32_t field, bool is_name)
{
    if (g_rand_int_range(random, 0, 10) == 0)
        return;
    if (is_name)
        weft_proto_put_bytes(out, field, "abcdefghijklmnopq", g_rand_int(random) % 18);
    else
        weft_proto_put_number(out, field, random_number(random));
}

/* An event, now and then with a wrong byte, in just as many bytes as may be read. */
static GBytes *make_event(GRand *random)
{
    GByteArray *out = g_byte_array_new();
    const uint32_t kinds[] = {FTRACE_SWITCH, FTRACE_WAKING, FTRACE_WAKEUP};
    const uint32_t kind = kinds[g_rand_int_range(random, 0, 3)];
    const guint event = weft_proto_open(out, BUNDLE_EVENT);
    const bool has_flags_first = g_rand_boolean(random);
    put_field(out, random, FTRACE_TIME, false);
    put_field(out, random, has_flags_first ? FTRACE_FLAGS : FTRACE_PID, false);
    put_field(out, random, has_flags_first ? FTRACE_PID : FTRACE_FLAGS, false);
    const guint message = weft_proto_open(out, kind);
    for (uint32_t field = 1; field <= (kind == FTRACE_SWITCH ? 7 : 5); field++)
        put_field(out, random, field, field == 1 || (field == 5 && kind == FTRACE_SWITCH));
    weft_proto_close(out, message);
    weft_proto_close(out, event);
    if (g_rand_boolean(random))
        out->data[g_rand_int(random) % out->len] = (uint8_t)g_rand_int(random);
    while (out->len < USUAL_REACH)
        g_byte_array_append(out, &(uint8_t){(uint8_t)g_rand_int(random)}, 1);
    GBytes *bytes = g_bytes_new(out->data, out->len);
    g_byte_array_unref(out);
    return bytes;
}

/* Returns whether the quick reader took all of it. */
static bool check_event(Layouts *layouts, WeftProto bundle)
{
    WeftProto rest = bundle;
    FtraceEvent event;
    if (!weft_usual_event_next(&rest, &event))
        return false;
    WeftProtoField field = {0};
    g_assert_true(weft_proto_next(&bundle, &field) && bundle.next == rest.next);
    const FtraceEvent expected = weft_ftrace_event_split(field.bytes);
    g_assert_true(event.time == expected.time && event.pid == expected.pid &&
                  event.flags == expected.flags && event.field == expected.field &&
                  event.message.next == expected.message.next &&
                  event.message.end == expected.message.end);

    SwitchRecord change;
    WakingRecord waking;
    const bool is_switch = event.field == FTRACE_SWITCH;
    if (is_switch ? !weft_usual_switch(event.message, &change)
                  : (event.field != FTRACE_WAKING && event.field != FTRACE_WAKEUP) ||
                        !weft_usual_waking(event.message, &waking))
        return false;
    uint8_t record[MAX_RECORD_SIZE];
    weft_layouts_learn(layouts, &event);
    const size_t size =
        weft_layout_encode(weft_layouts_find(layouts, &event), &event, NULL, 0, record);
    const uint8_t *quick = is_switch ? (const void *)&change : (const void *)&waking;
    assert_same_bytes(record + sizeof(RecordHead), size - sizeof(RecordHead),
                      quick + sizeof(RecordHead),
                      (is_switch ? sizeof change : sizeof waking) - sizeof(RecordHead));
    return true;
}

static void test_events(void)
{
    const int count = 3000;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Layouts *layouts = weft_layouts_create();
    int taken = 0;
    for (int i = 0; i < count; i++) {
        g_autoptr(GBytes) bytes = make_event(random);
        taken += check_event(layouts,
                             weft_proto(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    }
    g_assert_cmpint(taken, >, count / 3);
    weft_layouts_destroy(layouts);
}

static void test_columns(void)
{
    enum {
        MOST = 60
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 500; round++) {
        uint64_t numbers[MOST] = {0}, values[MOST];
        g_autoptr(GByteArray) out = g_byte_array_new();
        const uint32_t count = g_rand_int(random) % MOST, wanted = g_rand_int(random) % MOST;
        size_t size = 0;
        for (uint32_t i = 0; i < count; i++) {
            const bool is_short = round % 2 && g_rand_int_range(random, 0, 20) > 0;
            numbers[i] = random_number(random) & (is_short ? 0x7f : UINT64_MAX);
            weft_proto_put_varint(out, numbers[i]);
            size = i < wanted ? out->len : size;
        }
        if (round % 3 == 0)
            g_byte_array_append(out, (const uint8_t *)"\x80\xff", 2); /* it never ends */
        const WeftProto whole = weft_proto(out->data, out->len);
        WeftProto read = whole, skipped = whole;
        g_assert_cmpuint(weft_column_read(&read, values, wanted), ==, MIN(count, wanted));
        g_assert_cmpuint(weft_column_skip(&skipped, wanted), ==, MIN(count, wanted));
        assert_same_bytes(values, wanted * sizeof *values, numbers, wanted * sizeof *numbers);
        g_assert_true(read.next == whole.next + size && skipped.next == read.next);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/usual-events/events", test_events);
    g_test_add_func("/usual-events/columns", test_columns);
    return g_test_run();
}
