/* The ways to say what to record, on the real kernel. */
#include "tests/live/support.h"

#include "capture/kernel/procfs.h"

#include <glib/gstdio.h>
#include <unistd.h>

static LiveProcess *start_server(void)
{
    LiveProcess *server = live_start(ARGS(WORKLOAD("server")));
    live_await(server, "ready", 1);
    return server;
}

static LiveProcess *start_recorder(const LiveRecording *recording, const char *option,
                                   const char *value)
{
    LiveProcess *recorder = live_start(ARGS(WEFT_PROGRAM, "record", "-o", recording->path,
                                            "--status-lines", "--stop-on-eof", option, value));
    live_await(recorder, "weft-status: elapsed_ns=", 1);
    return recorder;
}

static void check_sleeper(const WeftTrace *trace)
{
    const WeftThread *asleep = live_thread(trace, "asleep");
    const WeftShares shares = live_shares(asleep);
    g_assert_cmpint(shares.reason[WEFT_REASON_CONDVAR], ==, weft_range_length(trace->range));
    g_assert_true(live_stack_has(trace, asleep->waits[0].stack,
                                 ARGS("sleep_throughout", "*pthread_cond_wait*", "futex_wait*")));
    g_assert_true(g_str_has_prefix(trace->locks[asleep->waits[0].lock].name, "never_signalled"));
}

static void test_attach(void)
{
    g_autoptr(LiveProcess) server = start_server();
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autofree char *pid = g_strdup_printf("%d", server->pid);
    g_autoptr(LiveProcess) recorder = start_recorder(recording, "-p", pid);
    live_type(server, "\n");
    live_await(server, "served", 1);
    close(g_steal_fd(&recorder->input));
    live_recording_load(recording, live_finish(recorder), 0);

    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_target_threads(trace), ==, 5);
    g_assert_cmpuint(live_count_samples(trace, ARGS("serve")), >, 10);
    g_assert_cmpuint(live_thread(trace, "late-thread")->sample_count, >, 30);
    g_assert_cmpuint(live_thread(trace, "late-child")->sample_count, >, 30);
    check_sleeper(trace);
}

static void test_attach_to_children_until_their_end(void)
{
    g_autoptr(LiveProcess) shell = live_start(ARGS("sh", "-c", "\"$0\"; true", WORKLOAD("server")));
    live_await(shell, "ready", 1);
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autofree char *pid = g_strdup_printf("%d", shell->pid);
    g_autoptr(LiveProcess) recorder = start_recorder(recording, "-p", pid);
    close(g_steal_fd(&shell->input));
    live_recording_load(recording, live_finish(recorder), 0);
    g_assert_true(live_thread(recording->trace, "serving")->has_ended);
    g_assert_true(live_has_exited(recording->trace, "sh"));
}

/* tracefs reports the kernel's own ids, while perf and /proc report the namespace's. */
static void test_attach_in_pid_namespace(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script = "mkfifo \"$2.fifo\"; \"$0\" forever >\"$2.fifo\" & "
                         "read ready <\"$2.fifo\"; \"$1\" record -o \"$2\" -d 0.3 -p $!";
    live_recording_load(recording,
                        test_run(ARGS("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
                                      script, WORKLOAD("server"), WEFT_PROGRAM, recording->path)),
                        0);
    const WeftThread *serving = live_thread(recording->trace, "serving");
    g_assert_cmpint(serving->tid, <, 10);
    g_assert_cmpint(serving->kernel_tid, !=, serving->tid);
    g_assert_cmpuint(serving->sample_count, >, 10);
    g_assert_cmpuint(serving->wait_count, >, 5);
    check_sleeper(recording->trace);
}

/* bash does this by itself with the last command of `bash -c`. */
static void test_attach_to_own_child(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    const char *script = "sleep 60 & exec \"$0\" record -o \"$1\" -p $! -- sh -c \"kill $!\"";
    live_recording_load(recording,
                        test_run(ARGS("sh", "-c", script, WEFT_PROGRAM, recording->path)), 0);
    g_assert_cmpuint(live_count_target_threads(recording->trace), ==, 1);
}

static void test_whole_machine(void)
{
    g_autoptr(LiveProcess) server = start_server();
    g_autoptr(LiveRecording) recording = live_record(ARGS("-a", "-d", "0.3"));
    const WeftTrace *trace = recording->trace;
    g_assert_true(trace->flags & WEFT_SESSION_WHOLE_MACHINE);
    g_assert_cmpint(weft_range_length(trace->range), >=, 300 * LIVE_MILLISECOND);
    unsigned samples = 0;
    for (const WeftThread *thread = trace->threads; thread < trace->threads + trace->thread_count;
         thread++) {
        for (uint32_t i = 0; i < thread->sample_count; i++)
            samples += trace->processes[thread->process].pid == server->pid &&
                       live_stack_has(trace, thread->samples[i].stack, ARGS("serve"));
    }
    g_assert_cmpuint(samples, >, 10);
}

/* Returns how many times the server's busy thread went to sleep in a recording of another. */
static uint32_t count_bystander_waits(const LiveProcess *server, const char *option)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS(option, "--", WORKLOAD("ratio")));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_thread(trace, "worker-1")->wait_count, >=, 8);
    uint32_t waits = 0;
    for (const WeftThread *thread = trace->threads; thread < trace->threads + trace->thread_count;
         thread++) {
        if (trace->processes[thread->process].pid == server->pid) {
            g_assert_cmpuint(thread->sample_count, ==, 0);
            waits += thread->wait_count;
        }
    }
    return waits;
}

static void test_only_target(void)
{
    g_autoptr(LiveProcess) server = start_server();
    g_assert_cmpuint(count_bystander_waits(server, "--quiet"), >, 10);
    g_assert_cmpuint(count_bystander_waits(server, "--only-target"), ==, 0);
}

static bool collect_name(const WeftEvent *event, void *names)
{
    g_hash_table_add(names, g_strdup(event->name));
    return true;
}

static void test_further_events(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("-e", "sched:sched_wakeup,sched_switch", "-e", "sched_process_wait", "-e",
                         "signal:*", "--", "sh", "-c", "sleep 0.01; true"));
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recording->trace->events->read(recording->trace->events, 0, collect_name, names);
    g_assert_true(g_hash_table_contains(names, "sched_wakeup"));
    g_assert_true(g_hash_table_contains(names, "sched_process_wait"));
    g_assert_true(g_hash_table_contains(names, "signal_generate"));
}

static void test_cgroup(void)
{
    g_autofree char *folder = live_create_limited_cgroup();
    if (!folder)
        return;
    LiveProcess *servers[] = {start_server(), start_server()};
    g_autofree char *early = g_strdup_printf("%d", servers[0]->pid);
    g_autofree char *late = g_strdup_printf("%d", servers[1]->pid);
    g_assert_true(live_write_setting(folder, "cgroup.procs", early));
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder = start_recorder(recording, "--cgroup", folder);
    g_assert_true(live_write_setting(folder, "cgroup.procs", late));
    live_type(servers[0], "\n");
    live_await(servers[0], "served", 1);
    close(g_steal_fd(&recorder->input));
    TestRun *run = live_finish(recorder);
    live_process_destroy(servers[0]);
    live_process_destroy(servers[1]);
    g_assert_no_errno(g_rmdir(folder));

    live_recording_load(recording, run, 0);
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_target_threads(trace), ==, 5 + 3);
    g_assert_cmpuint(live_count_samples(trace, ARGS("work_late")), >, 60);
    g_assert_cmpuint(trace->quotas->len, >=, 4);
    const WeftQuotaRecord *first = &g_array_index(trace->quotas, WeftQuotaRecord, 0);
    const WeftQuotaRecord *last = first + trace->quotas->len - 1;
    g_assert_true(g_str_has_suffix(folder, last->cgroup));
    g_assert_cmpint(last->quota, ==, 20 * LIVE_MILLISECOND);
    g_assert_cmpint(last->period, ==, 100 * LIVE_MILLISECOND);
    g_assert_cmpuint(last->throttled_count, >, first->throttled_count);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/targets/attach", test_attach);
    live_add_test("/targets/attach-to-children", test_attach_to_children_until_their_end);
    live_add_test("/targets/attach-in-pid-namespace", test_attach_in_pid_namespace);
    live_add_test("/targets/attach-to-own-child", test_attach_to_own_child);
    live_add_test("/targets/whole-machine", test_whole_machine);
    live_add_test("/targets/only-target", test_only_target);
    live_add_test("/targets/further-events", test_further_events);
    live_add_test("/targets/cgroup", test_cgroup);
    return g_test_run();
}
