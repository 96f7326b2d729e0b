/* What is read from the instructions of both architectures, on made-up registers and stacks. */
#include "symbols/disasm/access.h"
#include "tests/unit/symbols/bench.h"

#define X86 FIXTURE("x86_64.so")
#define ARM64 FIXTURE("arm64.so")
#define DATA 0x5000
#define STACK 0x9000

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
    const uint64_t signature = UINT64_C(0x005a000000000000);
    const uint64_t frame[4] = {0, arm64_symbol("at_start") | signature};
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/code/x86/accesses", test_x86_accesses);
    g_test_add_func("/code/arm64/accesses", test_arm64_accesses);
    g_test_add_func("/code/arm64/stacks", test_arm64_stacks);
    return g_test_run();
}
