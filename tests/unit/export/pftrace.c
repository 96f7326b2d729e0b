/* The export in Perfetto's own format, as Weft reads it back and as its bytes stand. */
#include "tests/support/pftrace.h"
#include "analysis/import/load.h"
#include "format/protobuf/wire.h"
#include "tests/unit/export/fixtures.h"

static GBytes *export_whole(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    return fixture_export("pftrace", (WeftExport){.scope = scope});
}

static void assert_same_stack(const WeftStacks *stacks, uint32_t stack, const WeftStacks *others,
                              uint32_t other)
{
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        g_assert_cmpstr(weft_stack_function(stacks, stack)->name, ==,
                        weft_stack_function(others, other)->name);
        g_assert_cmpint(weft_stack_in_kernel(stacks, stack), ==,
                        weft_stack_in_kernel(others, other));
        other = others->stacks[other].caller;
    }
    g_assert_cmpuint(stack, ==, other);
}

/* The waker of the wait over exactly `span`, which may be empty. */
static const WeftThread *find_waker(const WeftTrace *trace, const WeftThread *thread,
                                    WeftRange span)
{
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        const WeftRange own = weft_track_interval(&thread->track, wait->interval);
        if (own.from == span.from && own.to == span.to && wait->waker_kind == WEFT_WAKER_THREAD)
            return &trace->threads[wait->waker];
    }
    g_error("thread %d has no such wait", thread->tid);
}

static void assert_same_thread(const WeftTrace *trace, const WeftThread *thread,
                               const WeftTrace *copy, WeftRange range)
{
    WeftShares want, got;
    weft_track_shares(&thread->track, range, &want);
    if (want.state[WEFT_STATE_RUNNING] == 0)
        return;
    const WeftThread *twin =
        &copy->threads[weft_trace_find_thread(copy, thread->tid, weft_thread_life(thread).to)];
    weft_track_shares(&twin->track, range, &got);
    g_assert_cmpint(got.state[WEFT_STATE_RUNNING], ==, want.state[WEFT_STATE_RUNNING]);
    g_assert_cmpint(copy->processes[twin->process].pid, ==, trace->processes[thread->process].pid);

    const WeftSlice samples = weft_thread_samples(thread, range);
    g_assert_cmpuint(twin->sample_count, ==, samples.end - samples.first);
    for (uint32_t i = 0; i < twin->sample_count; i++)
        assert_same_stack(&trace->stacks, thread->samples[samples.first + i].stack, &copy->stacks,
                          twin->samples[i].stack);

    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        const WeftRange span = weft_track_interval(&thread->track, wait->interval);
        if (wait->waker_kind != WEFT_WAKER_THREAD || span.from <= range.from ||
            span.to >= range.to || !trace->is_target[wait->waker] ||
            thread->track.state[wait->interval - 1] != WEFT_STATE_RUNNING)
            continue;
        g_assert_cmpint(find_waker(copy, twin, span)->tid, ==, trace->threads[wait->waker].tid);
    }
}

static void check_round_trip(const WeftTrace *trace, WeftRange range)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = range;
    g_autoptr(GBytes) bytes = fixture_export("pftrace", (WeftExport){.scope = scope});
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_assert_cmpint(copy->range.from, ==, range.from);
    g_assert_cmpuint(copy->counters.missing_switches, ==, 0);
    for (uint32_t i = 0; i < scope->thread_count; i++)
        assert_same_thread(trace, &trace->threads[scope->threads[i]], copy, range);
}

static void test_round_trip(void)
{
    g_autoptr(WeftTrace) convoy = fixture_convoy();
    check_round_trip(convoy, convoy->range);
    const int64_t fifth = weft_range_length(convoy->range) / 5;
    check_round_trip(convoy, (WeftRange){convoy->range.from + fifth, convoy->range.to - fifth});

    g_autoptr(WeftTrace) real =
        weft_trace_load(WEFT_SOURCE_DIR "/traces/pipeline.weft", NULL, NULL);
    check_round_trip(real, real->range);
}

/* The waker has left its CPU to a third thread by the time that the woken one leaves its own. */
static void test_wait_of_no_time(void)
{
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 10, 10, "woken");
    scenario_thread(scenario, 11, 10, "waker");
    scenario_thread(scenario, 12, 10, "bystander");
    scenario_run(scenario, 1, 10);
    scenario_run(scenario, 0, 11);
    scenario_at(scenario, 100);
    scenario_wake(scenario, 11, 10, NULL);
    scenario_at(scenario, 101);
    scenario_run(scenario, 0, 12);
    scenario_at(scenario, 102);
    scenario_sleep(scenario, 10, NULL);
    scenario_at(scenario, 150);
    scenario_run(scenario, 1, 10);
    scenario_at(scenario, 200);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GBytes) bytes = export_whole(trace);
    g_autoptr(WeftTrace) copy = fixture_load(bytes);

    const WeftThread *woken = scenario_find(copy, 10);
    g_assert_cmpint(find_waker(copy, woken, (WeftRange){AT(102), AT(102)})->tid, ==, 11);
    WeftShares shares;
    weft_track_shares(&woken->track, copy->range, &shares);
    g_assert_cmpint(shares.state[WEFT_STATE_WOKEN], ==, US(48));
    g_assert_cmpuint(copy->counters.wakeups, ==, 1);
    g_assert_cmpuint(copy->counters.missing_switches, ==, 0);
}

static void test_weights(void)
{
    static const uint32_t weights[] = {1, 250000, 1000000, 4000000000, 7, 999999};
    Scenario *scenario = scenario_create(2);
    scenario_thread(scenario, 10, 10, "even");
    scenario_thread(scenario, 11, 10, "odd");
    for (uint32_t i = 0; i < G_N_ELEMENTS(weights); i++) {
        const int32_t tid = 10 + (int32_t)(i % 2);
        const uint32_t cpu = i / 3;
        scenario_run(scenario, cpu, tid);
        scenario_add(scenario, &(WeftRecord){WEFT_RECORD_SAMPLE,
                                             .sample = {AT(scenario_now(scenario)), cpu, tid, 10,
                                                        scenario_stack(scenario, "main"),
                                                        .weight = weights[i]}});
        scenario_advance(scenario, 10);
        scenario_run(scenario, cpu, 0);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(GBytes) bytes = export_whole(trace);
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_assert_cmpint(copy->sample_period, ==, trace->sample_period);
    for (uint32_t i = 0; i < G_N_ELEMENTS(weights); i++)
        g_assert_cmpuint(scenario_find(copy, 10 + (int32_t)(i % 2))->samples[i / 2].weight, ==,
                         weights[i]);
}

/* The interned strings of one table, a line each. */
static char *list_strings(GBytes *bytes, uint32_t table)
{
    GString *text = g_string_new(NULL);
    WeftProto rest = weft_proto(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    for (WeftProtoField packet, entry; weft_proto_next(&rest, &packet);) {
        WEFT_PROTO_FIELDS(fields, packet.bytes, 12);
        while (weft_proto_next(&fields[12].bytes, &entry)) {
            WEFT_PROTO_FIELDS(parts, entry.bytes, 2);
            g_autofree char *string = weft_proto_string(parts[2].bytes);
            if (entry.number == table)
                g_string_append_printf(text, "%s\n", string);
        }
    }
    g_assert_cmpuint(weft_proto_left(rest), ==, 0);
    return g_string_free(text, FALSE);
}

static void test_results(void)
{
    g_autoptr(WeftTrace) trace = fixture_convoy();
    g_autoptr(GBytes) bytes = export_whole(trace);
    g_autofree char *names = list_strings(bytes, 2);
    g_autofree char *keys = list_strings(bytes, 3);
    g_autofree char *values = list_strings(bytes, 29);
    assert_contains(names, "mutex cache_mutex\n");
    assert_contains(keys, "holder_tid\n");
    assert_contains(keys, "advice\n");
    assert_contains(values, "lock-contention\n");

    /* Weft's own conclusions do not come back as if they were the program's tracks. */
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_assert_cmpuint(copy->series.count, ==, 0);
    g_assert_cmpuint(copy->zones.zones->len, ==, 0);
}

static void test_tracks(void)
{
    g_autoptr(GBytes) input = pftrace_from_text(
        "3:1 1{1:0 2{1:1000 2:0 4{2:0 3:120 5:'app' 6:5 7:49}} 2{1:1100 2:5 11{1:900000 2:0}} "
        "2{1:1200 2:5 3{2:'B|5|outer'}} 2{1:1200 2:5 3{2:'B|5|inner'}} 2{1:1300 2:5 3{2:'E'}} "
        "2{1:1300 2:5 3{2:'B|5|next'}} 2{1:1400 2:5 3{2:'E'}} 2{1:1400 2:5 3{2:'E'}} "
        "2{1:1500 2:5 3{2:'C|5|depth|-4'}} 2{1:1600 2:5 36{1:9 2:'eth0'}} 2{1:1700 2:5 37{1:9}} "
        "2{1:2000 2:5 4{1:'app' 2:5 3:49 4:1 6:0 7:120}}}");
    g_autoptr(WeftTrace) trace = fixture_load(input);
    g_autoptr(GBytes) bytes = export_whole(trace);
    g_autoptr(WeftTrace) copy = fixture_load(bytes);
    g_assert_cmpuint(copy->zones.zones->len, ==, 3);
    for (guint i = 0; i < copy->zones.zones->len; i++) {
        const WeftZone *want = &g_array_index(trace->zones.zones, WeftZone, i);
        const WeftZone *got = &g_array_index(copy->zones.zones, WeftZone, i);
        assert_same_bytes(&got->range, sizeof got->range, &want->range, sizeof want->range);
        g_assert_cmpstr(weft_zones_name(&copy->zones, got->name), ==,
                        weft_zones_name(&trace->zones, want->name));
    }
    g_assert_cmpint(g_array_index(copy->zones.counters, WeftCounter, 0).least, ==, -4);
    g_assert_cmpint(
        weft_level_to_kernel(weft_priorities_at(&copy->threads->priorities, 1500).level), ==, 49);
    g_assert_cmpint(weft_series_find(&copy->series, WEFT_SERIES_FREQUENCY, 0)->most, ==, 900000);
    const WeftSeries *interrupts = &copy->series.all[copy->series.count - 1];
    g_assert_cmpstr(interrupts->spans->name, ==, "eth0");
    g_assert_cmpint(weft_range_length(interrupts->spans->range), ==, 100);
}

static void test_narrowed(void)
{
    g_autoptr(WeftTrace) trace = fixture_load_text(fixture_ftrace_text);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_assert_true(weft_scope_choose_process(scope, "app", NULL));
    for (int is_narrowed = 0; is_narrowed <= 1; is_narrowed++) {
        g_autoptr(GBytes) bytes =
            fixture_export("pftrace", (WeftExport){.scope = scope, .is_narrowed = is_narrowed});
        const void *found = memmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                                   "secret-", strlen("secret-"));
        g_assert_cmpint(found == NULL, ==, is_narrowed);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pftrace/round-trip", test_round_trip);
    g_test_add_func("/pftrace/wait-of-no-time", test_wait_of_no_time);
    g_test_add_func("/pftrace/weights", test_weights);
    g_test_add_func("/pftrace/results", test_results);
    g_test_add_func("/pftrace/tracks", test_tracks);
    g_test_add_func("/pftrace/narrowed", test_narrowed);
    return g_test_run();
}
