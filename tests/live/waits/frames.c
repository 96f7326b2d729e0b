/* Probes, marks and the flight recorder, on the real kernel. */
#include "tests/live/waits/common.h"

#include "capture/kernel/instance.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "capture/kernel/uprobes.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static bool can_probe(void)
{
    g_autofree char *path = g_build_filename(weft_tracefs_find(NULL), "uprobe_events", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_test_skip("this kernel has no uprobes");
    return false;
}

static JsonObject *find_zones(JsonObject *report, const char *name)
{
    JsonArray *zones = json_object_get_array_member(report, "zones");
    for (guint i = 0; i < json_array_get_length(zones); i++) {
        JsonObject *group = json_array_get_object_element(zones, i);
        if (g_str_equal(json_object_get_string_member(group, "name"), name))
            return group;
    }
    g_error("the report has no zone named %s", name);
}

static int64_t figure(JsonObject *report, const char *name, const char *member)
{
    return json_object_get_int_member(find_zones(report, name), member);
}

/* The slow frame whose member has this value, or NULL. */
static JsonObject *find_stall(JsonObject *frames, const char *member, const char *value)
{
    JsonArray *slowest = json_object_get_array_member(frames, "slowest");
    for (guint i = 0; i < json_array_get_length(slowest); i++) {
        JsonObject *frame = json_array_get_object_element(slowest, i);
        if (g_strcmp0(json_object_get_string_member(frame, member), value) == 0)
            return frame;
    }
    return NULL;
}

static void check_three_stalls(const char *path, const char *name)
{
    g_autoptr(JsonObject) report = test_run_weft_json(ARGS("report", "--json", "-n", "60", path));
    JsonObject *frames = find_zones(report, name);
    g_assert_cmpint(json_object_get_int_member(frames, "count"), ==, 54);
    g_assert_cmpint(json_object_get_int_member(frames, "median_ns"), >, 33 * LIVE_MILLISECOND);

    JsonObject *locked = find_stall(frames, "object", "asset_mutex");
    g_assert_nonnull(locked);
    g_assert_cmpstr(json_object_get_string_member(locked, "other_name"), ==, "loader");
    assert_contains(json_object_get_string_member(locked, "summary"), "load_assets");
    assert_contains(json_object_get_string_member(locked, "summary"), "decode_texture");

    JsonObject *preempted = find_stall(frames, "other_name", "indexer");
    g_assert_nonnull(preempted);
    g_assert_cmpstr(json_object_get_string_member(preempted, "activity"), ==, "preempted");

    /* With other work on its CPU, that frame waits for longer than it runs. */
    g_autoptr(TestRun) text = test_run_weft(ARGS("report", "--zones", "-n", "60", path));
    assert_contains(text->out, "running in collect_garbage");
}

static void test_stalls_by_probes(void)
{
    if (!can_probe())
        return;
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--frame", "play_frame", "--probe", "draw", "--", WAITS("game"), "55"));
    check_three_stalls(recording->path, "play_frame");
    g_autoptr(JsonObject) report = live_report(recording);
    g_assert_cmpint(figure(report, "draw", "count"), ==,
                    g_ascii_strtoll(recording->run->out, NULL, 10));
    g_assert_cmpint(figure(report, "draw", "unfinished"), ==, 0);
}

static void test_stalls_by_marks_in_a_scrubbed_copy(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WAITS("game"), "55"));
    const char *copy = test_folder_path(recording->folder, "copy.weft");
    g_autoptr(TestRun) run =
        test_run_weft(ARGS("export", "--format", "weft", "--scrub", "-o", copy, recording->path));
    g_assert_cmpint(run->status, ==, 0);
    check_three_stalls(copy, "game");
}

static void test_unprivileged_target(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    const char *game = live_lend(recording->folder, WAITS("game"));
    live_recording_load(
        recording,
        test_run(ARGS(AS_IF_BY_SUDO, weft, "record", "-o", recording->path, "--", game, "5")), 0);
    g_autoptr(JsonObject) report = live_report(recording);
    g_assert_cmpint(figure(report, "render", "count"), ==, 5);
    g_assert_cmpuint(recording->trace->zones.counters->len, ==, 1);
}

static void test_awkward_calls(void)
{
    if (!can_probe())
        return;
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--probe", "place_order", "--probe", "descend", "--probe", "close_day",
                         "--probe", WAITS("calls:do_nothing"), "--", WAITS("calls")));
    g_assert_cmpstr(recording->run->out, ==, "5\n");
    g_autoptr(JsonObject) report = live_report(recording);
    g_assert_cmpint(figure(report, "place_order", "count"), ==, 20);
    g_assert_cmpint(figure(report, "place_order", "unfinished"), ==, 5);
    g_assert_cmpint(figure(report, "stock", "count"), ==, 20);
    g_assert_cmpint(figure(report, "stock", "unfinished"), ==, 0);
    g_assert_cmpint(figure(report, "descend", "count"), ==, 100);
    g_assert_cmpint(figure(report, "descend", "unfinished"), ==, 0);
    g_assert_cmpint(figure(report, "close_day", "median_ns"), >=, 5 * LIVE_MILLISECOND);
    g_assert_cmpint(figure(report, "do_nothing", "count"), ==, 7);
    g_assert_cmpint(figure(report, "do_nothing", "unfinished"), ==, 0);
}

static void test_warnings(void)
{
    if (!can_probe())
        return;
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--probe", "do_nothing", "--", WAITS("calls"), "badly"));
    assert_contains(recording->run->err, "distorts the run");
    g_autoptr(JsonObject) report = live_report(recording);
    g_assert_cmpint(figure(report, "do_nothing", "count"), ==, 20000);
    g_autoptr(TestRun) text = test_run_weft(ARGS("report", "--zones", recording->path));
    assert_contains(text->out, "unbalanced");
}

static void test_missing_functions(void)
{
    static const char *const cases[][2] = {
        {"place_ordre", "Near matches: shop::place_order"},
        {"add_tax", "is inlined wherever"},
        {"/dev/null:main", "not a binary"},
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "none.weft");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TestRun) run =
            test_run_weft(ARGS("record", "-o", path, "--probe", cases[i][0], "--", WAITS("calls")));
        g_assert_cmpint(run->status, ==, 1);
        g_assert_cmpstr(run->out, ==, "");
        assert_contains(run->err, cases[i][1]);
    }
}

static bool has_probes(GPid recorder)
{
    g_autofree char *listing = weft_proc_text("%s/uprobe_events", weft_tracefs_find(NULL));
    g_autofree char *group = g_strdup_printf("p:weft_record_%d_", recorder);
    return listing && strstr(listing, group);
}

static void test_no_probe_is_left(void)
{
    static const int signals[] = {SIGTERM, SIGKILL};
    g_autoptr(TestFolder) folder = test_folder_create();
    for (size_t i = 0; i < G_N_ELEMENTS(signals) && can_probe(); i++) {
        g_autoptr(LiveProcess) recorder =
            live_start(ARGS(WEFT_PROGRAM, "record", "-o", test_folder_path(folder, "out.weft"),
                            "--status-lines", "--probe", "draw", "--", WAITS("game"), "14"));
        const GPid pid = recorder->pid;
        live_await(recorder, "weft-status", 1);
        g_assert_true(has_probes(pid));
        kill(pid, signals[i]);
        test_run_destroy(live_finish(recorder));
        for (int tries = 0; has_probes(pid); tries++) {
            g_assert_cmpint(tries, <, 2000);
            g_usleep(10000);
        }
    }
}

/* A probe stays if the recorder's helper is killed too. No pid is as large as this one's. */
static void test_doctor_removes_a_probe(void)
{
    if (!can_probe())
        return;
    g_autofree char *instance = g_strdup_printf(WEFT_INSTANCE_PREFIX "99999999-%d", getpid());
    g_autofree char *group = weft_uprobes_group(instance);
    g_autoptr(TestFolder) folder = test_folder_create();
    const int binary = open(live_lend(folder, WAITS("game")), O_RDONLY | O_CLOEXEC);
    g_assert_true(weft_uprobes_add(group, "enter_0", binary, 0, ""));
    close(binary);
    /* The remedy is run without sudo, and for this test's probe alone. */
    const char *follow =
        "\"$0\" doctor | grep \"$1/enter_0\" | sed -E \"s/.*to mend://; s/sudo //; "
        "s|(weft_record_[^ ]+ )+|$1/enter_0 |\" | sh";
    g_autoptr(TestRun) run = test_run(ARGS("sh", "-c", follow, WEFT_PROGRAM, group));
    g_autofree char *listing = weft_proc_text("%s/uprobe_events", weft_tracefs_find(NULL));
    g_assert_true(weft_uprobes_remove(instance));
    g_assert_cmpstr(run->err, ==, "");
    g_assert_true(!listing || !strstr(listing, group));
}

static void test_flight_recorder(void)
{
    /* What is kept must hold the whole stall, even if other work makes it ten times as long. */
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder =
        live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path, "--stop-on-eof", "--last",
                        "2", "--slower-than", "render=120", "--", WAITS("game"), "100000"));
    /* The recording ends before the game does. A thread that exits with perf events can wait for
     * seconds behind other recorders in the kernel, and would push the rest out of the window. */
    live_await(recorder, "playing", 2);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);
    g_assert_cmpint(weft_range_length(recording->trace->range), >=, 2000 * LIVE_MILLISECOND);
    g_assert_cmpint(weft_range_length(recording->trace->range), <, 3800 * LIVE_MILLISECOND);
    g_assert_cmpuint(live_count_target_threads(recording->trace), ==, 3);
    const WeftThread *loader = live_thread(recording->trace, "loader");
    g_assert_true(
        live_stack_has(recording->trace, live_longest_wait(loader)->stack, ARGS("run_loader")));

    bool is_caught = false;
    for (int number = 1; !is_caught; number++) {
        g_autofree char *name = g_strdup_printf("live-%d.weft", number);
        g_autoptr(JsonObject) report =
            test_run_weft_json(ARGS("report", "--json", test_folder_path(recording->folder, name)));
        is_caught = find_stall(find_zones(report, "game"), "object", "asset_mutex");
        /* On a busy machine, the very first frame may have caused an earlier file. */
        g_assert_cmpint(figure(report, "game", "count"), >=, is_caught ? 2 : 1);
    }
}

static void test_flight_recorder_by_signal(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder =
        live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path, "--status-lines",
                        "--stop-on-eof", "--last", "1", "--", WAITS("game"), "100000"));
    live_await(recorder, "playing", 1);
    live_await(recorder, "weft-status", 1);
    kill(recorder->pid, SIGUSR1);
    live_await(recorder, "live-1.weft", 1);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);
    g_autoptr(JsonObject) report = test_run_weft_json(
        ARGS("report", "--json", test_folder_path(recording->folder, "live-1.weft")));
    g_assert_cmpint(figure(report, "update", "count"), >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/frames/stalls-by-probes", test_stalls_by_probes);
    live_add_test("/frames/stalls-by-marks", test_stalls_by_marks_in_a_scrubbed_copy);
    live_add_test("/frames/unprivileged-target", test_unprivileged_target);
    live_add_test("/frames/awkward-calls", test_awkward_calls);
    live_add_test("/frames/warnings", test_warnings);
    live_add_test("/frames/missing-functions", test_missing_functions);
    live_add_test("/frames/no-probe-is-left", test_no_probe_is_left);
    live_add_test("/frames/doctor-removes-a-probe", test_doctor_removes_a_probe);
    live_add_test("/frames/flight-recorder", test_flight_recorder);
    live_add_test("/frames/flight-recorder-by-signal", test_flight_recorder_by_signal);
    return g_test_run();
}
