/* Every form of one story gives the same trace. */
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

#include "analysis/import/dat/parts.h"

#define US(count) (INT64_C(1000) * (count))
#define AT(count) US(1000000 + (count))
#define KIND(kind) (UINT32_C(1) << (kind))

static const StoryKernel kernels[] = {
    {8, 4096, 8, 0x100, .has_dynamic_names = true},
    {4, 4096, 12, 0x400, .has_raw_calls = true},
    {8, 65536, 16, 0x800, .futex_field = "u32 __attribute__((btf_type_tag(\"user\"))) * uaddr"},
    {4, 16384, 8, 0x1000, .has_dynamic_names = true},
    {8, 4096, 8, 0x100, .has_shifted_states = true},
};

static const StoryDat dat_forms[] = {
    {.version = 6},
    {.version = 7},
    {7, .codec = WEFT_CODEC_ZSTD},
    {7, .codec = WEFT_CODEC_ZLIB},
    {6, .buffer_kinds = {0, STORY_ALL_KINDS}, .clock = "mono"},
    /* Futex calls apart from the rest, and then also the switches twice. */
    {7, WEFT_CODEC_ZSTD, .buffer_kinds = {0, ~KIND(STORY_FUTEX_ENTER), KIND(STORY_FUTEX_ENTER)}},
    {6, .buffer_kinds = {~KIND(STORY_FUTEX_ENTER), KIND(STORY_FUTEX_ENTER) | KIND(STORY_SWITCH)}},
};

static WeftTrace *load_and_free(GBytes *bytes)
{
    WeftTrace *trace = check_load(bytes);
    g_bytes_unref(bytes);
    return trace;
}

static void check_every_form(const Story *story, void (*check)(const WeftTrace *, const void *),
                             const void *data)
{
    for (const StoryKernel *kernel = kernels; kernel < kernels + G_N_ELEMENTS(kernels); kernel++) {
        g_autoptr(GPtrArray) forms = g_ptr_array_new();
        g_ptr_array_add(forms, story_as_weft(story, kernel, US(5000), false));
        for (size_t i = 0; i < G_N_ELEMENTS(dat_forms); i++)
            g_ptr_array_add(forms, story_as_dat(story, kernel, &dat_forms[i]));
        for (StoryText form = 0; form < STORY_TEXT_COUNT; form++)
            g_ptr_array_add(forms, story_as_text(story, kernel, form));
        for (guint i = 0; i < forms->len; i++) {
            g_test_message("kernel %td, form %u", kernel - kernels, i);
            g_autoptr(WeftTrace) trace = load_and_free(forms->pdata[i]);
            g_assert_false(check_has_warning(trace, "left out"));
            check(trace, data);
        }
    }
}

static void check_values(const WeftTrace *trace, G_GNUC_UNUSED const void *data)
{
    const WeftThread *thread = check_thread(trace, 100);
    g_assert_cmpstr(thread->name, ==, "x ==> y");
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_RUNNING), ==, US(20 + 5 + 7 + 9));
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_SLEEPING), ==, US(30));
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_WOKEN), ==, US(10 + 2));
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_PREEMPTED), ==, US(35));
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_UNINTERRUPTIBLE), ==, US(41));
    g_assert_true(thread->has_ended);

    g_assert_cmpuint(thread->wait_count, ==, 2);
    const WeftWait *wait = &thread->waits[0];
    g_assert_cmpint(trace->threads[wait->waker].tid, ==, 101);
    g_assert_cmphex(trace->locks[wait->lock].address, ==, 0xb6f01040);
    g_assert_cmpstr(weft_stack_function(&trace->stacks, wait->stack)->name, ==, "__schedule");
    g_assert_true(weft_stack_in_kernel(&trace->stacks, wait->waker_stack));
    g_assert_cmpint(thread->waits[1].waker_kind, ==, WEFT_WAKER_TIMER);
    g_assert_cmpstr(check_thread(trace, 102)->name, ==, "w:3 [120] S");
    g_assert_true(check_thread(trace, 102)->was_born);
}

/* Kernels differ in word size, page size, field offsets and the bits of every state. */
static void test_known_values(void)
{
    static const StoryEvent events[] = {
        {AT(0), 0, STORY_SWITCH, 0, 100, .state = 'R'},
        {AT(15), 0, STORY_FUTEX_ENTER, 100, .value = 0xb6f01040},
        {AT(20), 0, STORY_SWITCH, 100, 101, .state = 'S'},
        {AT(21), 0, STORY_STACK, .tid = 100},
        {AT(50), 0, STORY_WAKING, 101, .other_tid = 100},
        {AT(51), 0, STORY_STACK, .tid = 101},
        {AT(60), 0, STORY_SWITCH, 101, 100, .state = 'R'},
        {AT(61), 0, STORY_FUTEX_EXIT, .tid = 100},
        {AT(65), 0, STORY_SWITCH, 100, 101, .state = '+'},
        {AT(100), 1, STORY_SWITCH, 0, 100, .state = 'R'},
        {AT(107), 1, STORY_SWITCH, 100, 0, .state = 'D'},
        {AT(147), 0, STORY_TIMER, 101, .in_interrupt = true},
        {AT(148), 0, STORY_WAKING, 101, 100, .in_interrupt = true},
        {AT(150), 1, STORY_SWITCH, 0, 100, .state = 'R'},
        {AT(159), 1, STORY_SWITCH, 100, 0, .state = 'X'},
        {AT(170), 0, STORY_FORK, 101, .other_tid = 102},
        {AT(200), 0, STORY_OTHER, .tid = 101},
    };
    g_autoptr(Story) story = story_create_from(2, events, G_N_ELEMENTS(events));
    check_every_form(story, check_values, NULL);
}

static void check_losses(const WeftTrace *trace, G_GNUC_UNUSED const void *data)
{
    g_assert_cmpuint(trace->counters.lost_events, ==, 70 + 5);
    g_assert_true(check_has_warning(trace, "lost"));
    const WeftThread *thread = check_thread(trace, 100);
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_RUNNING), ==, US(30 + 10));
    g_assert_cmpint(check_time_in(thread, WEFT_STATE_UNKNOWN), ==, US(60));
    const WeftCpuTrack *late = &trace->cpus[1].track;
    g_assert_cmpuint(late->thread[weft_cpu_track_find(late, AT(19))], ==, WEFT_CPU_UNKNOWN);
}

/* CPU 1's buffer starts late, and CPU 0's overflows. */
static void test_overflow(void)
{
    static const StoryEvent events[] = {
        {AT(0), 0, STORY_SWITCH, 0, 100, .state = 'R'},
        {AT(20), 1, STORY_LOSS, .value = 5},
        {AT(20), 1, STORY_SWITCH, 101, 0, .state = 'S'},
        {AT(30), 0, STORY_OTHER, .tid = 100},
        {AT(90), 0, STORY_LOSS, .value = 70},
        {AT(90), 0, STORY_OTHER, .tid = 100},
        {AT(100), 0, STORY_SWITCH, 100, 0, .state = 'S'},
    };
    g_autoptr(Story) story = story_create_from(2, events, G_N_ELEMENTS(events));
    check_every_form(story, check_losses, NULL);
}

static void check_agreement(const WeftTrace *trace, const void *expected)
{
    check_same(trace, expected, 0, true);
}

static void test_random_story(void)
{
    g_autoptr(Story) story = story_create(1, 3, 900);
    g_autoptr(WeftTrace) expected = load_and_free(story_as_dat(story, &story_kernel, dat_forms));
    g_assert_cmpuint(expected->counters.switches, >, 100);
    g_assert_cmpuint(expected->counters.missing_switches, ==, 0);
    check_every_form(story, check_agreement, expected);
}

static void test_many_cpus(void)
{
    g_autoptr(Story) story = story_create(2, 256, 6000);
    g_autoptr(WeftTrace) merged = load_and_free(story_as_dat(story, &story_kernel, &dat_forms[2]));
    g_autoptr(WeftTrace) ordered =
        load_and_free(story_as_text(story, &story_kernel, STORY_TEXT_KERNEL));
    check_same(merged, ordered, 0, true);
}

static WeftTrace *load_with_option(StoryDat form)
{
    static const StoryEvent events[] = {
        {US(8), 0, STORY_OTHER, .tid = 99},
        {US(16), 0, STORY_OTHER, .tid = 99},
    };
    g_autoptr(Story) story = story_create_from(1, events, G_N_ELEMENTS(events));
    return load_and_free(story_as_dat(story, &story_kernel, &form));
}

#define OPTION(id, data) .option_id = (id), .option = (data), .option_size = sizeof(data)

static void test_options(void)
{
    static const uint32_t three_quarters[] = {3, 2, 0, 0};
    for (int version = 6; version <= 7; version++) {
        g_autoptr(WeftTrace) ticks = load_with_option((StoryDat){version, .clock = "x86-tsc"});
        g_assert_true(check_has_warning(ticks, "x86-tsc clock counts ticks"));
        g_assert_cmpstr(check_thread(ticks, 99)->name, ==, "saved name");

        g_autoptr(WeftTrace) scaled = load_with_option(
            (StoryDat){version, .clock = "x86-tsc", OPTION(WEFT_DAT_TSC_TO_NS, three_quarters)});
        g_assert_false(check_has_warning(scaled, "ticks"));
        g_assert_cmpint(scaled->range.to, ==, US(12));

        g_autoptr(WeftTrace) moved =
            load_with_option((StoryDat){version, OPTION(WEFT_DAT_OFFSET, "-1000")});
        g_assert_cmpint(moved->range.from, ==, US(7));
        g_autoptr(WeftTrace) dated =
            load_with_option((StoryDat){version, OPTION(WEFT_DAT_DATE, "0x10")});
        g_assert_cmpint(dated->range.from, ==, US(24));

        g_autoptr(WeftTrace) grouped =
            load_with_option((StoryDat){version, OPTION(WEFT_DAT_CPU_COUNT, "7 7\n99 7\n")});
        g_assert_cmpint(grouped->processes[check_thread(grouped, 99)->process].pid, ==, 7);
        g_autoptr(WeftTrace) named =
            load_with_option((StoryDat){version, OPTION(WEFT_DAT_UNAME, "Linux box 6.1.0 riscv")});
        g_assert_cmpstr(weft_trace_info(named, "kernel"), ==, "6.1.0");
    }
}

static void test_unreadable_futex_calls(void)
{
    g_autoptr(Story) story = story_create(5, 2, 300);
    StoryKernel kernel = story_kernel;
    g_autoptr(WeftTrace) expected = load_and_free(story_as_dat(story, &kernel, dat_forms));
    kernel.futex_field = "u32 * renamed";
    g_autoptr(WeftTrace) trace = load_and_free(story_as_dat(story, &kernel, dat_forms));
    g_assert_true(check_has_warning(trace, "left out"));
    g_assert_cmpuint(trace->counters.lost_events, ==, expected->counters.lost_events);
    for (uint32_t i = 0; i < expected->thread_count; i++)
        for (WeftState state = 0; state < WEFT_STATE_COUNT; state++)
            g_assert_cmpint(check_time_in(&trace->threads[i], state), ==,
                            check_time_in(&expected->threads[i], state));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forms/known-values", test_known_values);
    g_test_add_func("/forms/overflow", test_overflow);
    g_test_add_func("/forms/random-story", test_random_story);
    g_test_add_func("/forms/many-cpus", test_many_cpus);
    g_test_add_func("/forms/options", test_options);
    g_test_add_func("/forms/unreadable-futex-calls", test_unreadable_futex_calls);
    return g_test_run();
}
