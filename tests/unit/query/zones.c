/* Zones and frames from marks, their copies, and why slow ones were slow. */
#include "analysis/export/report/zone_explanation.h"
#include "tests/unit/query/common.h"

#include <inttypes.h>

static void mark(Scenario *scenario, WeftMarkKind kind, const char *name, uint32_t flags)
{
    ADD_RECORD(scenario, WEFT_RECORD_MARK, mark, AT(scenario_now(scenario)), 1, kind, name,
               scenario_now(scenario), flags);
}

/* One mark every 10 µs. A letter begins a zone and ")" ends one; with capitals and "]" they are
 * probed. "|" is a frame mark, "#" a counter, and "_" a gap. */
static Scenario *mark_all(const char *marks)
{
    Scenario *scenario = start_threads(1);
    for (; *marks; marks++) {
        const char name[] = {*marks, '\0'};
        const char *const signs = ")]|#_";
        static const WeftMarkKind kinds[] = {WEFT_MARK_END, WEFT_MARK_END, WEFT_MARK_FRAME,
                                             WEFT_MARK_COUNTER, WEFT_MARK_GAP};
        const char *sign = strchr(signs, *marks);
        mark(scenario, sign ? kinds[sign - signs] : WEFT_MARK_BEGIN, name,
             g_ascii_isupper(*marks) || *marks == ']' ? WEFT_MARK_PROBED : 0);
        scenario_advance(scenario, 10);
    }
    return scenario;
}

/* Row by row, in microseconds from `origin`. A cut zone has a question mark. */
static void check_zones(const WeftTrace *trace, int64_t origin, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < trace->zones.rows->len; i++) {
        const WeftZoneRow *row = weft_zones_row(&trace->zones, i);
        for (const WeftZone *zone = row->zones; zone < row->zones + row->count; zone++)
            g_string_append_printf(text, "%s%s %" PRId64 "-%" PRId64 "%s",
                                   zone > row->zones ? ", "
                                   : i               ? " / "
                                                     : "",
                                   weft_zones_name(&trace->zones, zone->name),
                                   (zone->range.from - origin) / US(1),
                                   (zone->range.to - origin) / US(1), zone->is_cut ? "?" : "");
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static bool has_warning(const WeftTrace *trace, const char *part)
{
    for (guint i = 0; i < trace->warnings->len; i++) {
        if (strstr(trace->warnings->pdata[i], part))
            return true;
    }
    return false;
}

static void test_nesting(void)
{
    static const struct {
        const char *marks;
        const char *zones;
        bool is_unbalanced;
    } cases[] = {
        {"ab)c))", "a 0-50 / b 10-20, c 30-40", false},
        {"|a|)|", "| 0-20, | 20-40 / a 10-30", false},
        {")a))", "a 10-20", true},
        {"ab)", "a 0-30? / b 10-20", true},
        {"Ab]", "A 0-20 / b 10-20?", true},
        {"aB)])", "a 0-40 / B 10-30", true},
        {"|a_)||", "| 40-50 / a 10-20?", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Scenario *scenario = mark_all(cases[i].marks);
        scenario_exit(scenario, 1);
        scenario_advance(scenario, 10);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        check_zones(trace, AT(0), cases[i].zones);
        g_assert_cmpint(has_warning(trace, "unbalanced"), ==, cases[i].is_unbalanced);
    }
}

static void test_endless_nesting(void)
{
    g_autofree char *marks = g_strnfill(WEFT_MAX_ZONE_DEPTH + 5, 'a');
    g_autoptr(WeftTrace) trace = scenario_finish(mark_all(marks));
    g_assert_cmpuint(trace->zones.rows->len, ==, WEFT_MAX_ZONE_DEPTH);
    g_assert_true(has_warning(trace, "5 zones are nested"));
}

static void test_crop(void)
{
    g_autoptr(WeftTrace) trace = scenario_finish(mark_all("#|ab)|c)|d)|)"));
    for (int scrub = 0; scrub < 2; scrub++) {
        g_autoptr(WeftTrace) whole = copy_of(trace, trace->range, scrub);
        check_zones(whole, AT(0),
                    "| 10-50, | 50-80, | 80-110 / a 20-120 / b 30-40, c 60-70, d 90-100");
        g_autoptr(WeftTrace) part = copy_of(trace, (WeftRange){AT(35), AT(95)}, scrub);
        check_zones(part, AT(0), "| 50-80 / a 35-95? / b 35-40?, c 60-70, d 90-95?");
        g_assert_cmpuint(part->zones.counters->len, ==, 1);
        g_assert_false(has_warning(part, "unbalanced"));
    }
}

static void test_markers(void)
{
    static const char text[] =
        "# tracer: nop\n"
        "  app-7 [000] .... 1.000000: sched_switch: prev_comm=x prev_pid=0 prev_prio=120 "
        "prev_state=R ==> next_comm=app next_pid=7 next_prio=120\n"
        "  app-7 [000] .... 1.000010: tracing_mark_write: B|7|draw: <b>|file=a.cc\n"
        "  app-7 [000] .... 1.000020: print: tracing_mark_write: B|7|inner\n"
        "  app-7 [000] .... 1.000030: tracing_mark_write: C|7|queue|-3\n"
        "  app-7 [000] .... 1.000035: tracing_mark_write: S|7|elsewhere|1\n"
        "  app-7 [000] .... 1.000036: tracing_mark_write: Beginning of something\n"
        "  app-7 [000] .... 1.000040: tracing_mark_write: E\n"
        "  app-7 [000] .... 1.000050: tracing_mark_write: E|7\n"
        "  app-7 [000] .... 1.000060: tracing_mark_write: trace_event_clock_sync: parent_ts=1\n";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, sizeof text - 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "text", NULL, &error);
    g_assert_no_error(error);
    check_zones(trace, AT(0), "draw: <b> 10-50 / inner 20-40");
    g_assert_cmpuint(trace->zones.counters->len, ==, 1);
    g_assert_cmpint(g_array_index(trace->zones.counters, WeftCounter, 0).least, ==, -3);
    g_autoptr(WeftTrace) copy = copy_of(trace, trace->range, false);
    check_zones(copy, AT(0), "draw: <b> 10-50 / inner 20-40");
}

static void check_slices(const WeftTrace *trace, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < trace->series.count; i++) {
        const WeftSeries *series = &trace->series.all[i];
        for (uint32_t k = 0; series->kind == WEFT_SERIES_SLICES && k < series->count; k++) {
            const WeftSeriesSpan *span = &series->spans[k];
            g_string_append_printf(text, "%s: %s %d-%d%s\n", series->device, span->name,
                                   (int)((span->range.from - AT(0)) / 1000),
                                   (int)((span->range.to - AT(0)) / 1000),
                                   span->flags & WEFT_SPAN_CUT ? "?" : "");
        }
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_asynchronous_markers(void)
{
    static const char text[] =
        "# tracer: nop\n"
        "  app-7 [000] .... 1.000000: sched_switch: prev_comm=x prev_pid=0 prev_prio=120 "
        "prev_state=R ==> next_comm=app next_pid=7 next_prio=120\n"
        "  app-7 [000] .... 1.000010: tracing_mark_write: S|7|fetch|1\n"
        "  app-7 [000] .... 1.000011: tracing_mark_write: S|7|fetch|-2\n"
        "  app-7 [000] .... 1.000012: tracing_mark_write: S|7|decode|1\n"
        "  app-7 [000] .... 1.000013: tracing_mark_write: G|7|Camera|open|1\n"
        "  app-7 [000] .... 1.000014: tracing_mark_write: G|7|Camera|focus|2\n"
        "  app-7 [000] .... 1.000015: tracing_mark_write: S|7|no cookie\n"
        "  app-7 [000] .... 1.000016: tracing_mark_write: I|7|tap\n"
        "  other-9 [001] .... 1.000017: tracing_mark_write: F|9|fetch|1\n"
        "  pool-8 [001] .... 1.000020: tracing_mark_write: F|7|fetch|1\n"
        "  pool-8 [001] .... 1.000030: tracing_mark_write: F|7|fetch|-2\n"
        "  pool-8 [001] .... 1.000040: tracing_mark_write: H|7|Camera|1\n"
        "  pool-8 [001] .... 1.000050: tracing_mark_write: H|7|Camera|focus|2\n"
        "  pool-8 [001] .... 1.000060: tracing_mark_write: N|7|Camera|flash\n";
    static const char expected[] = "Asynchronous slices (process 7): fetch 10-20\n"
                                   "Asynchronous slices (process 7): fetch 11-30\n"
                                   "Asynchronous slices (process 7): decode 12-60?\n"
                                   "Camera (process 7): open 13-40\n"
                                   "Camera (process 7): focus 14-50\n"
                                   "Camera (process 7): flash 60-60\n";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, sizeof text - 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "text", NULL, &error);
    g_assert_no_error(error);
    check_slices(trace, expected);
    g_assert_cmpuint(trace->zones.zones->len, ==, 1);
    g_autoptr(WeftTrace) copy = copy_of(trace, trace->range, false);
    check_slices(copy, expected);
    g_autoptr(WeftTrace) scrubbed = copy_of(trace, trace->range, true);
    check_slices(scrubbed, "");
}

static void work(Scenario *scenario, int32_t tid, int64_t microseconds, const char *stack)
{
    scenario_work(scenario, tid, microseconds, stack);
    scenario_advance(scenario, microseconds);
}

static void stall(Scenario *scenario, int frame)
{
    if (frame == 10) {
        work(scenario, 1, 60000, "main;update;collect;spin");
    } else if (frame == 20) {
        scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, "main;draw");
        work(scenario, 2, 10000, "run;load;decode");
        scenario_leave(scenario, 2, WEFT_LEAVE_UNINTERRUPTIBLE, "run;load;kernel!io_schedule");
        scenario_advance(scenario, 40000);
        scenario_interrupt(scenario, 1, "nvme0q1", 2);
        scenario_run(scenario, 1, 2);
        hand_over(scenario, 2, 1, "run;load;libc.so.6!pthread_mutex_unlock");
    } else if (frame == 30) {
        scenario_run(scenario, 0, 9);
        scenario_advance(scenario, 40000);
        scenario_run(scenario, 0, 1);
    }
}

/* Both CPUs are busy at every stall, so none costs any throughput. */
static WeftTrace *create_game(void)
{
    Scenario *scenario = start_threads(2);
    scenario_thread(scenario, 9, 9, "indexer");
    scenario_symbol(scenario, 0x4000, "assets", 0);
    for (int frame = 0; frame < 100; frame++) {
        const int64_t end = scenario_now(scenario) + 33000;
        mark(scenario, WEFT_MARK_FRAME, "game", 0);
        work(scenario, 1, 5000, "main;update;spin");
        stall(scenario, frame);
        if (scenario_now(scenario) < end) {
            scenario_sleep(scenario, 1, "main;libc.so.6!usleep;kernel!do_nanosleep");
            scenario_at(scenario, end);
            time_out(scenario, 1);
        }
    }
    mark(scenario, WEFT_MARK_FRAME, "game", 0);
    return scenario_finish(scenario);
}

static void test_three_stalls(void)
{
    static const char *const expected[] = {
        "It spent 65.0 ms running in collect; a typical one spends 5.00 ms.",
        ("It spent 50.0 ms waiting for assets in draw; a typical one spends none. Held by app 2 in "
         "load. Meanwhile app 2 spent 40.0 ms waiting (disk) in load; app 2 spent 10.0 ms running "
         "in decode."),
        ("It spent 40.0 ms waiting for a CPU, mostly behind indexer 9 of another program; a "
         "typical "
         "one spends none."),
    };
    g_autoptr(WeftTrace) trace = create_game();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) groups = weft_scope_zones(scope);
    const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, 0);
    g_assert_cmpuint(group->count, ==, 100);
    g_assert_cmpint(group->lengths.median, ==, US(33000));
    g_assert_cmpint(group->lengths.p99, ==, US(55000));
    g_assert_cmpuint(group->slow->len, ==, G_N_ELEMENTS(expected));
    g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
    for (guint i = 0; i < group->slow->len; i++) {
        WeftZoneExplanation explanation;
        weft_zone_explain(group->slow->pdata[i], typical, &explanation);
        g_autofree char *text = weft_zone_explanation_describe(trace, &explanation);
        g_assert_cmpstr(text, ==, expected[i]);
    }

    g_autoptr(WeftZoneAccount) slow = weft_zone_account_create(trace, group->slow);
    g_autoptr(GArray) rows = weft_zone_accounts_compare(slow, typical);
    const WeftZoneDifference *first = &g_array_index(rows, WeftZoneDifference, 0);
    g_assert_cmpint(first->slow_time - first->typical_time, ==, US(20000));
    for (guint i = 0; i < rows->len; i++)
        g_assert_cmpint(first[i].activity.reason, !=, WEFT_REASON_TIMER);
}

static void test_saturated_machine(void)
{
    Scenario *scenario = start_threads(1);
    scenario_thread(scenario, 9, 9, "compiler");
    for (int frame = 0; frame < 20; frame++) {
        mark(scenario, WEFT_MARK_FRAME, "game", 0);
        for (int slice = 0; slice < (frame == 10 ? 20 : 2); slice++) {
            work(scenario, 1, 2000, slice < 2 ? "main;update" : "main;collect");
            scenario_run(scenario, 0, 9);
            scenario_advance(scenario, 6000);
            scenario_run(scenario, 0, 1);
        }
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(GArray) groups = weft_scope_zones(scope);
    const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, 0);
    g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
    WeftZoneExplanation explanation;
    weft_zone_explain(group->slow->pdata[0], typical, &explanation);
    g_autofree char *text = weft_zone_explanation_describe(trace, &explanation);
    assert_contains(text, "It spent 40.0 ms running in collect");
    assert_contains(text, "It also spent 120 ms waiting for a CPU, mostly behind compiler");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/zones/nesting", test_nesting);
    g_test_add_func("/zones/endless-nesting", test_endless_nesting);
    g_test_add_func("/zones/crop", test_crop);
    g_test_add_func("/zones/markers", test_markers);
    g_test_add_func("/zones/asynchronous-markers", test_asynchronous_markers);
    g_test_add_func("/zones/three-stalls", test_three_stalls);
    g_test_add_func("/zones/saturated-machine", test_saturated_machine);
    return g_test_run();
}
