/* What the tables hold for traces whose story is known, and what a query may do. */
#include "analysis/import/load.h"
#include "analysis/query/view/search.h"
#include "analysis/sql/result.h"
#include "tests/unit/sql/support.h"

#include <string.h>

static WeftTrace *create_handover(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "holder");
    scenario_thread(scenario, 2, 1, "waiter");
    scenario_symbol(scenario, 0x4000, "table_lock", 0);
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 100);
    scenario_wait(scenario, 2, WEFT_REASON_MUTEX, 0x4000, "main;find@db.c:7");
    scenario_at(scenario, 200);
    scenario_sample(scenario, 1, "main;insert;libc.so.6!memcpy");
    scenario_at(scenario, 400);
    scenario_wake(scenario, 1, 2, "main;insert;libc.so.6!pthread_mutex_unlock");
    scenario_at(scenario, 430);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 500);
    scenario_sleep(scenario, 1, NULL);
    scenario_at(scenario, 700);
    scenario_interrupt(scenario, 0, "nvme0q1", 1);
    scenario_at(scenario, 1000);
    return scenario_finish(scenario);
}

static void test_waits(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope,
                  "SELECT start_ns, duration_ns, state, reason, object, cpu, waker_tid, function "
                  "FROM spans WHERE tid = 2 AND duration_ns > 0",
                  "0|100000|running|NULL|NULL|1|NULL|NULL\n"
                  "100000|300000|blocked|mutex|table_lock|NULL|1|find\n"
                  "400000|30000|runnable|NULL|NULL|1|NULL|NULL\n"
                  "430000|570000|running|NULL|NULL|1|NULL|NULL");
    assert_answer(scope,
                  "SELECT time_ns, thread, wait_ns, delay_ns, waker, waker_kind, waker_tid, "
                  "waker_function FROM wakeups ORDER BY 1",
                  "400000|waiter|300000|30000|holder|thread|1|insert\n"
                  "700000|holder|200000|NULL|nvme0q1|irq|NULL|NULL");
    assert_answer(
        scope, "SELECT title, kind, address, waits, wait_ns, function, holder_function FROM locks",
        "table_lock|mutex|0x4000|1|330000|find|insert");
    assert_answer(scope, "SELECT lock, thread, start_ns, end_ns, function FROM holds",
                  "table_lock|holder|100000|400000|insert");
    assert_answer(scope, "SELECT state, tid, start_ns FROM cpu_spans WHERE cpu = 1 AND duration_ns",
                  "running|2|0\nidle|NULL|100000\nrunning|2|430000");
}

static void test_stacks(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope,
                  "SELECT time_ns, weight_ns, s.leaf, s.function, depth, text "
                  "FROM samples s JOIN stacks ON id = stack_id",
                  "200000|1000000|memcpy|insert|3|memcpy < insert < main");
    assert_answer(
        scope,
        "SELECT depth, f.function, module, origin FROM samples JOIN frames f USING (stack_id)",
        "0|memcpy|libc.so.6|runtime\n1|insert|app|program\n2|main|app|program");
    assert_answer(scope, "SELECT DISTINCT file, line FROM frames WHERE function = 'find'",
                  "db.c|7");

    g_autoptr(WeftTrace) folded = fixture_load_text("a;big 0.75\na;small 0.25\n");
    g_autoptr(WeftScope) all = weft_scope_create(folded);
    assert_answer(all,
                  "SELECT round(100.0 * sum(weight * (leaf = 'big')) / sum(weight)), "
                  "sum(weight_ns) FROM samples",
                  "75.0|NULL");
}

static void test_choices(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = (WeftRange){AT(150), AT(410)};
    g_autoptr(WeftScope) only = weft_scope_copy(scope);
    g_assert_true(weft_scope_choose_threads(only, "waiter", NULL));
    g_autofree char *spans = ask_only(scope, only, "SELECT tid, start_ns, end_ns FROM spans");
    g_assert_cmpstr(spans, ==, "2|150000|400000\n2|400000|410000");
    g_autofree char *threads = ask_only(
        scope, only, "SELECT name, blocked_ns, (SELECT count(*) FROM samples) FROM threads");
    g_assert_cmpstr(threads, ==, "waiter|250000|0");
}

static void test_marks(void)
{
    g_autoptr(WeftTrace) trace = create_marked_trace();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope,
                  "SELECT name, depth, is_frame, count(*), max(duration_ns) FROM zones "
                  "WHERE NOT is_cut GROUP BY 1",
                  "frame|0|1|9|1000000\nphysics|1|0|10|200000\nupdate|0|0|10|300000");
    assert_answer(scope, "SELECT name, pid, value FROM counters WHERE time_ns = 3e6",
                  "sprites|1|30");
    scope->range = (WeftRange){AT(50), AT(900)};
    assert_answer(scope, "SELECT name, duration_ns, is_cut FROM zones WHERE NOT is_frame",
                  "update|250000|1\nphysics|200000|0");
}

static void test_event_fields(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(system_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope, "SELECT tid, other_tid, fields FROM events WHERE name = 'sched_waking'",
                  "7|8|{\"comm\":\"42\",\"pid\":8,\"prio\":120,\"target_cpu\":1}");
    assert_answer(scope, "SELECT fields FROM events WHERE name = 'softirq_entry'",
                  "{\"vec\":9,\"action\":\"RCU\"}");
    assert_answer(scope,
                  "SELECT time_ns, tid, other_tid, fields ->> 'prev_state', fields ->> 'next_comm' "
                  "FROM events WHERE name = 'sched_switch'",
                  "0|0|7|R|pool \"1\"\n1000000|7|0|S|swapper/0");
    assert_answer(scope, "SELECT group_concat(key) FROM events e, json_each(fields) WHERE e.id = 1",
                  "irq,name");

    g_autoptr(WeftTrace) binary =
        weft_trace_load(WEFT_SOURCE_DIR "/traces/imbalance.weft", NULL, NULL);
    g_autoptr(WeftScope) whole = weft_scope_create(binary);
    assert_answer(whole,
                  "SELECT count(*) > 50, min(fields ->> 'next_pid' = other_tid), min(system) "
                  "FROM events WHERE name = 'sched_switch'",
                  "1|1|sched");
}

static void test_priorities(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(system_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope, "SELECT policy, priority FROM threads WHERE tid = 7", "other|5");
    assert_answer(scope,
                  "SELECT start_ns, end_ns, priority, is_boosted, kernel_priority FROM priorities "
                  "WHERE tid = 7",
                  "0|500000|5|0|125\n500000|600000|5|1|19\n600000|1000000|5|0|125");
}

static void test_tracks(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(system_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope, "SELECT kind, cpu, name, start_ns, duration_ns, tid FROM track_spans",
                  "irq|0|nvme0q1|100000|30000|7\nsoftirq|0|RCU|140000|20000|7");
    assert_answer(scope, "SELECT kind, start_ns, end_ns, value, unit FROM track_values",
                  "frequency|200000|400000|1200000|kHz\nfrequency|400000|1000000|2400000|kHz");
    assert_answer(scope, "SELECT running_ns, irq_ns, softirq_ns, mean_khz FROM cpus WHERE cpu = 0",
                  "950000|30000|20000|2100000");
}

static void test_percentiles(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    assert_answer(scope,
                  "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < 200) "
                  "SELECT median(x), percentile(x, 0), percentile(x, 99), percentile(x, 100), "
                  "median(x / 8.0), median(NULL) FROM n",
                  "100|1|198|200|12.5|NULL");
}

/* A search has as many matches as SQL has rows of that name. */
static void test_search(void)
{
    static const struct {
        WeftTrace *(*create)(void);
        const char *text;
        WeftSubject only;
        const char *sql;
    } cases[] = {
        {create_marked_trace, "PHYS", {0}, "zones WHERE name = 'physics'"},
        {create_marked_trace, "ame", {WEFT_SUBJECT_ZONE, "frame"}, "zones WHERE is_frame"},
        {create_marked_trace, "ame", {WEFT_SUBJECT_THREAD, "game (1)"}, "threads"},
        {fixture_convoy, "cache_mu", {0}, "spans WHERE object = 'cache_mutex'"},
        {create_handover, "db.c", {0}, "spans WHERE function = 'find'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(WeftTrace) trace = cases[i].create();
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(WeftSearch) search =
            weft_search_create(trace, cases[i].text, cases[i].only, NULL);
        g_autofree char *count = ask(scope, "SELECT count(*) FROM %s", cases[i].sql);
        g_assert_cmpuint(search->matches->len, >, 0);
        g_assert_cmpuint(search->matches->len, ==, g_ascii_strtoull(count, NULL, 10));
    }
}

static void test_kept_rows(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftSqlQuery) query =
        weft_sql_query_create("SELECT 1e5 AS time_ns, 50 AS duration_ns, 'waiter' AS thread "
                              "UNION ALL VALUES (-1, 1, NULL), (0, 0, NULL)",
                              NULL, NULL);
    weft_sql_query_start(query, scope, NULL, NULL);
    g_autoptr(WeftSqlResult) result = weft_sql_result_create(query, 7, NULL);
    g_assert_cmpuint(result->row_count, ==, 2);
    g_assert_true(result->has_more);
    WeftRange range;
    g_assert_true(weft_sql_result_range(result, 0, trace, &range));
    g_assert_cmpint(range.from, ==, AT(100));
    g_assert_cmpint(range.to, ==, AT(100) + 50);
    g_assert_cmpuint(weft_sql_result_thread(result, 0, trace, range.from), ==,
                     scenario_index(trace, 2));
    g_assert_false(weft_sql_result_range(result, 1, trace, &range));
}

static void *cancel(void *cancellable)
{
    g_usleep(20 * G_TIME_SPAN_MILLISECOND);
    g_cancellable_cancel(cancellable);
    return NULL;
}

static void test_interruption(void)
{
    g_autoptr(WeftTrace) trace = create_handover();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n, spans",
        NULL, NULL);
    weft_sql_query_start(query, scope, NULL, cancellable);
    GThread *thread = g_thread_new("cancel", cancel, cancellable);
    g_assert_null(weft_sql_query_step(query, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
    g_thread_join(thread);
}

static void test_mistakes(void)
{
    static const struct {
        const char *sql;
        const char *place;
        const char *message;
    } cases[] = {
        {"SELECT tid FORM spans", "spans", "syntax error"},
        {"SELECT 1,\n\tdurration_ns FROM spans", "durration", "line 2, column 2:\n   durration"},
        {"SELECT s.stat FROM spans s", "s.stat", "Did you mean `state`? The columns of `spans`"},
        {"SELECT thread FROM thread", "thread", "no table `thread`. Did you mean `threads`?"},
        {"SELECT 1 FROM spans WHERE state = \"running\"", "\"running", "single quotes"},
        {"SELECT tid FROM spans, threads", "tid", "Several tables have `tid`"},
        {"SELECT 'é', middle(1)", "middle", "column 13:\n  SELECT 'é', middle(1)\n              ^"},
        {"SELECT 1 FROM \n", " \n", "ends too early"},
        {"SELECT 1; /* ; */ SELECT 2", "SELECT 2", "one statement"},
        {"SELECT :start", ":start", "parameter"},
        {"-- nothing\n;", NULL, "empty"},
        {" DELETE FROM spans", "DELETE", "only read"},
        {"UPDATE threads SET name = ''", "UPDATE", "only read"},
        {"UPDATE sqlite_master SET sql = ''", "UPDATE", "only read"},
        {"DROP TABLE spans", "DROP", "only read"},
        {"CREATE TEMP TABLE t(x)", "CREATE", "only read"},
        {"ATTACH 'other.db' AS other", "ATTACH", "only read"},
        {"VACUUM INTO 'copy.db'", "VACUUM", "only read"},
        {"PRAGMA writable_schema = 1", "PRAGMA", "only read"},
        {"SELECT load_extension('x')", "SELECT", "only read"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        int place = 0;
        g_test_message("%s", cases[i].sql);
        g_assert_null(weft_sql_query_create(cases[i].sql, &place, &error));
        assert_contains(error->message, cases[i].message);
        g_assert_cmpint(place, ==,
                        cases[i].place ? g_strrstr(cases[i].sql, cases[i].place) - cases[i].sql
                                       : -1);
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *huge = g_strnfill(WEFT_MAX_SQL_BYTES + 1, ' ');
    g_assert_null(weft_sql_query_create(huge, NULL, &error));
    assert_contains(error->message, "longer than");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tables/waits", test_waits);
    g_test_add_func("/tables/stacks", test_stacks);
    g_test_add_func("/tables/choices", test_choices);
    g_test_add_func("/tables/marks", test_marks);
    g_test_add_func("/tables/event-fields", test_event_fields);
    g_test_add_func("/tables/priorities", test_priorities);
    g_test_add_func("/tables/tracks", test_tracks);
    g_test_add_func("/tables/percentiles", test_percentiles);
    g_test_add_func("/tables/search", test_search);
    g_test_add_func("/tables/kept-rows", test_kept_rows);
    g_test_add_func("/tables/interruption", test_interruption);
    g_test_add_func("/tables/mistakes", test_mistakes);
    return g_test_run();
}
