/* Code in unusual places: other namespaces, deleted files, plugins and JITs. */
#include "tests/live/support.h"

#include <glib/gstdio.h>

static void check_second_work(const WeftTrace *trace)
{
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "second_work")), >, 50);
}

static void test_mount_namespace(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *script = "mount -t tmpfs none \"$1\" && cp \"$0\" \"$1\" && exec \"$1/lives\" work";
    g_autoptr(LiveRecording) recording = live_record(
        ARGS("--", "unshare", "--mount", "sh", "-c", script, WORKLOAD("lives"), folder->path));
    check_second_work(recording->trace);
}

static void test_deleted_before_its_run(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *script = "cp \"$0\" \"$1\" && exec 3<\"$1\" && rm \"$1\" && exec /dev/fd/3 work";
    g_autoptr(LiveRecording) recording = live_record(
        ARGS("--", "sh", "-c", script, WORKLOAD("lives"), test_folder_path(folder, "app")));
    check_second_work(recording->trace);
}

static void test_rebuilt_between_runs(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *script = "install \"$0\" \"$2\" && \"$2\" work && install \"$1\" \"$2\" && "
                         "\"$2\" deep && rm \"$2\"";
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", "sh", "-c", script, WORKLOAD("lives"), WORKLOAD("stacks"),
                         test_folder_path(folder, "app")));
    check_second_work(recording->trace);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("main", "recurse")), >, 50);
}

static void check_workers(const WeftTrace *trace)
{
    for (int share = 1; share <= 4; share++) {
        g_autofree char *name = g_strdup_printf("worker-%d", share);
        const WeftThread *worker = live_thread(trace, name);
        unsigned in_own_runs = 0;
        for (uint32_t i = 0; i < worker->sample_count; i++)
            in_own_runs += worker->samples[i].interval != WEFT_NONE &&
                           live_stack_has(trace, worker->samples[i].stack, ARGS("do_piece"));
        g_assert_cmpint(in_own_runs, >, 30 * share);
    }
}

/* /proc is left as the outer namespace's, which the recorder must notice. */
static void test_recorder_in_pid_namespace(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    live_recording_load(recording,
                        test_run(ARGS("unshare", "--pid", "--fork", WEFT_PROGRAM, "record", "-o",
                                      recording->path, "--", WORKLOAD("ratio"))),
                        0);
    check_workers(recording->trace);
    g_assert_cmpint(live_thread(recording->trace, "ratio")->tid, ==, 2);
    g_assert_cmpuint(live_count_target_threads(recording->trace), ==, 5);
}

static void test_target_in_pid_namespace(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", "unshare", "--pid", "--fork", WORKLOAD("ratio")));
    check_workers(recording->trace);
}

static void test_plugins(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", WORKLOAD("loader"), "plugins", WORKLOAD("libfirst-plugin.so"),
                         WORKLOAD("libsecond-plugin.so")));
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("main", "first_plugin_work")), >,
                     50);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("main", "second_plugin_work")), >,
                     50);
}

static void test_signal_frames_and_vdso(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", WORKLOAD("stacks"), "signal-and-vdso"));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "*raise", "handle_signal")), >, 70);
    const WeftThread *thread = live_thread(trace, "stacks");
    unsigned in_vdso = 0;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        const uint32_t stack = thread->samples[i].stack;
        const uint32_t module = weft_stack_function(&trace->stacks, stack)->module;
        in_vdso += g_str_equal(trace->stacks.modules[module].name, "[vdso]") &&
                   live_stack_has(trace, stack, ARGS("main", "read_clock"));
    }
    g_assert_cmpuint(in_vdso, >, 10);
}

static void test_jit(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("loader"), "jit"));
    g_assert_no_errno(g_unlink(recording->run->out));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_samples(trace, ARGS("hot loop")), >, 50);
    g_assert_cmpuint(live_count_samples(trace, ARGS("int Main::run(int, int)")), >, 50);
}

static void test_jit_map_removed_at_the_end(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", "sh", "-c", "rm \"$(\"$0\" jit)\"", WORKLOAD("loader")));
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("int Main::run(int, int)")), >, 50);
}

/* The map is in the container's /tmp, and named by the container's pid. */
static void test_jit_in_container(void)
{
    const char *script = "exec 3<\"$0\" && mount -t tmpfs none /tmp && exec /proc/self/fd/3 jit";
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", "unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script,
                         WORKLOAD("loader")));
    g_assert_cmpstr(recording->run->out, ==, "/tmp/perf-1.map");
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("int Main::run(int, int)")), >, 50);
}

/* The folder serves as a debuginfod server, and holds the cache. */
static TestRun *run_with_server(const LiveRecording *recording, const char *arguments)
{
    g_autofree char *script = g_strconcat("cd \"$1\" && DEBUGINFOD_URLS=file://$PWD "
                                          "DEBUGINFOD_CACHE_PATH=$PWD/cache \"$0\" ",
                                          arguments, " \"$2\"", NULL);
    return test_run(
        ARGS("sh", "-c", script, WEFT_PROGRAM, recording->folder->path, recording->path));
}

static void test_downloads(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *serve =
        "cd \"$1\" && objcopy --strip-all \"$0\" bare && install -D \"$0\" "
        "buildid/$(LC_ALL=C readelf -n bare | sed -n 's/.*Build ID: //p')/debuginfo";
    g_autoptr(TestRun) served =
        test_run(ARGS("sh", "-c", serve, WORKLOAD("lives"), recording->folder->path));
    g_assert_cmpint(served->status, ==, 0);
    live_recording_load(recording, run_with_server(recording, "record -o \"$2\" ./bare work"), 0);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("second_work")), ==, 0);

    g_autoptr(TestRun) refused =
        run_with_server(recording, "export -f folded -o - --symbols bare --no-download");
    g_assert_cmpint(refused->status, ==, 0);
    g_assert_false(g_file_test(test_folder_path(recording->folder, "cache"), G_FILE_TEST_EXISTS));

    g_autoptr(TestRun) asked = run_with_server(recording, "export -f folded -o - --download");
    assert_contains(asked->out, "second_work");
    assert_contains(asked->err, "Asking debuginfod for the symbols of bare");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/runtimes/mount-namespace", test_mount_namespace);
    live_add_test("/runtimes/deleted-before-its-run", test_deleted_before_its_run);
    live_add_test("/runtimes/rebuilt-between-runs", test_rebuilt_between_runs);
    live_add_test("/runtimes/recorder-in-pid-namespace", test_recorder_in_pid_namespace);
    live_add_test("/runtimes/target-in-pid-namespace", test_target_in_pid_namespace);
    live_add_test("/runtimes/plugins", test_plugins);
    live_add_test("/runtimes/signal-frames-and-vdso", test_signal_frames_and_vdso);
    live_add_test("/runtimes/jit", test_jit);
    live_add_test("/runtimes/jit-map-removed-at-the-end", test_jit_map_removed_at_the_end);
    live_add_test("/runtimes/jit-in-container", test_jit_in_container);
    live_add_test("/runtimes/downloads", test_downloads);
    return g_test_run();
}
