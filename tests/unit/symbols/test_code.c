/* What is read from the instructions of both architectures, on made-up registers and stacks. */
#include "symbols/disasm/access.h"
#include "tests/unit/symbols/bench.h"

#define X86 FIXTURE("x86_64.so")
#define ARM64 FIXTURE("arm64.so")
#define DATA 0x5000
#define STACK 0x9000
#define SIGNATURE UINT64_C(0x005a000000000000)

enum {
    LOAD = WEFT_ACCESS_LOAD,
    STORE = WEFT_ACCESS_STORE,
    ATOMIC = LOAD | STORE | WEFT_ACCESS_ATOMIC,
    WAIT = WEFT_ACCESS_WAIT_LOOP,
    RETRY = WEFT_ACCESS_RETRY_LOOP,
};

typedef struct {
    const char *label;
    WeftAccess access;
} Case;

static const Case x86_cases[] = {
    {"at_movups", {STORE, 16, DATA + 8}},
    {"at_movq", {STORE, 8, DATA + 8}},
    {"at_vmovdqu", {STORE, 32, DATA + 8}},
    {"at_vmovsd", {STORE, 8, DATA + 8}},
    {"at_vextract", {STORE, 16, DATA + 8}},
    {"at_pextrd", {STORE, 4, DATA + 8}},
    {"at_setcc", {STORE, 1, DATA + 8}},
    {"at_fstp", {STORE, 8, DATA + 8}},
    {"at_fadd", {LOAD, 8, DATA + 8}},
    {"at_cmpxchg", {ATOMIC, 8, DATA + 8}},
    {"at_xadd", {ATOMIC, 4, DATA + 8}},
    {"at_xchg", {ATOMIC, 4, DATA + 8}},
    {"at_increment", {LOAD | STORE, 2, DATA + 8}},
    {"at_rotate", {LOAD | STORE, 4, DATA + 8}},
    {"at_test", {LOAD, 1, DATA + 8}},
    {"at_divide", {LOAD, 4, DATA + 8}},
    {"at_addsd", {LOAD, 8, DATA + 8}},
    {"at_indexed", {STORE, 4, DATA + 16}},
    {"at_clobbered", {LOAD, 8, 0}},
    {"at_lea", {0}},
    {"at_nop", {0}},
    {"at_local", {0}},
    {"at_red_zone", {0}},
    {"at_thread_local", {0}},
    {"at_add_in_steps", {LOAD | STORE, 8, DATA + 8}},
    {"at_loop_head", {STORE, 8, DATA + 8}},
    {"at_flag", {WAIT | LOAD, 4, DATA + 8}},
    {"at_bounded_pause", {WAIT | LOAD, 4, DATA + 8}},
    {"at_test_and_set", {WAIT | ATOMIC, 4, DATA + 8}},
    {"at_free_lock", {ATOMIC, 4, DATA + 8}},
    {"at_swap_lock", {WAIT | ATOMIC, 4, DATA + 8}},
    {"at_retry", {RETRY | ATOMIC, 8, DATA + 8}},
    {"at_scan", {LOAD, 4, DATA + 8}},
    {"at_chase", {LOAD, 8, 0}},
    {"at_counted", {LOAD, 4, DATA + 8}},
    {"at_work_until_told", {LOAD, 4, DATA + 8}},
    {"at_count_until_told", {ATOMIC, 8, DATA + 8}},
    {NULL, {0}},
};

static const Case arm64_cases[] = {
    {"at_store", {STORE, 4, DATA + 8}},
    {"at_pair", {LOAD, 16, DATA + 16}},
    {"at_add", {ATOMIC, 8, DATA}},
    {"at_flag", {WAIT | LOAD, 4, DATA}},
    {"at_retry", {RETRY | ATOMIC, 8, DATA}},
    {"at_scan", {LOAD, 1, 0}},
    {NULL, {0}},
};

static WeftAccess sample_at(Bench *bench, const char *path, const char *label,
                            WeftRegisters registers)
{
    static const uint8_t stack[64];
    weft_registers_set(&registers, weft_architecture_info(registers.architecture)->pc,
                       fixture_symbol(path, label, NULL));
    WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, stack, sizeof stack};
    WeftSampleRecord sample = {0};
    weft_unwinder_sample(bench->unwinder, &snapshot, &sample);
    return (WeftAccess){sample.access, sample.access_size, sample.access_address};
}

static void check_cases(Bench *bench, const char *path, const Case *cases, WeftRegisters registers)
{
    for (; cases->label; cases++) {
        WeftAccess found = sample_at(bench, path, cases->label, registers);
        if (memcmp(&found, &cases->access, sizeof found) != 0)
            g_test_fail_printf("%s: flags %#x, size %u, address %#lx", cases->label, found.flags,
                               found.size, found.address);
    }
}

static void test_x86_accesses(void)
{
    enum {
        DX = 1,
        SI = 4,
        DI = 5
    };
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_X86_64, NULL);
    bench_map(bench, X86);
    WeftRegisters registers = {WEFT_ARCHITECTURE_X86_64,
                               (1 << (WEFT_X86_FLAGS + 1)) - 1,
                               {[DX] = STACK, [SI] = 3, [DI] = DATA, [WEFT_X86_SP] = STACK}};
    check_cases(bench, X86, x86_cases, registers);
    g_assert_cmphex(sample_at(bench, X86, "at_global", registers).address, ==,
                    fixture_symbol(X86, "counter", NULL));

    const uint64_t zero_flag = 0x40;
    registers.values[WEFT_X86_FLAGS] = zero_flag;
    g_assert_cmphex(sample_at(bench, X86, "at_swap_lock", registers).flags, ==, ATOMIC);
}

static void test_arm64_accesses(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, ARM64);
    WeftRegisters registers = {WEFT_ARCHITECTURE_ARM64,
                               (UINT64_C(1) << WEFT_REGISTER_COUNT) - 1,
                               {[0] = DATA, [WEFT_ARM64_SP] = STACK}};
    check_cases(bench, ARM64, arm64_cases, registers);
}

static uint64_t arm64_symbol(const char *name)
{
    return fixture_symbol(ARM64, name, NULL);
}

static void assert_in_helper(const char *label, const char *link, uint64_t first_register,
                             WeftAccess access, const char *expected)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, ARM64);
    const WeftRegisters registers = {
        WEFT_ARCHITECTURE_ARM64,
        (UINT64_C(1) << WEFT_REGISTER_COUNT) - 1,
        {first_register, DATA, DATA + 8, [WEFT_ARM64_LR] = arm64_symbol(link), STACK,
         arm64_symbol(label)},
    };
    const uint64_t frame[4] = {0, arm64_symbol("at_start")};
    const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, (const uint8_t *)frame,
                                   sizeof frame};
    WeftSampleRecord sample = {0};
    weft_unwinder_sample(bench->unwinder, &snapshot, &sample);
    g_assert_cmphex(sample.access, ==, access.flags);
    g_assert_cmpuint(sample.access_size, ==, access.size);
    g_assert_cmphex(sample.access_address, ==, access.address);
    g_autofree char *stack = describe_stack(&bench->stacks, sample.stack);
    g_assert_true(g_str_has_prefix(stack, expected));
}

static void test_arm64_atomic_helpers(void)
{
    const WeftAccess failed = {WAIT | ATOMIC, 4, DATA}, not_failed = {ATOMIC, 4, DATA};
    assert_in_helper("after_swap", "at_spin", 1, failed, "spin <");
    assert_in_helper("fallback_swap", "at_spin", 1, failed, "spin <");
    assert_in_helper("at_spin", "at_spin", 1, failed, "spin <");
    assert_in_helper("after_swap", "at_spin", 0, not_failed, "spin <");
    assert_in_helper("before_swap", "at_spin", 1, not_failed, "spin <");
    assert_in_helper("after_compare_swap", "at_add_by_helper", 7,
                     (WeftAccess){RETRY | ATOMIC, 8, DATA + 8}, "add_by_helper <");
}

static void assert_unwinds(uint64_t pc, const char *link, const uint64_t *stack, size_t size,
                           const char *expected)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, ARM64);
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_ARM64, pc, STACK);
    if (link)
        weft_registers_set(&registers, WEFT_ARM64_LR, arm64_symbol(link));
    WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, (const uint8_t *)stack, size};
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot), expected);
}

static void test_arm64_stacks(void)
{
    const uint64_t frame[4] = {0, arm64_symbol("at_start") | SIGNATURE};
    uint64_t leaf = arm64_symbol("at_store");
    assert_unwinds(leaf, "at_outer", frame, sizeof frame, "leaf < [forward] < outer < start");
    assert_unwinds(leaf, "at_outer", frame, 8, "leaf < [forward] < outer < ...");
    assert_unwinds(leaf, NULL, frame, sizeof frame, "leaf < ...");
    assert_unwinds(arm64_symbol("outer"), "at_start", frame, 8, "outer < start");

    const uint64_t plt_header_size = 32;
    assert_unwinds(arm64_symbol(".plt") + plt_header_size + 4, "at_outer_import", frame,
                   sizeof frame, "elsewhere@plt < outer < start");

    enum {
        FIRST_REGISTER = 39,
        SIGNAL_FRAME = 80
    };
    uint64_t stack[SIGNAL_FRAME + 4] = {
        [FIRST_REGISTER + WEFT_ARM64_LR] = arm64_symbol("at_outer"),
        [FIRST_REGISTER + WEFT_ARM64_SP] = STACK + 8 * SIGNAL_FRAME,
        [FIRST_REGISTER + WEFT_ARM64_PC] = arm64_symbol("forward"),
        [SIGNAL_FRAME + 1] = frame[1],
    };
    assert_unwinds(leaf, "signal_return", stack, sizeof stack,
                   "leaf < signal_return < forward < outer < start");
}

static void test_arm64_lost_link(void)
{
    const uint64_t leaf = arm64_symbol("at_store");
    const uint64_t in_park = arm64_symbol("at_park"), in_wake = arm64_symbol("at_wake");
    assert_unwinds(leaf, NULL, (uint64_t[]){0, in_wake}, 16, "leaf < wake < root");
    assert_unwinds(leaf, NULL, (uint64_t[]){[5] = in_park}, 48, "leaf < park < root");
    /* Earlier calls have left return addresses among the locals. */
    assert_unwinds(leaf, NULL, (uint64_t[]){[3] = in_wake, [5] = in_park}, 48,
                   "leaf < park < root");
    assert_unwinds(leaf, NULL, (uint64_t[6]){[3] = in_park}, 48, "leaf < ...");
}

static void test_arm64_assembly_without_a_table(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, ARM64);
    const uint64_t words[10] = {
        [3] = arm64_symbol("at_generated"), [7] = arm64_symbol("at_enter_generated")};
    const char *const cases[][2] = {{"at_hash", "hash < enter_generated < root"},
                                    {"at_mix", "mix < ..."}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftRegisters registers;
        weft_registers_init(&registers, WEFT_ARCHITECTURE_ARM64, arm64_symbol(cases[i][0]), STACK);
        weft_registers_set(&registers, WEFT_ARM64_FP, STACK + 16);
        const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, (const uint8_t *)words,
                                       sizeof words};
        assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot), cases[i][1]);
    }
}

/* The frame of the generated code goes on for two words above its frame pointer and return address.
 */
static void test_arm64_leaves_generated_code(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    bench_map(bench, ARM64);
    weft_unwinder_map_all(bench->unwinder, BENCH_PID,
                          "1000-2000 rwxp 0 00:00 0\n10000-11000 r-xp 0 08:01 7 /none/libjvm.so");
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_ARM64, 0x1000, STACK);
    weft_registers_set(&registers, WEFT_ARM64_FP, STACK);
    const uint64_t words[8] = {
        STACK + 32,
        arm64_symbol("at_generated") | SIGNATURE, [5] = arm64_symbol("at_enter_generated")};
    const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers, (const uint8_t *)words,
                                   sizeof words};
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot),
                 "[generated code] < enter_generated < root");
}

/* The loader maps a library with room to align it, and gives the room back. */
static void test_arm64_room_after_a_library(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_ARM64, NULL);
    uint8_t id[20];
    WeftMapping mapping = fixture_mapping(ARM64, id);
    mapping.end += 0x100000;
    weft_unwinder_map(bench->unwinder, BENCH_PID, &mapping);
    g_assert_cmpuint(weft_unwinder_describe(bench->unwinder, BENCH_PID, mapping.end - 8).region, ==,
                     WEFT_REGION_UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/code/x86/accesses", test_x86_accesses);
    g_test_add_func("/code/arm64/accesses", test_arm64_accesses);
    g_test_add_func("/code/arm64/stacks", test_arm64_stacks);
    g_test_add_func("/code/arm64/atomic-helpers", test_arm64_atomic_helpers);
    g_test_add_func("/code/arm64/lost-link", test_arm64_lost_link);
    g_test_add_func("/code/arm64/assembly-without-a-table", test_arm64_assembly_without_a_table);
    g_test_add_func("/code/arm64/leaves-generated-code", test_arm64_leaves_generated_code);
    g_test_add_func("/code/arm64/room-after-a-library", test_arm64_room_after_a_library);
    return g_test_run();
}
