/* Real files from the folder that WEFT_CORPUS names, against the values in its manifest.tsv. */
#include "tests/unit/import/check.h"

enum {
    FILE_NAME,
    SWITCHES,
    SAMPLES,
    TID,
    RUNNING_MIN,
    RUNNING_MAX,
    COLUMN_COUNT
};

static WeftTrace *load(const char *name)
{
    g_autofree char *path = g_build_filename(g_getenv("WEFT_CORPUS"), name, NULL);
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load(path, NULL, &error);
    g_assert_no_error(error);
    return trace;
}

static void test_values(const void *data)
{
    char *const *row = data;
    g_autoptr(WeftTrace) trace = load(row[FILE_NAME]);
    g_assert_cmpuint(trace->counters.switches, ==, g_ascii_strtoull(row[SWITCHES], NULL, 10));
    g_assert_cmpuint(trace->counters.samples, ==, g_ascii_strtoull(row[SAMPLES], NULL, 10));
    g_assert_false(check_has_warning(trace, "not understood"));
    g_assert_false(check_has_warning(trace, "damaged"));
    g_assert_false(check_has_warning(trace, "format"));
    if (g_str_equal(row[TID], "-"))
        return;
    const WeftThread *thread = check_thread(trace, (int32_t)g_ascii_strtoll(row[TID], NULL, 10));
    double running = (double)check_time_in(thread, WEFT_STATE_RUNNING);
    g_assert_cmpfloat(running, >=, 0.999 * g_ascii_strtod(row[RUNNING_MIN], NULL));
    g_assert_cmpfloat(running, <=, 1.001 * g_ascii_strtod(row[RUNNING_MAX], NULL));
}

/* That folder's manifest has one running time, from Perfetto's trace processor, which leaves out a
 * CPU's first and last run. Its samples are of any event. */
static void test_perfetto_values(const void *data)
{
    char *const *row = data;
    g_autofree char *name = g_build_filename("perfetto", row[FILE_NAME], NULL);
    g_autoptr(WeftTrace) trace = load(name);
    g_assert_cmpuint(trace->counters.switches, ==, g_ascii_strtoull(row[SWITCHES], NULL, 10));
    g_assert_cmpuint(trace->counters.samples + trace->counters.other_samples, ==,
                     g_ascii_strtoull(row[SAMPLES], NULL, 10));
    g_assert_false(check_has_warning(trace, "damaged"));
    g_assert_false(check_has_warning(trace, "left out"));
    if (g_str_equal(row[TID], "-"))
        return;
    const WeftThread *thread = check_thread(trace, (int32_t)g_ascii_strtoll(row[TID], NULL, 10));
    const double expected = g_ascii_strtod(row[RUNNING_MIN], NULL);
    g_assert_cmpfloat_with_epsilon((double)check_time_in(thread, WEFT_STATE_RUNNING), expected,
                                   0.02 * expected);
}

/* Text has microseconds, and `trace-cmd report` no interrupt flags. */
static void test_agreement(const void *data)
{
    char *const *names = data;
    g_autoptr(WeftTrace) first = load(names[0]);
    g_autoptr(WeftTrace) other = load(names[1]);
    check_same(other, first, 1000,
               !check_has_warning(first, "flag interrupts") &&
                   !check_has_warning(other, "flag interrupts"));
}

/* The figures are sums over the entries and exits that `trace-cmd report -t` prints. */
static void test_interrupts(void)
{
    static const WeftInterruptTime expected[] = {
        {37906761, 36590208}, {7972769, 6771249}, {9637744, 3245196}, {4398442, 466271116}};
    g_autoptr(WeftTrace) trace = load("dat/v7-zstd-x86_64-4cpu-5.15-kernel-stacks.dat");
    for (uint32_t cpu = 0; cpu < G_N_ELEMENTS(expected); cpu++) {
        const WeftInterruptTime time = weft_series_interrupts(&trace->series, cpu, trace->range);
        g_assert_cmpint(time.irq, ==, expected[cpu].irq);
        g_assert_cmpint(time.softirq, ==, expected[cpu].softirq);
    }
}

/* The other jobs that were submitted lack their start or their end. */
static void test_gpu_jobs(void)
{
    g_autoptr(WeftTrace) trace = load("dat/v6-x86_64-4cpu-4.11-gpuvis-private-option.dat");
    const WeftSeries *ring = weft_series_find(&trace->series, WEFT_SERIES_GPU, WEFT_NONE);
    g_assert_cmpstr(ring->device, ==, "gfx");
    g_assert_cmpuint(ring->count, ==, 639);
    g_assert_cmpuint(ring->row_count, ==, 1);
}

/* The forms of one run have the same name up to its first dot. */
static void add_tests(char **row, GHashTable *runs, GPtrArray *lists)
{
    char *name = row[FILE_NAME];
    char *run = g_strndup(name, strcspn(name, "."));
    char *first = g_hash_table_lookup(runs, run);
    if (first && g_str_has_prefix(name, "own/")) {
        g_autofree char *path = g_strconcat("/corpus/agreement/", name, NULL);
        char **pair = g_strdupv((char *[]){first, name, NULL});
        g_ptr_array_add(lists, pair);
        g_test_add_data_func(path, pair, test_agreement);
    }
    g_hash_table_insert(runs, run, first ? first : name);
    g_autofree char *path = g_strconcat("/corpus/values/", name, NULL);
    g_test_add_data_func(path, row, test_values);
}

/* Its rows, as lists of columns. */
static GPtrArray *read_manifest(const char *folder)
{
    g_autofree char *path = g_build_filename(g_getenv("WEFT_CORPUS"), folder, "manifest.tsv", NULL);
    g_autofree char *manifest = NULL;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(path, &manifest, NULL, &error);
    g_assert_no_error(error);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(manifest), "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; *line; line++) {
        char **row = g_strsplit(*line, "\t", -1);
        g_assert_cmpuint(g_strv_length(row), >=, COLUMN_COUNT);
        g_ptr_array_add(rows, row);
    }
    return rows;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GPtrArray) rows = read_manifest(".");
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++)
        add_tests(rows->pdata[i], runs, lists);

    g_autoptr(GPtrArray) perfetto_rows = read_manifest("perfetto");
    for (guint i = 0; i < perfetto_rows->len; i++) {
        char **row = perfetto_rows->pdata[i];
        g_autofree char *path = g_strconcat("/corpus/perfetto/", row[FILE_NAME], NULL);
        g_test_add_data_func(path, row, test_perfetto_values);
    }
    g_test_add_func("/corpus/interrupts", test_interrupts);
    g_test_add_func("/corpus/gpu-jobs", test_gpu_jobs);
    return g_test_run();
}
