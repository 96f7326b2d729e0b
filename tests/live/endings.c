/* However a recording ends, it keeps what it has and leaves nothing behind. */
#include "tests/live/support.h"

#include <signal.h>
#include <unistd.h>

/* Waits for the recorder, which must leave no instance, and loads its file. */
static void finish(LiveRecording *recording, LiveProcess *recorder, int status)
{
    const GPid pid = recorder->pid;
    live_recording_load(recording, live_finish(recorder), status);
    g_assert_false(live_has_instance(pid));
}

static void check_whole_server(const WeftTrace *trace)
{
    g_assert_cmpuint(live_count_samples(trace, ARGS("serve")), >, 10);
    for (guint i = 0; i < trace->warnings->len; i++)
        g_assert_null(strstr(trace->warnings->pdata[i], "cut short"));
}

static void test_abrupt_ends(void)
{
    static const struct {
        const char *signal;
        int status;
    } ends[] = {{"0", 7}, {"11", 128 + SIGSEGV}, {"9", 128 + SIGKILL}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autoptr(LiveRecording) recording = live_recording_create();
        g_autoptr(LiveProcess) recorder =
            live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path, WORKLOAD("lives"), "end",
                            ends[i].signal));
        finish(recording, recorder, ends[i].status);
        g_assert_cmpint(recording->trace->end.exit_status, ==, ends[i].status);
        g_assert_cmpuint(live_count_samples(recording->trace, ARGS("first_work")), >, 50);
    }
}

static void test_command_keeps_its_surroundings(void)
{
    const char *script = "cat; grep -E '^Sig(Blk|Ign)' /proc/self/status; nice; ulimit -n; "
                         "ls /proc/self/fd; echo \"$@\" >&2";
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "out.weft");
    const char *feed = "echo input | \"$@\"";
    g_autoptr(TestRun) plain =
        test_run(ARGS("sh", "-c", feed, "sh", "sh", "-c", script, "sh", "-o", "--"));
    g_autoptr(TestRun) recorded =
        test_run(ARGS("sh", "-c", feed, "sh", WEFT_PROGRAM, "record", "-qo", path, "--", "sh", "-c",
                      script, "sh", "-o", "--"));
    assert_contains(plain->out, "input\nSigBlk");
    g_assert_cmpstr(recorded->out, ==, plain->out);
    g_assert_cmpstr(recorded->err, ==, "-o --\n");
}

static void test_duration_ends_a_server(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("-d", "0.3", "--", WORKLOAD("server"), "forever"));
    check_whole_server(recording->trace);
    g_assert_cmpint(recording->trace->end.exit_status, ==, -1);
    g_assert_cmpint(kill(live_thread(recording->trace, "server")->tid, 0), ==, -1);
}

static void test_ctrl_c(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder =
        live_start_on_terminal(ARGS("env", "TERM=xterm", WEFT_PROGRAM, "record", "-o",
                                    recording->path, "--", WORKLOAD("server")));
    live_await(recorder, "weft: Recording: ", 1);
    g_assert_true(live_has_instance(recorder->pid));
    live_type(recorder, "\003");
    finish(recording, recorder, 128 + SIGINT);
    check_whole_server(recording->trace);
    g_assert_cmpint(recording->trace->end.exit_status, ==, 128 + SIGINT);
}

static LiveProcess *start_recording_server(const LiveRecording *recording)
{
    return live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path, "--status-lines", "--",
                           WORKLOAD("server")));
}

static void test_signal_is_passed_on_while_another_records(void)
{
    g_autoptr(LiveRecording) first = live_recording_create();
    g_autoptr(LiveRecording) second = live_recording_create();
    g_autoptr(LiveProcess) first_recorder = start_recording_server(first);
    g_autoptr(LiveProcess) second_recorder = start_recording_server(second);
    live_await(first_recorder, "weft-status:", 1);
    live_await(second_recorder, "weft-status:", 1);
    kill(first_recorder->pid, SIGTERM);
    finish(first, first_recorder, 128 + SIGTERM);
    live_type(second_recorder, "\n");
    close(g_steal_fd(&second_recorder->input));
    finish(second, second_recorder, 0);

    check_whole_server(first->trace);
    check_whole_server(second->trace);
    g_assert_cmpuint(live_count_target_threads(first->trace), ==, 3);
    g_assert_cmpuint(live_count_target_threads(second->trace), ==, 5);
}

static void test_save_signal_without_a_window(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder = start_recording_server(recording);
    live_await(recorder, "weft-status:", 1);
    kill(recorder->pid, SIGUSR1);
    live_await(recorder, "only with --last", 1);
    live_type(recorder, "\n");
    close(g_steal_fd(&recorder->input));
    finish(recording, recorder, 0);
    check_whole_server(recording->trace);
}

static void test_standard_output_is_no_file(void)
{
    g_autoptr(TestRun) run = test_run(ARGS(WEFT_PROGRAM, "record", "-o", "-", "--", "true"));
    g_assert_cmpint(run->status, ==, 2);
    assert_contains(run->err, "Name a file with -o");
}

static void check_refusal(const char *path, const char *const *argv, const char *message)
{
    g_autoptr(LiveProcess) recorder = live_start(argv);
    const GPid pid = recorder->pid;
    g_autoptr(TestRun) run = live_finish(recorder);
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, message);
    g_assert_true(strchr(run->err, '\n') == run->err + strlen(run->err) - 1);
    g_assert_false(live_has_instance(pid));

    g_autofree char *contents = NULL;
    g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    g_assert_cmpstr(contents, ==, "earlier");
}

static void test_failures_spare_an_earlier_recording(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *path = recording->path;
    g_assert_true(g_file_set_contents(path, "earlier", -1, NULL));
#define RECORD(...) ARGS(WEFT_PROGRAM, "record", "-o", path, __VA_ARGS__)
    check_refusal(path, RECORD("--", "no-such-program"), "Cannot run no-such-program");
    check_refusal(path, RECORD("--", path), "Check that it is an executable file");
    check_refusal(path, RECORD("-p", "2147483647"), "There is no process 2147483647");
    check_refusal(path, RECORD("--cgroup", "no/such"), "There is no cgroup no/such");
    check_refusal(path, RECORD("-e", "no_such", "echo", "ran"), "No tracepoint matches `no_such`");
    check_refusal(path, RECORD("--cpus", "8000", "echo", "ran"), "to CPUs 8000");
    check_refusal(path, RECORD("--directory", path, "echo", "ran"), "Cannot enter");
    check_refusal(path, RECORD("-o", "/no/such/file", "echo", "ran"), "Cannot write /no/such/file");
    g_autoptr(TestRun) listing = test_run(ARGS("ls", "-A", recording->folder->path));
    g_assert_cmpstr(listing->out, ==, "live.weft\n");

    live_recording_load(recording, test_run(RECORD("--", "false")), 1);
    g_autoptr(TestRun) backup =
        test_run(ARGS("cat", test_folder_path(recording->folder, "live.weft.old")));
    g_assert_cmpstr(backup->out, ==, "earlier");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/endings/abrupt-ends", test_abrupt_ends);
    live_add_test("/endings/command-keeps-its-surroundings", test_command_keeps_its_surroundings);
    live_add_test("/endings/duration-ends-a-server", test_duration_ends_a_server);
    live_add_test("/endings/ctrl-c", test_ctrl_c);
    live_add_test("/endings/signal-and-second-recording",
                  test_signal_is_passed_on_while_another_records);
    g_test_add_func("/endings/standard-output-is-no-file", test_standard_output_is_no_file);
    live_add_test("/endings/failures", test_failures_spare_an_earlier_recording);
    live_add_test("/endings/save-signal-without-a-window", test_save_signal_without_a_window);
    return g_test_run();
}
