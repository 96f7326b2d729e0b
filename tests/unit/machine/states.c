/* The states of a thread, from tidy events and from flawed ones. */
#include "analysis/model/index/track_columns.h"
#include "tests/support/run.h"
#include "tests/unit/machine/describe.h"

/* Threads 1 and 2 of one process, running on CPUs 0 and 1. */
static Scenario *two_running(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "one");
    scenario_thread(scenario, 2, 1, "two");
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    return scenario;
}

static WeftTrace *finish_at(Scenario *scenario, int64_t time)
{
    scenario_at(scenario, time);
    return scenario_finish(scenario);
}

static void feed_switch(Scenario *scenario, int64_t time, uint32_t cpu, int32_t from, WeftLeave how,
                        int32_t to)
{
    scenario_at(scenario, time);
    scenario_feed(
        scenario,
        (WeftSchedEvent){
            .kind = WEFT_SCHED_SWITCH, .cpu = cpu, .tid = from, .leave = how, .other_tid = to});
}

static void test_migration_between_sleeps(void)
{
    Scenario *scenario = two_running();
    scenario_at(scenario, 10);
    scenario_sleep(scenario, 1, NULL);
    scenario_at(scenario, 30);
    scenario_wake(scenario, 2, 1, NULL);
    scenario_at(scenario, 35);
    scenario_run(scenario, 1, 1);
    scenario_at(scenario, 50);
    scenario_leave(scenario, 1, WEFT_LEAVE_UNINTERRUPTIBLE, NULL);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 60);

    const WeftThread *one = scenario_find(trace, 1);
    assert_track(one,
                 "running 0-10, sleeping 10-30, woken 30-35, running 35-50, uninterruptible 50-60");
    assert_track(scenario_find(trace, 2), "running 0-35, preempted 35-60");
    g_assert_cmpuint(one->track.detail[0], ==, 0);
    g_assert_cmpuint(one->track.detail[3], ==, 1);
    g_assert_cmpuint(one->waits[0].waker_kind, ==, WEFT_WAKER_THREAD);
    g_assert_cmpuint(one->waits[0].waker, ==, scenario_index(trace, 2));
    g_assert_cmpuint(one->waits[1].waker_kind, ==, WEFT_WAKER_NONE);

    WeftCpuShares shares;
    weft_cpu_track_shares(&trace->cpus[1].track, trace->is_target, trace->range, &shares);
    g_assert_cmpint(shares.target, ==, US(50));
    g_assert_cmpint(shares.idle, ==, US(10));
}

static void test_move_between_queues(void)
{
    Scenario *scenario = two_running();
    scenario_run(scenario, 0, 0);
    scenario_at(scenario, 10);
    scenario_feed(
        scenario,
        (WeftSchedEvent){
            .kind = WEFT_SCHED_MIGRATE, .cpu = 1, .tid = 2, .other_tid = 1, .target_cpu = 1});
    g_autoptr(WeftTrace) trace = finish_at(scenario, 30);

    assert_track(scenario_find(trace, 1), "preempted 0-10, preempted 10-30");
    g_assert_cmpuint(scenario_find(trace, 1)->track.detail[0], ==, 0);
    g_assert_cmpuint(scenario_find(trace, 1)->track.detail[1], ==, 1);
}

static void test_waking_before_switch_out(void)
{
    Scenario *scenario = two_running();
    scenario_at(scenario, 9);
    scenario_wake(scenario, 2, 1, "main;unlock");
    scenario_at(scenario, 10);
    scenario_sleep(scenario, 1, "main;lock");
    scenario_at(scenario, 25);
    scenario_run(scenario, 0, 1);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 30);

    const WeftThread *one = scenario_find(trace, 1);
    assert_track(one, "running 0-10, sleeping 10-10, woken 10-25, running 25-30");
    g_assert_cmpuint(one->waits[0].waker, ==, scenario_index(trace, 2));
    g_assert_cmpstr(weft_stack_function(&trace->stacks, one->waits[0].stack)->name, ==, "lock");
    g_assert_cmpstr(weft_stack_function(&trace->stacks, one->waits[0].waker_stack)->name, ==,
                    "unlock");
}

static void test_waking_that_prevented_a_sleep(void)
{
    Scenario *scenario = two_running();
    scenario_at(scenario, 5);
    scenario_wake(scenario, 2, 1, NULL);
    scenario_at(scenario, 10);
    scenario_sleep(scenario, 1, NULL);
    scenario_at(scenario, 20);
    scenario_interrupt(scenario, 0, NULL, 1);
    scenario_run(scenario, 0, 1);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 30);

    assert_track(scenario_find(trace, 1), "running 0-10, sleeping 10-20, running 20-30");
    g_assert_cmpuint(scenario_find(trace, 1)->waits[0].waker_kind, ==, WEFT_WAKER_TIMER);
}

static void test_interrupt_is_no_thread(void)
{
    Scenario *scenario = two_running();
    const char *const devices[] = {NULL, "nvme0q1"};
    for (int i = 0; i < 2; i++) {
        scenario_leave(scenario, 1, i ? WEFT_LEAVE_UNINTERRUPTIBLE : WEFT_LEAVE_SLEEPING, NULL);
        scenario_advance(scenario, 10);
        scenario_interrupt(scenario, 1, devices[i], 1);
        scenario_run(scenario, 0, 1);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    const WeftThread *one = scenario_find(trace, 1);
    g_assert_cmpuint(one->waits[0].waker_kind, ==, WEFT_WAKER_TIMER);
    g_assert_cmpuint(one->track.reason[one->waits[0].interval], ==, WEFT_REASON_TIMER);
    g_assert_cmpuint(one->waits[1].waker_kind, ==, WEFT_WAKER_IRQ);
    g_assert_cmpstr(g_ptr_array_index(trace->devices, one->waits[1].waker), ==, "nvme0q1");
    g_assert_cmpuint(one->track.reason[one->waits[1].interval], ==, WEFT_REASON_DISK);
}

static void test_missing_switch(void)
{
    Scenario *scenario = two_running();
    scenario_at(scenario, 10);
    scenario_sleep(scenario, 2, NULL);
    scenario_at(scenario, 20);
    scenario_wake(scenario, 1, 2, NULL);
    feed_switch(scenario, 50, 0, 2, WEFT_LEAVE_SLEEPING, 0);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 60);

    assert_track(scenario_find(trace, 1), "running 0-20, unknown 20-60");
    assert_track(scenario_find(trace, 2),
                 "running 0-10, sleeping 10-20, unknown 20-50, sleeping 50-60");
    g_assert_cmpuint(trace->counters.missing_switches, ==, 1);
    g_assert_cmpuint(trace->counters.lost_events, ==, 0);
}

static void test_missing_switch_out(void)
{
    Scenario *scenario = two_running();
    feed_switch(scenario, 100, 1, 2, WEFT_LEAVE_PREEMPTED, 1);
    feed_switch(scenario, 5000, 0, 0, WEFT_LEAVE_PREEMPTED, 2);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 6000);

    assert_track(scenario_find(trace, 1), "unknown 0-100, running 100-6000");
    g_assert_cmpuint(trace->counters.missing_switches, ==, 1);
}

static void test_skewed_clocks(void)
{
    Scenario *scenario = two_running();
    feed_switch(scenario, 100, 1, 2, WEFT_LEAVE_SLEEPING, 1);
    feed_switch(scenario, 103, 0, 1, WEFT_LEAVE_PREEMPTED, 0);
    feed_switch(scenario, 98, 1, 1, WEFT_LEAVE_SLEEPING, 0);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 200);

    assert_track(scenario_find(trace, 1), "running 0-100, sleeping 100-200");
    g_assert_cmpuint(trace->counters.skewed_events, ==, 1);
    g_assert_cmpuint(trace->counters.missing_switches, ==, 0);
}

static void test_lost_events(void)
{
    Scenario *scenario = two_running();
    scenario_thread(scenario, 3, 1, "three");
    scenario_at(scenario, 10);
    scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x1000, "main");
    scenario_run(scenario, 0, 3);
    scenario_at(scenario, 20);
    scenario_feed(scenario, (WeftSchedEvent){.cpu = 1, .tid = 2});
    weft_machine_lose(scenario_machine(scenario), 1, 7);
    scenario_at(scenario, 50);
    scenario_feed(scenario, (WeftSchedEvent){.cpu = 1, .tid = 2});
    scenario_at(scenario, 70);
    scenario_wake(scenario, 2, 1, NULL);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 80);

    const WeftThread *one = scenario_find(trace, 1);
    assert_track(one, "running 0-10, sleeping 10-20, unknown 20-50, sleeping 50-70, woken 70-80");
    assert_track(scenario_find(trace, 2), "running 0-20, unknown 20-50, running 50-80");
    assert_track(scenario_find(trace, 3), "preempted 0-10, running 10-80");
    /* The waker may have ended quite another wait than the one for the mutex. */
    g_assert_cmpuint(one->waits[0].lock, ==, 0);
    g_assert_cmpuint(one->waits[0].waker_kind, ==, WEFT_WAKER_NONE);
    g_assert_cmpuint(one->waits[1].lock, ==, WEFT_NONE);
    g_assert_cmpuint(trace->counters.lost_events, ==, 7);
    assert_contains(g_ptr_array_index(trace->warnings, 0), "lost (at least 7)");
}

static void test_buffers_that_start_apart(void)
{
    g_autoptr(WeftMachine) machine = weft_machine_create();
    const WeftSchedEvent events[] = {
        {.time = AT(0),
         .kind = WEFT_SCHED_SWITCH,
         .cpu = 0,
         .tid = 1,
         .leave = WEFT_LEAVE_SLEEPING},
        {.time = AT(40), .kind = WEFT_SCHED_SWITCH, .cpu = 1, .tid = 2},
        {.time = AT(60), .kind = WEFT_SCHED_SWITCH, .cpu = 0, .other_tid = 2},
    };
    weft_machine_lose(machine, 1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        weft_machine_feed(machine, &events[i]);
    g_autoptr(WeftTrace) trace = weft_machine_finish(machine, "test", NULL);

    assert_track(scenario_find(trace, 1), "unknown 0-60");
    assert_track(scenario_find(trace, 2), "unknown 0-40, preempted 40-60, running 60-60");
    g_assert_cmpuint(trace->counters.lost_events, ==, 1);
}

static void add_quota(Scenario *scenario, int64_t time, int64_t throttled)
{
    const WeftQuotaRecord quota = {AT(time), "/job", US(10000), US(100000), 0, US(throttled)};
    weft_machine_add(scenario_machine(scenario), &(WeftRecord){WEFT_RECORD_QUOTA, .quota = quota});
}

static void test_throttling(gconstpointer is_throttled)
{
    Scenario *scenario = two_running();
    scenario_thread(scenario, 9, 9, "neighbour");
    add_quota(scenario, 0, 0);
    scenario_at(scenario, 2000);
    scenario_run(scenario, 0, 9);
    scenario_at(scenario, 6000);
    scenario_run(scenario, 0, 1);
    scenario_at(scenario, 10000);
    scenario_run(scenario, 0, 9);
    scenario_run(scenario, 1, 0);
    scenario_at(scenario, 100000);
    scenario_run(scenario, 0, 1);
    add_quota(scenario, 100000, is_throttled ? 180000 : 0);
    g_autoptr(WeftTrace) trace = finish_at(scenario, 100000);

    g_autofree char *one = describe_track(scenario_find(trace, 1));
    assert_contains(one, "preempted 2000-6000");
    assert_contains(one, is_throttled ? "throttled 10000-100000" : "preempted 10000-100000");
    assert_track(scenario_find(trace, 2), is_throttled ? "running 0-10000, throttled 10000-100000"
                                                       : "running 0-10000, preempted 10000-100000");
}

static void check_consistency(const WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        const WeftTrack *track = &thread->track;
        uint32_t waits = 0;
        g_assert_cmpint(weft_track_time(track, 0), >=, trace->range.from);
        g_assert_cmpint(weft_track_time(track, track->count), <=, trace->range.to);
        for (uint32_t k = 0; k < track->count; k++) {
            g_assert_cmpint(weft_track_time(track, k), <=, weft_track_time(track, k + 1));
            if (!weft_state_is_blocked(track->state[k]))
                continue;
            g_assert_cmpuint(track->detail[k], ==, waits++);
            g_assert_cmpuint(weft_thread_wait(thread, k)->interval, ==, k);
        }
        g_assert_cmpuint(waits, ==, thread->wait_count);
    }
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &trace->cpus[cpu].track;
        g_assert_cmpint(weft_cpu_track_time(track, 0), ==, trace->range.from);
        for (uint32_t k = 0; k < track->count; k++)
            g_assert_cmpint(weft_cpu_track_time(track, k), <=, weft_cpu_track_time(track, k + 1));
    }
}

static void test_nonsense_stays_consistent(void)
{
    for (uint32_t seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Scenario *scenario = scenario_create(3);
        for (int i = 0; i < 300; i++) {
            scenario_advance(scenario, g_rand_int_range(random, -300, 900));
            const WeftSchedEvent event = {
                .kind = g_rand_boolean(random) ? WEFT_SCHED_SWITCH
                                               : (WeftSchedKind)g_rand_int_range(random, 0, 20),
                .leave = (WeftLeave)g_rand_int_range(random, 0, 7),
                .context = (WeftContext)g_rand_int_range(random, 0, 4),
                .cpu = (uint32_t)g_rand_int_range(random, 0, 3),
                .tid = g_rand_int_range(random, -1, 6),
                .other_tid = g_rand_int_range(random, -1, 6),
            };
            scenario_feed(scenario, event);
            if (g_rand_int_range(random, 0, 50) == 0)
                weft_machine_lose(scenario_machine(scenario), event.cpu, 1);
        }
        scenario_advance(scenario, -2000);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        check_consistency(trace);
    }
}

/* An export states its intervals, and a damaged one has lost those from 20 to 70 microseconds. */
static void test_gap_among_stated_intervals(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "one");
    scenario_run(scenario, 0, 1);
    const WeftIntervalRecord first = {SCENARIO_START, US(20), 1, .state = WEFT_FOUND_SLEEPING};
    const WeftIntervalRecord last = {SCENARIO_START + US(70), US(30), 1,
                                     .state = WEFT_FOUND_RUNNING};
    scenario_add(scenario, &(WeftRecord){WEFT_RECORD_INTERVAL, .interval = first});
    scenario_add(scenario, &(WeftRecord){WEFT_RECORD_INTERVAL, .interval = last});
    scenario_advance(scenario, 100);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    WeftShares shares;
    weft_track_shares(&scenario_find(trace, 1)->track, trace->range, &shares);
    g_assert_cmpint(shares.state[WEFT_STATE_SLEEPING], ==, US(20));
    g_assert_cmpint(shares.state[WEFT_STATE_UNKNOWN], ==, US(50));
    g_assert_cmpint(shares.state[WEFT_STATE_RUNNING], ==, US(30));
}

static void test_shares_equal_brute_force(void)
{
    g_autoptr(WeftTrace) trace = scenario_random(1, 3, 6, 6000);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    check_consistency(trace);
    g_assert_cmpuint(trace->counters.missing_switches, ==, 0);
    for (uint32_t round = 0; round < 200; round++) {
        const WeftTrack *track = &trace->threads[round % trace->thread_count].track;
        int64_t edges[9] = {trace->range.from - US(100)};
        for (int i = 1; i < 9; i++)
            edges[i] =
                edges[i - 1] + g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 10, 30));
        WeftShares columns[8];
        weft_track_columns(track, edges, 8, columns);
        for (int i = 0; i < 8; i++) {
            WeftShares expected = {0};
            for (uint32_t k = 0; k < track->count; k++) {
                const int64_t length = weft_range_length(weft_range_intersect(
                    weft_track_interval(track, k), (WeftRange){edges[i], edges[i + 1]}));
                expected.state[track->state[k]] += length;
                expected.reason[track->reason[k]] += length;
            }
            g_assert_cmpint(memcmp(&columns[i], &expected, sizeof expected), ==, 0);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/states/migration-between-sleeps", test_migration_between_sleeps);
    g_test_add_func("/states/move-between-queues", test_move_between_queues);
    g_test_add_func("/states/waking-before-switch-out", test_waking_before_switch_out);
    g_test_add_func("/states/waking-that-prevented-a-sleep", test_waking_that_prevented_a_sleep);
    g_test_add_func("/states/interrupt-is-no-thread", test_interrupt_is_no_thread);
    g_test_add_func("/states/missing-switch", test_missing_switch);
    g_test_add_func("/states/missing-switch-out", test_missing_switch_out);
    g_test_add_func("/states/skewed-clocks", test_skewed_clocks);
    g_test_add_func("/states/lost-events", test_lost_events);
    g_test_add_func("/states/buffers-that-start-apart", test_buffers_that_start_apart);
    g_test_add_data_func("/states/throttled", "yes", test_throttling);
    g_test_add_data_func("/states/not-throttled", NULL, test_throttling);
    g_test_add_func("/states/nonsense-stays-consistent", test_nonsense_stays_consistent);
    g_test_add_func("/states/shares-equal-brute-force", test_shares_equal_brute_force);
    g_test_add_func("/states/gap-among-stated-intervals", test_gap_among_stated_intervals);
    return g_test_run();
}
