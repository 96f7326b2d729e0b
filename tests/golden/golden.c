/* One scenario in, and each output compared with the file of its name in this folder.
 *
 * After a deliberate change, run this with WEFT_UPDATE_GOLDEN=1 and review the files' diff. */
#include "analysis/export/formats.h"
#include "analysis/export/report/sections/findings.h"
#include "tests/unit/export/fixtures.h"

#include <string.h>

typedef struct {
    const char *file;
    WeftReportOptions report;
    const char *format; /* or NULL for a report */
    uint32_t view;
} Case;

static const Case cases[] = {
    {"threads.txt", .report = {WEFT_PART_THREADS}},
    {"waits.txt", .report = {WEFT_PART_WAITS | WEFT_PART_LOCKS | WEFT_PART_WAKERS}},
    {"scheduling.txt",
     .report = {WEFT_PART_LATENCY | WEFT_PART_CRITICAL_PATH | WEFT_PART_PARALLELISM}},
    {"instant.txt", .report = {WEFT_PART_INSTANT, .instant = 0.0145}},
    {"cpu-profile.txt", .report = {WEFT_PART_FLAT | WEFT_PART_MODULES | WEFT_PART_TREE |
                                       WEFT_PART_LINES | WEFT_PART_FUNCTION,
                                   .function = "look"}},
    {"wall-profile.txt",
     .report = {WEFT_PART_TREE | WEFT_PART_BOTTOM_UP, WEFT_PROFILE_WALL, .limit = 12}},
    {"stacks.folded", .format = "folded"},
    {"calls.dot", .format = "dot", .view = WEFT_DOT_CALLS},
    {"wakeups.dot", .format = "dot", .view = WEFT_DOT_WAKEUPS},
    {"intervals.csv", .format = "csv", .view = WEFT_CSV_INTERVALS},
    {"perfetto.json", .format = "perfetto"},
    {"timeline.svg", .format = "svg", .view = WEFT_SVG_TIMELINE},
};

static void compare(const char *file, const char *actual)
{
    g_autofree char *path = g_build_filename(WEFT_SOURCE_DIR, "tests", "golden", file, NULL);
    if (g_getenv("WEFT_UPDATE_GOLDEN"))
        g_assert_true(g_file_set_contents(path, actual, -1, NULL));
    g_autofree char *expected = NULL;
    g_assert_true(g_file_get_contents(path, &expected, NULL, NULL));
    g_auto(GStrv) actual_lines = g_strsplit(actual, "\n", -1);
    g_auto(GStrv) expected_lines = g_strsplit(expected, "\n", -1);
    if (strcmp(actual, expected) != 0)
        g_test_message("the output is now:\n%s", actual);
    g_assert_cmpstrv(actual_lines, expected_lines);
}

static void test_case(const void *data)
{
    const Case *test = data;
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    if (test->format) {
        g_autoptr(GBytes) bytes =
            fixture_export(test->format, (WeftExport){.scope = scope, .view = test->view});
        compare(test->file, g_bytes_get_data(bytes, NULL));
    } else {
        g_autofree char *text = fixture_report(scope, test->report);
        /* The notes that end a report are the loader's, and have tests of their own. */
        char *notes = strstr(text, "\nNote: ");
        if (notes)
            *notes = '\0';
        compare(test->file, text);
    }
}

/* The finding is made up, so that this tests its layout and not the diagnosis. */
static void test_finding(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    char summary[] = "Threads queue for cache_mutex, which lookup() holds (cache.c:89). While they "
                     "wait, the holder is mostly in parse_entry().";
    char advice[] = "Do that work outside the lock.";
    const WeftFinding finding = {
        .cost = US(56000),
        .predicted_wall = US(72000),
        .next_limit.cause = WEFT_CAUSE_UNEXPLAINED,
        .stack = scenario_find(trace, 11)->samples[0].stack,
        .summary = summary,
        .advice = advice,
        .range = {AT(10000), AT(26000)},
    };
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof finding);
    g_array_append_val(findings, finding);
    g_auto(WeftTerminal) terminal = {.text = g_string_new(NULL), .width = 80};
    weft_findings_write(trace, findings, 1, true, &terminal);
    compare("finding.txt", terminal.text->str);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/golden/", cases[i].file, NULL);
        g_test_add_data_func(name, &cases[i], test_case);
    }
    g_test_add_func("/golden/finding.txt", test_finding);
    return g_test_run();
}
