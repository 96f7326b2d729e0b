/* A cut or damaged file opens with a warning or is refused, and is never misread. */
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

#include "format/error.h"
#include "format/reader.h"
#include "tests/support/run.h"

#include <inttypes.h>

/* Whatever state the trace claims for a thread at some time, the whole trace has too. */
static void check_states_are_true(const WeftTrace *trace, const WeftTrace *whole)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftTrack *track = &trace->threads[i].track;
        const WeftTrack *truth = &check_thread(whole, trace->threads[i].tid)->track;
        for (uint32_t k = 0; k < track->count; k++) {
            if (track->state[k] == WEFT_STATE_UNKNOWN)
                continue;
            WeftShares shares;
            weft_track_shares(truth, weft_track_interval(track, k), &shares);
            int64_t same = weft_state_is_blocked(track->state[k]) ? weft_shares_blocked(&shares)
                           : weft_state_is_runnable(track->state[k])
                               ? weft_shares_runnable(&shares)
                               : shares.state[WEFT_STATE_RUNNING];
            if (same + shares.state[WEFT_STATE_UNKNOWN] != weft_shares_total(&shares))
                g_error("thread %d was not %s from %" PRId64 " to %" PRId64, trace->threads[i].tid,
                        weft_state_name(track->state[k]), weft_track_time(track, k),
                        weft_track_time(track, k + 1));
        }
    }
}

static void check_samples_are_true(const WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        for (uint32_t k = 0; k < trace->threads[i].sample_count; k++) {
            const WeftSample *sample = &trace->threads[i].samples[k];
            char name[32];
            g_snprintf(name, sizeof name, "at_%" PRId64, sample->time);
            if (weft_stack_has_frame(sample->stack) && trace->stacks.stacks[sample->stack].frame)
                g_assert_cmpstr(weft_stack_function(&trace->stacks, sample->stack)->name, ==, name);
        }
    }
}

/* Returns the number of switches, or -1 for a refusal. */
static int64_t check_copy(const void *data, size_t size, const WeftTrace *whole)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "copy", NULL, &error);
    if (!trace) {
        g_assert_true(error->domain == WEFT_ERROR);
        assert_contains(error->message, "copy");
        return -1;
    }
    g_assert_true(check_has_warning(trace, "cut short") || check_has_warning(trace, "damaged"));
    check_states_are_true(trace, whole);
    check_samples_are_true(trace);
    return (int64_t)trace->counters.switches;
}

static GBytes *make_recording(void)
{
    g_autoptr(Story) story = story_create(3, 3, 500);
    return story_as_weft(story, &story_kernel, 1000000, true);
}

/* Once a prefix opens, every longer one opens and shows no less. */
static void check_cuts(GBytes *bytes, size_t count)
{
    g_autoptr(WeftTrace) whole = check_load(bytes);
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    int64_t switches = -1;
    for (size_t i = 0; i < count; i++) {
        int64_t found = check_copy(data, (size - 1) * i / (count - 1), whole);
        g_assert_cmpint(found, >=, switches);
        switches = found;
    }
    g_assert_cmpint(switches, >, (int64_t)whole->counters.switches * 3 / 4);
}

static void test_cut_recording(void)
{
    g_autoptr(GBytes) bytes = make_recording();
    check_cuts(bytes, 150);
}

static void test_flipped_bytes(void)
{
    enum {
        COUNT = 250
    };
    g_autoptr(GBytes) bytes = make_recording();
    g_autoptr(WeftTrace) whole = check_load(bytes);
    g_autoptr(GByteArray) copy = g_bytes_unref_to_array(g_bytes_ref(bytes));
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int opened = 0;
    for (guint i = 0; i < COUNT; i++) {
        int32_t offset = i < 20 ? (int32_t)i : g_rand_int_range(random, 0, (int32_t)copy->len);
        uint8_t bits = (uint8_t)g_rand_int_range(random, 1, 256);
        copy->data[offset] ^= bits;
        opened += check_copy(copy->data, copy->len, whole) >= 0;
        copy->data[offset] ^= bits;
    }
    g_assert_cmpint(opened, >, COUNT * 3 / 4);
}

static void test_missing_and_repeated_chunks(void)
{
    g_autoptr(GBytes) bytes = make_recording();
    g_autoptr(WeftTrace) whole = check_load(bytes);
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    g_autoptr(WeftReader) reader = weft_reader_create(data, size, "recording", NULL);
    for (guint i = 1; i < reader->chunks->len; i++) {
        const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, i);
        guint start = (guint)(chunk->packed - data) - WEFT_CHUNK_HEADER_SIZE;
        guint end = (guint)(chunk->packed - data) + chunk->header.packed_size;
        g_autoptr(GByteArray) copy = g_byte_array_append(g_byte_array_new(), data, start);
        g_byte_array_append(copy, data + end, (guint)size - end);
        g_assert_cmpint(check_copy(copy->data, copy->len, whole), >, 0);

        g_byte_array_append(g_byte_array_set_size(copy, 0), data, end);
        g_byte_array_append(copy, data + start, (guint)size - start);
        g_autoptr(GBytes) repeated = g_bytes_new(copy->data, copy->len);
        g_autoptr(WeftTrace) trace = check_load(repeated);
        g_assert_true(check_has_warning(trace, "repeated"));
        g_assert_cmpuint(trace->counters.samples, ==, whole->counters.samples);
        check_same(trace, whole, 0, true);
    }
}

static void test_cut_dat(void)
{
    static const StoryDat forms[] = {{.version = 6}, {.version = 7}, {7, .codec = WEFT_CODEC_ZSTD}};
    StoryKernel kernel = story_kernel;
    kernel.page_size = 512;
    g_autoptr(Story) story = story_create(5, 3, 500);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GBytes) bytes = story_as_dat(story, &kernel, &forms[i]);
        check_cuts(bytes, 50);
    }
}

static void test_damaged_dat_chunk(void)
{
    g_autoptr(Story) story = story_create(5, 1, 1500);
    g_autoptr(GBytes) bytes =
        story_as_dat(story, &story_kernel, &(StoryDat){7, .codec = WEFT_CODEC_ZLIB});
    g_autoptr(WeftTrace) whole = check_load(bytes);
    g_autoptr(GByteArray) copy = g_bytes_unref_to_array(g_bytes_ref(bytes));
    copy->data[copy->len * 3 / 4] ^= 0xff;
    int64_t switches = check_copy(copy->data, copy->len, whole);
    g_assert_cmpint(switches, >, (int64_t)whole->counters.switches / 2);
    g_assert_cmpint(switches, <, (int64_t)whole->counters.switches);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/damage/cut-recording", test_cut_recording);
    g_test_add_func("/damage/flipped-bytes", test_flipped_bytes);
    g_test_add_func("/damage/missing-and-repeated-chunks", test_missing_and_repeated_chunks);
    g_test_add_func("/damage/cut-dat", test_cut_dat);
    g_test_add_func("/damage/damaged-dat-chunk", test_damaged_dat_chunk);
    return g_test_run();
}
