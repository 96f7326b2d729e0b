/* The wake graph, chains of wakers, and the critical path. */
#include "analysis/query/critical_path.h"
#include "analysis/query/wakers.h"
#include "tests/support/run.h"
#include "tests/unit/query/common.h"

/* Thread 1 waits for thread 2 from 0.1 to 10 ms. Thread 2 reads from the disk meanwhile, for this
 * long, then sleeps for 10 µs, and works for the rest. */
static WeftTrace *create_chain(int64_t disk_time)
{
    Scenario *scenario = start_threads(2);
    scenario_at(scenario, 100);
    scenario_wait(scenario, 1, WEFT_REASON_CONDVAR, 0x4000, "main;take");
    scenario_leave(scenario, 2, WEFT_LEAVE_UNINTERRUPTIBLE, "main;load;kernel!io_schedule");
    scenario_advance(scenario, disk_time);
    scenario_interrupt(scenario, 1, "nvme0q1", 2);
    scenario_run(scenario, 1, 2);
    scenario_advance(scenario, 100);
    scenario_sleep(scenario, 2, NULL);
    scenario_advance(scenario, 10);
    time_out(scenario, 2);
    scenario_sample(scenario, 2, "main;decode");
    scenario_at(scenario, 10000);
    hand_over(scenario, 2, 1, "main;put");
    scenario_at(scenario, 10050);
    scenario_sleep(scenario, 2, NULL);
    scenario_at(scenario, 11000);
    return scenario_finish(scenario);
}

static void test_edges(void)
{
    g_autoptr(WeftTrace) trace = create_chain(8000);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) edges = weft_scope_wakers(scope);
    static const struct {
        const char *waker;
        int32_t tid;
        int64_t time;
    } expected[] = {{"app", 1, 9900}, {"nvme0q1", 2, 8000}, {"timer", 2, 10}};
    g_assert_cmpuint(edges->len, ==, G_N_ELEMENTS(expected));
    for (guint i = 0; i < edges->len; i++) {
        const WeftWakeEdge *edge = &g_array_index(edges, WeftWakeEdge, i);
        g_assert_cmpstr(weft_waker_name(trace, edge->kind, edge->waker), ==, expected[i].waker);
        g_assert_cmpint(trace->threads[edge->thread].tid, ==, expected[i].tid);
        g_assert_cmpint(edge->time, ==, US(expected[i].time));
        g_assert_cmpuint(edge->count, ==, 1);
    }
    g_autoptr(GArray) none =
        weft_thread_wakers(trace, scenario_index(trace, 1), (WeftRange){AT(0), AT(10000)});
    g_assert_cmpuint(none->len, ==, 0);
}

static void check_root(int64_t disk_time, guint length, const char *root)
{
    g_autoptr(WeftTrace) trace = create_chain(disk_time);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    WeftWaitRef longest;
    g_assert_true(weft_scope_longest_wait(scope, &longest));
    g_assert_cmpuint(longest.thread, ==, scenario_index(trace, 1));
    g_autoptr(GArray) chain = weft_wake_chain(trace, longest);
    g_assert_cmpuint(chain->len, ==, length);
    const WeftWaitRef last = g_array_index(chain, WeftWaitRef, length - 1);
    const WeftWait *wait = weft_thread_wait(&trace->threads[last.thread], last.interval);
    g_assert_cmpstr(weft_waker_name(trace, wait->waker_kind, wait->waker), ==, root);
}

static void test_chain_ends_at_device(void)
{
    check_root(8000, 2, "nvme0q1");
}

static void test_chain_ends_at_work(void)
{
    check_root(500, 1, "app");
}

static void test_path(void)
{
    g_autoptr(WeftTrace) trace = create_chain(8000);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create(scope);
    g_assert_cmpuint(path->steps->len, ==, 2);
    g_assert_cmpint(share_of(path->threads, scenario_index(trace, 2)), ==, US(10000));
    g_assert_cmpint(share_of(path->threads, scenario_index(trace, 1)), ==, US(1000));
    g_assert_cmpint(path->shares.reason[WEFT_REASON_DISK], ==, US(8000));
    g_assert_cmpint(path->shares.reason[WEFT_REASON_CONDVAR], ==, 0);
    g_assert_cmpint(path->awaited[WEFT_REASON_CONDVAR], ==, US(9900));
    g_assert_cmpint(share_of_function(trace, path->stacks, "decode"), ==,
                    path->shares.state[WEFT_STATE_RUNNING]);
}

static void test_path_stays_put_across_a_loss(void)
{
    Scenario *scenario = start_threads(2);
    scenario_at(scenario, 100);
    scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main");
    ADD_RECORD(scenario, WEFT_RECORD_LOSS, loss, AT(300), AT(600), WEFT_LOSS_EVENTS, WEFT_NO_CPU,
               9);
    scenario_at(scenario, 600);
    scenario_run(scenario, 0, 1);
    scenario_at(scenario, 1000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftCriticalPath) path =
        weft_critical_path_create_for(scope, scenario_index(trace, 1));
    g_assert_cmpuint(path->steps->len, ==, 1);
    g_assert_cmpint(path->shares.state[WEFT_STATE_UNKNOWN], ==, US(300));
}

/* The thread that the path is on just before `time`, if it is on `thread` just after. */
static uint32_t step_back(const WeftScope *scope, uint32_t thread, int64_t time)
{
    const WeftThread *current = &scope->trace->threads[thread];
    if (weft_thread_life(current).from == time)
        return current->creator;
    for (uint32_t i = 0; i < current->wait_count; i++) {
        const WeftWait *wait = &current->waits[i];
        if (weft_track_time(&current->track, wait->interval + 1) == time &&
            wait->waker_kind == WEFT_WAKER_THREAD && scope->has_thread[wait->waker])
            return wait->waker;
    }
    return thread;
}

static void check_path(const WeftScope *scope, uint32_t thread)
{
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create_for(scope, thread);
    WeftShares expected = {0};
    guint step = path->steps->len - 1;
    const int64_t end = MIN(scope->range.to, weft_thread_life(&scope->trace->threads[thread]).to);
    for (int64_t time = end; time > scope->range.from; time -= US(1)) {
        thread = step_back(scope, thread, time);
        step -= g_array_index(path->steps, WeftPathStep, step).range.from == time;
        g_assert_cmpuint(g_array_index(path->steps, WeftPathStep, step).thread, ==, thread);
        const WeftTrack *track = &scope->trace->threads[thread].track;
        const uint32_t index = scan_intervals(&track->starts, track->count, time - 1);
        expected.state[track->state[index]] += US(1);
        expected.reason[track->reason[index]] += US(1);
    }
    g_assert_cmpuint(step, ==, 0);
    assert_same_bytes(&path->shares, sizeof expected, &expected, sizeof expected);
}

static void test_against_brute_force(void)
{
    guint most_steps = 0;
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 1 + seed % 4, 6, 300);
        g_autoptr(WeftScope) scope = random_scope(trace, seed);
        for (uint32_t i = 0; i < scope->thread_count; i++) {
            const WeftRange life = weft_thread_life(&trace->threads[scope->threads[i]]);
            if (weft_range_length(weft_range_intersect(life, scope->range)) > 0)
                check_path(scope, scope->threads[i]);
        }
        g_autoptr(WeftCriticalPath) path = weft_critical_path_create(scope);
        most_steps = MAX(most_steps, path->steps->len);
    }
    g_assert_cmpuint(most_steps, >, 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wakers/edges", test_edges);
    g_test_add_func("/wakers/chain-ends-at-device", test_chain_ends_at_device);
    g_test_add_func("/wakers/chain-ends-at-work", test_chain_ends_at_work);
    g_test_add_func("/critical-path/through-a-waker", test_path);
    g_test_add_func("/critical-path/across-a-loss", test_path_stays_put_across_a_loss);
    g_test_add_func("/critical-path/against-brute-force", test_against_brute_force);
    return g_test_run();
}
