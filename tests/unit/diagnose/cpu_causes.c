/* The causes that make the same job take more CPU time. */
#include "analysis/diagnose/run/cache_lines.h"
#include "tests/unit/diagnose/support.h"

#define COUNTS 0x4000

/* The threads take turns in a spin lock, of which each has an equal share of the job. */
static void test_spinning(void)
{
    Scenario *scenario = start_pair();
    scenario_symbol(scenario, COUNTS, "table_lock", 0);
    for (int turn = 0; turn < 20; turn++) {
        const int32_t holder = 1 + turn % 2;
        scenario_access(scenario, 3 - holder, MS(10), "worker;enter",
                        WEFT_ACCESS_WAIT_LOOP | WEFT_ACCESS_LOAD, COUNTS);
        spend(scenario, MS(10), holder == 1 ? WORK : NULL, holder == 2 ? WORK : NULL);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    const WeftFinding *finding = expect_only(verdict, WEFT_CAUSE_SPINNING, "enter", 200);
    g_assert_cmpstr(finding->object, ==, "table_lock");
    assert_about(finding->predicted_wall, 100);
}

static void test_reading_the_clock_is_no_spinning(void)
{
    Scenario *scenario = start_pair();
    for (int32_t tid = 1; tid <= 2; tid++)
        scenario_access(scenario, tid, JOB, "worker;stamp;[vdso]!__vdso_clock_gettime",
                        WEFT_ACCESS_WAIT_LOOP | WEFT_ACCESS_LOAD, COUNTS);
    scenario_advance(scenario, JOB);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) findings = weft_scope_findings(scope);
    g_assert_cmpuint(trace->counters.samples, >, 300);
    g_assert_cmpuint(findings->len, ==, 0);
}

/* Blocking in place of spinning would not bring the result any sooner. */
static void test_spinning_for_a_lone_worker(void)
{
    Scenario *scenario = start_pair();
    scenario_symbol(scenario, COUNTS, "is_ready", 0);
    scenario_access(scenario, 2, JOB, "watcher;await", WEFT_ACCESS_WAIT_LOOP | WEFT_ACCESS_LOAD,
                    COUNTS);
    spend(scenario, JOB, WORK, NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_SERIAL_SECTION, "compute", 200);
    g_assert_true(has_note(verdict->comparison, "busy-wait on is_ready in await"));
}

/* Each thread needs 300 ms for its half; a third of its samples show the address. */
static WeftTrace *write_at(uint64_t second_offset)
{
    Scenario *scenario = start_pair();
    scenario_symbol(scenario, COUNTS, "counts", 0);
    if (second_offset > 0)
        scenario_symbol(scenario, COUNTS + second_offset, "counts", second_offset);
    for (int round = 0; round < 100; round++) {
        scenario_access(scenario, 1, MS(1), WORK, WEFT_ACCESS_STORE, COUNTS);
        scenario_access(scenario, 2, MS(1), WORK, WEFT_ACCESS_STORE, COUNTS + second_offset);
        scenario_advance(scenario, MS(1));
        scenario_access(scenario, 1, MS(2), WORK, WEFT_ACCESS_LOAD, 0);
        scenario_access(scenario, 2, MS(2), WORK, WEFT_ACCESS_LOAD, 0);
        scenario_advance(scenario, MS(2));
    }
    return scenario_finish(scenario);
}

static void test_false_sharing(void)
{
    g_autoptr(Verdict) verdict = judge(plain_base(), write_at(8));
    const WeftFinding *finding = expect_only(verdict, WEFT_CAUSE_FALSE_SHARING, "compute", 400);
    g_assert_cmpstr(finding->object, ==, "counts");
    assert_contains(finding->summary, "thread 1 writes bytes 0-7 of counts");
    assert_contains(finding->summary, "thread 2 writes bytes 8-15 of counts");
    assert_about(finding->predicted_wall, 100);
}

static void test_true_sharing(void)
{
    g_autoptr(Verdict) verdict = judge(plain_base(), write_at(0));
    g_assert_cmpstr(expect_only(verdict, WEFT_CAUSE_TRUE_SHARING, "compute", 400)->object, ==,
                    "counts");
}

static void test_unfair_true_sharing(void)
{
    Scenario *scenario = start_pair();
    for (int round = 0; round < 10; round++) {
        scenario_access(scenario, 1, MS(25), WORK, WEFT_ACCESS_ATOMIC, COUNTS);
        scenario_access(scenario, 2, MS(1), WORK, WEFT_ACCESS_ATOMIC, COUNTS);
        scenario_advance(scenario, MS(1));
        spend(scenario, MS(24), NULL, WORK);
        spend(scenario, MS(5), WORK, WORK);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_TRUE_SHARING, "compute", 400);
}

/* One line is truly shared. In another, which the same function uses too seldom to judge by itself,
 * each thread has bytes of its own. */
static void test_separate_bytes_are_never_true_sharing(void)
{
    Scenario *scenario = start_pair();
    for (int round = 0; round < 100; round++) {
        const bool is_apart = round < 3;
        for (int32_t tid = 1; tid <= 2; tid++)
            scenario_access(scenario, tid, MS(1), WORK, WEFT_ACCESS_STORE,
                            is_apart ? COUNTS + 64 + 16 * (uint64_t)(tid - 1) : COUNTS);
        scenario_advance(scenario, MS(1));
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    WeftCacheLines *lines = weft_cache_lines_create(scope);
    const WeftSample *samples = trace->threads[0].samples;

    g_assert_cmpint(weft_cache_line_sharing(lines, weft_cache_lines_find(lines, 0, &samples[0])),
                    !=, WEFT_SHARING_TRUE);
    g_assert_cmpint(weft_cache_line_sharing(lines, weft_cache_lines_find(lines, 0, &samples[9])),
                    ==, WEFT_SHARING_TRUE);
    weft_cache_lines_destroy(lines);
}

/* The same slowdown on separate lines, all at memory accesses, could be bandwidth. */
static void test_memory_is_not_blamed(void)
{
    g_autoptr(Verdict) verdict = judge(plain_base(), write_at(64));
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    assert_about(verdict->comparison->account[WEFT_CAUSE_UNEXPLAINED], 400);
    g_assert_true(has_note(verdict->comparison, "bandwidth"));
    assert_contains(verdict->comparison->verdict, "No cause has enough evidence");
}

/* A library's inlined locking code has no frame of its own, but its address is the futex's. */
static void test_lock_word_is_not_shared_data(void)
{
    Scenario *scenario = start_pair();
    scenario_wait(scenario, 2, WEFT_REASON_MUTEX, COUNTS, "worker;roll");
    scenario_advance(scenario, 100);
    scenario_wake(scenario, 1, 2, "worker;roll;libc.so.6!pthread_mutex_unlock");
    scenario_advance(scenario, 5);
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(100), WORK, WORK);
    for (int32_t tid = 1; tid <= 2; tid++)
        scenario_access(scenario, tid, MS(100), "worker;roll;libc.so.6!random", WEFT_ACCESS_ATOMIC,
                        COUNTS);
    scenario_advance(scenario, MS(100));
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_LOCK_CONTENTION, "roll", 200);
}

static void test_data_under_a_lock_is_not_shared(void)
{
    Scenario *scenario = start_pair();
    for (int turn = 0; turn < 40; turn++) {
        const int32_t holder = 1 + turn % 2;
        scenario_access(scenario, holder, MS(5), "worker;lookup;compute", WEFT_ACCESS_STORE,
                        COUNTS);
        scenario_advance(scenario, 100);
        scenario_wait(scenario, 3 - holder, WEFT_REASON_MUTEX, 0x8000, "worker;lookup");
        scenario_advance(scenario, MS(5) - 100);
        scenario_wake(scenario, holder, 3 - holder, "worker;lookup;libc.so.6!pthread_mutex_unlock");
        scenario_advance(scenario, 5);
        scenario_run(scenario, (uint32_t)(2 - holder), 3 - holder);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_LOCK_CONTENTION, "lookup", 196);
}

/* Without root, only the samples show the lock. */
static void test_lock_seen_only_in_samples(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(100), WORK, WORK);
    spend(scenario, MS(100), "worker;lookup;libc.so.6!pthread_mutex_lock",
          "worker;lookup;libc.so.6!pthread_mutex_unlock;libc.so.6!__lll_lock_wake");
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_LOCK_CONTENTION, "lookup", 200);
}

static void test_extra_work(void)
{
    Scenario *base = start_single();
    spend(base, MS(100), "worker;build_table", NULL);
    spend(base, MS(100), WORK, NULL);
    Scenario *scenario = start_pair();
    spend(scenario, MS(100), "worker;build_table", "worker;build_table");
    spend(scenario, MS(50), WORK, WORK);
    g_autoptr(Verdict) verdict = judge(scenario_finish(base), scenario_finish(scenario));

    assert_about(expect_only(verdict, WEFT_CAUSE_EXTRA_WORK, "build_table", 100)->predicted_wall,
                 100);
}

/* The first run was sampled at a quarter of the second's rate, which is no growth in itself. */
static void test_sampling_rates_differ(void)
{
    Scenario *base = start_single();
    for (int i = 0; i < 15; i++) {
        scenario_sample(base, 1, WORK);
        scenario_advance(base, MS(4));
    }
    WeftTrace *first = scenario_finish(base);
    first->sample_period *= 4;
    Scenario *scenario = start_pair();
    spend(scenario, MS(40), WORK, WORK);
    g_autoptr(Verdict) verdict = judge(first, scenario_finish(scenario));

    g_assert_cmpint(verdict->comparison->account[WEFT_CAUSE_EXTRA_WORK], ==, 0);
}

static void test_moved_work_is_not_extra(void)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(30), "worker;in_blocks", "worker;in_blocks");
    scenario_exit(scenario, 2);
    spend(scenario, MS(140), "worker;in_blocks", NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_LOAD_IMBALANCE, "in_blocks", 140);
}

typedef struct {
    uint32_t second_core;
    uint32_t second_capacity;
    uint32_t khz; /* with both CPUs busy; 4 GHz with one */
    int64_t stolen;
    const char *words;
} Machine;

static WeftTrace *run_on(const Machine *machine, uint32_t threads)
{
    Scenario *scenario = threads == 1 ? start_single() : start_pair();
    const int64_t length = threads == 1 ? JOB : MS(160);
    for (uint32_t cpu = 0; cpu < 2; cpu++) {
        const WeftCpuRecord topology = {cpu, cpu ? machine->second_core : 0, 0,
                                        cpu ? machine->second_capacity : 1024, 0};
        weft_machine_add(scenario_machine(scenario),
                         &(WeftRecord){WEFT_RECORD_CPU, .cpu = topology});
        for (int64_t half = 0; half < 2; half++) {
            const WeftCpuUsageRecord usage = {AT(half * (length - 1)), cpu,
                                              threads == 1 ? 4000000 : machine->khz, 0,
                                              threads == 1 ? 0 : half * US(machine->stolen)};
            weft_machine_add(scenario_machine(scenario),
                             &(WeftRecord){WEFT_RECORD_CPU_USAGE, .cpu_usage = usage});
        }
    }
    spend(scenario, length, WORK, threads == 1 ? NULL : WORK);
    return scenario_finish(scenario);
}

static void test_slower_cpus(void)
{
    const Machine machines[] = {
        {1, 1024, 2500000, 0, "lower clock"},
        {1, 256, 4000000, 0, "slower cores"},
        {0, 1024, 4000000, 0, "SMT"},
        {1, 1024, 4000000, MS(60), "hypervisor"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(Verdict) verdict = judge(run_on(&machines[i], 1), run_on(&machines[i], 2));
        assert_contains(expect_only(verdict, WEFT_CAUSE_SLOWER_CPU, NULL, 120)->summary,
                        machines[i].words);
    }
}

static void test_thread_churn(void)
{
    Scenario *scenario = start_single();
    for (int32_t tid = 2; tid < 1002; tid++) {
        if (tid % 10 == 0)
            scenario_sample(scenario, 1,
                            "main;fan_out;libc.so.6!pthread_create;kernel!kernel_clone");
        scenario_advance(scenario, 100);
        scenario_fork(scenario, 1, tid, 1, "task");
        scenario_wait(scenario, 1, WEFT_REASON_JOIN, 0x9000, "main;fan_out");
        scenario_advance(scenario, 50);
        scenario_run(scenario, 1, tid);
        if (tid % 5 == 0)
            scenario_sample(scenario, tid, WORK);
        scenario_advance(scenario, 200);
        scenario_wake(scenario, tid, 1, NULL);
        scenario_exit(scenario, tid);
        scenario_advance(scenario, 50);
        scenario_run(scenario, 0, 1);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    assert_contains(expect_only(verdict, WEFT_CAUSE_THREAD_CHURN, "fan_out", 600)->summary,
                    "1,000 short threads");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cpu/spinning", test_spinning);
    g_test_add_func("/cpu/spinning-for-a-lone-worker", test_spinning_for_a_lone_worker);
    g_test_add_func("/cpu/reading-the-clock-is-no-spinning", test_reading_the_clock_is_no_spinning);
    g_test_add_func("/cpu/false-sharing", test_false_sharing);
    g_test_add_func("/cpu/true-sharing", test_true_sharing);
    g_test_add_func("/cpu/unfair-true-sharing", test_unfair_true_sharing);
    g_test_add_func("/cpu/separate-bytes", test_separate_bytes_are_never_true_sharing);
    g_test_add_func("/cpu/memory-is-not-blamed", test_memory_is_not_blamed);
    g_test_add_func("/cpu/data-under-a-lock-is-not-shared", test_data_under_a_lock_is_not_shared);
    g_test_add_func("/cpu/lock-seen-only-in-samples", test_lock_seen_only_in_samples);
    g_test_add_func("/cpu/extra-work", test_extra_work);
    g_test_add_func("/cpu/moved-work-is-not-extra", test_moved_work_is_not_extra);
    g_test_add_func("/cpu/slower-cpus", test_slower_cpus);
    g_test_add_func("/cpu/thread-churn", test_thread_churn);
    g_test_add_func("/cpu/lock-word-is-not-shared-data", test_lock_word_is_not_shared_data);
    g_test_add_func("/cpu/sampling-rates-differ", test_sampling_rates_differ);
    return g_test_run();
}
