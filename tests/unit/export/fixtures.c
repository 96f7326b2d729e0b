#include "tests/unit/export/fixtures.h"

#include "analysis/import/load.h"

#include <string.h>

#define LOCK 0x4040
#define WORKER "libc.so.6!start_thread;work@app.c:30"

static void take_turn(Scenario *scenario, int32_t holder, int32_t waiter, uint32_t waiter_cpu)
{
    scenario_work(scenario, holder, 7000, WORKER ";lookup@cache.c:88;parse_entry@parse.c:12");
    scenario_work(scenario, waiter, 1000, WORKER ";think@app.c:20");
    scenario_advance(scenario, 1000);
    scenario_wait(scenario, waiter, WEFT_REASON_MUTEX, LOCK, WORKER ";lookup@cache.c:87");
    scenario_advance(scenario, 6900);
    scenario_wake(scenario, holder, waiter,
                  WORKER ";lookup@cache.c:89;libc.so.6!pthread_mutex_unlock");
    scenario_advance(scenario, 100);
    scenario_run(scenario, waiter_cpu, waiter);
}

WeftTrace *fixture_convoy(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 10, 10, "app");
    scenario_thread(scenario, 50, 50, "backup");
    scenario_symbol(scenario, LOCK, "cache_mutex", 0);
    scenario_run(scenario, 0, 10);
    scenario_run(scenario, 1, 50);
    scenario_work(scenario, 10, 8000, "main@app.c:40;load@app.c:8;libc.so.6!memcpy");
    scenario_at(scenario, 8000);
    scenario_work(scenario, 10, 2000, "...;scan@parse.c:5");
    scenario_at(scenario, 10000);
    scenario_sleep(scenario, 50, NULL);
    scenario_fork(scenario, 10, 11, 10, "worker-1");
    scenario_fork(scenario, 10, 12, 10, "worker-2");
    scenario_wait(scenario, 10, WEFT_REASON_JOIN, 0x9000, "main@app.c:45");
    scenario_run(scenario, 0, 11);
    scenario_run(scenario, 1, 12);
    for (int turn = 0; turn < 8; turn++)
        take_turn(scenario, 11 + turn % 2, 12 - turn % 2, turn % 2 ? 0 : 1);

    scenario_exit(scenario, 12);
    scenario_leave(scenario, 11, WEFT_LEAVE_UNINTERRUPTIBLE,
                   WORKER ";save@app.c:25;libc.so.6!fsync;kernel!io_schedule");
    scenario_at(scenario, 80000);
    scenario_interrupt(scenario, 0, NULL, 50);
    scenario_run(scenario, 0, 50);
    scenario_at(scenario, 88000);
    scenario_interrupt(scenario, 0, "nvme0q1", 11);
    scenario_at(scenario, 96000);
    scenario_run(scenario, 0, 11);
    scenario_at(scenario, 97000);
    scenario_wake(scenario, 11, 10, NULL);
    scenario_exit(scenario, 11);
    scenario_run(scenario, 0, 50);
    scenario_run(scenario, 1, 10);
    scenario_at(scenario, 100000);
    return scenario_finish(scenario);
}

const char *const fixture_hostile_names[] = {
    "a b",        "x ==> y",  "<b>&amp",  "=SUM(A1)",       " -1+1", "q\"\\n\\",
    "\033[2Jx\n", "\xff\xfe", "(1) 漢字", "</svg><script>", NULL,
};

WeftTrace *fixture_hostile(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "<script>");
    for (int32_t i = 0; fixture_hostile_names[i]; i++) {
        const char *name = fixture_hostile_names[i];
        const int32_t tid = 2 + i;
        const uint64_t lock = LOCK + 64 * (uint64_t)i;
        g_autofree char *stack = g_strdup_printf("main;%s!%s@%s:1", name, name, name);
        scenario_symbol(scenario, lock, name, 0);
        scenario_run(scenario, 0, 1);
        scenario_fork(scenario, 1, tid, 1, name);
        scenario_advance(scenario, 100);
        scenario_run(scenario, 0, tid);
        scenario_work(scenario, tid, 2000, stack);
        scenario_advance(scenario, 2000);
        scenario_wait(scenario, tid, WEFT_REASON_MUTEX, lock, stack);
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 3000);
        scenario_wake(scenario, 1, tid, stack);
        scenario_run(scenario, 0, tid);
        scenario_advance(scenario, 100);
        scenario_sleep(scenario, tid, NULL);
        scenario_advance(scenario, 100);
        scenario_interrupt(scenario, 0, name, tid);
    }
    scenario_advance(scenario, 100);
    return scenario_finish(scenario);
}

static void contend_for_state(Scenario *scenario, bool inherits)
{
    scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main;control");
    scenario_priority(scenario, 3, 10, inherits ? 80 : 0);
    scenario_run(scenario, 0, 3);
    scenario_advance(scenario, 100);
    if (!inherits) {
        scenario_interrupt(scenario, 0, NULL, 2);
        scenario_run(scenario, 0, 2);
        scenario_advance(scenario, 6000);
        scenario_sleep(scenario, 2, NULL);
        scenario_run(scenario, 0, 3);
    }
    scenario_advance(scenario, 100);
    scenario_wake(scenario, 3, 1, "logger;update;libc.so.6!pthread_mutex_unlock");
    scenario_priority(scenario, 3, 10, 0);
    scenario_run(scenario, 0, 1);
}

WeftTrace *fixture_real_time(void)
{
    Scenario *scenario = scenario_create(1);
    const char *const names[] = {"control", "mixer", "logger"};
    const int priorities[] = {80, 50, 10};
    for (int32_t tid = 3; tid > 0; tid--) {
        scenario_thread(scenario, tid, 1, names[tid - 1]);
        scenario_priority(scenario, tid, priorities[tid - 1], 0);
    }
    scenario_symbol(scenario, 0x4000, "state_lock", 0);
    scenario_run(scenario, 0, 2);
    scenario_sleep(scenario, 2, NULL);
    scenario_run(scenario, 0, 1);
    for (int64_t cycle = 1; cycle <= 20; cycle++) {
        scenario_advance(scenario, 100 + cycle * 7 % 50);
        scenario_sleep(scenario, 1, "main;control;libc.so.6!clock_nanosleep;kernel!do_nanosleep");
        scenario_run(scenario, 0, 3);
        scenario_at(scenario, cycle * 10000 + 20);
        scenario_timer(scenario, 0, 1, cycle * 10000);
        scenario_run(scenario, 0, 1);
        if (cycle == 5 || cycle == 12)
            contend_for_state(scenario, cycle == 5);
    }
    scenario_advance(scenario, 100);
    return scenario_finish(scenario);
}

#define SWITCH(from, from_tid, state, to, to_tid)                                                  \
    "sched_switch: prev_comm=" from " prev_pid=" #from_tid " prev_prio=120 prev_state=" state      \
    " ==> next_comm=" to " next_pid=" #to_tid " next_prio=120\n"

/* clang-format off */
const char fixture_ftrace_text[] =
    "# tracer: nop\n"
    "<idle>-0 (0) [000] d..2 5.000000: " SWITCH("swapper/0", 0, "R", "secret-shell", 20)
    "<idle>-0 (0) [001] d..2 5.000010: " SWITCH("swapper/1", 0, "R", "kworker/1:2", 7)
    "secret-shell-20 (20) [000] .... 5.000100: sched_process_fork: comm=secret-shell pid=20 child_comm=secret-shell child_pid=30\n"
    "secret-shell-20 (20) [000] d..2 5.000200: " SWITCH("secret-shell", 20, "S", "secret-shell", 30)
    "secret-shell-30 (30) [000] .... 5.000300: task_rename: pid=30 oldcomm=secret-shell newcomm=app oom_score_adj=0\n"
    "app-30 (30) [000] .... 5.000400: sched_process_exec: filename=/home/secret-user/app pid=30 old_pid=30\n"
    "kworker/1:2-7 (7) [001] d..2 5.000500: sched_waking: comm=secret-shell pid=20 prio=120 target_cpu=001\n"
    "kworker/1:2-7 (7) [001] d..2 5.000600: " SWITCH("kworker/1:2", 7, "I", "secret-shell", 20)
    "secret-shell-20 (20) [001] .... 5.000700: tracing_mark_write: secret-note\n"
    "secret-shell-20 (20) [001] d..2 5.000800: " SWITCH("secret-shell", 20, "D", "swapper/1", 0)
    "app-30 (30) [000] .... 5.004000: sys_futex(uaddr: 4040, op: 80, val: 2, utime: 0, uaddr2: 0, val3: 0)\n"
    "app-30 (30) [000] d..2 5.004010: " SWITCH("app", 30, "S", "swapper/0", 0)
    "<idle>-0 (0) [000] d.h2 5.006000: sched_waking: comm=app pid=30 prio=120 target_cpu=000\n"
    "<idle>-0 (0) [000] d..2 5.006100: " SWITCH("swapper/0", 0, "R", "app", 30)
    "<idle>-0 (0) [001] d.h2 5.006200: irq_handler_entry: irq=9 name=nvme0q1\n"
    "CPU:1 [LOST 5 EVENTS]\n"
    "<idle>-0 (0) [001] d..2 5.007000: " SWITCH("swapper/1", 0, "R", "kworker/1:2", 7)
    "app-30 (30) [000] d..2 5.019000: " SWITCH("app", 30, "T", "swapper/0", 0)
    "kworker/1:2-7 (7) [001] d..2 5.020000: " SWITCH("kworker/1:2", 7, "I", "swapper/1", 0);
/* clang-format on */

WeftTrace *fixture_load(GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load_bytes(bytes, "the fixture", NULL, &error);
    g_assert_no_error(error);
    return trace;
}

WeftTrace *fixture_load_text(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return fixture_load(bytes);
}

GBytes *fixture_export(const char *format, WeftExport request)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "export");
    g_autoptr(GError) error = NULL;
    weft_export_to_file(weft_export_find_format(format), &request, path, &error);
    g_assert_no_error(error);
    char *bytes;
    gsize size;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

char *fixture_report(const WeftScope *scope, WeftReportOptions options)
{
    WeftTerminal terminal = {.text = g_string_new(NULL), .width = 80};
    g_autoptr(GError) error = NULL;
    weft_report_write_text(scope, &options, &terminal, &error);
    g_assert_no_error(error);
    return g_string_free(terminal.text, FALSE);
}

JsonNode *fixture_report_json(const WeftScope *scope, WeftReportOptions options)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = weft_report_to_json(scope, &options, &error);
    g_assert_no_error(error);
    JsonNode *root = json_from_string(text, &error);
    g_assert_no_error(error);
    return root;
}

char *fixture_query(JsonNode *root, const char *path)
{
    g_autoptr(JsonNode) matches = json_path_query(path, root, NULL);
    JsonArray *array = json_node_get_array(matches);
    return json_array_get_length(array) ? json_to_string(json_array_get_element(array, 0), FALSE)
                                        : NULL;
}

void assert_refused(int status, const char *message, const char *const *arguments)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    assert_contains(run->err, message);
    g_assert_cmpint(run->status, ==, status);
    g_assert_cmpstr(run->out, ==, "");
    g_assert_true(g_regex_match_simple("^weft: [^a-z].*[.?]\n", run->err, 0, 0));
}
