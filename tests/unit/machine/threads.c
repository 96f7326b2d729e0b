/* Which thread is which, and whose it is. */
#include "analysis/query/scope.h"
#include "format/error.h"
#include "tests/support/run.h"
#include "tests/unit/machine/describe.h"

#include <math.h>

static Scenario *one_running(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "shell");
    scenario_run(scenario, 0, 1);
    return scenario;
}

static void test_reused_tid(void)
{
    Scenario *scenario = one_running();
    for (int i = 0; i < 2; i++) {
        scenario_advance(scenario, 10);
        scenario_fork(scenario, 1, 5, 5, i ? "second" : "first");
        scenario_run(scenario, 1, 5);
        scenario_sample(scenario, 5, "main");
        scenario_advance(scenario, 10);
        scenario_exit(scenario, 5);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    g_assert_cmpuint(trace->thread_count, ==, 3);
    g_assert_cmpuint(trace->process_count, ==, 3);
    assert_track(&trace->threads[0], "running 0-40");
    assert_track(&trace->threads[1], "running 10-20");
    assert_track(&trace->threads[2], "running 30-40");
    g_assert_cmpstr(trace->threads[2].name, ==, "second");
    g_assert_cmpuint(trace->threads[1].sample_count, ==, 1);
    g_assert_cmpuint(trace->threads[2].sample_count, ==, 1);
    g_assert_cmpuint(trace->threads[2].samples[0].interval, ==, 0);
}

static void test_target_is_the_family(void)
{
    Scenario *scenario = one_running();
    scenario_thread(scenario, 2, 2, "stranger");
    scenario_fork(scenario, 1, 3, 3, "child");
    scenario_exit(scenario, 1);
    scenario_run(scenario, 0, 3);
    scenario_fork(scenario, 3, 4, 3, "child-thread");
    scenario_run(scenario, 1, 2);
    scenario_fork(scenario, 2, 5, 5, "stranger-child");
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    for (int32_t tid = 1; tid <= 5; tid++)
        g_assert_cmpint(trace->is_target[scenario_index(trace, tid)], ==, tid != 2 && tid != 5);
    const WeftProcess *child = &trace->processes[scenario_find(trace, 4)->process];
    g_assert_cmpint(child->pid, ==, 3);
    g_assert_cmpstr(child->name, ==, "child");
    g_assert_cmpuint(child->thread_count, ==, 2);
}

static void test_exec_by_a_second_thread(void)
{
    Scenario *scenario = one_running();
    scenario_fork(scenario, 1, 2, 1, "second");
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 10);
    scenario_exit(scenario, 1);
    scenario_at(scenario, 11);
    WeftSchedEvent event = {
        .kind = WEFT_SCHED_RENAME, .cpu = 1, .tid = 1, .other_tid = 1, .other_name = {"new", 3}};
    scenario_feed(scenario, event);
    scenario_feed(scenario,
                  (WeftSchedEvent){.kind = WEFT_SCHED_EXEC, .cpu = 1, .tid = 1, .other_tid = 2});
    scenario_at(scenario, 20);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    g_assert_cmpuint(trace->thread_count, ==, 2);
    g_assert_cmpuint(trace->process_count, ==, 1);
    assert_track(&trace->threads[1], "running 0-20");
    g_assert_cmpstr(trace->threads[1].name, ==, "new");
    g_assert_cmpuint(weft_trace_find_thread(trace, 1, AT(15)), ==, 1);
}

static void test_names_are_made_safe(void)
{
    Scenario *scenario = one_running();
    scenario_fork(scenario, 1, 2, 1, "x ==> y <b>");
    scenario_fork(scenario, 1, 3, 1, "a\xff\033[2J\n");
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);

    g_assert_cmpstr(scenario_find(trace, 2)->name, ==, "x ==> y <b>");
    g_assert_cmpstr(scenario_find(trace, 3)->name, ==, "a\uFFFD\uFFFD[2J\uFFFD");
}

static void test_trace_without_pids(void)
{
    g_autoptr(WeftMachine) machine = weft_machine_create();
    const char *const names[] = {"kworker/0:1", "app", "other", "app", "idle"};
    const int64_t times[] = {0, 100, 120, 150, 170};
    for (int32_t i = 0; i < 5; i++)
        weft_machine_feed(machine,
                          &(WeftSchedEvent){.time = AT(times[i]),
                                            .kind = WEFT_SCHED_SWITCH,
                                            .tid = i ? 9 + i : 0,
                                            .other_tid = i < 4 ? 10 + i : 0,
                                            .other_name = {names[i], (uint32_t)strlen(names[i])}});
    g_autoptr(WeftTrace) trace = weft_machine_finish(machine, "test", NULL);

    const bool expected[] = {false, true, false, true};
    g_assert_cmpuint(trace->thread_count, ==, 4);
    g_assert_cmpint(memcmp(trace->is_target, expected, sizeof expected), ==, 0);
    g_assert_cmpint(trace->processes[trace->threads[1].process].pid, ==, 0);
    assert_contains(g_ptr_array_index(trace->warnings, 0), "busiest process, app");
}

static void add_task(WeftMachine *machine, int64_t time, WeftTaskChange change, int32_t tid)
{
    const WeftTaskRecord task = {
        AT(time), change, 0, tid, 1, 1, change == WEFT_TASK_EXEC ? "app" : ""};
    weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_TASK, .task = task});
}

static void test_records_of_single_tasks(void)
{
    g_autoptr(WeftMachine) machine = weft_machine_create();
    weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_SESSION, .session = {.start = AT(0)}});
    add_task(machine, 30, WEFT_TASK_SWITCH_IN, 2);
    add_task(machine, 0, WEFT_TASK_EXEC, 1);
    add_task(machine, 10, WEFT_TASK_FORK, 2);
    add_task(machine, 20, WEFT_TASK_BLOCK, 1);
    add_task(machine, 40, WEFT_TASK_PREEMPT, 2);
    add_task(machine, 50, WEFT_TASK_SWITCH_IN, 2);
    add_task(machine, 60, WEFT_TASK_EXIT, 2);
    add_task(machine, 70, WEFT_TASK_SWITCH_IN, 1);
    add_task(machine, 80, WEFT_TASK_EXIT, 1);
    g_autoptr(WeftTrace) trace = weft_machine_finish(machine, "test", NULL);

    assert_track(scenario_find(trace, 1), "running 0-20, sleeping 20-70, running 70-80");
    assert_track(scenario_find(trace, 2),
                 "woken 10-30, running 30-40, preempted 40-50, running 50-60");
    g_assert_cmpstr(scenario_find(trace, 2)->name, ==, "app");
    g_assert_cmpuint(trace->process_count, ==, 1);
    g_assert_false(trace->contents & WEFT_HAS_ALL_TASKS);
}

static void test_limits(void)
{
    g_autoptr(WeftMachine) machine = weft_machine_create();
    g_autoptr(GError) error = NULL;
    weft_machine_feed(machine, &(WeftSchedEvent){.cpu = WEFT_MAX_CPUS});
    g_assert_null(weft_machine_finish(machine, "test", &error));
    g_assert_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE);
}

static void test_scope(void)
{
    Scenario *scenario = one_running();
    scenario_thread(scenario, 7, 7, "worker-of-other");
    scenario_fork(scenario, 1, 2, 1, "worker-1");
    scenario_fork(scenario, 1, 3, 3, "child");
    scenario_at(scenario, 2000000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);

    g_assert_cmpuint(scope->thread_count, ==, 3);
    g_assert_true(weft_scope_choose_threads(scope, "work*", NULL));
    g_assert_cmpuint(scope->thread_count, ==, 1);
    g_assert_true(weft_scope_choose_threads(scope, "7", NULL));
    g_assert_cmpuint(scope->threads[0], ==, scenario_index(trace, 7));
    g_assert_true(weft_scope_choose_process(scope, "shell", NULL));
    g_assert_cmpuint(scope->thread_count, ==, 3);
    g_assert_false(weft_scope_choose_process(scope, "nobody", NULL));
    g_assert_false(weft_scope_choose_threads(scope, "nobody", NULL));
    g_assert_false(weft_scope_choose_seconds(scope, 2, 3, NULL));
    g_assert_false(weft_scope_choose_seconds(scope, 1, 0.5, NULL));
    g_assert_true(weft_scope_choose_seconds(scope, 0.5, INFINITY, NULL));
    g_assert_cmpint(weft_range_length(scope->range), ==, US(1500000));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/threads/reused-tid", test_reused_tid);
    g_test_add_func("/threads/target-is-the-family", test_target_is_the_family);
    g_test_add_func("/threads/exec-by-a-second-thread", test_exec_by_a_second_thread);
    g_test_add_func("/threads/names-are-made-safe", test_names_are_made_safe);
    g_test_add_func("/threads/trace-without-pids", test_trace_without_pids);
    g_test_add_func("/threads/records-of-single-tasks", test_records_of_single_tasks);
    g_test_add_func("/threads/limits", test_limits);
    g_test_add_func("/threads/scope", test_scope);
    return g_test_run();
}
