/* The reasons of waits that have no stack of their own. */
#include "tests/unit/query/common.h"

#include <linux/futex.h>

#define ADDRESS 0x4000
#define IN_PIPE "main;receive;libc.so.6!read;kernel!pipe_read"

static const char *reason_of(const WeftTrace *trace, int32_t tid, uint32_t wait)
{
    const WeftThread *thread = scenario_find(trace, tid);
    g_assert_cmpuint(wait, <, thread->wait_count);
    return weft_reason_name(thread->track.reason[thread->waits[wait].interval]);
}

/* Waits for 100 µs, until the other of threads 1 and 2 wakes it. */
static void call_futex(Scenario *scenario, int32_t tid, int operation, uint32_t value,
                       const char *stack)
{
    WeftSchedEvent event = {.kind = WEFT_SCHED_FUTEX_ENTER, .cpu = (uint32_t)tid - 1, .tid = tid};
    event.address = ADDRESS;
    event.value = operation;
    event.expected = value;
    scenario_feed(scenario, event);
    scenario_sleep(scenario, tid, stack);
    scenario_advance(scenario, 100);
    hand_over(scenario, 3 - tid, tid, NULL);
    event.kind = WEFT_SCHED_FUTEX_EXIT;
    scenario_feed(scenario, event);
    scenario_advance(scenario, 10);
}

static void test_futex_values(void)
{
    static const struct {
        int operation;
        uint32_t first_value;
        uint32_t second_value;
        int32_t second_waiter;
        const char *stack;
        const char *reason;
    } cases[] = {
        {FUTEX_WAIT_PRIVATE, 2, 2, 1, NULL, "mutex"},
        {FUTEX_WAIT_BITSET_PRIVATE, 2, 2, 1, NULL, "mutex"},
        {FUTEX_LOCK_PI_PRIVATE, 0, 0, 1, NULL, "mutex"},
        {FUTEX_WAIT_PRIVATE, UINT32_MAX, UINT32_MAX, 1, "libgomp.so.1!", "mutex"},
        {FUTEX_WAIT_PRIVATE, 2, 2, 1, "main;libc.so.6!pthread_cond_wait;libc.so.6!", "mutex"},
        /* A counter passes through the value of a mutex. */
        {FUTEX_WAIT_PRIVATE, 2, 3, 2, NULL, "futex"},
        {FUTEX_WAIT_PRIVATE, 2, 1, 2, NULL, "futex"},
        {FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 2, 2, 1, NULL, "futex"},
        {FUTEX_WAIT_BITSET_PRIVATE, 2, 2, 1, "main;std::sync::Condvar::wait", "condvar"},
        /* A parked thread of Rust. */
        {FUTEX_WAIT_BITSET_PRIVATE, UINT32_MAX, UINT32_MAX, 1, NULL, "futex"},
        /* A flag is a lock only if its waiters wake each other. */
        {FUTEX_WAIT_PRIVATE, 1, 1, 2, NULL, "mutex"},
        {FUTEX_WAIT_PRIVATE, 1, 1, 1, NULL, "futex"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("case %zu", i);
        Scenario *scenario = start_threads(2);
        call_futex(scenario, 1, cases[i].operation, cases[i].first_value, cases[i].stack);
        call_futex(scenario, cases[i].second_waiter, cases[i].operation, cases[i].second_value,
                   cases[i].stack);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_assert_cmpstr(reason_of(trace, 1, 0), ==, cases[i].reason);
    }
}

static void test_join_by_value(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    scenario_fork(scenario, 1, 2, 1, "worker");
    scenario_run(scenario, 1, 2);
    scenario_fork(scenario, 1, 77, 1, "worker");
    call_futex(scenario, 1, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 77, NULL);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpstr(reason_of(trace, 1, 0), ==, "join");
    g_assert_cmpuint(scenario_find(trace, 1)->waits[0].lock, ==, WEFT_NONE);
}

static void test_from_wakers(void)
{
    static const struct {
        WeftLeave how;
        const char *device;
        const char *reason;
    } cases[] = {
        {WEFT_LEAVE_SLEEPING, NULL, "timer"},
        {WEFT_LEAVE_UNINTERRUPTIBLE, "nvme0q1", "disk"},
        {WEFT_LEAVE_UNINTERRUPTIBLE, "i2c", "unknown"},
        {WEFT_LEAVE_SLEEPING, "nvme0q1", "unknown"},
    };
    Scenario *scenario = start_threads(1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scenario_leave(scenario, 1, cases[i].how, NULL);
        scenario_advance(scenario, 100);
        scenario_interrupt(scenario, 0, cases[i].device, 1);
        scenario_run(scenario, 0, 1);
    }
    scenario_fork(scenario, 1, 2, 2, "child");
    scenario_sleep(scenario, 1, NULL);
    scenario_run(scenario, 0, 2);
    scenario_advance(scenario, 100);
    scenario_wake(scenario, 2, 1, NULL);
    scenario_exit(scenario, 2);
    scenario_run(scenario, 0, 1);
    scenario_advance(scenario, 100);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    for (uint32_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(reason_of(trace, 1, i), ==, cases[i].reason);
    g_assert_cmpstr(reason_of(trace, 1, G_N_ELEMENTS(cases)), ==, "child");
}

static void sleep_briefly(Scenario *scenario, const char *stack)
{
    scenario_sleep(scenario, 1, stack);
    scenario_advance(scenario, 10);
    hand_over(scenario, 2, 1, NULL);
    scenario_advance(scenario, 10);
}

static void test_only_storms_lend(void)
{
    for (int is_storm = 0; is_storm < 2; is_storm++) {
        Scenario *scenario = start_threads(2);
        scenario_set_storm(scenario, is_storm);
        sleep_briefly(scenario, NULL);
        sleep_briefly(scenario, IN_PIPE);
        scenario_sleep(scenario, 1, NULL);
        scenario_advance(scenario, 10);
        time_out(scenario, 1);
        scenario_advance(scenario, 10);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        const WeftWait *waits = scenario_find(trace, 1)->waits;
        g_assert_cmpstr(reason_of(trace, 1, 0), ==, is_storm ? "pipe" : "unknown");
        g_assert_cmpuint(waits[0].flags, ==, is_storm ? WEFT_WAIT_ESTIMATED : 0);
        g_assert_cmpuint(waits[0].stack, ==, is_storm ? waits[1].stack : WEFT_STACK_NONE);
        g_assert_cmpuint(waits[2].stack, ==, WEFT_STACK_NONE);
    }
}

static void test_own_stack_does_not_end_estimates(void)
{
    Scenario *scenario = start_threads(2);
    scenario_set_storm(scenario, true);
    sleep_briefly(scenario, IN_PIPE);
    scenario_set_storm(scenario, false);
    sleep_briefly(scenario, "main;libc.so.6!poll;kernel!do_poll");
    sleep_briefly(scenario, NULL);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpstr(reason_of(trace, 1, 1), ==, "poll");
    g_assert_cmpstr(reason_of(trace, 1, 2), ==, "pipe");
}

static void test_stray_wake_stack(void)
{
    Scenario *scenario = start_threads(2);
    scenario_at(scenario, 100);
    ADD_RECORD(scenario, WEFT_RECORD_WAKE, wake, AT(100), 2, 1,
               scenario_stack(scenario, "main;too_early"), 1);
    scenario_at(scenario, 150);
    scenario_sleep(scenario, 1, NULL);
    scenario_at(scenario, 400);
    hand_over(scenario, 2, 1, NULL);
    scenario_at(scenario, 500);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpuint(scenario_find(trace, 1)->waits[0].waker_stack, ==, WEFT_STACK_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reasons/futex-values", test_futex_values);
    g_test_add_func("/reasons/join-by-value", test_join_by_value);
    g_test_add_func("/reasons/from-wakers", test_from_wakers);
    g_test_add_func("/reasons/only-storms-lend", test_only_storms_lend);
    g_test_add_func("/reasons/own-stack-in-a-storm", test_own_stack_does_not_end_estimates);
    g_test_add_func("/reasons/stray-wake-stack", test_stray_wake_stack);
    return g_test_run();
}
