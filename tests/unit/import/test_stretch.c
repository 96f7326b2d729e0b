/* A stretch that is loaded by itself is the same as in the whole trace. */
#include "tests/support/pftrace.h"
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

static uint64_t count_intervals(const WeftTrace *trace)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        count += trace->threads[i].track.count;
    return count;
}

static void check_same_thread(const WeftThread *thread, const WeftThread *expected, WeftRange range)
{
    const WeftSlice got = weft_track_slice(&thread->track, range);
    const WeftSlice want = weft_track_slice(&expected->track, range);
    g_assert_cmpuint(got.end - got.first, ==, want.end - want.first);
    for (uint32_t i = got.first, k = want.first; i < got.end; i++, k++) {
        g_assert_cmpint(weft_track_time(&thread->track, i), ==,
                        weft_track_time(&expected->track, k));
        g_assert_cmpuint(thread->track.state[i], ==, expected->track.state[k]);
        if (!weft_state_is_blocked(thread->track.state[i]) ||
            weft_track_time(&thread->track, i + 1) > range.to)
            continue;
        g_assert_cmpuint(weft_thread_wait(thread, i)->interval, ==, i);
        g_assert_cmpuint(weft_thread_wait(thread, i)->waker, ==,
                         weft_thread_wait(expected, k)->waker);
    }
    const WeftSlice samples = weft_thread_samples(thread, range);
    const WeftSlice all_samples = weft_thread_samples(expected, range);
    g_assert_cmpuint(samples.end - samples.first, ==, all_samples.end - all_samples.first);
}

static void check_file(GBytes *bytes)
{
    g_autoptr(WeftTrace) whole = check_load(bytes);
    const int64_t tenth = weft_range_length(whole->range) / 10;
    WeftLoadOptions options = {.stretch = {8 * tenth, 8 * tenth + tenth / 4}};
    g_autoptr(WeftTrace) part = weft_trace_load_bytes(bytes, "input", &options, NULL);
    g_assert_true(check_has_warning(part, "only the range"));
    g_assert_cmpint(part->range.from, ==, whole->range.from);
    g_assert_cmpint(part->range.to, <, whole->range.to);
    g_assert_cmpuint(count_intervals(part), <, count_intervals(whole) * 2 / 3);

    const WeftRange range = {whole->range.from + options.stretch.from,
                             whole->range.from + options.stretch.to};
    for (uint32_t i = 0; i < part->thread_count; i++)
        check_same_thread(&part->threads[i], &whole->threads[i], range);
    for (uint32_t cpu = 0; cpu < whole->cpu_count; cpu++) {
        WeftCpuShares got, want;
        weft_cpu_track_shares(&part->cpus[cpu].track, part->is_target, range, &got);
        weft_cpu_track_shares(&whole->cpus[cpu].track, whole->is_target, range, &want);
        g_assert_cmpint(got.idle, ==, want.idle);
        g_assert_cmpint(got.unknown, ==, want.unknown);
    }

    options.min_stretch_size = UINT64_MAX;
    g_autoptr(WeftTrace) small = weft_trace_load_bytes(bytes, "input", &options, NULL);
    g_assert_cmpint(small->range.to, ==, whole->range.to);
}

static void test_stretch(void)
{
    g_autoptr(Story) story = story_create(5, 2, 40000);
    for (guint i = 0; i < story->events->len; i++)
        g_array_index(story->events, StoryEvent, i).time *= 10; /* long against the margins */
    g_autoptr(GBytes) dat = story_as_dat(story, &story_kernel, &(StoryDat){.version = 6});
    g_autoptr(GBytes) weft = story_as_weft(story, &story_kernel, 100000000, true);
    check_file(dat);
    check_file(weft);
    g_autoptr(GBytes) text = story_as_text(story, &story_kernel, STORY_TEXT_KERNEL);
    check_file(text);
    g_autoptr(WeftTrace) trace = check_load(dat);
    g_autoptr(GBytes) perfetto = pftrace_from_events(trace, PFTRACE_COMPACT, 500);
    check_file(perfetto);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stretch/same", test_stretch);
    return g_test_run();
}
