/* Gates, two studies against each other, and the Markdown summary. */
#include "analysis/diagnose/compare/gate.h"
#include "analysis/export/scaling/scaling.h"
#include "tests/unit/diagnose/support.h"

#include <string.h>

#define DEMO (WEFT_SOURCE_DIR "/traces/demo")
#define HOSTILE "a|b<img src=x>[l](http://x) @all `"

/* Two threads share the job, of which `extra` is in another function. `stolen` goes to another
 * process. */
static WeftTrace *pair_run(int64_t time, int64_t extra, int64_t stolen)
{
    Scenario *scenario = start_pair();
    scenario_thread(scenario, 8, 9, "backup");
    scenario_thread(scenario, 9, 9, "backup");
    scenario_run(scenario, 0, 8);
    scenario_run(scenario, 1, 9);
    scenario_advance(scenario, stolen);
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    spend(scenario, time, WORK, WORK);
    spend(scenario, extra, "worker;check", "worker;check");
    return scenario_finish(scenario);
}

/* The times are those of three repeats with two threads, in ascending milliseconds. */
static WeftRuns *study(const int times[3], int extra, int stolen)
{
    WeftRuns *runs = weft_runs_create();
    weft_runs_add(runs, "one", plain_base())->threads = 1;
    WeftRun *run = weft_runs_add(runs, "two", pair_run(MS(times[1]), MS(extra), MS(stolen)));
    run->threads = 2;
    g_array_set_size(run->wall_times, 0);
    for (int i = 0; i < 3; i++) {
        g_array_append_val(run->wall_times, (int64_t){US(MS(times[i] + extra + stolen))});
        if (i != 1)
            g_ptr_array_add(run->others, pair_run(MS(times[i]), MS(extra), MS(stolen)));
    }
    return runs;
}

static void test_max_slowdown(void)
{
    const struct {
        int times[3];
        int extra;
        int stolen;
        WeftGateStatus status;
        const char *verdict;
    } cases[] = {
        {{98, 101, 104}, 0, 0, WEFT_GATE_PASSED, "about as fast"},
        {{98, 100, 103},
         20,
         0,
         WEFT_GATE_FAILED,
         "With 2 threads, the second study takes 20% longer than the first for the same work. The "
         "CPU time in check went from 0 to 40.0 ms."},
        {{100, 100, 101}, 8, 0, WEFT_GATE_PASSED, "8% longer"},
        {{99, 125, 140}, 0, 0, WEFT_GATE_IN_DOUBT, "no more than noise"},
        {{118, 139, 180}, 0, 0, WEFT_GATE_IN_DOUBT, "no more than noise"},
        {{105, 111, 118}, 0, 0, WEFT_GATE_IN_DOUBT, "no more than noise"},
        {{98, 100, 103}, 0, 50, WEFT_GATE_PASSED, "about as fast"},
        {{78, 80, 83}, 0, 0, WEFT_GATE_PASSED, "1.25 times as fast"},
    };
    g_autoptr(WeftRuns) before = study((int[]){98, 100, 103}, 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftRuns) after = study(cases[i].times, cases[i].extra, cases[i].stolen);
        g_autoptr(WeftComparison) comparison = weft_comparison_of_studies(before, after, NULL);
        g_assert_true(weft_comparison_apply_gate(comparison, (WeftGate){0, 0.1}, NULL));
        assert_contains(comparison->verdict, cases[i].verdict);
        g_assert_cmpint(comparison->gate, ==, cases[i].status);
    }
}

static void test_min_speedup(void)
{
    const struct {
        int times[3];
        int stolen;
        WeftGateStatus status;
    } cases[] = {
        {{100, 105, 170}, 0, WEFT_GATE_PASSED},
        {{105, 140, 150}, 0, WEFT_GATE_IN_DOUBT},
        {{100, 102, 104}, 50, WEFT_GATE_IN_DOUBT},
        {{130, 140, 150}, 0, WEFT_GATE_FAILED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftRuns) runs = study(cases[i].times, 0, cases[i].stolen);
        g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
        g_assert_true(weft_comparison_apply_gate(comparison, (WeftGate){1.7, -1}, NULL));
        g_assert_cmpint(comparison->gate, ==, cases[i].status);
    }
}

static void test_unlike_studies(void)
{
    g_autoptr(WeftRuns) before = study((int[]){98, 100, 103}, 0, 0);
    g_autoptr(WeftRuns) after = study((int[]){98, 100, 103}, 0, 0);
    after->is_cpu_sweep = true;
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_comparison_of_studies(before, after, &error));
    assert_contains(error->message, "one varies the CPUs");

    g_autoptr(WeftRuns) scattered = study((int[]){150, 200, 201}, 0, 0);
    g_array_append_val(g_array_index(scattered->runs, WeftRun, 0).wall_times, (int64_t){US(JOB)});
    g_autoptr(WeftComparison) untimed = weft_comparison_create(scattered);
    g_assert_false(untimed->is_timed);

    /* No gate passes on times that mean nothing. */
    g_autoptr(WeftRuns) timed = study((int[]){200, 200, 201}, 0, 0);
    g_array_append_val(g_array_index(timed->runs, WeftRun, 0).wall_times, (int64_t){US(JOB)});
    g_autoptr(WeftComparison) comparison = weft_comparison_of_studies(timed, timed, NULL);
    g_clear_error(&error);
    g_assert_false(weft_comparison_apply_gate(comparison, (WeftGate){0, 0.1}, &error));
    assert_contains(error->message, "--throughput");
}

static void test_names_stay_text(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(150), "main;" HOSTILE "@a.c:1", "main;" HOSTILE "@a.c:1");
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));
    g_autofree char *text = weft_comparison_to_markdown(verdict->comparison, 6);
    assert_contains(text, "| a\\|b\\<img src=x\\>\\[l\\](http\\://x) ");
    g_assert_null(strstr(text, "b<img"));
    g_assert_null(strstr(text, "@all"));
}

static void test_exit_statuses(void)
{
    const struct {
        const char *const *arguments;
        int status;
        const char *words;
    } cases[] = {
        {ARGS("compare", "--min-speedup", "1.9", "--markdown", DEMO), 3,
         "**The gate failed.** The speedup with 4 threads"},
        {ARGS("compare", "--min-speedup", "0.1", DEMO), 0, "The gate passed."},
        {ARGS("compare", "--max-slowdown", "0%", DEMO, DEMO), 0, "Nothing has become slower"},
        {ARGS("compare", "--max-slowdown", "5", DEMO), 2, "needs two folders"},
        {ARGS("compare", "--max-slowdown", "nan", DEMO, DEMO), 2, "takes a percentage"},
        {ARGS("compare", "--min-speedup", "0", DEMO), 2, "above 0"},
        {ARGS("compare", DEMO, (WEFT_SOURCE_DIR "/traces/pipeline.weft")), 2,
         "Name two recordings"},
        {ARGS("compare", DEMO, "/no/folder"), 1, "/no/folder"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestRun) run = test_run_weft(cases[i].arguments);
        g_assert_cmpint(run->status, ==, cases[i].status);
        assert_contains(*run->out ? run->out : run->err, cases[i].words);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gates/max-slowdown", test_max_slowdown);
    g_test_add_func("/gates/min-speedup", test_min_speedup);
    g_test_add_func("/gates/unlike-studies", test_unlike_studies);
    g_test_add_func("/gates/names-stay-text", test_names_stay_text);
    g_test_add_func("/gates/exit-statuses", test_exit_statuses);
    return g_test_run();
}
