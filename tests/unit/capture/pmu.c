/* Finding the PMUs in a made-up /sys folder, and correcting for multiplexing. */
#include "capture/sources/counters/pmu.h"
#include "tests/support/run.h"

static void add_device(TestFolder *folder, const char *name, const char *type,
                       const char *list_name, const char *list)
{
    const char *device = test_folder_path(folder, name);
    g_autofree char *type_path = g_build_filename(device, "type", NULL);
    g_autofree char *list_path = g_build_filename(device, list_name, NULL);
    g_assert_cmpint(g_mkdir_with_parents(device, 0700), ==, 0);
    g_assert_true(g_file_set_contents(type_path, type, -1, NULL));
    g_assert_true(!list || g_file_set_contents(list_path, list, -1, NULL));
}

static void assert_types(const TestFolder *folder, const uint32_t *expected)
{
    g_autofree uint32_t *types = weft_pmu_types(folder->path, 4);
    assert_same_bytes(types, 4 * sizeof *types, expected, 4 * sizeof *expected);
}

static void test_one_kind_of_core(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    add_device(folder, "software", "1\n", NULL, NULL);
    add_device(folder, "uncore_imc", "12\n", "cpumask", "0\n");
    g_assert_false(weft_pmu_exists(folder->path));
    add_device(folder, "cpu", "4\n", NULL, NULL);
    g_assert_true(weft_pmu_exists(folder->path));
    assert_types(folder, (uint32_t[]){0, 0, 0, 0});
}

static void test_hybrid(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    add_device(folder, "cpu_core", "4\n", "cpus", "0-1\n");
    assert_types(folder, (uint32_t[]){0, 0, 0, 0});
    add_device(folder, "cpu_atom", "10\n", "cpus", "2-15\n");
    g_assert_true(weft_pmu_exists(folder->path));
    assert_types(folder, (uint32_t[]){4, 4, 10, 10});
}

static void test_multiplexing(void)
{
    const WeftPmuTimes before = {1000, 400};
    g_assert_cmpuint(weft_pmu_scale(50, before, (WeftPmuTimes){1300, 700}), ==, 50);
    g_assert_cmpuint(weft_pmu_scale(50, before, (WeftPmuTimes){1300, 500}), ==, 150);
    g_assert_cmpuint(weft_pmu_scale(50, before, (WeftPmuTimes){1300, 400}), ==, 50);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pmu/one-kind-of-core", test_one_kind_of_core);
    g_test_add_func("/pmu/hybrid", test_hybrid);
    g_test_add_func("/pmu/multiplexing", test_multiplexing);
    return g_test_run();
}
