/* The stacks and addresses of waits and of writes, on the real kernel. */
#include "tests/live/support.h"

#include "format/reader.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t used_argument = 0x1badcafe, unused_argument = 0x5ec2e75ec2e7;

static bool has_own_stack(const WeftWait *wait)
{
    return wait->stack != WEFT_STACK_NONE && !(wait->flags & WEFT_WAIT_ESTIMATED);
}

static void test_rare_waits(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("ratio")));
    const WeftTrace *trace = recording->trace;
    const WeftThread *worker = live_thread(trace, "worker-1");
    unsigned sleeps = 0;
    for (const WeftWait *wait = worker->waits; wait < worker->waits + worker->wait_count; wait++) {
        g_assert_false(live_stack_has(trace, wait->stack, ARGS("perf_trace_*")));
        sleeps += has_own_stack(wait) && wait->waker_kind == WEFT_WAKER_TIMER &&
                  live_stack_has(trace, wait->stack, ARGS("work", "*usleep", "*schedule"));
    }
    /* The kernel itself drops a switch now and then. */
    g_assert_cmpuint(sleeps, >=, 8);

    /* Loading the program from a busy disk can be the longer wait. */
    const WeftThread *first = live_thread(trace, "ratio");
    const WeftWait *join = first->waits;
    while (join < first->waits + first->wait_count - 1 &&
           first->track.reason[join->interval] != WEFT_REASON_JOIN)
        join++;
    g_assert_true(
        live_stack_has(trace, join->stack, ARGS("main", "*pthread_*join*", "futex_wait*")));
    g_assert_cmpuint(join->waker_kind, ==, WEFT_WAKER_THREAD);
}

/* A scheduler may let one of the two preempt the other at every turn, so that only it ever blocks.
 */
static const WeftThread *player_that_waits(const WeftTrace *trace)
{
    const WeftThread *ping = live_thread(trace, "ping"), *pong = live_thread(trace, "pong");
    return ping->wait_count >= pong->wait_count ? ping : pong;
}

static LiveRecording *record_storm(const char *program, const char *kind)
{
    /* On one CPU every turn is a switch. */
    g_autofree char *cpu = g_strdup_printf("%d", sched_getcpu());
    LiveRecording *recording = live_record(ARGS("--cpus", cpu, "--", program, kind, "600"));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(trace->counters.lost_events, ==, 0);

    const WeftThread *player = player_that_waits(trace);
    unsigned with_stack = 0;
    for (uint32_t i = 0; i < player->wait_count; i++)
        with_stack += has_own_stack(&player->waits[i]) &&
                      live_stack_has(trace, player->waits[i].stack, ARGS("play", "await_turn"));
    g_assert_cmpuint(with_stack, >, 20);
    g_assert_cmpuint(with_stack, <, 3000);

    const WeftWait *wait = live_longest_wait(live_thread(trace, "quiet"));
    g_assert_true(has_own_stack(wait));
    g_assert_true(
        live_stack_has(trace, wait->stack, ARGS("keep_quiet", "wait_once", "*sem_wait*")));
    g_assert_true(live_stack_has(trace, wait->waker_stack, ARGS("main", "call_quiet_thread")));
    g_assert_cmpstr(trace->locks[wait->lock].name, ==, "quiet_call");
    return recording;
}

/* With frame pointers, what /proc tells of a sleeping thread would not be enough to unwind it. */
static void test_pipe_storm(void)
{
    live_recording_destroy(record_storm(WORKLOAD("storm-framed"), "pipes"));
}

static void test_futex_storm(void)
{
    g_autoptr(LiveRecording) recording = record_storm(WORKLOAD("storm"), "semaphores");
    const WeftThread *player = player_that_waits(recording->trace);
    unsigned named = 0;
    for (uint32_t i = 0; i < player->wait_count; i++) {
        const uint32_t lock = player->waits[i].lock;
        const char *name = lock != WEFT_NONE ? recording->trace->locks[lock].name : NULL;
        named += name && g_str_has_prefix(name, "turns");
    }
    g_assert_cmpuint(named, >, 100);
    g_assert_cmpfloat(named, >, 0.98 * player->wait_count);
}

static unsigned count_atomic_writes(const WeftTrace *trace, const char *name, uint64_t offset)
{
    const WeftThread *thread = live_thread(trace, name);
    unsigned count = 0;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        const WeftSample *sample = &thread->samples[i];
        const WeftAddressRecord *address =
            weft_trace_find_address(trace, thread->process, sample->access_address);
        count += (sample->access & WEFT_ACCESS_ATOMIC) && sample->access_size == sizeof(long) &&
                 address && g_str_equal(address->symbol, "counters") && address->offset == offset;
    }
    return count;
}

static void test_addresses(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("counters")));
    const WeftTrace *trace = recording->trace;
    g_assert_cmpuint(count_atomic_writes(trace, "counter-0", 0), >, 30);
    g_assert_cmpuint(count_atomic_writes(trace, "counter-1", sizeof(long)), >, 30);

    char *rest = recording->run->out;
    const uint32_t process = live_thread(trace, "counters")->process;
    const WeftAddressRecord *in_heap =
        weft_trace_find_address(trace, process, g_ascii_strtoull(rest, &rest, 16));
    const WeftAddressRecord *shared =
        weft_trace_find_address(trace, process, g_ascii_strtoull(rest, &rest, 16));
    g_assert_true(in_heap && shared);
    g_assert_cmpuint(in_heap->region, ==, WEFT_REGION_HEAP);
    g_assert_cmpuint(shared->region, ==, WEFT_REGION_SHARED);
    g_assert_cmpuint(shared->shared_inode, !=, 0);
}

static bool file_holds(const char *path, uint64_t word)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(WeftReader) reader = weft_reader_create(g_mapped_file_get_contents(file),
                                                      g_mapped_file_get_length(file), path, NULL);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (guint i = 0; i < reader->chunks->len; i++) {
        g_assert_true(weft_chunk_unpack(&g_array_index(reader->chunks, WeftChunk, i), bytes));
        if (memmem(bytes->data, bytes->len, &word, sizeof word))
            return true;
    }
    return false;
}

static int wake_nobody(void)
{
    uint32_t word = 0;
    return (int)syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, used_argument, unused_argument,
                        unused_argument, unused_argument);
}

static void test_unused_futex_arguments(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", self, "wake-nobody"));
    g_assert_true(file_holds(recording->path, used_argument));
    g_assert_false(file_holds(recording->path, unused_argument));
}

int main(int argc, char **argv)
{
    if (g_strcmp0(argv[1], "wake-nobody") == 0)
        return wake_nobody();
    g_test_init(&argc, &argv, NULL);
    live_add_test("/wait-stacks/rare-waits", test_rare_waits);
    live_add_test("/wait-stacks/pipe-storm", test_pipe_storm);
    live_add_test("/wait-stacks/futex-storm", test_futex_storm);
    live_add_test("/wait-stacks/addresses", test_addresses);
    live_add_test("/wait-stacks/unused-futex-arguments", test_unused_futex_arguments);
    return g_test_run();
}
