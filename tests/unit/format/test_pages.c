#include "format/page_builder.h"

#include <kbuffer.h>

typedef struct {
    int64_t time;
    uint32_t size;
    uint8_t fill;
    uint64_t missed; /* before it */
} Event;

static void keep_page(G_GNUC_UNUSED uint32_t cpu, const void *page, size_t size, void *data)
{
    g_byte_array_append(data, page, (guint)size);
}

/* Checks the decoder against libtraceevent's on one page, and returns how many events it has. */
static size_t compare_with_kbuffer(uint8_t *bytes, uint32_t page_size, uint32_t long_size)
{
    struct kbuffer *oracle =
        kbuffer_alloc(long_size == 4 ? KBUFFER_LSIZE_4 : KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
    g_assert_cmpint(kbuffer_load_subbuffer(oracle, bytes), ==, 0);
    WeftPage page;
    weft_page_open(&page, bytes, page_size, long_size);

    size_t count = 0;
    unsigned long long time;
    WeftPageEvent event = {0};
    for (void *data = kbuffer_read_event(oracle, &time); data;
         data = kbuffer_next_event(oracle, &time), count++) {
        g_assert_true(weft_page_next(&page, &event));
        g_assert_true(event.data == data);
        g_assert_cmpuint((uint64_t)event.time, ==, time);
        g_assert_cmpint((int)event.size, ==, kbuffer_event_size(oracle));
    }
    g_assert_false(weft_page_next(&page, &event));
    g_assert_false(page.is_damaged);
    kbuffer_free(oracle);
    return count;
}

static void check_round_trip(uint32_t page_size, uint32_t long_size)
{
    enum {
        COUNT = 3000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(page_size + long_size);
    g_autoptr(GByteArray) pages = g_byte_array_new();
    g_autoptr(WeftPageBuilder) builder =
        weft_page_builder_create(0, page_size, long_size, keep_page, pages);
    g_autofree Event *events = g_new(Event, COUNT);
    int64_t time = INT64_C(1) << 40;
    for (size_t i = 0; i < COUNT; i++) {
        int64_t step = INT64_C(1) << g_rand_int_range(random, 0, 34);
        time += i % 97 == 0 ? -step : step;
        events[i] = (Event){time, 4 * (uint32_t)g_rand_int_range(random, 1, 50), (uint8_t)i,
                            i % 211 == 0 ? i + 1 : 0};
        uint8_t data[200];
        memset(data, events[i].fill, sizeof data);
        if (events[i].missed > 0)
            weft_page_builder_lose(builder, events[i].missed);
        g_assert_true(weft_page_builder_add(builder, time, data, events[i].size));
    }
    weft_page_builder_flush(builder);

    const Event *next = events;
    for (size_t offset = 0; offset < pages->len; offset += page_size) {
        compare_with_kbuffer(pages->data + offset, page_size, long_size);
        WeftPage page;
        weft_page_open(&page, pages->data + offset, page_size, long_size);
        g_assert_cmpuint(page.missed_count, ==, next->missed);
        for (WeftPageEvent event; weft_page_next(&page, &event); next++) {
            g_assert_cmpint(event.time, ==, next->time);
            g_assert_cmpuint(event.size, ==, next->size);
            g_assert_cmpuint(event.data[event.size - 1], ==, next->fill);
        }
    }
    g_assert_true(next == events + COUNT);
}

static void test_round_trip(void)
{
    for (uint32_t page_size = WEFT_MIN_PAGE_SIZE; page_size <= 65536; page_size *= 4) {
        check_round_trip(page_size, 4);
        check_round_trip(page_size, 8);
    }
}

#define HEAD(type, delta) ((uint32_t)(delta) << WEFT_ENTRY_TYPE_BITS | (type))
enum {
    PAGE_SIZE = 256
};

static void fill_page(uint8_t *bytes, uint64_t time, uint64_t flags, const uint32_t *words,
                      size_t size)
{
    memset(bytes, 0, PAGE_SIZE);
    weft_store(bytes, time, 8);
    weft_store(bytes + 8, size | flags, 8);
    memcpy(bytes + 16, words, size);
}

static void test_padding_and_stamps(void)
{
    /* clang-format off */
    const uint32_t words[] = {
        HEAD(1, 5), 11,
        HEAD(WEFT_ENTRY_PADDING, 7), 8, 0,
        HEAD(1, 1), 12,
        HEAD(WEFT_ENTRY_TIME_STAMP, 3), 2,
        HEAD(1, 0), 13,
    };
    /* clang-format on */
    const int64_t times[] = {1005, 1013, (2 << 27) + 3};
    uint8_t bytes[PAGE_SIZE];
    fill_page(bytes, 1000, 0, words, sizeof words);
    g_assert_cmpuint(compare_with_kbuffer(bytes, PAGE_SIZE, 8), ==, 3);

    WeftPage page;
    WeftPageEvent event;
    weft_page_open(&page, bytes, PAGE_SIZE, 8);
    for (size_t i = 0; i < G_N_ELEMENTS(times) && weft_page_next(&page, &event); i++)
        g_assert_cmpint(event.time, ==, times[i]);

    /* An absolute stamp has no room for the high bits of a wall clock, which stay as they were. */
    fill_page(bytes, UINT64_C(1) << 60, 0, words + 7, 16);
    weft_page_open(&page, bytes, PAGE_SIZE, 8);
    g_assert_true(weft_page_next(&page, &event));
    g_assert_cmpint(event.time, ==, (INT64_C(1) << 60) + times[2]);
}

static void test_loss_of_unknown_size(void)
{
    const uint32_t words[] = {HEAD(1, 0), 1, HEAD(WEFT_ENTRY_PADDING, 0), HEAD(1, 0), 2};
    uint8_t bytes[PAGE_SIZE];
    /* The kernel's flag is a negative int, so it fills the high half of a 64-bit word. */
    fill_page(bytes, 1, ~UINT64_C(0) << 31, words, sizeof words);
    WeftPage page;
    WeftPageEvent event;
    weft_page_open(&page, bytes, PAGE_SIZE, 8);
    g_assert_true(page.has_missed);
    g_assert_cmpuint(page.missed_count, ==, 0);
    g_assert_true(weft_page_next(&page, &event));
    g_assert_false(weft_page_next(&page, &event));
    g_assert_false(page.is_damaged);
}

static void test_damage(void)
{
    const uint32_t cases[][2] = {{HEAD(2, 0), 0}, {HEAD(0, 0), 4000}, {HEAD(0, 0), 0}};
    uint8_t bytes[PAGE_SIZE];
    WeftPage page;
    WeftPageEvent event;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fill_page(bytes, 1, 0, cases[i], sizeof cases[i]);
        weft_page_open(&page, bytes, PAGE_SIZE, 8);
        g_assert_false(weft_page_next(&page, &event));
        g_assert_true(page.is_damaged);
    }
    weft_store(bytes + 8, PAGE_SIZE, 8);
    weft_page_open(&page, bytes, PAGE_SIZE, 8);
    g_assert_true(page.is_damaged);
    g_assert_false(weft_page_next(&page, &event));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pages/round-trip", test_round_trip);
    g_test_add_func("/pages/padding-and-stamps", test_padding_and_stamps);
    g_test_add_func("/pages/loss-of-unknown-size", test_loss_of_unknown_size);
    g_test_add_func("/pages/damage", test_damage);
    return g_test_run();
}
