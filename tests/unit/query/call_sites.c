/* Locks that no address identifies, because each waiter sleeps on a word of its own. */
#include "analysis/query/locks.h"
#include "tests/unit/query/common.h"

#include <glib/gstdio.h>
#include <linux/futex.h>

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

static WeftReason reason_of(const WeftTrace *trace, int32_t tid)
{
    const WeftThread *thread = scenario_find(trace, tid);
    return thread->track.reason[thread->waits[0].interval];
}

static void doze(Scenario *scenario, int32_t tid)
{
    scenario_wait(scenario, tid, WEFT_REASON_FUTEX, word_of(tid), "main;update@a.c:1;enter;doze");
}

/* In each round one of three threads works while the others sleep. It then wakes the next one, or
 * with `wakes_all` both. With `is_fed`, it is always the same thread. */
static WeftTrace *run_rounds(Scenario *scenario, bool wakes_all, bool is_fed)
{
    doze(scenario, 2);
    doze(scenario, 3);
    for (int32_t round = 0, active = 1; round < 30; round++) {
        const int32_t next = is_fed ? 2 + round % 2 : active % 3 + 1;
        const int32_t third = 6 - active - next;
        scenario_advance(scenario, 1000);
        hand_over(scenario, active, next, "main;update@a.c:3;leave;libc.so.6!syscall");
        if (wakes_all)
            hand_over(scenario, active, third, "main;update@a.c:3;leave;libc.so.6!syscall");
        scenario_advance(scenario, 50);
        doze(scenario, is_fed ? next : active);
        if (wakes_all)
            doze(scenario, third);
        active = is_fed ? active : next;
    }
    return finish(scenario);
}

static void test_lock_by_behaviour(void)
{
    g_autoptr(WeftTrace) trace = run_rounds(start_threads(3), false, false);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_assert_cmpuint(uses->len, ==, 1);
    g_assert_cmpstr(g_array_index(uses, WeftLockUse, 0).title, ==, "mutex (in update)");
}

static void test_barrier_and_pool_are_no_locks(void)
{
    g_autoptr(WeftTrace) barrier = run_rounds(start_threads(3), true, false);
    g_assert_cmpint(reason_of(barrier, 2), ==, WEFT_REASON_FUTEX);
    g_autoptr(WeftTrace) pool = run_rounds(start_threads(3), false, true);
    g_assert_cmpint(reason_of(pool, 2), ==, WEFT_REASON_FUTEX);
}

/* Two threads mostly run together. Each in turn sleeps for a while, until the other wakes it. */
static WeftReason find_reason_of_turns(int64_t sleep, int64_t wakeup)
{
    Scenario *scenario = start_threads(2);
    for (int32_t round = 0; round < 30; round++) {
        const int32_t tid = 1 + round % 2;
        doze(scenario, tid);
        scenario_advance(scenario, sleep);
        scenario_wake(scenario, 3 - tid, tid, "main;update@a.c:3;leave;libc.so.6!syscall");
        scenario_advance(scenario, wakeup);
        scenario_run(scenario, (uint32_t)tid - 1, tid);
        scenario_advance(scenario, 200);
    }
    g_autoptr(WeftTrace) trace = finish(scenario);
    return reason_of(trace, 2);
}

static void test_lock_with_a_short_queue(void)
{
    g_assert_cmpint(find_reason_of_turns(100, 10), ==, WEFT_REASON_MUTEX);
    /* At a barrier, each sleeps only because the other was woken late. */
    g_assert_cmpint(find_reason_of_turns(50, 50), ==, WEFT_REASON_FUTEX);
}

static void call_wake(Scenario *scenario, int32_t tid)
{
    WeftSchedEvent call = {.kind = WEFT_SCHED_FUTEX_ENTER,
                           .cpu = (uint32_t)tid - 1,
                           .tid = tid,
                           .address = word_of(2),
                           .value = FUTEX_WAKE_PRIVATE,
                           .expected = 1};
    scenario_feed(scenario, call);
    call.kind = WEFT_SCHED_FUTEX_EXIT;
    scenario_feed(scenario, call);
}

static void test_value_two(void)
{
    for (int passes_on = 0; passes_on <= 1; passes_on++) {
        Scenario *scenario = start_threads(2);
        scenario_wait(scenario, 2, WEFT_REASON_MUTEX, word_of(2), NULL);
        scenario_advance(scenario, 1000);
        call_wake(scenario, 1);
        hand_over(scenario, 1, 2, NULL);
        if (passes_on)
            call_wake(scenario, 2);
        g_autoptr(WeftTrace) trace = finish(scenario);
        g_assert_cmpint(reason_of(trace, 2), ==, passes_on ? WEFT_REASON_MUTEX : WEFT_REASON_FUTEX);
    }
}

static WeftDeclarations *declare(const char *text, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    WeftDeclarations *declarations = weft_declarations_load(path, error);
    g_unlink(path);
    return declarations;
}

static void test_declared(void)
{
    g_autoptr(WeftDeclarations) declarations =
        declare("\xef\xbb\xbf# Ours\r\n[functions]\r\nbarrier = absent; ent*\r\n", NULL);
    Scenario *scenario = start_threads(3);
    weft_machine_set_declarations(scenario_machine(scenario), declarations);
    g_autoptr(WeftTrace) trace = run_rounds(scenario, true, false);
    g_assert_cmpint(reason_of(trace, 2), ==, WEFT_REASON_BARRIER);
    g_assert_cmpuint(trace->lock_count, ==, 1);
    bool is_told = false;
    for (guint i = 0; i < trace->warnings->len; i++)
        is_told |= strstr(trace->warnings->pdata[i], "primitives: “absent”.") != NULL;
    g_assert_true(is_told);
}

static void test_bad_declarations(void)
{
    static const char *const cases[][2] = {
        {"[functions]\nmutex = a\n", "“mutex” is none of"},
        {"[locks]\nlock = a\n", "[locks]"},
        {"[functions]\nlock = a\nlock = b\n", "two lines for “lock”"},
        {"\xff\xfe[", "UTF-8"},
        {"lock = a\n", "It needs a line [functions]"},
        {"", "It needs a line [functions]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(declare(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/call-sites/one-lock", test_one_lock);
    g_test_add_func("/call-sites/two-functions-share-a-lock", test_two_functions_share_a_lock);
    g_test_add_func("/call-sites/nested-locks-stay-apart", test_nested_locks_stay_apart);
    g_test_add_func("/call-sites/strangers-stay-apart", test_strangers_stay_apart);
    g_test_add_func("/call-sites/lock-by-behaviour", test_lock_by_behaviour);
    g_test_add_func("/call-sites/barrier-and-pool-are-no-locks",
                    test_barrier_and_pool_are_no_locks);
    g_test_add_func("/call-sites/lock-with-a-short-queue", test_lock_with_a_short_queue);
    g_test_add_func("/call-sites/value-two", test_value_two);
    g_test_add_func("/call-sites/declared", test_declared);
    g_test_add_func("/call-sites/bad-declarations", test_bad_declarations);
    return g_test_run();
}
