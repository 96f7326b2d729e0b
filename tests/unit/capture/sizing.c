/* The sampling rate, the buffers and the threads that machines of every size get. */
#include "capture/sources/sizing.h"
#include "capture/target/sample_rate.h"

#include <glib.h>

#define MIB ((uint64_t)1 << 20)
#define GIB (1024 * MIB)
#define MILLISECOND INT64_C(1000000)

static WeftSizingInput machine(unsigned cpus)
{
    return (WeftSizingInput){cpus, cpus, cpus, 2 * GIB * cpus, 0, 32 * 1024, false};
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
        unsigned cpus, frequency, safe_frequency, mebibytes, drain_threads, unwind_threads;
    } rows[] = {
        {2, 999, 999, 50, 1, 1},      {8, 999, 999, 200, 1, 1},       {16, 999, 999, 336, 2, 2},
        {32, 999, 999, 336, 4, 4},    {64, 999, 499, 336, 8, 6},      {128, 999, 249, 528, 16, 6},
        {256, 999, 124, 1056, 16, 6}, {1024, 249, 124, 2688, 16, 16},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        WeftSizingInput input = machine(rows[i].cpus);
        g_assert_cmpuint(weft_sizing_choose(&input).frequency, ==, rows[i].safe_frequency);
        input.can_lower_rate = true;
        const WeftSizing sizing = weft_sizing_choose(&input);
        g_assert_cmpuint(sizing.frequency, ==, rows[i].frequency);
        g_assert_cmpuint(ring_milliseconds(&input), >=, 60);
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

    input = machine(256);
    input.memory = 16 * GIB;
    input.can_lower_rate = true;
    g_assert_cmpuint(weft_sizing_choose(&input).frequency, ==, 499);
}

static WeftSampleRate start_rate(unsigned cpus)
{
    WeftSizingInput input = machine(cpus);
    input.can_lower_rate = true;
    const WeftSizing sizing = weft_sizing_choose(&input);
    return (WeftSampleRate){sizing.first_halvings, .safe_halvings = sizing.safe_halvings};
}

/* Keeps some CPUs busy, in rounds of 8 ms, and returns the rate in Hz after that. */
static unsigned load(WeftSampleRate *rate, unsigned busy_cpus, int milliseconds, bool keeps_detail)
{
    for (int passed = 0; passed < milliseconds; passed += 8) {
        const int64_t now = rate->time + 8 * MILLISECOND;
        for (unsigned i = 0; i < busy_cpus * 8 >> (rate->first_halvings + rate->halvings); i++)
            weft_sample_rate_count_sample(rate, now, true);
        weft_sample_rate_update(rate, 0, now, keeps_detail);
    }
    return 999U >> (rate->first_halvings + rate->halvings);
}

static void test_rate_follows_the_load(void)
{
    WeftSampleRate rate = start_rate(256);
    g_assert_cmpuint(load(&rate, 8, 400, false), ==, 999);
    g_assert_cmpuint(load(&rate, 256, 8, false), ==, 999);
    g_assert_cmpuint(load(&rate, 30, 500, false), ==, 999);
    g_assert_cmpuint(load(&rate, 8, 10000, false), ==, 249);

    rate = start_rate(256);
    g_assert_cmpuint(load(&rate, 8, 10000, true), ==, 999);
    g_assert_cmpuint(load(&rate, 60, 200, true), ==, 499);
    g_assert_cmpuint(load(&rate, 256, 40, true), ==, 124);
    g_assert_cmpuint(weft_sample_rate_count_sample(&rate, rate.halving_time - 1, true), ==, 1);
    g_assert_cmpuint(weft_sample_rate_count_sample(&rate, rate.halving_time, true), ==, 3);

    rate = start_rate(256);
    g_assert_cmpuint(load(&rate, 256, 16, false), ==, 124);
    rate = start_rate(1024);
    g_assert_cmpuint(load(&rate, 1024, 1000, false), ==, 124);
}

static void test_others_count_as_load(void)
{
    WeftSampleRate rate = start_rate(64);
    for (int i = 0; i < 64 * 200; i++)
        weft_sample_rate_count_sample(&rate, 0, false);
    g_assert_true(weft_sample_rate_update(&rate, 0, 200 * MILLISECOND, false));
    g_assert_cmpuint(rate.periods, ==, 0);
}

static void test_loss_brings_the_safe_rate(void)
{
    WeftSampleRate large = start_rate(128), small = start_rate(32);
    large.has_lost = small.has_lost = true;
    g_assert_cmpuint(load(&large, 1, 8, true), ==, 249);
    g_assert_cmpuint(load(&small, 1, 8, true), ==, 999);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sizing/table", test_table);
    g_test_add_func("/sizing/every-size", test_every_size);
    g_test_add_func("/sizing/small-cpuset", test_small_cpuset);
    g_test_add_func("/sizing/options", test_options);
    g_test_add_func("/sizing/little-memory", test_little_memory);
    g_test_add_func("/sizing/rate-follows-the-load", test_rate_follows_the_load);
    g_test_add_func("/sizing/others-count-as-load", test_others_count_as_load);
    g_test_add_func("/sizing/loss-brings-the-safe-rate", test_loss_brings_the_safe_rate);
    return g_test_run();
}
