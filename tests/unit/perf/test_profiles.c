/* What a profile says, in each format: the shares, and which threads they are of. */
#include "analysis/export/export.h"
#include "analysis/export/report/report.h"
#include "format/error.h"
#include "tests/support/pftrace.h"
#include "tests/support/run.h"
#include "tests/unit/import/check.h"
#include "tests/unit/perf/forms.h"

#define MILLISECOND 1000000

/* Loads `perf script` text in which " in PROGRAM FUNCTION" stands for a stack of two frames. */
static WeftTrace *load_script(const char *outline)
{
    g_autoptr(GRegex) place = g_regex_new(" in (\\w+) (\\w+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text =
        g_regex_replace(place, outline, -1, 0,
                        "\n\t 1010 \\2+0x10 (/opt/\\1)\n\t 2020 run+0x20 (/opt/\\1)\n", 0, NULL);
    return check_load_text(text);
}

static double percent_in(const WeftTrace *trace, const char *function)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, WEFT_PROFILE_CPU);
    return 100 * (double)weft_profile_search(profile, function).time / (double)profile->total.time;
}

#define assert_percent(trace, function, percent)                                                   \
    g_assert_cmpfloat_with_epsilon(percent_in(trace, function), percent, 0.001)

static uint32_t count_targets(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    return scope->thread_count;
}

static void check_text_refusal(const char *text, int code, const char *part)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    check_refusal(bytes, code, part);
}

static WeftTrace *export_and_load(const WeftTrace *trace, const char *format)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    FILE *out = tmpfile();
    g_autoptr(GError) error = NULL;
    weft_export_to_stream(weft_export_find_format(format), &(WeftExport){.scope = scope}, out,
                          "out", &error);
    g_assert_no_error(error);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(out), false, NULL);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    fclose(out);
    return check_load(bytes);
}

static void test_periods(void)
{
    const char *const *texts = ARGS(
        "mill 5 1.000000: 1 cycles:P: in mill start\n"
        "mill 5 1.000002: 9 cycles:P: in mill start\n"
        "mill 5 1.000010: 29990 cycles:P: in mill start\n"
        "mill 5 1.000400: 970000 cycles:P: in mill grind\n",
        "mill 5      30000 cycles: in mill start\n"
        "mill 5     970000 cycles: in mill grind\n",
        "mill 5 1.0:      30000 in mill start\n"
        "mill 5 1.1:     970000 in mill grind\n",
        "mill 5 1.0:      30000  1010 start (/mill)\nmill 5 1.1:     970000  1020 grind (/mill)\n",
        "mill 5 1.0: 30000 cpu-clock: in mill start\n"
        "mill 5 1.1: 970000 cpu-clock: in mill grind\n",
        "mill 5 1.0: 3 page-faults: in mill start\n"
        "mill 5 1.1: 97 page-faults: in mill grind\n");
    for (; *texts; texts++) {
        g_autoptr(WeftTrace) trace = load_script(*texts);
        assert_percent(trace, "grind", 97);
        for (const char *const *format = ARGS("weft", "folded", "pprof"); *format; format++) {
            g_autoptr(WeftTrace) copy = export_and_load(trace, *format);
            assert_percent(copy, "grind", 97);
        }
    }
    g_autoptr(GBytes) bytes = form_perf_data((PerfForm){.counts_cycles = true});
    g_autoptr(WeftTrace) trace = check_load(bytes);
    assert_percent(trace, "start", 3);
    g_assert_cmpuint(check_thread(trace, 101)->samples[0].weight, ==, FORM_PERIOD);
}

static void test_event_names(void)
{
    const char *const *texts = ARGS("mill 5 1.0: 3 cpu_atom/cycles/P: in mill start\n"
                                    "mill 5 1.1: 97 cpu_core/cycles/P: in mill grind\n",
                                    "mill 5 0.9: 50 instructions/freq=99/: in mill start\n"
                                    "mill 5 1.0: 3 cycles/freq=99/: in mill start\n"
                                    "mill 5 1.1: 97 cycles/freq=99/: in mill grind\n");
    for (; *texts; texts++) {
        g_autoptr(WeftTrace) trace = load_script(*texts);
        assert_percent(trace, "grind", 97);
        g_assert_false(check_has_warning(trace, "The samples are of"));
    }
    g_autoptr(GBytes) bytes = form_two_kinds_of_core();
    g_autoptr(WeftTrace) trace = check_load(bytes);
    g_assert_cmpuint(trace->counters.samples, ==, 2);
}

static void test_commands(void)
{
    for (const char *const *command = ARGS("sleep", "oven"); *command; command++) {
        g_autofree char *text = g_strdup_printf("perf-exec 8 [0] 1.0: 1 cpu-clock: in perf start\n"
                                                "%s 8 [0] 1.1: 1 cpu-clock: in other start\n"
                                                "mill 5 [1] 1.2: 9 cpu-clock: in mill grind\n",
                                                *command);
        g_autoptr(WeftTrace) trace = load_script(text);
        g_assert_cmpuint(count_targets(trace), ==, 1);
        const int32_t target = g_str_equal(*command, "sleep") ? 5 : 8;
        g_assert_true(trace->is_target[check_thread(trace, target) - trace->threads]);
    }
    g_autoptr(WeftTrace) followed = load_script("swapper 0 0.0: PERF_RECORD_MMAP -1/0: [0x1]\n"
                                                "mill 5/5 1.0: 9 cpu-clock: in mill grind\n"
                                                "oven 8/8 1.1: 3 cpu-clock: in oven bake\n");
    g_assert_cmpuint(count_targets(followed), ==, 2);
}

static void test_threads_without_pids(void)
{
    const char *const *texts = ARGS(
        "perf-exec 5 1.0: 9 cpu-clock: in mill start\n"
        "mill 5 1.1: 9 cpu-clock: in mill start\n"
        "mill 6 1.2: 9 cpu-clock: in mill grind\n"
        "stone-1 7 1.3: 9 cpu-clock: in mill grind\n",
        "stone-0 6 [0] 1.0: 9 cpu-clock: in mill grind\n"
        "mill 5 [1] 1.1: 9 cpu-clock: in mill start\n"
        "mill 5 [1] 1.2: 9 cpu-clock: in mill start\n"
        "stone-1 7 [0] 1.3: 9 cpu-clock: in mill grind\n",
        "perf-exec 5 [0] 1.0: 9 cpu-clock: in perf start\n"
        "mill 5 [0] 1.1: 9 cpu-clock: in mill start\n"
        "stone-0 6 [1] 1.2: 9 cpu-clock: in mill grind\n"
        "stone-1 7 [1] 1.3: 9 cpu-clock: in mill grind\n",
        "mill 5 1.0: 9 cpu-clock: 10 start (/mill)\nmill 5 1.1: 9 cpu-clock: 10 start (/mill)\n"
        "stone-0 6 1.2: 9 cpu-clock: 20 grind (/a.so)\nstone-1 7 1.3: 9 cpu-clock: 20 grind "
        "(/a.so)\n");
    for (; *texts; texts++) {
        g_autoptr(WeftTrace) trace = load_script(*texts);
        g_assert_cmpuint(count_targets(trace), ==, 3);
        g_assert_cmpstr(trace->processes[check_thread(trace, 5)->process].name, ==, "mill");
        assert_percent(trace, "grind", 50);
    }
}

static void test_omission(void)
{
    g_autoptr(WeftTrace) trace = load_script("mill 5 [0] 1.0: 6 cpu-clock: in mill grind\n"
                                             "oven 8 [1] 1.1: 3 cpu-clock: in oven bake\n"
                                             "swapper 0 [1] 1.2: 9 cpu-clock: in vmlinux idle\n"
                                             "sieve 9 [1] 1.3: 1 cpu-clock: in sieve shake\n");
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree char *json = weft_report_to_json(scope, &(WeftReportOptions){0}, NULL);
    assert_contains(
        json, "leaves out 40% of the trace's samples, which are of other processes; oven has 30%");
}

static void test_unindented_frames(void)
{
    g_autoptr(WeftTrace) trace = check_load_text("mill 5 cycles:\n"
                                                 "1234 Stub: add (/tmp/perf-5.map)\n"
                                                 "40a0 grind (/opt/mill)\n"
                                                 "4100 [unknown] (/opt/mill)\n"
                                                 "\n"
                                                 "add more here\n");
    g_assert_cmpuint(trace->counters.samples, ==, 1);
    assert_stack(&trace->stacks, trace->threads[0].samples[0].stack,
                 "Stub: add < grind < mill+0x4100");
    g_assert_true(check_has_warning(trace, "1 of them, from line 6"));
}

static uint64_t find_kernel_symbol(const char *symbols, const char *name)
{
    g_autofree char *ending = g_strdup_printf(" T %s\n", name);
    const char *found = symbols ? strstr(symbols, ending) : NULL;
    return found ? g_ascii_strtoull(found - 2 * sizeof(void *), NULL, 16) : 0;
}

static void test_kernel_maps(void)
{
    g_autofree char *symbols = NULL;
    g_file_get_contents("/proc/kallsyms", &symbols, NULL, NULL);
    const uint64_t moved_by = 1 << 24;
    for (const char *const *anchor = ARGS("_stext", "_text"); *anchor; anchor++) {
        const uint64_t base = find_kernel_symbol(symbols, *anchor);
        if (base == 0 && g_str_equal(*anchor, "_stext"))
            g_test_skip("The kernel's addresses are hidden");
        if (base == 0)
            return;
        g_autoptr(GBytes) bytes = form_kernel_sample(
            *anchor, base + moved_by, find_kernel_symbol(symbols, "schedule") + moved_by + 1);
        g_autoptr(WeftTrace) trace = check_load(bytes);
        assert_stack(&trace->stacks, trace->threads[0].samples[0].stack, "schedule");
    }
}

static void test_perf_reports(void)
{
    check_text_refusal("mill      30000 cycles: \n\t 10 grind (/mill)\n", WEFT_ERROR_UNSUPPORTED,
                       "no thread ids");
    check_text_refusal("mill 5/5 \n\t            11aa grind\n", WEFT_ERROR_UNSUPPORTED,
                       "a time or an event");
    check_text_refusal("   time    cpu  task name  wait time  sch delay   run time\n"
                       "  1.004000 [0000]  mill[5]     0.000      0.000      4.000\n",
                       WEFT_ERROR_UNSUPPORTED,
                       "`perf sched timehist`, which is a summary. Open the perf.data");
    check_text_refusal(
        "# Samples: 4K of event 'cycles'\n# Event count (approx.): 9\n#\n# Overhead  Command\n"
        "  50.00%  mill  mill  [.] grind\n",
        WEFT_ERROR_UNSUPPORTED, "`perf report`");
}

static void test_folded(void)
{
    g_autoptr(WeftTrace) trace = check_load_text(
        "$ collapse\r\n# made today\r\n\r\n"
        "mill;libm.so`sin;read_[k]\t3\r\n"
        "mill;step 2;turn (/app/@x/a.py:12) 4\r\n"
        "[cut stack];_ZN4Mill5grindEv;_$LT$a..B$u20$as$u20$a..C$GT$::d::h0123456789abcdef 1\r\n"
        "mill;never 0");
    const WeftSample *samples = trace->threads[0].samples;
    g_assert_cmpuint(trace->counters.samples, ==, 8);
    g_assert_cmpint(trace->sample_period, ==, 0);
    assert_stack(&trace->stacks, samples[0].stack, "read < sin < mill");
    g_assert_true(weft_stack_in_kernel(&trace->stacks, samples[0].stack));
    assert_stack(&trace->stacks, samples[3].stack, "turn < step 2 < mill");
    g_assert_cmpuint(weft_stack_frame(&trace->stacks, samples[3].stack)->line, ==, 12);
    assert_stack(&trace->stacks, samples[7].stack, "<a::B as a::C>::d < Mill::grind < ...");
    g_assert_true(check_has_warning(trace, "1 of them, from line 1 "));

    for (const char *const *text =
             ARGS("a;big 750000000000000\na;small 250000000000000\n", "a;big 0.75\na;small .25\n",
                  "a;big 7.5e+06\na;small 2500000\n");
         *text; text++) {
        g_autoptr(WeftTrace) weighted = check_load_text(*text);
        assert_percent(weighted, "big", 75);
        g_assert_true(check_has_warning(weighted, "taken as weights"));
    }
    check_text_refusal("a;b 1 2\na;c 3 4\n", WEFT_ERROR_UNSUPPORTED, "two counts");
    check_text_refusal("a;b\u00a012\na;c 1,234\n", WEFT_ERROR_DAMAGED,
                       "comma in the count on line 2");
    check_text_refusal("name;age\nAda;36\n", WEFT_ERROR_NOT_A_TRACE, "is not a trace");
}

static void test_folded_scripts(void)
{
    g_autoptr(WeftTrace) trace = check_load_text("main;run (a.py:3) 1\n"
                                                 "main;run (b.py:3) 1\n"
                                                 "#<Class:Oven>#heat;bake - oven.rb:12 1\n"
                                                 "main;bake - oven.rb:13 1\n");
    const WeftStacks *stacks = &trace->stacks;
    const WeftSample *samples = trace->threads[0].samples;
    g_assert_true(weft_stack_function(stacks, samples[0].stack) !=
                  weft_stack_function(stacks, samples[1].stack));
    assert_stack(stacks, samples[2].stack, "bake < #<Class:Oven>#heat");
    g_assert_true(weft_stack_function(stacks, samples[2].stack) ==
                  weft_stack_function(stacks, samples[3].stack));
}

/* The trace's one frame has no name. `bias` is the mapping's field for that, or nothing. */
static WeftTrace *load_perfetto_frame(const char *bias, uint8_t id_change)
{
    uint8_t id[20];
    const WeftMapping mapping = fixture_mapping(FORM_PROGRAM, id);
    id[0] ^= id_change;
    g_autoptr(GString) digits = g_string_new(NULL);
    for (size_t i = 0; i < mapping.build_id_size; i++)
        g_string_append_printf(digits, "%02x", id[i]);
    g_autofree char *text = g_strdup_printf(
        "10:1 13:1 12{17{1:1 2:'arm64.so'} 16{1:1 2:'%s'} 19{1:1 2:1 %s 7:1} 6{1:1 3:1 4:%u} "
        "7{1:1 2:1}} 8:2000 66{1:0 2:10 3:11 4:1}\n"
        "10:2 8:3000 54{1:1}\n",
        digits->str, bias, (unsigned)(fixture_symbol(FORM_PROGRAM, "at_store", NULL) - BENCH_BIAS));
    g_autoptr(GBytes) bytes = pftrace_from_text(text);
    const WeftLoadOptions options = {.symbol_paths = ARGS(FORM_PROGRAM)};
    return weft_trace_load_bytes(bytes, "input", &options, NULL);
}

static void test_perfetto_symbols(void)
{
    g_autoptr(WeftTrace) trace = load_perfetto_frame("6:0", 0);
    assert_stack(&trace->stacks, trace->threads[0].samples[0].stack, "leaf");
    g_assert_true(check_has_warning(trace, "did not come from perf events"));

    g_autoptr(WeftTrace) other_build = load_perfetto_frame("6:0", 1);
    g_autoptr(WeftTrace) other_writer = load_perfetto_frame("", 0);
    const WeftTrace *unnamed[] = {other_build, other_writer};
    for (size_t i = 0; i < G_N_ELEMENTS(unnamed); i++)
        g_assert_false(
            weft_stack_function(&unnamed[i]->stacks, unnamed[i]->threads[0].samples[0].stack)
                ->has_symbol);
}

static void test_pprof(void)
{
    const struct {
        PprofForm form;
        int64_t time;
    } cases[] = {
        {form_pprof_go, 50 * MILLISECOND},
        {{{{"cpu", "microseconds"}}, {{30000}, {20000}}, .period_name = "cpu"}, 50 * MILLISECOND},
        {{{{"samples", "count"}}, {{3}, {2}}, .period_name = "cpu"}, 50 * MILLISECOND},
        {{{{"cpu", "nanoseconds"}, {"samples", "count"}}, .values = {{60, 1}, {40, 4}}}, 100},
        {{{{"cpu", "count"}}, .values = {{3}, {2}}}, 0},
        {{{{"cycles_sample", "count"}, {"cycles_event", "count"}}, .values = {{1, 60}, {4, 40}}},
         0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) bytes = form_pprof(cases[i].form);
        g_autoptr(WeftTrace) trace = check_load(bytes);
        g_assert_cmpstr(trace->format, ==, "pprof");
        g_assert_cmpuint(trace->counters.samples, ==, 5);
        assert_stack(&trace->stacks, trace->threads[0].samples[0].stack, "(leaf) < outer");
        assert_percent(trace, "leaf", 60);
        const int64_t time = weft_thread_weigh(trace->threads, (WeftSlice){0, 5});
        g_assert_cmpint(trace->sample_period ? time : 0, ==, cases[i].time);
    }
    PprofForm form = form_pprof_go;
    form.lacks_names = true;
    g_autoptr(GBytes) bytes = form_pprof(form);
    const WeftLoadOptions options = {.symbol_paths = ARGS(FORM_PROGRAM)};
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "input", &options, NULL);
    assert_stack(&trace->stacks, trace->threads[0].samples[0].stack, "leaf < outer");
}

static void test_pprof_refusals(void)
{
    const struct {
        PprofForm form;
        const char *part;
    } cases[] = {
        {{{{"alloc_objects", "count"}, {"alloc_space", "bytes"}}, .values = {{1, 8}}},
         "of `alloc_space`"},
        {{{{"contentions", "count"}, {"delay", "nanoseconds"}}, .values = {{1, 8}}}, "of `delay`"},
        {{{{"\xf0_sample", "count"}}, .values = {{1}}}, "of `\ufffd_sample`"},
        {{{{"samples", "count"}}, {{1}}, .period_name = "wallclock"}, "of `wallclock`"},
        {{{{"cpu", "nanoseconds"}}, .values = {{5}, {-5}}}, "negative values"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) bytes = form_pprof(cases[i].form);
        check_refusal(bytes, WEFT_ERROR_UNSUPPORTED, cases[i].part);
    }
    g_autoptr(GBytes) huge = form_pprof((PprofForm){{{"cpu", "seconds"}}, .values = {{INT64_MAX}}});
    check_refusal(huge, WEFT_ERROR_TOO_LARGE, "4194304 samples");
    g_autoptr(GBytes) whole = form_pprof(form_pprof_go);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) / 2);
    check_refusal(cut, WEFT_ERROR_DAMAGED, "cut short");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    g_test_add_func("/profiles/periods", test_periods);
    g_test_add_func("/profiles/threads-without-pids", test_threads_without_pids);
    g_test_add_func("/profiles/event-names", test_event_names);
    g_test_add_func("/profiles/commands", test_commands);
    g_test_add_func("/profiles/omission", test_omission);
    g_test_add_func("/profiles/unindented-frames", test_unindented_frames);
    g_test_add_func("/profiles/perf-reports", test_perf_reports);
    g_test_add_func("/profiles/folded", test_folded);
    g_test_add_func("/profiles/folded-scripts", test_folded_scripts);
    g_test_add_func("/profiles/perfetto-symbols", test_perfetto_symbols);
    g_test_add_func("/profiles/pprof", test_pprof);
    g_test_add_func("/profiles/pprof-refusals", test_pprof_refusals);
    g_test_add_func("/profiles/kernel-maps", test_kernel_maps);
    return g_test_run();
}
