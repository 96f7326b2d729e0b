/* Which file, socket or pipe a wait is given. */
#include "tests/unit/query/common.h"

#define DISK "main;save;kernel!vfs_fsync;kernel!io_schedule"
#define PIPE "main;fetch;kernel!pipe_read"

static void name(Scenario *scenario, const char *text, WeftObjectKind kind, int64_t duration)
{
    ADD_RECORD(scenario, WEFT_RECORD_OBJECT, object, AT(scenario_now(scenario)), 1, text, kind,
               US(duration));
}

/* Thread 1 waits until thread 2 wakes it. The object may be NULL, as may either stack. */
static void wait_on(Scenario *scenario, const char *object, const char *stack, const char *waker)
{
    scenario_advance(scenario, 5000);
    scenario_sleep(scenario, 1, stack);
    if (object)
        name(scenario, object, *object == '/' ? WEFT_OBJECT_FILE : WEFT_OBJECT_PIPE, 0);
    scenario_advance(scenario, 5000);
    hand_over(scenario, 2, 1, waker);
}

static Scenario *start(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 1, 1, "app");
    scenario_thread(scenario, 2, 2, "gzip");
    scenario_run(scenario, 0, 1);
    scenario_run(scenario, 1, 2);
    return scenario;
}

static void check(const WeftTrace *trace, const char *expected)
{
    const WeftThread *thread = scenario_find(trace, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const char *object = weft_wait_object(thread, &thread->waits[i]);
        g_string_append_printf(text, "%s%s", i ? "; " : "", object ? object : "-");
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void check_with_copies(Scenario *scenario, const char *expected)
{
    scenario_advance(scenario, 5000);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    check(trace, expected);
    g_autoptr(WeftTrace) copy = copy_of(trace, trace->range, false);
    check(copy, expected);
    g_autoptr(WeftTrace) scrubbed = copy_of(trace, trace->range, true);
    g_assert_null(scenario_find(scrubbed, 1)->objects);
}

static void test_two_descriptors(void)
{
    Scenario *scenario = start();
    const char *const stacks[] = {DISK, "main;kernel!sk_stream_wait_memory", "main;kernel!do_poll",
                                  "main;kernel!handle_mm_fault"};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        scenario_advance(scenario, 5000);
        scenario_sleep(scenario, 1, stacks[i]);
        name(scenario, "tcp 10.0.0.1:80", WEFT_OBJECT_NETWORK_SOCKET, 0);
        name(scenario, "/film", WEFT_OBJECT_FILE, 0);
        scenario_advance(scenario, 5000);
        time_out(scenario, 1);
    }
    check_with_copies(scenario, "/film; tcp 10.0.0.1:80; tcp 10.0.0.1:80 or /film; -");
}

static void test_whole_call(void)
{
    Scenario *scenario = start();
    name(scenario, "/log", WEFT_OBJECT_FILE, 21000);
    for (int i = 0; i < 3; i++)
        wait_on(scenario, NULL, DISK, NULL);
    check_with_copies(scenario, "/log; /log; -");
}

static void test_other_end(void)
{
    Scenario *scenario = start();
    wait_on(scenario, "pipe:[5]", PIPE, NULL);
    wait_on(scenario, "pipe:[5]", PIPE, "main;kernel!pipe_write");
    wait_on(scenario, "pipe:[6]", PIPE, "main;kernel!pipe_read");
    wait_on(scenario, "pipe:[7]", PIPE, "main;kernel!do_send_sig_info");
    wait_on(scenario, "/fifo", PIPE, "main;kernel!pipe_release");
    check_with_copies(scenario, "pipe with gzip (pid 2); pipe with gzip (pid 2); pipe:[6]; "
                                "pipe:[7]; /fifo with gzip (pid 2)");
}

/* A letter is a sampled wait on that file, and a dot a wait without a stack. */
static void check_storm(const char *waits, const char *expected)
{
    Scenario *scenario = start();
    scenario_set_storm(scenario, true);
    for (; *waits; waits++) {
        const char path[] = {'/', *waits, '\0'};
        wait_on(scenario, *waits == '.' ? NULL : path, *waits == '.' ? NULL : DISK, NULL);
    }
    check_with_copies(scenario, expected);
}

static void test_storm(void)
{
    check_storm(".a.a.b.b.", "-; /a; /a; /a; -; /b; /b; /b; -");
    check_storm("a.ab.a", "/a; -; /a; /b; -; /a");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/objects/two-descriptors", test_two_descriptors);
    g_test_add_func("/objects/whole-call", test_whole_call);
    g_test_add_func("/objects/other-end", test_other_end);
    g_test_add_func("/objects/storm", test_storm);
    return g_test_run();
}
