#include "tests/live/support.h"

#include "capture/doctor/checks.h"
#include "capture/kernel/cgroup.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/procfs.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <glob.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Far longer than any step takes, even on a loaded machine. */
#define PATIENCE_MS 60000

bool live_can_record(void)
{
    WeftHostSettings host;
    weft_host_settings_init(&host);
    const bool can_record =
        host.is_root && weft_checks_ability(&host) == WEFT_CAN_RECORD_EVERYTHING;
    if (!host.is_root)
        g_test_skip("recording needs root: run the tests with sudo");
    else if (!can_record)
        g_test_skip_printf("recording is not permitted here: %s; `weft doctor` tells more",
                           host.tracefs_refusal ? host.tracefs_refusal : "perf is refused");
    weft_host_settings_deinit(&host);

    /* Under sudo, the recorder would become a user who cannot enter the test's folders. */
    g_unsetenv("SUDO_UID");
    g_unsetenv("PKEXEC_UID");
    return can_record;
}

static void run_if_permitted(const void *test)
{
    if (live_can_record())
        ((GTestFunc)test)();
}

void live_add_test(const char *path, GTestFunc test)
{
    g_test_add_data_func(path, (const void *)test, run_if_permitted);
}

LiveRecording *live_recording_create(void)
{
    LiveRecording *recording = g_new0(LiveRecording, 1);
    recording->folder = test_folder_create();
    recording->path = test_folder_path(recording->folder, "live.weft");
    return recording;
}

void live_recording_load(LiveRecording *recording, TestRun *run, int status)
{
    recording->run = run;
    if (run->status != status)
        g_error("the recorder ended with %d, not %d:\n%s", run->status, status, run->err);
    g_autoptr(GError) error = NULL;
    recording->trace = weft_trace_load(recording->path, NULL, &error);
    g_assert_no_error(error);
}

LiveRecording *live_record(const char *const *arguments)
{
    LiveRecording *recording = live_recording_create();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "record", "-o", recording->path, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    live_recording_load(recording, test_run_weft((const char *const *)all), 0);
    return recording;
}

void live_recording_destroy(LiveRecording *recording)
{
    g_clear_pointer(&recording->trace, weft_trace_destroy);
    g_clear_pointer(&recording->run, test_run_destroy);
    test_folder_destroy(recording->folder);
    g_free(recording);
}

JsonObject *live_report(const LiveRecording *recording)
{
    return test_run_weft_json(ARGS("report", "--json", recording->path));
}

const WeftThread *live_thread(const WeftTrace *trace, const char *name)
{
    const WeftThread *found = NULL;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (!trace->is_target[i] || !g_str_equal(trace->threads[i].name, name))
            continue;
        if (found)
            g_error("several threads of the target are named %s", name);
        found = &trace->threads[i];
    }
    if (!found)
        g_error("no thread of the target is named %s", name);
    return found;
}

static bool seek_exit(const WeftEvent *event, void *data)
{
    int32_t *tid = data;
    if (event->sched.kind == WEFT_SCHED_EXIT && event->sched.tid == *tid)
        *tid = 0;
    return *tid != 0;
}

bool live_has_exited(const WeftTrace *trace, const char *name)
{
    int32_t tid = live_thread(trace, name)->kernel_tid;
    trace->events->read(trace->events, 0, seek_exit, &tid);
    return tid == 0;
}

WeftShares live_shares(const WeftThread *thread)
{
    WeftShares shares;
    weft_track_shares(&thread->track, weft_thread_life(thread), &shares);
    return shares;
}

unsigned live_count_target_threads(const WeftTrace *trace)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        count += trace->is_target[i];
    return count;
}

bool live_stack_has(const WeftTrace *trace, uint32_t stack, const char *const *functions)
{
    guint left = g_strv_length((char **)functions);
    for (; left > 0 && weft_stack_has_frame(stack); stack = trace->stacks.stacks[stack].caller)
        left -= g_pattern_match_simple(functions[left - 1],
                                       weft_stack_function(&trace->stacks, stack)->name) != 0;
    return left == 0;
}

unsigned live_count_samples(const WeftTrace *trace, const char *const *functions)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; trace->is_target[i] && k < thread->sample_count; k++)
            count += live_stack_has(trace, thread->samples[k].stack, functions);
    }
    return count;
}

const WeftWait *live_longest_wait(const WeftThread *thread)
{
    g_assert_cmpuint(thread->wait_count, >, 0);
    const WeftWait *longest = thread->waits;
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        if (weft_range_length(weft_track_interval(&thread->track, wait->interval)) >
            weft_range_length(weft_track_interval(&thread->track, longest->interval)))
            longest = wait;
    }
    return longest;
}

static void enter_new_session(G_GNUC_UNUSED void *data)
{
    setsid();
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    /* A test that was started in the background has inherited this as ignored. */
    signal(SIGINT, SIG_DFL);
}

/* Each pair has the test's end first, and the program's second. */
static LiveProcess *start_with(const char *const *argv, const int input[2], const int output[2])
{
    LiveProcess *process = g_new(LiveProcess, 1);
    *process = (LiveProcess){.input = input[0], .output = output[0], .text = g_string_new(NULL)};
    g_autoptr(GError) error = NULL;
    g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, enter_new_session, NULL,
                           &process->pid, input[1], output[1], output[1], &error);
    g_assert_no_error(error);
    close(input[1]);
    close(output[1]);
    return process;
}

LiveProcess *live_start(const char *const *argv)
{
    int input[2], output[2];
    g_assert_no_errno(pipe2(input, O_CLOEXEC));
    g_assert_no_errno(pipe2(output, O_CLOEXEC));
    return start_with(argv, (int[]){input[1], input[0]}, output);
}

LiveProcess *live_start_on_terminal(const char *const *argv)
{
    int ends[2];
    g_assert_no_errno(openpty(&ends[0], &ends[1], NULL, NULL, NULL));
    return start_with(argv, ends, (int[]){dup(ends[0]), dup(ends[1])});
}

static bool read_more(LiveProcess *process)
{
    struct pollfd output = {.fd = process->output, .events = POLLIN};
    if (poll(&output, 1, PATIENCE_MS) != 1)
        g_error("the program hangs after:\n%s", process->text->str);
    char block[4096];
    const ssize_t size = read(process->output, block, sizeof block);
    g_string_append_len(process->text, block, MAX(size, 0));
    return size > 0;
}

void live_await(LiveProcess *process, const char *part, unsigned count)
{
    for (size_t offset = 0; count > 0;) {
        const char *found = strstr(process->text->str + offset, part);
        if (found) {
            offset = (size_t)(found - process->text->str) + strlen(part);
            count--;
        } else if (!read_more(process)) {
            g_error("the program ended without saying \"%s\":\n%s", part, process->text->str);
        }
    }
}

void live_type(LiveProcess *process, const char *text)
{
    g_assert_cmpint(write(process->input, text, strlen(text)), ==, (ssize_t)strlen(text));
}

TestRun *live_finish(LiveProcess *process)
{
    while (read_more(process))
        continue;
    int status;
    g_assert_no_errno(waitpid(process->pid, &status, 0));
    process->pid = 0;
    g_assert_null(strstr(process->text->str, "Sanitizer: "));
    TestRun *run = g_new(TestRun, 1);
    *run = (TestRun){
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .out = g_strdup(process->text->str),
        .err = g_strdup(process->text->str),
    };
    return run;
}

void live_process_destroy(LiveProcess *process)
{
    if (process->pid != 0) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    if (process->input >= 0)
        close(process->input);
    close(process->output);
    g_string_free(process->text, TRUE);
    g_free(process);
}

bool live_has_instance(GPid recorder)
{
    g_autofree char *pattern = g_strdup_printf("%s/instances/" WEFT_INSTANCE_PREFIX "%d-*",
                                               weft_tracefs_find(NULL), recorder);
    glob_t matches;
    const bool has_match = glob(pattern, 0, NULL, &matches) == 0;
    globfree(&matches);
    return has_match;
}

const char *live_lend(TestFolder *folder, const char *program)
{
    g_assert_no_errno(chown(folder->path, LIVE_USER, LIVE_USER));
    g_autofree char *name = g_path_get_basename(program);
    const char *copy = test_folder_path(folder, name);
    g_autoptr(TestRun) run = test_run(ARGS("install", "-m", "755", program, copy));
    g_assert_cmpint(run->status, ==, 0);
    return copy;
}

bool live_write_setting(const char *folder, const char *file, const char *text)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0, NULL);
}

char *live_create_limited_cgroup(void)
{
    g_autofree char *mountinfo = weft_proc_text("/proc/self/mountinfo");
    WeftCgroupMount mount;
    weft_cgroup_mount_init(&mount, mountinfo, "cpu");
    char *folder =
        mount.mount_point ? g_strdup_printf("%s/weft-test-%d", mount.mount_point, getpid()) : NULL;
    if (folder &&
        (g_mkdir(folder, 0755) != 0 ||
         !live_write_setting(folder, mount.is_unified ? "cpu.max" : "cpu.cfs_quota_us", "20000"))) {
        g_rmdir(folder);
        g_clear_pointer(&folder, g_free);
    }
    weft_cgroup_mount_deinit(&mount);
    if (!folder)
        g_test_skip("a cgroup with a CPU limit cannot be made here");
    return folder;
}
