/* Runnable time, throttling, latency, parallelism, and what a thread did at an instant. */
#include "analysis/query/live_threads.h"
#include "analysis/query/sched/latency.h"
#include "analysis/query/sched/parallelism.h"
#include "analysis/query/sched/runnable.h"
#include "analysis/query/thread_status.h"
#include "tests/support/run.h"
#include "tests/unit/query/common.h"

#define MAX_THREADS 8

static uint32_t scan_cpu(const WeftTrace *trace, uint32_t cpu, int64_t time)
{
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    return track->thread[scan_intervals(&track->starts, track->count, time)];
}

static void add_runnable_microsecond(const WeftScope *scope, const WeftTrack *track, int64_t time,
                                     WeftRunnable *sum, int64_t *by_holder)
{
    const WeftTrace *trace = scope->trace;
    const uint32_t cpu = track->detail[scan_intervals(&track->starts, track->count, time)];
    const uint32_t holder = cpu < trace->cpu_count ? scan_cpu(trace, cpu, time) : WEFT_CPU_UNKNOWN;
    sum->total += US(1);
    if (holder >= WEFT_CPU_IDLE) {
        *(holder == WEFT_CPU_IDLE ? &sum->waking_cpu : &sum->unknown) += US(1);
        return;
    }
    *(scope->has_thread[holder] ? &sum->behind_own : &sum->behind_others) += US(1);
    by_holder[holder] += US(1);
    bool is_any_idle = false;
    for (uint32_t i = 0; i < trace->cpu_count; i++)
        is_any_idle |= scan_cpu(trace, i, time) == WEFT_CPU_IDLE;
    sum->beside_idle_cpu += US(is_any_idle);
}

static void test_runnable_against_brute_force(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 1 + seed % 3, MAX_THREADS, 200);
        g_autoptr(WeftScope) scope = random_scope(trace, seed);
        WeftRunnable expected = {0};
        int64_t by_holder[MAX_THREADS] = {0};
        for (uint32_t i = 0; i < scope->thread_count; i++) {
            const WeftThread *thread = &trace->threads[scope->threads[i]];
            for (int64_t time = scope->range.from; time < scope->range.to; time += US(1)) {
                if (weft_state_is_runnable(scan_state(thread, time)))
                    add_runnable_microsecond(scope, &thread->track, time, &expected, by_holder);
            }
        }
        g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
        const size_t size = offsetof(WeftRunnable, holders);
        assert_same_bytes(runnable, size, &expected, size);
        for (uint32_t i = 0; i < trace->thread_count; i++)
            g_assert_cmpint(share_of(runnable->holders, i), ==, by_holder[i]);
    }
}

static void test_idle_cpu_outside_affinity(void)
{
    for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
        Scenario *scenario = scenario_create(2);
        scenario_thread(scenario, 1, 1, "app");
        scenario_thread(scenario, 9, 9, "other");
        ADD_RECORD(scenario, WEFT_RECORD_AFFINITY, affinity, AT(0), 1, is_pinned ? "0" : "0-1");
        scenario_run(scenario, 0, 1);
        scenario_at(scenario, 100);
        scenario_run(scenario, 0, 9);
        scenario_at(scenario, 400);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
        g_assert_cmpint(runnable->behind_others, ==, US(300));
        g_assert_cmpint(runnable->beside_idle_cpu, ==, is_pinned ? 0 : US(300));
    }
}

/* The target is off its CPU for 30 ms while that is idle, and then for 20 ms and 4 ms while another
 * process runs. */
static int64_t find_throttled_time(int64_t stated)
{
    Scenario *scenario = start_threads(1);
    scenario_thread(scenario, 9, 9, "other");
    static const int64_t gaps[][2] = {{0, 30000}, {9, 20000}, {9, 4000}};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++) {
        scenario_advance(scenario, 10000);
        scenario_run(scenario, 0, (int32_t)gaps[i][0]);
        scenario_advance(scenario, gaps[i][1]);
        scenario_run(scenario, 0, 1);
    }
    ADD_RECORD(scenario, WEFT_RECORD_QUOTA, quota, AT(0), "/app", US(10000), US(40000), 5, US(7));
    ADD_RECORD(scenario, WEFT_RECORD_QUOTA, quota, AT(scenario_now(scenario)), "/app", US(10000),
               US(40000), stated ? 7 : 5, US(7 + stated));
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
    return runnable->throttled;
}

static void test_throttling(void)
{
    g_assert_cmpint(find_throttled_time(0), ==, 0);
    g_assert_cmpint(find_throttled_time(30000), ==, US(30000));
    g_assert_cmpint(find_throttled_time(50000), ==, US(50000));
}

static void test_parallelism_against_brute_force(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 1 + seed % 4, MAX_THREADS, 200);
        g_autoptr(WeftScope) scope = random_scope(trace, seed);
        int64_t expected[MAX_THREADS] = {0};
        int64_t running_time = 0;
        guint most = 0;
        for (int64_t time = scope->range.from; time < scope->range.to; time += US(1)) {
            guint count = 0;
            for (uint32_t i = 0; i < scope->thread_count; i++)
                count += scan_state(&trace->threads[scope->threads[i]], time) == WEFT_STATE_RUNNING;
            expected[count] += US(1);
            running_time += US(count);
            most = MAX(most, count);
        }
        g_autoptr(GArray) times = weft_scope_parallelism(scope);
        assert_same_bytes(times->data, times->len * sizeof *expected, expected,
                          (most + 1) * sizeof *expected);

        double running[4];
        double runnable[4];
        weft_scope_parallelism_over_time(scope, 4, running, runnable);
        g_assert_cmpfloat_with_epsilon(
            (running[0] + running[1] + running[2] + running[3]) / 4,
            (double)running_time / (double)weft_range_length(scope->range), 1e-6);
    }
}

static void add_delays(const WeftTrack *track, WeftRange range, GArray *delays,
                       WeftScheduling *expected)
{
    uint32_t last_cpu = WEFT_NO_CPU;
    uint32_t queued = WEFT_NONE;
    for (uint32_t i = 0; i < track->count; i++) {
        const bool is_run = track->state[i] == WEFT_STATE_RUNNING;
        if (is_run && weft_track_time(track, i) >= range.from &&
            weft_track_time(track, i) < range.to) {
            const int64_t delay = weft_track_time(track, i) - weft_track_time(track, queued);
            g_array_append_val(delays, delay);
            expected->runs++;
            expected->preemptions += track->state[queued] == WEFT_STATE_PREEMPTED;
            expected->migrations += last_cpu != WEFT_NO_CPU && last_cpu != track->detail[i];
        }
        last_cpu = is_run ? track->detail[i] : last_cpu;
        queued = weft_state_is_runnable(track->state[i]) ? MIN(queued, i) : WEFT_NONE;
    }
}

static int compare_delays(gconstpointer a, gconstpointer b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Long enough for its delays to be counted by value, in parts and on several threads. */
static WeftTrace *long_run(void)
{
    enum {
        THREADS = 6,
        STEPS = 400000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Scenario *scenario = scenario_create(2);
    for (int32_t tid = 1; tid <= THREADS; tid++)
        scenario_thread(scenario, tid, 1, "app");
    int32_t running[] = {0, 0};
    for (int i = 0; i < STEPS; i++) {
        const int32_t tid = g_rand_int_range(random, 1, THREADS + 1);
        const uint32_t cpu = (uint32_t)g_rand_int_range(random, 0, 2);
        scenario_advance(scenario, g_rand_int_range(random, 1, 5));
        if (tid != running[0] && tid != running[1])
            scenario_run(scenario, cpu, running[cpu] = tid);
    }
    return scenario_finish(scenario);
}

static void test_live_threads_against_brute_force(void)
{
    Scenario *scenario = start_threads(1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t time = 1; time < 200; time++) {
        scenario_at(scenario, time);
        const WeftSchedEvent birth = {.kind = WEFT_SCHED_FORK,
                                      .tid = 1,
                                      .other_tid = g_rand_int_range(random, 2, 12),
                                      .other_pid = 1};
        scenario_feed(scenario, birth);
    }
    scenario_at(scenario, 200);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_auto(WeftLiveThreads) live;
    weft_live_threads_init(&live, scope);
    for (int i = 0; i < 600; i++) {
        const int64_t time = AT(i < 400 ? i / 2 : g_rand_int_range(random, -1, 202));
        weft_live_threads_seek(&live, time);
        uint32_t count = 0;
        for (uint32_t k = 0; k < scope->thread_count; k++) {
            if (weft_track_find(&trace->threads[scope->threads[k]].track, time) != WEFT_NONE)
                g_assert_cmpuint(live.threads[count++], ==, scope->threads[k]);
        }
        g_assert_cmpuint(live.thread_count, ==, count);
    }
}

static void test_latency_against_brute_force(void)
{
    for (uint32_t seed = 0; seed <= SEED_COUNT; seed++) {
        const bool is_long = seed == SEED_COUNT;
        g_autoptr(WeftTrace) trace =
            is_long ? long_run() : scenario_random(seed, 1 + seed % 4, MAX_THREADS, 3000);
        g_autoptr(WeftScope) scope = is_long ? weft_scope_create(trace) : random_scope(trace, seed);
        g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(int64_t));
        WeftScheduling expected = {0};
        for (uint32_t i = 0; i < scope->thread_count; i++)
            add_delays(&trace->threads[scope->threads[i]].track, scope->range, delays, &expected);
        g_array_sort(delays, compare_delays);
        const int64_t *sorted = (const int64_t *)delays->data;

        WeftScheduling found;
        weft_scope_scheduling(scope, &found);
        g_assert_cmpuint(found.runs, ==, expected.runs);
        g_assert_cmpuint(found.preemptions, ==, expected.preemptions);
        g_assert_cmpuint(found.migrations, ==, expected.migrations);
        g_assert_cmpint(found.latency.median, ==, sorted[(delays->len - 1) / 2]);
        g_assert_cmpint(found.latency.p99, ==, sorted[delays->len - delays->len / 100 - 1]);
        g_assert_cmpint(weft_range_length(found.worst), ==, sorted[delays->len - 1]);
    }
}

static void check_status(const WeftTrace *trace, int64_t microseconds, WeftState state,
                         const char *function, WeftThreadStatus *status)
{
    g_assert_true(weft_thread_status_at(trace, scenario_index(trace, 1), AT(microseconds), status));
    g_assert_cmpint(status->state, ==, state);
    const uint32_t blamed = weft_stack_blamed_part(&trace->stacks, status->stack);
    g_assert_cmpstr(blamed ? weft_stack_function(&trace->stacks, blamed)->name : NULL, ==,
                    function);
}

static void test_status(void)
{
    Scenario *scenario = start_threads(1);
    scenario_thread(scenario, 9, 9, "other");
    scenario_sample(scenario, 1, "main;parse");
    scenario_at(scenario, 1000);
    scenario_sample(scenario, 1, "main;render");
    scenario_at(scenario, 1200);
    scenario_run(scenario, 0, 9);
    scenario_at(scenario, 2000);
    scenario_run(scenario, 0, 1);
    scenario_at(scenario, 2100);
    scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main;lookup");
    scenario_at(scenario, 3000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    WeftThreadStatus status;
    check_status(trace, 400, WEFT_STATE_RUNNING, "parse", &status);
    check_status(trace, 600, WEFT_STATE_RUNNING, "render", &status);
    g_assert_true(status.is_estimated);
    check_status(trace, 1500, WEFT_STATE_PREEMPTED, "render", &status);
    g_assert_cmpuint(status.cpu_holder, ==, scenario_index(trace, 9));
    check_status(trace, 2050, WEFT_STATE_RUNNING, NULL, &status);
    check_status(trace, 2500, WEFT_STATE_SLEEPING, "lookup", &status);
    g_assert_false(status.is_estimated);
    g_assert_false(weft_thread_status_at(trace, scenario_index(trace, 1), AT(3000), &status));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/runnable/against-brute-force", test_runnable_against_brute_force);
    g_test_add_func("/runnable/idle-cpu-outside-affinity", test_idle_cpu_outside_affinity);
    g_test_add_func("/runnable/throttling", test_throttling);
    g_test_add_func("/parallelism/against-brute-force", test_parallelism_against_brute_force);
    g_test_add_func("/latency/against-brute-force", test_latency_against_brute_force);
    g_test_add_func("/thread-status/every-state", test_status);
    g_test_add_func("/live-threads/brute-force", test_live_threads_against_brute_force);
    return g_test_run();
}
