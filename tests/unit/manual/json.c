/* docs/json.md lists exactly the fields that are printed. A field goes by its jq path. */
#include "tests/unit/export/fixtures.h"
#include "tests/unit/manual/support.h"

#include <string.h>

/* Objects whose keys are causes or reasons. */
static const char *const maps[] = {"account", "blocked_by", "awaited_by", NULL};

typedef struct {
    GHashTable *documented;
    GHashTable *printed;
    GPtrArray
        *rows; /* GStrv: the paths that one field of a table has, one of which must print it */
} Fields;

static void add_row(Fields *fields, GStrv objects, const char *row)
{
    g_auto(GStrv) cells = g_strsplit(row, "|", 3);
    g_auto(GStrv) names = find_all("`(\\w+)`", cells[1]);
    for (char **name = names; *name; name++) {
        g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
        for (char **object = objects; *object; object++) {
            char *path = g_strconcat(*object, g_str_equal(*object, ".") ? "" : ".", *name, NULL);
            g_strv_builder_add(paths, path);
            g_hash_table_add(fields->documented, path);
        }
        g_ptr_array_add(fields->rows, g_strv_builder_end(paths));
    }
}

/* Reads the tables under the headings that name the command, or all commands. */
static void fields_init(Fields *fields, const char *command)
{
    fields->documented = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    fields->printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    fields->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autofree char *page = read_source("docs/json.md");
    g_auto(GStrv) lines = g_strsplit(page, "\n", -1);
    g_auto(GStrv) objects = NULL;
    bool applies = false;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "## ")) {
            applies = strstr(*line, command) || g_str_has_prefix(*line, "## All");
        } else if (g_str_has_prefix(*line, "At `")) {
            g_strfreev(objects);
            objects = find_all("`([^`]+)`", *line);
        } else if (applies && objects && g_str_has_prefix(*line, "| `")) {
            add_row(fields, objects, *line);
        }
    }
}

static void fields_deinit(Fields *fields)
{
    g_hash_table_unref(fields->documented);
    g_hash_table_unref(fields->printed);
    g_ptr_array_unref(fields->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_deinit)

static void visit(Fields *fields, const char *path, JsonNode *node);

static void visit_object(Fields *fields, const char *path, JsonObject *object)
{
    g_autoptr(GList) names = json_object_get_members(object);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *field = g_strconcat(path, ".", name->data, NULL);
        if (g_hash_table_add(fields->printed, g_strdup(field)) &&
            !g_hash_table_contains(fields->documented, field))
            complain("%s is printed and not documented", field);
        if (!g_strv_contains(maps, name->data))
            visit(fields, field, json_object_get_member(object, name->data));
    }
}

static void visit(Fields *fields, const char *path, JsonNode *node)
{
    if (JSON_NODE_HOLDS_OBJECT(node))
        visit_object(fields, path, json_node_get_object(node));
    if (!JSON_NODE_HOLDS_ARRAY(node))
        return;
    g_autofree char *element = g_strconcat(path, "[]", NULL);
    JsonArray *array = json_node_get_array(node);
    for (guint i = 0; i < json_array_get_length(array); i++)
        visit(fields, element, json_array_get_element(array, i));
}

static void check_all_were_printed(const Fields *fields)
{
    g_assert_cmpuint(fields->rows->len, >, 0);
    for (guint i = 0; i < fields->rows->len; i++) {
        char **paths = fields->rows->pdata[i];
        char **path = paths;
        while (*path && !g_hash_table_contains(fields->printed, *path))
            path++;
        if (!*path)
            complain("%s is documented and not printed", paths[0]);
    }
}

static void mark(Scenario *scenario, WeftMarkKind kind, const char *name)
{
    const WeftRecord record = {WEFT_RECORD_MARK,
                               .mark = {AT(scenario_now(scenario)), 1, kind, name, 7, 0}};
    weft_machine_add(scenario_machine(scenario), &record);
}

static void draw(Scenario *scenario, WeftSeriesKind kind, WeftStepAction action)
{
    const WeftSeriesStep step = {AT(scenario_now(scenario)), kind, action, .tid = 1,
                                 .device = "gfx"};
    weft_machine_feed_series(scenario_machine(scenario), &step);
}

/* One frame in ten runs for longer, and waits for a lock as well. */
static WeftTrace *create_game(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "game");
    scenario_thread(scenario, 2, 1, "loader");
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    for (int frame = 0; frame < 10; frame++) {
        mark(scenario, WEFT_MARK_FRAME, "frame");
        mark(scenario, WEFT_MARK_COUNTER, "sprites");
        const int64_t drawing = frame == 5 ? 20000 : 5000;
        scenario_work(scenario, 1, drawing, "main;draw");
        draw(scenario, WEFT_SERIES_VBLANK, WEFT_STEP_POINT);
        draw(scenario, WEFT_SERIES_GPU, WEFT_STEP_BEGIN);
        scenario_advance(scenario, drawing);
        draw(scenario, WEFT_SERIES_GPU, WEFT_STEP_END);
        if (frame != 5)
            continue;
        scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main;draw");
        scenario_work(scenario, 2, 30000, "loader;decode");
        scenario_advance(scenario, 30000);
        scenario_wake(scenario, 2, 1, "loader;libc.so.6!pthread_mutex_unlock");
        scenario_run(scenario, 0, 1);
    }
    return scenario_finish(scenario);
}

/* A serial section behind a lock, so that the first finding has a next limit. */
static void visit_two_causes(Fields *fields, const char *command)
{
    const char *const recordings[] = {
        WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/indexer-1.weft",
        WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/indexer-2.weft"};
    const bool is_pair = g_str_equal(command, "compare");
    g_autoptr(JsonObject) object = test_run_weft_json(
        ARGS(command, "--json", recordings[!is_pair], is_pair ? recordings[1] : NULL));
    visit_object(fields, "", object);
}

static void test_report(void)
{
    g_auto(Fields) fields;
    fields_init(&fields, "`weft report`");
    const WeftReportOptions options = {
        .parts = FIXTURE_ALL_PARTS | WEFT_PART_LONGEST | WEFT_PART_FUNCTION | WEFT_PART_INSTANT |
                 WEFT_PART_ZONES,
        .profile = WEFT_PROFILE_WALL,
        .function = "main",
        .instant = 0.05,
    };
    WeftTrace *(*const creators[])(void) = {fixture_convoy, create_game, fixture_real_time};
    for (size_t i = 0; i < G_N_ELEMENTS(creators); i++) {
        g_autoptr(WeftTrace) trace = creators[i]();
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(JsonNode) root = fixture_report_json(scope, options);
        visit(&fields, "", root);
    }
    g_autoptr(JsonObject) real = test_run_weft_json(ARGS(
        "report", "--json", "--events=", "--limit=1", (WEFT_SOURCE_DIR "/traces/imbalance.weft")));
    visit_object(&fields, "", real);
    visit_two_causes(&fields, "report");
    check_all_were_printed(&fields);
}

static void test_compare(void)
{
    g_auto(Fields) fields;
    fields_init(&fields, "`weft compare`");
    g_autoptr(JsonObject) object = test_run_weft_json(
        ARGS("compare", "--json", "--forecast", "64", (WEFT_SOURCE_DIR "/traces/demo")));
    visit_object(&fields, "", object);
    g_autoptr(JsonObject) controlled = test_run_weft_json(
        ARGS("compare", "--json", (WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/dither")));
    visit_object(&fields, "", controlled);
    visit_two_causes(&fields, "compare");
    const char *study = WEFT_SOURCE_DIR "/traces/demo";
    g_autoptr(JsonObject) gated =
        test_run_weft_json(ARGS("compare", "--json", "--max-slowdown", "5", study, study));
    visit_object(&fields, "", gated);
    check_all_were_printed(&fields);
}

static void test_what_if(void)
{
    g_auto(Fields) fields;
    fields_init(&fields, "`weft what-if`");
    visit_two_causes(&fields, "what-if");
    check_all_were_printed(&fields);
}

static void test_query(void)
{
    g_auto(Fields) fields;
    fields_init(&fields, "`weft query`");
    g_autoptr(JsonObject) object = test_run_weft_json(
        ARGS("query", "--json", (WEFT_SOURCE_DIR "/traces/imbalance.weft"), "SELECT 1 WHERE 0"));
    visit_object(&fields, "", object);
    check_all_were_printed(&fields);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/report", test_report);
    g_test_add_func("/json/query", test_query);
    g_test_add_func("/json/compare", test_compare);
    g_test_add_func("/json/what-if", test_what_if);
    return g_test_run();
}
