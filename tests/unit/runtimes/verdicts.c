/* The verdicts on recordings of programs in other runtimes, which need none of their toolchains.
 *
 * Each line of a RUNTIME.tsv here has a program, and the cause, function, `via` and object of its
 * first finding. Those four are globs, and "-" stands for none: a healthy program has no cause.
 * The program's runs with 1 and 2 threads are recordings/RUNTIME-PROGRAM-N.weft, which were made by
 * `weft scale` on two CPUs and copied with `weft export --scrub`. */
#include "analysis/import/load.h"
#include "tests/unit/diagnose/support.h"

#include <string.h>

#define FOLDER WEFT_SOURCE_DIR "/tests/unit/runtimes"

enum {
    PROGRAM,
    CAUSE,
    FUNCTION,
    VIA,
    OBJECT,
    COLUMN_COUNT
};

static WeftTrace *load(const char *program, int threads)
{
    g_autofree char *path = g_strdup_printf(FOLDER "/recordings/%s-%d.weft", program, threads);
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load(path, NULL, &error);
    g_assert_no_error(error);
    return trace;
}

static void check(const char *what, const char *given, const char *expected)
{
    if (given ? !g_pattern_match_simple(expected, given)
              : !g_str_equal(expected, "-") && !g_str_equal(expected, "*"))
        g_test_fail_printf("the %s is %s, not %s", what, given ? given : "-", expected);
}

static const char *name_of(const WeftStacks *stacks, uint32_t function)
{
    return function ? stacks->functions[function].name : NULL;
}

static void test_verdict(gconstpointer data)
{
    const char *const *row = data;
    WeftTrace *trace = load(row[PROGRAM], 2);
    g_autoptr(Verdict) verdict = judge(load(row[PROGRAM], 1), trace);
    const GArray *findings = verdict->comparison->findings;
    if (findings->len == 0) {
        check("cause", NULL, row[CAUSE]);
        return;
    }
    const WeftFinding *first = &g_array_index(findings, WeftFinding, 0);
    g_test_message("%s", first->summary);
    check("cause", weft_cause_name(first->cause), row[CAUSE]);
    check("function", name_of(&trace->stacks, first->function), row[FUNCTION]);
    check("via", name_of(&trace->stacks, first->via), row[VIA]);
    check("object", first->object, row[OBJECT]);
}

static void add_tests(const char *table, GPtrArray *rows)
{
    g_autofree char *runtime = g_strndup(table, strlen(table) - strlen(".tsv"));
    g_autofree char *path = g_build_filename(FOLDER, table, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line == '#' || **line == '\0')
            continue;
        g_autofree char *whole = g_strconcat(runtime, "-", *line, NULL);
        char **row = g_strsplit(whole, "\t", -1);
        g_assert_cmpuint(g_strv_length(row), ==, COLUMN_COUNT);
        g_ptr_array_add(rows, row);
        g_autofree char *name = g_strconcat("/runtimes/", row[PROGRAM], NULL);
        g_test_add_data_func(name, row, test_verdict);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GDir) folder = g_dir_open(FOLDER, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (g_str_has_suffix(name, ".tsv"))
            add_tests(name, rows);
    }
    return g_test_run();
}
