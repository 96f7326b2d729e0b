/* `weft record --jit`. The tests of real runtimes run where those are installed. */
#include "tests/live/support.h"

#include <glib/gstdio.h>

#define PROGRAMS WEFT_SOURCE_DIR "/tests/workloads/runtimes/"

static bool is_installed(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (!path)
        g_test_skip_printf("%s is not installed", program);
    return path != NULL;
}

static void assert_nearly_whole(const WeftTrace *trace)
{
    g_assert_cmpuint(trace->counters.cut_stacks, <, trace->counters.samples / 10);
}

static void test_environment(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script = "touch \"$WEFT_JIT_FOLDER/perf-1.map\" && "
                         "printenv WEFT_JIT_FOLDER JAVA_TOOL_OPTIONS NODE_OPTIONS";
    live_recording_load(
        recording,
        test_run(ARGS("env", "JAVA_TOOL_OPTIONS=-Xmx1g", "NODE_OPTIONS=--no-warnings", WEFT_PROGRAM,
                      "record", "--jit", "-o", recording->path, "--", "sh", "-c", script)),
        0);
    g_auto(GStrv) values = g_strsplit(recording->run->out, "\n", 0);
    g_assert_false(g_file_test(values[0], G_FILE_TEST_EXISTS));
    g_assert_true(g_pattern_match_simple("*-agentpath:/*libweft-jvm.so=* -Xmx1g", values[1]));
    g_assert_true(g_pattern_match_simple("--perf-basic-prof * --no-warnings", values[2]));
}

static void test_folder_that_node_cannot_write(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    live_lend(recording->folder, WORKLOAD("loader"));
    live_recording_load(
        recording,
        test_run(ARGS(AS_IF_BY_SUDO, "NODE_OPTIONS=own", WEFT_PROGRAM, "record", "--jit",
                      "--directory", "/", "-o", recording->path, "--", "printenv", "NODE_OPTIONS")),
        0);
    g_assert_cmpstr(recording->run->out, ==, "own\n");
    assert_contains(recording->run->err, "sets up only Java");
}

static void test_needs_a_command(void)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS("record", "--jit", "-p", "1"));
    g_assert_cmpint(run->status, ==, 2);
    assert_contains(run->err, "jcmd");
}

static void test_java(void)
{
    if (!is_installed("javac"))
        return;
    g_autoptr(TestFolder) folder = test_folder_create();
    test_folder_path(folder, "Bank.class");
    test_folder_path(folder, "Work.class");
    g_autoptr(TestRun) compiler = test_run(
        ARGS("javac", "-d", folder->path, PROGRAMS "java/Bank.java", PROGRAMS "java/Work.java"));
    g_assert_cmpint(compiler->status, ==, 0);
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--jit", "--", "java", "-cp", folder->path, "Bank", "1"));
    /* The outer frames run once, and so are interpreted. */
    const char *const *stack =
        ARGS("java.lang.Thread.run", "Work$$Lambda.run", "Bank.lambda$main$0", "Bank.post");
    g_assert_cmpuint(live_count_samples(recording->trace, stack), >, 20);
    assert_nearly_whole(recording->trace);
}

static bool is_empty(const TestFolder *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    return !g_dir_read_name(entries);
}

/* The command prints the id of the process that then becomes Node. */
static char *find_map(const LiveRecording *recording)
{
    return g_strdup_printf("/tmp/perf-%s.map", g_strchomp(recording->run->out));
}

static LiveRecording *record_node(const TestFolder *folder, const char *option)
{
    const char *program = PROGRAMS "node/tiles.js";
    return live_record(ARGS("--jit", "--directory", folder->path, "--", "sh", "-c",
                            "echo $$ && exec node \"$0\" \"$1\" 2", option, program));
}

static void test_node(void)
{
    if (!is_installed("node"))
        return;
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(LiveRecording) recording = record_node(folder, "--no-warnings");
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("Module._compile", "render")), >,
                     20);
    assert_nearly_whole(recording->trace);
    g_autofree char *map = find_map(recording);
    g_assert_false(g_file_test(map, G_FILE_TEST_EXISTS));
    g_assert_true(is_empty(folder));
}

static void test_node_keeps_what_the_user_asked_for(void)
{
    if (!is_installed("node"))
        return;
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(LiveRecording) recording = record_node(folder, "--perf-basic-prof");
    g_autofree char *map = find_map(recording);
    g_assert_no_errno(g_unlink(map));
    g_assert_false(is_empty(folder));
    g_autoptr(GDir) logs = g_dir_open(folder->path, 0, NULL);
    for (const char *name; (name = g_dir_read_name(logs));)
        test_folder_path(folder, name);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/jit/environment", test_environment);
    live_add_test("/jit/unwritable-folder", test_folder_that_node_cannot_write);
    g_test_add_func("/jit/needs-a-command", test_needs_a_command);
    live_add_test("/jit/java", test_java);
    live_add_test("/jit/node", test_node);
    live_add_test("/jit/node-keeps-files", test_node_keeps_what_the_user_asked_for);
    return g_test_run();
}
