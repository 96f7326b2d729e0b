/* Sums from SQL equal the report's. Given folders of a corpus, it checks their files instead of the
 * project's own. */
#include "analysis/import/load.h"
#include "tests/unit/sql/support.h"

#include <inttypes.h>
#include <string.h>

#define IN_TARGET " thread_id IN (SELECT id FROM threads WHERE is_target)"

static int64_t number_at(JsonObject *object, const char *name)
{
    return json_object_get_int_member_with_default(object, name, 0);
}

static int64_t sum_at(JsonObject *object, const char *list, const char *name)
{
    JsonArray *array = json_object_get_array_member(object, list);
    int64_t sum = 0;
    for (guint i = 0; i < json_array_get_length(array); i++)
        sum += number_at(json_array_get_object_element(array, i), name);
    return sum;
}

/* The members of each object of a list, as ask() would give them. */
static char *list_at(JsonObject *object, const char *list, const char *const *names)
{
    JsonArray *array = json_object_get_array_member(object, list);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(array); i++) {
        for (const char *const *name = names; *name; name++)
            g_string_append_printf(text, "%s%" PRId64,
                                   name > names ? "|"
                                   : i > 0      ? "\n"
                                                : "",
                                   number_at(json_array_get_object_element(array, i), *name));
    }
    return g_string_free(text, FALSE);
}

static void assert_sum(const WeftScope *scope, const char *sql, int64_t expected)
{
    g_autofree char *answer = ask(scope, "SELECT coalesce((%s), 0)", sql);
    if (g_ascii_strtoll(answer, NULL, 10) != expected)
        g_error("%s gives %s, and the report %" PRId64, sql, answer, expected);
}

static void check_threads(const WeftScope *scope, JsonObject *report)
{
    g_autofree char *expected = list_at(
        report, "threads", ARGS("tid", "running_ns", "runnable_ns", "blocked_ns", "unknown_ns"));
    assert_answer(scope, "SELECT tid, running_ns, runnable_ns, blocked_ns, unknown_ns FROM threads",
                  expected);
    if (scope->trace->flags & WEFT_SESSION_TIMELESS)
        return;
    assert_answer(scope,
                  "SELECT t.tid, coalesce(sum(s.duration_ns * (state = 'running')), 0), "
                  "coalesce(sum(s.duration_ns * (state = 'runnable')), 0), "
                  "coalesce(sum(s.duration_ns * (state = 'blocked')), 0), "
                  "coalesce(sum(s.duration_ns * (state = 'unknown')), 0) "
                  "FROM threads t LEFT JOIN spans s ON s.thread_id = t.id GROUP BY t.id",
                  expected);
}

static void check_waits(const WeftScope *scope, JsonObject *report)
{
    JsonObject *reasons =
        json_object_get_object_member(json_object_get_object_member(report, "scope"), "blocked_by");
    g_autoptr(GList) names = json_object_get_members(reasons);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *sql =
            g_strdup_printf("SELECT sum(duration_ns) FROM spans WHERE reason = '%s' AND" IN_TARGET,
                            (const char *)name->data);
        assert_sum(scope, sql, number_at(reasons, name->data));
    }
    assert_sum(
        scope,
        "SELECT count(*) FROM spans WHERE state = 'blocked' AND duration_ns > 0 AND" IN_TARGET,
        sum_at(report, "waits", "count"));
    g_autofree char *longest = list_at(report, "longest_waits", ARGS("time_ns", "from_ns", "tid"));
    assert_answer(scope,
                  "SELECT duration_ns, start_ns, tid FROM spans WHERE state = 'blocked' AND "
                  "duration_ns > 0 AND" IN_TARGET " ORDER BY 1 DESC, 2, thread_id LIMIT 10",
                  longest);

    /* A report's locks are those of the target's threads alone. */
    g_autofree char *locks = list_at(report, "locks", ARGS("waits", "wait_ns", "contended_ns"));
    g_autofree char *found =
        ask_only(scope, scope, "SELECT waits, wait_ns, contended_ns FROM locks WHERE is_held");
    g_assert_cmpstr(found, ==, locks);
}

static void check_cpus(const WeftScope *scope, JsonObject *report)
{
    g_autofree char *expected = list_at(report, "cpus", ARGS("cpu", "idle_ns", "mean_khz"));
    assert_answer(scope, "SELECT cpu, coalesce(idle_ns, 0), coalesce(mean_khz, 0) FROM cpus",
                  expected);
    assert_sum(scope, "SELECT sum(duration_ns) FROM track_spans WHERE kind = 'irq'",
               sum_at(report, "cpus", "irq_ns"));
    assert_sum(scope, "SELECT sum(self_ns) FROM track_spans WHERE kind = 'softirq'",
               sum_at(report, "cpus", "softirq_ns"));
    assert_sum(scope,
               "SELECT sum(khz) FROM (SELECT round(total(1.0 * value * duration_ns) / "
               "sum(duration_ns)) AS khz FROM track_values WHERE kind = 'frequency' GROUP BY cpu)",
               sum_at(report, "cpus", "mean_khz"));
    JsonArray *groups =
        json_object_get_array_member(json_object_get_object_member(report, "system"), "spans");
    int64_t total = 0;
    for (guint i = 0; i < json_array_get_length(groups); i++) {
        JsonObject *group = json_array_get_object_element(groups, i);
        if (!g_str_equal(json_object_get_string_member(group, "kind"), "priority"))
            total += number_at(group, "time_ns");
    }
    assert_sum(scope, "SELECT sum(self_ns) FROM track_spans", total);
}

static void check_scope(const WeftScope *scope)
{
    g_autoptr(JsonNode) root =
        fixture_report_json(scope, (WeftReportOptions){.parts = WEFT_PART_LONGEST});
    JsonObject *report = json_node_get_object(root);
    check_threads(scope, report);
    check_waits(scope, report);
    check_cpus(scope, report);
    assert_sum(scope, "SELECT count(*) FROM samples", sum_at(report, "threads", "samples"));
    assert_sum(scope, "SELECT sum(weight_ns) FROM samples WHERE" IN_TARGET,
               number_at(json_object_get_object_member(report, "profile"), "total_ns"));
    assert_sum(scope, "SELECT sum(cost_ns) FROM findings", sum_at(report, "findings", "cost_ns"));
}

static void check_trace(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    check_scope(scope);
    const int64_t third = weft_range_length(trace->range) / 3;
    scope->range = (WeftRange){trace->range.from + third, trace->range.to - third};
    check_scope(scope);
}

static void test_file(const void *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load(path, NULL, &error);
    g_assert_no_error(error);
    check_trace(trace);
}

static void test_scenarios(void)
{
    for (uint32_t seed = 0; seed < 4; seed++) {
        g_autoptr(WeftTrace) trace = seed ? scenario_random(seed, 3, 6, 300) : fixture_convoy();
        check_trace(trace);
    }
    g_autoptr(WeftTrace) system = fixture_load_text(system_text);
    check_trace(system);
}

/* The first column of a manifest names the files. */
static void add_corpus(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "manifest.tsv", NULL);
    g_autofree char *manifest = NULL;
    g_assert_true(g_file_get_contents(path, &manifest, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(manifest), "\n", -1);
    for (char **line = lines + 1; *line; line++) {
        g_autofree char *name = g_strconcat("/sums/corpus/", g_strdelimit(*line, "\t", '\0'), NULL);
        g_test_add_data_func_full(name, g_build_filename(folder, *line, NULL), test_file, g_free);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (argc > 1) {
        for (int i = 1; i < argc; i++)
            add_corpus(argv[i]);
        return g_test_run();
    }
    g_test_add_func("/sums/scenarios", test_scenarios);
    g_test_add_data_func("/sums/pipeline", WEFT_SOURCE_DIR "/traces/pipeline.weft", test_file);
    g_test_add_data_func("/sums/imbalance", WEFT_SOURCE_DIR "/traces/imbalance.weft", test_file);
    return g_test_run();
}
