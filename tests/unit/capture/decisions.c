/* The budget for the stacks of waits, the sampling rate, the delay of unwinding, and the verdicts
 * of `weft doctor`. */
#include "capture/doctor/checks.h"
#include "capture/sources/go/probe_budget.h"
#include "capture/sources/wait_budget.h"
#include "capture/stacks/backlog.h"
#include "capture/target/sample_rate.h"
#include "capture/target/tasks.h"
#include "tests/support/run.h"

#define ROUND INT64_C(50000000)
#define ROUNDS_PER_SECOND 20

static void wait_at_rate(WeftWaitBudget *budget, uint64_t blocks_per_second, int rounds)
{
    const uint64_t blocks = blocks_per_second / ROUNDS_PER_SECOND;
    for (int i = 0; i < rounds; i++) {
        const WeftWaitBudgetRound round = {budget->time + ROUND, budget->is_storm ? 0 : 2 * blocks,
                                           false, blocks, blocks};
        weft_wait_budget_update(budget, &round);
    }
}

static void test_storm_comes_and_goes(void)
{
    WeftWaitBudget budget;
    weft_wait_budget_init(&budget, 2, 0);
    wait_at_rate(&budget, 900, 100);
    g_assert_false(budget.is_storm);
    wait_at_rate(&budget, 200000, 1);
    g_assert_true(budget.is_storm);
    g_assert_cmpuint(200000 / budget.period, >, 300);
    g_assert_cmpuint(200000 / budget.period, <, 1000);
    wait_at_rate(&budget, 100, 2);
    g_assert_true(budget.is_storm);
    wait_at_rate(&budget, 100, 3);
    g_assert_false(budget.is_storm);
}

/* The hits that are taken in 10 s, in rounds of 5 ms. */
static uint64_t take_hits(uint64_t hits_per_second)
{
    WeftProbeBudget budget;
    weft_probe_budget_init(&budget, 0);
    uint64_t taken = 0;
    for (int i = 0; i < 2000; i++) {
        const uint64_t hits = budget.is_watching ? hits_per_second / 200 : 0;
        weft_probe_budget_update(&budget, budget.time + ROUND / 10, hits);
        taken += hits;
    }
    return taken;
}

static void test_probe_budget(void)
{
    g_assert_cmpuint(take_hits(8000), ==, 80000);
    g_assert_cmpuint(take_hits(400000), >, 100000);
    g_assert_cmpuint(take_hits(400000), <, 160000);
}

static void test_quiet_threads(void)
{
    double recent_waits = 0;
    for (int i = 0; i < 100; i++)
        g_assert_true(weft_wait_budget_is_quiet(&recent_waits, 2, ROUND));
    g_assert_false(weft_wait_budget_is_quiet(&recent_waits, 10000, ROUND));
    g_assert_false(weft_wait_budget_is_quiet(&recent_waits, 0, ROUND));
    g_assert_true(weft_wait_budget_is_quiet(&recent_waits, 0, ROUND * ROUNDS_PER_SECOND));
}

/* The rounds after which the rate halves, in 100 rounds of 50 ms with so many CPUs busy. */
static void assert_halvings(double busy_cpus, const char *expected)
{
    WeftSampleRate rate = {0};
    g_autoptr(GString) rounds = g_string_new(NULL);
    for (int64_t round = 1; round <= 100; round++) {
        while ((double)rate.periods < busy_cpus * 50 * (double)round)
            g_assert_cmpuint(weft_sample_rate_count_sample(&rate, round * ROUND, true), ==,
                             rate.halvings);
        if (!weft_sample_rate_update(&rate, 0, round * ROUND, false))
            continue;
        g_string_append_printf(rounds, "%d ", (int)round);
        WeftSampleRate copy = rate;
        g_assert_cmpuint(weft_sample_rate_count_sample(&copy, round * ROUND - 1, true), ==,
                         rate.halvings - 1);
    }
    g_assert_cmpstr(rounds->str, ==, expected);
}

static void test_rate_falls(void)
{
    assert_halvings(0.25, "");
    assert_halvings(1, "40 80 ");
    assert_halvings(64, "20 40 ");
}

static void test_spare_cpu_ends_delay(void)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    WeftBacklog backlog;
    weft_backlog_init(&backlog, NULL);
    g_assert_true(weft_backlog_holds(&backlog, jobs, 0, &(WeftBacklogRound){ROUND, true}));
    g_assert_true(weft_backlog_holds(&backlog, jobs, 0, &(WeftBacklogRound){6 * ROUND, false}));
    g_assert_false(weft_backlog_holds(&backlog, jobs, 0, &(WeftBacklogRound){6 * ROUND, true}));
    g_assert_false(weft_backlog_holds(&backlog, jobs, 0, &(WeftBacklogRound){7 * ROUND, false}));
    weft_backlog_deinit(&backlog);
}

static bool is_held_despite_spare_cpu(WeftUnwindJob *job)
{
    g_autoptr(GPtrArray) jobs =
        g_ptr_array_new_with_free_func((GDestroyNotify)weft_unwind_job_destroy);
    g_ptr_array_add(jobs, job);
    WeftBacklog backlog;
    weft_backlog_init(&backlog, NULL);
    const bool holds = weft_backlog_holds(&backlog, jobs, 0, &(WeftBacklogRound){6 * ROUND, true});
    weft_backlog_deinit(&backlog);
    return holds;
}

static void test_python_waits_for_readings(void)
{
    const WeftMapping python = {1, 2, .path = "/usr/bin/python3.11", .is_executable = true};
    g_assert_true(is_held_despite_spare_cpu(weft_unwind_job_map(0, 1, &python, -1)));
    g_assert_true(is_held_despite_spare_cpu(
        weft_unwind_job_map_all(0, 1, "1000-2000 r-xp 0 08:01 7 /lib/libpython3.12.so.1.0")));
    g_assert_false(is_held_despite_spare_cpu(weft_unwind_job_map_all(
        0, 1, "1000-2000 r-xp 0 08:01 7 /bin/sh\n2000-f0000000 rw-p 0 00:00 0 [heap]")));
}

static const WeftHostSettings unlimited = {
    .is_root = true,
    .has_tracefs = true,
    .has_futex_events = true,
    .has_perf = true,
    .perf_permits_own = true,
    .perf_permits_all = true,
    .shows_kernel_symbols = true,
    .lockable_kib = G_MAXUINT64,
};

static char *list_remedies(const WeftHostSettings *host)
{
    g_autoptr(GArray) checks = weft_checks_run(host);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < checks->len; i++) {
        const WeftCheck *check = &g_array_index(checks, WeftCheck, i);
        if (check->remedy)
            g_string_append_printf(text, "%s: %s\n", check->subject, check->remedy);
    }
    return g_string_free(text, FALSE);
}

static void test_abandoned_probes(void)
{
    /* No pid is as large as the first. */
    g_auto(GStrv) probes =
        weft_find_abandoned_probes("p:weft_record_99999999_0a/enter_0 /app:0x10 sp=$stack:u64\n"
                                   "p:weft_record_99999999_0a/enter_0 /app:0x20\n"
                                   "p:weft_record_1_0b/enter_0 /app:0x10\n"
                                   "p:probe_app/main /app:0x10");
    WeftHostSettings host = unlimited;
    host.probes = probes;
    host.probes_file = (char[]){"/t/uprobe_events"};
    g_autofree char *remedies = list_remedies(&host);
    g_assert_cmpstr(remedies, ==,
                    "uprobes: sudo sh -c 'printf -- \"-:%s\\n\" weft_record_99999999_0a/enter_0 "
                    ">>/t/uprobe_events'\n");
}

static void test_remedies(void)
{
    g_autofree char *none = list_remedies(&unlimited);
    g_assert_cmpstr(none, ==, "");

    WeftHostSettings host = unlimited;
    host.is_root = host.perf_permits_own = host.perf_permits_all = false;
    host.shows_kernel_symbols = false;
    host.tracefs_refusal = (char[]){"refused"};
    host.perf_event_paranoid = 3;
    host.kptr_restrict = 2;
    host.lockable_kib = 64;
    host.is_locked_down = host.has_seccomp_filter = true;
    g_autofree char *all = list_remedies(&host);
    assert_contains(all, "tracefs: sudo weft record");
    assert_contains(all, "perf_event_paranoid: sudo sysctl kernel.perf_event_paranoid=2");
    assert_contains(all, "kptr_restrict: sudo sysctl kernel.kptr_restrict=1");
    assert_contains(all, "memlock: sudo sysctl kernel.perf_event_mlock_kb");
    assert_contains(all, "lockdown: boot with lockdown=integrity");
    assert_contains(all, "container: start the container with --privileged");
    g_assert_cmpint(weft_checks_ability(&host), ==, WEFT_CAN_RECORD_NOTHING);
}

static void test_ended_thread_is_known_in_the_next_round(void)
{
    WeftTasks tasks;
    weft_tasks_init(&tasks);
    WeftTaskGroup *process = weft_tasks_add_process(&tasks, 10, true);
    weft_tasks_add_thread(&tasks, process, 10, 0);
    weft_tasks_add_thread(&tasks, process, 11, 0);
    weft_tasks_end_thread(&tasks, 11, ROUND);
    g_array_unref(weft_tasks_sweep(&tasks, 0));
    g_assert_true(weft_tasks_process_of(&tasks, 11) == process);
    g_array_unref(weft_tasks_sweep(&tasks, 0));
    g_assert_null(weft_tasks_process_of(&tasks, 11));
    weft_tasks_deinit(&tasks);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decisions/storm-comes-and-goes", test_storm_comes_and_goes);
    g_test_add_func("/decisions/quiet-threads", test_quiet_threads);
    g_test_add_func("/decisions/rate-falls", test_rate_falls);
    g_test_add_func("/decisions/spare-cpu-ends-delay", test_spare_cpu_ends_delay);
    g_test_add_func("/decisions/python-waits-for-readings", test_python_waits_for_readings);
    g_test_add_func("/decisions/remedies", test_remedies);
    g_test_add_func("/decisions/probe-budget", test_probe_budget);
    g_test_add_func("/decisions/ended-thread", test_ended_thread_is_known_in_the_next_round);
    g_test_add_func("/doctor/abandoned-probes", test_abandoned_probes);
    return g_test_run();
}
