#include "analysis/import/perf/script_line.h"
#include "format/error.h"
#include "tests/unit/import/check.h"
#include "tests/unit/perf/forms.h"

#define MILLISECOND 1000000

static uint32_t first_stack(const WeftTrace *trace, int32_t tid)
{
    const WeftThread *thread = check_thread(trace, tid);
    g_assert_cmpuint(thread->sample_count, >, 0);
    return thread->samples[0].stack;
}

static bool note_time(const WeftEvent *event, void *time)
{
    *(int64_t *)time = event->sched.time;
    return false;
}

static void check_run(const WeftTrace *trace)
{
    const WeftThread *app = check_thread(trace, 100);
    const WeftThread *io = check_thread(trace, 101);
    g_assert_cmpint(check_time_in(app, WEFT_STATE_RUNNING), ==, 4 * MILLISECOND);
    g_assert_cmpint(check_time_in(app, WEFT_STATE_SLEEPING), ==, 2 * MILLISECOND);
    g_assert_cmpint(check_time_in(io, WEFT_STATE_RUNNING), ==, 3 * MILLISECOND);
    g_assert_cmpstr(io->name, ==, "io thread");
    g_assert_cmpuint(io->process, ==, app->process);
    g_assert_cmpuint(trace->counters.samples, ==, 2);
    g_assert_cmpint(trace->sample_period, ==, FORM_PERIOD);
    assert_stack(&trace->stacks, first_stack(trace, 101), "leaf < outer");
    g_assert_false(check_has_warning(trace, "left out") || check_has_warning(trace, "damaged"));

    const WeftEvents *events = trace->events;
    int64_t time = 0;
    g_assert_cmpuint(events->count, ==, 6);
    g_assert_cmpuint(events->find(events, 4 * MILLISECOND), ==, 2);
    events->read(events, 3, note_time, &time);
    g_assert_cmpint(time, ==, 5 * MILLISECOND);
}

static void test_data_forms(void)
{
    for (unsigned bits = 0; bits < 8; bits++) {
        g_autoptr(GBytes) bytes =
            form_perf_data((PerfForm){bits & 1, bits & 2, .has_switch_records = bits & 4});
        g_autoptr(WeftTrace) trace = check_load(bytes);
        check_run(trace);
        assert_stack(&trace->stacks, first_stack(trace, 100), "leaf < [forward] < outer < start");
    }
}

static void test_data_loss(void)
{
    g_autoptr(GBytes) bytes = form_perf_data((PerfForm){.has_loss = true});
    g_autoptr(WeftTrace) trace = check_load(bytes);
    g_assert_cmpuint(trace->counters.lost_events, ==, 9);
    g_assert_cmpint(check_time_in(check_thread(trace, 100), WEFT_STATE_SLEEPING), ==, 0);
}

static void test_data_symbols(void)
{
    g_autoptr(GBytes) bytes = form_perf_data((PerfForm){.path = FIXTURE("x86_64.so")});
    g_autoptr(WeftTrace) without = check_load(bytes);
    g_assert_false(weft_stack_function(&without->stacks, first_stack(without, 100))->has_symbol);
    g_assert_cmpuint(without->counters.cut_stacks, ==, 1);

    WeftLoadOptions options = {.symbol_paths = ARGS(FORM_PROGRAM)};
    g_autoptr(WeftTrace) with = weft_trace_load_bytes(bytes, "input", &options, NULL);
    assert_stack(&with->stacks, first_stack(with, 100), "leaf < [forward] < outer < start");
}

/* A file that is cut anywhere is refused or warned of. */
static void test_data_cuts(void)
{
    g_autoptr(GBytes) whole = form_perf_data((PerfForm){.has_switch_records = true});
    unsigned opened = 0;
    for (size_t size = 8; size < g_bytes_get_size(whole); size += 13) {
        g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(whole, NULL), size);
        g_autoptr(GError) error = NULL;
        g_autoptr(WeftTrace) trace = weft_trace_load_bytes(cut, "input", NULL, &error);
        g_assert_true(trace ? check_has_warning(trace, "cut short") : error != NULL);
        opened += trace && trace->counters.samples == 2;
    }
    g_assert_cmpuint(opened, >, 0);
}

static void test_script_forms(void)
{
    g_autoptr(GString) saved = g_string_new(form_script);
    g_string_replace(saved, "\n", "\r\n", 0);
    g_string_prepend(saved, "\xef\xbb\xbf$ perf script -F +pid\r\n# ========\r\n\r\n");
    g_string_append(saved, "app 100/100 [000] 0.008000: sched:sched_switch: prev_comm=ap");
    for (const char *const *text = ARGS(form_script, saved->str); *text; text++) {
        g_autoptr(WeftTrace) trace = check_load_text(*text);
        check_run(trace);
        const WeftThread *app = check_thread(trace, 100);
        assert_stack(&trace->stacks, app->waits[app->wait_count - 1].stack, "__schedule < outer");
    }
    g_autofree char *noisy = g_strconcat(form_script, "Warning: out of order\n", NULL);
    g_autoptr(WeftTrace) trace = check_load_text(noisy);
    g_assert_true(check_has_warning(trace, "1 of them, from line 18"));
}

static void test_script_heads(void)
{
    static const char *const cases[][2] = {
        {"java 12 cpu-clock:", "java 0/12 65535 -1 0 :cpu-clock"},
        {"     cc1 12 [003]  5.000001:   77 cycles:uppp:  4f0 f (a)",
         "cc1 0/12 3 5000001000 77 :cycles"},
        {"Pool 3 worker 1\t7/12 5.000000001:\t9 task-clock:u:",
         "Pool 3 worker 1 7/12 65535 5000000001 9 :task-clock"},
        {"a 1 [0] 2.5: 1 sched:sched_waking: comm=b", "a 0/1 0 2500000000 1 sched:sched_waking"},
        {":-1 -1 [1] 2.5: 3 cpu_core/cycles/P:", " 0/-1 1 2500000000 3 :cpu_core/cycles/P"},
        {"a 1 2.5: PERF_RECORD_COMM: a:1/1", "a 0/1 65535 2500000000 0 :PERF_RECORD_COMM"},
        {"a 1 2.5:", "a 0/1 65535 2500000000 0 :"},
        {"Worker 1  4711 2.5:    9 cycles: ", "Worker 1 0/4711 65535 2500000000 9 :cycles"},
        {"job 1/4 4711 12345.5: 9 cycles:", "job 1/4 0/4711 65535 12345500000000 9 :cycles"},
        {"7 4711 2.5: 9 cycles:", "7 0/4711 65535 2500000000 9 :cycles"},
        {"Worker 1  4711 cycles:", "Worker 1 0/4711 65535 -1 0 :cycles"},
        {"Worker 1  4711          9 cycles:", "Worker 1 0/4711 65535 -1 9 :cycles"},
        {"a 1 [002] K     2.5: 9 cycles:", "a 0/1 2 2500000000 9 :cycles"},
        {"      1234 RegExp: [a-z] (/tmp/perf-1.map)", NULL},
        {"bash-12 [000] d... 2.5: sched_switch: prev_comm=a", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftScriptHead head;
        g_autofree char *found = NULL;
        if (weft_script_parse_head(weft_scan(cases[i][0], strlen(cases[i][0])), &head))
            found = g_strdup_printf("%.*s %d/%d %u %ld %lu %.*s:%.*s", (int)head.task.size,
                                    head.task.text, head.pid, head.tid, head.cpu, head.time,
                                    head.period, (int)head.system.size, head.system.text,
                                    (int)head.event.size, head.event.text);
        g_assert_cmpstr(found, ==, cases[i][1]);
    }
}

static void test_script_frames(void)
{
    g_autoptr(WeftTrace) trace =
        check_load_text("node 5 page-faults:\n"
                        "\t 10 other (/bin/node)\n\n"
                        "node 5 cpu-clock:\n"
                        "\tffffffff81000010 spin+0x10 (inlined)\n"
                        "\tffffffff81000010 lock+0x10 ([kernel.kallsyms])\n"
                        "\t 30 LazyCompile:~a (b) c@d.js:1 (/tmp/perf-5.map)\n"
                        "\t 40 _Z5gammav+0x4 (/opt/my app (v2)/node (deleted))\n"
                        "  main.cc:12\n"
                        "\t 50\tLock::unlock() (/lib/libc.so)\n"
                        "\t 60 [unknown] (/lib\xf0/libc.so)\n"
                        "\t 6062 [unknown] ([unknown])\n");
    uint32_t stack = first_stack(trace, 5);
    g_assert_cmpuint(trace->counters.samples, ==, 1);
    g_assert_true(trace->flags & WEFT_SESSION_TIMELESS);
    assert_stack(
        &trace->stacks, stack,
        "(spin) < lock < LazyCompile:~a (b) c@d.js:1 < gamma < Lock::unlock() < libc.so+0x60");
    stack = trace->stacks.stacks[weft_stack_user_part(&trace->stacks, stack)].caller;
    g_assert_cmpuint(weft_stack_frame(&trace->stacks, stack)->line, ==, 12);
    uint32_t module = weft_stack_function(&trace->stacks, stack)->module;
    g_assert_cmpstr(trace->stacks.modules[module].path, ==, "/opt/my app (v2)/node");
}

/* With no call chain, the frame shares its line with whatever -F adds. */
static void test_script_columns(void)
{
    for (const char *const *columns =
             ARGS("     5595e9f8d1aa f (x)+0x11 (/opt/mill (2)/mill+0x11aa)",
                  "               0     5595e9f8d1aa f (x)+0x11 (/opt/mill (2)/mill)",
                  "    7ffc2e4b1000 v ([stack])     5595e9f8d1aa f (x) (/opt/mill (2)/mill)",
                  "     5595e9f8d1aa f (x)+0x11 (/opt/mill (2)/mill) ilen: 3 insn: 48 01 c2",
                  "     5595e9f8d1aa f (x) (/opt/mill (2)/mill) g+0x4/h+0x8/P/-/-/0",
                  "     5595e9f8d1aa f (x)+0x11 (/opt/mill (2)/mill) AX:0x1                0 4K");
         *columns; columns++) {
        g_autofree char *text = g_strconcat("  mill 5 1.0: 9 cycles: ", *columns, "\n", NULL);
        g_autoptr(WeftTrace) trace = check_load_text(text);
        const uint32_t stack = first_stack(trace, 5);
        assert_stack(&trace->stacks, stack, "f (x)");
        g_assert_cmphex(weft_stack_frame(&trace->stacks, stack)->offset, ==, 0x5595e9f8d1aa);
        g_assert_cmpstr(
            trace->stacks.modules[weft_stack_function(&trace->stacks, stack)->module].path, ==,
            "/opt/mill (2)/mill");
    }
}

static void test_script_flaws(void)
{
    g_autoptr(WeftTrace) trace = check_load_text("mill 5 1.0: 9 cycles:\n\t 10 grind (/mill)\n\n"
                                                 "mill 5 1.1 9 cyc\n\t 20 stray (/mill)\n\n"
                                                 "PERF_RECORD_FINISHED_ROUND\n");
    assert_stack(&trace->stacks, first_stack(trace, 5), "grind");
    g_assert_true(check_has_warning(trace, "2 of them, from line 4"));
    g_assert_false(check_has_warning(trace, "--deltatime"));

    g_autoptr(WeftTrace) gaps = check_load_text("a 5 0.004: 9 cycles:\na 5 0.001: 9 cycles:\n"
                                                "a 5 0.003: 9 cycles:\na 5 0.002: 9 cycles:\n");
    g_assert_true(check_has_warning(gaps, "--deltatime"));
}

static void test_profile(void)
{
    for (size_t word_size = 4; word_size <= 8; word_size += 4) {
        g_autoptr(GBytes) bytes = form_profile(word_size, FORM_PROGRAM);
        g_autoptr(WeftTrace) trace = check_load(bytes);
        g_assert_cmpuint(trace->counters.samples, ==, 5);
        g_assert_cmpint(trace->sample_period, ==, 10 * MILLISECOND);
        assert_stack(&trace->stacks, trace->threads[0].samples[2].stack, "leaf < outer");
        assert_stack(&trace->stacks, trace->threads[0].samples[3].stack, "outer");

        g_autoptr(GBytes) cut = g_bytes_new_from_bytes(bytes, 0, 11 * word_size);
        g_autoptr(WeftTrace) partial = check_load(cut);
        g_assert_cmpuint(partial->counters.samples, ==, 3);
        g_assert_true(check_has_warning(partial, "cut short"));
    }
    g_autoptr(GBytes) moved = form_profile(8, "/elsewhere/arm64.so");
    WeftLoadOptions options = {.symbol_paths = ARGS(FORM_PROGRAM)};
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(moved, "input", &options, NULL);
    assert_stack(&trace->stacks, trace->threads[0].samples[0].stack, "leaf < outer");

    const uint64_t boastful[] = {0, 3, 0, 1, 0, UINT64_MAX, 1, 0x1000, 0, 1, 0};
    g_autoptr(GBytes) large = g_bytes_new(boastful, sizeof boastful);
    check_refusal(large, WEFT_ERROR_TOO_LARGE, "4194304 samples");
}

static void test_data_stretch(void)
{
    for (int has_records = 0; has_records < 2; has_records++) {
        g_autoptr(GBytes) bytes =
            form_perf_data((PerfForm){.has_switch_records = has_records, .more_runs = 9000});
        const WeftLoadOptions options = {
            .stretch = {INT64_C(18000) * MILLISECOND, INT64_C(18300) * MILLISECOND}};
        g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "input", &options, NULL);
        g_assert_true(check_has_warning(trace, "only the range"));
        const WeftThread *app = check_thread(trace, 100);
        const WeftRange range = {trace->range.from + options.stretch.from,
                                 trace->range.from + options.stretch.to};
        WeftShares shares;
        weft_track_shares(&app->track, range, &shares);
        g_assert_cmpint(shares.state[WEFT_STATE_RUNNING], ==, INT64_C(200) * MILLISECOND);
        const WeftSlice samples = weft_thread_samples(app, range);
        g_assert_cmpuint(samples.end - samples.first, ==, 100);
        g_assert_cmpuint(app->sample_count, <, 200);
        g_assert_cmpuint(app->track.count, <, 9000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    g_test_add_func("/perf/data/forms", test_data_forms);
    g_test_add_func("/perf/data/loss", test_data_loss);
    g_test_add_func("/perf/data/symbols", test_data_symbols);
    g_test_add_func("/perf/data/cuts", test_data_cuts);
    g_test_add_func("/perf/data/stretch", test_data_stretch);
    g_test_add_func("/perf/script/forms", test_script_forms);
    g_test_add_func("/perf/script/heads", test_script_heads);
    g_test_add_func("/perf/script/frames", test_script_frames);
    g_test_add_func("/perf/script/columns", test_script_columns);
    g_test_add_func("/perf/script/flaws", test_script_flaws);
    g_test_add_func("/perf/profile", test_profile);
    return g_test_run();
}
