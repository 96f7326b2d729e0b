/* Recording under sudo, as an ordinary user, and with parts of the kernel withheld. */
#include "tests/live/support.h"

#include "capture/kernel/helper.h"
#include "capture/kernel/procfs.h"
#include "format/proc/mapping.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERF_REFUSED "sudo sysctl kernel.perf_event_paranoid=2"

static void check_private_to_user(const char *path)
{
    GStatBuf status;
    g_assert_no_errno(g_stat(path, &status));
    g_assert_cmpuint(status.st_uid, ==, LIVE_USER);
    g_assert_cmpuint(status.st_mode & 0777, ==, 0600);
}

static void test_sudo(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *program = live_lend(recording->folder, WORKLOAD("lives"));
    const char *script =
        "id -u; id -G; grep -hE '^(Uid|CapEff)' /proc/$PPID/task/*/status | sort -u; "
        "exec 3<\"$0\"; rm \"$0\"; exec /dev/fd/3 work";
    live_recording_load(recording,
                        test_run(ARGS(AS_IF_BY_SUDO, WEFT_PROGRAM, "record", "-o", recording->path,
                                      "--", "sh", "-c", script, program)),
                        0);
    /* Every thread of the recorder, which is the one that parses binaries, has given up root. */
    g_assert_cmpstr(recording->run->out, ==,
                    "65534\n65534\nCapEff:\t0000000000000000\nUid:\t65534\t65534\t65534\t65534\n");
    check_private_to_user(recording->path);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("main", "second_work")), >, 50);
    g_assert_true(recording->trace->contents & WEFT_HAS_WAIT_STACKS);
}

static void test_sudo_attaches_to_another_user(void)
{
    g_autoptr(LiveProcess) server = live_start(ARGS(WORKLOAD("server")));
    live_await(server, "ready", 1);
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    g_autofree char *pid = g_strdup_printf("%d", server->pid);
    live_recording_load(recording,
                        test_run(ARGS(AS_IF_BY_SUDO, weft, "record", "-o", recording->path, "-p",
                                      pid, "-d", "0.3")),
                        0);
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_samples(trace, ARGS("serve")), >, 10);
    g_assert_true(live_stack_has(trace, live_longest_wait(live_thread(trace, "asleep"))->stack,
                                 ARGS("sleep_throughout", "futex_wait*")));
}

/* How many of the kinds of request that name a task are granted, to a recorder that is nobody. */
static unsigned count_grants(WeftHelper *helper, int32_t tid)
{
    g_autofree char *maps = weft_proc_text("/proc/%d/maps", tid);
    maps[strcspn(maps, "\n")] = '\0';
    WeftMapping program;
    g_assert_true(weft_mapping_parse(maps, &program));
    g_assert_no_errno(seteuid(LIVE_USER));
    const int fds[] = {
        weft_helper_open(helper, WEFT_HELPER_MAPS, tid),
        weft_helper_open(helper, WEFT_HELPER_MEMORY, tid),
        weft_helper_open(helper, WEFT_HELPER_ROOT, tid),
        weft_helper_open_mapped(helper, tid, program.start, program.end),
    };
    char *const texts[] = {
        weft_helper_read(helper, WEFT_HELPER_SYSCALL, tid),
        weft_helper_read(helper, WEFT_HELPER_KERNEL_STACK, tid),
        weft_helper_read(helper, WEFT_HELPER_WAIT_CHANNEL, tid),
        weft_helper_describe(helper, tid, tid, STDIN_FILENO),
    };
    g_assert_no_errno(seteuid(0));
    unsigned count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        /* Anybody may read a wait channel, but gets 0. */
        count += fds[i] >= 0 && close(fds[i]) == 0;
        count += texts[i] && *texts[i] && !g_str_equal(texts[i], "0");
        g_free(texts[i]);
    }
    return count;
}

/* A shell of root's that sleeps in a read, as does its child, whose pid it gives. */
static LiveProcess *start_family(int32_t *child)
{
    LiveProcess *shell = live_start(ARGS("sh", "-c", "sh -c 'echo $$ ready; read x'; read x"));
    live_await(shell, "ready", 1);
    *child = (int32_t)g_ascii_strtoll(shell->text->str, NULL, 10);
    for (bool is_asleep = false; !is_asleep; g_usleep(1000)) {
        g_autofree char *first = weft_proc_text("/proc/%d/stat", shell->pid);
        g_autofree char *second = weft_proc_text("/proc/%d/stat", *child);
        is_asleep = strstr(first, ") S ") && strstr(second, ") S ");
    }
    return shell;
}

static void test_helper_is_confined(void)
{
    int32_t child, other_child;
    g_autoptr(LiveProcess) target = start_family(&child);
    g_autoptr(LiveProcess) other = start_family(&other_child);
    const WeftTargets targets = {.ids = &target->pid, .id_count = 1, .user = LIVE_USER};
    WeftHelper *helper = weft_helper_start("weft-test-without-instance", &targets, NULL);
    g_assert_cmpuint(count_grants(helper, target->pid), >=, 6);
    g_assert_cmpuint(count_grants(helper, child), >=, 6);
    g_assert_cmpuint(count_grants(helper, other->pid), ==, 0);
    g_assert_cmpuint(count_grants(helper, other_child), ==, 0);
    g_assert_cmpuint(count_grants(helper, weft_helper_pid(helper)), ==, 0);

    g_assert_no_errno(seteuid(LIVE_USER));
    g_assert_null(weft_helper_describe(helper, other->pid, target->pid, STDIN_FILENO));
    g_assert_null(weft_helper_describe(helper, target->pid, other->pid, STDIN_FILENO));
    g_assert_no_errno(seteuid(0));
    weft_helper_destroy(helper);
}

static void test_helper_is_confined_to_a_cgroup(void)
{
    g_autofree char *cgroup = live_create_limited_cgroup();
    if (!cgroup)
        return;
    int32_t child;
    g_autoptr(LiveProcess) shell = start_family(&child);
    WeftHelper *helper = weft_helper_start(
        "weft-test-without-instance", &(WeftTargets){.cgroup = cgroup, .user = LIVE_USER}, NULL);
    const unsigned outside = count_grants(helper, child);
    /* Only an orphan is no descendant of this process, which stands for the recorder. */
    g_autofree char *pid = g_strdup_printf("%d", child);
    g_assert_true(live_write_setting(cgroup, "cgroup.procs", pid));
    kill(shell->pid, SIGKILL);
    g_assert_no_errno(waitid(P_PID, (id_t)shell->pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
    const unsigned inside = count_grants(helper, child);
    weft_helper_destroy(helper);
    g_clear_pointer(&shell, live_process_destroy);
    while (g_rmdir(cgroup) != 0 && errno == EBUSY)
        g_usleep(1000);
    g_assert_cmpuint(outside, ==, 0);
    g_assert_cmpuint(inside, >=, 6);
}

static void test_helper_for_the_whole_machine(void)
{
    int32_t child;
    g_autoptr(LiveProcess) other = start_family(&child);
    WeftHelper *helper = weft_helper_start(
        "weft-test-without-instance", &(WeftTargets){.is_whole_machine = true, .user = -1U}, NULL);
    g_assert_cmpuint(count_grants(helper, other->pid), >=, 6);
    g_assert_cmpuint(count_grants(helper, child), >=, 6);
    g_assert_cmpuint(count_grants(helper, weft_helper_pid(helper)), ==, 0);
    /* A process may look at much of itself, but only root reads a kernel stack. */
    g_assert_no_errno(seteuid(LIVE_USER));
    g_autofree char *own = weft_helper_read(helper, WEFT_HELPER_KERNEL_STACK, getpid());
    g_assert_no_errno(seteuid(0));
    g_assert_cmpstr(own ? own : "", ==, "");
    weft_helper_destroy(helper);
}

/* Has the command start a shell with the words `before`, and waits until that is an orphan. */
static int32_t make_orphan(LiveProcess *command, const char *before)
{
    g_string_truncate(command->text, 0);
    g_autofree char *line =
        g_strdup_printf("(%s sh -c 'echo $$ ready; kill -STOP $$' &)\n", before);
    live_type(command, line);
    live_await(command, "ready", 1);
    const int32_t pid = (int32_t)g_ascii_strtoll(command->text->str, NULL, 10);
    for (WeftProcThread orphan = {0}; orphan.parent_pid != getpid() || orphan.state != 'T';) {
        g_autofree char *stat = weft_proc_text("/proc/%d/stat", pid);
        g_assert_true(stat && weft_proc_parse_stat(stat, &orphan));
        g_usleep(1000);
    }
    return pid;
}

/* Asks for what the user could not read without the helper. */
static bool grants_kernel_stack(WeftHelper *helper, int32_t tid)
{
    g_assert_no_errno(seteuid(LIVE_USER));
    g_autofree char *stack = weft_helper_read(helper, WEFT_HELPER_KERNEL_STACK, tid);
    g_assert_no_errno(seteuid(0));
    return stack && *stack;
}

static void test_helper_and_orphans(void)
{
    g_assert_no_errno(prctl(PR_SET_CHILD_SUBREAPER, 1));
    g_autoptr(LiveProcess) command = live_start(ARGS("sh"));
    WeftTargets targets = {.ids = &command->pid, .id_count = 1, .user = LIVE_USER};
    WeftHelper *helper = weft_helper_start("weft-test-without-instance", &targets, NULL);
    /* With -p, the recorder's orphans are those of its load, and not of the target. */
    targets.user = -1U;
    WeftHelper *attached = weft_helper_start("weft-test-without-instance", &targets, NULL);
    const int32_t orphans[] = {
        make_orphan(command, "setpriv --reuid=65534 --regid=65534 --clear-groups"),
        make_orphan(command, "setpriv --reuid=65533 --regid=65533 --clear-groups"),
        make_orphan(command, ""),
    };
    const bool grants[] = {
        grants_kernel_stack(helper, orphans[0]),
        grants_kernel_stack(attached, orphans[0]),
        count_grants(helper, orphans[1]) > 0,
        count_grants(helper, orphans[2]) > 0,
    };
    weft_helper_destroy(attached);
    weft_helper_destroy(helper);
    for (size_t i = 0; i < G_N_ELEMENTS(orphans); i++) {
        kill(orphans[i], SIGKILL);
        waitpid(orphans[i], NULL, 0);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    const bool expected[] = {true, false, false, false};
    assert_same_bytes(grants, sizeof grants, expected, sizeof expected);
}

static void test_pkexec_with_surroundings(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_assert_no_errno(chown(recording->folder->path, LIVE_USER, LIVE_USER));
    const char *environment = test_folder_path(recording->folder, "environ");
    static const char entries[] = "PATH=/usr/bin:/bin\0GREETING=two\nlines";
    g_assert_true(g_file_set_contents(environment, entries, sizeof entries, NULL));
    g_assert_no_errno(g_chmod(environment, 0644));
    live_recording_load(
        recording,
        test_run(ARGS("env", "PKEXEC_UID=65534", WEFT_PROGRAM, "record", "-o", recording->path,
                      "--directory=/usr", "--env-file", environment, "--", "sh", "-c",
                      "id -u; pwd; echo \"$GREETING$PKEXEC_UID\"")),
        0);
    g_assert_cmpstr(recording->run->out, ==, "65534\n/usr\ntwo\nlines\n");
    check_private_to_user(recording->path);
}

static void test_sudo_writes_only_where_the_user_may(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(TestRun) refused =
        test_run(ARGS(AS_IF_BY_SUDO, WEFT_PROGRAM, "record", "-o", recording->path, "--", "id"));
    g_assert_cmpint(refused->status, ==, 1);
    assert_contains(refused->err, "Permission denied. Choose another place with -o FILE.");
    g_assert_cmpstr(refused->out, ==, "");

    live_recording_load(recording,
                        test_run(ARGS(AS_IF_BY_SUDO, WEFT_PROGRAM, "record", "-o", recording->path,
                                      "--as-root", "--", "id", "-u")),
                        0);
    g_assert_cmpstr(recording->run->out, ==, "0\n");
}

/* Takes the run of an ordinary user's recording. Where the machine lets such a user record
 * nothing, the refusal is what there is to test, and this returns false. */
static bool load_unless_refused(LiveRecording *recording, TestRun *run)
{
    if (run->status != 0 && weft_proc_number(0, "/proc/sys/kernel/perf_event_paranoid") > 2) {
        assert_contains(run->err, PERF_REFUSED);
        test_run_destroy(run);
        return false;
    }
    live_recording_load(recording, run, 0);
    assert_contains(run->err, "Root (sudo) would add who woke whom");
    check_private_to_user(recording->path);
    return true;
}

static void test_ordinary_user(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    const char *program = live_lend(recording->folder, WORKLOAD("ratio"));
    if (!load_unless_refused(
            recording, test_run(ARGS(AS_USER, weft, "record", "-o", recording->path, program))))
        return;
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_target_threads(trace), ==, 5);
    g_assert_cmpuint(live_count_samples(trace, ARGS("work", "do_piece")), >, 350);
    const WeftShares shares = live_shares(live_thread(trace, "worker-4"));
    g_assert_cmpint(shares.state[WEFT_STATE_RUNNING], >, 190 * LIVE_MILLISECOND);
    g_assert_cmpint(weft_shares_blocked(&shares), >, 9 * LIVE_MILLISECOND);
    g_assert_true(live_stack_has(trace, live_longest_wait(live_thread(trace, "ratio"))->stack,
                                 ARGS("main", "*pthread_*join*")));
}

static void test_ordinary_user_attaches(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    g_autoptr(LiveProcess) server =
        live_start(ARGS(AS_USER, live_lend(recording->folder, WORKLOAD("server"))));
    live_await(server, "ready", 1);
    g_autofree char *pid = g_strdup_printf("%d", server->pid);
    if (!load_unless_refused(recording, test_run(ARGS(AS_USER, weft, "record", "-o",
                                                      recording->path, "-p", pid, "-d", "0.4"))))
        return;
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_samples(trace, ARGS("serve")), >, 10);
    const WeftShares shares = live_shares(live_thread(trace, "asleep"));
    g_assert_cmpint(weft_shares_blocked(&shares), ==, weft_range_length(trace->range));

    g_autofree char *own_pid = g_strdup_printf("%d", getpid());
    g_autoptr(TestRun) other = test_run(ARGS(AS_USER, weft, "record", "-p", own_pid));
    assert_contains(other->err, "Another user's process can only be recorded with sudo.");
    g_autoptr(TestRun) all = test_run(ARGS(AS_USER, weft, "record", "-a"));
    assert_contains(all->err, "Run it with sudo");
}

static void test_no_locked_memory(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    const char *program = live_lend(recording->folder, WORKLOAD("lives"));
    if (!load_unless_refused(recording,
                             test_run(ARGS("prlimit", "--memlock=0", AS_USER, weft, "record", "-o",
                                           recording->path, "--stack-size=63", program, "work"))))
        return;
    /* With so small a ring, a loaded machine loses some samples. */
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("main", "second_work")), >, 10);
    if (weft_proc_number(0, "/proc/sys/kernel/perf_event_mlock_kb") < 1024 &&
        weft_proc_number(0, "/proc/sys/kernel/perf_event_paranoid") >= 0)
        assert_contains(recording->run->err, "`ulimit -l 65536` lifts it");
}

static void test_perf_is_refused(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *weft = live_lend(recording->folder, WEFT_PROGRAM);
    const char *without_perf = WORKLOAD("without_perf");
    g_autoptr(TestRun) run =
        test_run(ARGS(without_perf, AS_USER, weft, "record", "-o", recording->path, "echo", "ran"));
    g_assert_cmpint(run->status, ==, 1);
    g_assert_cmpstr(run->out, ==, "");
    assert_contains(run->err, PERF_REFUSED);
    g_autoptr(TestRun) doctor = test_run(ARGS(without_perf, AS_USER, weft, "doctor"));
    g_assert_cmpint(doctor->status, ==, 1);
    assert_contains(doctor->out, "to mend: sudo weft record");

    /* Root still has the scheduler's events, unless it needs perf to match a namespace's ids. */
    if (weft_proc_is_in_pid_namespace())
        return;
    live_recording_load(recording,
                        test_run(ARGS(without_perf, weft, "record", "-o", recording->path,
                                      WORKLOAD("lives"), "names", "unsampled")),
                        0);
    assert_contains(recording->run->err, "No stacks were sampled");
    g_assert_cmpuint(live_thread(recording->trace, "unsampled")->wait_count, >, 0);
}

static void test_sudo_is_offered(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *weft = live_lend(folder, WEFT_PROGRAM);
    const char *sudo = test_folder_path(folder, "sudo");
    g_assert_true(g_file_set_contents(sudo, "#!/bin/sh\necho \"sudo $*\"; exit 5\n", -1, NULL));
    g_assert_no_errno(g_chmod(sudo, 0755));
    g_autofree char *search_path = g_strconcat("PATH=", folder->path, NULL);
    g_autoptr(LiveProcess) recorder = live_start_on_terminal(
        ARGS(AS_USER, "env", search_path, weft, "record", "-F", "99", "--", "app", "-x"));
    g_autofree char *expected = g_strdup_printf(
        "sudo -- %s record --env-file=/proc/%d/environ -F 99 -- app -x", weft, recorder->pid);
    live_await(recorder, "Record through sudo?", 1);
    live_type(recorder, "\n");
    g_autoptr(TestRun) run = live_finish(recorder);
    assert_contains(run->out, expected);
    g_assert_cmpint(run->status, ==, 5);
}

static void test_doctor(void)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS("doctor"));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->out, "Weft can record everything here.");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/privileges/sudo", test_sudo);
    live_add_test("/privileges/sudo-attaches-to-another-user", test_sudo_attaches_to_another_user);
    live_add_test("/privileges/pkexec-with-surroundings", test_pkexec_with_surroundings);
    live_add_test("/privileges/sudo-writes-as-the-user", test_sudo_writes_only_where_the_user_may);
    live_add_test("/privileges/ordinary-user", test_ordinary_user);
    live_add_test("/privileges/ordinary-user-attaches", test_ordinary_user_attaches);
    live_add_test("/privileges/no-locked-memory", test_no_locked_memory);
    live_add_test("/privileges/perf-is-refused", test_perf_is_refused);
    live_add_test("/privileges/sudo-is-offered", test_sudo_is_offered);
    live_add_test("/privileges/doctor", test_doctor);
    live_add_test("/privileges/helper-is-confined", test_helper_is_confined);
    live_add_test("/privileges/helper-is-confined-to-a-cgroup",
                  test_helper_is_confined_to_a_cgroup);
    live_add_test("/privileges/helper-for-the-whole-machine", test_helper_for_the_whole_machine);
    live_add_test("/privileges/helper-and-orphans", test_helper_and_orphans);
    return g_test_run();
}
