#include "analysis/import/perf/renamer.h"
#include "symbols/process/address_space.h"
#include "tests/unit/symbols/bench.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static const char subject[] = FIXTURE("subject-gcc");
static const char other[] = FIXTURE("subject-clang");

static void test_overlaps(void)
{
    enum {
        SIZE = 64
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    WeftAddressSpace *space = weft_address_space_create(1, NULL);
    uint64_t offsets[SIZE] = {0};
    for (uint64_t round = 1; round < 500; round++) {
        int32_t start = g_rand_int_range(random, 0, SIZE);
        int32_t end = g_rand_int_range(random, start + 1, MIN(start + 20, SIZE) + 1);
        WeftMappedRange added = {{(uint64_t)start, (uint64_t)end}, .file_offset = round * SIZE};
        weft_address_space_add(space, &added);
        for (uint64_t at = added.span.start; at < added.span.end; at++)
            offsets[at] = added.file_offset + at - added.span.start;
        for (uint64_t at = 0; at < SIZE; at++) {
            const WeftMappedRange *range = weft_address_ranges_find(space->ranges, at);
            g_assert_cmpuint(range ? range->file_offset + at - range->span.start : 0, ==,
                             offsets[at]);
        }
    }
    weft_address_space_destroy(space);
}

static void test_sort(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t count = 0; count < 100; count++) {
        g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(WeftAddressRange));
        for (uint64_t i = 0; i < count; i++)
            g_array_append_val(spans,
                               ((WeftAddressRange){(uint64_t)g_rand_int_range(random, 0, 20), i}));
        weft_address_ranges_sort(spans);
        const WeftAddressRange *all = (const WeftAddressRange *)spans->data;
        for (uint64_t i = 1; i < count; i++)
            g_assert_cmpuint(all[i - 1].start * count + all[i - 1].end, <,
                             all[i].start * count + all[i].end);
    }
}

static void test_fork_exec_and_reuse(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    uint64_t address = fixture_symbol(subject, "update", NULL);
    bench_map(bench, subject);
    weft_unwinder_fork(bench->unwinder, BENCH_PID, 200);
    weft_unwinder_fork(bench->unwinder, 200, 200);
    bench_map(bench, other);
    assert_stack(&bench->stacks, bench_locate(bench, 200, address), "update");
    assert_stack(&bench->stacks,
                 bench_locate(bench, BENCH_PID, fixture_symbol(other, "main", NULL)), "main");
    weft_unwinder_forget(bench->unwinder, 200);
    assert_stack(&bench->stacks, bench_locate(bench, 200, address), "[unknown]");
}

typedef struct {
    const char *path;
    int count;
} Opener;

static int open_file(void *data, const WeftFileRequest *request)
{
    Opener *opener = data;
    opener->count += request->start != 0;
    return request->start ? open(opener->path, O_RDONLY | O_CLOEXEC) : -1;
}

static void test_opens_once(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    Opener opener = {.path = test_folder_path(folder, "program")};
    run_tool(ARGS("cp", subject, opener.path));
    WeftFileSources sources = {.open_file = open_file, .data = &opener, .is_live = true};
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, &sources);
    uint8_t id[20];
    WeftMapping mapping = fixture_mapping(subject, id);
    mapping.path = "/in/a/container/program (deleted)";
    for (int32_t pid = 1; pid <= 50; pid++)
        weft_unwinder_map(bench->unwinder, pid, &mapping);
    unlink(opener.path);
    assert_stack(&bench->stacks, bench_locate(bench, 50, fixture_symbol(subject, "update", NULL)),
                 "update");
    g_assert_cmpint(opener.count, ==, 1);
    g_assert_cmpstr(bench->stacks.modules[1].path, ==, "/in/a/container/program");
}

static void test_refuses_another_build(void)
{
    uint8_t id[20];
    WeftMapping by_build_id = fixture_mapping(subject, id);
    by_build_id.path = other;
    WeftMapping by_inode = fixture_mapping(subject, id);
    by_inode.build_id_size = 0;
    by_inode.inode = UINT64_MAX;
    const WeftMapping *mappings[] = {&by_build_id, &by_inode};
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++) {
        g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
        weft_unwinder_map(bench->unwinder, BENCH_PID, mappings[i]);
        uint32_t stack = bench_locate(bench, BENCH_PID, fixture_symbol(subject, "update", NULL));
        g_assert_false(weft_stack_function(&bench->stacks, stack)->has_symbol);
        g_assert_cmpuint(bench->stacks.modules[1].flags, ==, WEFT_MODULE_MISSING);
    }
}

static void test_data(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    bench_map(bench, subject);
    uint64_t counters = fixture_symbol(subject, "counters", NULL);
    WeftAddressRecord data = weft_unwinder_describe(bench->unwinder, BENCH_PID, counters + 40);
    g_assert_cmpint(data.region, ==, WEFT_REGION_GLOBAL);
    g_assert_cmpstr(data.symbol, ==, "counters");
    g_assert_cmpuint(data.offset, ==, 40);
    g_assert_cmpstr(bench->stacks.modules[data.module].name, ==, "subject-gcc");

    weft_unwinder_map_all(bench->unwinder, BENCH_PID,
                          "1000-2000 rw-p 00000000 00:00 0 \n"
                          "2000-4000 rw-s 00003000 00:1a 77   /dev/shm/a queue (deleted)\n"
                          "4000-5000 rw-p 00000000 00:00 0    [stack]\n");
    static const WeftRegion regions[] = {
        WEFT_REGION_UNKNOWN, WEFT_REGION_HEAP,  WEFT_REGION_SHARED,
        WEFT_REGION_SHARED,  WEFT_REGION_STACK, WEFT_REGION_UNKNOWN,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++)
        g_assert_cmpint(weft_unwinder_describe(bench->unwinder, BENCH_PID, i * 0x1000).region, ==,
                        regions[i]);
    data = weft_unwinder_describe(bench->unwinder, BENCH_PID, 0x3010);
    g_assert_cmphex(data.shared_offset, ==, 0x4010);
    g_assert_cmpuint(data.shared_inode, ==, 77);
    g_assert_cmpuint(data.shared_device, ==, makedev(0, 0x1a));
}

static int open_jit_map(void *path, int32_t pid G_GNUC_UNUSED)
{
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void test_jit_map(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "map");
    FILE *map = fopen(path, "w");
    setbuf(map, NULL);
    fputs("1000 20 LazyCompile:*run app.js:3\r\n0x1040 0x10 Stub\nnonsense\n1080 10 half a", map);
    WeftFileSources sources = {.open_jit_map = open_jit_map, .data = (char *)path};
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, &sources);
    weft_unwinder_map_all(bench->unwinder, 1, "1000-2000 rwxp 00000000 00:00 0");
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x101f), "run");
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x1040), "Stub");
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x1020), "[generated code]");
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x1080), "[generated code]");
    fputs(" line\n1038 20 newer\n", map);
    fclose(map);
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x1080), "half a line");
    assert_stack(&bench->stacks, bench_locate(bench, 1, 0x1040), "newer");
}

static void test_renaming(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *bare = test_folder_path(folder, "bare");
    run_tool(ARGS("objcopy", "--strip-all", subject, bare));
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    g_autoptr(Bench) oracle = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    bench_map(bench, bare);
    bench_map(oracle, subject);
    g_autoptr(WeftRenamer) renamer = weft_renamer_create(
        &bench->stacks, (WeftFileSources){.symbol_paths = ARGS(other, subject)});
    uint64_t size;
    for (uint64_t address = fixture_symbol(subject, "compare", &size); size-- > 0; address++) {
        uint32_t stack = bench_locate(bench, BENCH_PID, address);
        g_assert_false(weft_stack_function(&bench->stacks, stack)->has_symbol);
        WeftFrameRecord frame = {.module = 1, .offset = address - BENCH_BIAS};
        g_autofree char *expected =
            describe_stack(&oracle->stacks, bench_locate(oracle, BENCH_PID, address));
        assert_stack(&bench->stacks, weft_renamer_add_stack(renamer, WEFT_STACK_NONE, &frame),
                     expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    g_test_add_func("/spaces/overlaps", test_overlaps);
    g_test_add_func("/spaces/sort", test_sort);
    g_test_add_func("/spaces/fork-exec-and-reuse", test_fork_exec_and_reuse);
    g_test_add_func("/spaces/opens-once", test_opens_once);
    g_test_add_func("/spaces/refuses-another-build", test_refuses_another_build);
    g_test_add_func("/spaces/data", test_data);
    g_test_add_func("/spaces/jit-map", test_jit_map);
    g_test_add_func("/spaces/renaming", test_renaming);
    return g_test_run();
}
