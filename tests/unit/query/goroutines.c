/* Which idle waits of Go's threads count as waits for the locks that goroutines are parked on. */
#include "analysis/query/locks.h"
#include "tests/unit/query/common.h"

#define RUNTIME(function) "runtime." function "@runtime/proc.go:1"
#define SYNC(function) "sync." function "@sync/mutex.go:1"
#define IDLE RUNTIME("mcall") ";" RUNTIME("findRunnable") ";" RUNTIME("futex") ";kernel!do_futex"
#define SYSMON RUNTIME("sysmon") ";" RUNTIME("usleep") ";kernel!do_nanosleep"
#define LOCK "main.wait@main.go:5;" SYNC("(*Mutex).lockSlow")
#define UNLOCK "main.hold@main.go:9;" SYNC("(*Mutex).unlockSlow")

#define MUTEX 0x4000
#define WAITERS(count) ((uint32_t)(count) << 3)

static void watch(Scenario *scenario, WeftParkKind kind)
{
    ADD_RECORD(scenario, WEFT_RECORD_PARK, park, .time = AT(scenario_now(scenario)), .kind = kind);
}

/* GOMAXPROCS is 3. */
static void hit(Scenario *scenario, WeftParkKind kind, int32_t tid, const char *stack,
                uint64_t address, uint32_t state)
{
    ADD_RECORD(scenario, WEFT_RECORD_PARK, park, AT(scenario_now(scenario)), kind, tid,
               scenario_stack(scenario, stack), address, state, 3);
}

static const char *reason_of(const WeftTrace *trace, int32_t tid, uint32_t wait)
{
    const WeftThread *thread = scenario_find(trace, tid);
    g_assert_cmpuint(wait, <, thread->wait_count);
    return weft_reason_name(thread->track.reason[thread->waits[wait].interval]);
}

/* Thread 2 parks a goroutine and is idle for 1 ms. Thread 1 releases it after `held` µs. */
static void take_turn(Scenario *scenario, int64_t held)
{
    hit(scenario, WEFT_PARK_WAIT, 2, LOCK, MUTEX + 4, WAITERS(1));
    scenario_sleep(scenario, 2, IDLE);
    scenario_advance(scenario, held);
    hit(scenario, WEFT_PARK_RELEASE, 1, UNLOCK, MUTEX + 4, WAITERS(0));
    scenario_advance(scenario, 1000 - held);
    hand_over(scenario, 1, 2, NULL);
    scenario_advance(scenario, 10);
}

static void test_mutex(void)
{
    Scenario *scenario = start_threads(3);
    scenario_symbol(scenario, MUTEX + 4, "main.book", 12);
    watch(scenario, WEFT_PARK_WATCH);
    scenario_sleep(scenario, 3, SYSMON);
    take_turn(scenario, 990);
    take_turn(scenario, 100);
    take_turn(scenario, 400);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpstr(reason_of(trace, 2, 0), ==, "mutex");
    g_assert_cmpstr(reason_of(trace, 2, 1), ==, "idle");
    /* The goroutine that is released takes a while to get a thread. */
    g_assert_cmpstr(reason_of(trace, 2, 2), ==, "mutex");
    g_assert_cmpstr(reason_of(trace, 3, 0), ==, "idle");

    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_assert_cmpuint(uses->len, ==, 1);
    const WeftLockUse *use = &g_array_index(uses, WeftLockUse, 0);
    g_assert_cmpstr(use->title, ==, "main.book+8");
    g_assert_cmpint(share_of_function(trace, use->waiter_stacks, "main.wait"), ==, US(2000));
    g_assert_cmpint(share_of_function(trace, use->holder_stacks, "main.hold"), ==, US(2000));
}

/* How many of four idle threads wait for a mutex with this many goroutines parked on it. */
static unsigned count_waiters(uint32_t parked)
{
    Scenario *scenario = start_threads(5);
    watch(scenario, WEFT_PARK_WATCH);
    for (int32_t tid = 2; tid <= 5; tid++)
        scenario_sleep(scenario, tid, IDLE);
    scenario_advance(scenario, 5000);
    hit(scenario, WEFT_PARK_RELEASE, 1, UNLOCK, MUTEX + 4, WAITERS(parked - 1));
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    unsigned count = 0;
    for (int32_t tid = 2; tid <= 5; tid++)
        count += g_str_equal(reason_of(trace, tid, 0), "mutex");
    return count;
}

static void test_spare_threads(void)
{
    g_assert_cmpuint(count_waiters(1), ==, 1);
    g_assert_cmpuint(count_waiters(50), ==, 2);
}

static void test_rwmutex_and_wait_group(void)
{
    Scenario *scenario = start_threads(2);
    watch(scenario, WEFT_PARK_WATCH);
    static const struct {
        const char *release;
        uint64_t address;
    } waits[] = {
        {"main.f@main.go:1;" SYNC("(*RWMutex).Unlock"), MUTEX + 12},
        {"main.f@main.go:1;" SYNC("(*RWMutex).rUnlockSlow"), MUTEX + 8},
        {"main.f@main.go:1;" SYNC("(*RWMutex).Unlock") ";" SYNC("(*Mutex).unlockSlow"), MUTEX + 4},
        {"main.f@main.go:1;" SYNC("(*WaitGroup).Add"), 0x8000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        scenario_sleep(scenario, 2, IDLE);
        scenario_advance(scenario, 1000);
        hit(scenario, WEFT_PARK_RELEASE, 1, waits[i].release, waits[i].address, 0);
        hand_over(scenario, 1, 2, NULL);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    for (uint32_t i = 0; i < 3; i++) {
        g_assert_cmpstr(reason_of(trace, 2, i), ==, "rwlock");
        g_assert_cmpuint(trace->locks[scenario_find(trace, 2)->waits[i].lock].address, ==, MUTEX);
    }
    g_assert_cmpuint(trace->lock_count, ==, 1);
    g_assert_cmpstr(reason_of(trace, 2, 3), ==, "idle");
}

static void idle_while_unwatched(Scenario *scenario)
{
    watch(scenario, WEFT_PARK_WATCH_END);
    scenario_sleep(scenario, 2, IDLE);
    scenario_advance(scenario, 20000);
    hand_over(scenario, 1, 2, NULL);
    watch(scenario, WEFT_PARK_WATCH);
}

static void test_gaps(void)
{
    Scenario *scenario = start_threads(2);
    watch(scenario, WEFT_PARK_WATCH);
    take_turn(scenario, 990);
    idle_while_unwatched(scenario);
    take_turn(scenario, 990);
    idle_while_unwatched(scenario);
    scenario_advance(scenario, 10000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpstr(reason_of(trace, 2, 1), ==, "mutex");
    g_assert_true(scenario_find(trace, 2)->waits[1].flags & WEFT_WAIT_ESTIMATED);
    g_assert_false(scenario_find(trace, 2)->waits[2].flags & WEFT_WAIT_ESTIMATED);
    /* The contention was over when the probes went back in. */
    g_assert_cmpstr(reason_of(trace, 2, 3), ==, "idle");
}

static void test_standard_library(void)
{
    static const struct {
        const char *frame;
        bool is_runtime;
    } cases[] = {
        {"net/http.(*conn).serve@/usr/lib/go/src/net/http/server.go:1", true},
        {"sort.Slice.func1@sort/slice.go:1", true},
        {"aeshashbody@runtime/asm_amd64.s:1", true},
        {"main.main@/home/me/runtime/main.go:1", false},
        {"go.example.org/shop.Open@shop/open.go:1", false},
        {"shop/log.Print@shop/log/print.go:1", false},
        {"log.flush@log.c:1", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Scenario *scenario = start_threads(1);
        const uint32_t stack = scenario_stack(scenario, cases[i].frame);
        scenario_advance(scenario, 10);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_assert_cmpint(weft_stack_function(&trace->stacks, stack)->is_runtime, ==,
                        cases[i].is_runtime);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/goroutines/mutex", test_mutex);
    g_test_add_func("/goroutines/spare-threads", test_spare_threads);
    g_test_add_func("/goroutines/rwmutex-and-wait-group", test_rwmutex_and_wait_group);
    g_test_add_func("/goroutines/gaps", test_gaps);
    g_test_add_func("/goroutines/standard-library", test_standard_library);
    return g_test_run();
}
