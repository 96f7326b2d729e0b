/* Findings about periodic and request-driven threads, and about priority inversion. */
#include "analysis/diagnose/finding.h"
#include "analysis/query/latency/pace.h"
#include "analysis/query/latency/stalls.h"
#include "tests/unit/diagnose/evidence.h"
#include "tests/unit/query/common.h"

#define PERIOD 10000
#define CYCLES 40
#define LATENESS 20
#define LOCK 0x4000
#define SLEEP "main;control;libc.so.6!clock_nanosleep;kernel!do_nanosleep"
#define UNLOCK "main;update@state.c:9;libc.so.6!pthread_mutex_unlock"

enum {
    CONTROL = 1,
    MIXER,
    LOGGER,
    OUTSIDER,
};

/* What happens in one cycle, after the wakeup of `control` and until it runs on CPU 0 for good. */
typedef void Trouble(Scenario *scenario);

static Scenario *start(bool is_real_time)
{
    Scenario *scenario = scenario_create(2);
    const char *const names[] = {"control", "mixer", "logger", "backup"};
    const int priorities[] = {80, 50, 10, 90};
    for (int32_t tid = CONTROL; tid <= OUTSIDER; tid++) {
        scenario_thread(scenario, tid, tid == OUTSIDER ? OUTSIDER : CONTROL, names[tid - 1]);
        if (is_real_time)
            scenario_priority(scenario, tid, priorities[tid - 1], 0);
        scenario_run(scenario, 0, tid);
        scenario_wait(scenario, tid, WEFT_REASON_CONDVAR, 0x8000 + 0x100 * (uint64_t)tid, "main");
    }
    scenario_symbol(scenario, LOCK, "state_lock", 0);
    return scenario;
}

static void resume(Scenario *scenario, uint32_t cpu, int32_t tid)
{
    scenario_interrupt(scenario, cpu, "eth0", tid);
    scenario_run(scenario, cpu, tid);
}

static WeftTrace *finish(Scenario *scenario)
{
    scenario_advance(scenario, 100);
    ADD_RECORD(scenario, WEFT_RECORD_END, end, AT(scenario_now(scenario)), 0, -1, -1);
    return scenario_finish(scenario);
}

/* `control` keeps a rate, and meets the trouble this many times, ten cycles apart. */
static WeftTrace *run_periodic(bool is_real_time, Trouble *trouble, int times)
{
    Scenario *scenario = start(is_real_time);
    resume(scenario, 0, CONTROL);
    for (int64_t cycle = 1; cycle <= CYCLES; cycle++) {
        scenario_advance(scenario, 100 + cycle * 7 % 50);
        scenario_sleep(scenario, CONTROL, SLEEP);
        scenario_at(scenario, cycle * PERIOD + LATENESS);
        scenario_timer(scenario, 0, CONTROL, cycle * PERIOD);
        if (cycle % 10 == 5 && cycle / 10 < times)
            trouble(scenario);
        scenario_run(scenario, 0, CONTROL);
    }
    return finish(scenario);
}

static void run_for(Scenario *scenario, int32_t tid, int64_t microseconds)
{
    resume(scenario, 0, tid);
    scenario_advance(scenario, microseconds);
    scenario_sleep(scenario, tid, NULL);
}

static void be_outranked(Scenario *scenario)
{
    run_for(scenario, OUTSIDER, 7000);
}

static void wait_for_logger(Scenario *scenario, int boost, int64_t preempted)
{
    scenario_run(scenario, 0, CONTROL);
    scenario_interrupt(scenario, 0, "eth0", LOGGER);
    scenario_wait(scenario, CONTROL, WEFT_REASON_MUTEX, LOCK, "main;control");
    scenario_priority(scenario, LOGGER, 10, boost);
    if (preempted)
        run_for(scenario, MIXER, preempted);
    scenario_run(scenario, 0, LOGGER);
    scenario_advance(scenario, 7000 - preempted);
    scenario_wake(scenario, LOGGER, CONTROL, UNLOCK);
    scenario_priority(scenario, LOGGER, 10, 0);
    scenario_sleep(scenario, LOGGER, NULL);
}

static void invert(Scenario *scenario)
{
    wait_for_logger(scenario, 0, 6000);
}

static void inherit(Scenario *scenario)
{
    wait_for_logger(scenario, 80, 0);
}

static void sync_file(Scenario *scenario, const char *path, int64_t microseconds)
{
    scenario_leave(scenario, LOGGER, WEFT_LEAVE_UNINTERRUPTIBLE,
                   "main;update;libc.so.6!fsync;kernel!io_schedule");
    ADD_RECORD(scenario, WEFT_RECORD_OBJECT, object, AT(scenario_now(scenario)), LOGGER, path,
               WEFT_OBJECT_FILE, 0);
    scenario_advance(scenario, microseconds);
    resume(scenario, 1, LOGGER);
    scenario_advance(scenario, 10);
}

static void sync_under_lock(Scenario *scenario)
{
    scenario_run(scenario, 0, CONTROL);
    resume(scenario, 1, LOGGER);
    scenario_wait(scenario, CONTROL, WEFT_REASON_MUTEX, LOCK, "main;control");
    sync_file(scenario, "/index", 200);
    sync_file(scenario, "/snapshot", 7000);
    scenario_wake(scenario, LOGGER, CONTROL, UNLOCK);
    scenario_sleep(scenario, LOGGER, NULL);
}

static GArray *findings_of(const WeftTrace *trace, guint count)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    GArray *findings = weft_scope_findings(scope);
    assert_evidence(trace, findings);
    for (guint i = 0; i < findings->len; i++)
        g_test_message("%s", g_array_index(findings, WeftFinding, i).summary);
    g_assert_cmpuint(findings->len, ==, count);
    return findings;
}

static void expect_none(WeftTrace *trace)
{
    g_array_unref(findings_of(trace, 0));
    weft_trace_destroy(trace);
}

/* Takes the trace. */
static void expect(WeftTrace *trace, const char *cause, int64_t delay, const char *const *words)
{
    g_autoptr(GArray) findings = findings_of(trace, 1);
    const WeftFinding *finding = &g_array_index(findings, WeftFinding, 0);
    g_assert_cmpstr(weft_cause_name(finding->cause), ==, cause);
    g_assert_cmpint(finding->delay, ==, US(delay));
    for (; *words; words++)
        assert_contains(finding->summary, *words);
    weft_trace_destroy(trace);
}

static void test_healthy(void)
{
    expect_none(run_periodic(true, NULL, 0));
    expect_none(run_periodic(false, NULL, 0));
    /* Once is chance, for a thread that asked for no priority. */
    expect_none(run_periodic(false, be_outranked, 1));
}

static void test_outranked(void)
{
    expect(run_periodic(true, be_outranked, 1), "scheduling-latency", 7000 + LATENESS,
           ARGS("control (thread 1, fifo 80) wakes every 10.0 ms",
                "7.00 ms behind backup (thread 4, fifo 90)", "1 of its 40 cycles was"));
    expect(run_periodic(false, be_outranked, 3), "scheduling-latency", 7000 + LATENESS,
           ARGS("behind backup (thread 4)", "3 of its 40 cycles were"));
}

static void test_inversion(void)
{
    expect(run_periodic(true, invert, 2), "priority-inversion", 7000,
           ARGS("control (thread 1, fifo 80) waited 7.00 ms for state_lock",
                "logger (thread 3, fifo 10) held in update (state.c:9)", "For 6.00 ms",
                "by mixer (thread 2, fifo 50)", "2 times"));
    expect_none(run_periodic(true, inherit, 4));
}

/* A more urgent waiter gets the lock in between, so the logger is not the last to hold it. */
static void test_inversion_behind_another_waiter(void)
{
    const int32_t alarm = OUTSIDER + 1;
    Scenario *scenario = start(true);
    scenario_thread(scenario, alarm, CONTROL, "alarm");
    scenario_priority(scenario, alarm, 85, 0);
    scenario_interrupt(scenario, 0, "eth0", LOGGER);
    resume(scenario, 0, CONTROL);
    scenario_wait(scenario, CONTROL, WEFT_REASON_MUTEX, LOCK, "main;control");
    run_for(scenario, MIXER, 6000);
    scenario_run(scenario, 0, alarm);
    scenario_wait(scenario, alarm, WEFT_REASON_MUTEX, LOCK, "main;ring");
    scenario_run(scenario, 0, LOGGER);
    scenario_advance(scenario, 900);
    scenario_wake(scenario, LOGGER, alarm, UNLOCK);
    scenario_sleep(scenario, LOGGER, NULL);
    scenario_run(scenario, 0, alarm);
    scenario_advance(scenario, 100);
    scenario_wake(scenario, alarm, CONTROL, "main;ring;libc.so.6!pthread_mutex_unlock");
    scenario_sleep(scenario, alarm, NULL);
    scenario_run(scenario, 0, CONTROL);
    expect(finish(scenario), "priority-inversion", 7000,
           ARGS("control (thread 1, fifo 80) waited 7.00 ms", "logger (thread 3, fifo 10) held",
                "For 6.00 ms"));
}

static void test_lock_across_fsync(void)
{
    const char *const *words = ARGS("7.00 ms waiting for state_lock while its holder logger",
                                    "in fsync on /snapshot", "held in update (state.c:9)");
    expect(run_periodic(false, sync_under_lock, 4), "lock-contention", 7220 + LATENESS, words);

    Scenario *scenario = start(false);
    resume(scenario, 0, CONTROL);
    for (int64_t request = 1; request <= CYCLES; request++) {
        scenario_advance(scenario, 100);
        scenario_sleep(scenario, CONTROL, "main;control;libc.so.6!recv;kernel!sk_wait_data");
        scenario_advance(scenario, 3000 + request * 7919 % 9000);
        scenario_interrupt(scenario, 0, "eth0", CONTROL);
        if (request % 10 == 5)
            sync_under_lock(scenario);
        scenario_run(scenario, 0, CONTROL);
    }
    expect(finish(scenario), "lock-contention", 7220, words);
}

/* Two threads work and sleep for these times in turn, each on a CPU of its own. */
static WeftTrace *run_sleepers(int64_t work, int64_t sleep)
{
    Scenario *scenario = start_threads(2);
    for (int64_t cycle = 0; cycle < CYCLES; cycle++) {
        for (int32_t tid = 1; tid <= 2; tid++)
            scenario_work(scenario, tid, work, "main;work");
        scenario_advance(scenario, work + cycle * 7 % 50);
        scenario_sleep(scenario, 1, SLEEP);
        scenario_sleep(scenario, 2, SLEEP);
        scenario_advance(scenario, sleep);
        time_out(scenario, 1);
        time_out(scenario, 2);
    }
    return finish(scenario);
}

static void test_sleeps(void)
{
    expect_none(run_sleepers(50, PERIOD));
    g_autoptr(WeftTrace) trace = run_sleepers(3000, PERIOD);
    g_autoptr(GArray) findings = findings_of(trace, 1);
    g_assert_cmpint(g_array_index(findings, WeftFinding, 0).cause, ==, WEFT_CAUSE_SLEEP);
}

static void test_due_times(void)
{
    static const char text[] =
        "# tracer: nop\n"
        "a-7 [000] .... 1.000000: hrtimer_start: hrtimer=00000000c0ffee00 function=hrtimer_wakeup "
        "expires=5000950000 softexpires=5000900000 mode=ABS\n"
        "a-7 [000] d... 1.000010: sched_switch: a:7 [120] S ==> swapper:0 [120]\n"
        "<idle>-0 [000] d.h. 1.001200: hrtimer_expire_entry: hrtimer=00000000c0ffee00 "
        "function=hrtimer_wakeup now=5001200000\n"
        "<idle>-0 [000] d.h. 1.001205: sched_waking: comm=a pid=7 prio=120 target_cpu=000\n"
        "<idle>-0 [000] d... 1.001250: sched_switch: swapper:0 [120] R ==> a:7 [120]\n"
        "a-7 [000] .... 1.001258: sys_exit_clock_nanosleep: 0x0\n";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, sizeof text - 1);
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "text", NULL, NULL);
    g_autoptr(WeftTrace) scrubbed = copy_of(trace, trace->range, true);
    const WeftTrace *traces[] = {trace, scrubbed};
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        const WeftTimer *timer = weft_thread_timer(scenario_find(traces[i], 7), AT(1205));
        g_assert_nonnull(timer);
        g_assert_cmpint(timer->due, ==, AT(900));
        g_assert_cmpint(timer->returned, ==, AT(1258));
        g_assert_cmpuint(timer->slack, ==, US(50));
    }
}

static void test_stalls_add_up(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 2, 6, 600);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(WeftStalls) stalls = weft_stalls_create(scope);
        for (uint32_t i = 0; i < scope->thread_count; i++) {
            WeftShares shares;
            weft_track_shares(&trace->threads[scope->threads[i]].track, trace->range, &shares);
            int64_t rest = weft_shares_runnable(&shares);
            for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++)
                rest += weft_reason_is_lock(reason) || weft_reason_is_storage(reason)
                            ? shares.reason[reason]
                            : 0;
            g_autoptr(GArray) parts = weft_stalls_split(stalls, scope->threads[i], trace->range);
            for (guint k = 0; k < parts->len; k++)
                rest -= g_array_index(parts, WeftStall, k).time;
            g_assert_cmpint(rest, ==, 0);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/latency/healthy", test_healthy);
    g_test_add_func("/latency/outranked", test_outranked);
    g_test_add_func("/latency/inversion", test_inversion);
    g_test_add_func("/latency/inversion-behind-a-waiter", test_inversion_behind_another_waiter);
    g_test_add_func("/latency/lock-across-fsync", test_lock_across_fsync);
    g_test_add_func("/latency/sleeps", test_sleeps);
    g_test_add_func("/latency/due-times", test_due_times);
    g_test_add_func("/latency/stalls-add-up", test_stalls_add_up);
    return g_test_run();
}
