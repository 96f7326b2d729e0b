/* What other machines have, acted out on this one. */
#include "tests/live/support.h"

#include "capture/kernel/cgroup.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/procfs.h"
#include "capture/target/pid_map.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A pipe stands for a clock speed that takes long to read. */
static void test_slow_clock_speed(void)
{
    g_autoptr(TestRun) trial = test_run(ARGS("unshare", "--mount", "true"));
    if (trial->status != 0) {
        g_test_skip("a mount namespace cannot be made here");
        return;
    }
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *slow = test_folder_path(recording->folder, "slow");
    const char *quick = test_folder_path(recording->folder, "quick");
    g_assert_no_errno(mkfifo(slow, 0600));
    g_assert_true(g_file_set_contents(quick, "2000000\n", -1, NULL));
    const char *script = "cpu=/sys/devices/system/cpu/cpu0; mount -t tmpfs none $cpu && "
                         "mkdir $cpu/cpufreq && ln -s \"$0\" $cpu/cpufreq/scaling_cur_freq && "
                         "exec \"$@\"";
    g_autoptr(LiveProcess) recorder =
        live_start(ARGS("unshare", "--mount", "sh", "-c", script, slow, WEFT_PROGRAM, "record",
                        "--status-lines", "-o", recording->path, "cat"));
    const int answer = open(slow, O_WRONLY | O_CLOEXEC);
    live_await(recorder, "weft-status:", 1);
    g_assert_no_errno(g_rename(quick, slow));
    g_assert_cmpint(write(answer, "1234000\n", 8), ==, 8);
    close(answer);
    live_await(recorder, "weft-status:", 2);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);

    const GArray *readings = recording->trace->cpu_usage;
    unsigned slow_count = 0;
    for (guint i = 0; i < readings->len; i++)
        slow_count += g_array_index(readings, WeftCpuUsageRecord, i).khz == 1234000;
    g_assert_cmpuint(slow_count, ==, 1);
}

/* A cpuset with the first of the CPUs that the test may use, and a second CPU outside it. */
typedef struct {
    WeftCgroupMount mount;
    char *folder; /* NULL if the test has been skipped */
    char inside[16], outside[16];
    uint32_t outside_cpu;
} Cpuset;

static void cpuset_deinit(Cpuset *cpuset)
{
    while (cpuset->folder && g_rmdir(cpuset->folder) != 0 && errno == EBUSY)
        g_usleep(1000);
    g_clear_pointer(&cpuset->folder, g_free);
    weft_cgroup_mount_deinit(&cpuset->mount);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cpuset, cpuset_deinit)

static bool cpuset_init(Cpuset *cpuset)
{
    g_autofree char *mountinfo = weft_proc_text("/proc/self/mountinfo");
    g_autofree char *list = weft_cpus_get_affinity(0);
    g_autoptr(GArray) cpus = weft_cpus_parse(list);
    weft_cgroup_mount_init(&cpuset->mount, mountinfo, "cpuset");
    const char *root = cpuset->mount.mount_point;
    cpuset->outside_cpu = g_array_index(cpus, uint32_t, cpus->len - 1);
    g_snprintf(cpuset->inside, sizeof cpuset->inside, "%u", g_array_index(cpus, uint32_t, 0));
    g_snprintf(cpuset->outside, sizeof cpuset->outside, "%u", cpuset->outside_cpu);
    cpuset->folder = g_strdup_printf("%s/weft-test-%d", root ? root : "/proc", getpid());
    if (cpus->len > 1 && g_mkdir(cpuset->folder, 0755) == 0 &&
        live_write_setting(cpuset->folder, "cpuset.mems", "0") &&
        live_write_setting(cpuset->folder, "cpuset.cpus", cpuset->inside))
        return true;
    g_test_skip("a cpuset that leaves out a CPU cannot be made here");
    return false;
}

#define IN_CPUSET(cpuset) "sh", "-c", "echo $$ >$0/cgroup.procs && exec \"$@\"", (cpuset).folder

/* The whole-CPU timers that a process has running, as its disabled ones count no time. */
static unsigned count_running_timers(GPid pid)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    unsigned count = 0;
    for (int number = 0; number < 4096; number++) {
        g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, number);
        g_autofree char *name = g_file_read_link(path, NULL);
        if (g_strcmp0(name, "anon_inode:[perf_event]") != 0)
            continue;
        const int fd = (int)syscall(SYS_pidfd_getfd, process, number, 0);
        uint64_t value = 0;
        /* No other event gets to the nanoseconds in a tenth of a second. */
        count += read(fd, &value, sizeof value) > 0 && value > 100 * LIVE_MILLISECOND;
        close(fd);
    }
    close(process);
    return count;
}

static unsigned count_samples_on(const WeftTrace *trace, uint32_t cpu)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        for (uint32_t k = 0; k < trace->threads[i].sample_count; k++)
            count += trace->threads[i].samples[k].cpu == cpu;
    }
    return count;
}

static bool warns_of_cpuset(const LiveRecording *recording)
{
    return strstr(recording->run->err, "outside the cpuset") != NULL;
}

static void test_only_the_cpuset_is_sampled(void)
{
    g_auto(Cpuset) cpuset = {0};
    if (!cpuset_init(&cpuset))
        return;
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder = live_start(ARGS(
        IN_CPUSET(cpuset), WEFT_PROGRAM, "record", "--status-lines", "-o", recording->path, "cat"));
    live_await(recorder, "weft-status:", 1);
    const unsigned timers = count_running_timers(recorder->pid);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);
    cpuset_deinit(&cpuset);
    g_assert_cmpuint(timers, ==, 1);
    g_assert_false(warns_of_cpuset(recording));
}

static void test_target_leaves_its_cpuset(void)
{
    g_auto(Cpuset) cpuset = {0};
    if (!cpuset_init(&cpuset))
        return;
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *widen = "echo $1 >$0/cpuset.cpus && exec taskset -c $1 \"$2\" work";
    TestRun *run =
        test_run(ARGS(IN_CPUSET(cpuset), WEFT_PROGRAM, "record", "-o", recording->path, "sh", "-c",
                      widen, cpuset.folder, cpuset.outside, WORKLOAD("lives")));
    cpuset_deinit(&cpuset);
    live_recording_load(recording, run, 0);
    g_assert_cmpuint(count_samples_on(recording->trace, cpuset.outside_cpu), >, 20);
    g_assert_cmpuint(recording->trace->counters.lost_samples, >, 0);
    g_assert_true(warns_of_cpuset(recording));
}

static void test_target_widens_its_affinity(void)
{
    g_auto(Cpuset) cpuset = {0};
    if (!cpuset_init(&cpuset))
        return;
    cpuset_deinit(&cpuset);
    g_autoptr(LiveRecording) recording = live_record(
        ARGS("--cpus", cpuset.inside, "taskset", "-c", cpuset.outside, WORKLOAD("lives"), "work"));
    g_assert_cmpuint(count_samples_on(recording->trace, cpuset.outside_cpu), >, 50);
    g_assert_false(warns_of_cpuset(recording));
}

/* While closes are not followed, a descriptor's number says nothing. */
static void test_storm_of_closes(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS(WORKLOAD("closes"), "waits"));
    const WeftThread *thread = live_thread(recording->trace, "closes");
    unsigned named = 0;
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        const char *object = weft_wait_object(thread, wait);
        if (!object || (wait->flags & WEFT_WAIT_ESTIMATED) ||
            !live_stack_has(recording->trace, wait->stack, ARGS("wait_on_*")))
            continue;
        named++;
        const bool is_timer = live_stack_has(recording->trace, wait->stack, ARGS("wait_on_timer"));
        assert_contains(object, is_timer ? "timerfd" : "eventfd");
    }
    g_assert_cmpuint(named, >, 0);
}

/* Each run lists the instances that bear the study's own id. */
static void test_study_shares_an_instance(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *runs = test_folder_path(folder, "runs");
    g_autofree char *script = g_strdup_printf("ls -d %s/instances/" WEFT_INSTANCE_PREFIX
                                              "$0-* 2>/dev/null; exec \"$1\" names run-{threads}",
                                              weft_tracefs_find(NULL));
    const char *launch =
        "exec \"$0\" scale --threads 1,2 --max-repeat 1 -o \"$1\" -- sh -c \"$2\" $$ \"$3\"";
    g_autoptr(LiveProcess) study =
        live_start(ARGS("sh", "-c", launch, WEFT_PROGRAM, runs, script, WORKLOAD("lives")));
    const GPid pid = study->pid;
    g_autoptr(TestRun) run = live_finish(study);
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->out, "/instances/");
    g_assert_false(live_has_instance(pid));

    g_autofree char *path = g_build_filename(runs, "threads-2-run-1.weft", NULL);
    g_autoptr(WeftTrace) second = weft_trace_load(path, NULL, NULL);
    g_assert_cmpuint(live_thread(second, "run-2")->wait_count, >, 0);
    for (uint32_t i = 0; i < second->thread_count; i++)
        g_assert_cmpstr(second->threads[i].name, !=, "run-1");
    test_run_destroy(test_run(ARGS("rm", "-r", runs)));
}

/* Setting up takes long on a large or an emulated machine. Here it waits for a pipe's reader, while
 * a CPU is busy for longer than its ring lasts. */
static void test_slow_setup(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script = "mkfifo \"$1.fifo\"; \"$0\" record -o \"$1.fifo\" -- sleep 0.02 & "
                         "timeout 0.7 taskset -c 0 sh -c 'while :; do :; done'; "
                         "taskset -c 0 cat \"$1.fifo\" >\"$1\"; wait $!";
    live_recording_load(recording,
                        test_run(ARGS("sh", "-c", script, WEFT_PROGRAM, recording->path)), 0);
    g_assert_cmpuint(recording->trace->counters.lost_samples, ==, 0);
}

static int64_t time_of_last_tick(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * 1000 * LIVE_MILLISECOND + time.tv_nsec;
}

/* Of two such processes on a CPU, one runs at each tick and the other only in between. */
static pid_t start_taking_turns(bool takes_the_tick)
{
    const pid_t pid = fork();
    g_assert_no_errno(pid);
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;; sched_yield()) {
        const int64_t tick = time_of_last_tick(), end = g_get_monotonic_time() + 1500;
        while (takes_the_tick ? time_of_last_tick() == tick : g_get_monotonic_time() < end)
            continue;
    }
}

/* In a PID namespace, the kernel's id of a thread that never sleeps shows only at an interrupt. */
static void test_thread_between_ticks(void)
{
    g_autofree char *list = weft_cpus_get_affinity(0);
    g_autoptr(GArray) cpus = weft_cpus_parse(list);
    if (cpus->len < 2) {
        g_test_skip("this needs two CPUs");
        return;
    }
    const pid_t pids[] = {start_taking_turns(false), start_taking_turns(true)};
    WeftHelper *helper =
        weft_helper_start("weft-test-without-instance",
                          &(WeftTargets){.ids = pids, .id_count = 1, .user = -1U}, NULL);
    WeftPidMap *pid_map = weft_pid_map_create(cpus, helper, NULL);
    g_assert_nonnull(pid_map);
    g_autoptr(GArray) threads = weft_proc_threads(pids[0]);
    cpu_set_t last;
    CPU_ZERO(&last);
    CPU_SET(g_array_index(cpus, uint32_t, cpus->len - 1), &last);
    g_autoptr(GArray) others = g_array_set_size(g_array_copy(cpus), cpus->len - 1);
    g_assert_true(weft_cpus_set_affinity(others));
    bool is_set_up = true;
    for (size_t i = 0; i < G_N_ELEMENTS(pids); i++)
        is_set_up &= sched_setaffinity(pids[i], sizeof last, &last) == 0 &&
                     sched_setscheduler(pids[i], SCHED_FIFO, &(struct sched_param){1}) == 0;
    g_usleep(30000); /* for the timers that others have on that CPU to expire */
    weft_pid_map_discover(pid_map, threads);
    const int32_t kernel_id = weft_pid_map_kernel(pid_map, pids[0]);
    for (size_t i = 0; i < G_N_ELEMENTS(pids); i++)
        kill(pids[i], SIGKILL);
    for (size_t i = 0; i < G_N_ELEMENTS(pids); i++)
        waitpid(pids[i], NULL, 0);
    g_assert_true(weft_cpus_set_affinity(cpus));
    weft_pid_map_destroy(pid_map);
    weft_helper_destroy(helper);
    if (is_set_up)
        g_assert_cmpint(kernel_id, >, 0);
    else
        g_test_skip("real-time scheduling is not allowed here");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/machines/slow-clock-speed", test_slow_clock_speed);
    live_add_test("/machines/slow-setup", test_slow_setup);
    live_add_test("/machines/only-the-cpuset-is-sampled", test_only_the_cpuset_is_sampled);
    live_add_test("/machines/target-leaves-its-cpuset", test_target_leaves_its_cpuset);
    live_add_test("/machines/target-widens-its-affinity", test_target_widens_its_affinity);
    live_add_test("/machines/storm-of-closes", test_storm_of_closes);
    live_add_test("/machines/study-shares-an-instance", test_study_shares_an_instance);
    live_add_test("/machines/thread-between-ticks", test_thread_between_ticks);
    return g_test_run();
}
