/* The probes on Go's locks, in a program that only looks as if Go had built it. */
#include "tests/live/support.h"

#ifdef __aarch64__
#define PROGRAM (WEFT_BUILD_DIR "/tests/unit/symbols/go-arm64")
#else
#define PROGRAM (WEFT_BUILD_DIR "/tests/unit/symbols/go-1.20")
#endif

static void check_lock(const WeftTrace *trace)
{
    unsigned found = 0;
    for (uint32_t i = 0; i < trace->lock_count; i++)
        found += trace->locks[i].kind == WEFT_REASON_MUTEX &&
                 g_strcmp0(trace->locks[i].name, "mutex") == 0;
    g_assert_cmpuint(found, ==, 1);
}

static void test_started_by_a_script(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", "sh", "-c", "\"$0\"; true", PROGRAM));
    check_lock(recording->trace);
}

static void test_after_dropping_privileges(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    const char *program = live_lend(recording->folder, PROGRAM);
    live_recording_load(
        recording,
        test_run(ARGS(AS_IF_BY_SUDO, weft, "record", "-o", recording->path, "--", program)), 0);
    check_lock(recording->trace);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/go/started-by-a-script", test_started_by_a_script);
    live_add_test("/go/after-dropping-privileges", test_after_dropping_privileges);
    return g_test_run();
}
