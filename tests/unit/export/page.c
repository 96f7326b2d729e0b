/* The page of a study. tests/browser has what needs a browser. */
#include "tests/unit/export/fixtures.h"

#define DEMO (WEFT_SOURCE_DIR "/traces/demo")
#define SOURCES (WEFT_SOURCE_DIR "/tests/workloads/scaling")
#define DATA_TAG "<script type=\"application/json\" id=\"data\">"

static char *export_study(WeftTrace *base, WeftTrace *trace, WeftStudyPage page)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    weft_runs_add(runs, "base", base)->threads = 1;
    weft_runs_add(runs, "other", trace)->threads = 2;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    page.comparison = comparison;
    page.recording = "<b>.weft";
    g_autoptr(GBytes) bytes = fixture_export("html", (WeftExport){.scope = scope, .study = &page});
    return g_strdup(g_bytes_get_data(bytes, NULL));
}

/* The data runs to the first `<`, which must be the one that ends it. */
static JsonNode *parse_data(const char *html)
{
    const char *start = strstr(html, DATA_TAG) + strlen(DATA_TAG);
    g_assert_true(g_str_has_prefix(strchr(start, '<'), "</script>\n<script>//"));
    g_autofree char *text = g_strndup(start, strcspn(start, "<"));
    g_autoptr(GError) error = NULL;
    JsonNode *root = json_from_string(text, &error);
    g_assert_no_error(error);
    return root;
}

static JsonArray *array_of(JsonObject *object, const char *name)
{
    return json_object_get_array_member(object, name);
}

static void test_names_stay_text(void)
{
    g_autofree char *html = export_study(fixture_hostile(), fixture_hostile(), (WeftStudyPage){0});
    g_autoptr(JsonNode) root = parse_data(html);
    JsonArray *names = array_of(json_node_get_object(root), "names");
    bool has_script = false;
    for (guint i = 0; i < json_array_get_length(names); i++)
        has_script |= g_str_equal(json_array_get_string_element(names, i), "</svg><script>");
    g_assert_true(has_script);
    *strstr(html, DATA_TAG) = '\0';
    g_assert_null(strstr(html, "<script"));
    g_assert_null(strstr(html, "<b>"));
}

/* The cells of an exact lane add up to the thread's running time. */
static void test_lanes(void)
{
    for (uint32_t seed = 1; seed <= 3; seed++) {
        g_autoptr(WeftTrace) twin = scenario_random(seed, 2, 6, 300);
        g_autofree char *html =
            export_study(fixture_convoy(), scenario_random(seed, 2, 6, 300), (WeftStudyPage){0});
        g_autoptr(JsonNode) root = parse_data(html);
        JsonArray *lanes = array_of(json_node_get_object(root), "lanes");
        int64_t running = 0;
        for (guint i = 0; i < json_array_get_length(lanes); i++) {
            JsonArray *cells = array_of(json_array_get_object_element(lanes, i), "cells");
            JsonArray *lengths = array_of(json_array_get_object_element(lanes, i), "lengths");
            for (guint k = 0; k < json_array_get_length(cells); k++)
                running += json_array_get_int_element(cells, k) == 0
                               ? json_array_get_int_element(lengths, k + 1)
                               : 0;
        }
        g_assert_cmpint(running, ==, weft_target_cpu_time(twin));
    }
}

static void test_large_run_stays_small(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    for (int i = 0; i < 50000; i++) {
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 3);
        scenario_sleep(scenario, 1, NULL);
        scenario_advance(scenario, 5);
        scenario_interrupt(scenario, 0, NULL, 1);
        scenario_advance(scenario, 2);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftRuns) runs = weft_runs_create();
    weft_runs_add(runs, "base", fixture_convoy());
    weft_runs_add(runs, "other", fixture_convoy());
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    const WeftStudyPage page = {.comparison = comparison, .recording = "other"};
    g_autoptr(GBytes) bytes = fixture_export("html", (WeftExport){.scope = scope, .study = &page});
    g_assert_cmpuint(g_bytes_get_size(bytes), <, 500000);
    g_autoptr(JsonNode) root = parse_data(g_bytes_get_data(bytes, NULL));
    g_autofree char *running = fixture_query(root, "$.lanes[0].cells[100][1]");
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(running, NULL), 300, 40);
}

static WeftTrace *work_in(const char *path)
{
    g_autofree char *stack = g_strdup_printf("main;work@%s:1", path);
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    scenario_work(scenario, 1, 10000, stack);
    scenario_advance(scenario, 10000);
    return scenario_finish(scenario);
}

static void test_reads_only_source_code(void)
{
    static const struct {
        const char *name;
        bool is_wanted;
        bool is_shown;
    } rows[] = {{"app.c", true, true}, {"app.c", false, false}, {"id_rsa", true, false}};
    g_autoptr(TestFolder) folder = test_folder_create();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *path = test_folder_path(folder, rows[i].name);
        g_assert_true(g_file_set_contents(path, "\xef\xbb\xbf\tconfidential \xff\r\n", -1, NULL));
        g_autofree char *html = export_study(work_in(path), work_in(path),
                                             (WeftStudyPage){.has_source = rows[i].is_wanted});
        g_assert_cmpint(strstr(html, "confidential") != NULL, ==, rows[i].is_shown);
        if (rows[i].is_shown)
            assert_contains(html, ">    confidential \xef\xbf\xbd</td>");
    }
}

static void test_run_carries_the_study(void)
{
    g_autoptr(GDir) files = g_dir_open(DEMO, 0, NULL);
    const char *name = "";
    while (!g_str_has_prefix(name, "threads-2-"))
        name = g_dir_read_name(files);
    g_autofree char *path = g_build_filename(DEMO, name, NULL);
    g_autoptr(TestRun) run =
        test_run_weft(ARGS("export", "-f", "html", "--source", SOURCES, "-o", "-", path));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->out, "<p class=\"verdict\">2 threads are ");
    assert_contains(run->out, "Threads queue for cache_mutex");
    assert_contains(run->out, "pthread_mutex_unlock(&amp;cache_mutex)");
}

static void test_refusals(void)
{
    const char *const alone = WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/matrix-1.weft";
    assert_refused(1, "Cannot read runs.json", ARGS("export", "-f", "html", "-o", "-", SOURCES));
    assert_refused(1, "Name one recording", ARGS("export", "-f", "csv", "-o", "-", DEMO));
    assert_refused(1, "need a study",
                   ARGS("export", "-f", "html", "--forecast", "8", "-o", "-", alone));
    assert_refused(2, "for the html page",
                   ARGS("export", "-f", "csv", "--forecast", "8", "-o", "-", DEMO));
    assert_refused(2, "takes a folder",
                   ARGS("export", "-f", "html", "--source", alone, "-o", "-", DEMO));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/page/names-stay-text", test_names_stay_text);
    g_test_add_func("/page/lanes", test_lanes);
    g_test_add_func("/page/large-run-stays-small", test_large_run_stays_small);
    g_test_add_func("/page/reads-only-source-code", test_reads_only_source_code);
    g_test_add_func("/page/run-carries-the-study", test_run_carries_the_study);
    g_test_add_func("/page/refusals", test_refusals);
    return g_test_run();
}
