/* Locks and their holders, on the real kernel. */
#include "tests/live/waits/common.h"

#include "analysis/query/locks.h"

static GArray *find_locks(const LiveRecording *recording)
{
    g_autoptr(WeftScope) scope = weft_scope_create(recording->trace);
    GArray *uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    g_assert_cmpuint(uses->len, >, 0);
    return uses;
}

static bool has_function(JsonArray *stack, const char *name)
{
    for (guint i = 0; i < json_array_get_length(stack); i++) {
        if (g_str_equal(json_array_get_string_element(stack, i), name))
            return true;
    }
    return false;
}

static void test_convoy(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", URGENTLY, WAITS("convoy")));
    g_autoptr(JsonObject) report = live_report(recording);
    JsonArray *locks = json_object_get_array_member(report, "locks");
    JsonObject *first = json_array_get_object_element(locks, 0);
    g_assert_cmpstr(json_object_get_string_member(first, "name"), ==, "cache_mutex");
    g_assert_cmpstr(json_object_get_string_member(first, "kind"), ==, "mutex");
    g_assert_true(has_function(json_object_get_array_member(first, "holder_stack"), "lookup"));
    g_assert_true(has_function(json_object_get_array_member(first, "waiter_stack"), "lookup"));

    const double ratio = (double)json_object_get_int_member(first, "wait_ns") /
                         g_ascii_strtod(recording->run->out, NULL);
    g_test_message("the wait time is %.3f of the workload's own figure", ratio);
    g_assert_cmpfloat_with_epsilon(ratio, 1, 0.1);

    /* Starting and ending threads can meet at mmap_lock, and at glibc's list of stacks. */
    for (guint i = 1; i < json_array_get_length(locks); i++) {
        const char *name =
            json_object_get_string_member(json_array_get_object_element(locks, i), "name");
        g_assert_false(name &&
                       (g_str_has_prefix(name, "quiet_") || g_str_has_prefix(name, "pool_")));
        g_assert_cmpint(
            json_object_get_int_member(json_array_get_object_element(locks, i), "wait_ns"), <,
            json_object_get_int_member(first, "wait_ns") / 4);
    }
    g_autoptr(GArray) uses = find_locks(recording);
    const uint32_t work = weft_shares_top(g_array_index(uses, WeftLockUse, 0).holder_work, 0);
    g_assert_true(live_stack_has(recording->trace, work, ARGS("lookup", "parse_entry")));
}

static void check_two_sites(const char *nanoseconds, const char *threads)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", URGENTLY, WAITS("two-sites"), nanoseconds, threads));
    g_autoptr(GArray) uses = find_locks(recording);
    const WeftLockUse *use = &g_array_index(uses, WeftLockUse, 0);
    g_assert_cmpstr(use->title, ==, "table_mutex");
    g_assert_cmpuint(use->holder_stacks->len, >=, 2);
    const WeftShare *holders = (const WeftShare *)use->holder_stacks->data;
    g_assert_cmpstr(blamed_name(recording->trace, holders[0].index), ==, "rebuild");
    g_assert_cmpstr(blamed_name(recording->trace, holders[1].index), ==, "touch");
    const double share = (double)holders[0].time / (double)(holders[0].time + holders[1].time);
    g_test_message("rebuild has %.3f of the blame for %u waits%s", share,
                   (unsigned)use->waits.count, use->is_estimated ? ", estimated" : "");
    /* On a busy machine there are few waits, and those in which a holder is preempted decide. */
    g_assert_cmpfloat(share, >, use->waits.count >= 5000 ? 0.8 : 0.55);
}

static void test_two_sites(void)
{
    check_two_sites("200000", "4");
}

static void test_two_sites_in_a_storm(void)
{
    if (g_get_num_processors() < 2)
        g_test_skip("a storm on a lock needs two CPUs");
    else
        check_two_sites("8000", "4");
}

static void check_hidden_lock(const char *mode, const char *title, const char *caller)
{
    g_autoptr(LiveRecording) recording = record_without_debug_files(WAITS("hidden-locks"), mode);
    g_autoptr(GArray) uses = find_locks(recording);
    const WeftLockUse *use = &g_array_index(uses, WeftLockUse, 0);
    if (!g_regex_match_simple(title, use->title, 0, 0))
        g_error("the first lock is %s", use->title);
    g_assert_cmpstr(blamed_name(recording->trace, weft_shares_top(use->waiter_stacks, 0)), ==,
                    caller);
    g_assert_cmpstr(blamed_name(recording->trace, weft_shares_top(use->holder_stacks, 0)), ==,
                    caller);
}

static void test_rand(void)
{
    check_hidden_lock("rand", "inside rand", "roll_dice");
}

static void test_malloc(void)
{
    check_hidden_lock("malloc", "inside .*(malloc|free)", "build_nodes");
}

static void test_stdio(void)
{
    check_hidden_lock("stdio", "inside .*fprintf", "write_log");
}

static void test_mmap(void)
{
    check_hidden_lock("mmap", "^mmap_lock$", "map_buffer");
}

static void test_openmp(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", URGENTLY, "env", "OMP_WAIT_POLICY=passive", WAITS("openmp")));
    g_autoptr(GArray) uses = find_locks(recording);
    const WeftLockUse *use = &g_array_index(uses, WeftLockUse, 0);
    g_assert_cmpstr(use->title, ==, "omp critical(results)");
    g_assert_cmpstr(blamed_name(recording->trace, weft_shares_top(use->holder_stacks, 0)), ==,
                    "merge_results");
    g_autoptr(WeftScope) scope = weft_scope_create(recording->trace);
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    g_assert_cmpint(shares.reason[WEFT_REASON_BARRIER], >, 100 * LIVE_MILLISECOND);
}

static void test_two_processes(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", URGENTLY, WAITS("two-processes")));
    g_autoptr(GArray) uses = find_locks(recording);
    unsigned own = 0;
    unsigned shared = 0;
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        own +=
            g_str_has_prefix(use->title, "own_mutex of process ") && use->waiter_threads->len <= 3;
        shared += recording->trace->locks[use->lock].region == WEFT_REGION_SHARED;
    }
    g_assert_cmpuint(own, ==, 2);
    g_assert_cmpuint(shared, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/locks/convoy", test_convoy);
    live_add_test("/locks/two-sites", test_two_sites);
    live_add_test("/locks/two-sites-in-a-storm", test_two_sites_in_a_storm);
    live_add_test("/locks/rand", test_rand);
    live_add_test("/locks/malloc", test_malloc);
    live_add_test("/locks/stdio", test_stdio);
    live_add_test("/locks/mmap", test_mmap);
    live_add_test("/locks/openmp", test_openmp);
    live_add_test("/locks/two-processes", test_two_processes);
    return g_test_run();
}
