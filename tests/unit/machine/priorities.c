/* Priorities over time, from events and records, and in copies. */
#include "tests/unit/query/common.h"

#include <inttypes.h>

#define NICE(value) (WEFT_LEVEL_NORMAL + (value))
#define REAL_TIME(value) (WEFT_LEVEL_LAST_REAL_TIME - (value))

/* Such as "0 nice 0; 10 fifo 80", in microseconds from the trace's start. */
static void check(const WeftTrace *trace, int32_t tid, const char *expected)
{
    const WeftPriorities *priorities = &scenario_find(trace, tid)->priorities;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < priorities->count; i++)
        g_string_append_printf(text, "%s%" PRId64 " %s", i ? "; " : "",
                               (priorities->steps[i].since - trace->range.from) / US(1),
                               weft_priority_describe(priorities->steps[i]).text);
    g_assert_cmpstr(text->str, ==, expected);
}

static WeftTrace *load_text(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load_bytes(bytes, "text", NULL, &error);
    g_assert_no_error(error);
    return trace;
}

static const char boosts[] =
    "# tracer: nop\n"
    "a-7 [000] .... 1.000000: sched_switch: prev_comm=a prev_pid=7 prev_prio=125 prev_state=R ==> "
    "next_comm=b next_pid=8 next_prio=19\n"
    "b-8 [000] .... 1.000010: sched_pi_setprio: comm=a pid=7 oldprio=125 newprio=19\n"
    "b-8 [000] .... 1.000020: sched_switch: b:8 [19] S ==> a:7 [19]\n"
    "a-7 [000] .... 1.000030: sched_waking: comm=c pid=9 prio=-1 target_cpu=000\n"
    "a-7 [000] .... 1.000040: sched_pi_setprio: comm=a pid=7 oldprio=19 newprio=125\n"
    "a-7 [000] .... 1.000045: sched_pi_setprio: comm=d pid=10 oldprio=49 newprio=98\n"
    "a-7 [000] .... 1.000050: sched_switch: prev_comm=a prev_pid=7 prev_prio=100 prev_state=R ==> "
    "next_comm=c next_pid=9 next_prio=-1\n"
    "c-9 [000] .... 1.000060: sched_waking: comm=e pid=11 prio=4000 target_cpu=000\n";

static void test_events(void)
{
    g_autoptr(WeftTrace) trace = load_text(boosts);
    check(trace, 7, "0 nice 5; 10 nice 5, boosted to real-time 80; 40 nice 5; 50 nice -20");
    check(trace, 8, "0 real-time 80");
    check(trace, 9, "0 deadline");
    check(trace, 10, "0 real-time 1, boosted to real-time 50; 45 real-time 1");
    check(trace, 11, "");
    const WeftPriority usual =
        weft_priorities_usual(&scenario_find(trace, 7)->priorities, trace->range);
    g_assert_cmpstr(weft_priority_describe(usual).text, ==, "nice 5");
}

static void test_copies(void)
{
    g_autoptr(WeftTrace) trace = load_text(boosts);
    for (int scrub = 0; scrub < 2; scrub++) {
        const WeftRange range = {trace->range.from + US(25), trace->range.to};
        g_autoptr(WeftTrace) copy = copy_of(trace, range, scrub);
        check(copy, 7, "0 nice 5, boosted to real-time 80; 15 nice 5; 25 nice -20");
        check(copy, 8, "0 real-time 80");
    }
}

static void see(Scenario *scenario, int64_t time, WeftLevel level)
{
    scenario_at(scenario, time);
    scenario_feed(
        scenario,
        (WeftSchedEvent){
            .kind = WEFT_SCHED_WAKEUP, .cpu = 0, .tid = 1, .other_tid = 1, .other_level = level});
}

static void state(Scenario *scenario, int64_t time, int32_t tid, WeftPolicy policy, WeftLevel level)
{
    scenario_add(scenario,
                 &(WeftRecord){WEFT_RECORD_PRIORITY, .priority = {AT(time), tid, policy, level}});
}

static void test_policies(void)
{
    Scenario *scenario = start_threads(2);
    see(scenario, 0, NICE(0));
    state(scenario, 5, 1, WEFT_POLICY_OTHER, NICE(0));
    state(scenario, 10, 1, WEFT_POLICY_BATCH, 0);
    state(scenario, 15, 1, WEFT_POLICY_FIFO, 0); /* the kernel refused this one */
    see(scenario, 20, REAL_TIME(3));
    state(scenario, 28, 1, WEFT_POLICY_RR, REAL_TIME(3));
    see(scenario, 30, REAL_TIME(4));
    see(scenario, 40, NICE(1));
    state(scenario, 12, 2, WEFT_POLICY_IDLE, NICE(19));
    scenario_at(scenario, 50);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    check(trace, 1, "0 nice 0; 10 batch, nice 0; 20 rr 3; 30 rr 4; 40 nice 1");
    check(trace, 2, "0 idle policy, nice 19");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/priorities/events", test_events);
    g_test_add_func("/priorities/copies", test_copies);
    g_test_add_func("/priorities/policies", test_policies);
    return g_test_run();
}
