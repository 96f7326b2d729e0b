/* The shared library, through its public header, against what the command prints. */
#include "include/weft-analysis.h"
#include "tests/support/run.h"

#define DEMO WEFT_SOURCE_DIR "/traces/demo"
#define ONE_THREAD (DEMO "/threads-1-run-1.weft")
#define FOUR_THREADS (DEMO "/threads-4-run-1.weft")
#define GAME (WEFT_SOURCE_DIR "/tests/unit/versions/version-1.weft")
#define REAL_TIME (WEFT_SOURCE_DIR "/tests/unit/versions/version-2-preempt-rt.weft")

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftTrace, libweft_trace_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftCursor, libweft_cursor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftScope, libweft_scope_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftComparison, libweft_comparison_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftChanges, libweft_changes_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibweftWhatIf, libweft_what_if_destroy)

#define assert_number(row, name, value) g_assert_cmpint((int64_t)(value), ==, number(row, name))
#define assert_text(row, name, value)                                                              \
    g_assert_cmpstr(value, ==, json_object_get_string_member(row, name))

static int64_t number(JsonObject *row, const char *name)
{
    return json_object_get_null_member(row, name) ? -1 : json_object_get_int_member(row, name);
}

/* NULL past the last, as in the library. */
static JsonObject *row_of(JsonObject *object, const char *name, size_t index)
{
    JsonArray *rows = json_object_get_array_member(object, name);
    return index < json_array_get_length(rows) ? json_array_get_object_element(rows, (guint)index)
                                               : NULL;
}

static void check_stack(JsonObject *row, const char *name, const LibweftFrame *frame)
{
    JsonArray *names = json_object_get_array_member(row, name);
    for (guint i = 0; names && i < json_array_get_length(names); i++, frame = frame->caller)
        g_assert_cmpstr(frame->function, ==, json_array_get_string_element(names, i));
    g_assert_null(frame);
}

static void check_finding(JsonObject *row, const LibweftFinding *finding)
{
    assert_text(row, "cause", finding->cause);
    assert_text(row, "function", finding->function);
    assert_text(row, "object", finding->object);
    assert_text(row, "summary", finding->summary);
    assert_text(row, "advice", finding->advice);
    assert_number(row, "cost_ns", finding->cost_ns);
    assert_number(row, "predicted_wall_ns", finding->predicted_wall_ns);
    assert_number(row, "predicted_low_ns", finding->predicted_low_ns);
    assert_number(row, "predicted_high_ns", finding->predicted_high_ns);
    assert_number(row, "saving_ns", finding->saving_ns);
    assert_number(row, "from_ns", finding->from_ns);
    assert_number(row, "to_ns", finding->to_ns);
    check_stack(row, "stack", finding->stack);
    JsonArray *tids = json_object_get_array_member(row, "tids");
    for (guint i = 0; i < json_array_get_length(tids); i++)
        g_assert_cmpint(libweft_thread_tid(finding->threads[i]), ==,
                        json_array_get_int_element(tids, i));
    g_assert_null(finding->threads[json_array_get_length(tids)]);
}

static int64_t state_time(const LibweftThread *thread, LibweftState state)
{
    return libweft_thread_state_ns(thread, state, 0, LIBWEFT_END);
}

static void check_thread(JsonObject *row, const LibweftThread *thread)
{
    assert_number(row, "tid", libweft_thread_tid(thread));
    assert_number(row, "pid", libweft_thread_pid(thread));
    assert_text(row, "name", libweft_thread_name(thread));
    g_assert_true(libweft_thread_is_target(thread) ==
                  json_object_get_boolean_member(row, "target"));
    assert_number(row, "start_ns", libweft_thread_start_ns(thread));
    assert_number(row, "lifetime_ns",
                  libweft_thread_end_ns(thread) - libweft_thread_start_ns(thread));
    assert_number(row, "running_ns", state_time(thread, LIBWEFT_STATE_RUNNING));
    assert_number(row, "runnable_ns", state_time(thread, LIBWEFT_STATE_RUNNABLE));
    assert_number(row, "blocked_ns", state_time(thread, LIBWEFT_STATE_BLOCKED));
    assert_number(row, "unknown_ns", state_time(thread, LIBWEFT_STATE_UNKNOWN));

    JsonObject *reasons = json_object_get_object_member(row, "blocked_by");
    int64_t blocked = 0;
    for (size_t i = 0; libweft_reason(i); i++) {
        const int64_t time = libweft_thread_blocked_ns(thread, libweft_reason(i), 0, LIBWEFT_END);
        g_assert_cmpint(time, ==,
                        json_object_get_int_member_with_default(reasons, libweft_reason(i), 0));
        blocked += time;
    }
    assert_number(row, "blocked_ns", blocked);
    g_assert_cmpint(libweft_thread_blocked_ns(thread, "boredom", 0, LIBWEFT_END), ==, -1);
}

static void test_trace(void)
{
    g_autoptr(JsonObject) report = test_run_weft_json(ARGS("report", "--json", GAME));
    g_autoptr(LibweftTrace) trace = libweft_trace_open(GAME, NULL, NULL);
    const LibweftSummary *summary = libweft_trace_summary(trace);
    JsonObject *row = json_object_get_object_member(report, "trace");
    assert_text(row, "format", summary->format);
    assert_number(row, "duration_ns", summary->duration_ns);
    assert_number(row, "switches", summary->switches);
    assert_number(row, "wakeups", summary->wakeups);
    assert_number(row, "samples", summary->samples);
    assert_number(row, "lost_events", summary->lost_events);
    assert_number(row, "cpus", summary->cpus);
    size_t i = 0;
    for (; (row = row_of(report, "threads", i)); i++)
        check_thread(row, libweft_trace_thread(trace, i));
    g_assert_null(libweft_trace_thread(trace, i));
    g_assert_cmpstr(libweft_version(), ==, WEFT_VERSION);
}

static void check_intervals(const LibweftThread *thread, int64_t from, int64_t to)
{
    int64_t totals[LIBWEFT_STATE_UNKNOWN + 1] = {0};
    int64_t reached = MAX(from, libweft_thread_start_ns(thread));
    g_autoptr(LibweftCursor) cursor = libweft_cursor_create(thread, from, to);
    for (const LibweftInterval *interval; (interval = libweft_cursor_next(cursor));) {
        g_assert_cmpint(interval->from_ns, ==, reached);
        g_assert_cmpint(interval->to_ns, <=, to);
        g_assert_true((interval->state == LIBWEFT_STATE_RUNNING) == (interval->cpu >= 0));
        g_assert_true((interval->state == LIBWEFT_STATE_BLOCKED) == (interval->reason != NULL));
        totals[interval->state] += interval->to_ns - interval->from_ns;
        reached = interval->to_ns;
    }
    g_assert_null(libweft_cursor_next(cursor));
    for (LibweftState state = 0; state <= LIBWEFT_STATE_UNKNOWN; state++)
        g_assert_cmpint(totals[state], ==, libweft_thread_state_ns(thread, state, from, to));
}

static void test_intervals(void)
{
    static const int64_t instants[] = {INT64_MIN, -1, 0, 123456789, 1500000000, LIBWEFT_END};
    g_autoptr(LibweftTrace) trace = libweft_trace_open(GAME, NULL, NULL);
    for (size_t i = 0; libweft_trace_thread(trace, i); i++) {
        for (size_t from = 0; from < G_N_ELEMENTS(instants); from++)
            for (size_t to = 0; to < G_N_ELEMENTS(instants); to++)
                check_intervals(libweft_trace_thread(trace, i), instants[from], instants[to]);
    }
}

/* At 1.6 s, the game waits in draw() for the mutex that its loader holds. */
static void test_wait(void)
{
    g_autoptr(LibweftTrace) trace = libweft_trace_open(GAME, NULL, NULL);
    g_autoptr(LibweftCursor) cursor =
        libweft_cursor_create(libweft_trace_thread(trace, 0), 1600000000, LIBWEFT_END);
    const LibweftInterval *wait = libweft_cursor_next(cursor);
    g_assert_cmpstr(wait->reason, ==, "mutex");
    g_assert_cmpstr(wait->lock, ==, "asset_mutex");
    g_assert_cmpstr(wait->object, ==, "asset_mutex");
    g_assert_null(wait->descriptor);
    g_assert_cmpstr(wait->waker->kind, ==, "thread");
    g_assert_cmpstr(libweft_thread_name(wait->waker->thread), ==, "loader");
    const LibweftFrame *frame = wait->stack;
    while (frame->is_runtime)
        frame = frame->caller;
    g_assert_cmpstr(frame->function, ==, "draw");
    g_assert_cmpstr(frame->module, ==, "game");
    g_assert_cmpstr(frame->file, ==, "tests/workloads/waits/game.c");
    g_assert_cmpint(frame->line, ==, 77);
}

static void test_object(void)
{
    g_autoptr(LibweftTrace) trace = libweft_trace_open(GAME, NULL, NULL);
    size_t count = 0;
    for (size_t i = 0; libweft_trace_thread(trace, i); i++) {
        g_autoptr(LibweftCursor) cursor =
            libweft_cursor_create(libweft_trace_thread(trace, i), 0, LIBWEFT_END);
        for (const LibweftInterval *interval; (interval = libweft_cursor_next(cursor));) {
            if (!interval->descriptor)
                continue;
            g_assert_cmpstr(interval->descriptor, ==, "pipe with game (pid 5732)");
            g_assert_cmpstr(interval->object, ==, interval->descriptor);
            count++;
        }
    }
    g_assert_cmpuint(count, >, 0);
}

static void check_priority(JsonObject *row, const char *policy, int32_t priority)
{
    assert_text(row, "policy", policy);
    g_assert_cmpint(priority, ==, policy ? number(row, "priority") : 0);
}

/* Returns how often the thread was boosted. The JSON lists no changes for one that had none. */
static size_t check_priorities(JsonObject *row, const LibweftThread *thread)
{
    check_priority(row, libweft_thread_policy(thread, 0, LIBWEFT_END),
                   libweft_thread_priority(thread, 0, LIBWEFT_END));
    size_t boosts = 0;
    int64_t reached = libweft_thread_start_ns(thread);
    size_t i = 0;
    for (const LibweftPriority *span; (span = libweft_thread_priority_span(thread, i)); i++) {
        JsonObject *change = row_of(row, "priority_changes", i);
        g_assert_cmpint(span->from_ns, ==, reached);
        reached = span->to_ns;
        check_priority(change ? change : row, span->policy, span->priority);
        if (change)
            assert_number(change, "from_ns", span->from_ns);
        else
            g_assert_true(span->is_policy_assumed ==
                          json_object_get_boolean_member(row, "policy_assumed"));
        if (span->boosted_policy)
            check_priority(json_object_get_object_member(change, "boosted_to"),
                           span->boosted_policy, span->boosted_priority);
        boosts += span->boosted_policy != NULL;
    }
    g_assert_null(row_of(row, "priority_changes", i));
    g_assert_true(i == 0 || reached == libweft_thread_end_ns(thread));
    return boosts;
}

static void test_priorities(void)
{
    g_autoptr(JsonObject) report = test_run_weft_json(ARGS("report", "--json", REAL_TIME));
    g_autoptr(LibweftTrace) trace = libweft_trace_open(REAL_TIME, NULL, NULL);
    size_t boosts = 0;
    for (size_t i = 0; libweft_trace_thread(trace, i); i++)
        boosts += check_priorities(row_of(report, "threads", i), libweft_trace_thread(trace, i));
    g_assert_cmpuint(boosts, ==, 2);
}

static void check_functions(JsonObject *report, const LibweftScope *scope, LibweftProfile profile)
{
    size_t i = 0;
    for (JsonObject *row; (row = row_of(report, "functions", i)); i++) {
        const LibweftFunction *function = libweft_scope_function(scope, profile, i);
        assert_text(row, "name", function->name);
        assert_text(row, "module", function->module);
        assert_number(row, "self_samples", function->self_samples);
        assert_number(row, "total_samples", function->total_samples);
        assert_number(row, "self_ns", function->self_ns);
        assert_number(row, "total_ns", function->total_ns);
    }
    g_assert_cmpuint(i, >, 0);
    g_assert_null(libweft_scope_function(scope, profile, i));
}

static void check_wakeups(JsonObject *thread_row, const LibweftScope *scope)
{
    size_t found = 0;
    const LibweftWakeups *wakeups;
    for (size_t i = 0; (wakeups = libweft_scope_wakeups(scope, i)); i++) {
        if (libweft_thread_tid(wakeups->thread) != number(thread_row, "tid"))
            continue;
        JsonObject *row = row_of(thread_row, "woken_by", found++);
        assert_text(row, "kind", wakeups->waker->kind);
        assert_text(row, "name", wakeups->waker->name);
        assert_number(row, "count", wakeups->count);
        assert_number(row, "wait_ns", wakeups->wait_ns);
    }
    g_assert_null(row_of(thread_row, "woken_by", found));
}

static void test_results(void)
{
    g_autoptr(JsonObject) report = test_run_weft_json(ARGS("report", "--json", FOUR_THREADS));
    g_autoptr(LibweftTrace) trace = libweft_trace_open(FOUR_THREADS, NULL, NULL);
    g_autoptr(LibweftScope) scope = libweft_scope_create(trace, 0, LIBWEFT_END, NULL, NULL, NULL);
    check_finding(row_of(report, "findings", 0), libweft_scope_finding(scope, 0));
    check_functions(report, scope, LIBWEFT_PROFILE_CPU);
    g_autoptr(JsonObject) waiting =
        test_run_weft_json(ARGS("report", "--json", "--profile", "waiting", FOUR_THREADS));
    check_functions(waiting, scope, LIBWEFT_PROFILE_WAITING);
    g_assert_null(libweft_scope_function(scope, LIBWEFT_PROFILE_WALL + 1, 0));

    const LibweftLock *lock = libweft_scope_lock(scope, 0);
    JsonObject *row = row_of(report, "locks", 0);
    g_assert_cmpstr(lock->label, ==, "cache_mutex");
    assert_text(row, "name", lock->name);
    assert_text(row, "kind", lock->kind);
    assert_number(row, "waits", lock->waits);
    assert_number(row, "wait_ns", lock->wait_ns);
    assert_number(row, "worst_ns", lock->worst_ns);
    check_stack(row, "waiter_stack", lock->waiter_stack);
    check_stack(row, "holder_stack", lock->holder_stack);
    for (size_t i = 0; (row = row_of(report, "threads", i)); i++) {
        if (json_object_get_boolean_member(row, "target"))
            check_wakeups(row, scope);
    }
}

static void *ask_for_json(void *scope)
{
    g_assert_nonnull(libweft_scope_lock(scope, 0));
    return (void *)libweft_scope_json(scope);
}

static void test_narrow_scope_from_two_threads(void)
{
    g_autoptr(TestRun) run =
        test_run_weft(ARGS("report", "--json", "--from", "0.1", "--to", "0.2", "--process", "demo",
                           "--thread", "worker-1", FOUR_THREADS));
    g_autoptr(LibweftTrace) trace = libweft_trace_open(FOUR_THREADS, NULL, NULL);
    g_autoptr(LibweftScope) scope =
        libweft_scope_create(trace, 100000000, 200000000, "demo", "worker-1", NULL);
    g_assert_cmpstr(libweft_thread_name(libweft_scope_thread(scope, 0)), ==, "worker-1");
    g_assert_null(libweft_scope_thread(scope, 1));
    GThread *other = g_thread_new("other", ask_for_json, scope);
    const char *json = ask_for_json(scope);
    g_assert_true(g_thread_join(other) == json);
    g_assert_cmpstr(json, ==, run->out);
}

static void test_comparison(void)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS("compare", "--json", (DEMO)));
    g_autoptr(LibweftComparison) comparison = libweft_comparison_open_folder(DEMO, NULL, NULL);
    g_assert_cmpstr(libweft_comparison_json(comparison), ==, run->out);
    g_autoptr(JsonNode) root = json_from_string(run->out, NULL);
    JsonObject *report = json_node_get_object(root);
    assert_text(report, "verdict", libweft_comparison_verdict(comparison));
    check_finding(row_of(report, "findings", 0), libweft_comparison_finding(comparison, 0));
    JsonArray *warnings = json_object_get_array_member(report, "warnings");
    g_assert_null(libweft_comparison_warning(comparison, json_array_get_length(warnings)));

    const LibweftRun *last = libweft_comparison_run(comparison, 2);
    g_assert_null(libweft_comparison_run(comparison, 3));
    assert_number(row_of(report, "runs", 2), "threads", last->threads);
    assert_number(row_of(report, "runs", 2), "wall_ns", last->wall_ns);
    assert_number(row_of(report, "runs", 2), "cpu_ns", last->cpu_ns);
    g_assert_cmpstr(last->path, ==, FOUR_THREADS);
    g_assert_cmpstr(libweft_trace_summary(last->trace)->format, ==, "weft");

    int64_t lost = 0;
    const LibweftLoss *loss;
    for (size_t i = 0; (loss = libweft_comparison_loss(comparison, i)); i++) {
        assert_number(json_object_get_object_member(report, "account"), loss->cause, loss->time_ns);
        lost += loss->time_ns;
    }
    assert_number(report, "lost_ns", lost);

    g_autoptr(LibweftComparison) unlike = libweft_comparison_open(ONE_THREAD, GAME, NULL, NULL);
    g_assert_null(libweft_comparison_loss(unlike, 0));
}

static void test_own_code(void)
{
    const char *const *own = ARGS("libsqlite3");
    const char *one =
        WEFT_SOURCE_DIR "/tests/unit/runtimes/recordings/libraries-sqlite_serial-1.weft";
    const char *two =
        WEFT_SOURCE_DIR "/tests/unit/runtimes/recordings/libraries-sqlite_serial-2.weft";
    g_autoptr(LibweftComparison) plain = libweft_comparison_open(one, two, NULL, NULL);
    g_assert_cmpstr(libweft_comparison_finding(plain, 0)->function, ==, "check_history");
    g_autoptr(LibweftComparison) claimed = libweft_comparison_open_own(one, two, NULL, own, NULL);
    g_assert_true(g_str_has_prefix(libweft_comparison_finding(claimed, 0)->function, "sqlite3"));

    g_autoptr(TestRun) run = test_run_weft(ARGS("report", "--json", "--own", own[0], two));
    g_autoptr(LibweftTrace) trace = libweft_trace_open_own(two, NULL, own, NULL);
    g_autoptr(LibweftScope) scope = libweft_scope_create(trace, 0, LIBWEFT_END, NULL, NULL, NULL);
    g_assert_cmpstr(libweft_scope_json(scope), ==, run->out);
}

static void test_cut_file(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "cut.weft");
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(GAME, &bytes, &size, NULL));
    g_assert_true(g_file_set_contents(path, bytes, (gssize)size - 10, NULL));
    g_autoptr(LibweftTrace) trace = libweft_trace_open(path, NULL, NULL);
    g_assert_nonnull(libweft_trace_warning(trace, 0));
    g_assert_null(libweft_trace_warning(trace, SIZE_MAX));
}

static void check_error(LibweftError **error, LibweftErrorCode code, const char *part)
{
    g_assert_cmpint(libweft_error_code(*error), ==, code);
    assert_contains(libweft_error_message(*error), part);
    g_clear_pointer(error, libweft_error_destroy);
}

static void test_what_if(void)
{
    g_autoptr(LibweftTrace) trace = libweft_trace_open(FOUR_THREADS, NULL, NULL);
    g_autoptr(LibweftScope) scope = libweft_scope_create(trace, 0, LIBWEFT_END, NULL, NULL, NULL);
    g_autoptr(LibweftChanges) changes = libweft_changes_create();
    libweft_changes_faster(changes, "sign_reply", 3);
    libweft_changes_without_lock(changes, "cache_mutex");
    libweft_changes_cpus(changes, 4);
    libweft_changes_quiet_machine(changes);
    g_autoptr(LibweftWhatIf) what_if = libweft_what_if_create(scope, changes, NULL);
    g_autoptr(JsonObject) json = test_run_weft_json(
        ARGS("what-if", "--json", "--faster=sign_reply=3", "--without-lock=cache_mutex", "--cpus=4",
             "--quiet-machine", FOUR_THREADS));

    const LibweftPrediction *prediction = libweft_what_if_prediction(what_if);
    assert_number(json, "wall_ns", prediction->wall_ns);
    assert_number(json, "replayed_wall_ns", prediction->replayed_wall_ns);
    assert_number(json, "predicted_wall_ns", prediction->predicted_wall_ns);
    assert_text(json, "summary", prediction->summary);
    assert_text(json_object_get_object_member(json, "limit"), "cause", prediction->limit->cause);
    g_assert_true(prediction->is_best_case);
    size_t count = 0;
    for (JsonObject *row; (row = row_of(json, "functions", count)); count++) {
        assert_text(row, "function", libweft_what_if_opportunity(what_if, count)->function);
        assert_number(row, "saving_ns", libweft_what_if_opportunity(what_if, count)->saving_ns);
    }
    g_assert_cmpuint(count, >, 1);
    g_assert_null(libweft_what_if_opportunity(what_if, count));
    assert_contains(libweft_what_if_warning(what_if, 0), "best case");
    assert_contains(libweft_what_if_json(what_if), prediction->summary);

    LibweftError *error = NULL;
    libweft_changes_without_lock(changes, "absent");
    g_assert_null(libweft_what_if_create(scope, changes, &error));
    check_error(&error, LIBWEFT_ERROR_NO_MATCH, "absent");
}

static void test_errors(void)
{
    LibweftError *error = NULL;
    g_assert_null(libweft_trace_open("missing.weft", NULL, NULL));
    g_assert_null(libweft_trace_open("missing.weft", NULL, &error));
    check_error(&error, LIBWEFT_ERROR_UNREADABLE, "missing.weft");
    g_assert_null(libweft_trace_open(GAME, ARGS("missing.debug"), &error));
    check_error(&error, LIBWEFT_ERROR_UNREADABLE, "missing.debug");
    g_assert_null(libweft_comparison_open(GAME, WEFT_SOURCE_DIR "/dev", NULL, &error));
    check_error(&error, LIBWEFT_ERROR_NOT_A_TRACE, "dev");
    g_assert_null(libweft_comparison_open_folder(WEFT_SOURCE_DIR, NULL, &error));
    check_error(&error, LIBWEFT_ERROR_NOT_A_TRACE, "weft scale");

    g_autoptr(LibweftTrace) trace = libweft_trace_open(GAME, NULL, NULL);
    g_assert_null(libweft_scope_create(trace, 2, 1, NULL, NULL, &error));
    check_error(&error, LIBWEFT_ERROR_NO_MATCH, "range");
    g_assert_null(libweft_scope_create(trace, 0, LIBWEFT_END, "absent", NULL, &error));
    check_error(&error, LIBWEFT_ERROR_NO_MATCH, "absent");
    g_assert_null(libweft_scope_create(trace, 0, LIBWEFT_END, NULL, "absent", &error));
    check_error(&error, LIBWEFT_ERROR_NO_MATCH, "absent");

    libweft_error_destroy(NULL);
    libweft_trace_close(NULL);
    libweft_cursor_destroy(NULL);
    libweft_scope_destroy(NULL);
    libweft_comparison_close(NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/library/trace", test_trace);
    g_test_add_func("/library/intervals", test_intervals);
    g_test_add_func("/library/wait", test_wait);
    g_test_add_func("/library/object", test_object);
    g_test_add_func("/library/priorities", test_priorities);
    g_test_add_func("/library/results", test_results);
    g_test_add_func("/library/narrow-scope-from-two-threads", test_narrow_scope_from_two_threads);
    g_test_add_func("/library/comparison", test_comparison);
    g_test_add_func("/library/own-code", test_own_code);
    g_test_add_func("/library/what-if", test_what_if);
    g_test_add_func("/library/cut-file", test_cut_file);
    g_test_add_func("/library/errors", test_errors);
    return g_test_run();
}
