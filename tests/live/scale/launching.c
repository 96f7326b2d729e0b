/* How `weft scale` starts its command, reads its output and ends it. */
#include "tests/live/support.h"

#include <glib/gstdio.h>
#include <signal.h>

/* LeakSanitizer cannot attach to a process whose real and effective users differ. */
#define NO_LEAK_CHECK "ASAN_OPTIONS=detect_leaks=0"

#define ONCE "--threads", "2", "--repeat", "1"

/* Runs $1 in its fifth run, which follows two warm-ups and two recordings. */
#define AT_FIFTH_RUN "echo >>count; [ $(wc -l <count) = 5 ] && eval \"$1\"; sleep 0.0$0 & wait"

static void assert_can_be_compared(TestFolder *folder)
{
    g_autoptr(JsonObject) json =
        test_run_weft_json(ARGS("compare", "--json", test_folder_path(folder, "weft-scale")));
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(json, "runs")), ==, 2);
    g_assert_false(g_file_test(test_folder_path(folder, "weft-scale/threads-1-run-2.weft"),
                               G_FILE_TEST_EXISTS));
}

/* The output stays open for as long as the command's child lives, so finishing proves its end. */
static void test_signals(void)
{
    const int signals[] = {SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        g_autoptr(TestFolder) folder = test_folder_create();
        g_autoptr(LiveProcess) study = live_start(ARGS(
            "env", "--default-signal", "-C", folder->path, WEFT_PROGRAM, "scale", "--threads", "2",
            "--", "sh", "-c", AT_FIFTH_RUN, "{threads}", "setsid sleep 1000 & echo hanging"));
        live_await(study, "hanging", 1);
        kill(study->pid, signals[i]);
        g_autoptr(TestRun) run = live_finish(study);
        g_assert_cmpint(run->status, ==, 128 + signals[i]);
        assert_contains(run->err, "interrupted by SIG");
        assert_contains(run->err, "`weft compare weft-scale` explains them");
        assert_can_be_compared(folder);
    }
}

static void test_late_failure(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(TestRun) run =
        test_run(ARGS("env", "-C", folder->path, WEFT_PROGRAM, "scale", "--threads", "2", "--",
                      "sh", "-c", AT_FIFTH_RUN, "{threads}", "exit 7"));
    g_assert_cmpint(run->status, ==, 1);
    assert_contains(run->err, "`sh` failed with status 7");
    assert_can_be_compared(folder);
}

static void test_no_room(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(TestRun) limited = test_run(ARGS("prlimit", "--fsize=2000", WEFT_PROGRAM, "scale",
                                               ONCE, "-o", folder->path, "--", "true"));
    g_assert_cmpint(limited->status, ==, 1);
    assert_contains(limited->err, "not the command's fault");

    const char *on_small_disk = "unshare -m true || exit 77; exec unshare -m sh -c "
                                "'mount -t tmpfs -o size=4k none \"$1\" || exit 77; \"$0\" scale "
                                "-o \"$1\" -- true' \"$0\" \"$1\"";
    g_autoptr(TestRun) full = test_run(ARGS("sh", "-c", on_small_disk, WEFT_PROGRAM, folder->path));
    if (full->status == 77) {
        g_test_skip("it needs to mount a small file system");
        return;
    }
    g_assert_cmpint(full->status, ==, 1);
    assert_contains(full->err, "is full. Make room");
    g_assert_null(strstr(full->err, "`true` failed"));
}

/* A shell under the name of sudo stands in for it: it stays as the parent, and resets the
 * environment. */
static void test_environment_under_sudo(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *weft = live_lend(folder, WEFT_PROGRAM);
    const char *sudo = test_folder_path(folder, "sudo");
    g_assert_no_errno(symlink("/bin/sh", sudo));
    g_assert_no_errno(symlink("/bin/sh", test_folder_path(folder, "own-shell")));
    g_autofree char *path = g_strconcat("PATH=/usr/bin:/bin:", folder->path, NULL);
    g_autoptr(TestRun) run =
        test_run(ARGS("env", "-C", folder->path, path, "OMP_PLACES=cores", "MODE=old", sudo, "-c",
                      ("env -i PATH=/usr/bin:/bin SUDO_UID=65534 " NO_LEAK_CHECK " \"$@\"; exit"),
                      "-", "MODE=new", weft, "scale", ONCE, "--", "own-shell", "-c",
                      "echo $(id -u) $OMP_PLACES $MODE"));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->err, "65534 cores new\nweft: Run 1 of 4");
    assert_contains(run->err, "65534 cores new\nweft: Run 4 of 4");

    g_autoptr(TestRun) reset = test_run(ARGS(AS_IF_BY_SUDO, "env", "-C", folder->path,
                                             NO_LEAK_CHECK, weft, "scale", "--", "own-shell"));
    g_assert_cmpint(reset->status, ==, 1);
    assert_contains(reset->err, "sudo and doas reset PATH");
}

/* The command fails on purpose, so that nothing needs recording. */
static void test_whom_it_runs_as(void)
{
    const struct {
        const char *variable;
        const char *other;
        const char *option;
        const char *output;
    } cases[] = {
        {"SUDO_UID=65534", "SUDO_COMMAND=/usr/bin/weft scale", "--json", "65534 kept\n"},
        {"SUDO_UID=65534", "SUDO_COMMAND=/bin/bash study.sh", "--json", "65534 kept\n"},
        {"SUDO_UID=65534", "SUDO_COMMAND=/bin/bash", "--json", "0 kept\n"},
        {"SUDO_UID=65534", "SUDO_COMMAND=/usr/bin/su -", "--json", "0 kept\n"},
        {"SUDO_UID=65534", "SUDO_COMMAND=/usr/bin/weft scale", "--as-root", "0 kept\n"},
        {"DOAS_USER=nobody", "TERM=dumb", "--json", "65534 kept\n"},
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *weft = live_lend(folder, WEFT_PROGRAM);
    const char *file = test_folder_path(folder, "environment");
    g_assert_true(g_file_set_contents(
        file, "\xef\xbb\xbfWORD=kept\r\n# WORD=lost\r\n\r\nPATH=/usr/bin:/bin\r\n", -1, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestRun) run = test_run(
            ARGS("env", "-C", folder->path, "-u", "SUDO_UID", "-u", "SUDO_COMMAND", NO_LEAK_CHECK,
                 cases[i].variable, cases[i].other, weft, "scale", cases[i].option, "--env-file",
                 file, "--", "sh", "-c", "echo $(id -u) $WORD; false"));
        g_test_message("%s", run->err);
        g_assert_true(g_str_has_prefix(run->err, cases[i].output));
    }
}

/* The run with one thread prints $1, and the next one fails, so that nothing needs recording. */
static TestRun *read_rate(const char *pattern, const char *script)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    return test_run_weft(ARGS("scale", "-o", folder->path, "--discard-output", "--throughput",
                              pattern, "--", "sh", "-c", "[ $0 = 1 ] && eval \"$1\"", "{threads}",
                              script));
}

static void test_rates(void)
{
    const char *const cases[][3] = {
        {"tps = ([0-9.]+)", "echo tps = 7; echo tps = 812.4.", "throughput 812\n"},
        {"^rate (\\S+)$", "printf 'x\\0\\377\\r\\nrate 1,234,567.8\\r\\n'",
         "throughput 1,234,568\n"},
        {"rate (.*)", "echo rate 1.234.567 >&2", "throughput 1,234,567\n"},
        {"rate (.*)", "echo rate 12,5", "throughput 12.5\n"},
        {"rate (.*)", "echo rate 12,500 TPS", "throughput 12,500\n"},
        {"rate (.*)", "echo rate 2.5e3 Transactions", "throughput 2,500\n"},
        {"(get|set) (\\S+)", "echo get 12.3k", "throughput 12,300\n"},
        {"\\d+ ops/s", "echo 42 ops/s; seq 200000", "throughput 42\n"},
        {"rate (.*)", "echo rate 0.0", "found `0.0`, which is not one number above 0"},
        {"rate (.*)", "echo rate -3", "found `-3`"},
        {"rate (.*)", "echo rate 3 of 4", "found `3 of 4`"},
        {"rate (.*)", "seq 30", "Its output ended with:\n  19\n  20\n"},
        {"rate (.*)", ":", "printed nothing"},
        {"rate (", ":", "--throughput takes a regular expression"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestRun) run = read_rate(cases[i][0], cases[i][1]);
        assert_contains(run->err, cases[i][2]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/launching/signals", test_signals);
    live_add_test("/launching/late-failure", test_late_failure);
    live_add_test("/launching/no-room", test_no_room);
    live_add_test("/launching/environment-under-sudo", test_environment_under_sudo);
    live_add_test("/launching/whom-it-runs-as", test_whom_it_runs_as);
    g_test_add_func("/launching/rates", test_rates);
    return g_test_run();
}
