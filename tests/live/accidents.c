/* A recorder that is killed, or whose disk fills up, leaves a file that opens. */
#include "tests/live/support.h"

#include <signal.h>
#include <unistd.h>

static void test_recorder_is_killed(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder = live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path,
                                                      "--status-lines", "--", WORKLOAD("server")));
    const GPid pid = recorder->pid;
    live_await(recorder, "weft-status:", 7);
    kill(pid, SIGKILL);
    live_type(recorder, "\n");
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 128 + SIGKILL);
    assert_contains(recording->run->out, "served\nserver done");

    const char *last_status = g_strrstr(recording->run->err, "elapsed_ns=");
    const int64_t elapsed = g_ascii_strtoll(strchr(last_status, '=') + 1, NULL, 10);
    g_assert_cmpint(weft_range_length(recording->trace->range), >,
                    elapsed - 1000 * LIVE_MILLISECOND);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("serve")), >, 10);
    for (int waited = 0; live_has_instance(pid); waited++) {
        g_assert_cmpint(waited, <, 3000);
        g_usleep(10000);
    }
}

/* The disk is filled once the recording is under way. */
static void test_full_disk(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script =
        "mkdir \"$2.disk\" && mount -t tmpfs -o size=8m none \"$2.disk\" && cd \"$2.disk\" || "
        "exit; "
        "\"$0\" record -o full.weft --status-lines -- sh -c "
        "'read go; cat /dev/zero >filler; \"$0\" pipes 600; echo unharmed' \"$1\"; "
        "status=$?; cp full.weft \"$2\"; exit $status";
    g_autoptr(LiveProcess) shell =
        live_start(ARGS("unshare", "--mount", "sh", "-c", script, WEFT_PROGRAM, WORKLOAD("storm"),
                        recording->path));
    live_await(shell, "weft-status:", 2);
    live_type(shell, "\n");
    live_recording_load(recording, live_finish(shell), 1);
    assert_contains(recording->run->err, "unharmed");
    assert_contains(recording->run->err, "full.weft: No space left");
    g_assert_cmpint(weft_range_length(recording->trace->range), >, 0);
    g_assert_true(live_thread(recording->trace, "sh")->wait_count > 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/accidents/recorder-is-killed", test_recorder_is_killed);
    live_add_test("/accidents/full-disk", test_full_disk);
    return g_test_run();
}
