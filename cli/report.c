/* `weft report` */
#include "analysis/export/report/report.h"
#include "cli/command.h"
#include "cli/scope_options.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *option;
    WeftReportPart part;
    const char *help;
} parts[] = {
    {"findings", WEFT_PART_FINDINGS, "Every finding, with its stack"},
    {"threads", WEFT_PART_THREADS, "Every thread, on a line of its own"},
    {"waits", WEFT_PART_WAITS, "What the threads were blocked on, and where"},
    {"locks", WEFT_PART_LOCKS, "Contended locks, with their waiters and holders"},
    {"latency", WEFT_PART_LATENCY, "Waits for a CPU, and who had it meanwhile"},
    {"longest", WEFT_PART_LONGEST, "The longest single waits and delays, with names"},
    {"wakers", WEFT_PART_WAKERS, "Who woke whom, and what ended the longest waits"},
    {"critical-path", WEFT_PART_CRITICAL_PATH, "The work and waits that set the elapsed time"},
    {"parallelism", WEFT_PART_PARALLELISM, "How many threads ran at once"},
    {"zones", WEFT_PART_ZONES, "Frames, zones and counters, and why the slow ones were"},
    {"system", WEFT_PART_SYSTEM, "Interrupts, idle states, CPU frequency, disks and the GPU"},
    {"flat", WEFT_PART_FLAT, "The profile by function"},
    {"modules", WEFT_PART_MODULES, "The profile by program and library"},
    {"tree", WEFT_PART_TREE, "The call tree, from the outermost callers"},
    {"bottom-up", WEFT_PART_BOTTOM_UP, "The call tree, from the hottest functions"},
    {"lines", WEFT_PART_LINES, "The profile by source line"},
    {"notes", WEFT_PART_NOTES, "All that is missing or doubtful in the trace"},
};

typedef struct {
    gboolean is_json;
    gboolean has_part[G_N_ELEMENTS(parts)];
    char *function;
    char *instant;
    char *events;
    char *limit;
    WeftEventFilter *filter;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_free(arguments->function);
    g_free(arguments->instant);
    g_free(arguments->events);
    g_free(arguments->limit);
    g_clear_pointer(&arguments->filter, weft_event_filter_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static void add_options(GOptionContext *context, Arguments *arguments)
{
    g_option_context_set_summary(context,
                                 "Prints where the time of a program's threads went: one screen by "
                                 "default,\nor the parts named below in full. FILE is a trace of "
                                 "any kind, or - for\nstandard input.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  weft report app.weft\n"
                 "  weft report --locks --from 1.5 --to 2 app.weft\n"
                 "  weft report --tree --profile wall --thread 'io-*' app.weft\n"
                 "  weft report --events 'event=sched_switch cpu=0' app.weft\n");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const GOptionEntry entries[] = {
            {parts[i].option, 0, 0, G_OPTION_ARG_NONE, &arguments->has_part[i], parts[i].help,
             NULL},
            G_OPTION_ENTRY_NULL,
        };
        g_option_context_add_main_entries(context, entries, NULL);
    }
    const GOptionEntry entries[] = {
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &arguments->function,
         "One function's callers, callees and lines", "NAME"},
        {"at", 0, 0, G_OPTION_ARG_FILENAME, &arguments->instant,
         "What each thread was doing at this instant", "SECONDS"},
        {"events", 0, 0, G_OPTION_ARG_FILENAME, &arguments->events,
         "The raw events that pass this filter, or with '' all", "FILTER"},
        {"limit", 'n', 0, G_OPTION_ARG_FILENAME, &arguments->limit,
         "Show this many rows of each table", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

/* On wrong usage, says so and returns false. */
static bool read_arguments(Arguments *arguments, WeftReportOptions *options)
{
    options->function = arguments->function;
    options->parts = (arguments->function ? WEFT_PART_FUNCTION : 0) |
                     (arguments->instant ? WEFT_PART_INSTANT : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        options->parts |= arguments->has_part[i] ? parts[i].part : 0;
    g_autoptr(GError) error = NULL;
    if (arguments->instant &&
        !weft_arguments_parse_seconds("--at", arguments->instant, &options->instant, &error)) {
        weft_command_misuse("%s", error->message);
        return false;
    }
    if (arguments->events) {
        options->parts |= WEFT_PART_EVENTS;
        options->events = arguments->filter = weft_event_filter_parse(arguments->events, &error);
    }
    if (error) {
        weft_command_misuse("The filter of --events is not valid. %s", error->message);
        return false;
    }
    /* 0 asks for each table's own default. */
    return g_strcmp0(arguments->limit, "0") == 0 ||
           weft_command_parse_count("--limit", arguments->limit, INT32_MAX, &options->limit);
}

static bool print_report(const WeftScope *scope, const WeftReportOptions *options, bool is_json,
                         GError **error)
{
    if (is_json)
        return weft_report_write_json(scope, options, stdout, error);
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    if (!weft_report_write_text(scope, options, &terminal, error))
        return false;
    fputs(terminal.text->str, stdout);
    return true;
}

int weft_command_report(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftScopeOptions) scope_options;
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    weft_scope_options_init(&scope_options, true, context);
    add_options(context, &arguments);
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;

    WeftReportOptions options = {.profile = scope_options.profile,
                                 .has_chosen_threads =
                                     scope_options.process || scope_options.thread};
    if (!read_arguments(&arguments, &options) || !weft_command_has_one_trace(argc, argv))
        return WEFT_EXIT_USAGE;

    g_autoptr(GError) error = NULL;

    g_auto(WeftSelection) selection = {0};
    if (!weft_selection_load(&selection, &scope_options, argv[1], &error))
        return weft_command_fail(error);
    options.target = selection.target;
    if (!print_report(selection.scope, &options, arguments.is_json, &error))
        return weft_command_fail(error);
    return WEFT_EXIT_OK;
}
