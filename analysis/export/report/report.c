#include "analysis/export/report/section.h"

#include "analysis/model/parallel.h"
#include "analysis/query/profile/flat.h"
#include "format/error.h"

#include <math.h>

typedef enum {
    ALWAYS = 1 << 0,
    IN_OVERVIEW = 1 << 1,
    IN_JSON = 1 << 2, /* without being asked for */
} Presence;

/* In the order of the text. */
static const struct {
    uint32_t part;
    uint32_t presence;
    WeftTextSection *text;
    WeftJsonSection *json;
} sections[] = {
    {0, ALWAYS, weft_summary_text, weft_summary_json},
    {WEFT_PART_FINDINGS, IN_OVERVIEW | IN_JSON, weft_findings_text, weft_findings_json},
    {WEFT_PART_ZONES, IN_OVERVIEW | IN_JSON, weft_zones_text, weft_zones_json},
    {WEFT_PART_THREADS, IN_OVERVIEW | IN_JSON, weft_threads_text, weft_threads_json},
    {WEFT_PART_INSTANT, 0, weft_instant_text, weft_instant_json},
    {WEFT_PART_WAITS, IN_JSON, weft_waits_text, weft_waits_json},
    {WEFT_PART_LOCKS, IN_OVERVIEW | IN_JSON, weft_locks_text, weft_locks_json},
    {WEFT_PART_LATENCY, IN_OVERVIEW | IN_JSON, weft_latency_text, weft_latency_json},
    {WEFT_PART_LATENCY, IN_OVERVIEW | IN_JSON, weft_periodic_text, weft_periodic_json},
    {WEFT_PART_LATENCY, IN_JSON, weft_priorities_text, weft_priorities_json},
    {WEFT_PART_LONGEST, 0, weft_longest_text, weft_longest_json},
    {WEFT_PART_SYSTEM, IN_OVERVIEW | IN_JSON, weft_system_text, weft_system_json},
    {WEFT_PART_WAKERS, IN_JSON, weft_wakers_text, weft_wakers_json},
    {WEFT_PART_CRITICAL_PATH, IN_JSON, weft_critical_path_text, weft_critical_path_json},
    {WEFT_PART_PARALLELISM, IN_JSON, weft_parallelism_text, weft_parallelism_json},
    {WEFT_PART_FLAT, IN_OVERVIEW | IN_JSON, weft_functions_text, weft_functions_json},
    {WEFT_PART_MODULES, IN_JSON, weft_modules_text, weft_modules_json},
    {WEFT_PART_TREE, 0, weft_top_down_text, weft_top_down_json},
    {WEFT_PART_BOTTOM_UP, 0, weft_bottom_up_text, weft_bottom_up_json},
    {WEFT_PART_LINES, IN_JSON, weft_lines_text, weft_lines_json},
    {WEFT_PART_FUNCTION, 0, weft_function_text, weft_function_json},
    {WEFT_PART_EVENTS, 0, weft_events_text, weft_events_json},
    {0, ALWAYS, weft_notes_text, weft_notes_json},
};

static void report_deinit(WeftReport *report)
{
    weft_profile_destroy(report->profile);
    if (report->locks)
        g_clear_pointer(report->locks, g_array_unref);
    g_free(report->locks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftReport, report_deinit)

static bool find_instant(WeftReport *report, GError **error)
{
    const WeftRange range = report->trace->range;
    const double offset = round(report->options->instant * 1e9);
    if (!(offset >= 0 && offset <= (double)weft_range_length(range))) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "%g s is outside the trace. Choose an instant from 0 to %s.",
                    report->options->instant,
                    weft_format_seconds(weft_range_length(range), 1).text);
        return false;
    }
    report->instant = MAX(range.from, MIN(range.from + (int64_t)offset, range.to - 1));
    return true;
}

static bool find_function(WeftReport *report, GError **error)
{
    report->function = weft_flat_find_function(report->profile, report->options->function);
    if (report->function != WEFT_NONE)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                "No function named like `%s` has any %s here. --flat lists those that do.",
                report->options->function, weft_profile_kind_label(report->profile->kind));
    return false;
}

static bool report_init(WeftReport *report, const WeftScope *scope,
                        const WeftReportOptions *options, GError **error)
{
    *report = (WeftReport){
        .trace = scope->trace,
        .scope = scope,
        .options = options,
        .profile = weft_profile_create(scope, options->profile),
        .locks = g_new0(GArray *, 1),
        .function = WEFT_NONE,
        .is_overview = options->parts == 0,
    };
    weft_scope_shares(scope, &report->shares);
    return (!(options->parts & WEFT_PART_INSTANT) || find_instant(report, error)) &&
           (!(options->parts & WEFT_PART_FUNCTION) || find_function(report, error));
}

static bool is_shown(size_t section, const WeftReportOptions *options, uint32_t presence)
{
    return (sections[section].presence & (presence | (options->is_excerpt ? 0 : ALWAYS))) ||
           (sections[section].part & options->parts);
}

/* The text of each section, after a newline that stands for whatever comes before it. */
typedef struct {
    const WeftReport *report;
    WeftTerminal pieces[G_N_ELEMENTS(sections)];
} Drafts;

static void draft_section(Drafts *drafts, size_t section)
{
    const WeftReport *report = drafts->report;
    if (is_shown(section, report->options, report->is_overview ? IN_OVERVIEW : 0))
        sections[section].text(report, &drafts->pieces[section]);
}

/* The sections are independent, except that the locks take over what the findings have found. */
static void draft_job(uint32_t job, void *drafts)
{
    if (sections[job].part != WEFT_PART_LOCKS)
        draft_section(drafts, job);
    for (size_t i = job; sections[job].part == WEFT_PART_FINDINGS && i < G_N_ELEMENTS(sections);
         i++)
        if (sections[i].part == WEFT_PART_LOCKS)
            draft_section(drafts, i);
}

static void put_sections(const WeftReport *report, WeftTerminal *terminal)
{
    Drafts drafts = {.report = report};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        drafts.pieces[i] = *terminal;
        drafts.pieces[i].text = g_string_new("\n");
    }
    const WeftCounters *counters = &report->trace->counters;
    weft_parallel_run(G_N_ELEMENTS(sections), counters->switches + counters->samples, draft_job,
                      &drafts);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        const char *text = drafts.pieces[i].text->str + 1;
        g_string_append(terminal->text, text + (terminal->text->len == 0 && *text == '\n'));
        weft_terminal_deinit(&drafts.pieces[i]);
    }
}

bool weft_report_write_text(const WeftScope *scope, const WeftReportOptions *options,
                            WeftTerminal *terminal, GError **error)
{
    g_auto(WeftReport) report = {0};
    if (!report_init(&report, scope, options, error))
        return false;
    put_sections(&report, terminal);
    if (report.is_overview && scope->thread_count > 0) {
        weft_terminal_gap(terminal);
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "More: ",
                                "--threads --waits --locks --critical-path --flat --tree --help");
    }
    return true;
}

static char *write_json(const WeftScope *scope, const WeftReportOptions *options, FILE *out,
                        GError **error)
{
    g_auto(WeftReport) report = {0};
    if (!report_init(&report, scope, options, error))
        return NULL;
    g_autoptr(WeftJson) json = weft_json_create();
    weft_json_spill(json, out);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (is_shown(i, options, IN_JSON))
            sections[i].json(&report, json);
    return weft_json_finish(json);
}

char *weft_report_to_json(const WeftScope *scope, const WeftReportOptions *options, GError **error)
{
    return write_json(scope, options, NULL, error);
}

bool weft_report_write_json(const WeftScope *scope, const WeftReportOptions *options, FILE *out,
                            GError **error)
{
    g_autofree char *rest = write_json(scope, options, out, error);
    if (rest)
        fputs(rest, out);
    return rest != NULL;
}
