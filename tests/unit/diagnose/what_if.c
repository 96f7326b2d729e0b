/* Replays with changes, on runs whose right answer can be worked out by hand. */
#include "analysis/diagnose/what_if.h"
#include "analysis/import/load.h"
#include "analysis/model/runs.h"
#include "analysis/query/sched/parallelism.h"
#include "tests/unit/diagnose/support.h"

#define DEMO WEFT_SOURCE_DIR "/traces/demo"
#define FASTER(name, factor) .faster = &(WeftFaster){name, factor}, .faster_count = 1

static WeftWhatIf *replay(const WeftTrace *trace, WeftChanges changes)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GError) error = NULL;
    WeftWhatIf *what_if = weft_what_if_create(scope, NULL, &changes, &error);
    g_assert_no_error(error);
    return what_if;
}

static int64_t predict(const WeftTrace *trace, WeftChanges changes)
{
    g_autoptr(WeftWhatIf) what_if = replay(trace, changes);
    assert_about(what_if->replayed, (double)what_if->wall / 1e6);
    return what_if->predicted;
}

static const char *name_of(const WeftTrace *trace, uint32_t function)
{
    return trace->stacks.functions[function].name;
}

/* In each round, thread 1 works for 5 parts and thread 2 for 3, and they meet at a barrier. */
static WeftTrace *barrier_rounds(int64_t part, int rounds)
{
    Scenario *scenario = start_pair();
    for (int64_t time = 0; time < 5 * part * rounds; time += 20) {
        const int64_t phase = time % (5 * part);
        if (phase == 3 * part)
            scenario_wait(scenario, 2, WEFT_REASON_BARRIER, 0x6000, "second");
        /* The samples come a little under a millisecond apart, so as not to fall in with the
         * rounds. */
        if (time % 980 == 0)
            scenario_sample(scenario, 1, "first;shade");
        if (time % 980 == 0 && phase < 3 * part)
            scenario_sample(scenario, 2, "second;trace");
        scenario_advance(scenario, 20);
        if (phase + 20 == 5 * part) {
            scenario_wake(scenario, 1, 2, "first;libc.so.6!pthread_barrier_wait");
            scenario_run(scenario, 1, 2);
        }
    }
    return scenario_finish(scenario);
}

/* The thread that was last at the barrier never waited, and must still wait for the other. */
static void test_faster_until_the_next_limit(gconstpointer data)
{
    const int part = GPOINTER_TO_INT(data);
    g_autoptr(WeftTrace) trace = barrier_rounds(part, MS(40) / part);
    assert_about(predict(trace, (WeftChanges){FASTER("shade", 1.25)}), 160);
    assert_about(predict(trace, (WeftChanges){FASTER("shade", 10)}), 120);
    assert_about(predict(trace, (WeftChanges){FASTER("trace", 10)}), 200);
    assert_about(predict(trace, (WeftChanges){FASTER("trace", 0.5)}), 240);
    assert_about(predict(trace, (WeftChanges){FASTER("first", 1.25)}), 160);
    assert_about(predict(trace, (WeftChanges){.cpus = 1}), 320);

    g_autoptr(WeftWhatIf) what_if = replay(trace, (WeftChanges){0});
    const WeftOpportunity *rows = (const WeftOpportunity *)what_if->opportunities->data;
    g_assert_cmpuint(what_if->opportunities->len, ==, 2);
    g_assert_cmpstr(name_of(trace, rows[0].function), ==, "shade");
    assert_about(rows[0].saving, 80);
    assert_about(rows[1].cpu, 120);
    assert_about(rows[1].saving, 0);
}

static void test_without_a_lock(void)
{
    Scenario *scenario = start_single();
    spend(scenario, MS(60), "main;prepare", NULL);
    scenario_fork(scenario, 1, 2, 1, "helper");
    scenario_run(scenario, 1, 2);
    take_turns(scenario, 14, WORK, "worker;lookup;libc.so.6!pthread_mutex_unlock");
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    g_autoptr(WeftWhatIf) as_it_was = replay(trace, (WeftChanges){.cpus = 64});
    assert_about(as_it_was->predicted, 200);
    g_assert_true(as_it_was->is_best_case);
    g_assert_cmpstr(as_it_was->limit.object, ==, "cache_mutex");

    const char *const names[] = {"cache_mutex", "lookup", "0x4000"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(WeftWhatIf) what_if =
            replay(trace, (WeftChanges){.without_locks = ARGS(names[i])});
        assert_about(what_if->predicted, 130);
        g_assert_cmpstr(weft_what_if_limit_name(what_if), ==, "serial-section");
        g_assert_cmpstr(name_of(trace, what_if->limit.function), ==, "prepare");
    }
    g_autoptr(WeftWhatIf) both =
        replay(trace, (WeftChanges){FASTER("prepare", 60), .without_locks = ARGS("cache_mutex")});
    assert_about(both->predicted, 71);
    g_assert_cmpstr(weft_what_if_limit_name(both), ==, "cpu-bound");

    const WeftFix fixes[] = {{WEFT_CAUSE_LOCK_CONTENTION, "lookup"},
                             {WEFT_CAUSE_SERIAL_SECTION, NULL}};
    assert_about(predict(trace, (WeftChanges){.fixes = fixes, .fix_count = 1}), 130);
    assert_about(predict(trace, (WeftChanges){.fixes = fixes + 1, .fix_count = 1}), 170);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftWhatIf) fixed = weft_what_if_create_drawn(
        scope, NULL, &(WeftChanges){.fixes = fixes, .fix_count = 2}, NULL);
    assert_about(fixed->predicted, 100);
    g_assert_cmpstr(weft_what_if_limit_name(fixed), ==, "cpu-bound");
    /* The serial section is drawn half as long, and then nobody waits for the lock. */
    const WeftThread *helper = &fixed->timeline->threads[scenario_index(trace, 2)];
    WeftShares shares;
    weft_track_shares(&helper->track, fixed->timeline->range, &shares);
    assert_about(weft_thread_life(helper).from - fixed->start, 30);
    assert_about(shares.state[WEFT_STATE_RUNNING], 70);
    g_assert_cmpint(shares.reason[WEFT_REASON_MUTEX], ==, 0);
}

/* Two threads share one CPU with another process, in slices of 4 ms. */
static void test_cpus_and_other_processes(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_thread(scenario, 2, 1, "helper");
    scenario_thread(scenario, 9, 9, "backup");
    for (int slice = 0; slice < 75; slice++) {
        const int32_t tid = slice % 3 == 2 ? 9 : 1 + slice % 3;
        scenario_run(scenario, 0, tid);
        spend(scenario, MS(4), tid == 1 ? WORK : NULL, tid == 2 ? WORK : NULL);
    }
    scenario_run(scenario, 0, 1);
    scenario_wait(scenario, 1, WEFT_REASON_JOIN, 0x9000, "main");
    scenario_run(scenario, 0, 2);
    scenario_advance(scenario, 10);
    scenario_wake(scenario, 2, 1, NULL);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    assert_about(predict(trace, (WeftChanges){.is_quiet = true}), 200);
    assert_about(predict(trace, (WeftChanges){.cpus = 2}), 100);
    assert_about(predict(trace, (WeftChanges){.cpus = 16}), 100);
    assert_about(predict(trace, (WeftChanges){FASTER("compute", 2)}), 150);
}

/* A heartbeat goes on for as long as the work does, and no longer. */
static void test_polling_thread_follows_the_work(void)
{
    Scenario *scenario = start_pair();
    for (int beat = 0; beat < 20; beat++) {
        scenario_sleep(scenario, 2, "watch;libc.so.6!usleep;kernel!do_nanosleep");
        spend(scenario, MS(10) - 10, WORK, NULL);
        scenario_interrupt(scenario, 1, NULL, 2);
        scenario_run(scenario, 1, 2);
        scenario_advance(scenario, 10);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    assert_about(predict(trace, (WeftChanges){FASTER("compute", 4)}), 50);
}

/* However threads wait and wake, no replay does more work than its CPUs can, and more CPUs never
 * leave it as long as one does. */
static void test_random_runs_obey_the_work_law(void)
{
    for (uint32_t seed = 0; seed < 12; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 4, 8, 1500);
        const int64_t work = weft_target_cpu_time(trace);
        int64_t on_one = 0;
        for (uint32_t cpus = 1; cpus <= 4; cpus *= 2) {
            g_autoptr(WeftWhatIf) what_if = replay(trace, (WeftChanges){.cpus = cpus});
            on_one = cpus == 1 ? what_if->predicted : on_one;
            g_assert_cmpint(what_if->predicted * cpus, >=, work - work / 100);
            g_assert_cmpint(what_if->predicted, <=, on_one);
        }
    }
}

static void test_timelines_of_random_runs(void)
{
    for (uint32_t seed = 0; seed < 9; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 4, 8, 600);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        const WeftChanges changes = {.cpus = 1 + seed % 3};
        g_autoptr(WeftWhatIf) plain = replay(trace, changes);
        g_autoptr(WeftWhatIf) drawn = weft_what_if_create_drawn(scope, NULL, &changes, NULL);
        g_assert_cmpint(drawn->predicted, ==, plain->predicted);

        scope->trace = drawn->timeline;
        scope->range = drawn->timeline->range;
        int64_t end = 0;
        for (uint32_t i = 0; i < scope->thread_count; i++)
            end = MAX(end, weft_thread_life(&scope->trace->threads[scope->threads[i]]).to);
        g_assert_cmpint(end, ==, drawn->start + drawn->predicted);
        g_autoptr(GArray) times = weft_scope_parallelism(scope);
        g_assert_cmpuint(times->len - 1, <=, changes.cpus);
        WeftShares shares;
        weft_scope_shares(scope, &shares);
        g_assert_cmpfloat_with_epsilon((double)shares.state[WEFT_STATE_RUNNING] /
                                           (double)weft_target_cpu_time(trace),
                                       1, 0.05);
    }
}

static void test_fix_is_the_findings_prediction(void)
{
    static const char *const paths[] = {DEMO "/threads-4-run-1.weft",
                                        WEFT_SOURCE_DIR "/traces/imbalance.weft",
                                        WEFT_SOURCE_DIR "/traces/false-sharing.weft"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(WeftTrace) trace = weft_trace_load(paths[i], NULL, NULL);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(GArray) findings = weft_scope_findings(scope);
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, 0);
        g_autofree char *fix = g_strdup_printf("--fix=%s=%s", weft_cause_name(finding->cause),
                                               name_of(trace, finding->function));
        g_autoptr(JsonObject) json =
            test_run_weft_json(ARGS("what-if", "--json", fix, "--quiet-machine", paths[i]));
        assert_about(json_object_get_int_member(json, "predicted_wall_ns"),
                     (double)finding->predicted_wall / 1e6);
    }
}

static void test_command(void)
{
    g_autoptr(JsonObject) json = test_run_weft_json(
        ARGS("what-if", "--json", "--without-lock", "cache_mutex", "--quiet-machine", (DEMO)));
    /* The run with one thread takes 187 ms, and there are two CPUs. */
    g_assert_cmpint(json_object_get_int_member(json, "predicted_wall_ns"), >, US(MS(90)));
    g_assert_cmpint(json_object_get_int_member(json, "predicted_wall_ns"), <, US(MS(110)));
    g_assert_cmpstr(
        json_object_get_string_member(json_object_get_object_member(json, "limit"), "cause"), ==,
        "cpu-bound");
}

static void test_refusals(void)
{
    const struct {
        const char *option;
        int status;
        const char *words;
    } cases[] = {
        {"--faster=parse_entry", 2, "such as parse=2"},
        {"--faster=parse_entry=0", 2, "such as parse=2"},
        {"--faster=parse_entry=nan", 2, "such as parse=2"},
        {"--faster==2", 2, "such as parse=2"},
        {"--faster=entry=2", 1, "The busiest are "},
        {"--without-lock=cache", 1, "The costliest are cache_mutex"},
        {"--fix=slowness", 2, "serial-section, "},
        {"--fix=cpu-quota", 1, "shows no CPU quota to fix"},
        {"--fix=lock-contention=nowhere", 1, "in nowhere"},
        {"--cpus=0", 2, "--cpus takes"},
        {"--cpus=100000", 2, "--cpus takes"},
        {"--from=0.1", 2, "name one recording"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestRun) run = test_run_weft(ARGS("what-if", cases[i].option, (DEMO)));
        g_assert_cmpint(run->status, ==, cases[i].status);
        g_autofree char *message = g_strdelimit(g_strdup(run->err), "\n", ' ');
        assert_contains(message, cases[i].words);
    }

    g_autoptr(WeftTrace) without_wakeups = plain_base();
    g_autoptr(WeftScope) scope = weft_scope_create(without_wakeups);
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_what_if_create(scope, NULL, &(WeftChanges){0}, &error));
    assert_contains(error->message, "has no wakeups");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/what-if/long-rounds", GINT_TO_POINTER(4000),
                         test_faster_until_the_next_limit);
    g_test_add_data_func("/what-if/short-rounds", GINT_TO_POINTER(40),
                         test_faster_until_the_next_limit);
    g_test_add_func("/what-if/without-a-lock", test_without_a_lock);
    g_test_add_func("/what-if/cpus-and-other-processes", test_cpus_and_other_processes);
    g_test_add_func("/what-if/polling-thread", test_polling_thread_follows_the_work);
    g_test_add_func("/what-if/work-law", test_random_runs_obey_the_work_law);
    g_test_add_func("/what-if/timelines", test_timelines_of_random_runs);
    g_test_add_func("/what-if/fix", test_fix_is_the_findings_prediction);
    g_test_add_func("/what-if/command", test_command);
    g_test_add_func("/what-if/refusals", test_refusals);
    return g_test_run();
}
