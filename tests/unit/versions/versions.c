/* A recording of each version of the file format, as the recorder of that version wrote it, must
 * give the values beside it for ever. Never make these files again: add one for a new version.
 *
 * Each is tests/workloads/waits/game.c, recorded with --only-target, and with the names of other
 * processes overwritten. Each line of its table has a path into the JSON report and the value
 * there. */
#include "format/chunk.h"
#include "tests/unit/export/fixtures.h"

static GBytes *read_kept(const char *name, const char *ending)
{
    g_autofree char *path =
        g_strdup_printf(WEFT_SOURCE_DIR "/tests/unit/versions/version-%s.%s", name, ending);
    char *contents;
    size_t size;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        g_error("Each version of the format needs a kept recording. Add %s.", path);
    return g_bytes_new_take(contents, size);
}

/* `name` starts with the version. */
static void test_version(const void *name)
{
    g_autoptr(GBytes) recording = read_kept(name, "weft");
    uint32_t stated = 0;
    g_assert_cmpuint(g_bytes_get_size(recording), >, WEFT_FILE_HEADER_SIZE);
    g_assert_true(weft_file_header_decode(g_bytes_get_data(recording, NULL), &stated));
    g_assert_cmpuint(stated, ==, g_ascii_strtoull(name, NULL, 10));

    g_autoptr(WeftTrace) trace = fixture_load(recording);
    g_assert_cmpint(trace->end.exit_status, ==, 0);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) report = fixture_report_json(scope, (WeftReportOptions){0});
    g_autoptr(GBytes) table = read_kept(name, "tsv");
    g_auto(GStrv) lines = g_strsplit(g_bytes_get_data(table, NULL), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), >, 1);
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, "\t", 2);
        g_autofree char *found = fixture_query(report, columns[0]);
        if (g_strcmp0(found, columns[1]) != 0)
            g_test_fail_printf("%s is %s, not %s", columns[0], found, columns[1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (uint32_t version = 1; version <= WEFT_FILE_VERSION; version++) {
        g_autofree char *path = g_strdup_printf("/versions/%u", version);
        g_test_add_data_func_full(path, g_strdup_printf("%u", version), test_version, g_free);
    }
    /* Long enough for the sampling rate to fall. */
    g_test_add_data_func("/versions/2-thinned", "2-thinned", test_version);
    /* From guests with one CPU, scrubbed. Their tables have what the programs are written to do.
     * The first has pages of 16 KiB and signed return addresses. The second is `latency inversion`.
     */
    g_test_add_data_func("/versions/2-arm64", "2-arm64", test_version);
    g_test_add_data_func("/versions/2-preempt-rt", "2-preempt-rt", test_version);
    return g_test_run();
}
