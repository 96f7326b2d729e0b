/* Ceilings and their limits, for runs whose shape is known. */
#include "tests/unit/diagnose/support.h"

#define QUEUE 0x5000
#define TAKE "worker;take_block"
#define DEAL "main;deal_block"

static void assert_ceiling(const WeftComparison *comparison, uint32_t threads, double speedup,
                           const char *cause, const char *function)
{
    const WeftCeiling ceiling = weft_forecast_ceiling(comparison->forecast, threads);
    g_assert_cmpfloat_with_epsilon(ceiling.speedup, speedup, 0.1 * speedup);
    g_assert_cmpstr(ceiling.limit ? weft_cause_name(ceiling.limit->cause) : NULL, ==, cause);
    if (ceiling.limit)
        g_assert_cmpstr(ceiling.trace->stacks.functions[ceiling.limit->function].name, ==,
                        function);
}

static void test_healthy(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, JOB / 2, WORK, WORK);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));
    assert_ceiling(verdict->comparison, 64, 64, NULL, NULL);
    g_assert_null(strstr(verdict->comparison->verdict, "cannot pass"));
}

/* Only the first of the holds makes the other thread wait. */
static void test_uncontended_holds(void)
{
    const char *const held = "worker;publish@app.c:31;merge";
    Scenario *scenario = start_pair();
    scenario_symbol(scenario, 0x4000, "table_mutex", 0);
    scenario_wait(scenario, 2, WEFT_REASON_MUTEX, 0x4000, "worker;publish@app.c:30");
    spend(scenario, MS(2), held, NULL);
    scenario_wake(scenario, 1, 2, "worker;publish@app.c:32;libc.so.6!pthread_mutex_unlock");
    scenario_run(scenario, 1, 2);
    for (int round = 0; round < 9; round++) {
        spend(scenario, MS(1), WORK, held);
        spend(scenario, MS(9), WORK, WORK);
        spend(scenario, MS(1), held, WORK);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));
    assert_ceiling(verdict->comparison, 4, 4, NULL, NULL);
    assert_ceiling(verdict->comparison, 64, 10, "lock-contention", "publish");
    assert_contains(verdict->comparison->verdict, "It scales");
    assert_contains(verdict->comparison->verdict, "cannot pass about 10 times, because 10% of the "
                                                  "work is done while holding table_mutex");
}

/* The main thread deals out blocks as the workers come free. Each worker has a CPU of its own, and
 * starts half a block after the one before. */
static WeftTrace *deal(int32_t workers, int32_t blocks, int64_t block)
{
    const uint32_t main_cpu = (uint32_t)workers;
    Scenario *scenario = scenario_create(main_cpu + 1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, main_cpu, 1);
    for (int32_t i = 0; i < workers; i++) {
        scenario_fork(scenario, 1, 2 + i, 1, "worker");
        scenario_run(scenario, (uint32_t)i, 2 + i);
        scenario_wait(scenario, 2 + i, WEFT_REASON_CONDVAR, QUEUE, TAKE);
    }
    const int32_t busy = MIN(workers, blocks);
    for (int32_t turn = 0; turn < blocks + busy; turn++) {
        const int32_t worker = 2 + turn % busy;
        if (turn >= busy) {
            scenario_wake(scenario, worker, 1, "worker;return_block");
            scenario_wait(scenario, worker, WEFT_REASON_CONDVAR, QUEUE, TAKE);
        } else if (turn > 0) {
            scenario_interrupt(scenario, main_cpu, NULL, 1);
        }
        scenario_run(scenario, main_cpu, 1);
        scenario_advance(scenario, 10);
        if (turn < blocks) {
            scenario_wake(scenario, 1, worker, DEAL);
            scenario_run(scenario, (uint32_t)worker - 2, worker);
            scenario_work(scenario, worker, block - 100, WORK);
        }
        if (turn + 1 < blocks + busy) {
            scenario_wait(scenario, 1, WEFT_REASON_CONDVAR, QUEUE + 64, DEAL);
            scenario_advance(scenario, blocks > busy      ? block / busy
                                       : turn + 1 == busy ? block
                                                          : 10);
        }
    }
    return scenario_finish(scenario);
}

static void test_fixed_pieces(void)
{
    g_autoptr(Verdict) verdict = judge(deal(1, 8, MS(30)), deal(2, 8, MS(30)));
    assert_ceiling(verdict->comparison, 64, 8, "load-imbalance", "compute");
    g_assert_cmpstr(weft_forecast_ceiling(verdict->comparison->forecast, 64).limit->object, ==,
                    "8 pieces of work");
    g_assert_cmpuint(verdict->comparison->working_threads, ==, 0);
}

/* As xz does with one thread, the base works by itself and shows no pieces. */
static void test_pieces_without_a_base(void)
{
    g_autoptr(Verdict) verdict = judge(plain_base(), deal(2, 8, MS(25)));
    assert_ceiling(verdict->comparison, 64, 8, "load-imbalance", "compute");
}

static void test_pieces_cut_for_the_threads(void)
{
    g_autoptr(Verdict) verdict = judge(deal(1, 4, MS(60)), deal(2, 8, MS(30)));
    g_assert_cmpfloat(weft_forecast_ceiling(verdict->comparison->forecast, 64).speedup, >, 50);
}

static void test_more_threads_than_work(void)
{
    for (int32_t blocks = 1; blocks <= 3; blocks += 2) {
        g_autoptr(WeftRuns) runs = weft_runs_create();
        weft_runs_add(runs, "base", deal(1, blocks, MS(100)))->threads = 1;
        weft_runs_add(runs, "other", deal(6, blocks, MS(100)))->threads = 6;
        g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
        g_autofree char *words = g_strdup_printf("Only %d of the 6 threads had work", blocks);
        assert_contains(comparison->verdict, words);
        assert_ceiling(comparison, 64, blocks, "load-imbalance", "compute");
    }
}

/* Real programs that have stopped scaling at two threads, each for a reason of another kind. */
static void test_recordings(void)
{
    static const char *const rows[][3] = {
        {"archive", "serial-section", "derive_keys"},
        {"journal", "lock-contention", "append_entry"},
        {"nearest", "lock-contention", "cast_vote"},
        {"ledger", "spinning", "post_transfer"},
        {"csv_import", "pipeline-stall", "parse_batch"},
        {"spell_check", "extra-work", "compile_dictionary"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *stem =
            g_strconcat(WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/", rows[i][0], NULL);
        g_autofree char *base = g_strconcat(stem, "-1.weft", NULL);
        g_autofree char *other = g_strconcat(stem, "-2.weft", NULL);
        g_autoptr(JsonObject) object =
            test_run_weft_json(ARGS("compare", "--json", "--forecast", "64, 8,64", base, other));
        JsonArray *forecast = json_object_get_array_member(object, "forecast");
        g_assert_cmpuint(json_array_get_length(forecast), ==, 2);
        JsonObject *last = json_array_get_object_element(forecast, 1);
        JsonObject *limit = json_object_get_object_member(last, "limit");
        g_assert_cmpint(json_object_get_int_member(last, "threads"), ==, 64);
        g_assert_cmpfloat(json_object_get_double_member(last, "best_speedup"), <, 2);
        g_assert_cmpstr(json_object_get_string_member(limit, "cause"), ==, rows[i][1]);
        g_assert_cmpstr(json_object_get_string_member(limit, "function"), ==, rows[i][2]);
    }
}

static void test_command_line(void)
{
    const char *const demo = WEFT_SOURCE_DIR "/traces/demo";
    g_autoptr(TestRun) run = test_run_weft(ARGS("compare", "--forecast", "64", demo));
    assert_contains(run->out, "64 threads  at most ");
    assert_contains(run->out, "These are ceilings.");
    const char *const wrong[] = {"", "0", "8,", "8,many", "-4", "65537"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autofree char *option = g_strconcat("--forecast=", wrong[i], NULL);
        g_autoptr(TestRun) refused = test_run_weft(ARGS("compare", option, demo));
        g_assert_cmpint(refused->status, ==, 2);
        assert_contains(refused->err, "--forecast takes");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forecast/healthy", test_healthy);
    g_test_add_func("/forecast/uncontended-holds", test_uncontended_holds);
    g_test_add_func("/forecast/fixed-pieces", test_fixed_pieces);
    g_test_add_func("/forecast/pieces-without-a-base", test_pieces_without_a_base);
    g_test_add_func("/forecast/pieces-cut-for-the-threads", test_pieces_cut_for_the_threads);
    g_test_add_func("/forecast/more-threads-than-work", test_more_threads_than_work);
    g_test_add_func("/forecast/recordings", test_recordings);
    g_test_add_func("/forecast/command-line", test_command_line);
    return g_test_run();
}
