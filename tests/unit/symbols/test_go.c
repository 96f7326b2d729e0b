/* Go's table of functions, and stacks that move between a goroutine's stack and its thread's. */
#include "symbols/go/parking.h"
#include "tests/unit/symbols/bench.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

#define STACK_ADDRESS 0x10000
#define DAMAGED_COPIES 300

#define IN_POST "sync.(*Mutex).lockSlow < (sync.(*Mutex).Lock) < main.part < runtime.goexit"

static const char *const layouts[] = {FIXTURE("go-1.18"), FIXTURE("go-1.20")};

static uint64_t label(const char *path, const char *name)
{
    return fixture_symbol(path, name, NULL);
}

/* `callers` and `chain` are labels that end with NULL. The stack's copy has a frame for each of
 * the first, and the chain of frame pointers leads to the second. */
static uint32_t unwind(Bench *bench, const char *path, const char *at, const char *const *callers,
                       const char *const *chain)
{
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_X86_64, label(path, at), STACK_ADDRESS);
    uint64_t copy[16] = {0};
    size_t words = 0;
    for (; *callers; callers++, words += 2)
        copy[words + 1] = label(path, *callers);
    uint64_t addresses[8] = {(uint64_t)PERF_CONTEXT_USER, label(path, at)};
    size_t length = 2;
    for (; *chain; chain++)
        addresses[length++] = label(path, *chain);
    const WeftSnapshot snapshot = {
        .pid = BENCH_PID,
        .chain = addresses,
        .chain_length = length,
        .registers = &registers,
        .stack = (const uint8_t *)copy,
        .stack_size = MAX(words, 1) * sizeof *copy,
    };
    WeftSampleRecord sample = {0};
    weft_unwinder_sample(bench->unwinder, &snapshot, &sample);
    g_assert_cmpuint(weft_unwinder_stack(bench->unwinder, &snapshot), ==, sample.stack);
    return sample.stack;
}

static const char *const none[] = {NULL};

static uint32_t unwind_park(Bench *bench, const char *path)
{
    return unwind(bench, path, "acquire_call",
                  ARGS("lock_slow_return", "post_return", "wrapper_return", "goexit_return"), none);
}

static void test_stripped(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        const char *stripped = test_folder_path(folder, "stripped");
        run_tool(ARGS("objcopy", "--strip-all", layouts[i], stripped));
        g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_X86_64, NULL);
        bench_map(bench, stripped);
        uint32_t stack = unwind_park(bench, layouts[i]);
        assert_stack(&bench->stacks, stack, "sync.runtime_SemacquireMutex < " IN_POST);

        stack = bench->stacks.stacks[bench->stacks.stacks[stack].caller].caller;
        g_assert_cmpstr(weft_stack_frame(&bench->stacks, stack)->file, ==, "sync/mutex.go");
        g_assert_cmpuint(weft_stack_frame(&bench->stacks, stack)->line, ==, 90);
        stack = bench->stacks.stacks[stack].caller;
        g_assert_cmpstr(weft_stack_frame(&bench->stacks, stack)->file, ==, "shop/main.go");
        g_assert_cmpuint(weft_stack_frame(&bench->stacks, stack)->line, ==, 28);
    }
}

/* The chain misses the caller of a function without a frame. The call instruction restores it. */
#define SKIPPED "[sync.runtime_SemacquireMutex] < "
#define TO_POST "lock_slow_return", "post_return", "wrapper_return", "goexit_return"

static void test_stack_switches(void)
{
    const char *path = layouts[1];
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_X86_64, NULL);
    bench_map(bench, path);
    const WeftStacks *stacks = &bench->stacks;
    const char *const *in_system = ARGS("systemstack_return");
    const char *const *in_growth = ARGS("morestack_return");

    assert_stack(
        stacks,
        unwind(bench, path, "procresize_body", in_system, ARGS("systemstack_return", TO_POST)),
        "runtime.procresize < runtime.systemstack < " SKIPPED IN_POST);
    /* A chain that stops short may have been led astray. */
    assert_stack(stacks,
                 unwind(bench, path, "procresize_body", in_system,
                        ARGS("systemstack_return", "post_return")),
                 "runtime.procresize < runtime.systemstack < ...");
    assert_stack(
        stacks,
        unwind(bench, path, "procresize_body", in_growth, ARGS("morestack_return", TO_POST)),
        "runtime.procresize < runtime.morestack < " SKIPPED IN_POST);
    /* The goroutine that was preempted may be running elsewhere by now. */
    assert_stack(stacks,
                 unwind(bench, path, "schedule_body", in_growth, ARGS("morestack_return", TO_POST)),
                 "runtime.schedule < runtime.morestack");
    /* The stack is larger than its copy. */
    assert_stack(stacks,
                 unwind(bench, path, "acquire_call", ARGS("lock_slow_return"), ARGS(TO_POST)),
                 "sync.runtime_SemacquireMutex < " IN_POST);
}

static GArray *find_sites(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_assert_cmpint(fd, >=, 0);
    GArray *sites = weft_go_parking_sites(fd);
    close(fd);
    return sites;
}

static void check_parking_sites(const char *path)
{
    g_autoptr(GArray) sites = find_sites(path);
    g_assert_cmpuint(sites->len, ==, 1);
    const WeftGoParkingSite *site = &g_array_index(sites, WeftGoParkingSite, 0);
    uint8_t id[20];
    const WeftMapping code = fixture_mapping(path, id);
    g_assert_cmpuint(site->offset - code.file_offset, ==, label(path, "acquire_call") - code.start);
    g_assert_cmpuint(site->processors_offset - site->offset, ==,
                     label(path, "processors") - label(path, "acquire_call"));
    g_assert_false(site->is_release);
}

static void test_parking_sites(void)
{
    g_assert_null(find_sites(FIXTURE("subject-gcc")));
    check_parking_sites(layouts[1]);
    check_parking_sites(FIXTURE("go-arm64"));
}

/* The interrupted function has no frame yet, so only its link register tells its caller. */
static void test_preemption_on_arm64(void)
{
    const char *path = FIXTURE("go-arm64");
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, path);
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_ARM64, label(path, "preempt_body"),
                        STACK_ADDRESS);
    const uint64_t copy[] = {label(path, "lock_slow"),      0, label(path, "post_return"),   0,
                             label(path, "wrapper_return"), 0, label(path, "goexit_return"), 0};
    const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, (const uint8_t *)copy,
                                   sizeof copy};
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot),
                 "runtime.asyncPreempt < " IN_POST);
}

/* The sanitizers check the reads. Most damage leaves some names, and some changes the stack. */
static void test_damage(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "damaged");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned changed = 0;
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        const char *whole = layouts[i % 2];
        g_autofree char *bytes = NULL;
        gsize size;
        g_assert_true(g_file_get_contents(whole, &bytes, &size, NULL));
        char *table = memmem(bytes, size, "\xff\xff\xff\0\0\1\10", 7);
        const int32_t length =
            (int32_t)(label(whole, "inlined_calls") - label(whole, "table")) + 15;
        for (int k = 0; k < 8; k++)
            table[g_rand_int_range(random, 0, length)] = (char)(k % 2 ? 0xff : g_rand_int(random));
        g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, 0, 0600, NULL));

        g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_X86_64, NULL);
        bench_map(bench, path);
        g_autofree char *text = describe_stack(&bench->stacks, unwind_park(bench, whole));
        changed += !g_str_has_suffix(text, IN_POST);
        g_autoptr(GArray) sites = find_sites(path);
        g_assert_cmpuint(sites ? sites->len : 0, <=, 8);
    }
    g_assert_cmpuint(changed, >, DAMAGED_COPIES / 10);
    g_assert_cmpuint(changed, <, DAMAGED_COPIES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/go/stripped", test_stripped);
    g_test_add_func("/go/stack-switches", test_stack_switches);
    g_test_add_func("/go/parking-sites", test_parking_sites);
    g_test_add_func("/go/preemption-on-arm64", test_preemption_on_arm64);
    g_test_add_func("/go/damage", test_damage);
    return g_test_run();
}
