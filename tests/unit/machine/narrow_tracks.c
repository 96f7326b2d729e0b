/* Tracks store the low bits of times and of the numbers of waits, and give back all of them. */
#include "tests/support/scenario.h"

enum {
    STEP_COUNT = 700
};

/* Bursts, and now and then a pause of about the 4.3 s that 32 bits hold, or of much more. */
static int64_t random_gap(GRand *random)
{
    const int32_t choice = g_rand_int_range(random, 0, 150);
    return choice == 0   ? (INT64_C(1) << 32) + g_rand_int_range(random, -1, 2)
           : choice == 1 ? (int64_t)g_rand_int(random) << g_rand_int_range(random, 0, 12) | 1
                         : g_rand_int_range(random, 1, 20000000);
}

static void check_shares(const WeftTrace *trace, const int64_t *times, GRand *random)
{
    for (int round = 0; round < 40; round++) {
        const int32_t first = g_rand_int_range(random, 1, STEP_COUNT);
        const int32_t end = g_rand_int_range(random, first, STEP_COUNT);
        int64_t running = 0;
        for (int32_t i = first; i < end; i++)
            running += i % 2 ? times[i + 1] - times[i] : 0;
        const WeftRange range = {times[first], times[end]};
        WeftShares shares;
        WeftCpuShares cpu;
        weft_track_shares(&scenario_find(trace, 1)->track, range, &shares);
        weft_cpu_track_shares(&trace->cpus[0].track, trace->is_target, range, &cpu);
        g_assert_cmpint(shares.state[WEFT_STATE_RUNNING], ==, running);
        g_assert_cmpint(weft_shares_total(&shares), ==, weft_range_length(range));
        g_assert_cmpint(cpu.target, ==, running);
    }
}

static void test_long_pauses(void)
{
    for (uint32_t seed = 0; seed < 10; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Scenario *scenario = scenario_create(1);
        scenario_thread(scenario, 1, 1, "one");
        int64_t times[STEP_COUNT + 1] = {SCENARIO_START};
        for (int i = 1; i <= STEP_COUNT; i++) {
            times[i] = times[i - 1] + random_gap(random);
            scenario_at_nanosecond(scenario, times[i] - SCENARIO_START);
            if (i < STEP_COUNT)
                scenario_run(scenario, 0, i % 2);
        }
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        const WeftTrack *track = &scenario_find(trace, 1)->track;
        const WeftCpuTrack *cpu = &trace->cpus[0].track;
        g_assert_cmpuint(track->count, ==, STEP_COUNT);
        for (uint32_t i = 0; i < STEP_COUNT; i++) {
            g_assert_cmpint(weft_track_time(track, i), ==, times[i]);
            g_assert_cmpint(weft_cpu_track_time(cpu, weft_cpu_track_find(cpu, times[i])), ==,
                            times[i]);
            g_assert_cmpuint(weft_track_find(track, times[i + 1] - 1), ==, i);
        }
        check_shares(trace, times, random);
        weft_trace_index_threads(trace, WEFT_STRIDE_FINE);
        weft_trace_index_cpus(trace, WEFT_STRIDE_FINE);
        check_shares(trace, times, random);
    }
}

static void test_change(void)
{
    int64_t times[] = {-5, 7, INT64_C(5) << 32, INT64_C(1) << 62};
    WeftStarts starts;
    weft_starts_init(&starts, times, G_N_ELEMENTS(times));
    weft_starts_change(&starts, 1, times[1] = INT64_C(3) << 32);
    for (uint32_t i = 0; i < G_N_ELEMENTS(times); i++)
        g_assert_cmpint(weft_starts_get(&starts, i), ==, times[i]);
    weft_starts_deinit(&starts);
}

static void test_many_waits(void)
{
    const uint32_t count = 2 * (UINT16_MAX + 1) + 10;
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "one");
    for (uint32_t i = 0; i < count; i++) {
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 1);
        scenario_sleep(scenario, 1, NULL);
        scenario_advance(scenario, 1);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    const WeftThread *thread = scenario_find(trace, 1);
    g_assert_cmpuint(thread->wait_count, ==, count);
    for (uint32_t i = 0; i < count; i++)
        g_assert_cmpuint(weft_thread_wait_index(thread, thread->waits[i].interval), ==, i);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/narrow-tracks/long-pauses", test_long_pauses);
    g_test_add_func("/narrow-tracks/change", test_change);
    g_test_add_func("/narrow-tracks/many-waits", test_many_waits);
    return g_test_run();
}
