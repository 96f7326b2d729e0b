/* The locks that the findings hand on are those that a query of their own would give. */
#include "analysis/diagnose/shared_locks.h"
#include "analysis/query/locks.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

static void check_same_use(const WeftLockUse *use, const WeftLockUse *expected)
{
    g_assert_cmpstr(use->title, ==, expected->title);
    assert_same_bytes(&use->waits, sizeof use->waits, &expected->waits, sizeof expected->waits);
    g_assert_cmpint(use->contended_time, ==, expected->contended_time);
    assert_same_bytes(&use->holder_states, sizeof use->holder_states, &expected->holder_states,
                      sizeof expected->holder_states);
    assert_same_bytes(use->holds->data, use->holds->len * sizeof(WeftHold), expected->holds->data,
                      expected->holds->len * sizeof(WeftHold));
}

static void test_same_locks(void)
{
    guint shared = 0;
    for (uint32_t seed = 0; seed < 24; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 2, 8, 300);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        if (seed % 2)
            weft_scope_set_threads(scope, &(uint32_t){seed % trace->thread_count}, 1);
        if (seed % 3 == 0)
            scope->range.from += weft_range_length(scope->range) / 3;
        g_autoptr(GArray) locks = NULL;
        g_array_unref(weft_scope_findings_and_locks(scope, &locks));
        if (!locks)
            continue;
        g_autoptr(GArray) expected = weft_scope_locks(scope, WEFT_LOCKS_HELD);
        g_assert_cmpuint(locks->len, ==, expected->len);
        for (guint i = 0; i < locks->len; i++)
            check_same_use(&g_array_index(locks, WeftLockUse, i),
                           &g_array_index(expected, WeftLockUse, i));
        shared += locks->len;
    }
    g_assert_cmpuint(shared, >, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shared-locks/same", test_same_locks);
    return g_test_run();
}
