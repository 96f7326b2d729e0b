/* Locks that no address identifies, because each waiter sleeps on a word of its own. */
#include "analysis/query/locks.h"
#include "tests/unit/query/common.h"

#define LOCK ";parking_lot::raw_mutex::RawMutex::lock_slow;park"
#define UNLOCK ";parking_lot::raw_mutex::RawMutex::unlock_slow;libc.so.6!syscall;kernel!futex_wake"

static uint64_t word_of(int32_t tid)
{
    return 0x10000 * (uint64_t)tid;
}

/* `waiter` sleeps for a millisecond at one place, and `holder` wakes it from another. */
static void contend(Scenario *scenario, int32_t waiter, const char *taken_at, int32_t holder,
                    const char *released_at)
{
    g_autofree char *wait_stack = g_strconcat(taken_at, LOCK, NULL);
    g_autofree char *wake_stack = g_strconcat(released_at, UNLOCK, NULL);
    scenario_advance(scenario, 100);
    scenario_wait(scenario, waiter, WEFT_REASON_FUTEX, word_of(waiter), wait_stack);
    scenario_advance(scenario, 1000);
    hand_over(scenario, holder, waiter, wake_stack);
}

static WeftTrace *finish(Scenario *scenario)
{
    scenario_advance(scenario, 100);
    return scenario_finish(scenario);
}

static uint32_t lock_of(const WeftTrace *trace, int32_t tid, uint32_t wait)
{
    return scenario_find(trace, tid)->waits[wait].lock;
}

static void test_one_lock(void)
{
    Scenario *scenario = start_threads(3);
    contend(scenario, 2, "main;insert@db.rs:10", 1, "main;insert@db.rs:12");
    contend(scenario, 3, "main;insert@db.rs:10", 2, "main;insert@db.rs:12");
    contend(scenario, 1, "main;insert@db.rs:10", 3, "main;insert@db.rs:12");
    g_autoptr(WeftTrace) trace = finish(scenario);
    g_assert_cmpuint(trace->lock_count, ==, 1);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    const WeftLockUse *use = &g_array_index(uses, WeftLockUse, 0);
    g_assert_cmpstr(use->title, ==, "mutex (in insert)");
    g_assert_cmpuint(use->waits.count, ==, 3);
    g_assert_cmpint(share_of_function(trace, use->holder_stacks, "insert"), ==, US(3000));
}

static void test_two_functions_share_a_lock(void)
{
    Scenario *scenario = start_threads(2);
    contend(scenario, 1, "main;insert@db.rs:10", 2, "main;lookup@db.rs:22");
    contend(scenario, 2, "main;lookup@db.rs:20", 1, "main;insert@db.rs:12");
    g_autoptr(WeftTrace) trace = finish(scenario);
    g_assert_cmpuint(trace->lock_count, ==, 1);
}

static void test_nested_locks_stay_apart(void)
{
    Scenario *scenario = start_threads(2);
    for (int32_t tid = 1; tid <= 2; tid++) {
        contend(scenario, tid, "main;move@db.rs:10", 3 - tid, "main;move@db.rs:14");
        contend(scenario, tid, "main;move@db.rs:11", 3 - tid, "main;move@db.rs:13");
    }
    g_autoptr(WeftTrace) trace = finish(scenario);
    g_assert_cmpuint(trace->lock_count, ==, 2);
    g_assert_cmpuint(lock_of(trace, 1, 0), ==, lock_of(trace, 2, 0));
    g_assert_cmpuint(lock_of(trace, 1, 1), ==, lock_of(trace, 2, 1));
}

static void test_strangers_stay_apart(void)
{
    Scenario *scenario = start_threads(4);
    const int32_t partners[] = {[1] = 2, 1, 4, 3};
    for (int32_t tid = 1; tid <= 4; tid++)
        contend(scenario, tid, "main;insert@db.rs:10", partners[tid], "main;insert@db.rs:12");
    g_autoptr(WeftTrace) trace = finish(scenario);
    g_assert_cmpuint(trace->lock_count, ==, 2);
    g_assert_cmpuint(lock_of(trace, 1, 0), ==, lock_of(trace, 2, 0));
    g_assert_cmpuint(lock_of(trace, 3, 0), ==, lock_of(trace, 4, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/call-sites/one-lock", test_one_lock);
    g_test_add_func("/call-sites/two-functions-share-a-lock", test_two_functions_share_a_lock);
    g_test_add_func("/call-sites/nested-locks-stay-apart", test_nested_locks_stay_apart);
    g_test_add_func("/call-sites/strangers-stay-apart", test_strangers_stay_apart);
    return g_test_run();
}
