/* However many threads read an input, the trace is the same, and so is a damaged input's. */
#include "tests/support/pftrace.h"
#include "tests/support/run.h"
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

static bool hash_event(const WeftEvent *event, void *data)
{
    uint64_t *hash = data;
    *hash = *hash * 31 + (uint64_t)event->sched.time + event->sched.cpu + event->sched.kind;
    return true;
}

static uint64_t hash_last_events(const WeftEvents *events)
{
    uint64_t hash = events->count;
    events->read(events, events->count - MIN(events->count, 100), hash_event, &hash);
    return hash;
}

static WeftTrace *load_on(GBytes *bytes, uint32_t threads)
{
    return weft_trace_load_bytes(bytes, "input", &(WeftLoadOptions){.threads = threads}, NULL);
}

static void check_threads(GBytes *bytes, GRand *random)
{
    g_autoptr(WeftTrace) expected = load_on(bytes, 1);
    g_autoptr(WeftTrace) trace = load_on(bytes, (uint32_t)g_rand_int_range(random, 2, 10));
    g_assert_true(!trace == !expected);
    if (!trace)
        return;
    check_same(trace, expected, 0, true);
    assert_same_bytes(&trace->counters, sizeof trace->counters, &expected->counters,
                      sizeof expected->counters);
    g_assert_cmpuint(trace->warnings->len, ==, expected->warnings->len);
    for (guint i = 0; i < trace->warnings->len; i++)
        g_assert_cmpstr(trace->warnings->pdata[i], ==, expected->warnings->pdata[i]);
    g_assert_cmpuint(hash_last_events(trace->events), ==, hash_last_events(expected->events));
}

/* Takes the bytes. */
static void check_input(GBytes *bytes, GRand *random)
{
    check_threads(bytes, random);

    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_cancellable_cancel(cancellable);
    const WeftLoadOptions options = {.cancellable = cancellable, .threads = 4};
    g_assert_null(weft_trace_load_bytes(bytes, "input", &options, NULL));

    size_t size;
    uint8_t *data = g_bytes_unref_to_data(bytes, &size);
    for (int i = 0; i < 4; i++)
        data[g_rand_int_range(random, (int32_t)size / 2, (int32_t)size)] ^= 0x5a;
    g_autoptr(GBytes) damaged = g_bytes_new_take(data, size);
    check_threads(damaged, random);
}

static void test_same_trace(void)
{
    for (uint32_t seed = 1; seed <= 2; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Story) story = story_create(seed, seed * seed + 1, 8000);
        const StoryDat form = {.version = 7, .codec = seed % 2 ? WEFT_CODEC_ZSTD : WEFT_CODEC_ZLIB};
        GBytes *dat = story_as_dat(story, &story_kernel, &form);
        g_autoptr(WeftTrace) trace = check_load(dat);
        check_input(pftrace_from_events(trace, seed % 2 ? PFTRACE_COMPACT : PFTRACE_UNORDERED, 90),
                    random);
        check_input(dat, random);
        check_input(story_as_weft(story, &story_kernel, 10000000, true), random);
        check_input(
            story_as_text(story, &story_kernel, seed % 2 ? STORY_TEXT_KERNEL : STORY_TEXT_HTML),
            random);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/threads/same-trace", test_same_trace);
    return g_test_run();
}
