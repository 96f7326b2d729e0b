/* What control runs and hardware counters make of growth in CPU time. */
#include "tests/unit/diagnose/support.h"
#include "tests/unit/export/fixtures.h"

#define ARRAY UINT64_C(0x10000000)
#define SAMPLES 200

typedef enum {
    OWN_HALVES,
    EVERY_OTHER,
    ALL_WRITE_ATOMICALLY,
    ALL_READ,
} Layout;

/* Each count is a multiple of the base's; 0 for no counters. */
typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading */
    const char *name;
    Layout layout;
    double control; /* 0 for none */
    double cycles, instructions, misses;
    WeftCause cause;
    const char *words;
} Case;

/* The second run always takes twice the CPU time of the first, at instructions that touch memory.
 */
static const Case cases[] = {
    {"no-evidence", EVERY_OTHER, 0, 0, 0, 0, WEFT_CAUSE_UNEXPLAINED, "--control"},
    {"copies-grow", OWN_HALVES, 2, 0, 0, 0, WEFT_CAUSE_SHARED_HARDWARE, "2.00 times the CPU time"},
    {"copies-grow-more", OWN_HALVES, 3, 0, 0, 0, WEFT_CAUSE_SHARED_HARDWARE, "100% longer"},
    {"interleaved", EVERY_OTHER, 1, 0, 0, 0, WEFT_CAUSE_FALSE_SHARING, "inside the program"},
    {"histogram", ALL_WRITE_ATOMICALLY, 1, 0, 0, 0, WEFT_CAUSE_TRUE_SHARING, "No single line"},
    {"repeated-reading", ALL_READ, 1, 0, 0, 0, WEFT_CAUSE_EXTRA_WORK, "independent copies"},
    {"private-writing", OWN_HALVES, 1, 0, 0, 0, WEFT_CAUSE_EXTRA_WORK, "independent copies"},
    {"more-instructions", EVERY_OTHER, 0, 2, 2, 2, WEFT_CAUSE_EXTRA_WORK, "more instructions"},
    {"more-misses", OWN_HALVES, 0, 2, 1, 3, WEFT_CAUSE_SHARED_HARDWARE, "misses the last-level"},
    {"misses-of-its-own", OWN_HALVES, 1, 2, 1, 3, WEFT_CAUSE_TRUE_SHARING, "inside the program"},
    {"same-instructions", EVERY_OTHER, 0, 2, 1, 1, WEFT_CAUSE_FALSE_SHARING,
     "same number of instr"},
    {"same-cycles", OWN_HALVES, 0, 1, 1, 1, WEFT_CAUSE_SLOWER_CPU, "lower clock"},
    {"only-more-cycles", OWN_HALVES, 0, 2, 1, 1, WEFT_CAUSE_UNEXPLAINED, "wait for memory"},
};

static void add_counts(Scenario *scenario, int32_t tid, const double *factors)
{
    for (uint32_t kind = 0; kind < WEFT_COUNTER_KINDS && factors[kind] > 0; kind++) {
        const WeftCountRecord count = {AT(scenario_now(scenario)), tid,
                                       scenario_stack(scenario, WORK), kind,
                                       (uint64_t)(factors[kind] * 1e6)};
        scenario_add(scenario, &(WeftRecord){WEFT_RECORD_COUNT, .count = count});
    }
}

static WeftTrace *record(const Case *row, int32_t threads)
{
    static const uint32_t accesses[] = {
        [OWN_HALVES] = WEFT_ACCESS_STORE,
        [EVERY_OTHER] = WEFT_ACCESS_STORE,
        [ALL_WRITE_ATOMICALLY] = WEFT_ACCESS_STORE | WEFT_ACCESS_ATOMIC,
        [ALL_READ] = WEFT_ACCESS_LOAD,
    };
    const double on = row->cycles > 0;
    const double alone[] = {on, on, on};
    const double each[] = {row->cycles / 2, row->instructions / 2, row->misses / 2};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Scenario *scenario = threads == 1 ? start_single() : start_pair();
    for (int i = 0; i < SAMPLES; i++) {
        for (int32_t tid = 1; tid <= threads; tid++) {
            uint64_t element = g_rand_int(random) % (1 << 24);
            element = row->layout == EVERY_OTHER  ? 2 * element + (uint64_t)tid
                      : row->layout == OWN_HALVES ? element + ((uint64_t)tid << 24)
                                                  : element;
            scenario_access(scenario, tid, MS(1), WORK, accesses[row->layout], ARRAY + 8 * element);
            add_counts(scenario, tid, threads == 1 ? alone : each);
        }
        scenario_advance(scenario, MS(1));
    }
    return scenario_finish(scenario);
}

static Verdict *study(const Case *row, const WeftControl *rounds, guint count)
{
    Verdict *verdict = g_new0(Verdict, 1);
    verdict->runs = weft_runs_create();
    weft_runs_add(verdict->runs, "base", record(row, 1))->threads = 1;
    weft_runs_add(verdict->runs, "other", record(row, 2))->threads = 2;
    g_array_append_vals(verdict->runs->controls, rounds, count);
    verdict->comparison = weft_comparison_create(verdict->runs);
    return verdict;
}

static void test_case(gconstpointer data)
{
    const Case *row = data;
    g_autoptr(Verdict) verdict =
        study(row, &(WeftControl){2, row->control, row->control}, row->control > 0);
    if (row->cause == WEFT_CAUSE_UNEXPLAINED) {
        g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
        g_assert_true(has_note(verdict->comparison, row->words));
        return;
    }
    const char *function = row->cause == WEFT_CAUSE_SLOWER_CPU ? NULL : "compute";
    const WeftFinding *finding = expect_only(verdict, row->cause, function, 200);
    assert_contains(finding->summary, row->words);
    assert_about(finding->predicted_wall, 100);
    g_assert_false(has_note(verdict->comparison, "--control"));
}

static const Case interleaved = {.layout = EVERY_OTHER};

static void test_both(void)
{
    g_autoptr(Verdict) verdict = study(&interleaved, &(WeftControl){2, 1.3, 1.3}, 1);
    assert_about(verdict->comparison->account[WEFT_CAUSE_SHARED_HARDWARE], 60);
    expect(verdict, 0, WEFT_CAUSE_FALSE_SHARING, "compute", 140);
}

/* 100 ms of serial work, and 200 ms that takes half as long again when two threads share it. */
static WeftTrace *record_with_serial_part(uint32_t cpus, int32_t threads)
{
    Scenario *scenario = scenario_create(cpus);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    spend(scenario, MS(100), "main;load_table", NULL);
    if (threads == 2) {
        scenario_fork(scenario, 1, 2, 1, "helper");
        scenario_run(scenario, 1, 2);
    }
    spend(scenario, MS(threads == 2 ? 150 : 200), WORK, threads == 2 ? WORK : NULL);
    return scenario_finish(scenario);
}

static void test_spare_cpus_cure_nothing(void)
{
    for (uint32_t cpus = 2; cpus <= 16; cpus *= 8) {
        g_autoptr(Verdict) verdict = g_new0(Verdict, 1);
        verdict->runs = weft_runs_create();
        for (int32_t threads = 1; threads <= 2; threads++)
            weft_runs_add(verdict->runs, "run", record_with_serial_part(cpus, threads))->threads =
                (uint32_t)threads;
        g_array_append_vals(verdict->runs->controls, &(WeftControl){2, 1.5, 1.5}, 1);
        verdict->comparison = weft_comparison_create(verdict->runs);
        const WeftFinding *finding =
            expect(verdict, 0, WEFT_CAUSE_SERIAL_SECTION, "load_table", 100);
        assert_about(finding->predicted_wall, 200);
    }
}

static void test_one_disturbed_round(void)
{
    const WeftControl rounds[] = {{2, 1.9, 1.9}, {2, 1, 1}, {2, 1.02, 1.02}};
    g_autoptr(Verdict) verdict = study(&interleaved, rounds, G_N_ELEMENTS(rounds));
    expect_only(verdict, WEFT_CAUSE_FALSE_SHARING, "compute", 200);
}

static void test_copies_that_took_turns(void)
{
    g_autoptr(Verdict) verdict = study(&interleaved, &(WeftControl){2, 1, 1.5}, 1);
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    g_assert_true(has_note(verdict->comparison, "{copy}"));
}

static void test_copy_keeps_counts(void)
{
    const Case row = {.cycles = 2, .instructions = 1, .misses = 3};
    g_autoptr(WeftTrace) trace = record(&row, 2);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GBytes) bytes = fixture_export("weft", (WeftExport){.scope = scope, .scrub = true});
    g_autoptr(Verdict) verdict = judge(record(&row, 1), fixture_load(bytes));
    g_assert_cmpuint(verdict->comparison->counted->len, ==, 1);
    const WeftCountedFunction *counted =
        (const WeftCountedFunction *)verdict->comparison->counted->data;
    g_assert_cmpstr(counted->name, ==, "compute");
    g_assert_cmpfloat(counted->base.amounts[WEFT_COUNTER_MISSES], ==, SAMPLES * 1e6);
    g_assert_cmpfloat(counted->other.amounts[WEFT_COUNTER_MISSES], ==, SAMPLES * 3e6);
}

/* A real study of threads that interleave over a large array. */
static void test_recorded(void)
{
    g_autoptr(TestRun) run =
        test_run_weft(ARGS("compare", (WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/dither")));
    assert_contains(run->out, "false sharing");
    assert_contains(run->out, "1. In brighten (dither.c:");
    assert_contains(run->out, "Control run: each of 2 copies");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/hardware/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/hardware/both", test_both);
    g_test_add_func("/hardware/spare-cpus", test_spare_cpus_cure_nothing);
    g_test_add_func("/hardware/one-disturbed-round", test_one_disturbed_round);
    g_test_add_func("/hardware/copies-that-took-turns", test_copies_that_took_turns);
    g_test_add_func("/hardware/copy-keeps-counts", test_copy_keeps_counts);
    g_test_add_func("/hardware/recorded", test_recorded);
    return g_test_run();
}
