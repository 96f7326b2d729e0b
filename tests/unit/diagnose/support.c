#include "tests/unit/diagnose/support.h"

#include "tests/unit/diagnose/evidence.h"

#include <stdlib.h>
#include <string.h>

Scenario *start_single(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    return scenario;
}

Scenario *start_pair(void)
{
    Scenario *scenario = start_single();
    scenario_thread(scenario, 2, 1, "helper");
    scenario_run(scenario, 1, 2);
    return scenario;
}

void spend(Scenario *scenario, int64_t microseconds, const char *first, const char *second)
{
    if (first)
        scenario_work(scenario, 1, microseconds, first);
    if (second)
        scenario_work(scenario, 2, microseconds, second);
    scenario_advance(scenario, microseconds);
}

void take_turns(Scenario *scenario, int turns, const char *held, const char *release)
{
    scenario_symbol(scenario, 0x4000, "cache_mutex", 0);
    for (int turn = 0; turn < turns; turn++) {
        const int32_t running = 1 + turn % 2;
        scenario_wait(scenario, 3 - running, WEFT_REASON_MUTEX, 0x4000, "worker@app.c:9;take");
        spend(scenario, MS(10), running == 1 ? held : NULL, running == 2 ? held : NULL);
        scenario_wake(scenario, running, 3 - running, release);
        scenario_advance(scenario, 5);
        scenario_run(scenario, (uint32_t)(2 - running), 3 - running);
    }
}

WeftTrace *plain_base(void)
{
    Scenario *scenario = start_single();
    spend(scenario, JOB, WORK, NULL);
    return scenario_finish(scenario);
}

Verdict *judge(WeftTrace *base, WeftTrace *other)
{
    Verdict *verdict = g_new0(Verdict, 1);
    verdict->runs = weft_runs_create();
    weft_runs_add(verdict->runs, "base", base)->threads = 1;
    weft_runs_add(verdict->runs, "other", other)->threads = 2;
    verdict->comparison = weft_comparison_create(verdict->runs);
    g_assert_true(verdict->comparison->has_account);
    assert_evidence(other, verdict->comparison->findings);
    return verdict;
}

void verdict_destroy(Verdict *verdict)
{
    weft_comparison_destroy(verdict->comparison);
    weft_runs_destroy(verdict->runs);
    g_free(verdict);
}

const WeftFinding *expect(const Verdict *verdict, guint index, WeftCause cause,
                          const char *function, int64_t milliseconds)
{
    const WeftStacks *stacks = &weft_comparison_last_run(verdict->comparison)->trace->stacks;
    g_assert_cmpuint(verdict->comparison->findings->len, >, index);
    const WeftFinding *finding = &g_array_index(verdict->comparison->findings, WeftFinding, index);
    g_assert_cmpstr(weft_cause_name(finding->cause), ==, weft_cause_name(cause));
    g_assert_cmpstr(finding->function ? stacks->functions[finding->function].name : NULL, ==,
                    function);
    assert_about(finding->cost, milliseconds);
    g_assert_cmpint(weft_range_length(finding->range), >, 0);
    return finding;
}

const WeftFinding *expect_only(const Verdict *verdict, WeftCause cause, const char *function,
                               int64_t milliseconds)
{
    const WeftFinding *finding = expect(verdict, 0, cause, function, milliseconds);
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 1);
    g_assert_cmpint(llabs(verdict->comparison->account[WEFT_CAUSE_UNEXPLAINED]), <=,
                    verdict->comparison->lost / 20);
    return finding;
}

bool has_note(const WeftComparison *comparison, const char *words)
{
    for (guint i = 0; i < comparison->notes->len; i++) {
        if (strstr(g_ptr_array_index(comparison->notes, i), words))
            return true;
    }
    return false;
}
