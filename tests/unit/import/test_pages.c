/* The fast paths for ring-buffer pages: the merge against a sort, and the compact decoder against
 * the general one. */
#include "analysis/import/pages/merge.h"
#include "format/page_builder.h"
#include "tests/support/run.h"
#include "tests/unit/import/story.h"

#define PAGE_BYTES 4096

typedef struct {
    int64_t time;
    uint32_t cpu;
    uint32_t number; /* in its stream */
} Stamp;

static int compare_stamps(gconstpointer a, gconstpointer b)
{
    const Stamp *left = a;
    const Stamp *right = b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return left->cpu != right->cpu ? (int)left->cpu - (int)right->cpu
                                   : (int)left->number - (int)right->number;
}

static void keep_page(uint32_t cpu G_GNUC_UNUSED, const void *page, size_t size, void *bytes)
{
    g_byte_array_append(bytes, page, (guint)size);
}

/* Its events are small, so that a page holds more than a reader does, and often share their time.
 */
static GByteArray *add_stream(WeftPageSet *set, uint32_t cpu, GRand *random, GArray *stamps)
{
    GByteArray *bytes = g_byte_array_new();
    g_autoptr(WeftPageBuilder) pages =
        weft_page_builder_create(cpu, PAGE_BYTES, 8, keep_page, bytes);
    const int32_t count = g_rand_int_range(random, 0, 4) ? g_rand_int_range(random, 1, 900) : 0;
    for (Stamp stamp = {1, cpu, 0}; stamp.number < (uint32_t)count; stamp.number++) {
        stamp.time += g_rand_int_range(random, 0, 3);
        weft_page_builder_add(pages, stamp.time, &stamp, sizeof stamp);
        g_array_append_val(stamps, stamp);
    }
    weft_page_builder_flush(pages);
    WeftPageStream *stream =
        weft_page_set_add_stream(set, &(WeftPageStream){.cpu = cpu, .page_size = PAGE_BYTES});
    for (guint offset = 0; offset < bytes->len; offset += PAGE_BYTES) {
        const uint32_t size = MIN(PAGE_BYTES, bytes->len - offset);
        const WeftBlock block = {bytes->data + offset, size, size, false};
        g_array_append_val(stream->blocks, block);
    }
    return bytes;
}

static void check_event(const WeftRawEvent *event, const Stamp *expected)
{
    g_assert_nonnull(event);
    g_assert_cmpint(event->time, ==, expected->time);
    g_assert_cmpuint(event->cpu, ==, expected->cpu);
    assert_same_bytes(event->data, event->size, expected, sizeof *expected);
}

static void check_resumption(const WeftPageSet *set, const WeftMerge *merge, const GArray *stamps,
                             guint last_given)
{
    g_autofree WeftStreamPlace *places = g_new0(WeftStreamPlace, set->streams->len);
    weft_merge_save(merge, places);
    g_autoptr(WeftMerge) resumed = weft_merge_create(set, places, NULL);
    for (guint i = last_given; i < MIN(last_given + 300, stamps->len); i++)
        check_event(weft_merge_next(resumed), &g_array_index(stamps, Stamp, i));
}

static void test_merge_against_sort(void)
{
    static const uint32_t stream_counts[] = {1, 2, 3, 4, 5, 8, 13, 33};
    for (uint32_t seed = 0; seed < 3 * G_N_ELEMENTS(stream_counts); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WeftPageSet) set = weft_page_set_create(8);
        g_autoptr(GArray) stamps = g_array_new(FALSE, FALSE, sizeof(Stamp));
        g_autoptr(GPtrArray) streams =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
        for (uint32_t cpu = 0; cpu < stream_counts[seed / 3]; cpu++)
            g_ptr_array_add(streams, add_stream(set, cpu, random, stamps));
        g_array_sort(stamps, compare_stamps);

        g_autoptr(WeftMerge) merge = weft_merge_create(set, NULL, NULL);
        const WeftRawEvent *events[200];
        guint given = 0;
        for (size_t count;
             (count = weft_merge_read(merge, events, (size_t)g_rand_int_range(random, 1, 200)));) {
            g_assert_cmpuint(given + count, <=, stamps->len);
            for (size_t i = 0; i < count; i++)
                check_event(events[i], &g_array_index(stamps, Stamp, given++));
            if (g_rand_int_range(random, 0, 8) == 0)
                check_resumption(set, merge, stamps, given - 1);
        }
        g_assert_cmpuint(given, ==, stamps->len);
    }
}

static void check_same_event(const WeftSchedEvent *event, const WeftSchedEvent *expected)
{
    g_assert_cmpint(event->kind, ==, expected->kind);
    g_assert_cmpint(event->context, ==, expected->context);
    g_assert_cmpint(event->leave, ==, expected->leave);
    g_assert_cmpint(event->tid, ==, expected->tid);
    g_assert_cmpint(event->other_tid, ==, expected->other_tid);
    g_assert_cmpuint(event->target_cpu, ==, expected->target_cpu);
    assert_same_bytes(event->name.text, event->name.size, expected->name.text, expected->name.size);
    assert_same_bytes(event->other_name.text, event->other_name.size, expected->other_name.text,
                      expected->other_name.size);
}

/* Most bytes are 0, so that states are often ones that a kernel could give. */
static void test_compact_against_general(void)
{
    g_autoptr(WeftTracepoints) tracepoints = weft_tracepoints_create(8);
    g_autoptr(GPtrArray) formats = story_formats(&story_kernel);
    for (guint i = 0; i < formats->len; i++)
        weft_tracepoints_add(tracepoints, "sched", formats->pdata[i], strlen(formats->pdata[i]));
    WeftCompactLayouts layouts;
    weft_compact_layouts_init(&layouts, tracepoints);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t counts[WEFT_SCHED_TASK_OUT + 1] = {0};
    for (int round = 0; round < 40000; round++) {
        const uint32_t size = (uint32_t)g_rand_int_range(random, 4, 100);
        g_autofree uint8_t *data = g_malloc(size);
        for (uint32_t i = 0; i < size; i++)
            data[i] = g_rand_int_range(random, 0, 3) ? 0 : (uint8_t)g_rand_int(random);
        const uint16_t id = (uint16_t)(layouts.count - (uint32_t)round % (formats->len + 1));
        memcpy(data, &id, sizeof id);

        WeftCompactEvent compact = {0};
        if (!weft_compact_decode(&layouts, data, size, &compact))
            continue;
        WeftSchedEvent expected;
        g_assert_cmpint(weft_tracepoints_decode(tracepoints, data, size, &expected), ==,
                        WEFT_DECODED_EVENT);
        const WeftSchedEvent event = weft_compact_event_expand(&compact);
        check_same_event(&event, &expected);
        counts[event.kind]++;
    }
    g_assert_cmpuint(counts[WEFT_SCHED_SWITCH], >, 100);
    g_assert_cmpuint(counts[WEFT_SCHED_WAKING], >, 100);
    weft_compact_layouts_deinit(&layouts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pages/merge-against-sort", test_merge_against_sort);
    g_test_add_func("/pages/compact-against-general", test_compact_against_general);
    return g_test_run();
}
