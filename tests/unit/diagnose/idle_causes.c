/* The causes that leave CPUs idle. */
#include "tests/unit/diagnose/support.h"

#define ADD(scenario, kind, member, ...)                                                           \
    weft_machine_add(scenario_machine(scenario),                                                   \
                     &(WeftRecord){.type = (kind), .member = {__VA_ARGS__}})

static void test_lock_contention(void)
{
    Scenario *scenario = start_pair();
    take_turns(scenario, 20, WORK, "worker;lookup@cache.c:88;libc.so.6!pthread_mutex_unlock");
    WeftTrace *trace = scenario_finish(scenario);
    g_autoptr(Verdict) verdict = judge(plain_base(), trace);

    const WeftFinding *finding = expect_only(verdict, WEFT_CAUSE_LOCK_CONTENTION, "lookup", 200);
    g_assert_cmpstr(finding->object, ==, "cache_mutex");
    assert_contains(finding->summary, "lookup (cache.c:88) holds");
    assert_contains(finding->summary, "mostly in compute");
    assert_about(finding->predicted_wall, 100);

    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) alone = weft_scope_findings(scope);
    g_assert_cmpuint(alone->len, ==, 1);
    g_assert_cmpstr(g_array_index(alone, WeftFinding, 0).object, ==, "cache_mutex");
}

static void test_holder_that_tail_calls_its_unlock(void)
{
    Scenario *scenario = start_pair();
    take_turns(scenario, 20, WORK, "worker@app.c:9;libc.so.6!pthread_mutex_unlock");
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect_only(verdict, WEFT_CAUSE_LOCK_CONTENTION, "take", 200);
}

static void test_kernel_lock(void)
{
    Scenario *scenario = start_pair();
    scenario_leave(scenario, 2, WEFT_LEAVE_UNINTERRUPTIBLE,
                   "worker;touch;kernel!exc_page_fault;kernel!lock_mm_and_find_vma;kernel!rwsem_"
                   "down_read_slowpath");
    spend(scenario, MS(100), WORK, NULL);
    scenario_wake(scenario, 1, 2,
                  "worker;remap;libc.so.6!munmap;kernel!__x64_sys_munmap;kernel!rwsem_wake");
    scenario_advance(scenario, 5);
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(50), WORK, WORK);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    const WeftFinding *finding =
        expect_only(verdict, WEFT_CAUSE_KERNEL_LOCK_CONTENTION, "remap", 100);
    g_assert_cmpstr(finding->object, ==, "mmap_lock");
}

/* The serial part calls the same function as the parallel part, from elsewhere. */
static void test_serial_section(void)
{
    Scenario *scenario = start_single();
    spend(scenario, MS(120), "main;prepare;compute", NULL);
    scenario_fork(scenario, 1, 2, 1, "helper");
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(40), WORK, WORK);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    const WeftFinding *finding = expect_only(verdict, WEFT_CAUSE_SERIAL_SECTION, "compute", 120);
    assert_about(finding->predicted_wall, 100);
    g_assert_cmpint(finding->range.to, <=, AT(MS(125)));
}

/* No one function has most of the serial work, but their caller has. */
static void test_mostly_needs_a_majority(void)
{
    Scenario *scenario = start_single();
    spend(scenario, MS(40), "main;check", NULL);
    for (int i = 0; i < 8; i++) {
        g_autofree char *stack = g_strdup_printf("(anonymous namespace)::run;load;parse_%d", i);
        spend(scenario, MS(10), stack, NULL);
    }
    scenario_fork(scenario, 1, 2, 1, "helper");
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(40), WORK, WORK);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    assert_contains(expect_only(verdict, WEFT_CAUSE_SERIAL_SECTION, "load", 120)->summary,
                    "mostly in load, called from run.");
}

/* Two threads do different jobs side by side for most of the time, and a third has none. */
static void test_different_work_is_no_imbalance(void)
{
    Scenario *scenario = scenario_create(3);
    const char *const stacks[] = {"audio;mix", "video;encode", "index;scan"};
    for (int32_t tid = 1; tid <= 3; tid++) {
        scenario_thread(scenario, tid, 1, "app");
        scenario_run(scenario, (uint32_t)tid - 1, tid);
        scenario_work(scenario, tid, tid == 3 ? MS(20) : MS(90), stacks[tid - 1]);
    }
    scenario_advance(scenario, MS(20));
    scenario_wait(scenario, 3, WEFT_REASON_BARRIER, 0x6000, "index;finish");
    scenario_advance(scenario, MS(70));
    scenario_wake(scenario, 1, 3, NULL);
    g_autoptr(WeftRuns) runs = weft_runs_create();
    weft_runs_add(runs, "base", plain_base())->threads = 1;
    weft_runs_add(runs, "other", scenario_finish(scenario))->threads = 3;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);

    g_assert_cmpuint(comparison->findings->len, ==, 0);
    assert_about(comparison->account[WEFT_CAUSE_UNEXPLAINED], 70);
    g_assert_true(has_note(comparison, "Threads wait in finish"));
}

static void test_load_imbalance(gconstpointer light_share)
{
    const int light = GPOINTER_TO_INT(light_share);
    Scenario *scenario = start_pair();
    spend(scenario, MS(light), WORK, WORK);
    scenario_exit(scenario, 2);
    spend(scenario, MS(200 - 2 * light), WORK, NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    assert_about(
        expect_only(verdict, WEFT_CAUSE_LOAD_IMBALANCE, "compute", 200 - 2 * light)->predicted_wall,
        100);
}

static void test_spinning_at_an_openmp_barrier(void)
{
    Scenario *scenario = start_pair();
    const char *first = "main;libgomp.so.1!GOMP_parallel;region;compute";
    spend(scenario, MS(40), first, "libgomp.so.1!;region;compute");
    scenario_access(scenario, 2, MS(120), "libgomp.so.1!", WEFT_ACCESS_WAIT_LOOP, 0);
    spend(scenario, MS(120), first, NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    assert_about(expect_only(verdict, WEFT_CAUSE_LOAD_IMBALANCE, "compute", 120)->predicted_wall,
                 100);
}

static void test_pipeline_blames_the_slow_stage(void)
{
    Scenario *base = start_single();
    spend(base, MS(160), "reader;unpack", NULL);
    spend(base, MS(40), "worker;search", NULL);
    Scenario *scenario = start_pair();
    for (int item = 0; item < 20; item++) {
        spend(scenario, MS(2), "reader;unpack", "worker;search");
        scenario_wait(scenario, 2, WEFT_REASON_CONDVAR, 0x5000, "worker;pop");
        spend(scenario, MS(6), "reader;unpack", NULL);
        scenario_wake(scenario, 1, 2, "reader;push");
        scenario_run(scenario, 1, 2);
    }
    g_autoptr(Verdict) verdict = judge(scenario_finish(base), scenario_finish(scenario));

    assert_contains(expect_only(verdict, WEFT_CAUSE_PIPELINE_STALL, "unpack", 120)->summary,
                    "wait for it in pop");
}

/* Thread 2 ends late, but only because another process had its CPU. */
static void test_other_process(void)
{
    Scenario *scenario = start_pair();
    scenario_thread(scenario, 9, 9, "backup");
    scenario_run(scenario, 1, 9);
    spend(scenario, MS(60), WORK, NULL);
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(40), WORK, WORK);
    scenario_exit(scenario, 1);
    spend(scenario, MS(60), NULL, WORK);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    g_assert_cmpstr(expect_only(verdict, WEFT_CAUSE_OVERSUBSCRIPTION, NULL, 120)->object, ==,
                    "backup");
    g_assert_true(has_note(verdict->comparison, "machine was busy"));
}

static WeftTrace *share_one_cpu(const char *first_affinity)
{
    Scenario *scenario = start_single();
    scenario_thread(scenario, 2, 1, "helper");
    ADD(scenario, WEFT_RECORD_AFFINITY, affinity, AT(0), 1, first_affinity);
    ADD(scenario, WEFT_RECORD_AFFINITY, affinity, AT(1), 1, "0");
    ADD(scenario, WEFT_RECORD_AFFINITY, affinity, AT(1), 2, "0");
    for (int slice = 0; slice < 50; slice++) {
        spend(scenario, MS(4), slice % 2 ? NULL : WORK, slice % 2 ? WORK : NULL);
        scenario_run(scenario, 0, 2 - slice % 2);
    }
    return scenario_finish(scenario);
}

static void test_affinity(void)
{
    g_autoptr(Verdict) pinned = judge(plain_base(), share_one_cpu("0-1"));
    assert_contains(expect_only(pinned, WEFT_CAUSE_OVERSUBSCRIPTION, NULL, 200)->summary,
                    "pinned to CPU 0");

    g_autoptr(Verdict) confined = judge(plain_base(), share_one_cpu("0"));
    g_assert_cmpuint(confined->comparison->findings->len, ==, 0);
    g_assert_true(has_note(confined->comparison, "1 CPU for its 2 threads"));
}

static void test_quota(void)
{
    Scenario *scenario = start_pair();
    for (int period = 0; period <= 2; period++) {
        ADD(scenario, WEFT_RECORD_QUOTA, quota, AT(MS(100 * period)), "/job", US(MS(100)),
            US(MS(100)), (uint64_t)period, US(MS(100 * period)));
        if (period == 2)
            break;
        spend(scenario, MS(50), WORK, WORK);
        scenario_run(scenario, 0, 0);
        scenario_run(scenario, 1, 0);
        spend(scenario, MS(50), NULL, NULL);
        scenario_run(scenario, 0, 1);
        scenario_run(scenario, 1, 2);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    g_assert_cmpstr(expect_only(verdict, WEFT_CAUSE_CPU_QUOTA, NULL, 200)->object, ==, "/job");
}

/* One thread waits outside the program, and the other waits for it at a barrier. */
static void test_outside_wait(gconstpointer is_disk)
{
    Scenario *scenario = start_pair();
    spend(scenario, MS(100), WORK, WORK);
    scenario_wait(scenario, 2, WEFT_REASON_BARRIER, 0x6000, "worker");
    scenario_leave(scenario, 1, is_disk ? WEFT_LEAVE_UNINTERRUPTIBLE : WEFT_LEAVE_SLEEPING,
                   is_disk ? "worker;settle;libc.so.6!fsync;kernel!io_schedule"
                           : "worker;settle;libc.so.6!usleep;kernel!do_nanosleep");
    spend(scenario, MS(80), NULL, NULL);
    scenario_interrupt(scenario, 0, is_disk, 1);
    scenario_run(scenario, 0, 1);
    scenario_advance(scenario, 10);
    scenario_wake(scenario, 1, 2, NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    const WeftFinding *finding =
        expect_only(verdict, is_disk ? WEFT_CAUSE_IO_WAIT : WEFT_CAUSE_SLEEP, "settle", 160);
    assert_contains(finding->summary, is_disk ? "fsync" : "usleep");
    assert_about(finding->predicted_wall, 100);
}

/* At each step, thread 2 waits at a barrier for thread 1's I/O, and is then slow to wake. */
static void test_wakeup_after_io(void)
{
    Scenario *scenario = start_pair();
    for (int step = 0; step < 100; step++) {
        spend(scenario, MS(1), WORK, WORK);
        scenario_wait(scenario, 2, WEFT_REASON_BARRIER, 0x6000, "worker");
        scenario_leave(scenario, 1, WEFT_LEAVE_UNINTERRUPTIBLE,
                       "worker;settle;libc.so.6!fsync;kernel!io_schedule");
        scenario_advance(scenario, 400);
        scenario_interrupt(scenario, 0, "nvme0q1", 1);
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 2);
        scenario_wake(scenario, 1, 2, NULL);
        scenario_advance(scenario, 400);
        scenario_run(scenario, 1, 2);
    }
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    expect(verdict, 0, WEFT_CAUSE_IO_WAIT, "settle", 80);
    g_assert_cmpuint(verdict->comparison->findings->len, ==, 1);
    g_assert_true(has_note(verdict->comparison, "meet at a barrier in worker"));
    assert_about(verdict->comparison->account[WEFT_CAUSE_LOAD_IMBALANCE], 0);
}

static void test_two_causes(void)
{
    Scenario *scenario = start_single();
    spend(scenario, MS(60), "main;prepare", NULL);
    scenario_fork(scenario, 1, 2, 1, "helper");
    scenario_run(scenario, 1, 2);
    take_turns(scenario, 14, WORK, "worker;lookup;libc.so.6!pthread_mutex_unlock");
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    assert_about(expect(verdict, 0, WEFT_CAUSE_LOCK_CONTENTION, "lookup", 140)->predicted_wall,
                 130);
    g_assert_cmpint(g_array_index(verdict->comparison->findings, WeftFinding, 0).next_limit.cause,
                    ==, WEFT_CAUSE_SERIAL_SECTION);
    assert_about(expect(verdict, 1, WEFT_CAUSE_SERIAL_SECTION, "prepare", 60)->predicted_wall, 170);
}

/* Waits cost nothing while every CPU is busy. */
static void test_idle_threads_are_no_finding(void)
{
    Scenario *scenario = start_pair();
    const WeftReason waits[] = {WEFT_REASON_JOIN, WEFT_REASON_CONDVAR, WEFT_REASON_MUTEX};
    for (int32_t i = 0; i < 3; i++) {
        scenario_fork(scenario, 1, 3 + i, 1, "idle");
        scenario_run(scenario, 1, 3 + i);
        scenario_wait(scenario, 3 + i, waits[i], 0x7000 + 0x100 * (uint64_t)i, "pool");
    }
    scenario_run(scenario, 1, 2);
    spend(scenario, MS(100), WORK, WORK);
    WeftTrace *trace = scenario_finish(scenario);
    g_autoptr(Verdict) verdict = judge(plain_base(), trace);

    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    assert_contains(verdict->comparison->verdict, "It scales");
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) alone = weft_scope_findings(scope);
    g_assert_cmpuint(alone->len, ==, 0);
}

static void test_lost_events_are_unexplained(void)
{
    Scenario *scenario = start_pair();
    scenario_wait(scenario, 2, WEFT_REASON_MUTEX, 0x4000, "worker");
    weft_machine_lose(scenario_machine(scenario), 1, 1000);
    spend(scenario, JOB, WORK, NULL);
    g_autoptr(Verdict) verdict = judge(plain_base(), scenario_finish(scenario));

    g_assert_cmpuint(verdict->comparison->findings->len, ==, 0);
    assert_about(verdict->comparison->account[WEFT_CAUSE_UNEXPLAINED], 200);
    g_assert_true(has_note(verdict->comparison, "unknown for 50%"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/idle/lock-contention", test_lock_contention);
    g_test_add_func("/idle/holder-that-tail-calls-its-unlock",
                    test_holder_that_tail_calls_its_unlock);
    g_test_add_func("/idle/kernel-lock", test_kernel_lock);
    g_test_add_func("/idle/serial-section", test_serial_section);
    g_test_add_func("/idle/mostly-needs-a-majority", test_mostly_needs_a_majority);
    g_test_add_func("/idle/different-work-is-no-imbalance", test_different_work_is_no_imbalance);
    g_test_add_data_func("/idle/load-imbalance", GINT_TO_POINTER(50), test_load_imbalance);
    g_test_add_data_func("/idle/extreme-imbalance", GINT_TO_POINTER(4), test_load_imbalance);
    g_test_add_func("/idle/spinning-at-an-openmp-barrier", test_spinning_at_an_openmp_barrier);
    g_test_add_func("/idle/pipeline-blames-the-slow-stage", test_pipeline_blames_the_slow_stage);
    g_test_add_func("/idle/other-process", test_other_process);
    g_test_add_func("/idle/affinity", test_affinity);
    g_test_add_func("/idle/quota", test_quota);
    g_test_add_data_func("/idle/io-wait", "nvme0q1", test_outside_wait);
    g_test_add_data_func("/idle/sleep", NULL, test_outside_wait);
    g_test_add_func("/idle/wakeup-after-io", test_wakeup_after_io);
    g_test_add_func("/idle/two-causes", test_two_causes);
    g_test_add_func("/idle/idle-threads-are-no-finding", test_idle_threads_are_no_finding);
    g_test_add_func("/idle/lost-events-are-unexplained", test_lost_events_are_unexplained);
    return g_test_run();
}
