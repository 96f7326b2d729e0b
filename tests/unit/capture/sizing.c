/* The sampling rate, the buffers and the threads that machines of every size get. */
#include "capture/sources/sizing.h"
#include "capture/target/sample_rate.h"

#include <glib.h>

#define MIB ((uint64_t)1 << 20)
#define GIB (1024 * MIB)
#define MILLISECOND INT64_C(1000000)

static WeftSizingInput machine(unsigned cpus)
{
    return (WeftSizingInput){cpus, cpus, cpus, 2 * GIB * cpus, 0, 32 * 1024};
}

static uint64_t total_size(const WeftSizingInput *input)
{
    const WeftSizing sizing = weft_sizing_choose(input);
    return input->cpu_count * (sizing.event_buffer + sizing.task_ring) +
           input->sampled_count * (sizing.sample_ring + sizing.wait_ring) +
           (input->cpu_count - input->sampled_count) *
               (sizing.spare_sample_ring + sizing.spare_wait_ring);
}

static uint64_t ring_milliseconds(const WeftSizingInput *input)
{
    const WeftSizing sizing = weft_sizing_choose(input);
    return sizing.sample_ring * 1000 / (input->stack_size + 512) / sizing.frequency;
}

/* docs/internals/recorder.md has the same table. */
static void test_table(void)
{
    static const struct {
        unsigned cpus, frequency, mebibytes, drain_threads, unwind_threads;
    } rows[] = {
        {2, 999, 50, 1, 1},     {8, 999, 200, 1, 1},       {16, 999, 336, 2, 2},
        {32, 999, 336, 4, 4},   {64, 499, 336, 8, 6},      {128, 249, 400, 16, 6},
        {256, 124, 672, 16, 6}, {1024, 124, 2688, 16, 16},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const WeftSizingInput input = machine(rows[i].cpus);
        const WeftSizing sizing = weft_sizing_choose(&input);
        g_assert_cmpuint(sizing.frequency, ==, rows[i].frequency);
        g_assert_cmpuint(total_size(&input) / MIB, ==, rows[i].mebibytes);
        g_assert_cmpuint(sizing.drain_threads, ==, rows[i].drain_threads);
        g_assert_cmpuint(sizing.unwind_threads, ==, rows[i].unwind_threads);
    }
}

static void test_every_size(void)
{
    for (unsigned cpus = 1; cpus <= 1024; cpus++) {
        const WeftSizingInput input = machine(cpus);
        const WeftSizing sizing = weft_sizing_choose(&input);
        g_assert_cmpuint(ring_milliseconds(&input), >=, 120);
        g_assert_cmpint(2 * sizing.longest_round, <, 120 * MILLISECOND);
        g_assert_cmpuint(sizing.frequency * MIN(cpus, 256), <=, 32000);
        g_assert_cmpuint(total_size(&input), <=, MAX(540 * MIB, cpus * 3 * MIB));
        g_assert_cmpuint(sizing.wait_ring / input.stack_size, >=, 32);
        /* One thread unwinds 16,000 stacks a second. */
        g_assert_cmpuint(sizing.unwind_threads * 16000, >=, sizing.frequency * cpus * 3 / 2);
        g_assert_cmpuint(MAX(sizing.drain_threads, sizing.unwind_threads), <=, (cpus + 7) / 8);
        g_assert_cmpuint(MIN(sizing.drain_threads, sizing.unwind_threads), >=, 1);
        const size_t sizes[] = {sizing.sample_ring, sizing.spare_sample_ring, sizing.wait_ring,
                                sizing.spare_wait_ring, sizing.task_ring};
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            g_assert_cmpint(__builtin_popcountl(sizes[i]), ==, 1);
    }
}

static void test_small_cpuset(void)
{
    WeftSizingInput input = machine(256);
    input.sampled_count = 4;
    const WeftSizing sizing = weft_sizing_choose(&input);
    g_assert_cmpuint(sizing.frequency, ==, 999);
    g_assert_cmpuint(ring_milliseconds(&input), >=, 240);
    g_assert_cmpuint(total_size(&input), <, 750 * MIB);
    input.usable_count = 2;
    g_assert_cmpuint(weft_sizing_choose(&input).drain_threads, ==, 1);
    g_assert_cmpuint(weft_sizing_choose(&input).unwind_threads, ==, 1);
}

static void test_options(void)
{
    WeftSizingInput input = machine(128);
    input.frequency = 999;
    g_assert_cmpuint(weft_sizing_choose(&input).frequency, ==, 999);
    g_assert_cmpuint(weft_sizing_choose(&input).unwind_threads, ==, 16);
    g_assert_cmpuint(ring_milliseconds(&input), >=, 120);

    input = machine(256);
    input.stack_size = 63 * 1024;
    g_assert_cmpuint(ring_milliseconds(&input), >=, 120);
    g_assert_cmpuint(weft_sizing_choose(&input).spare_sample_ring / input.stack_size, >=,
                     WEFT_MIN_RING_STACKS);

    input = machine(2);
    input.frequency = 100000;
    g_assert_cmpuint(weft_sizing_choose(&input).unwind_threads, ==, 1);
    g_assert_cmpuint(total_size(&input), ==, 50 * MIB);
}

static void test_little_memory(void)
{
    WeftSizingInput input = machine(16);
    input.memory = GIB;
    g_assert_cmpuint(total_size(&input), <=, GIB / 16);
}

static unsigned count_halvings(WeftSampleRate rate, int64_t now)
{
    while (weft_sample_rate_update(&rate, 0, now))
        continue;
    return rate.halvings;
}

static void test_rate_of_a_large_machine(void)
{
    const int64_t late = 100000 * MILLISECOND;
    g_assert_cmpuint(count_halvings((WeftSampleRate){1, .periods = 1000000}, late), ==, 1);
    g_assert_cmpuint(count_halvings((WeftSampleRate){3, .periods = 1000000}, late), ==, 0);
    /* The target has left a small cpuset. */
    g_assert_cmpuint(count_halvings((WeftSampleRate){.least_halvings = 3}, 1), ==, 3);
    g_assert_cmpuint(count_halvings((WeftSampleRate){1, .least_halvings = 2}, 1), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sizing/table", test_table);
    g_test_add_func("/sizing/every-size", test_every_size);
    g_test_add_func("/sizing/small-cpuset", test_small_cpuset);
    g_test_add_func("/sizing/options", test_options);
    g_test_add_func("/sizing/little-memory", test_little_memory);
    g_test_add_func("/sizing/rate-of-a-large-machine", test_rate_of_a_large_machine);
    return g_test_run();
}
