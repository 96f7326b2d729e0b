/* Series in the reports and the exports. */
#include "tests/unit/system/machine.h"

#include "analysis/export/formats.h"

static WeftTrace *load_machine(void)
{
    g_autoptr(GString) text = text_of_machine();
    return fixture_load_text(text->str);
}

static void test_report(void)
{
    g_autoptr(WeftTrace) trace = load_machine();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) root = fixture_report_json(scope, (WeftReportOptions){0});
    assert_query(root, "$.cpus[0].irq_ns", "30000");
    assert_query(root, "$.cpus[0].softirq_ns", "40000");
    assert_query(root, "$.cpus[0].idle_ns", "290000");
    assert_query(root, "$.cpus[0].running_ns", "640000");
    assert_query(root, "$.cpus[0].mean_khz", "2500000");
    assert_query(root, "$.cpus[1].softirq_ns", "0");
    assert_query(root, "$.cpus[1].mean_khz", "null");
    assert_query(root, "$.threads[0].softirq_ns", "40000");
    assert_query(root, "$.system.spans[4].name", "\"flush_to_disk\"");
    assert_query(root, "$.system.spans[4].count", "1");
    assert_query(root, "$.system.spans[4].time_ns", "90000");
    assert_query(root, "$.system.spans[6].bytes", "4096");
    assert_query(root, "$.system.spans[6].waits_ended", "1");
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){0});
    assert_contains(text, "620 us for which these threads had a CPU, interrupts took 10.0 us");
}

/* What was not recorded is unknown, and not zero. */
static void test_report_without_events(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) root = fixture_report_json(scope, (WeftReportOptions){0});
    assert_query(root, "$.cpus[0].irq_ns", "null");
    assert_query(root, "$.threads[0].softirq_ns", "null");
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){.parts = WEFT_PART_SYSTEM});
    assert_contains(text, "`weft record --system`");
}

static void test_copies(void)
{
    g_autoptr(WeftTrace) trace = load_machine();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    for (int scrubs = 0; scrubs < 2; scrubs++) {
        g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){scope, .scrub = scrubs});
        g_autoptr(WeftTrace) copy = fixture_load(bytes);
        for (WeftSeriesKind kind = 0; kind < WEFT_SERIES_KIND_COUNT; kind++) {
            g_autofree char *expected = describe_series(trace, kind);
            assert_series(copy, kind, expected);
        }
    }
}

static void test_crop(void)
{
    g_autoptr(WeftTrace) trace = load_machine();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = (WeftRange){TEXT_AT(300), TEXT_AT(710)};
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    assert_series(copy, WEFT_SERIES_FREQUENCY, "0 300 3000000\n");
    assert_series(copy, WEFT_SERIES_IDLE, "0 'state 2' 300 300 500 0 0 cut\n");
    assert_series(copy, WEFT_SERIES_BLOCK, "disk 8:16 'read' 300 300 405 71 71 cut\n");
    assert_series(copy, WEFT_SERIES_SOFTIRQ, "");
}

/* Another tool's tracks have a program's own names. */
static WeftTrace *create_with_names(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    for (const char *const *name = fixture_hostile_names; *name; name++) {
        WeftSeriesStep step = {AT(1), WEFT_SERIES_SLICES, WEFT_STEP_BEGIN, .device = *name,
                               .name = *name};
        weft_machine_feed_series(scenario_machine(scenario), &step);
        step.time = AT(900);
        step.action = WEFT_STEP_END;
        weft_machine_feed_series(scenario_machine(scenario), &step);
        step.kind = WEFT_SERIES_COUNTER;
        step.action = WEFT_STEP_POINT;
        weft_machine_feed_series(scenario_machine(scenario), &step);
    }
    scenario_at(scenario, 1000);
    return scenario_finish(scenario);
}

static JsonNode *parse_json(GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    JsonNode *root = json_from_string(g_bytes_get_data(bytes, NULL), &error);
    g_assert_no_error(error);
    return root;
}

static void test_names_stay_text(void)
{
    g_autoptr(WeftTrace) trace = create_with_names();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) scrubbed = fixture_export("weft", (WeftExport){scope, .scrub = true});
    g_autoptr(WeftTrace) copy = fixture_load(scrubbed);
    g_assert_cmpuint(trace->series.count, >, 0);
    g_assert_cmpuint(copy->series.count, ==, 0);

    g_autoptr(GBytes) json = fixture_export("perfetto", (WeftExport){.scope = scope});
    json_node_unref(parse_json(json));
    g_autoptr(GBytes) svg = fixture_export("svg", (WeftExport){.scope = scope});
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    g_assert_true(g_markup_parse_context_parse(parser, g_bytes_get_data(svg, NULL), -1, NULL));
    g_assert_null(strstr(g_bytes_get_data(svg, NULL), "<script"));
}

static void test_other_formats(void)
{
    g_autoptr(WeftTrace) trace = load_machine();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) csv = fixture_export("csv", (WeftExport){scope, .view = WEFT_CSV_TRACKS});
    const char *table = g_bytes_get_data(csv, NULL);
    assert_contains(table, "\nblock,,\"disk 8:16\",\"read\",210000,195000,10000,4096,71,71\n");
    assert_contains(table, "\nfrequency,0,\"\",\"\",250000,750000,,3000000,,\n");

    g_autoptr(GBytes) json = fixture_export("perfetto", (WeftExport){.scope = scope});
    json_node_unref(parse_json(json));
    const char *events = g_bytes_get_data(json, NULL);
    assert_contains(events, "\"name\":\"NET_RX\",\"ts\":100.000,\"dur\":50.000");
    assert_contains(events,
                    "\"name\":\"CPU 0 frequency\",\"ts\":250.000,\"args\":{\"kHz\":3000000}");

    g_autoptr(GBytes) svg = fixture_export("svg", (WeftExport){.scope = scope});
    assert_contains(g_bytes_get_data(svg, NULL), ">gfx GPU jobs<");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/system/report", test_report);
    g_test_add_func("/system/report-without-events", test_report_without_events);
    g_test_add_func("/system/copies", test_copies);
    g_test_add_func("/system/crop", test_crop);
    g_test_add_func("/system/names-stay-text", test_names_stay_text);
    g_test_add_func("/system/other-formats", test_other_formats);
    return g_test_run();
}
