/* Control runs, and the path of the hardware counters with software events in their place. */
#include "analysis/query/profile/counts.h"
#include "tests/live/support.h"

#include <unistd.h>

#define CLOCK_AS_CYCLES "cycles=1:0:500000"
#define CLOCK_AS_INSTRUCTIONS "instructions=1:0:2000000"
#define FAULTS_AS_MISSES "misses=1:2:1"

/* Reports its count, its copy and how many CPUs it may use. */
#define INTRODUCE "echo \"{threads} $OMP_NUM_THREADS {copy} $(env -u OMP_NUM_THREADS nproc)\""

static bool has_two_cpus(void)
{
    if (g_get_num_processors() < 2)
        g_test_skip("it needs two CPUs");
    return g_get_num_processors() >= 2;
}

static void test_copies(void)
{
    if (!has_two_cpus())
        return;
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *runs = test_folder_path(folder, "runs");
    g_autoptr(TestRun) run =
        test_run_weft(ARGS("scale", "--json", "--control", "--threads", "2", "--repeat", "1", "-o",
                           runs, "--prepare", "echo before {copy}", "--", "sh", "-c", INTRODUCE));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->err, "before 0\n1 1 0 1\nbefore 0\nbefore 1\n");
    assert_contains(run->err, "1 1 1 1\n");
    g_assert_null(strstr(run->err, "{copy}\n"));
    g_autoptr(JsonObject) json = test_run_weft_json(ARGS("compare", "--json", runs));
    JsonObject *control = json_object_get_object_member(json, "control");
    g_assert_cmpint(json_object_get_int_member(control, "copies"), ==, 2);
    g_assert_cmpfloat(json_object_get_double_member(control, "cpu_growth"), >, 0);
}

static void test_copy_that_fails(void)
{
    if (!has_two_cpus())
        return;
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *runs = test_folder_path(folder, "runs");
    g_autoptr(TestRun) run = test_run_weft(
        ARGS("scale", "--control", "--threads", "2", "-o", runs, "--", "sh", "-c", "exit {copy}"));
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, "failed with status 1 in a control run");
    assert_contains(run->err, "The runs that finished are in");
}

/* Two clocks with different periods must each count the CPU time, and in the right function. */
static void test_counts(void)
{
    g_autoptr(LiveRecording) recording = live_record(
        ARGS("--counter-event", CLOCK_AS_CYCLES, "--counter-event", CLOCK_AS_INSTRUCTIONS,
             "--counter-event", FAULTS_AS_MISSES, "--", WORKLOAD("ratio")));
    const WeftTrace *trace = recording->trace;
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree WeftCounts *counts = weft_scope_counts(scope, NULL);
    WeftCounts all = {0};
    for (uint32_t i = 0; i < trace->stacks.function_count; i++)
        weft_counts_add(&all, &counts[i], 1);
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    const double cpu = (double)shares.state[WEFT_STATE_RUNNING];
    g_assert_cmpfloat_with_epsilon(all.amounts[WEFT_COUNTER_CYCLES], cpu, 0.3 * cpu);
    g_assert_cmpfloat_with_epsilon(all.amounts[WEFT_COUNTER_INSTRUCTIONS], cpu, 0.3 * cpu);
    g_assert_cmpfloat(all.amounts[WEFT_COUNTER_MISSES], >, 20);
    guint in_work = 0;
    for (guint i = 0; i < trace->counts->len; i++)
        in_work += live_stack_has(trace, g_array_index(trace->counts, WeftCountRecord, i).stack,
                                  ARGS("do_piece"));
    g_assert_cmpuint(in_work, >, trace->counts->len / 2);
}

static void assert_refused(int status, const char *words, const char *const *arguments)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    g_assert_cmpint(run->status, ==, status);
    assert_contains(run->err, words);
}

static void test_refusals(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *out = test_folder_path(folder, "out");
    g_autofree char *self = g_strdup_printf("%d", getpid());
    assert_refused(1, "Cannot count the event",
                   ARGS("record", "-o", out, "--counter-event", "misses=1:9999:1", "--", "true"));
    assert_refused(2, "--counter-event takes",
                   ARGS("record", "-o", out, "--counter-event", "misses=1:2:0", "--", "true"));
    assert_refused(2, "--counter-event takes",
                   ARGS("scale", "-o", out, "--counter-event", "jumps=1:2:3", "--", "true"));
    assert_refused(2, "for a server",
                   ARGS("scale", "-o", out, "--control", "-p", self, "--", "echo", "{threads}"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/hardware/copies", test_copies);
    live_add_test("/hardware/copy-that-fails", test_copy_that_fails);
    live_add_test("/hardware/counts", test_counts);
    live_add_test("/hardware/refusals", test_refusals);
    return g_test_run();
}
