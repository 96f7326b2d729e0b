/* `weft scale` on the real kernel. Verdicts depend on timing, so they are tested on stored runs. */
#include "tests/live/support.h"

#include <glib/gstdio.h>

/* Starts as many processes as it is told to, and reports what it was given. */
#define FAN_OUT                                                                                    \
    "echo \"$0 $OMP_NUM_THREADS $(cat)\"; for i in $(seq $0); do sleep 0.01 & done; wait"

static void test_runs_and_json(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *runs = test_folder_path(folder, "runs");
    const char *input = test_folder_path(folder, "input");
    g_assert_true(g_file_set_contents(input, "text", -1, NULL));
    g_autoptr(TestRun) run = test_run_weft(
        ARGS("scale", "--json", "--threads", "3,1", "--repeat", "2", "-o", runs, "--input", input,
             "--prepare", "echo before {threads}", "--", "sh", "-c", FAN_OUT, "{threads}"));
    g_assert_cmpint(run->status, ==, 0);
    g_autoptr(GRegex) progress = g_regex_new("^weft: .*\n", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *output = g_regex_replace_literal(progress, run->err, -1, 0, "", 0, NULL);
#define ROUND "before 1\n1 1 text\nbefore 3\n3 3 text\n"
    g_assert_cmpstr(output, ==, ROUND ROUND ROUND "\n");

    g_autoptr(JsonNode) root = json_from_string(run->out, NULL);
    JsonObject *json = json_node_get_object(root);
    JsonObject *last = json_array_get_object_element(json_object_get_array_member(json, "runs"), 1);
    g_assert_cmpint(json_object_get_int_member(last, "threads"), ==, 3);
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(last, "repeats_wall_ns")),
                     ==, 2);
    g_assert_true(
        g_file_test(json_object_get_string_member(last, "trace"), G_FILE_TEST_IS_REGULAR));

    g_autoptr(TestRun) again = test_run_weft(ARGS("compare", "--json", runs));
    g_assert_cmpstr(again->out, ==, run->out);
}

/* With two processes, every other run takes ten times as long, and then longer than with one. */
static const char erratic[] =
    "if [ $0 = 1 ]; then sleep 0.3; elif rm flag 2>/dev/null; then sleep 0.5 & sleep 0.5; "
    "else touch flag; sleep 0.05 & sleep 0.05; fi; wait";

static void test_more_repeats_while_in_doubt(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(TestRun) run = test_run(ARGS("env", "-C", folder->path, WEFT_PROGRAM, "scale",
                                           "--threads", "2", "--repeat", "2", "--max-repeat", "3",
                                           "--", "sh", "-c", erratic, "{threads}"));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->err, "going on to 3 of at most 3");
    assert_contains(run->err, "Run 8 of 8");
}

/* LeakSanitizer cannot attach to a process whose real and effective users differ. */
#define NO_LEAK_CHECK "ASAN_OPTIONS=detect_leaks=0"

static void test_cpus_under_sudo(void)
{
    if (g_get_num_processors() < 2) {
        g_test_skip("it needs two CPUs");
        return;
    }
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *weft = live_lend(folder, WEFT_PROGRAM);
    const char *runs = test_folder_path(folder, "runs");
    g_autoptr(TestRun) run =
        test_run(ARGS(AS_IF_BY_SUDO, "env", "-C", folder->path, NO_LEAK_CHECK, weft, "scale",
                      "--cpus", "1,2", "--repeat", "1", "-o", runs, "--", "sh", "-c",
                      "echo $(id -ru) $(id -u) on $(env -u OMP_NUM_THREADS nproc)"));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->err, "65534 65534 on 1\nweft: Run 1 of 4");
    assert_contains(run->err, "65534 65534 on 1\nweft: Run 3 of 4");
    assert_contains(run->err, "65534 65534 on 2\nweft: Run 4 of 4");
    assert_contains(run->out, "2 CPUs are");
    GStatBuf status;
    g_assert_cmpint(g_stat(test_folder_path(folder, "runs/runs.json"), &status), ==, 0);
    g_assert_cmpuint(status.st_uid, ==, LIVE_USER);
}

static void expect_refusal(const char *const *arguments, int status, const char *words)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    g_assert_cmpint(run->status, ==, status);
    g_assert_cmpstr(run->out, ==, "");
    assert_contains(run->err, words);
}

static void test_unchanged_thread_count(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(JsonObject) json = test_run_weft_json(ARGS(
        "scale", "--json", "--threads", "2", "--repeat", "1", "-o", folder->path, "--", "true"));
    assert_contains(json_object_get_string_member(json, "verdict"), "thread count did not change");
    g_assert_true(json_object_get_null_member(json, "account"));
}

static void test_failures(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    expect_refusal(ARGS("scale", "--json", "-o", folder->path, "--", "test", "{threads}", "=", "1"),
                   1, "failed with status 1 when run with 2 threads");
    expect_refusal(ARGS("scale", "-o", folder->path, "--", "no-such-program"), 1,
                   "no such command");
    expect_refusal(ARGS("scale", "-o", folder->path, "--prepare", "exit 3", "--", "true"), 1,
                   "status 3");
    expect_refusal(ARGS("scale", "-o", folder->path, "--input", "/no/file", "--", "true"), 1,
                   "--input");
    expect_refusal(ARGS("scale", "-o", "/dev/null/runs", "--", "true"), 1,
                   "Choose another with -o");
    expect_refusal(ARGS("scale", "--threads", "1,x", "--", "true"), 2, "--threads takes");
    expect_refusal(ARGS("scale", "--cpus", "1,99999", "--", "true"), 2, "--cpus needs");
    expect_refusal(ARGS("scale", "--repeat", "5", "--max-repeat", "4", "--", "true"), 2,
                   "less than --repeat");
    expect_refusal(ARGS("scale"), 2, "Say what to run");
    expect_refusal(ARGS("compare"), 2, "Name two recordings");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/scale/runs-and-json", test_runs_and_json);
    live_add_test("/scale/more-repeats-while-in-doubt", test_more_repeats_while_in_doubt);
    live_add_test("/scale/cpus-under-sudo", test_cpus_under_sudo);
    live_add_test("/scale/unchanged-thread-count", test_unchanged_thread_count);
    g_test_add_func("/scale/failures", test_failures);
    return g_test_run();
}
