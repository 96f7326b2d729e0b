/* Python's frames, waits and thread names, with the system's interpreter or that in WEFT_PYTHON. */
#include "tests/live/support.h"

#define WORKLOADS WEFT_SOURCE_DIR "/tests/workloads/runtimes/python/"
#define SHAPES (WORKLOADS "shapes.py")
#define ARCHIVE (WORKLOADS "archive.py")

static const char *python(void)
{
    const char *path = g_getenv("WEFT_PYTHON");
    return path ? path : "/usr/bin/python3";
}

/* On false the test has been skipped. */
static bool has_known_python(void)
{
    const char *check = "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))";
    g_autoptr(TestRun) run = test_run(ARGS("env", python(), "-c", check));
    if (run->status != 0)
        g_test_skip("This needs Python 3.11 to 3.14.");
    return run->status == 0;
}

static uint32_t blamed_line(const WeftTrace *trace, uint32_t stack, const char *function)
{
    const uint32_t blamed = weft_stack_blamed_part(&trace->stacks, stack);
    g_assert_cmpstr(weft_stack_function(&trace->stacks, blamed)->name, ==, function);
    assert_contains(weft_stack_frame(&trace->stacks, blamed)->file, "shapes.py");
    return weft_stack_frame(&trace->stacks, blamed)->line;
}

static void check_line(uint32_t line, const char *text)
{
    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(SHAPES, &source, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(source, "\n", 0);
    g_assert_cmpuint(line - 1, <, g_strv_length(lines));
    assert_contains(lines[line - 1], text);
}

static void check_alternation(const WeftTrace *trace)
{
    g_assert_cmpuint(trace->counters.cut_stacks * 20, <, trace->counters.samples);
    g_assert_cmpuint(live_count_samples(trace, ARGS("alternate", "crc32*")), >, 20);
    /* A reading costs an emulator so much that there are too few to see every function. */
    if (g_getenv("WEFT_EMULATED"))
        return;
    g_assert_cmpuint(live_count_samples(trace, ARGS("alternate", "use_adler", "adler32*")), >, 20);
    g_assert_cmpuint(live_count_samples(trace, ARGS("alternate", "use_crc", "crc32*")), >, 20);
    g_assert_cmpuint(live_count_samples(trace, ARGS("alternate", "apply", "crc32*")), >, 10);
    g_assert_cmpuint(live_count_samples(trace, ARGS("alternate", "_PyEval_EvalFrameDefault*",
                                                    "sort_key", "adler32*")),
                     >, 10);
    g_assert_cmpuint(live_count_samples(trace, ARGS("use_adler", "crc32*")), ==,
                     live_count_samples(trace, ARGS("use_adler", "apply", "crc32*")));
    g_assert_cmpuint(live_count_samples(trace, ARGS("use_crc", "adler32*")), ==,
                     live_count_samples(trace, ARGS("use_crc", "apply", "adler32*")));
    /* Only the readings tell these callers, and a streak of luck can mislead them for a moment. */
    g_assert_cmpuint(live_count_samples(trace, ARGS("*_adler", "apply", "crc32*")) +
                         live_count_samples(trace, ARGS("*_crc", "apply", "adler32*")),
                     <, 20);
}

static void test_alternation_under_sudo(void)
{
    if (!has_known_python())
        return;
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script = live_lend(recording->folder, SHAPES);
    live_recording_load(recording,
                        test_run(ARGS(AS_IF_BY_SUDO, WEFT_PROGRAM, "record", "-o", recording->path,
                                      "--", python(), script, "alternate")),
                        0);
    check_alternation(recording->trace);
}

static void test_waits(void)
{
    static const struct {
        const char *thread;
        WeftReason reason;
    } expected[] = {
        {"first at the lock", WEFT_REASON_MUTEX}, {"rlock", WEFT_REASON_MUTEX},
        {"condition", WEFT_REASON_CONDVAR},       {"event ⚑", WEFT_REASON_CONDVAR},
        {"barrier", WEFT_REASON_BARRIER},         {"semaphore", WEFT_REASON_SEMAPHORE},
        {"queue", WEFT_REASON_CONDVAR},           {"join", WEFT_REASON_JOIN},
    };
    if (!has_known_python())
        return;
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", python(), SHAPES, "waits"));
    const WeftTrace *trace = recording->trace;
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const WeftThread *thread = live_thread(trace, expected[i].thread);
        g_assert_cmpstr(weft_reason_name(thread->track.reason[live_longest_wait(thread)->interval]),
                        ==, weft_reason_name(expected[i].reason));
    }
    const WeftWait *wait = live_longest_wait(live_thread(trace, "first at the lock"));
    check_line(blamed_line(trace, wait->stack, "take"), "with lock:");
    g_assert_cmpuint(live_longest_wait(live_thread(trace, "second at the lock"))->lock, ==,
                     wait->lock);
    g_assert_cmpuint(live_longest_wait(live_thread(trace, "rlock"))->lock, !=, wait->lock);
}

static void test_openssl(void)
{
    if (!has_known_python())
        return;
    /* It ends sooner by itself, except in an emulator. */
    g_autoptr(LiveRecording) recording = live_record(ARGS("-d", "4", "--", python(), ARCHIVE, "1"));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_samples(trace, ARGS("Thread.run", "hash_file")), >,
                     trace->counters.samples / 4);
    g_assert_cmpuint(trace->counters.cut_stacks * 10, <, trace->counters.samples);
}

static void test_attach(void)
{
    if (!has_known_python())
        return;
    g_autoptr(LiveProcess) server = live_start(ARGS(python(), SHAPES, "sleep"));
    live_await(server, "ready", 1);
    g_autofree char *pid = g_strdup_printf("%d", server->pid);
    g_autoptr(LiveRecording) recording = live_record(ARGS("-p", pid, "-d", "0.4"));
    const WeftWait *wait = live_longest_wait(live_thread(recording->trace, "reader of the input"));
    g_assert_true(live_stack_has(recording->trace, wait->stack, ARGS("Thread.run", "await_input")));
}

static void test_perf_trampolines(void)
{
    if (!has_known_python())
        return;
    const char *script = "\"$@\" & wait $!; rm -f /tmp/perf-$!.map";
    g_autoptr(LiveRecording) recording = live_record(
        ARGS("--", "sh", "-c", script, "sh", python(), "-X", "perf", SHAPES, "alternate"));
    check_alternation(recording->trace);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/python/alternation-under-sudo", test_alternation_under_sudo);
    live_add_test("/python/waits", test_waits);
    live_add_test("/python/openssl", test_openssl);
    live_add_test("/python/attach", test_attach);
    /* Debian 12 has Python 3.11, which has no trampolines. */
    if (g_getenv("WEFT_PYTHON"))
        live_add_test("/python/perf-trampolines", test_perf_trampolines);
    return g_test_run();
}
