/* What threads waited for, on the real kernel. */
#include "tests/live/waits/common.h"

#include "analysis/query/sched/runnable.h"

#include <glib/gstdio.h>
#include <linux/magic.h>
#include <sys/vfs.h>

static const WeftWait *check_longest_wait(const WeftTrace *trace, const char *thread_name,
                                          const char *reason)
{
    const WeftThread *thread = live_thread(trace, thread_name);
    const WeftWait *wait = live_longest_wait(thread);
    g_test_message("thread %s", thread_name);
    g_assert_cmpstr(weft_reason_name(thread->track.reason[wait->interval]), ==, reason);
    return wait;
}

static bool is_on_disk(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 &&
           (status.f_type == EXT4_SUPER_MAGIC || status.f_type == XFS_SUPER_MAGIC ||
            status.f_type == BTRFS_SUPER_MAGIC);
}

static void check_storage_wait(const WeftTrace *trace, const char *name, WeftReason reason)
{
    const WeftShares shares = live_shares(live_thread(trace, name));
    if (g_getenv("WEFT_EMULATED") &&
        weft_shares_blocked(&shares) == shares.reason[WEFT_REASON_KERNEL_LOCK])
        g_test_skip("the emulated disk answered before the thread could block");
    else
        g_assert_cmpint(shares.reason[reason], >, 0);
}

static void check_every_reason(const WeftTrace *trace)
{
    static const struct {
        const char *reason;
        const char *object;
    } cases[] = {
        {"mutex", "the_mutex"},
        {"rwlock", "the_rwlock"},
        {"condvar", "the_condition"},
        {"barrier", "the_barrier"},
        {"semaphore", "the_semaphore"},
        {"futex", "is_released"},
        {"kernel-lock", "file lock"},
        {"join", NULL},
        {"pipe", NULL},
        {"socket", NULL},
        {"terminal", NULL},
        {"poll", NULL},
        {"timer", NULL},
        {"signal", NULL},
        {"child", NULL},
        {"stopped", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const WeftWait *wait = check_longest_wait(trace, cases[i].reason, cases[i].reason);
        g_assert_cmpstr(wait->lock == WEFT_NONE ? NULL : trace->locks[wait->lock].name, ==,
                        cases[i].object);
    }
    if (is_on_disk(WEFT_BUILD_DIR)) {
        check_storage_wait(trace, "disk", WEFT_REASON_DISK);
        check_storage_wait(trace, "page-fault", WEFT_REASON_PAGE_FAULT);
    }
}

static void test_every_reason(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", URGENTLY, WAITS("reasons"), WEFT_BUILD_DIR));
    check_every_reason(recording->trace);
}

static void test_every_reason_stripped(void)
{
    g_autoptr(LiveRecording) recording =
        record_without_debug_files(WAITS("reasons"), WEFT_BUILD_DIR);
    check_every_reason(recording->trace);
}

static void test_cpp(void)
{
    static const char *const cases[][2] = {
        {"mutex", "mutex"},    {"rwlock", "rwlock"},       {"condvar", "condvar"},
        {"future", "condvar"}, {"barrier", "barrier"},     {"latch", "barrier"},
        {"timer", "timer"},    {"semaphore", "semaphore"}, {"join", "join"},
    };
    g_autoptr(LiveRecording) recording = record_without_debug_files(WAITS("primitives"), NULL);
    const WeftTrace *trace = recording->trace;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_longest_wait(trace, cases[i][0], cases[i][1]);
    const WeftWait *wait = live_longest_wait(live_thread(trace, "mutex"));
    g_assert_cmpstr(trace->locks[wait->lock].name, ==, "store::index_mutex");
}

static void test_every_frame_of_a_wait(void)
{
    g_autoptr(LiveRecording) recording = record_without_debug_files(WAITS("sleepers"), "nested");
    const WeftTrace *trace = recording->trace;
    const WeftThread *thread = live_thread(trace, "sleepers");
    unsigned sleeps = 0;
    unsigned conditions = 0;
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        sleeps += live_stack_has(trace, wait->stack, ARGS("_start", "main", "g", "f", "*sleep"));
        conditions +=
            live_stack_has(trace, wait->stack, ARGS("_start", "main", "g", "f", "*pthread_cond_*"));
    }
    g_assert_cmpuint(sleeps, ==, 1);
    g_assert_cmpuint(conditions, ==, 1);
}

static void test_timer_beside_a_loop(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WAITS("sleepers"), "beside"));
    const WeftTrace *trace = recording->trace;
    const WeftThread *sleeper = live_thread(trace, "sleepers");
    unsigned by_timer = 0;
    for (const WeftWait *wait = sleeper->waits; wait < sleeper->waits + sleeper->wait_count;
         wait++) {
        if (sleeper->track.reason[wait->interval] != WEFT_REASON_TIMER)
            continue;
        g_assert_cmpint(wait->waker_kind, !=, WEFT_WAKER_THREAD);
        by_timer += wait->waker_kind == WEFT_WAKER_TIMER;
    }
    g_assert_cmpuint(by_timer, >=, 25);
}

static void test_recording_inside_a_wait(void)
{
    g_autoptr(LiveProcess) sleeper = live_start(ARGS(WAITS("sleepers"), "long"));
    live_await(sleeper, "waiting", 1);
    g_autofree char *status = g_strdup_printf("/proc/%d/stat", sleeper->pid);
    for (bool is_asleep = false; !is_asleep; g_usleep(1000)) {
        g_autofree char *text = NULL;
        g_assert_true(g_file_get_contents(status, &text, NULL, NULL));
        is_asleep = strstr(text, ") S ") != NULL;
    }
    g_autofree char *pid = g_strdup_printf("%d", sleeper->pid);
    g_autoptr(LiveRecording) recording = live_record(ARGS("-p", pid, "-d", "0.5"));
    const WeftTrace *trace = recording->trace;
    const WeftThread *thread = live_thread(trace, "sleepers");
    g_assert_cmpint(live_shares(thread).reason[WEFT_REASON_CONDVAR], ==,
                    weft_range_length(trace->range));
    g_assert_true(live_stack_has(trace, thread->waits[0].stack, ARGS("main", "g", "f")));
}

static void test_quota(void)
{
    g_autofree char *folder = live_create_limited_cgroup();
    if (!folder)
        return;
    g_autoptr(LiveRecording) recording = live_recording_create();
    /* With an ordinary weight, a busy machine would not give the group enough to use its quota. */
    const char *script = "for file in \"$0\"/cpu.weight \"$0\"/cpu.shares; do "
                         "[ ! -f \"$file\" ] || echo 10000 >\"$file\"; done; "
                         "echo $$ >\"$0/cgroup.procs\" && exec \"$1\"";
    TestRun *run = test_run_weft(
        ARGS("record", "-o", recording->path, "--", "sh", "-c", script, folder, WAITS("crunch")));
    g_assert_no_errno(g_rmdir(folder));
    live_recording_load(recording, run, 0);

    g_autoptr(WeftScope) scope = weft_scope_create(recording->trace);
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
    g_test_message("throttled for %.0f of %.0f runnable ms", (double)runnable->throttled / 1e6,
                   (double)runnable->total / 1e6);
    g_assert_cmpint(runnable->throttled, >, runnable->total / 3);
    g_autoptr(TestRun) report = test_run_weft(ARGS("report", "--latency", recording->path));
    assert_contains(report->out, "quota");
}

static const char *longest_object(const WeftTrace *trace, const char *name, const char *reason)
{
    const char *object =
        weft_wait_object(live_thread(trace, name), check_longest_wait(trace, name, reason));
    return object ? object : "";
}

/* Each of the two files is synced in a function of its own, through one descriptor. */
static void check_synced_files(const WeftTrace *trace)
{
    const WeftThread *thread = live_thread(trace, "objects");
    unsigned named = 0;
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        const char *object = weft_wait_object(thread, wait);
        named += object != NULL;
        if (object && wait->stack && !(wait->flags & WEFT_WAIT_ESTIMATED))
            g_assert_true(g_str_has_suffix(
                object,
                live_stack_has(trace, wait->stack, ARGS("sync_first")) ? "first" : "second"));
    }
    g_autoptr(TestRun) paths =
        test_run(ARGS("grep", "-q", "filename_val",
                      "/sys/kernel/tracing/events/syscalls/sys_enter_openat/format"));
    if (paths->status == 0 && live_shares(thread).reason[WEFT_REASON_DISK] > 0)
        g_assert_cmpuint(named, >, 0);
}

static void test_objects(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", URGENTLY, WAITS("objects"), test_folder_path(folder, ".")));
    const WeftTrace *trace = recording->trace;
    assert_contains(longest_object(trace, "pipe", "pipe"), "pipe with feeder (pid ");
    assert_contains(longest_object(trace, "unix", "socket"), "Unix socket with feeder (pid ");
    assert_contains(longest_object(trace, "eventfd", "eventfd"), "eventfd (descriptor ");
    g_assert_cmpstr(longest_object(trace, "tcp", "poll"), ==, recording->run->out);
    g_assert_cmpstr(longest_object(trace, "replaced", "poll"), !=, "/dev/null");
    check_synced_files(trace);

    /* The paths that the machine's processes open stay out of the file. */
    g_autoptr(TestRun) events =
        test_run_weft(ARGS("report", "--events", "event=sys_*_open*", recording->path));
    g_assert_null(strstr(events->out, "sys_enter_open"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/reasons/every-reason", test_every_reason);
    live_add_test("/reasons/every-reason-stripped", test_every_reason_stripped);
    live_add_test("/reasons/objects", test_objects);
    live_add_test("/reasons/cpp", test_cpp);
    live_add_test("/reasons/every-frame-of-a-wait", test_every_frame_of_a_wait);
    live_add_test("/reasons/timer-beside-a-loop", test_timer_beside_a_loop);
    live_add_test("/reasons/recording-inside-a-wait", test_recording_inside_a_wait);
    live_add_test("/reasons/quota", test_quota);
    return g_test_run();
}
