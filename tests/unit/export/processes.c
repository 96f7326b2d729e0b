/* What tells processes of one program apart, and that a scrubbed copy does not tell it. */
#include "analysis/import/load.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"
#include "tests/unit/export/fixtures.h"

static WeftTrace *run_pair(const char *program, const char *first, const char *second, int32_t rank)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "make");
    scenario_run(scenario, 0, 1);
    for (int32_t pid = 2; pid <= 3; pid++) {
        scenario_advance(scenario, 100);
        scenario_fork(scenario, 1, pid, pid, program);
        scenario_run(scenario, 1, pid);
        const WeftProcessRecord record = {AT(scenario_now(scenario)), pid,
                                          pid == 2 ? first : second,
                                          pid == 2 ? MIN(rank, 0) : rank};
        scenario_add(scenario, &(WeftRecord){WEFT_RECORD_PROCESS, .process = record});
    }
    scenario_advance(scenario, 100);
    return scenario_finish(scenario);
}

static void test_names(void)
{
    static const struct {
        const char *program, *first, *second;
        int32_t rank;
        const char *name; /* of the second */
    } cases[] = {
        {"cc1plus", "cc1plus\t-MD\ta.d\tsrc/a.cpp", "cc1plus\t-MD\tbig.d\tsrc/big.cpp", -1,
         "cc1plus big.cpp"},
        {"solve", "solve\tmesh", "solve\tmesh", 1, "solve rank 1"},
        {"solve", "solve\tmesh", "solve\tmesh", 0, "solve"},
        {"postgres", "postgres: checkpointer", "postgres: ann shop [local] UPDATE waiting", -1,
         "postgres: ann shop [local]"},
        {"browser", "browser", "browser\t--type=gpu", -1, "browser --type=gpu"},
        {"sync", "sync\t--password\tone", "sync\t--password\ttwo", -1, "sync"},
        {"cat", "cat\ta", "cat\tb\033", -1, "cat b\uFFFD"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftTrace) trace =
            run_pair(cases[i].program, cases[i].first, cases[i].second, cases[i].rank);
        const WeftThread *thread = scenario_find(trace, 3);
        g_assert_cmpstr(thread->name, ==, cases[i].name);
        g_assert_cmpstr(trace->processes[thread->process].name, ==, cases[i].name);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_assert_true(weft_scope_choose_process(scope, cases[i].program, NULL));
        g_assert_cmpuint(scope->thread_count, ==, 2);
    }
}

static void test_copies(void)
{
    g_autoptr(WeftTrace) trace = run_pair("cc1", "cc1\ta.c", "cc1\tsecret.c", -1);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    for (int scrub = 0; scrub <= 1; scrub++) {
        g_autoptr(GBytes) bytes =
            fixture_export("weft", (WeftExport){.scope = scope, .scrub = scrub});
        g_autoptr(WeftTrace) copy = weft_trace_load_bytes(bytes, "copy", NULL, NULL);
        const WeftThread *thread = scenario_find(copy, 3);
        g_assert_cmpstr(thread->name, ==, scrub ? "cc1" : "cc1 secret.c");
        g_assert_true(scrub == !copy->processes[thread->process].arguments);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/processes/names", test_names);
    g_test_add_func("/processes/copies", test_copies);
    return g_test_run();
}
