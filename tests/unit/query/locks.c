/* Locks, their waiters and their holders. */
#include "analysis/query/view/lock_tracks.h"
#include "tests/unit/query/common.h"

#define MUTEX 0x4000
#define UNLOCK ";libc.so.6!pthread_mutex_unlock;kernel!futex_wake"

static void wait_for_mutex(Scenario *scenario, int32_t tid, const char *callers)
{
    scenario_wait(scenario, tid, WEFT_REASON_MUTEX, MUTEX, callers);
}

static GArray *find_locks(const WeftTrace *trace, WeftLockChoice choice)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    return weft_scope_locks(scope, choice);
}

static const WeftLockUse *only_lock(const GArray *uses)
{
    g_assert_cmpuint(uses->len, ==, 1);
    return &g_array_index(uses, WeftLockUse, 0);
}

static int64_t held_by(const WeftTrace *trace, const WeftLockUse *use, int32_t tid)
{
    return share_of(use->holder_threads, scenario_index(trace, tid));
}

/* Thread 1 holds the mutex until 5 ms and thread 2 until 8 ms. They wait from 1 and 2 ms. */
static WeftTrace *create_queue(void)
{
    Scenario *scenario = start_threads(3);
    scenario_symbol(scenario, MUTEX, "shards", 40);
    scenario_work(scenario, 1, 5000, "main;rebuild;sort");
    scenario_at(scenario, 1000);
    wait_for_mutex(scenario, 2, "main;touch");
    scenario_at(scenario, 2000);
    wait_for_mutex(scenario, 3, "main;peek");
    scenario_at(scenario, 5000);
    scenario_wake(scenario, 1, 2, "main;rebuild" UNLOCK);
    scenario_work(scenario, 1, 4000, "main;innocent");
    scenario_at(scenario, 5100);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 6000);
    scenario_sleep(scenario, 2, "main;touch;pause_for;libc.so.6!usleep;kernel!do_nanosleep");
    scenario_at(scenario, 7500);
    time_out(scenario, 2);
    scenario_at(scenario, 8000);
    hand_over(scenario, 2, 3, "main;touch" UNLOCK);
    scenario_at(scenario, 9000);
    return scenario_finish(scenario);
}

static void test_queue(void)
{
    g_autoptr(WeftTrace) trace = create_queue();
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    const WeftLockUse *use = only_lock(uses);
    g_assert_cmpstr(use->title, ==, "shards+40");
    g_assert_cmpuint(use->waits.count, ==, 2);
    g_assert_cmpint(use->waits.total, ==, US(4100 + 6000));
    g_assert_cmpint(use->waits.median, ==, US(4100));
    g_assert_cmpint(use->worst.from, ==, AT(2000));
    g_assert_cmpint(use->blocked_time, ==, US(10000));
    g_assert_cmpint(use->contended_time, ==, US(7000));
    g_assert_cmpuint(use->most_waiters, ==, 2);
    g_assert_false(use->is_estimated);
    g_assert_cmpint(share_of_function(trace, use->waiter_stacks, "peek"), ==, US(6000));
    g_assert_cmpint(held_by(trace, use, 1), ==, US(4000 + 3000));
    g_assert_cmpint(held_by(trace, use, 2), ==, US(2900));
    g_assert_cmpint(use->unknown_holder_time, ==, US(100));
    g_assert_cmpint(share_of_function(trace, use->holder_stacks, "rebuild"), ==,
                    US(10100) * 7000 / (7000 + 2900));
    g_assert_cmpint(share_of_function(trace, use->holder_work, "sort"), ==, US(4000));
    g_assert_cmpint(share_of_function(trace, use->holder_work, "innocent"), ==, 0);
    g_assert_cmpint(share_of_function(trace, use->holder_waits, "pause_for"), ==, US(1500));
    g_assert_cmpint(use->holder_states.reason[WEFT_REASON_TIMER], ==, US(1500));
}

static void test_one_thread_sees_every_holder(void)
{
    g_autoptr(WeftTrace) trace = create_queue();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    weft_scope_set_threads(scope, (uint32_t[]){scenario_index(trace, 3)}, 1);
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_assert_cmpint(only_lock(uses)->waits.total, ==, US(6000));
    g_assert_cmpint(held_by(trace, only_lock(uses), 1), ==, US(3000));
    g_assert_cmpint(held_by(trace, only_lock(uses), 2), ==, US(2900));
}

static void test_range_ends_inside_a_hold(void)
{
    Scenario *scenario = start_threads(3);
    scenario_at(scenario, 100);
    wait_for_mutex(scenario, 2, NULL);
    wait_for_mutex(scenario, 3, NULL);
    scenario_at(scenario, 500);
    hand_over(scenario, 1, 3, NULL);
    scenario_at(scenario, 600);
    hand_over(scenario, 3, 2, NULL);
    scenario_at(scenario, 700);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range.to = AT(300);
    g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_assert_cmpuint(only_lock(uses)->holder_threads->len, ==, 1);
    g_assert_cmpint(held_by(trace, only_lock(uses), 1), ==, US(400));
}

/* Thread 4 waits throughout. Thread 1 wakes 2, takes the mutex again, and wakes 3. Thread 2 gets a
 * CPU only long after both of those releases. */
static WeftTrace *create_late_heir(void)
{
    Scenario *scenario = start_threads(4);
    for (int32_t tid = 2; tid <= 4; tid++)
        wait_for_mutex(scenario, tid, NULL);
    scenario_at(scenario, 100);
    scenario_wake(scenario, 1, 2, "main;rebuild" UNLOCK);
    scenario_at(scenario, 200);
    scenario_wake(scenario, 1, 3, "main;touch" UNLOCK);
    scenario_at(scenario, 900);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 1000);
    hand_over(scenario, 2, 4, "main;peek" UNLOCK);
    scenario_at(scenario, 1100);
    return scenario_finish(scenario);
}

static void test_holders_of_one_wait(void)
{
    static const struct {
        int64_t from;
        int64_t to;
        int64_t held[2]; /* by threads 1 and 2 */
    } cases[] = {
        {0, 1100, {200, 100}}, {500, 1100, {0, 100}}, {50, 950, {150, 50}}, {300, 800, {0}}};
    g_autoptr(WeftTrace) trace = create_late_heir();
    const uint32_t waiter = scenario_index(trace, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) holders =
            weft_thread_lock_holders(trace, waiter, trace->threads[waiter].waits->lock,
                                     (WeftRange){AT(cases[i].from), AT(cases[i].to)});
        int64_t held[2] = {0};
        for (guint k = 0; k < holders->len; k++) {
            const WeftHolder *holder = &g_array_index(holders, WeftHolder, k);
            g_assert_cmpint(trace->threads[holder->thread].tid, <=, 2);
            held[trace->threads[holder->thread].tid - 1] = holder->time;
        }
        g_assert_cmpint(held[0], ==, US(cases[i].held[0]));
        g_assert_cmpint(held[1], ==, US(cases[i].held[1]));
    }
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    g_assert_cmpint(only_lock(uses)->unknown_holder_time, ==, US(700));
    g_assert_cmpint(weft_shares_runnable(&only_lock(uses)->holder_states), ==, 0);
}

static void test_timeouts(void)
{
    Scenario *scenario = start_threads(2);
    static const int64_t pauses[] = {5000, 10, 10};
    for (size_t i = 0; i < G_N_ELEMENTS(pauses); i++) {
        wait_for_mutex(scenario, 2, NULL);
        scenario_advance(scenario, 1000);
        time_out(scenario, 2);
        scenario_advance(scenario, pauses[i]);
    }
    wait_for_mutex(scenario, 2, NULL);
    scenario_advance(scenario, 100);
    hand_over(scenario, 1, 2, NULL);
    scenario_advance(scenario, 100);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    g_assert_cmpint(only_lock(uses)->waits.total, ==, US(3100));
    g_assert_cmpint(held_by(trace, only_lock(uses), 1), ==, US(2100));
}

static void test_lost_events(void)
{
    Scenario *scenario = start_threads(3);
    scenario_at(scenario, 100);
    wait_for_mutex(scenario, 2, "main;touch");
    /* Unseen, it gets the mutex, and goes on to wait for something that thread 3 ends. */
    ADD_RECORD(scenario, WEFT_RECORD_LOSS, loss, AT(300), AT(600), WEFT_LOSS_EVENTS, WEFT_NO_CPU,
               9);
    scenario_at(scenario, 900);
    hand_over(scenario, 3, 2, "main;bystander" UNLOCK);
    scenario_at(scenario, 1000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    g_assert_cmpint(only_lock(uses)->waits.total, ==, US(200));
    g_assert_cmpuint(only_lock(uses)->holder_threads->len, ==, 0);
    g_assert_cmpuint(only_lock(uses)->holder_stacks->len, ==, 0);
    const WeftThread *waiter = scenario_find(trace, 2);
    g_assert_cmpint(scan_state(waiter, AT(400)), ==, WEFT_STATE_UNKNOWN);
    for (uint32_t i = 0; i < waiter->wait_count; i++)
        g_assert_cmpuint(weft_wait_holder(trace, &waiter->waits[i]), ==, WEFT_NONE);
}

static void test_storm(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Scenario *scenario = start_threads(2);
    scenario_set_storm(scenario, true);
    int64_t long_time = 0;
    for (int i = 0; i < 20000; i++) {
        const bool is_long = g_rand_boolean(random);
        const char *site = is_long ? "main;rebuild" : "main;touch";
        wait_for_mutex(scenario, 2, g_rand_int_range(random, 0, 50) ? NULL : site);
        scenario_advance(scenario, is_long ? 90 : 10);
        long_time += is_long ? US(90) : 0;
        hand_over(scenario, 1, 2, g_rand_int_range(random, 0, 50) ? NULL : site);
        scenario_advance(scenario, 20);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    const WeftLockUse *use = only_lock(uses);
    g_assert_true(use->is_estimated);
    g_assert_cmpuint(use->waits.count, ==, 20000);
    g_assert_cmpint(share_of_function(trace, use->waiter_stacks, "rebuild"), ==, long_time);
    const double total = (double)use->waits.total;
    g_assert_cmpfloat_with_epsilon(
        (double)share_of_function(trace, use->holder_stacks, "rebuild") / total, 0.9, 0.03);
    g_assert_cmpfloat_with_epsilon(
        (double)share_of_function(trace, use->holder_stacks, "touch") / total, 0.1, 0.03);
}

/* Thread 1 comes back to wait only as the hold of thread 2 ends. */
static void test_hold_starts_before_a_newcomer(void)
{
    Scenario *scenario = start_threads(3);
    wait_for_mutex(scenario, 2, NULL);
    wait_for_mutex(scenario, 3, NULL);
    scenario_at(scenario, 450);
    scenario_wake(scenario, 1, 2, "main;rebuild");
    scenario_at(scenario, 500);
    scenario_run(scenario, 1, 2);
    scenario_at(scenario, 600);
    wait_for_mutex(scenario, 1, NULL);
    hand_over(scenario, 2, 3, "main;touch");
    scenario_at(scenario, 601);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    g_assert_cmpint(share_of_function(trace, only_lock(uses)->holder_stacks, "touch"), ==, US(110));
}

static void test_slow_handovers(void)
{
    Scenario *scenario = start_threads(3);
    wait_for_mutex(scenario, 2, NULL);
    wait_for_mutex(scenario, 3, NULL);
    for (int32_t i = 0; i < 100; i++) {
        const int32_t next = (i + 1) % 3 + 1;
        scenario_advance(scenario, i % 2 ? 90 : 10);
        scenario_wake(scenario, i % 3 + 1, next, i % 2 ? "main;rebuild" : "main;touch");
        scenario_advance(scenario, 500);
        scenario_run(scenario, (uint32_t)next - 1, next);
        wait_for_mutex(scenario, i % 3 + 1, NULL);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    const GArray *stacks = only_lock(uses)->holder_stacks;
    g_assert_cmpfloat_with_epsilon((double)share_of_function(trace, stacks, "rebuild") /
                                       (double)share_of_function(trace, stacks, "touch"),
                                   9, 0.01);
}

static GArray *contend_in_two_processes(WeftRegion region, uint64_t second_address,
                                        WeftTrace **trace)
{
    Scenario *scenario = start_threads(2);
    scenario_sleep(scenario, 2, NULL);
    scenario_fork(scenario, 1, 9, 9, "child");
    scenario_run(scenario, 1, 9);
    const int32_t pids[] = {1, 9};
    const uint64_t addresses[] = {MUTEX, second_address};
    for (size_t i = 0; i < 2; i++) {
        ADD_RECORD(scenario, WEFT_RECORD_ADDRESS, address, .time = AT(0), .pid = pids[i],
                   .address = addresses[i], .region = region, .symbol = "table", .shared_inode = 7,
                   .shared_offset = 64);
        scenario_wait(scenario, pids[i], WEFT_REASON_MUTEX, addresses[i], "main");
        scenario_advance(scenario, 100);
    }
    *trace = scenario_finish(scenario);
    return find_locks(*trace, WEFT_LOCKS_HELD);
}

static void test_one_address_in_two_processes(void)
{
    g_autoptr(WeftTrace) trace = NULL;
    g_autoptr(GArray) uses = contend_in_two_processes(WEFT_REGION_GLOBAL, MUTEX, &trace);
    g_assert_cmpuint(uses->len, ==, 2);
    g_assert_cmpstr(g_array_index(uses, WeftLockUse, 0).title, ==, "table of process 1");
    g_assert_cmpstr(g_array_index(uses, WeftLockUse, 1).title, ==, "table of process 9");
}

static void test_shared_memory(void)
{
    g_autoptr(WeftTrace) trace = NULL;
    g_autoptr(GArray) uses = contend_in_two_processes(WEFT_REGION_SHARED, 0x9000, &trace);
    g_assert_cmpuint(only_lock(uses)->waiter_threads->len, ==, 2);
}

static void test_signals_are_not_locks(void)
{
    static const struct {
        WeftReason kind;
        bool is_mutual;
        guint held_count;
    } cases[] = {
        {WEFT_REASON_SEMAPHORE, true, 1}, {WEFT_REASON_SEMAPHORE, false, 0},
        {WEFT_REASON_CONDVAR, true, 0},   {WEFT_REASON_BARRIER, true, 0},
        {WEFT_REASON_FUTEX, true, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Scenario *scenario = start_threads(2);
        for (int32_t round = 0; round < 4; round++) {
            const int32_t tid = cases[i].is_mutual ? 1 + round % 2 : 1;
            scenario_wait(scenario, tid, cases[i].kind, MUTEX, "main;take");
            scenario_advance(scenario, 100);
            hand_over(scenario, 3 - tid, tid, NULL);
            scenario_advance(scenario, 100);
        }
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_autoptr(GArray) held = find_locks(trace, WEFT_LOCKS_HELD);
        g_autoptr(GArray) all = find_locks(trace, WEFT_LOCKS_ALL);
        g_assert_cmpuint(held->len, ==, cases[i].held_count);
        g_assert_cmpuint(only_lock(all)->waits.count, ==, 4);
    }
}

static void test_titles(void)
{
    static const struct {
        const char *symbol;
        const char *first_caller;
        const char *later_callers;
        const char *title;
    } cases[] = {
        {"", "main;lookup", "main;lookup", "mutex 0x4000 (in lookup)"},
        {"", "main;libc.so.6!pthread_create", "main;libc.so.6!malloc", "the lock inside malloc"},
        {"main_arena", "main;libc.so.6!free", "main;libc.so.6!free", "main_arena (inside free)"},
        {".gomp_critical_user_sum", "main", "main", "omp critical(sum)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Scenario *scenario = start_threads(3);
        scenario_symbol(scenario, MUTEX, cases[i].symbol, 0);
        for (int32_t tid = 1; tid <= 3; tid++)
            wait_for_mutex(scenario, tid,
                           tid == 1 ? cases[i].first_caller : cases[i].later_callers);
        scenario_advance(scenario, 100);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
        g_assert_cmpstr(only_lock(uses)->title, ==, cases[i].title);
    }
}

static void test_title_in_a_storm(void)
{
    static const char *const callers[] = {
        "main;libc.so.6!pthread_create", NULL, NULL, NULL, "main;libc.so.6!malloc",
        "main;libc.so.6!malloc"};
    Scenario *scenario = start_threads(2);
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        wait_for_mutex(scenario, 2, callers[i]);
        scenario_advance(scenario, 100);
        hand_over(scenario, 1, 2, NULL);
        scenario_advance(scenario, 100);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GArray) uses = find_locks(trace, WEFT_LOCKS_HELD);
    g_assert_cmpstr(only_lock(uses)->title, ==, "the lock inside malloc");
}

static uint32_t count_waiters(const WeftScope *scope, uint32_t lock, int64_t time)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const uint32_t index = scan_intervals(&thread->track.starts, thread->track.count, time);
        count += weft_state_is_blocked(scan_state(thread, time)) &&
                 weft_thread_wait(thread, index)->lock == lock;
    }
    return count;
}

static void test_against_brute_force(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 3, 6, 150);
        g_autoptr(WeftScope) scope = random_scope(trace, seed);
        g_autoptr(GArray) uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
        for (guint i = 0; i < uses->len; i++) {
            const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
            WeftLockUse expected = {.most_waiters = 1};
            for (int64_t time = scope->range.from; time < scope->range.to; time += US(1)) {
                const uint32_t count = count_waiters(scope, use->lock, time);
                expected.blocked_time += US(count);
                expected.contended_time += US(count > 0);
                expected.most_waiters = MAX(expected.most_waiters, count);
            }
            g_assert_cmpint(use->blocked_time, ==, expected.blocked_time);
            g_assert_cmpint(use->contended_time, ==, expected.contended_time);
            g_assert_cmpuint(use->most_waiters, ==, expected.most_waiters);
            int64_t blamed = 0;
            for (guint k = 0; k < use->holder_threads->len; k++)
                blamed += g_array_index(use->holder_threads, WeftShare, k).time;
            g_assert_cmpint(use->unknown_holder_time, >=, 0);
            g_assert_cmpint(blamed + use->unknown_holder_time, ==, use->blocked_time);
        }
    }
}

static uint32_t scan_holds(const GArray *holds, int64_t time)
{
    for (guint i = 0; i < holds->len; i++) {
        const WeftHold *hold = &g_array_index(holds, WeftHold, i);
        if (hold->range.from <= time && time < hold->range.to)
            return hold->wait->waker;
    }
    return WEFT_NONE;
}

static void test_tracks_against_brute_force(void)
{
    uint32_t held = 0;
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 3, 6, 150);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        g_autoptr(WeftLockTracks) tracks = weft_lock_tracks_create(scope);
        for (uint32_t i = 0; i < tracks->target_count; i++) {
            const WeftLockTrack *track = &tracks->tracks[i];
            for (int64_t time = scope->range.from; time < scope->range.to; time += US(37)) {
                const uint32_t count = count_waiters(scope, track->use->lock, time);
                const uint32_t holder = scan_holds(track->use->holds, time);
                WeftActivityLevel level;
                weft_activity_columns(track->queue, (const int64_t[]){time, time + 1}, 1, &level);
                g_assert_cmpfloat(level.locked, ==, count);
                g_assert_cmpuint(track->holders.thread[weft_cpu_track_find(&track->holders, time)],
                                 ==,
                                 holder != WEFT_NONE ? holder
                                 : count > 0         ? WEFT_CPU_UNKNOWN
                                                     : WEFT_CPU_IDLE);
                held += holder != WEFT_NONE;
            }
        }
    }
    g_assert_cmpuint(held, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/locks/queue", test_queue);
    g_test_add_func("/locks/one-thread-sees-every-holder", test_one_thread_sees_every_holder);
    g_test_add_func("/locks/range-ends-inside-a-hold", test_range_ends_inside_a_hold);
    g_test_add_func("/locks/holders-of-one-wait", test_holders_of_one_wait);
    g_test_add_func("/locks/timeouts", test_timeouts);
    g_test_add_func("/locks/lost-events", test_lost_events);
    g_test_add_func("/locks/storm", test_storm);
    g_test_add_func("/locks/hold-starts-before-a-newcomer", test_hold_starts_before_a_newcomer);
    g_test_add_func("/locks/slow-handovers", test_slow_handovers);
    g_test_add_func("/locks/one-address-in-two-processes", test_one_address_in_two_processes);
    g_test_add_func("/locks/shared-memory", test_shared_memory);
    g_test_add_func("/locks/signals-are-not-locks", test_signals_are_not_locks);
    g_test_add_func("/locks/titles", test_titles);
    g_test_add_func("/locks/title-in-a-storm", test_title_in_a_storm);
    g_test_add_func("/locks/against-brute-force", test_against_brute_force);
    g_test_add_func("/locks/tracks", test_tracks_against_brute_force);
    return g_test_run();
}
