/* What other machines have, acted out on this one. */
#include "tests/live/support.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe stands for a clock speed that takes long to read. */
static void test_slow_clock_speed(void)
{
    g_autoptr(TestRun) trial = test_run(ARGS("unshare", "--mount", "true"));
    if (trial->status != 0) {
        g_test_skip("a mount namespace cannot be made here");
        return;
    }
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *slow = test_folder_path(recording->folder, "slow");
    const char *quick = test_folder_path(recording->folder, "quick");
    g_assert_no_errno(mkfifo(slow, 0600));
    g_assert_true(g_file_set_contents(quick, "2000000\n", -1, NULL));
    const char *script = "cpu=/sys/devices/system/cpu/cpu0; mount -t tmpfs none $cpu && "
                         "mkdir $cpu/cpufreq && ln -s \"$0\" $cpu/cpufreq/scaling_cur_freq && "
                         "exec \"$@\"";
    g_autoptr(LiveProcess) recorder =
        live_start(ARGS("unshare", "--mount", "sh", "-c", script, slow, WEFT_PROGRAM, "record",
                        "--status-lines", "-o", recording->path, "cat"));
    const int answer = open(slow, O_WRONLY | O_CLOEXEC);
    live_await(recorder, "weft-status:", 1);
    g_assert_no_errno(g_rename(quick, slow));
    g_assert_cmpint(write(answer, "1234000\n", 8), ==, 8);
    close(answer);
    live_await(recorder, "weft-status:", 3);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);

    const GArray *readings = recording->trace->cpu_usage;
    unsigned slow_count = 0;
    for (guint i = 0; i < readings->len; i++)
        slow_count += g_array_index(readings, WeftCpuUsageRecord, i).khz == 1234000;
    g_assert_cmpuint(slow_count, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/machines/slow-clock-speed", test_slow_clock_speed);
    return g_test_run();
}
