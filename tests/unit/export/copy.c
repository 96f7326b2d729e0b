/* Copies in the formats that Weft reads back: crops, scrubbing, and trace.dat. */
#include "analysis/export/ftrace/tracepoint.h"
#include "analysis/export/scrub.h"
#include "format/page_builder.h"
#include "format/reader.h"
#include "format/writer.h"
#include "tests/unit/export/fixtures.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

#define SEEDS 20

static int compare_lines(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_rows(GPtrArray *lines, JsonNode *report, const char *table,
                     const char *const *members)
{
    JsonArray *rows = json_object_get_array_member(json_node_get_object(report), table);
    for (guint i = 0; i < json_array_get_length(rows); i++) {
        JsonObject *row = json_array_get_object_element(rows, i);
        if (json_object_get_int_member_with_default(row, "lifetime_ns", 1) == 0)
            continue;
        GString *line = g_string_new(table);
        for (const char *const *member = members; *member; member++) {
            g_autofree char *value = json_to_string(json_object_get_member(row, *member), FALSE);
            g_string_append_printf(line, " %s=%s", *member, value);
        }
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
}

/* What a report says of the threads, functions and locks, in an order that ignores their rows. */
static char *digest(const WeftScope *scope, bool has_names)
{
    g_autoptr(JsonNode) report =
        fixture_report_json(scope, (WeftReportOptions){.profile = WEFT_PROFILE_WALL});
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_rows(lines, report, "threads",
             ARGS("tid", "pid", "target", "running_ns", "runnable_ns", "unknown_ns", "blocked_by",
                  has_names ? "name" : NULL, "samples"));
    add_rows(lines, report, "functions",
             ARGS("name", "module", "self_ns", "total_ns", "total_samples", "total_estimated_ns"));
    add_rows(lines, report, "lines", ARGS("function", "line", "total_ns"));
    add_rows(lines, report, "waits", ARGS("reason", "object", "count", "time_ns", "function"));
    add_rows(lines, report, "locks", ARGS("name", "address", "kind"));
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        g_autofree char *path = g_strdup_printf("$.threads[%u].woken_by", scope->threads[i]);
        g_autoptr(JsonNode) matches = json_path_query(path, report, NULL);
        JsonArray *wakers = json_array_get_array_element(json_node_get_array(matches), 0);
        for (guint k = 0; k < json_array_get_length(wakers); k++) {
            JsonObject *waker = json_array_get_object_element(wakers, k);
            if (!has_names)
                json_object_remove_member(waker, "name");
            g_ptr_array_add(lines, json_to_string(json_array_get_element(wakers, k), FALSE));
        }
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

static void assert_copy_agrees(const WeftScope *scope, const char *format, bool scrub)
{
    g_autoptr(GBytes) bytes = fixture_export(format, (WeftExport){.scope = scope, .scrub = scrub});
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_autoptr(WeftScope) whole = weft_scope_create(copy);
    g_autofree char *expected = digest(scope, !scrub);
    g_autofree char *actual = digest(whole, !scrub);
    g_auto(GStrv) expected_lines = g_strsplit(expected, "\n", -1);
    g_auto(GStrv) actual_lines = g_strsplit(actual, "\n", -1);
    g_assert_cmpstrv(actual_lines, expected_lines);
    g_assert_cmpint(weft_range_length(copy->range), ==, weft_range_length(scope->range));
}

static void test_random_crops(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 2, 5, 300);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        const WeftTrack *track = &scenario_find(trace, 100)->track;
        /* Cuts fall on events, and between them. */
        if (seed % 4 != 0)
            scope->range = (WeftRange){weft_track_time(track, track->count / 4) + seed % 2,
                                       weft_track_time(track, track->count * 3 / 4) - seed % 3};
        assert_copy_agrees(scope, "weft", seed % 5 == 0);
    }
}

static void test_crops_of_events(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    static const int64_t cuts[] = {0, 450, 4005, 5000, 6000, 6500, 19500, 20000};
    for (size_t first = 0; first < G_N_ELEMENTS(cuts); first++) {
        for (size_t last = first + 1; last < G_N_ELEMENTS(cuts); last++) {
            scope->range = (WeftRange){trace->range.from + US(cuts[first]),
                                       trace->range.from + US(cuts[last])};
            assert_copy_agrees(scope, "weft", last % 2);
        }
    }
}

static void test_whole_copy_keeps_events(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    for (int generation = 0; generation < 2; generation++) {
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
        WeftTrace *copy = fixture_load(bytes);
        g_assert_cmpuint(copy->events->count, ==, trace->events->count);
        g_assert_true(memcmp(&copy->counters, &trace->counters, sizeof trace->counters) == 0);
        g_assert_cmpuint(copy->counters.lost_events, ==, 5);
        weft_trace_destroy(trace);
        trace = copy;
    }
}

static WeftTrace *load_start(GBytes *file, size_t size)
{
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(file, 0, size);
    WeftTrace *trace = fixture_load(start);
    assert_contains(trace->warnings->pdata[0], "cut short");
    return trace;
}

static void test_cut_copy_keeps_events(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) cut = load_start(bytes, g_bytes_get_size(bytes) - 1);
    g_assert_cmpuint(cut->events->count, ==, trace->events->count);
    g_assert_cmpuint(cut->counters.switches, ==, trace->counters.switches);
}

/* Two threads take turns at a lock, in zones inside frames, for long enough to fill some steps. */
static WeftTrace *create_long_run(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 10, 10, "app");
    scenario_thread(scenario, 11, 10, "worker");
    static const WeftMarkKind kinds[] = {WEFT_MARK_FRAME,   WEFT_MARK_BEGIN, WEFT_MARK_BEGIN,
                                         WEFT_MARK_COUNTER, WEFT_MARK_END,   WEFT_MARK_END};
    for (int32_t turn = 0; turn < 6000; turn++) {
        const int32_t tid = 10 + turn % 2;
        scenario_run(scenario, 0, tid);
        scenario_sample(scenario, tid, "main;work");
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            scenario_advance(scenario, 1);
            scenario_add(scenario, &(WeftRecord){WEFT_RECORD_MARK,
                                                 .mark = {AT(scenario_now(scenario)), tid, kinds[i],
                                                          "turn", .value = turn}});
        }
        if (turn > 0)
            scenario_wake(scenario, tid, 21 - tid, NULL);
        scenario_advance(scenario, 1);
        scenario_wait(scenario, tid, WEFT_REASON_MUTEX, 0x1000, "main");
    }
    return scenario_finish(scenario);
}

static void test_cut_copy_is_a_crop(void)
{
    g_autoptr(WeftTrace) trace = create_long_run();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) whole = fixture_load(bytes);
    g_assert_cmpuint(whole->counters.samples, ==, trace->counters.samples);
    g_assert_cmpuint(trace->zones.zones->len, >, 2 * trace->counters.samples);
    g_assert_cmpuint(whole->zones.zones->len, ==, trace->zones.zones->len);
    for (guint i = 0; i < trace->zones.zones->len; i++) {
        const WeftZone *want = &g_array_index(trace->zones.zones, WeftZone, i);
        const WeftZone *got = &g_array_index(whole->zones.zones, WeftZone, i);
        assert_same_bytes(&got->range, sizeof got->range, &want->range, sizeof want->range);
    }
    g_assert_cmpuint(g_array_index(whole->zones.counters, WeftCounter, 0).points->len, ==,
                     g_array_index(trace->zones.counters, WeftCounter, 0).points->len);

    g_autoptr(WeftTrace) cut = load_start(bytes, g_bytes_get_size(bytes) * 3 / 4);
    g_assert_cmpint(weft_range_length(cut->range), >, weft_range_length(trace->range) / 4);
    g_assert_cmpint(cut->range.to, <, trace->range.to);
    for (int32_t tid = 10; tid <= 11; tid++) {
        const WeftThread *thread = scenario_find(trace, tid), *twin = scenario_find(cut, tid);
        WeftShares want, got;
        weft_track_shares(&thread->track, cut->range, &want);
        weft_track_shares(&twin->track, cut->range, &got);
        assert_same_bytes(&got, sizeof got, &want, sizeof want);
        g_assert_cmpuint(weft_thread_samples(twin, cut->range).end, ==,
                         weft_thread_samples(thread, cut->range).end);
        const WeftWait *last = &twin->waits[twin->wait_count - 1];
        g_assert_true((last->waker_kind == WEFT_WAKER_NONE) ==
                      (last->interval + 1 == twin->track.count));
    }
}

static void test_idle_cpu(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = (WeftRange){trace->range.from + US(1000), trace->range.from + US(5000)};
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    WeftCpuShares shares;
    weft_cpu_track_shares(&copy->cpus[1].track, copy->is_target, copy->range, &shares);
    g_assert_cmpint(shares.idle, ==, US(4000));
}

static void test_trace_dat(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes = fixture_export("trace-dat", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_assert_true(memcmp(&copy->counters, &trace->counters, sizeof trace->counters) == 0);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares expected, actual;
        weft_track_shares(&trace->threads[i].track, trace->range, &expected);
        weft_track_shares(&scenario_find(copy, trace->threads[i].tid)->track, copy->range, &actual);
        g_assert_true(memcmp(&actual, &expected, sizeof expected) == 0);
    }

    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "trace.dat");
    g_assert_true(g_file_set_contents(path, g_bytes_get_data(bytes, NULL),
                                      (gssize)g_bytes_get_size(bytes), NULL));
    g_autoptr(TestRun) run = test_run(ARGS("trace-cmd", "report", "-N", "-i", path));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->out,
                    "prev_comm=app prev_pid=30 prev_prio=120 prev_state=T ==> next_comm=swapper/0");
    assert_contains(run->out, "5 EVENTS DROPPED");
    assert_contains(run->out, "secret-note");

    const char *converted = test_folder_path(folder, "converted.dat");
    g_autoptr(TestRun) conversion =
        test_run(ARGS("trace-cmd", "convert", "-i", path, "-o", converted));
    g_assert_cmpint(conversion->status, ==, 0);
    g_autoptr(TestRun) again = test_run(ARGS("trace-cmd", "report", "-N", "-i", converted));
    g_assert_cmpstr(again->out, ==, run->out);
}

static bool holds(GBytes *file, const char *text)
{
    gsize size;
    const void *data = g_bytes_get_data(file, &size);
    if (!weft_reader_recognise(data, size))
        return memmem(data, size, text, strlen(text));
    g_autoptr(WeftReader) reader = weft_reader_create(data, size, "the copy", NULL);
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    for (guint i = 0; i < reader->chunks->len; i++) {
        g_assert_true(weft_chunk_unpack(&g_array_index(reader->chunks, WeftChunk, i), chunk));
        if (memmem(chunk->data, chunk->len, text, strlen(text)))
            return true;
    }
    return false;
}

/* Each secret must be in a plain copy, or its absence from a scrubbed one would prove nothing. */
static void assert_scrubbed(const WeftTrace *trace, const char *format, const char *const *secrets,
                            const char *const *kept)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) plain = fixture_export(format, (WeftExport){.scope = scope});
    g_autoptr(GBytes) scrubbed =
        fixture_export(format, (WeftExport){.scope = scope, .scrub = true});
    for (; *secrets; secrets++)
        if (!holds(plain, *secrets))
            g_error("a plain copy lacks %s", *secrets);
    g_assert_false(holds(scrubbed, "secret"));
    for (; *kept; kept++)
        if (!holds(scrubbed, *kept))
            g_error("a scrubbed copy lacks %s", *kept);
}

static void test_scrub_events(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    assert_scrubbed(trace, "weft", ARGS("secret-shell", "secret-note"),
                    ARGS("app", "kworker/1:2", "nvme0q1"));
    assert_scrubbed(trace, "trace-dat", ARGS("secret-shell", "secret-note"),
                    ARGS("app", "kworker/1:2"));
}

static void write_page(uint32_t cpu, const void *page, size_t size, void *writer)
{
    static const char stale[] = "secret-padding";
    g_autofree char *dirty = g_memdup2(page, size);
    memcpy(dirty + size - sizeof stale, stale, sizeof stale);
    weft_writer_add_pages(writer, cpu, dirty, size);
}

/* The kernel leaves a task's earlier name behind the NUL of a shorter one, and reuses its pages. */
static void test_scrub_stale_bytes(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "stale.weft");
    const int fd = g_open(path, O_WRONLY | O_CREAT, 0600);
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, path);
    const WeftSchedEvent event = {
        .kind = WEFT_SCHED_SWITCH, .other_tid = 30, .other_name = {"app", 3}};
    g_autofree char *body = weft_tracepoint_format(weft_tracepoint_for(&event));
    g_autofree char *format = g_strconcat("name: sched_switch\nID: 0\n", body, NULL);
    weft_writer_add_record(writer,
                           &(WeftRecord){WEFT_RECORD_SESSION,
                                         .session = {1000, 1, .page_size = 4096, .long_size = 8}});
    weft_writer_add_record(
        writer, &(WeftRecord){WEFT_RECORD_EVENT_FORMAT, .event_format = {"sched", format}});

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    weft_tracepoint_encode(weft_tracepoint_for(&event), &event, (WeftName){0}, bytes);
    memcpy((char *)memmem(bytes->data, bytes->len, "app", 4) + 4, "secret-old",
           sizeof "secret-old");
    g_autoptr(WeftPageBuilder) builder = weft_page_builder_create(0, 4096, 8, write_page, writer);
    weft_page_builder_add(builder, 2000, bytes->data, bytes->len);
    weft_page_builder_flush(builder);
    weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_END, .end = {3000, 0, -1, -1}});
    g_assert_true(weft_writer_flush(writer, NULL));
    g_close(fd, NULL);

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GBytes) original = g_mapped_file_get_bytes(file);
    g_assert_true(holds(original, "secret-padding"));
    g_autoptr(WeftTrace) trace = fixture_load(original);
    assert_scrubbed(trace, "weft", ARGS("secret-old"), ARGS("app"));
}

static void test_scrub_records(void)
{
    Scenario *scenario = scenario_create(2);
    static const WeftInfoRecord infos[] = {{"host", "secret-host"},
                                           {"command", "app secret-argument"},
                                           {"directory", "/secret-cwd"},
                                           {"kernel", "6.1.0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(infos); i++)
        weft_machine_add(scenario_machine(scenario),
                         &(WeftRecord){WEFT_RECORD_INFO, .info = infos[i]});
    weft_machine_add(scenario_machine(scenario),
                     &(WeftRecord){WEFT_RECORD_QUOTA, .quota = {AT(0), "/secret-cgroup"}});
    weft_machine_add(
        scenario_machine(scenario),
        &(WeftRecord){WEFT_RECORD_WARNING, .warning = {"Cannot read /secret-home/app."}});
    scenario_thread(scenario, 10, 10, "app");
    scenario_thread(scenario, 20, 20, "secret-daemon");
    scenario_run(scenario, 0, 10);
    scenario_run(scenario, 1, 20);
    scenario_sample(scenario, 20, "/usr/bin/secret-program!secret_function");
    scenario_sample(scenario, 10,
                    "/secret-build/app!main@/secret-source/app.c:3;py::run:/secret-script/job.py;"
                    "lock@/secret-toolchain/include/c++/12/mutex:9");
    scenario_at(scenario, 100);
    scenario_sleep(scenario, 10, "main");
    scenario_at(scenario, 200);
    scenario_wake(scenario, 20, 10, "secret_waker");
    scenario_at(scenario, 300);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    assert_scrubbed(trace, "weft",
                    ARGS("secret-host", "secret-argument", "secret-cwd", "secret-cgroup",
                         "secret-home", "secret-daemon", "secret-program", "secret_function",
                         "secret-build", "secret-source", "secret-script", "secret-toolchain",
                         "secret_waker"),
                    ARGS("6.1.0", "app.c", "py::run:job.py", "/include/c++/mutex"));
}

static void test_scrub_names(void)
{
    static const char *const cases[][2] = {
        {"JS:*render secret/views/page.js:7:3", "JS:*render page.js:7:3"},
        {"py::run:secret/my jobs/job.py", "py::run:job.py"},
        {"turn (node_modules/@secret/mill/index.js:12)", "turn (index.js:12)"},
        {"secret/job.lua:12", "job.lua:12"},
        {"LazyCompile:~ ../secret/a.js:1", "LazyCompile:~ a.js:1"},
        {"py::run:secret/bin/tool", "py::run:tool"},
        {"py::run:secret plans/job.py", "py::run:job.py"},
        {"JS:*main secret/bin/tool:3:1", "JS:*main tool:3:1"},
        {"secret/Rakefile:12", "Rakefile:12"},
        {"JS:*get /secret/a.js:1:2", "JS:*get a.js:1:2"},
        {"RegExp:a/b", "RegExp:a/b"},
        {"crypto/sha256.block", "crypto/sha256.block"},
        {"Matrix::operator/", "Matrix::operator/"},
        {"Ljava/lang/String;::hashCode", "Ljava/lang/String;::hashCode"},
    };
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    const WeftExport request = {.scope = scope, .scrub = true};
    g_auto(WeftScrub) scrub;
    weft_scrub_init(&scrub, &request);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(weft_scrub_text(&scrub, cases[i][0]), ==, cases[i][1]);
}

static void test_scrub_parent_program(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 10, 10, "launcher");
    scenario_run(scenario, 0, 10);
    scenario_fork(scenario, 10, 20, 20, "app");
    scenario_at(scenario, 10);
    scenario_run(scenario, 0, 20);
    scenario_sample(scenario, 20, "secret-launcher!secret_spawn");
    scenario_at(scenario, 20);
    scenario_wake(scenario, 20, 10, "secret-launcher!secret_waker");
    scenario_sleep(scenario, 20, "secret-launcher!secret_wait");
    scenario_at(scenario, 30);
    scenario_run(scenario, 0, 20);
    scenario_feed(scenario, (WeftSchedEvent){.kind = WEFT_SCHED_EXEC, .tid = 20, .other_tid = 20});
    scenario_at(scenario, 40);
    scenario_sample(scenario, 20, "main;own_work");
    scenario_at(scenario, 50);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_assert_true(weft_scope_choose_process(scope, "20", NULL));
    g_autoptr(GBytes) bytes =
        fixture_export("weft", (WeftExport){.scope = scope, .is_narrowed = true, .scrub = true});
    g_assert_false(holds(bytes, "secret"));
    g_assert_true(holds(bytes, "own_work"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/copy/random-crops", test_random_crops);
    g_test_add_func("/copy/crops-of-events", test_crops_of_events);
    g_test_add_func("/copy/whole-copy-keeps-events", test_whole_copy_keeps_events);
    g_test_add_func("/copy/cut-keeps-events", test_cut_copy_keeps_events);
    g_test_add_func("/copy/cut-is-a-crop", test_cut_copy_is_a_crop);
    g_test_add_func("/copy/idle-cpu", test_idle_cpu);
    g_test_add_func("/copy/trace-dat", test_trace_dat);
    g_test_add_func("/copy/scrub-events", test_scrub_events);
    g_test_add_func("/copy/scrub-stale-bytes", test_scrub_stale_bytes);
    g_test_add_func("/copy/scrub-records", test_scrub_records);
    g_test_add_func("/copy/scrub-names", test_scrub_names);
    g_test_add_func("/copy/scrub-parent-program", test_scrub_parent_program);
    return g_test_run();
}
