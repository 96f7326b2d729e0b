/* Real-time threads on the real kernel. Load can only add delays, so each check is of the causes.
 */
#include "tests/live/waits/common.h"

#include "analysis/diagnose/finding.h"

/* NULL if the test has been skipped. */
static LiveRecording *record(const char *mode)
{
    g_autoptr(TestRun) probe = test_run(ARGS("chrt", "--fifo", "1", "true"));
    if (probe->status == 0)
        return live_record(ARGS("--", WAITS("latency"), mode));
    g_test_skip("real-time priorities are not permitted here");
    return NULL;
}

/* The summary of the priority inversion that it has; or NULL. */
static char *find_inversion(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) findings = weft_scope_findings(scope);
    const WeftFinding *first = findings->len ? &g_array_index(findings, WeftFinding, 0) : NULL;
    return first && first->cause == WEFT_CAUSE_PRIORITY_INVERSION ? g_strdup(first->summary) : NULL;
}

static void test_inversion(void)
{
    g_autoptr(LiveRecording) recording = record("inversion");
    if (!recording)
        return;
    g_autofree char *summary = find_inversion(recording->trace);
    g_assert_nonnull(summary);
    g_assert_true(g_pattern_match_simple(
        "control (*, fifo 30) waited * for state_lock, which logger (*, fifo 10) held* by "
        "mixer (*, rr 20)*",
        summary));
}

static void test_inheritance(void)
{
    g_autoptr(LiveRecording) recording = record("inherit");
    if (!recording)
        return;
    g_autofree char *summary = find_inversion(recording->trace);
    g_assert_null(summary);
    const WeftPriorities *priorities = &live_thread(recording->trace, "logger")->priorities;
    bool is_boosted = false;
    for (uint32_t i = 0; i < priorities->count; i++)
        is_boosted |= g_str_equal(weft_priority_describe(priorities->steps[i]).text,
                                  "fifo 10, boosted to real-time 30");
    g_assert_true(is_boosted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/latency/inversion", test_inversion);
    live_add_test("/latency/inheritance", test_inheritance);
    return g_test_run();
}
