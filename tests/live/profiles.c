/* Samples and their stacks, on the real kernel. */
#include "tests/live/support.h"

#include <signal.h>

#include <math.h>

static bool is_in_module(const WeftTrace *trace, uint32_t stack, const char *prefix)
{
    const uint32_t module = weft_stack_function(&trace->stacks, stack)->module;
    return g_str_has_prefix(trace->stacks.modules[module].name, prefix);
}

/* A sample is due in each period that the thread is on a CPU, by the wall clock. */
static void test_workers_in_ratio(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("ratio")));
    const WeftTrace *trace = recording->trace;
    const double total = live_count_samples(trace, ARGS("work"));
    g_assert_cmpfloat(total, >, 400);
    for (int share = 1; share <= 4; share++) {
        g_autofree char *name = g_strdup_printf("worker-%d", share);
        g_assert_cmpfloat_with_epsilon(live_thread(trace, name)->sample_count / total, share / 10.0,
                                       0.04);
    }
    g_assert_cmpuint(live_thread(trace, "ratio")->sample_count, <, 20);
}

static void check_whole_stacks_with_lines(const char *program)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", program));
    const WeftTrace *trace = recording->trace;
    const WeftThread *thread = live_thread(trace, "worker-4");
    g_autoptr(TestRun) search =
        test_run(ARGS("grep", "-n", "work_for", (WEFT_SOURCE_DIR "/tests/workloads/ratio.c")));
    const guint64 line = g_ascii_strtoull(search->out, NULL, 10);
    unsigned whole = 0, with_line = 0;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        uint32_t stack = thread->samples[i].stack;
        /* The last thread to exit takes the process apart, and then has no user stack. */
        whole +=
            (!trace->stacks.stacks[stack].is_cut && live_stack_has(trace, stack, ARGS("work"))) ||
            live_stack_has(trace, stack, ARGS("do_exit"));
        while (weft_stack_has_frame(stack) &&
               !g_str_equal(weft_stack_function(&trace->stacks, stack)->name, "do_piece"))
            stack = trace->stacks.stacks[stack].caller;
        const WeftFrame *frame = weft_stack_frame(&trace->stacks, stack);
        with_line += g_str_has_suffix(frame->file, "ratio.c") && frame->line == line;
    }
    g_assert_cmpuint(thread->sample_count, >, 150);
    g_assert_cmpfloat(whole, >=, 0.99 * thread->sample_count);
    g_assert_cmpfloat(with_line, >=, 0.9 * thread->sample_count);
    g_assert_cmpuint(live_count_samples(trace, ARGS("do_piece", "work_for", "compute")), >, 300);
}

static void test_default_compiler(void)
{
    check_whole_stacks_with_lines(WORKLOAD("ratio"));
}

static void test_clang(void)
{
    check_whole_stacks_with_lines(WORKLOAD("ratio-clang"));
}

static void test_static_binary(void)
{
    check_whole_stacks_with_lines(WORKLOAD("ratio-static"));
}

static void test_time_in_libc(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("stacks"), "libc"));
    const WeftTrace *trace = recording->trace;
    const WeftThread *thread = live_thread(trace, "stacks");
    unsigned in_libc = 0;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        const uint32_t stack = thread->samples[i].stack;
        in_libc += is_in_module(trace, stack, "libc.") &&
                   live_stack_has(trace, stack, ARGS("main", "sort_words"));
    }
    g_assert_cmpfloat(in_libc, >, 0.7 * thread->sample_count);
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "sort_words", "*qsort*")), >, 100);
    g_assert_cmpuint(live_count_samples(trace, ARGS("main", "sort_words", "*printf*")), >, 10);
}

static unsigned count_frames(const WeftTrace *trace, uint32_t stack, const char *function)
{
    unsigned count = 0;
    for (; weft_stack_has_frame(stack); stack = trace->stacks.stacks[stack].caller)
        count += g_str_equal(weft_stack_function(&trace->stacks, stack)->name, function);
    return count;
}

static void test_deep_stacks(void)
{
    g_autoptr(LiveRecording) recording = live_record(ARGS("--", WORKLOAD("stacks"), "deep"));
    const WeftTrace *trace = recording->trace;
    const WeftThread *thread = live_thread(trace, "stacks");
    unsigned cut_under_array = 0, whole_recursions = 0;
    for (uint32_t i = 0; i < thread->sample_count; i++) {
        const uint32_t stack = thread->samples[i].stack;
        const bool is_cut = trace->stacks.stacks[stack].is_cut;
        const bool has_main = live_stack_has(trace, stack, ARGS("main"));
        if (live_stack_has(trace, stack, ARGS("work_under_array", "compute"))) {
            g_assert_true(is_cut != has_main);
            cut_under_array += is_cut;
        }
        whole_recursions += has_main && count_frames(trace, stack, "recurse") == 500;
    }
    g_assert_cmpuint(cut_under_array, >, 70);
    g_assert_cmpuint(whole_recursions, >, 70);
    g_assert_cmpuint(trace->counters.cut_stacks, >=, cut_under_array);
}

static void test_brief_threads(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("--", WORKLOAD("stacks"), "brief-threads"));
    const double light = live_count_samples(recording->trace, ARGS("brief_light"));
    const double heavy = live_count_samples(recording->trace, ARGS("brief_heavy"));
    /* They work for at least 240 ms in all. The margin is five standard deviations. */
    g_assert_cmpfloat(light + heavy, >, 180);
    g_assert_cmpfloat_with_epsilon(heavy / (light + heavy), 0.75,
                                   5 * sqrt(0.75 * 0.25 / (light + heavy)));
}

static void test_frequency(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("-F", "4000", "--", WORKLOAD("lives"), "work"));
    g_assert_cmpint(recording->trace->sample_period, ==, 250000);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("second_work")), >, 200);
}

static void test_rate_falls(void)
{
    g_autoptr(LiveRecording) recording = live_recording_create();
    live_recording_load(recording,
                        test_run(ARGS(WEFT_PROGRAM, "record", "-o", recording->path, "--", "sh",
                                      "-c", "ulimit -t 3; while :; do :; done")),
                        128 + SIGKILL);
    const int64_t period = recording->trace->sample_period;
    g_assert_cmpint(period, >=, 2 * LIVE_MILLISECOND);

    /* The samples stand for the time that it ran, both before and after the rate fell. */
    const WeftThread *thread = live_thread(recording->trace, "sh");
    const int64_t times[] = {thread->samples[0].time,
                             thread->samples[thread->sample_count / 2].time,
                             thread->samples[thread->sample_count - 1].time};
    for (size_t half = 0; half < 2; half++) {
        WeftShares shares;
        weft_track_shares(&thread->track, (WeftRange){times[half], times[half + 1]}, &shares);
        const double sampled = (double)period * thread->sample_count / 2;
        const double running = (double)shares.state[WEFT_STATE_RUNNING];
        g_assert_cmpfloat(sampled, >, 0.75 * running);
        g_assert_cmpfloat(sampled, <, 1.25 * (running + (double)shares.state[WEFT_STATE_UNKNOWN]));
    }
}

static void test_own_setup_is_not_target(void)
{
    g_autoptr(LiveRecording) recording =
        live_record(ARGS("-F", "4000", "--", WORKLOAD("lives"), "work"));
    g_assert_cmpuint(live_count_target_threads(recording->trace), ==, 1);
    g_assert_cmpuint(live_thread(recording->trace, "lives")->sample_count, >, 0);
    g_assert_cmpuint(live_count_samples(recording->trace, ARGS("weft_*")), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    live_add_test("/profiles/workers-in-ratio", test_workers_in_ratio);
    live_add_test("/profiles/default-compiler", test_default_compiler);
    live_add_test("/profiles/clang", test_clang);
    live_add_test("/profiles/static-binary", test_static_binary);
    live_add_test("/profiles/time-in-libc", test_time_in_libc);
    live_add_test("/profiles/deep-stacks", test_deep_stacks);
    live_add_test("/profiles/brief-threads", test_brief_threads);
    live_add_test("/profiles/frequency", test_frequency);
    live_add_test("/profiles/rate-falls", test_rate_falls);
    live_add_test("/profiles/own-setup-is-not-target", test_own_setup_is_not_target);
    return g_test_run();
}
