/* The formats for other tools: their totals, and that hostile names stay text in each. */
#include "analysis/export/formats.h"
#include "analysis/model/text.h"
#include "tests/support/pftrace.h"
#include "tests/unit/export/fixtures.h"

#include <gio/gio.h>
#include <string.h>

static char *export_text(const WeftTrace *trace, const char *format, uint32_t view,
                         WeftProfileKind kind)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes =
        fixture_export(format, (WeftExport){.scope = scope, .view = view, .profile = kind});
    char *text = g_strdup(g_bytes_get_data(bytes, NULL));
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strchr(text, '\033'));
    return text;
}

static void assert_has_names(const char *text)
{
    for (const char *const *name = fixture_hostile_names; *name; name++) {
        g_autofree char *clean = weft_text_clean(*name, -1);
        assert_contains(text, clean);
    }
}

static void check_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                          G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                          G_GNUC_UNUSED void *data, G_GNUC_UNUSED GError **error)
{
    g_assert_cmpstr(name, !=, "script");
    g_assert_cmpstr(name, !=, "b");
}

static void keep_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize size,
                      void *data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(data, text, (gssize)size);
}

static void assert_markup_has_names(const char *markup)
{
    static const GMarkupParser parser = {.start_element = check_element, .text = keep_text};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, text, NULL);
    g_autoptr(GError) error = NULL;
    if (g_markup_parse_context_parse(context, markup, -1, &error))
        g_markup_parse_context_end_parse(context, &error);
    g_assert_no_error(error);
    assert_has_names(text->str);
}

static void test_pictures(void)
{
    g_autoptr(WeftTrace) trace = fixture_hostile();
    for (uint32_t view = WEFT_SVG_TIMELINE; view <= WEFT_SVG_FLAME; view++) {
        g_autofree char *svg = export_text(trace, "svg", view, WEFT_PROFILE_WALL);
        assert_markup_has_names(svg);
    }
    g_autofree char *html = export_text(trace, "html", 0, WEFT_PROFILE_CPU);
    assert_contains(html, "<title>&lt;script&gt;");
    *strstr(html, "</html>") = '\0';
    assert_markup_has_names(strstr(html, "<body>"));
}

static void test_graphviz(void)
{
    g_autoptr(WeftTrace) trace = fixture_hostile();
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "graph.dot");
    for (uint32_t view = WEFT_DOT_CALLS; view <= WEFT_DOT_WAKEUPS; view++) {
        g_autofree char *graph = export_text(trace, "dot", view, WEFT_PROFILE_CPU);
        g_assert_true(g_file_set_contents(path, graph, -1, NULL));
        g_autoptr(TestRun) run = test_run(ARGS("dot", "-Tsvg", path));
        g_assert_cmpint(run->status, ==, 0);
        assert_markup_has_names(strstr(run->out, "<svg"));
    }
}

static void test_csv(void)
{
    g_autoptr(WeftTrace) trace = fixture_hostile();
    for (uint32_t view = WEFT_CSV_THREADS; view <= WEFT_CSV_LOCKS; view++) {
        g_autofree char *table = export_text(trace, "csv", view, WEFT_PROFILE_CPU);
        assert_contains(table, ",\"'=SUM(A1)\"");
        assert_contains(table, ",\"' -1+1\"");
        assert_contains(table, ",\"q\"\"\\n\\\"");
        g_assert_false(g_regex_match_simple("(^|,)\"? *[-=+@]", table, G_REGEX_MULTILINE, 0));
        guint expected = 0, commas = 0;
        bool is_quoted = false;
        for (const char *next = table; *next; next++) {
            is_quoted ^= *next == '"';
            commas += *next == ',' && !is_quoted;
            if (*next == '\n') {
                expected = expected ? expected : commas;
                g_assert_cmpuint(commas, ==, expected);
                commas = 0;
            }
        }
    }
}

static void test_perfetto(void)
{
    g_autoptr(WeftTrace) trace = fixture_hostile();
    g_autofree char *text = export_text(trace, "perfetto", 0, WEFT_PROFILE_CPU);
    g_autoptr(JsonNode) root = json_from_string(text, NULL);
    g_autoptr(JsonNode) names = json_path_query("$.traceEvents[*].args.name", root, NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < json_array_get_length(json_node_get_array(names)); i++)
        g_string_append(all, json_array_get_string_element(json_node_get_array(names), i));
    assert_has_names(all->str);

    /* Read back as ftrace text, its switches and wakeups give each thread the same running time. */
    g_autoptr(WeftTrace) copy = fixture_load_text(
        json_object_get_string_member(json_node_get_object(root), "systemTraceEvents"));
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares expected, actual;
        weft_track_shares(&trace->threads[i].track, trace->range, &expected);
        weft_track_shares(&scenario_find(copy, trace->threads[i].tid)->track, copy->range, &actual);
        g_assert_cmpint(actual.state[WEFT_STATE_RUNNING], ==, expected.state[WEFT_STATE_RUNNING]);
    }
}

static void test_perfetto_made_up_ids(void)
{
    g_autoptr(GBytes) input = pftrace_from_text(
        "3:1 1{1:0 2{1:1000 2:0 4{2:0 3:120 5:'app' 6:5 7:120}} 2{1:1100 2:5 11{1:900000 2:0}} "
        "2{1:2000 2:5 4{1:'app' 2:5 3:120 4:1 5:'stranger' 6:6 7:120}} "
        "2{1:2100 2:6 4{1:'stranger' 2:6 3:120 4:1 6:0 7:120}}}");
    g_autoptr(WeftTrace) trace = fixture_load(input);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes =
        fixture_export("perfetto", (WeftExport){.scope = scope, .is_narrowed = true});
    const char *text = g_bytes_get_data(bytes, NULL);
    assert_contains(text, "next_comm=<other> next_pid=4194306 ");
    assert_contains(
        text,
        "\"pid\":4194307,\"tid\":4194307,\"name\":\"process_name\",\"args\":{\"name\":\"System\"}");
}

/* Sums the last number of the lines that match. */
static int64_t sum_lines(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int64_t sum = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        sum += g_ascii_strtoll(number, NULL, 10);
    }
    return sum;
}

static uint64_t read_varint(const uint8_t **next)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = *(*next)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
}

/* The sum of each sample's last value, which ends its message. */
static int64_t sum_pprof(GBytes *file)
{
    g_autoptr(GInputStream) packed = g_memory_input_stream_new_from_bytes(file);
    g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
    g_autoptr(GInputStream) stream = g_converter_input_stream_new(packed, G_CONVERTER(gzip));
    uint8_t bytes[1 << 14];
    gsize size;
    g_assert_true(g_input_stream_read_all(stream, bytes, sizeof bytes, &size, NULL, NULL));
    int64_t sum = 0;
    for (const uint8_t *next = bytes; next < bytes + size;) {
        const uint64_t key = read_varint(&next), length = read_varint(&next);
        const uint8_t *end = key % 8 == 2 ? next + length : next;
        uint64_t last = 0;
        while (key / 8 == 2 && next < end)
            last = read_varint(&next);
        sum += (int64_t)last;
        next = end;
    }
    return sum;
}

static void test_totals(void)
{
    g_autoptr(WeftTrace) trace = scenario_random(3, 2, 5, 800);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    for (WeftProfileKind kind = 0; kind < WEFT_PROFILE_KIND_COUNT; kind++) {
        g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
        const int64_t total =
            kind == WEFT_PROFILE_CPU ? (int64_t)profile->total.samples : profile->total.time;
        g_autofree char *folded = export_text(trace, "folded", 0, kind);
        g_assert_cmpint(sum_lines(folded, " (\\d+)$"), ==, total);
        g_autofree char *callgrind = export_text(trace, "callgrind", 0, kind);
        g_assert_cmpint(sum_lines(callgrind, "(?<!calls=1 0\\n)^\\d+ (\\d+)$"), ==, total);
        g_autoptr(GBytes) pprof =
            fixture_export("pprof", (WeftExport){.scope = scope, .profile = kind});
        g_assert_cmpint(sum_pprof(pprof), ==, profile->total.time);
    }
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    g_autofree char *intervals = export_text(trace, "csv", WEFT_CSV_INTERVALS, WEFT_PROFILE_CPU);
    g_assert_cmpint(sum_lines(intervals, ",(\\d+),running,"), ==, shares.state[WEFT_STATE_RUNNING]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/formats/pictures", test_pictures);
    g_test_add_func("/formats/graphviz", test_graphviz);
    g_test_add_func("/formats/csv", test_csv);
    g_test_add_func("/formats/perfetto", test_perfetto);
    g_test_add_func("/formats/perfetto-made-up-ids", test_perfetto_made_up_ids);
    g_test_add_func("/formats/totals", test_totals);
    return g_test_run();
}
