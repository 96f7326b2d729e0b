/* Runs that print a rate, runs that last a fixed time, and servers under load. */
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/report/sections/summary.h"
#include "tests/unit/diagnose/support.h"

#include <string.h>

#define SECOND MS(1000)
#define AWAIT_REQUEST "serve;libc.so.6!recv;kernel!tcp_recvmsg;kernel!sk_wait_data"

/* Rates of 0 stand for none. */
static Verdict *judge_rates(WeftTrace *base, double before, WeftTrace *other, double after)
{
    Verdict *verdict = g_new(Verdict, 1);
    verdict->runs = weft_runs_create();
    for (uint32_t threads = 1; threads <= 2; threads++) {
        WeftRun *run = weft_runs_add(verdict->runs, "run", threads == 1 ? base : other);
        run->threads = threads;
        run->throughput = threads == 1 ? before : after;
        if (run->throughput > 0)
            g_array_append_val(run->throughputs, run->throughput);
    }
    verdict->comparison = weft_comparison_create(verdict->runs);
    return verdict;
}

static WeftTrace *busy_run(uint32_t threads, int64_t setup, int64_t time)
{
    Scenario *scenario = start_single();
    spend(scenario, setup, "main;load_table", NULL);
    if (threads == 2) {
        scenario_fork(scenario, 1, 2, 1, "helper");
        scenario_run(scenario, 1, 2);
    }
    spend(scenario, time, WORK, threads == 2 ? WORK : NULL);
    return scenario_finish(scenario);
}

static void test_fixed_time_gets_no_cause(void)
{
    g_autoptr(Verdict) verdict =
        judge_rates(busy_run(1, 0, SECOND), 0, busy_run(2, 0, MS(1010)), 0);
    g_assert_true(verdict->comparison->is_timed);
    g_assert_false(verdict->comparison->has_account);
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    assert_contains(verdict->comparison->verdict, "--throughput");

    g_autoptr(Verdict) longer = judge_rates(busy_run(1, 0, SECOND), 0, busy_run(2, 0, MS(1100)), 0);
    expect(longer, 0, WEFT_CAUSE_EXTRA_WORK, "compute", 1200);
}

/* One thread has nearly all the work, and the other spins in the team's barrier meanwhile. */
static void test_spinning_is_no_fixed_time(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(10), WORK, WORK);
    spend(scenario, MS(690), WORK, "worker;libgomp.so.1!gomp_team_barrier_wait_end");
    g_autoptr(Verdict) verdict =
        judge_rates(busy_run(1, 0, MS(710)), 0, scenario_finish(scenario), 0);
    g_assert_false(verdict->comparison->is_timed);
    expect(verdict, 0, WEFT_CAUSE_LOAD_IMBALANCE, "compute", 690);

    g_autoptr(Verdict) working =
        judge_rates(busy_run(1, 0, MS(710)), 0, busy_run(2, 0, MS(700)), 0);
    g_assert_true(working->comparison->is_timed);
}

/* Every thread repeats the setup, which happens to cost what sharing out the work gains. */
static void test_same_time_by_chance(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(450), "main;load_table", "main;load_table");
    spend(scenario, MS(260), WORK, WORK);
    g_autoptr(Verdict) verdict =
        judge_rates(busy_run(1, MS(190), MS(520)), 0, scenario_finish(scenario), 0);
    expect(verdict, 0, WEFT_CAUSE_EXTRA_WORK, "load_table", 710);

    g_autoptr(Verdict) timed =
        judge_rates(busy_run(1, MS(190), MS(520)), 0, busy_run(2, MS(190), MS(520)), 0);
    g_assert_true(timed->comparison->is_timed);
}

static void test_rate_doubles(void)
{
    g_autoptr(Verdict) verdict =
        judge_rates(busy_run(1, 0, SECOND), 50, busy_run(2, 0, SECOND), 100);
    g_assert_true(
        g_str_has_prefix(verdict->comparison->verdict, "It scales: 2 threads are 2.00 times"));
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    assert_about(verdict->comparison->lost, 0);
    const WeftDifference *work = &g_array_index(verdict->comparison->functions, WeftDifference, 0);
    assert_about(work->other - work->base, 0);
}

/* Of the second run's 2 s of CPU time, the base needs 1.2 s for the same work. */
static void test_growth_per_unit(void)
{
    g_autoptr(Verdict) verdict =
        judge_rates(busy_run(1, 0, SECOND), 50, busy_run(2, 0, SECOND), 60);
    assert_about(verdict->comparison->lost, 800);
    const WeftFinding *finding = expect(verdict, 0, WEFT_CAUSE_EXTRA_WORK, "compute", 800);
    g_assert_cmpfloat_with_epsilon(finding->work / (double)finding->predicted_wall, 100, 2);
    g_autofree char *cost =
        weft_findings_describe_cost(weft_runs_get(verdict->runs, 1)->trace, finding);
    assert_contains(cost, "the throughput would be about");
}

static void test_setup_is_left_out(void)
{
    g_autoptr(Verdict) timed =
        judge_rates(busy_run(1, SECOND, SECOND), 50, busy_run(2, SECOND, SECOND), 100);
    g_assert_cmpuint(timed->comparison->findings->len, ==, 0);
    g_assert_true(has_note(timed->comparison, "taken to be setup"));

    /* 300 units in 3 s, and then in 2 s. */
    g_autoptr(Verdict) whole =
        judge_rates(busy_run(1, SECOND, 2 * SECOND), 100, busy_run(2, SECOND, SECOND), 150);
    expect(whole, 0, WEFT_CAUSE_SERIAL_SECTION, "load_table", 1000);
}

static void add_info(Scenario *scenario, const char *key, const char *value)
{
    weft_machine_add(scenario_machine(scenario),
                     &(WeftRecord){WEFT_RECORD_INFO, .info = {key, value}});
}

/* It has a thread for each client, and each waits for a request. */
static Scenario *start_server(int32_t clients, const char *load_tid)
{
    Scenario *scenario = scenario_create(2);
    add_info(scenario, "load", "bench -c 1");
    add_info(scenario, "load_tid", load_tid);
    for (int32_t tid = 1; tid <= clients; tid++) {
        scenario_thread(scenario, tid, 1, "server");
        scenario_run(scenario, 0, tid);
        scenario_sleep(scenario, tid, AWAIT_REQUEST);
    }
    return scenario;
}

/* A load generator with one thread takes 3 ms for a request, and the server 1 ms. With two clients
 * they overlap, so the rate goes from 250 to 333. */
static WeftTrace *served_run(int32_t clients)
{
    Scenario *scenario = start_server(clients, "9");
    scenario_thread(scenario, 9, 9, "bench");
    scenario_run(scenario, 1, 9);
    for (int32_t request = 0; scenario_now(scenario) < SECOND; request++) {
        const int32_t tid = 1 + request % clients;
        scenario_advance(scenario, MS(clients == 1 ? 3 : 2));
        scenario_wake(scenario, 9, tid, NULL);
        if (clients == 1)
            scenario_sleep(scenario, 9, NULL);
        scenario_run(scenario, 0, tid);
        scenario_work(scenario, tid, MS(1), "serve;answer");
        scenario_advance(scenario, MS(1));
        if (clients == 1) {
            scenario_wake(scenario, tid, 9, NULL);
            scenario_run(scenario, 1, 9);
        }
        scenario_sleep(scenario, tid, AWAIT_REQUEST);
    }
    return scenario_finish(scenario);
}

static void test_load_generator_is_the_limit(void)
{
    g_autoptr(Verdict) verdict = judge_rates(served_run(1), 250, served_run(2), 333);
    assert_contains(verdict->comparison->verdict, "2 clients are 1.33 times as fast");
    assert_contains(verdict->comparison->verdict, "The load generator is the limit");
    const WeftFinding *finding = expect(verdict, 0, WEFT_CAUSE_LOAD_GENERATOR, NULL, 655);
    assert_contains(finding->summary, "A thread of the load generator, bench, is busy");

    g_autoptr(WeftScope) scope = weft_scope_create(weft_runs_get(verdict->runs, 0)->trace);
    g_autofree char *title = weft_summary_title(scope);
    g_assert_cmpstr(title, ==, "server (process 1)");

    g_autoptr(Verdict) without_rate = judge_rates(served_run(1), 0, served_run(2), 0);
    g_assert_true(without_rate->comparison->is_timed);
}

/* Each client has a sending thread, which takes as long for a request as the server does. A hog has
 * one of the two CPUs. With two clients, the server's threads wait for it in turn with the senders.
 */
static WeftTrace *crowded_run(int32_t clients)
{
    Scenario *scenario = start_server(clients, "11");
    scenario_thread(scenario, 9, 9, "hog");
    scenario_run(scenario, 1, 9);
    scenario_thread(scenario, 11, 11, "bench");
    scenario_run(scenario, 0, 11);
    if (clients == 2)
        scenario_fork(scenario, 11, 12, 11, "bench");
    while (scenario_now(scenario) < SECOND) {
        for (int32_t tid = 1; tid <= clients; tid++) {
            if (scenario_now(scenario) > 0)
                scenario_run(scenario, 0, 10 + tid);
            scenario_advance(scenario, MS(1));
            scenario_interrupt(scenario, 0, "eth0", tid);
            scenario_sleep(scenario, 10 + tid, NULL);
        }
        for (int32_t tid = 1; tid <= clients; tid++) {
            scenario_run(scenario, 0, tid);
            scenario_work(scenario, tid, MS(1), "serve;answer");
            scenario_advance(scenario, MS(1));
            scenario_interrupt(scenario, 0, "eth0", 10 + tid);
            scenario_sleep(scenario, tid, AWAIT_REQUEST);
        }
    }
    return scenario_finish(scenario);
}

static void test_busy_machine_is_not_the_loads_fault(void)
{
    g_autoptr(Verdict) verdict = judge_rates(crowded_run(1), 500, crowded_run(2), 500);
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 1);
    const WeftFinding *finding = expect(verdict, 0, WEFT_CAUSE_OVERSUBSCRIPTION, NULL, 1000);
    g_assert_cmpstr(finding->object, ==, "hog");
    g_assert_cmpint(verdict->comparison->account[WEFT_CAUSE_LOAD_GENERATOR], ==, 0);
}

/* The load's two threads keep the server's two waiting for the CPUs for most of the time. */
static WeftTrace *outrun_server(void)
{
    Scenario *scenario = start_server(2, "11");
    scenario_thread(scenario, 11, 11, "bench");
    scenario_run(scenario, 0, 11);
    scenario_fork(scenario, 11, 12, 11, "bench");
    scenario_run(scenario, 1, 12);
    while (scenario_now(scenario) < SECOND) {
        for (int32_t tid = 1; tid <= 2; tid++)
            scenario_wake(scenario, 10 + tid, tid, NULL);
        scenario_advance(scenario, MS(6));
        for (int32_t tid = 1; tid <= 2; tid++)
            scenario_run(scenario, (uint32_t)tid - 1, tid);
        spend(scenario, MS(4), "serve;answer", "serve;answer");
        for (int32_t tid = 1; tid <= 2; tid++) {
            scenario_sleep(scenario, tid, AWAIT_REQUEST);
            scenario_run(scenario, (uint32_t)tid - 1, 10 + tid);
        }
    }
    return scenario_finish(scenario);
}

/* With no further CPU to gain from, the findings are those of the last run by itself. */
static void test_load_is_no_intruder(void)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    for (uint32_t clients = 8; clients <= 16; clients *= 2) {
        WeftRun *run = weft_runs_add(runs, "run", outrun_server());
        run->threads = clients;
        run->throughput = 200;
        g_array_append_val(run->throughputs, run->throughput);
    }
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    g_assert_cmpuint(comparison->findings->len, ==, 0);
}

/* The answers come through the network's softirq. The other process either sleeps between them, as
 * their sender would, or just happens to be running. */
static WeftTrace *client_run(int32_t threads, bool is_local)
{
    Scenario *scenario = scenario_create(2);
    for (int32_t tid = 1; tid <= threads; tid++)
        scenario_thread(scenario, tid, 1, "client");
    scenario_thread(scenario, 9, 9, "database");
    scenario_run(scenario, 1, 9);
    for (int32_t request = 0; request < 50; request++) {
        const int32_t tid = 1 + request % threads;
        scenario_run(scenario, 0, tid);
        scenario_work(scenario, tid, MS(1), "main;ask");
        scenario_advance(scenario, MS(1));
        if (is_local && request > 0) {
            scenario_wake(scenario, tid, 9, NULL);
            scenario_run(scenario, 1, 9);
        }
        scenario_sleep(scenario, tid, AWAIT_REQUEST);
        scenario_advance(scenario, MS(3));
        scenario_interrupt(scenario, 1, "eth0", tid);
        scenario_advance(scenario, 10);
        if (is_local)
            scenario_sleep(scenario, 9, NULL);
    }
    return scenario_finish(scenario);
}

static void test_server_is_suggested(void)
{
    g_autoptr(Verdict) local = judge_rates(client_run(1, true), 0, client_run(2, true), 0);
    assert_contains(local->comparison->verdict, "mostly waits for database");
    assert_contains(local->comparison->verdict, "-p 9");

    g_autoptr(Verdict) remote = judge_rates(client_run(1, false), 0, client_run(2, false), 0);
    g_assert_null(strstr(remote->comparison->verdict, "database"));
}

/* Thread 1 works alone for 4 ms in the second of forty rounds, or in each. */
static double steady_ceiling(bool recurs)
{
    Scenario *scenario = start_pair();
    for (int round = 0; round < 40; round++) {
        if (round == 1 || recurs) {
            scenario_wait(scenario, 2, WEFT_REASON_CONDVAR, 0x5000, "worker;take_block");
            spend(scenario, MS(4), "main;connect", NULL);
            scenario_wake(scenario, 1, 2, "main;deal_block");
            scenario_run(scenario, 1, 2);
        }
        spend(scenario, MS(8), WORK, WORK);
    }
    g_autoptr(Verdict) verdict = judge_rates(plain_base(), 100, scenario_finish(scenario), 160);
    return weft_forecast_ceiling(verdict->comparison->forecast, 64).speedup;
}

static void test_set_up_limits_no_forecast(void)
{
    g_assert_cmpfloat(steady_ceiling(false), >, 60);
    g_assert_cmpfloat_with_epsilon(steady_ceiling(true), 4.7, 0.5);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/benchmarks/fixed-time", test_fixed_time_gets_no_cause);
    g_test_add_func("/benchmarks/spinning", test_spinning_is_no_fixed_time);
    g_test_add_func("/benchmarks/same-time-by-chance", test_same_time_by_chance);
    g_test_add_func("/benchmarks/rate-doubles", test_rate_doubles);
    g_test_add_func("/benchmarks/growth-per-unit", test_growth_per_unit);
    g_test_add_func("/benchmarks/setup", test_setup_is_left_out);
    g_test_add_func("/benchmarks/load-generator", test_load_generator_is_the_limit);
    g_test_add_func("/benchmarks/load-is-no-intruder", test_load_is_no_intruder);
    g_test_add_func("/benchmarks/busy-machine", test_busy_machine_is_not_the_loads_fault);
    g_test_add_func("/benchmarks/server-is-suggested", test_server_is_suggested);
    g_test_add_func("/benchmarks/set-up-limits-no-forecast", test_set_up_limits_no_forecast);
    return g_test_run();
}
