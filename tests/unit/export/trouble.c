/* What is said of a cut file and of a failed command, and which time a comparison opens on. */
#include "analysis/query/view/trouble.h"
#include "analysis/diagnose/compare/changed_time.h"
#include "tests/unit/export/fixtures.h"

static char *describe_first(GBytes *bytes, size_t size)
{
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(bytes, 0, size);
    g_autoptr(WeftTrace) trace = fixture_load(part);
    return weft_trace_describe_damage(trace);
}

static void test_damage(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    for (const char *const *format = ARGS("weft", "trace-dat", "pftrace"); *format; format++) {
        g_autoptr(GBytes) bytes = fixture_export(*format, (WeftExport){.scope = scope});
        g_assert_null(describe_first(bytes, g_bytes_get_size(bytes)));
        g_autofree char *cut = describe_first(bytes, g_bytes_get_size(bytes) - 3);
        assert_contains(cut, "The file is cut short");
        g_assert_false(g_str_has_prefix(cut, "The file"));
    }
}

static void test_failure(void)
{
    static const struct {
        const char *text;
        int status;
    } cases[] = {
        {NULL, -1},
        {NULL, 0},
        {NULL, 130},
        {"The command failed with status 1", 1},
        {"The command failed with status 255", 255},
        {"The command failed with status 134, which stands for SIGABRT (Aborted)", 134},
    };
    g_autoptr(WeftTrace) trace = fixture_convoy();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        trace->end.exit_status = cases[i].status;
        g_autofree char *text = weft_trace_describe_failure(trace);
        g_assert_cmpstr(text, ==, cases[i].text);
    }
}

/* A worker computes and then sleeps for these microseconds, while the main thread waits for it. */
static WeftTrace *create_run(int64_t work, int64_t rest)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "main");
    scenario_thread(scenario, 2, 1, "worker");
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    scenario_wait(scenario, 1, WEFT_REASON_JOIN, 0x1000, "main");
    scenario_work(scenario, 2, work, "worker;compute");
    scenario_advance(scenario, work);
    scenario_sleep(scenario, 2, "worker;rest");
    scenario_advance(scenario, rest);
    return scenario_finish(scenario);
}

static WeftProfileKind changed_time(WeftTrace *base, WeftTrace *other)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    weft_runs_add(runs, "base", base);
    weft_runs_add(runs, "other", other);
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    return weft_comparison_changed_time(comparison);
}

static void test_changed_time(void)
{
    g_assert_cmpint(changed_time(create_run(10000, 5000), create_run(50000, 15000)), ==,
                    WEFT_PROFILE_CPU);
    g_assert_cmpint(changed_time(create_run(10000, 5000), create_run(20000, 45000)), ==,
                    WEFT_PROFILE_WAITING);
    g_assert_cmpint(changed_time(create_run(10000, 45000), create_run(10000, 5000)), ==,
                    WEFT_PROFILE_WAITING);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trouble/damage", test_damage);
    g_test_add_func("/trouble/failure", test_failure);
    g_test_add_func("/trouble/changed-time", test_changed_time);
    return g_test_run();
}
