/* Perfetto's traces, in the forms that its several writers give them. */
#include "analysis/query/view/event_fields.h"
#include "format/error.h"
#include "format/protobuf/wire.h"
#include "tests/support/pftrace.h"
#include "tests/support/run.h"
#include "tests/unit/import/check.h"
#include "tests/unit/import/perfetto_examples.h"
#include "tests/unit/import/story.h"

#define assert_time(trace, tid, state, time)                                                       \
    g_assert_cmpint(check_time_in(check_thread(trace, tid), WEFT_STATE_##state), ==, time)

static WeftTrace *load_text(const char *text)
{
    g_autoptr(GBytes) bytes = pftrace_from_text(text);
    return check_load(bytes);
}

/* Perfetto has no kernel stacks, no count of lost events, and no flags on other events. */
static WeftTrace *load_story(uint32_t seed, uint32_t cpu_count, size_t length)
{
    g_autoptr(Story) story = story_create(seed, cpu_count, length);
    for (guint i = 0; i < story->events->len; i++) {
        StoryEvent *event = &g_array_index(story->events, StoryEvent, i);
        if (event->kind == STORY_STACK || event->kind == STORY_LOSS)
            event->kind = STORY_OTHER;
    }
    g_autoptr(GBytes) dat = story_as_dat(story, &story_kernel, &(StoryDat){.version = 6});
    return check_load(dat);
}

static bool collect(const WeftEvent *event, void *text)
{
    const WeftSchedEvent *sched = &event->sched;
    g_string_append_printf(text, "%" G_GINT64_FORMAT " %u %s ", sched->time, sched->cpu,
                           event->name);
    weft_event_print_fields(event, NULL, text);
    g_string_append_c(text, '\n');
    return true;
}

static char *list_events(const WeftTrace *trace, uint64_t first)
{
    GString *text = g_string_new(NULL);
    trace->events->read(trace->events, first, collect, text);
    return g_string_free(text, FALSE);
}

/* A compact switch does not name the task that leaves, so each CPU's first run is not known. */
static void check_same_after_start(const WeftTrace *trace, const WeftTrace *expected)
{
    WeftRange range = expected->range;
    for (uint32_t cpu = 0; cpu < expected->cpu_count; cpu++)
        range.from = MAX(range.from, weft_cpu_track_time(&expected->cpus[cpu].track, 2));
    range.from += weft_range_length(range) / 4;
    g_assert_cmpuint(trace->counters.switches, ==, expected->counters.switches);
    g_assert_cmpuint(trace->counters.wakeups, ==, expected->counters.wakeups);
    g_assert_cmpuint(trace->counters.missing_switches, ==, 0);
    for (uint32_t i = 0; i < expected->thread_count; i++) {
        const WeftThread *thread = &expected->threads[i];
        const uint32_t twin =
            weft_trace_find_thread(trace, thread->tid, weft_thread_life(thread).from);
        WeftShares want, got;
        weft_track_shares(&thread->track, range, &want);
        weft_track_shares(&trace->threads[twin].track, range, &got);
        assert_same_bytes(&got, sizeof got, &want, sizeof want);
    }
}

static void test_forms(void)
{
    g_autoptr(WeftTrace) expected = load_story(1, 3, 3000);
    for (PftraceForm form = 0; form < PFTRACE_FORM_COUNT; form++) {
        g_autoptr(GBytes) bytes = pftrace_from_events(expected, form, 100);
        g_autoptr(GBytes) packed = pftrace_compress(bytes, form % 2, 5000);
        g_autoptr(WeftTrace) trace = check_load(bytes);
        g_autoptr(WeftTrace) unpacked = check_load(packed);
        g_assert_cmpstr(trace->format, ==, "perfetto");
        g_assert_cmpuint(trace->events->count, ==, expected->events->count);
        check_same(unpacked, trace, 0, true);
        if (form == PFTRACE_PLAIN || form == PFTRACE_UNORDERED)
            check_same(trace, expected, 0, true);
        else
            check_same_after_start(trace, expected);
    }
}

/* One CPU's bundles overlap from start to end, so windows must end in the middle of pieces. */
static void test_windows(void)
{
    g_autoptr(WeftTrace) expected = load_story(2, 1, 40000);
    g_autoptr(GBytes) small = pftrace_from_events(expected, PFTRACE_COMPACT, 100);
    g_autoptr(GBytes) split = pftrace_from_events(expected, PFTRACE_SPLIT, 0);
    g_autoptr(WeftTrace) from_small = check_load(small);
    g_autoptr(WeftTrace) trace = check_load(split);
    check_same_after_start(trace, expected);
    check_same(trace, from_small, 0, true);
    g_autofree char *events = list_events(trace, trace->events->count - 500);
    g_autofree char *same_events = list_events(from_small, trace->events->count - 500);
    g_assert_cmpstr(events, ==, same_events);
}

static char *describe_stack(const WeftTrace *trace, uint32_t stack)
{
    GString *text = g_string_new(NULL);
    for (; weft_stack_has_frame(stack); stack = trace->stacks.stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(&trace->stacks, stack);
        g_string_append_printf(text, "%s@%s ", function->name,
                               trace->stacks.modules[function->module].name);
    }
    return g_string_free(g_string_append(text, stack == WEFT_STACK_CUT ? "cut" : "root"), FALSE);
}

static void assert_stack(const WeftTrace *trace, uint32_t stack, const char *expected)
{
    g_autofree char *text = describe_stack(trace, stack);
    g_assert_cmpstr(text, ==, expected);
}

/* All zones, counters and series, a line each. */
static char *list_tracks(const WeftTrace *trace)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < trace->zones.zones->len; i++) {
        const WeftZone *zone = &g_array_index(trace->zones.zones, WeftZone, i);
        g_string_append_printf(text, "zone %s %u %s %d-%d\n", trace->threads[zone->thread].name,
                               zone->depth, weft_zones_name(&trace->zones, zone->name),
                               (int)zone->range.from, (int)zone->range.to);
    }
    for (guint i = 0; i < trace->zones.counters->len; i++) {
        const WeftCounter *counter = &g_array_index(trace->zones.counters, WeftCounter, i);
        g_string_append_printf(text, "counter %s %d\n",
                               weft_zones_name(&trace->zones, counter->name), (int)counter->most);
    }
    for (uint32_t i = 0; i < trace->series.count; i++) {
        const WeftSeries *series = &trace->series.all[i];
        g_string_append_printf(text, "%s [%s] ", weft_series_type(series->kind)->name,
                               series->device);
        if (series->spans)
            g_string_append_printf(text, "%s %d-%d\n", series->spans->name,
                                   (int)series->spans->range.from, (int)series->spans->range.to);
        else
            g_string_append_printf(text, "%d\n", (int)series->most);
    }
    return g_string_free(text, FALSE);
}

static void test_android(void)
{
    g_autoptr(WeftTrace) trace = load_text(perfetto_android_example);
    g_assert_cmpstr(weft_trace_info(trace, "architecture"), ==, "aarch64");
    g_assert_cmpuint(trace->cpu_count, ==, 2);
    assert_time(trace, 100, RUNNING, 2000);
    assert_time(trace, 100, UNINTERRUPTIBLE, 3000);
    assert_time(trace, 201, PREEMPTED, 2000);

    const WeftThread *app = check_thread(trace, 100);
    g_assert_cmpstr(trace->processes[app->process].name, ==, "com.example.gallery");
    g_assert_cmpstr(trace->processes[check_thread(trace, 201)->process].name, ==, "logd");
    g_assert_cmpstr(check_thread(trace, 102)->name, ==, "RenderThread");
    g_assert_cmpuint(check_thread(trace, 102)->process, ==, app->process);
    g_assert_cmpint(weft_level_number(weft_priorities_at(&app->priorities, 1500).level), ==, -10);

    const WeftWait *read = weft_thread_wait(app, weft_track_find(&app->track, 3000));
    g_assert_cmpuint(app->track.reason[read->interval], ==, WEFT_REASON_DISK);
    g_assert_cmpstr(trace->devices->pdata[read->waker], ==, "ufshcd");
    assert_stack(trace, read->stack, "io_schedule@[kernel] __wait_on_bit@[kernel] cut");
    const WeftWait *futex = weft_thread_wait(app, weft_track_find(&app->track, 7500));
    g_assert_cmphex(trace->locks[futex->lock].address, ==, 0x7000000);

    g_autofree char *tracks = list_tracks(trace);
    assert_contains(tracks, "bytes, as many of those in Android are 1200-1900\n");
    assert_contains(tracks, "zone example.gallery 1 inner 1400-1500\n");
    assert_contains(tracks, "counter queued 42\n");
    assert_contains(tracks, "[] ufshcd 4900-5100\n");
    assert_contains(tracks, "[] vmstat_update 2100-2200\n");
    assert_contains(tracks, "frequency [] 1800000\n");
    g_autofree char *events = list_events(trace, 0);
    assert_contains(events, "6400 0 my_event count=-3 what=text\n");
    assert_contains(events, "6500 0 dense_event size=5\n");
    assert_contains(events, "6600 0 perfetto_event_313 field_1=2 field_2=x\n");
}

static void test_samples(void)
{
    g_autoptr(WeftTrace) trace = load_text(perfetto_samples_example);
    const WeftThread *thread = check_thread(trace, 11);
    g_assert_cmpint(trace->processes[thread->process].pid, ==, 10);
    g_assert_cmpint(trace->sample_period, ==, 1000000);
    g_assert_cmpuint(thread->sample_count, ==, 3);
    g_assert_cmpint(thread->samples[0].time, ==, 5002000);
    assert_stack(trace, thread->samples[0].stack,
                 "do_page_fault@[kernel] blend@libapp.so fill@libapp.so app::draw@libapp.so root");
    g_assert_true(trace->stacks.stacks[thread->samples[1].stack].is_cut);
    g_assert_cmpstr(weft_stack_function(&trace->stacks, thread->samples[2].stack)->name, ==,
                    "other");
    /* One follows dropped packets, and one is of page faults. */
    g_assert_cmpuint(trace->counters.other_samples, ==, 2);
    g_assert_cmpuint(trace->counters.lost_samples, ==, 7 + 1);
}

static void test_tracks(void)
{
    g_autoptr(WeftTrace) trace = load_text(perfetto_tracks_example);
    g_autofree char *tracks = list_tracks(trace);
    assert_contains(tracks, "zone worker 0 request 1010000-1030000\n");
    assert_contains(tracks, "zone worker 1 parse 1015000-1020000\n");
    assert_contains(tracks, "zone early 0 whole 1012000-1016000\n");
    assert_contains(tracks, "counter depth 3\n");
    assert_contains(tracks, "slices [server (40) / Uploads] upload 1021000-1040000\n");
    assert_contains(tracks, "counter [load] 9\n");
    g_assert_null(strstr(tracks, "orphan"));
    g_assert_true(check_has_warning(trace, "1 track events were left out"));
}

static void test_wprof(void)
{
    g_autoptr(WeftTrace) trace = load_text(perfetto_wprof_example);
    g_assert_cmpuint(trace->thread_count, ==, 2);
    g_assert_cmpuint(trace->zones.zones->len, ==, 0);
    assert_time(trace, 70, RUNNING, 3000);
    assert_time(trace, 70, SLEEPING, 2000);
    assert_time(trace, 70, WOKEN, 1000);
    const WeftThread *reader = check_thread(trace, 70);
    g_assert_cmpuint(reader->track.reason[reader->waits->interval], ==, WEFT_REASON_PIPE);
    g_assert_cmpstr(trace->threads[reader->waits->waker].name, ==, "writer");
    g_assert_cmpuint(check_thread(trace, 71)->sample_count, ==, 1);
}

/* systing gives the scheduler's own states, samples at switches, and any id to other events. */
static void test_systing(void)
{
    g_autoptr(WeftTrace) trace = load_text(
        "10:1 1{1:0 4{5:'a' 1[1000 1000 1000 1000 1000] 2[0 8193 1026 128 1] 3[5 6 7 0 5] "
        "4[120 120 120 120 120] 6[0 0 0 0 0]}}\n"
        "10:1 1{1:0 2{1:1400 2:0 24{1:3}} 2{1:1500 2:0 25{1:3}} 2{1:6000 2:0 24{1:3}}}\n"
        "10:2 13:3 12{5{1:1 2:'serve (app [app.c:12]) <0x401000>'} "
        "5{1:2 2:'pipe_read <0xffffffff81000100>'} 5{1:3 2:'__schedule <0xffffffff81000200>'} "
        "5{1:4 2:'bpf_trace_run4 <0xffffffff81000300>'} 6{1:1 2:1} 6{1:2 2:2} 6{1:3 2:3} "
        "6{1:4 2:4} 7{1:1 2[1 2 3 4]}}\n"
        "10:2 8:2000 66{2:5 3:5 4:1}\n");
    assert_time(trace, 5, RUNNING, 2000);
    g_assert_cmpuint(trace->counters.missing_switches, ==, 0);
    g_assert_cmpuint(trace->counters.samples, ==, 0);
    g_assert_cmpuint(trace->counters.other_samples, ==, 1);
    assert_stack(trace, check_thread(trace, 5)->waits->stack,
                 "__schedule@[kernel] pipe_read@[kernel] serve@app root");
    const WeftThread *worker = check_thread(trace, 6);
    g_assert_cmpuint(worker->track.reason[worker->waits->interval], ==, WEFT_REASON_IDLE);
    g_assert_true(check_thread(trace, 7)->has_ended);
}

static void test_wakings_on_one_cpu(void)
{
    g_autoptr(GString) text = g_string_new("1{1:0 4{1[10] 2[0] 3[9] 7[1500] 8[5] 9[1]}}\n");
    for (int i = 1; i <= 100; i++)
        g_string_append_printf(text, "1{1:1 4{1[%d 100] 2[0 1] 3[5 0]}}\n", i * 1000);
    g_autoptr(WeftTrace) trace = load_text(text->str);
    assert_time(trace, 5, WOKEN, 500);
    g_assert_cmpuint(check_thread(trace, 5)->waits->waker_kind, ==, WEFT_WAKER_NONE);
    g_assert_true(check_has_warning(trace, "who woke"));
}

static void test_states(void)
{
    static const struct {
        const char *kernel;
        int state;
        WeftLeave leave;
    } cases[] = {
        {"3.18.91", 64, WEFT_LEAVE_DEAD},
        {"3.18.91", 1024, WEFT_LEAVE_PREEMPTED},
        {"4.9.1", 130, WEFT_LEAVE_UNINTERRUPTIBLE},
        {"4.9.1", 512, WEFT_LEAVE_IDLE},
        {"4.9.1", 1026, WEFT_LEAVE_IDLE},
        {"4.9.1", 4096, WEFT_LEAVE_PREEMPTED},
        {"6.1.0", 64, WEFT_LEAVE_IDLE},
        {"6.1.0", 128, WEFT_LEAVE_IDLE},
        {"6.1.0", 256, WEFT_LEAVE_PREEMPTED},
        {"6.1.0", 32, WEFT_LEAVE_DEAD},
    };
    static const char *const words[] = {"runnable", "sleeping", "uninterruptible",
                                        "idle",     "stopped",  "dead"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("45{1{3:'%s'}}\n1{1:0 2{1:5 2:7 4{2:7 4:%d 6:8}}}",
                                                cases[i].kernel, cases[i].state);
        g_autoptr(WeftTrace) trace = load_text(text);
        g_autofree char *events = list_events(trace, 0);
        assert_contains(events, words[cases[i].leave]);
    }
}

/* Thread 5 runs on CPU 0 from 1000 to 2000 and from 5000 to 6000, and CPU 1 idles until 9000. */
static int64_t unknown_time(const char *before, const char *first, const char *second,
                            const char *after)
{
    g_autofree char *text =
        g_strdup_printf("%s10:2 1{1:1 2{1:500 2:0 4{2:0 6:0}}}\n"
                        "10:2 1{1:0 %s 2{1:1000 2:0 4{2:0 6:5}} 2{1:2000 2:5 4{2:5 4:1 6:0}}}\n"
                        "10:2 %s 2{1:5000 2:0 4{2:0 6:5}} 2{1:6000 2:5 4{2:5 4:1 6:0}}}\n"
                        "10:2 1{1:1 2{1:9000 2:0 4{2:0 6:0}}}\n%s",
                        before, first, second, after);
    g_autoptr(WeftTrace) trace = load_text(text);
    const WeftCpuTrack *track = &trace->cpus[0].track;
    WeftCpuShares shares;
    weft_cpu_track_shares(track, trace->is_target, trace->range, &shares);
    assert_time(trace, 5, RUNNING, 2000);
    g_assert_cmpint(check_has_warning(trace, "Events were lost"), ==, shares.unknown > 0);
    return shares.unknown;
}

static void test_losses(void)
{
    g_assert_cmpint(unknown_time("10:2 42:1\n", "", "1{1:0", ""), ==, 0);
    g_assert_cmpint(unknown_time("", "", "1{1:0 3:1", ""), ==, 3000);
    g_assert_cmpint(unknown_time("", "", "42:1 1{1:0", ""), ==, 3000);
    g_assert_cmpint(unknown_time("", "10:900", "1{1:0", ""), ==, 500);
    g_assert_cmpint(unknown_time("", "10:0", "1{1:0", "35{1{3:4}}"), ==, 0);
    g_assert_cmpint(unknown_time("", "", "1{1:0", "35{1{3:4}}"), ==, 500);
    g_assert_cmpint(unknown_time("", "", "1{1:0", "35{1{18:4}}"), ==, 3000);
}

static void test_ftrace_clock(void)
{
    g_autoptr(WeftTrace) trace = load_text("1{1:0 5:2 6:9000 7:19000 2{1:1000 2:0 4{2:0 6:5}} "
                                           "2{1:3000 2:5 4{2:5 4:1 6:0}}}\n"
                                           "8:12000 66{1:0 2:5 3:5}\n"
                                           "98:7 1{1:3 2{1:1000 2:0 4{2:0 6:6}}}");
    g_assert_cmpint(trace->range.from, ==, 11000);
    g_assert_cmpuint(check_thread(trace, 5)->samples->interval, !=, WEFT_NONE);
    g_assert_cmpuint(trace->cpu_count, ==, 1);
    g_assert_true(check_has_warning(trace, "several machines"));
}

static void test_numbers(void)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (unsigned bits = 0; bits < 64; bits++) {
        const uint64_t number = UINT64_C(0xd1b54a32d192ed03) >> bits;
        weft_proto_put_varint(g_byte_array_set_size(bytes, 0), number);
        const guint size = bytes->len;
        weft_proto_put_varint(bytes, UINT64_MAX);
        for (guint length = 0; length <= bytes->len; length++) {
            WeftProto rest = weft_proto(bytes->data, length);
            uint64_t value = 0;
            g_assert_cmpint(weft_proto_varint(&rest, &value), ==, length >= size);
            g_assert_cmphex(value, ==, length >= size ? number : 0);
            g_assert_cmpuint(weft_proto_left(rest), ==, length >= size ? length - size : length);
        }
    }
}

static void test_cut(void)
{
    g_autoptr(WeftTrace) whole = load_story(3, 2, 300);
    g_autoptr(GBytes) bytes = pftrace_from_events(whole, PFTRACE_COMPACT, 20);
    const size_t size = g_bytes_get_size(bytes);
    uint64_t last_count = 0;
    for (size_t cut = size / 8; cut < size; cut += size / 9) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(bytes, 0, cut);
        g_autoptr(WeftTrace) trace = check_load(part);
        g_assert_true(check_has_warning(trace, "cut short"));
        g_assert_cmpuint(trace->events->count, >, last_count);
        last_count = trace->events->count;
    }
}

static void test_limits(void)
{
    g_autoptr(GBytes) many_cpus = pftrace_from_text("1{1:8192 2{1:5 2:7 4{2:7 6:8}}}");
    check_refusal(many_cpus, WEFT_ERROR_TOO_LARGE, "8,192 CPUs");

    g_autoptr(GBytes) plain = pftrace_from_text("1{1:0 2{1:5 2:7 4{2:7 6:8}}}");
    g_autoptr(GBytes) once = pftrace_compress(plain, false, 1);
    g_autoptr(GBytes) twice = pftrace_compress(once, false, 1);
    g_autoptr(WeftTrace) nested = check_load(twice);
    g_assert_cmpuint(nested->counters.switches, ==, 0);
    g_assert_true(check_has_warning(nested, "damaged in 1 of its packets"));

    const uint8_t head[] = {0x0a, 0x80, 0x80, 0x80, 0x21}; /* a packet of 66 MiB */
    const size_t size = sizeof head + ((size_t)66 << 20);
    g_autoptr(GBytes) zeros = g_bytes_new_take(memcpy(g_malloc0(size), head, sizeof head), size);
    g_autoptr(GBytes) bomb = pftrace_compress(zeros, true, 1);
    check_refusal(bomb, WEFT_ERROR_TOO_LARGE, "unpacks to more than 64 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/perfetto/forms", test_forms);
    g_test_add_func("/perfetto/windows", test_windows);
    g_test_add_func("/perfetto/android", test_android);
    g_test_add_func("/perfetto/samples", test_samples);
    g_test_add_func("/perfetto/tracks", test_tracks);
    g_test_add_func("/perfetto/wprof", test_wprof);
    g_test_add_func("/perfetto/systing", test_systing);
    g_test_add_func("/perfetto/wakings-on-one-cpu", test_wakings_on_one_cpu);
    g_test_add_func("/perfetto/states", test_states);
    g_test_add_func("/perfetto/losses", test_losses);
    g_test_add_func("/perfetto/ftrace-clock", test_ftrace_clock);
    g_test_add_func("/perfetto/numbers", test_numbers);
    g_test_add_func("/perfetto/cut", test_cut);
    g_test_add_func("/perfetto/limits", test_limits);
    return g_test_run();
}
