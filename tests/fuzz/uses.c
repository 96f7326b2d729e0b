#include "tests/fuzz/uses.h"

#include "analysis/export/export.h"
#include "analysis/export/report/report.h"
#include "analysis/export/scaling/scaling.h"
#include "analysis/export/scaling/what_if.h"
#include "tests/fuzz/queries.h"

#include <json-glib/json-glib.h>
#include <sys/mman.h>

/* A few bytes can claim millions of samples, which only take time. */
#define MAX_SAMPLES 20000
#define ROWS 5

typedef struct {
    const WeftScope *scope;
    GBytes *bytes;
    GRand *random;
    WeftEventFilter *filter;
} Subject;

static uint32_t pick(const Subject *subject, uint32_t count)
{
    return (uint32_t)g_rand_int_range(subject->random, 0, (int32_t)count);
}

static void check_text(const char *text, size_t size)
{
    g_assert_true(g_utf8_validate_len(text, size, NULL));
    g_assert_null(memchr(text, '\033', size));
}

static void check_json(char *json)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) error = NULL;
    if (json)
        json_parser_load_from_data(parser, json, -1, &error);
    g_assert_no_error(error);
    g_free(json);
}

static WeftTerminal create_terminal(const Subject *subject)
{
    return (WeftTerminal){g_string_new(NULL), 40 + (int)pick(subject, 100),
                          .has_unicode = pick(subject, 2)};
}

static WeftReportOptions choose_options(const Subject *subject)
{
    const WeftTrace *trace = subject->scope->trace;
    const uint32_t parts[] = {0, ~(uint32_t)WEFT_PART_FUNCTION, WEFT_PART_FUNCTION};
    return (WeftReportOptions){
        .parts = parts[pick(subject, G_N_ELEMENTS(parts))],
        .profile = pick(subject, WEFT_PROFILE_KIND_COUNT),
        .function = trace->stacks.functions[pick(subject, trace->stacks.function_count)].name,
        .instant = (double)weft_range_length(trace->range) / 2e9,
        .events = subject->filter,
    };
}

static void write_report(const Subject *subject)
{
    const WeftReportOptions options = choose_options(subject);
    g_auto(WeftTerminal) terminal = create_terminal(subject);
    weft_report_write_text(subject->scope, &options, &terminal, NULL);
    check_text(terminal.text->str, terminal.text->len);
}

static void write_json(const Subject *subject)
{
    const WeftReportOptions options = choose_options(subject);
    check_json(weft_report_to_json(subject->scope, &options, NULL));
}

static void predict(const Subject *subject)
{
    const WeftStacks *stacks = &subject->scope->trace->stacks;
    const char *const names[] = {stacks->functions[pick(subject, stacks->function_count)].name,
                                 NULL};
    const WeftFaster faster = {names[0], pick(subject, 2) ? 2 : 0.001};
    const WeftFix fix = {pick(subject, WEFT_CAUSE_START_UP), pick(subject, 2) ? NULL : names[0]};
    const WeftChanges changes = {&faster,
                                 pick(subject, 2),
                                 pick(subject, 4) ? NULL : names,
                                 pick(subject, 5),
                                 pick(subject, 2),
                                 &fix,
                                 pick(subject, 4) == 0};
    g_autoptr(WeftWhatIf) what_if = weft_what_if_create_drawn(subject->scope, NULL, &changes, NULL);
    if (!what_if)
        return;
    g_auto(WeftTerminal) terminal = create_terminal(subject);
    weft_what_if_write_text(what_if, ROWS, &terminal);
    check_text(terminal.text->str, terminal.text->len);
    check_json(weft_what_if_to_json(what_if));
}

static void compare(const Subject *subject)
{
    g_autoptr(WeftRuns) runs = weft_runs_create();
    for (uint32_t threads = 1; threads <= 2; threads++)
        weft_runs_add(runs, "input", weft_trace_load_bytes(subject->bytes, "input", NULL, NULL))
            ->threads = threads;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    g_auto(WeftTerminal) terminal = create_terminal(subject);
    weft_comparison_write_text(comparison, ROWS, &terminal);
    check_text(terminal.text->str, terminal.text->len);
    check_json(weft_comparison_to_json(comparison));
}

static void query(const Subject *subject)
{
    fuzz_query_table(subject->scope, subject->random);
}

static void export(const Subject *subject, const WeftExportFormat *format)
{
    const uint32_t views = g_strv_length((char **)format->views);
    const WeftExport request = {
        .scope = subject->scope,
        .is_narrowed = pick(subject, 2),
        .profile = pick(subject, WEFT_PROFILE_KIND_COUNT),
        .view = pick(subject, MAX(views, 1)),
        .scrub = (format->flags & WEFT_FORMAT_SCRUBS) && pick(subject, 2),
    };
    FILE *out = fdopen(memfd_create("export", MFD_CLOEXEC), "w+");
    if (weft_export_to_stream(format, &request, out, "output", NULL)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(out), false, NULL);
        g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
        g_autoptr(GError) error = NULL;
        if (format == weft_export_find_format("weft")) {
            g_autoptr(WeftTrace) copy = weft_trace_load_bytes(bytes, "copy", NULL, &error);
            g_assert_no_error(error);
        } else if (!(format->flags & WEFT_FORMAT_BINARY) && g_bytes_get_size(bytes) > 0) {
            check_text(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        }
    }
    fclose(out);
}

static void narrow(WeftScope *scope, const Subject *subject)
{
    const int64_t quarter = weft_range_length(scope->range) / 4;
    if (pick(subject, 4) == 0)
        scope->range = (WeftRange){scope->range.from + quarter, scope->range.to - quarter};
    if (pick(subject, 4) == 0 && scope->trace->process_count > 0)
        weft_scope_set_process(scope, pick(subject, scope->trace->process_count));
}

void fuzz_use_trace(const WeftTrace *trace, GBytes *bytes, bool tries_all)
{
    static void (*const analyses[])(const Subject *) = {write_report, write_json, predict, compare,
                                                        query};
    if (trace->counters.samples > MAX_SAMPLES)
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_bytes_hash(bytes));
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftEventFilter) filter =
        weft_event_filter_parse(g_rand_boolean(random) ? "" : "pid>100", NULL);
    const Subject subject = {scope, bytes, random, filter};
    narrow(scope, &subject);

    const WeftExportFormat *formats = weft_export_formats();
    uint32_t count = 0;
    while (formats[count].name)
        count++;
    const bool exports = pick(&subject, 2);
    const uint32_t chosen = pick(&subject, exports ? count : G_N_ELEMENTS(analyses));
    for (uint32_t i = 0; i < G_N_ELEMENTS(analyses); i++)
        if (tries_all || (!exports && i == chosen))
            analyses[i](&subject);
    for (uint32_t i = 0; i < count; i++)
        if (tries_all || (exports && i == chosen))
            export(&subject, &formats[i]);
}
