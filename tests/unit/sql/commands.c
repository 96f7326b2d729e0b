/* `weft query`, `weft report --longest` and `--events`, as a user runs them. */
#include "analysis/sql/table.h"
#include "tests/unit/sql/support.h"

#include <string.h>

#define SAMPLE (WEFT_SOURCE_DIR "/traces/pipeline.weft")

static char *read_manual(void)
{
    char *page = NULL;
    g_assert_true(g_file_get_contents(WEFT_SOURCE_DIR "/docs/query.md", &page, NULL, NULL));
    return page;
}

/* Each example prints just what the manual shows. */
static void test_manual_questions(void)
{
    g_autofree char *page = read_manual();
    g_autoptr(GRegex) pattern = g_regex_new("^\\$ weft query (\\S+) \"([^\"]+)\"\n(.*?)^```",
                                            G_REGEX_MULTILINE | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int answered = 0;
    for (g_regex_match(pattern, page, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *path = g_build_filename(WEFT_SOURCE_DIR, parts[1], NULL);
        g_autoptr(TestRun) run = test_run_weft(ARGS("query", path, parts[2]));
        g_assert_cmpstr(run->status == 0 ? run->out : run->err, ==, parts[3]);
        answered += run->status == 0;
    }
    g_assert_cmpint(answered, >=, 10);
}

static void test_schema(void)
{
    g_autofree char *page = read_manual();
    g_autoptr(TestRun) run = test_run_weft(ARGS("query", SAMPLE));
    g_autoptr(TestRun) csv = test_run_weft(ARGS("query", "--csv", SAMPLE));
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++) {
        g_autoptr(GString) row = g_string_new(NULL);
        g_string_printf(row, "| `%s` | %s | ", (*table)->name, (*table)->help);
        for (const WeftSqlColumn *column = (*table)->columns; column->name; column++)
            g_string_append_printf(row, "`%s`%s", column->name, column[1].name ? ", " : " |\n");
        assert_contains(page, row->str);
        g_autofree char *heading = g_strdup_printf("\n%s: ", (*table)->name);
        assert_contains(run->out, heading);
    }
    assert_contains(run->out, "\n  waker_tid ");
    assert_contains(csv->out, "\n\"spans\",\"waker_tid\",\"integer\",");
}

static void test_forms(void)
{
    const char *sql = "SELECT 7 AS n, 'a\"b,' || char(27) AS n, NULL AS 'x y', 0.5, '=1+1' AS f, "
                      "x'00ff' AS b, 9e999 AS i; -- the end";
    g_autoptr(TestRun) table = test_run_weft(ARGS("query", SAMPLE, sql));
    g_assert_cmpstr(table->out, ==,
                    "n  n:1    x y  0.5  f     b       i\n"
                    "7  a\"b,?    -  0.5  =1+1  00ff  Inf\n");
    g_autoptr(TestRun) csv = test_run_weft(ARGS("query", "--csv", SAMPLE, sql));
    g_assert_cmpstr(
        csv->out, ==,
        "n,\"n:1\",\"x y\",\"0.5\",f,b,i\n7,\"a\"\"b,\uFFFD\",,0.5,\"'=1+1\",\"00ff\",Inf\n");
    g_autoptr(TestRun) json = test_run_weft(ARGS("query", "--json", SAMPLE, sql));
    assert_contains(json->out,
                    "{\"n\": 7, \"n:1\": \"a\\\"b,\\u001b\", \"x y\": null, \"0.5\": 0.5, "
                    "\"f\": \"=1+1\", \"b\": \"00ff\", \"i\": null}");
    g_autoptr(JsonObject) object =
        test_run_weft_json(ARGS("query", "--json", SAMPLE, "SELECT * FROM threads"));
    g_assert_cmpuint(json_array_get_length(json_object_get_array_member(object, "rows")), >, 3);
}

/* As editors save it: with a byte order mark, carriage returns and a comment first. */
static void test_saved_query(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "question.sql");
    const char *sql = "\uFEFF-- how many?\r\nSELECT count(*) AS n\r\nFROM cpus;\r\n";
    for (const char *const *encoding = ARGS("UTF-8", "UTF-16LE"); *encoding; encoding++) {
        gsize size = 0;
        g_autofree char *bytes = g_convert(sql, -1, *encoding, "UTF-8", NULL, &size, NULL);
        g_assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
        g_autoptr(TestRun) run = test_run(
            ARGS("sh", "-c", "\"$0\" query --csv \"$1\" - <\"$2\"", WEFT_PROGRAM, SAMPLE, path));
        g_assert_cmpstr(run->out, ==, "n\n2\n");
    }
}

static void test_refusals(void)
{
    assert_refused(2, "not both", ARGS("query", "--json", "--csv", SAMPLE, "SELECT 1"));
    assert_refused(2, "Name the trace first", ARGS("query", "select 1", SAMPLE));
    assert_refused(2, "in quotes", ARGS("query", SAMPLE, "SELECT", "1"));
    assert_refused(2, "Only one", ARGS("query", "-", "-"));
    assert_refused(1, "missing.weft", ARGS("query", "missing.weft", "SELECT 1"));
    assert_refused(1, "from 0 to 100",
                   ARGS("query", "--json", SAMPLE, "SELECT percentile(tid, 101) FROM threads"));
    assert_refused(2, "Close every quote", ARGS("report", "--events", "'task=a", SAMPLE));
    assert_refused(2, "Put a number after", ARGS("report", "--events", "prio<x", SAMPLE));
}

static int64_t count_events(const char *const *arguments)
{
    g_autoptr(JsonObject) report = test_run_weft_json(arguments);
    return json_object_get_int_member(report, "event_count");
}

static void test_events(void)
{
    const char *filter = "event=sched_switch next_comm=reader";
    const int64_t count = count_events(ARGS("report", "--json", "--events", filter, SAMPLE));
    g_assert_cmpint(count, >, 2);
    const char *question = "SELECT count(*) n FROM events "
                           "WHERE name = 'sched_switch' AND fields ->> 'next_comm' = 'reader'";
    g_autoptr(TestRun) sql = test_run_weft(ARGS("query", "--csv", SAMPLE, question));
    g_assert_cmpint(g_ascii_strtoll(sql->out + strlen("n\n"), NULL, 10), ==, count);
    g_autoptr(TestRun) text = test_run_weft(ARGS("report", "-n", "2", "--events", filter, SAMPLE));
    assert_contains(text->out, " next_comm=reader next_pid=");
    assert_contains(text->out, " more; --limit ");
    const int64_t own =
        count_events(ARGS("report", "--json", "--events=", "--thread=reader", SAMPLE));
    g_assert_cmpint(own, >, count);
    g_assert_cmpint(own, <, count_events(ARGS("report", "--json", "--events=", SAMPLE)));
}

static void test_longest(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    const WeftReportOptions options = {.parts = WEFT_PART_LONGEST, .limit = 3};
    g_autofree char *text = fixture_report(scope, options);
    assert_contains(text, "Longest waits (3 of ");
    assert_contains(text, "thread join");
    g_autoptr(JsonNode) root = fixture_report_json(scope, options);
    g_autofree char *worst = fixture_query(root, "$.scheduling.latency.worst_ns");
    assert_query(root, "$.longest_delays[0].time_ns", worst);
    assert_query(root, "$.longest_delays[0].cut", "false");

    scope->range = (WeftRange){AT(50000), AT(50010)};
    g_autoptr(JsonNode) part = fixture_report_json(scope, options);
    assert_query(part, "$.longest_waits[0].time_ns", "10000");
    assert_query(part, "$.longest_waits[0].cut", "true");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("LC_ALL", "C", TRUE);
    g_test_add_func("/commands/manual-questions", test_manual_questions);
    g_test_add_func("/commands/schema", test_schema);
    g_test_add_func("/commands/forms", test_forms);
    g_test_add_func("/commands/saved-query", test_saved_query);
    g_test_add_func("/commands/refusals", test_refusals);
    g_test_add_func("/commands/events", test_events);
    g_test_add_func("/commands/longest", test_longest);
    return g_test_run();
}
