/* Which runs get an account, how far it is trusted, and how it is read and written. */
#include "analysis/export/scaling/scaling.h"
#include "analysis/import/runs/runs.h"
#include "tests/unit/diagnose/support.h"
#include "tests/unit/export/fixtures.h"

static WeftTrace *run_command(const char *command, uint32_t threads, const char *stack)
{
    Scenario *scenario = threads == 1 ? start_single() : start_pair();
    weft_machine_add(scenario_machine(scenario),
                     &(WeftRecord){WEFT_RECORD_INFO, .info = {"command", command}});
    spend(scenario, JOB, stack, threads == 1 ? NULL : stack);
    return scenario_finish(scenario);
}

static WeftRuns *pair_of(WeftTrace *base, WeftTrace *other)
{
    WeftRuns *runs = weft_runs_create();
    weft_runs_add(runs, "base", base);
    weft_runs_add(runs, "other", other);
    return runs;
}

static void test_which_pairs_have_an_account(void)
{
    const struct {
        const char *base;
        const char *other;
        uint32_t threads;
        bool has_account;
    } pairs[] = {
        {"app -j 1 big.dat", "app -j 2 big.dat", 2, true},
        {"app", "app --threads=2", 2, true},
        {"app", "env OMP_NUM_THREADS=2 app", 2, true},
        {"app", "app", 2, true},
        {"app -j 1", "app -j 2", 1, false},
        {"app -j 1 big.dat", "app -j 2 small.dat", 2, false},
        {"app 1 100", "app 2 200", 2, false},
        {"app 1", "app 2 fixed", 2, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(WeftRuns) runs = pair_of(run_command(pairs[i].base, 1, WORK),
                                           run_command(pairs[i].other, pairs[i].threads, WORK));
        g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
        g_assert_cmpuint(weft_comparison_last_summary(comparison)->threads, ==, pairs[i].threads);
        g_assert_cmpint(comparison->has_account, ==, pairs[i].has_account);
        g_assert_cmpint(has_note(comparison, "no account"), ==, !pairs[i].has_account);
    }
}

static void test_before_and_after(void)
{
    g_autoptr(WeftRuns) runs =
        pair_of(run_command("app", 2, "main;slow"), run_command("app", 2, "main;\"quick\""));
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    g_autofree char *text = weft_comparison_to_json(comparison);
    g_autoptr(JsonNode) root = json_from_string(text, NULL);
    JsonObject *json = json_node_get_object(root);

    g_assert_true(json_object_get_null_member(json, "lost_ns"));
    g_assert_true(json_object_get_null_member(json, "account"));
    JsonObject *added =
        json_array_get_object_element(json_object_get_array_member(json, "functions"), 1);
    g_assert_cmpstr(json_object_get_string_member(added, "name"), ==, "\"quick\"");
    g_assert_cmpint(json_object_get_int_member(added, "base_ns"), ==, 0);
    g_assert_cmpint(json_object_get_int_member(added, "other_ns"), ==, 2 * US(JOB));
}

static WeftTrace *uneven_run(int64_t both, int64_t alone)
{
    Scenario *scenario = start_pair();
    spend(scenario, both, WORK, WORK);
    scenario_exit(scenario, 2);
    spend(scenario, alone, WORK, NULL);
    return scenario_finish(scenario);
}

/* Adds further repeats of the last run, in which the threads work together for this long. */
static void add_repeats(WeftRuns *runs, guint count, int64_t both)
{
    WeftRun *run = &g_array_index(runs->runs, WeftRun, 1);
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(run->others, uneven_run(both, JOB - 2 * both));
        g_array_append_val(run->wall_times, (int64_t){US(JOB - both)});
    }
}

static void test_one_good_repeat_vetoes_nothing(void)
{
    g_autoptr(WeftRuns) runs = pair_of(plain_base(), uneven_run(MS(50), MS(100)));
    add_repeats(runs, 1, MS(99));
    add_repeats(runs, 4, MS(45));
    add_repeats(runs, 3, MS(55));
    g_array_index(runs->runs, WeftRun, 1).unrecorded_time = US(MS(60));
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_cmpuint(comparison->findings->len, ==, 1);
    const WeftFinding *finding = &g_array_index(comparison->findings, WeftFinding, 0);
    assert_about(finding->saving, 50);
    assert_about(finding->predicted_wall, 100);
    g_assert_false(comparison->is_in_doubt);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    g_assert_cmpfloat_with_epsilon(last->speedup_low, 200.0 / 155, 0.01);
    g_assert_cmpfloat_with_epsilon(last->speedup_high, 200.0 / 145, 0.01);
    g_assert_true(has_note(comparison, "vary widely, from 101 ms to 155 ms"));
    g_assert_true(has_note(comparison, "Recording changed the run"));
}

static void test_one_bad_repeat_is_no_finding(void)
{
    g_autoptr(WeftRuns) runs = pair_of(plain_base(), uneven_run(MS(99), MS(2)));
    add_repeats(runs, 1, MS(98));
    add_repeats(runs, 1, MS(40));
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_cmpuint(comparison->findings->len, ==, 0);
    g_assert_true(comparison->is_in_doubt);
}

/* The median of the first run was a slow one, so the speedup only looks good. */
static void test_noisy_base(void)
{
    g_autoptr(WeftRuns) runs = pair_of(plain_base(), uneven_run(MS(100), MS(5)));
    WeftRun *base = &g_array_index(runs->runs, WeftRun, 0);
    g_array_append_val(base->wall_times, (int64_t){US(MS(120))});
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_false(g_str_has_prefix(comparison->verdict, "It scales"));
    assert_contains(comparison->verdict, "The repeats disagree");
}

/* The machine was faster for the second run, which hides that one CPU stood idle for most of it. */
static void test_faster_machine_hides_no_idle_time(void)
{
    g_autoptr(Verdict) verdict = judge(plain_base(), uneven_run(MS(30), MS(70)));

    expect(verdict, 0, WEFT_CAUSE_LOAD_IMBALANCE, "compute", 70);
    assert_contains(verdict->comparison->verdict, "still loses time to load imbalance");
    g_assert_true(has_note(verdict->comparison, "200 ms of CPU time in the first, and 130 ms"));
}

static void test_good_speedup_with_wide_spread(void)
{
    g_autoptr(WeftRuns) runs = pair_of(plain_base(), uneven_run(MS(100), MS(2)));
    WeftRun *run = &g_array_index(runs->runs, WeftRun, 1);
    g_array_append_val(run->wall_times, (int64_t){US(MS(190))});
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_true(g_str_has_prefix(comparison->verdict, "It scales"));
    assert_contains(comparison->verdict, "The runs disagree");
}

static void test_busy_machine_in_the_base(void)
{
    Scenario *base = start_single();
    scenario_thread(base, 9, 9, "backup");
    scenario_run(base, 0, 9);
    scenario_advance(base, MS(80));
    scenario_run(base, 0, 1);
    spend(base, JOB, WORK, NULL);
    g_autoptr(Verdict) verdict = judge(scenario_finish(base), uneven_run(MS(70), MS(60)));

    expect(verdict, 0, WEFT_CAUSE_LOAD_IMBALANCE, "compute", 60);
    assert_contains(verdict->comparison->verdict, "the speedup would be about 1.54");
    g_assert_true(has_note(verdict->comparison, "cost the first run 80.0 ms"));
}

/* Another process has the second CPU for all but `together`, in which the threads fight over a
 * line. */
static WeftTrace *squeezed_run(int64_t together)
{
    Scenario *scenario = start_pair();
    for (int32_t tid = 1; tid <= 2; tid++)
        scenario_access(scenario, tid, together, WORK, WEFT_ACCESS_STORE,
                        0x4000 + 8 * (uint64_t)tid);
    scenario_advance(scenario, together);
    scenario_thread(scenario, 9, 9, "backup");
    scenario_run(scenario, 1, 9);
    for (int slice = 0; slice < 50; slice++) {
        scenario_run(scenario, 0, 2 - slice % 2);
        spend(scenario, MS(4), slice % 2 ? WORK : NULL, slice % 2 ? NULL : WORK);
    }
    return scenario_finish(scenario);
}

static void test_threads_that_seldom_overlap(void)
{
    g_autoptr(Verdict) seldom = judge(plain_base(), squeezed_run(MS(6)));
    g_assert_true(expect(seldom, 0, WEFT_CAUSE_FALSE_SHARING, "compute", 12)->is_rough);

    g_autoptr(Verdict) never = judge(plain_base(), squeezed_run(0));
    expect(never, 0, WEFT_CAUSE_OVERSUBSCRIPTION, NULL, 200);
    assert_contains(never->comparison->verdict, "a quiet machine may show more contention");
    g_assert_true(never->comparison->is_in_doubt);
}

/* A job of 40 ms of serial work and 160 ms that is shared evenly. */
static WeftTrace *amdahl_run(uint32_t threads)
{
    Scenario *scenario = scenario_create(16);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    spend(scenario, MS(40), "main;prepare", NULL);
    const int64_t share = MS(160) / threads;
    for (int32_t tid = 1; tid <= (int32_t)threads; tid++) {
        if (tid > 1) {
            scenario_fork(scenario, 1, tid, 1, "helper");
            scenario_run(scenario, (uint32_t)tid - 1, tid);
        }
        scenario_work(scenario, tid, share, WORK);
    }
    scenario_advance(scenario, share);
    return scenario_finish(scenario);
}

/* Each doubling gains 1.67, 1.5, 1.33 and 1.2 times. */
static void test_where_scaling_stops(void)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    for (uint32_t threads = 1; threads <= 16; threads *= 2)
        weft_runs_add(runs, "run", amdahl_run(threads))->threads = threads;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_cmpuint(comparison->stops_at, ==, 4);
    assert_contains(comparison->verdict,
                    "Scaling stops at 4 threads: 8 are held back by serial section.");
    assert_about(comparison->account[WEFT_CAUSE_SERIAL_SECTION], 15 * 40);
    assert_about(g_array_index(comparison->findings, WeftFinding, 0).predicted_wall, 12.5);
}

static void test_warnings_without_an_account(void)
{
    Scenario *flawed = start_single();
    weft_machine_add(scenario_machine(flawed),
                     &(WeftRecord){WEFT_RECORD_WARNING, .warning = {"It was cut short."}});
    spend(flawed, JOB, WORK, NULL);
    g_autoptr(WeftRuns) runs = pair_of(scenario_finish(flawed), plain_base());
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_false(comparison->has_account);
    g_assert_true(has_note(comparison, "Of the first run: It was cut short."));
}

static void test_random_runs_stay_in_bounds(void)
{
    for (uint32_t seed = 0; seed < 6; seed++) {
        g_autoptr(Verdict) verdict =
            judge(scenario_random(seed, 1, 2, 200), scenario_random(seed, 4, 8, 1500));
        const WeftRunSummary *last = weft_comparison_last_summary(verdict->comparison);
        for (guint i = 0; i < verdict->comparison->findings->len; i++) {
            const WeftFinding *finding =
                &g_array_index(verdict->comparison->findings, WeftFinding, i);
            g_assert_cmpint(finding->predicted_wall, >=, 0);
            g_assert_cmpint(finding->predicted_wall, <=, last->wall);
            g_assert_cmpint(finding->saving, >=, 0);
        }
        g_assert_cmpint(verdict->comparison->lost, ==,
                        2 * last->wall - weft_comparison_summary(verdict->comparison, 0)->wall);
    }
}

static void test_bad_folders(void)
{
    const char *const indexes[][2] = {
        {NULL, "finished writing"},
        {"", "damaged"},
        {"[1]", "damaged"},
        {"{\"schema\": 2, \"repeats\": []}", "newer Weft"},
        {"{\"schema\": 1, \"repeats\": [null]}", "damaged"},
        {"{\"schema\": 1, \"repeats\": [{\"threads\": 1, \"wall_ns\": 1, \"file\": \"../x\"}]}",
         "damaged"},
        {"{\"schema\": 1, \"repeats\": [{\"threads\": 1, \"wall_ns\": 1, \"file\": \"gone\"}]}",
         "gone"},
        {"{\"schema\": 1, \"repeats\": []}", "fewer than two"},
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    for (size_t i = 0; i < G_N_ELEMENTS(indexes); i++) {
        g_autoptr(GError) error = NULL;
        if (indexes[i][0])
            g_assert_true(g_file_set_contents(test_folder_path(folder, "runs.json"), indexes[i][0],
                                              -1, NULL));
        g_assert_null(weft_runs_load_folder(folder->path, NULL, &error));
        assert_contains(error->message, indexes[i][1]);
    }
}

/* Two threads take turns of 2 ms, and each first waits for 4 ms on a CPU that a hog has. A copy of
 * their threads alone does not show the hog. */
static void test_unseen_hog_is_no_wakeup(void)
{
    Scenario *scenario = start_pair();
    scenario_thread(scenario, 9, 9, "hog");
    scenario_wait(scenario, 2, WEFT_REASON_CONDVAR, 0x5000, "worker;take");
    for (int turn = 0; turn < 40; turn++) {
        const int32_t running = 1 + turn % 2;
        const uint32_t cpu = (uint32_t)(2 - running);
        scenario_run(scenario, cpu, 9);
        spend(scenario, MS(2), running == 1 ? WORK : NULL, running == 2 ? WORK : NULL);
        scenario_wake(scenario, running, 3 - running, "worker;give");
        scenario_wait(scenario, running, WEFT_REASON_CONDVAR, 0x5000, "worker;take");
        scenario_advance(scenario, MS(4));
        scenario_run(scenario, cpu, 3 - running);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
    g_autoptr(Verdict) verdict = judge(plain_base(), fixture_load(bytes));
    for (guint i = 0; i < verdict->comparison->findings->len; i++)
        g_assert_null(strstr(g_array_index(verdict->comparison->findings, WeftFinding, i).summary,
                             "waking each other"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/comparisons/which-pairs-have-an-account", test_which_pairs_have_an_account);
    g_test_add_func("/comparisons/before-and-after", test_before_and_after);
    g_test_add_func("/comparisons/one-good-repeat", test_one_good_repeat_vetoes_nothing);
    g_test_add_func("/comparisons/one-bad-repeat", test_one_bad_repeat_is_no_finding);
    g_test_add_func("/comparisons/noisy-base", test_noisy_base);
    g_test_add_func("/comparisons/wide-spread", test_good_speedup_with_wide_spread);
    g_test_add_func("/comparisons/busy-base", test_busy_machine_in_the_base);
    g_test_add_func("/comparisons/faster-machine", test_faster_machine_hides_no_idle_time);
    g_test_add_func("/comparisons/warnings-without-an-account", test_warnings_without_an_account);
    g_test_add_func("/comparisons/random-runs-stay-in-bounds", test_random_runs_stay_in_bounds);
    g_test_add_func("/comparisons/where-scaling-stops", test_where_scaling_stops);
    g_test_add_func("/comparisons/threads-that-seldom-overlap", test_threads_that_seldom_overlap);
    g_test_add_func("/comparisons/bad-folders", test_bad_folders);
    g_test_add_func("/comparisons/unseen-hog", test_unseen_hog_is_no_wakeup);
    return g_test_run();
}
