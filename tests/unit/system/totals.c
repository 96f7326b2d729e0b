/* The sums over series, against counting every microsecond. */
#include "tests/unit/system/machine.h"

#include "analysis/query/sched/runnable.h"
#include "analysis/query/system/cells.h"
#include "analysis/query/system/delay.h"
#include "analysis/query/system/frame_bound.h"
#include "analysis/query/system/totals.h"

#include <math.h>

enum {
    LENGTH = 600, /* microseconds */
    SEEDS = 30,
    RANGES = 40,
};

typedef struct {
    bool irq[LENGTH];
    bool softirq[LENGTH];
    bool disk[LENGTH];
    int64_t value[LENGTH]; /* 0 while it is not known */
    int32_t running[LENGTH];
} Truth;

static void step(Scenario *scenario, WeftSeriesKind kind, WeftStepAction action, int time,
                 int64_t number)
{
    const WeftSeriesStep one = {AT(time),
                                kind,
                                action,
                                .tid = 1,
                                .device = "device",
                                .key = {(uint64_t)number},
                                .name = "name",
                                .value = number};
    weft_machine_feed_series(scenario_machine(scenario), &one);
}

static void add_spans(Scenario *scenario, GRand *random, WeftSeriesKind kind, bool may_overlap,
                      bool *covered)
{
    for (int from = 0;;) {
        from += g_rand_int_range(random, 0, 30);
        const int to = from + g_rand_int_range(random, 0, 25);
        if (to > LENGTH)
            return;
        WeftSeriesStep one = {AT(from), kind, WEFT_STEP_BEGIN, .device = "device", .name = "name"};
        weft_machine_feed_series(scenario_machine(scenario), &one);
        one.time = AT(to);
        one.action = WEFT_STEP_END;
        weft_machine_feed_series(scenario_machine(scenario), &one);
        for (int time = from; time < to; time++)
            covered[time] = true;
        from = may_overlap ? from : to;
    }
}

/* Thread 4 never gets the CPU, which threads 1 to 3 and the idle task take in turns. */
static WeftTrace *create_random(GRand *random, Truth *truth)
{
    Scenario *scenario = scenario_create(1);
    for (int32_t tid = 1; tid <= 4; tid++)
        scenario_thread(scenario, tid, tid, "thread");
    scenario_run(scenario, 0, 4);
    int32_t running = 4;
    int64_t value = 0;
    for (int time = 0; time < LENGTH; time++) {
        scenario_at(scenario, time);
        const int32_t next = g_rand_int_range(random, 0, time == 0 ? 4 : 80);
        if (next < 4 && next != running)
            scenario_run(scenario, 0, running = next);
        if (g_rand_int_range(random, 0, 20) == 0)
            step(scenario, WEFT_SERIES_FREQUENCY, WEFT_STEP_POINT, time,
                 value = g_rand_int_range(random, 1, 5000));
        truth->running[time] = running;
        truth->value[time] = value;
    }
    add_spans(scenario, random, WEFT_SERIES_IRQ, true, truth->irq);
    add_spans(scenario, random, WEFT_SERIES_SOFTIRQ, false, truth->softirq);
    add_spans(scenario, random, WEFT_SERIES_BLOCK, true, truth->disk);
    scenario_at(scenario, LENGTH);
    return scenario_finish(scenario);
}

typedef struct {
    int64_t irq, softirq, disk, known, area, on_first;
    int64_t ran[4]; /* by tid, without interrupts */
} Count;

static Count count(const Truth *truth, int from, int to)
{
    Count sum = {0};
    for (int time = from; time < to; time++) {
        const bool is_interrupted = truth->irq[time] || truth->softirq[time];
        sum.irq += US(truth->irq[time]);
        sum.softirq += US(truth->softirq[time] && !truth->irq[time]);
        sum.disk += US(truth->disk[time]);
        sum.known += truth->value[time] > 0;
        sum.area += truth->value[time];
        sum.on_first += US(is_interrupted && truth->running[time] == 1);
        sum.ran[truth->running[time]] += US(!is_interrupted);
    }
    return sum;
}

static void check_delay(const WeftScope *scope, const Count *sum)
{
    const WeftTrace *trace = scope->trace;
    g_autoptr(GArray) parts = weft_delay_split(trace, scope->threads[0], scope->range);
    int64_t total = 0;
    for (guint i = 0; i < parts->len; i++) {
        const WeftDelayPart *part = &g_array_index(parts, WeftDelayPart, i);
        const int64_t expected = part->kind == WEFT_DELAY_IRQ       ? sum->irq
                                 : part->kind == WEFT_DELAY_SOFTIRQ ? sum->softirq
                                 : part->kind == WEFT_DELAY_IDLE
                                     ? sum->ran[0]
                                     : sum->ran[trace->threads[part->thread].tid];
        g_assert_cmpint(part->time, ==, expected);
        total += part->time;
    }
    g_assert_cmpint(total, ==, weft_range_length(scope->range));
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(scope);
    g_assert_cmpint(runnable->interrupts, ==, sum->irq + sum->softirq);
    g_assert_cmpint(runnable->waking_cpu, ==, sum->ran[0]);
    g_assert_cmpint(runnable->unknown, ==, 0);
}

static void check_totals(const WeftScope *scope, const Count *sum)
{
    const WeftTrace *trace = scope->trace;
    g_autoptr(GArray) cpus = weft_scope_cpu_totals(scope);
    const WeftCpuTotals *cpu = &g_array_index(cpus, WeftCpuTotals, 0);
    g_assert_cmpint(cpu->interrupts.irq, ==, sum->irq);
    g_assert_cmpint(cpu->interrupts.softirq, ==, sum->softirq);
    g_assert_cmpint(cpu->idle, ==, sum->ran[0]);
    g_assert_cmpint(cpu->running, ==, sum->ran[1] + sum->ran[2] + sum->ran[3]);
    if (sum->known > 0)
        g_assert_cmpfloat_with_epsilon(cpu->mean_khz, (double)sum->area / (double)sum->known, 1e-6);
    else
        g_assert_true(isnan(cpu->mean_khz));
    const WeftInterruptTime first =
        weft_thread_interrupts(trace, scenario_index(trace, 1), scope->range);
    g_assert_cmpint(first.irq + first.softirq, ==, sum->on_first);
    const WeftSeries *disk = weft_series_find(&trace->series, WEFT_SERIES_BLOCK, WEFT_NONE);
    g_assert_cmpint(weft_series_covered(disk, scope->range), ==, sum->disk);
}

/* Every column in which a span lies shows something, and no other does. */
static void check_cells(const WeftTrace *trace, const Truth *truth)
{
    const WeftSeries *series = weft_series_find(&trace->series, WEFT_SERIES_BLOCK, WEFT_NONE);
    int64_t edges[LENGTH + 1];
    for (int i = 0; i <= LENGTH; i++)
        edges[i] = AT(i);
    g_autofree WeftSeriesCell *cells = weft_series_cells(series, edges, LENGTH);
    for (uint32_t i = 0; i < LENGTH; i++) {
        bool is_shown = false;
        for (uint32_t row = 0; row < weft_series_cell_rows(series); row++) {
            const WeftSeriesCell *cell = &cells[row * LENGTH + i];
            is_shown |= cell->height > 0 && weft_range_length(cell->span->range) > 0;
        }
        g_assert_cmpint(is_shown, ==, truth->disk[i]);
    }
}

static void test_random(void)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Truth truth = {0};
        g_autoptr(WeftTrace) trace = create_random(random, &truth);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        weft_scope_set_threads(scope, &(uint32_t){scenario_index(trace, 4)}, 1);
        check_cells(trace, &truth);
        for (int i = 0; i < RANGES; i++) {
            const int from = g_rand_int_range(random, 0, LENGTH);
            const int to = g_rand_int_range(random, from + 1, LENGTH + 1);
            const Count sum = count(&truth, from, to);
            scope->range = (WeftRange){AT(from), AT(to)};
            check_totals(scope, &sum);
            check_delay(scope, &sum);
        }
    }
}

static void test_wakeup_delay(void)
{
    g_autoptr(GString) text = text_of_machine();
    g_autoptr(WeftTrace) trace = fixture_load_text(text->str);
    g_autoptr(GArray) parts = weft_delay_split(trace, scenario_index(trace, 71), trace->range);
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++) {
        const WeftDelayPart *part = &g_array_index(parts, WeftDelayPart, i);
        g_autofree char *name = weft_delay_part_describe(trace, part);
        g_string_append_printf(words, "%d %s; ", (int)(part->time / 1000), name);
    }
    g_assert_cmpstr(words->str, ==,
                    "90 leaving idle (state 2); 60 kworker/0:1 9 in flush_to_disk; 20 the "
                    "local_timer interrupt; 10 leaving idle; 10 kworker/0:1 9; ");
}

static void test_bound(void)
{
    static const struct {
        WeftFrameLoad frame;
        WeftFrameLoad typical;
        WeftBound bound;
    } cases[] = {
        {{30, 29, 4}, {16, 8, 4}, WEFT_BOUND_GPU},
        {{30, 29, 30}, {16, 8, 16}, WEFT_BOUND_GPU},  /* it spins on the fence */
        {{33, 18, 4}, {16, 12, 4}, WEFT_BOUND_GPU},   /* it misses a vblank */
        {{27, 17, 10}, {20, 10, 10}, WEFT_BOUND_GPU}, /* the two take turns */
        {{27, 10, 17}, {20, 10, 10}, WEFT_BOUND_CPU},
        {{33, 8, 18}, {16, 8, 4}, WEFT_BOUND_CPU},
        {{30, 8, 29}, {16, 8, 4}, WEFT_BOUND_CPU},
        {{50, 8, 5}, {16, 8, 4}, WEFT_BOUND_NEITHER},       /* it waits for a lock */
        {{500, 4, 155}, {160, 4, 150}, WEFT_BOUND_NEITHER}, /* and is always nearly full */
        {{16, 8, 4}, {16, 8, 4}, WEFT_BOUND_NEITHER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("case %zu", i);
        g_assert_cmpint(weft_frame_bound(cases[i].frame, cases[i].typical), ==, cases[i].bound);
    }
}

/* Frames of 10 ms, in which the CPU works for 2 ms and the GPU then for 3, and three slow ones. */
static WeftTrace *create_game(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "game");
    for (int frame = 0; frame <= 12; frame++) {
        const int from = (int)scenario_now(scenario);
        const int cpu = frame == 5 ? 25000 : 2000;
        const int gpu = frame == 3 ? 35000 : 3000;
        const int length = frame == 3 ? 40000 : frame == 5 ? 30000 : frame == 7 ? 20000 : 10000;
        scenario_run(scenario, 0, 1);
        scenario_add(
            scenario,
            &(WeftRecord){WEFT_RECORD_MARK, .mark = {AT(from), 1, WEFT_MARK_FRAME, "frame", 0, 0}});
        scenario_advance(scenario, cpu);
        step(scenario, WEFT_SERIES_GPU, WEFT_STEP_BEGIN, from + cpu, 0);
        step(scenario, WEFT_SERIES_GPU, WEFT_STEP_END, from + cpu + gpu, 0);
        scenario_sleep(scenario, 1, NULL);
        scenario_at(scenario, from + length);
        scenario_interrupt(scenario, 0, NULL, 1);
    }
    return scenario_finish(scenario);
}

static void test_slow_frames(void)
{
    g_autoptr(WeftTrace) trace = create_game();
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(JsonNode) root = fixture_report_json(scope, (WeftReportOptions){0});
    assert_query(root, "$.zones[0].slowest[0].bound", "\"gpu\"");
    assert_query(root, "$.zones[0].slowest[0].gpu_ns", "35000000");
    assert_query(root, "$.zones[0].slowest[1].bound", "\"cpu\"");
    assert_query(root, "$.zones[0].slowest[2].bound", "\"neither\"");
    g_autofree char *text = fixture_report(scope, (WeftReportOptions){0});
    assert_contains(text, "It was GPU-bound: the GPU was busy for 35.0 ms");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/system/random", test_random);
    g_test_add_func("/system/wakeup-delay", test_wakeup_delay);
    g_test_add_func("/system/bound", test_bound);
    g_test_add_func("/system/slow-frames", test_slow_frames);
    return g_test_run();
}
