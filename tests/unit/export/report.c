/* What must hold of any report. tests/golden has the exact text. */
#include "analysis/model/text.h"
#include "tests/unit/export/fixtures.h"

#include <string.h>

/* The most lines that the overview may take, besides its findings and notes. */
#define SCREEN_LINES 40

static void assert_fits(const WeftScope *scope, WeftReportOptions options, int width,
                        bool has_unicode)
{
    g_auto(WeftTerminal) terminal = {g_string_new(NULL), width, .has_unicode = has_unicode};
    g_assert_true(weft_report_write_text(scope, &options, &terminal, NULL));
    g_assert_true(has_unicode ? g_utf8_validate(terminal.text->str, -1, NULL)
                              : g_str_is_ascii(terminal.text->str));
    g_auto(GStrv) lines = g_strsplit(terminal.text->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *clean = weft_text_clean(*line, -1);
        g_assert_cmpstr(clean, ==, *line);
        if (weft_terminal_measure(&terminal, *line) > width)
            g_error("wider than %d columns: %s", width, *line);
    }
}

static void test_fits(void)
{
    static const int widths[] = {40, 57, 80, 200};
    g_autoptr(WeftTrace) hostile = fixture_hostile();
    g_autoptr(WeftTrace) random = scenario_random(5, 4, 30, 1500);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(widths); i++) {
        g_autoptr(WeftScope) scope = weft_scope_create(i % 2 ? hostile : random);
        const WeftReportOptions all = {.parts = FIXTURE_ALL_PARTS | WEFT_PART_FUNCTION |
                                                WEFT_PART_INSTANT,
                                       .profile = WEFT_PROFILE_WALL,
                                       .function = "main",
                                       .instant = 0.02};
        for (int has_unicode = 0; has_unicode < 2; has_unicode++) {
            assert_fits(scope, (WeftReportOptions){0}, widths[i / 2], has_unicode);
            assert_fits(scope, all, widths[i / 2], has_unicode);
        }
    }
}

static void test_colour_only_adds_escapes(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    const WeftReportOptions options = {.parts = FIXTURE_ALL_PARTS};
    g_auto(WeftTerminal) terminal = {g_string_new(NULL), 80, .has_color = true};
    g_assert_true(weft_report_write_text(scope, &options, &terminal, NULL));
    assert_contains(terminal.text->str, "\033[31mL");
    g_autoptr(GRegex) escape = g_regex_new("\033\\[\\d+m", 0, 0, NULL);
    g_autofree char *stripped =
        g_regex_replace_literal(escape, terminal.text->str, -1, 0, "", 0, NULL);
    g_autofree char *plain = fixture_report(scope, options);
    g_assert_cmpstr(stripped, ==, plain);
}

/* A backend waits in one function both for its client and for a row. */
static void test_waits_by_caller(void)
{
    static const char *const stacks[] = {"main;read_command;wait_for_latch;libc.so.6!epoll_wait",
                                         "main;update_row;wait_for_latch;libc.so.6!epoll_wait"};
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "backend");
    for (int i = 0; i < 3; i++) {
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 100);
        scenario_sleep(scenario, 1, stacks[i % 2]);
        scenario_advance(scenario, 1000);
        scenario_interrupt(scenario, 0, NULL, 1);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) root =
        fixture_report_json(scope, (WeftReportOptions){.parts = WEFT_PART_WAITS});
    assert_query(root, "$.waits[0].callers", "\"read_command\"");
    assert_query(root, "$.waits[0].count", "2");
    assert_query(root, "$.waits[1].callers", "\"update_row\"");
    assert_query(root, "$.waits[1].count", "1");
}

/* 1,000 workers of one process, then 300 short processes with 30 names. */
static void test_many_threads(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "make");
    scenario_run(scenario, 0, 1);
    for (int32_t tid = 2; tid < 1302; tid++) {
        const bool is_worker = tid < 1002;
        g_autofree char *name = is_worker ? g_strdup_printf("worker-%d", tid)
                                          : g_strdup_printf("tool-%c", 'A' + tid % 30);
        scenario_fork(scenario, 1, tid, is_worker ? 1 : tid, name);
        scenario_run(scenario, 1, tid);
        scenario_advance(scenario, 100);
        scenario_exit(scenario, tid);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){0});
    assert_contains(text, "1,301 threads in 301 processes");
    assert_contains(text, "worker-* (1,000)");
    assert_contains(text, "others (230)");
    g_auto(GStrv) lines = g_strsplit(strstr(text, "\nThreads ("), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), <=, SCREEN_LINES);

    g_autofree char *all = fixture_report(scope, (WeftReportOptions){.parts = WEFT_PART_THREADS});
    assert_contains(all, "worker-1001 ");
}

static void test_json(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) root = fixture_report_json(
        scope, (WeftReportOptions){.parts = WEFT_PART_INSTANT, .instant = 0.09});
    static const char *const expected[][2] = {
        {"$.schema", "1"},
        {"$.trace.cpus", "2"},
        {"$.trace.duration_ns", "100000000"},
        {"$.trace.samples", "74"},
        {"$.command.user_ns", "null"},
        {"$.threads[1].name", "\"backup\""},
        {"$.threads[1].target", "false"},
        {"$.threads[1].woken_by[0].kind", "\"timer\""},
        {"$.threads[1].woken_by[0].tid", "null"},
        {"$.threads[2].lifetime_ns", "87000000"},
        {"$.threads[2].blocked_by", "{\"mutex\":27600000,\"disk\":14000000}"},
        {"$.threads[2].woken_by[0].tid", "12"},
        {"$.threads[2].woken_by[0].count", "4"},
        {"$.threads[2].latency.worst_ns", "8000000"},
        {"$.threads[0].migrations", "1"},
        {"$.functions[0].name", "\"parse_entry\""},
        {"$.functions[0].module", "\"app\""},
        {"$.functions[0].self_samples", "56"},
        {"$.profile.cut_samples", "2"},
        {"$.locks[0].name", "\"cache_mutex\""},
        {"$.locks[0].address", "\"0x4040\""},
        {"$.locks[0].waits", "8"},
        {"$.locks[0].wait_ns", "56000000"},
        {"$.locks[0].waiter_stack",
         "[\"pthread_mutex_lock\",\"lookup\",\"work\",\"start_thread\"]"},
        {"$.locks[0].holder_stack[1]", "\"lookup\""},
        {"$.critical_path.total_ns", "100000000"},
        {"$.at.threads[0].chain[0].waker.name", "\"worker-1\""},
        {"$.threads[2].woken_by[1].name", "\"nvme0q1\""},
        {"$.at.threads[1].behind_tid", "50"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_query(root, expected[i][0], expected[i][1]);
}

/* Nothing that a trace lacks may be reported as a zero or an all-clear. */
static void test_samples_only(void)
{
    g_autoptr(WeftMachine) machine = weft_machine_create();
    weft_machine_add(machine,
                     &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = {1000, WEFT_NO_CPU, 5, 5}});
    g_autoptr(WeftTrace) trace = weft_machine_finish(machine, "test", NULL);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){.parts = FIXTURE_ALL_PARTS});
    assert_contains(text, "Waits: unknown, since this trace has no scheduler events");
    assert_contains(text, "Locks: unknown");
    g_assert_null(strstr(text, "No findings"));
    g_autoptr(JsonNode) root = fixture_report_json(scope, (WeftReportOptions){0});
    assert_query(root, "$.threads[0].migrations", "null");
    assert_query(root, "$.functions[0].self_ns", "null");
    assert_query(root, "$.critical_path", "null");
}

/* As a recording made without root: only the waits that lasted have stacks. */
static void test_locks_may_be_missing(const void *has_known_lock)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    if (has_known_lock)
        scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main");
    else
        scenario_sleep(scenario, 1, "main;libc.so.6!nanosleep");
    scenario_advance(scenario, 10000);
    scenario_run(scenario, 0, 1);
    scenario_advance(scenario, 1000);
    scenario_sleep(scenario, 1, NULL);
    scenario_advance(scenario, 30000);
    scenario_run(scenario, 0, 1);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){0});
    assert_contains(text, has_known_lock ? "waited for (incomplete)" : "Locks: unknown");
    assert_contains(text, "the reason for 30.0 ms of blocked time");
}

static void test_lock_wait_is_split(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 10, 10, "waiter");
    scenario_thread(scenario, 11, 10, "holder");
    scenario_run(scenario, 0, 10);
    scenario_wait(scenario, 10, WEFT_REASON_MUTEX, 0x1000, "main");
    scenario_run(scenario, 0, 11);
    scenario_at(scenario, 2000);
    scenario_wake(scenario, 11, 10, "main");
    scenario_at(scenario, 9000);
    scenario_run(scenario, 0, 10);
    scenario_at(scenario, 10000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    for (int is_asked = 0; is_asked <= 1; is_asked++) {
        g_autofree char *text =
            fixture_report(scope, (WeftReportOptions){.parts = is_asked ? WEFT_PART_LOCKS : 0});
        assert_contains(
            text, "Of the 9.00 ms waited, threads were blocked for 2.00 ms. For the other 7.00 ms");
    }
}

static void test_empty_trace(void)
{
    g_autoptr(WeftTrace) trace = scenario_finish(scenario_create(1));
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    const WeftReportOptions options = {.parts = FIXTURE_ALL_PARTS | WEFT_PART_INSTANT};
    g_autofree char *text = fixture_report(scope, options);
    assert_contains(text, "The trace shows no thread at work.");
    g_autoptr(JsonNode) root = fixture_report_json(scope, options);
    assert_query(root, "$.threads", "[]");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/report/fits", test_fits);
    g_test_add_func("/report/colour-only-adds-escapes", test_colour_only_adds_escapes);
    g_test_add_func("/report/many-threads", test_many_threads);
    g_test_add_func("/report/json", test_json);
    g_test_add_func("/report/waits-by-caller", test_waits_by_caller);
    g_test_add_func("/report/samples-only", test_samples_only);
    g_test_add_data_func("/report/locks-unknown", NULL, test_locks_may_be_missing);
    g_test_add_data_func("/report/locks-incomplete", "", test_locks_may_be_missing);
    g_test_add_func("/report/empty-trace", test_empty_trace);
    g_test_add_func("/report/lock-wait-is-split", test_lock_wait_is_split);
    return g_test_run();
}
