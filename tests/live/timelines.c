/* The threads of a recording and their states, on the real kernel. */
#include "tests/live/support.h"

#include "analysis/query/system/totals.h"

#include <arpa/inet.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

static unsigned count_runs(const WeftThread *thread)
{
    unsigned runs = 0;
    for (uint32_t i = 0; i < thread->track.count; i++)
        runs += thread->track.state[i] == WEFT_STATE_RUNNING;
    return runs;
}

/* A thread's CPU clock stands still while a hypervisor has its CPU, and on some kernels during
 * interrupts. The readings count in steps of 10 ms. */
static int64_t time_taken_from_cpus(const WeftTrace *trace)
{
    g_assert_cmpuint(trace->cpu_usage->len, >=, 2);
    int64_t taken = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        int64_t least = INT64_MAX, most = 0;
        for (guint i = 0; i < trace->cpu_usage->len; i++) {
            const WeftCpuUsageRecord *reading =
                &g_array_index(trace->cpu_usage, WeftCpuUsageRecord, i);
            if (reading->cpu == cpu) {
                least = MIN(least, reading->stolen_time + reading->interrupt_time);
                most = MAX(most, reading->stolen_time + reading->interrupt_time);
            }
        }
        taken += MAX(most - least, 0);
    }
    return taken;
}

static void test_cpu_clock_agrees(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("ratio")));
    const int64_t taken = time_taken_from_cpus(recording->trace) + 10 * LIVE_MILLISECOND;
    g_auto(GStrv) words = g_strsplit_set(g_strchomp(recording->run->out), " \n", 0);
    g_assert_cmpuint(g_strv_length(words), ==, 8);
    for (char **word = words; *word; word += 2) {
        const WeftThread *thread = live_thread(recording->trace, word[0]);
        const int64_t own = g_ascii_strtoll(word[1], NULL, 10);
        const WeftShares shares = live_shares(thread);
        const int64_t margin = own / 20 + 5000 * (int64_t)count_runs(thread);
        const int64_t running = shares.state[WEFT_STATE_RUNNING];
        g_assert_cmpint(running, >=, own - margin - shares.state[WEFT_STATE_UNKNOWN]);
        g_assert_cmpint(running, <=, own + margin + taken);
    }
    const WeftEndRecord *end = &recording->trace->end;
    g_assert_cmpint(end->user_time + end->system_time, >=, 500 * LIVE_MILLISECOND);
    g_assert_cmpint(end->user_time + end->system_time, <, 600 * LIVE_MILLISECOND);
}

static void test_orphan_and_pipeline(void)
{
    g_autofree char *program = g_shell_quote(WORKLOAD("lives"));
    g_autofree char *pipeline = g_strdup_printf("%s work | cat", program);
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", WORKLOAD("lives"), "orphan", pipeline));
    const WeftTrace *trace = recording->trace;
    /* It would have ended early at any signal. */
    g_assert_cmpstr(recording->run->out, ==, "orphan done\n");
    g_assert_true(live_has_exited(trace, "orphan"));
    g_assert_true(live_thread(trace, "cat")->has_ended);
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "first_work")), >, 50);
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "second_work")), >, 50);
}

static void test_odd_names(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS(
        "--", WORKLOAD("lives"), "names", "a b", "x ==> y", "<b>", "=SUM(A1)", ") R (", "bad\xff"));
    const char *const *names = ARGS("a b", "x ==> y", "<b>", "=SUM(A1)", ") R (", "bad\uFFFD");
    for (; *names; names++) {
        const WeftShares shares = live_shares(live_thread(recording->trace, *names));
        g_assert_cmpint(shares.state[WEFT_STATE_RUNNING] + shares.state[WEFT_STATE_UNKNOWN], >,
                        9 * LIVE_MILLISECOND);
    }
    g_assert_cmpuint(live_count_target_threads(recording->trace), ==, 7);
}

static void test_migration(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("lives"), "migrate"));
    const WeftThread *thread = live_thread(recording->trace, "lives");
    const WeftShares shares = live_shares(thread);
    g_assert_cmpint(weft_shares_total(&shares), ==, weft_range_length(weft_thread_life(thread)));
    g_assert_cmpint(shares.reason[WEFT_REASON_TIMER] + shares.state[WEFT_STATE_UNKNOWN], >,
                    38 * LIVE_MILLISECOND);
    unsigned moves = 0;
    for (uint32_t i = 0, cpu = WEFT_NONE; i < thread->track.count; i++) {
        if (thread->track.state[i] == WEFT_STATE_RUNNING) {
            moves += cpu != WEFT_NONE && cpu != thread->track.detail[i];
            cpu = thread->track.detail[i];
        }
    }
    g_assert_cmpuint(moves, >=, g_get_num_processors() > 1 ? 15 : 0);
}

static void test_reused_id(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("lives"), "reuse-id"));
    const WeftTrace *trace = recording->trace;
    const WeftThread *first = live_thread(trace, "first"), *second = live_thread(trace, "second");
    g_assert_cmpint(first->tid, ==, second->tid);
    g_assert_cmpint(weft_thread_life(first).to, <=, weft_thread_life(second).to);
    g_assert_cmpuint(live_count_target_threads(trace), ==, 3);
    g_assert_cmpuint(second->sample_count, >, 50);
    for (uint32_t i = 0; i < second->sample_count; i++)
        g_assert_false(live_stack_has(trace, second->samples[i].stack, ARGS("first_work")));
}

static void test_crowd(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("lives"), "crowd"));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(live_count_target_threads(trace), ==, 1 + 2000 + 1000);
    g_assert_cmpuint(trace->processes[live_thread(trace, "lives")->process].thread_count, ==, 1001);
    unsigned copies_of_libc = 0;
    for (uint32_t i = 0; i < trace->stacks.module_count; i++)
        copies_of_libc += g_str_has_prefix(trace->stacks.modules[i].name, "libc.") != 0;
    g_assert_cmpuint(copies_of_libc, ==, 1);
    g_assert_cmpuint(trace->counters.lost_events, ==, 0);
}

/* The recorder is stopped while a storm overflows its small buffers. */
static void test_overflow(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    g_autoptr(LiveProcess) recorder = live_start(
        ARGS(WEFT_PROGRAM, "record", "-o", recording->path, "--buffer-size=16", "--status-lines",
             "--", "sh", "-c", "read go; \"$0\" pipes 300; echo calm; read go", WORKLOAD("storm")));
    live_await(recorder, "weft-status:", 1);
    kill(recorder->pid, SIGSTOP);
    live_type(recorder, "\n");
    live_await(recorder, "calm", 1);
    kill(recorder->pid, SIGCONT);
    live_type(recorder, "\n");
    live_recording_load(recording, live_finish(recorder), 0);

    assert_contains(recording->run->err, "Buffers overflowed");
    g_assert_cmpuint(recording->trace->counters.lost_events, >, 0);
    g_assert_cmpint(live_shares(live_thread(recording->trace, "sh")).state[WEFT_STATE_UNKNOWN], >,
                    100 * LIVE_MILLISECOND);
}

static void test_affinity_and_topology(void)
{
    g_autofree char *cpu = g_strdup_printf("%d", sched_getcpu());
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--cpus", cpu, "--", WORKLOAD("lives"), "names", "pinned"));
    g_assert_cmpstr(live_thread(recording->trace, "pinned")->cpus, ==, cpu);
    g_assert_true(recording->trace->cpus[g_ascii_strtoull(cpu, NULL, 10)].has_topology);
}

/* The kernel delivers a packet on the loopback device in a softirq on the sender's CPU. */
static void test_system(void)
{
    const int receiver = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    g_assert_no_errno(bind(receiver, (struct sockaddr *)&address, size));
    g_assert_no_errno(getsockname(receiver, (struct sockaddr *)&address, &size));
    g_autofree char *script = g_strdup_printf(
        "for i in {1..500}; do echo; done >/dev/udp/127.0.0.1/%d", ntohs(address.sin_port));
    g_autoptr(LiveRecording) recording = live_record(ARGS("--system", "--", "bash", "-c", script));
    close(receiver);

    g_autoptr(WeftScope) scope = weft_scope_create(recording->trace);
    g_autoptr(GArray) groups = weft_scope_span_groups(scope);
    int64_t receiving = 0;
    for (guint i = 0; i < groups->len; i++) {
        const WeftSpanGroup *group = &g_array_index(groups, WeftSpanGroup, i);
        receiving += g_str_equal(group->name, "NET_RX") ? group->time : 0;
        /* Each has the name of its function. */
        g_assert_cmpstr(group->name, !=, "work item");
    }
    g_assert_cmpint(receiving, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/timelines/cpu-clock-agrees", test_cpu_clock_agrees);
    live_add_test("/timelines/orphan-and-pipeline", test_orphan_and_pipeline);
    live_add_test("/timelines/odd-names", test_odd_names);
    live_add_test("/timelines/migration", test_migration);
    live_add_test("/timelines/reused-id", test_reused_id);
    live_add_test("/timelines/system", test_system);
    live_add_test("/timelines/crowd", test_crowd);
    live_add_test("/timelines/overflow", test_overflow);
    live_add_test("/timelines/affinity-and-topology", test_affinity_and_topology);
    return g_test_run();
}
