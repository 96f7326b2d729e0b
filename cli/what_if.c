/* `weft what-if` */
#include "analysis/export/scaling/what_if.h"
#include "analysis/import/runs/runs.h"
#include "cli/command.h"
#include "cli/scope_options.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_ROWS 10

typedef struct {
    char **faster;
    char **locks;
    char **fixes;
    char *cpus;
    char *limit;
    gboolean is_quiet;
    gboolean is_json;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_strfreev(arguments->faster);
    g_strfreev(arguments->locks);
    g_strfreev(arguments->fixes);
    g_free(arguments->cpus);
    g_free(arguments->limit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static void add_options(GOptionContext *context, Arguments *into)
{
    const GOptionEntry entries[] = {
        {"faster", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->faster,
         "Run it and its callees this many times as fast", "FUNCTION=FACTOR"},
        {"without-lock", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->locks,
         "Remove this lock, or those taken in this function", "NAME"},
        {"fix", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &into->fixes,
         "Cure a finding, such as serial-section", "CAUSE[=FUNCTION]"},
        {"cpus", 0, 0, G_OPTION_ARG_FILENAME, &into->cpus, "Run on this many CPUs", "N"},
        {"quiet-machine", 0, 0, G_OPTION_ARG_NONE, &into->is_quiet,
         "Remove other processes and the recorder", NULL},
        {"limit", 'n', 0, G_OPTION_ARG_FILENAME, &into->limit,
         "Show this many functions (default: " G_STRINGIFY(DEFAULT_ROWS) ")", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &into->is_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context, "Replays a run with something changed, and says how long it would take and\n"
                 "what would limit it then. It also ranks the functions by what making each\n"
                 "twice as fast would save. FILE may be a folder that `weft scale` wrote.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  weft what-if app.weft\n"
                 "  weft what-if --faster parse_entry=3 app.weft\n"
                 "  weft what-if --without-lock cache_mutex --cpus 8 app.weft\n");
}

/* Cuts each text at its last equals sign, since an operator's name may have one too. */
static bool parse_faster(char **texts, GArray *faster)
{
    for (char **text = texts; text && *text; text++) {
        char *sign = strrchr(*text, '=');
        char *end = NULL;
        const double factor = sign && sign > *text ? g_ascii_strtod(sign + 1, &end) : 0;
        if (!(factor >= 1.0 / WEFT_MAX_FASTER && factor <= WEFT_MAX_FASTER) ||
            (*end && !g_str_equal(end, "x"))) {
            weft_command_misuse("--faster takes a function and a factor from 1/%d to %d, such as "
                                "parse=2 or parse=1.5, not `%s`.",
                                WEFT_MAX_FASTER, WEFT_MAX_FASTER, *text);
            return false;
        }
        *sign = '\0';
        const WeftFaster change = {*text, factor};
        g_array_append_val(faster, change);
    }
    return true;
}

static bool parse_fixes(char **texts, GArray *fixes)
{
    for (char **text = texts; text && *text; text++) {
        char *sign = strchr(*text, '=');
        if (sign)
            *sign = '\0';
        WeftFix fix = {0, sign && sign[1] ? sign + 1 : NULL};
        while (fix.cause < WEFT_CAUSE_START_UP && !g_str_equal(weft_cause_name(fix.cause), *text))
            fix.cause++;
        if (fix.cause == WEFT_CAUSE_START_UP) {
            g_autoptr(GString) names = g_string_new(NULL);
            for (WeftCause cause = 0; cause < WEFT_CAUSE_START_UP; cause++)
                g_string_append_printf(names, "%s%s", cause ? ", " : "", weft_cause_name(cause));
            weft_command_misuse("--fix takes one of %s; not `%s`.", names->str, *text);
            return false;
        }
        g_array_append_val(fixes, fix);
    }
    return true;
}

static int print(const WeftScope *scope, const WeftTrace *base, const WeftChanges *changes,
                 uint32_t rows, bool is_json)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftWhatIf) what_if = weft_what_if_create(scope, base, changes, &error);
    if (!what_if)
        return weft_command_fail(error);
    if (is_json) {
        g_autofree char *json = weft_what_if_to_json(what_if);
        fputs(json, stdout);
        return WEFT_EXIT_OK;
    }
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    weft_what_if_write_text(what_if, rows, &terminal);
    fputs(terminal.text->str, stdout);
    return WEFT_EXIT_OK;
}

int weft_command_what_if(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftScopeOptions) options;
    g_autoptr(GOptionContext) context = g_option_context_new("FILE");
    weft_scope_options_init(&options, false, context);
    add_options(context, &arguments);
    g_autoptr(GArray) faster = g_array_new(FALSE, FALSE, sizeof(WeftFaster));
    g_autoptr(GArray) fixes = g_array_new(FALSE, FALSE, sizeof(WeftFix));
    uint32_t cpus = 0;
    uint32_t rows = DEFAULT_ROWS;
    if (!weft_command_parse(context, &argc, &argv) || !parse_faster(arguments.faster, faster) ||
        !parse_fixes(arguments.fixes, fixes) ||
        !weft_command_parse_count("--cpus", arguments.cpus, WEFT_MAX_WHAT_IF_CPUS, &cpus) ||
        !weft_command_parse_count("--limit", arguments.limit, INT32_MAX, &rows) ||
        !weft_command_has_one_trace(argc, argv))
        return WEFT_EXIT_USAGE;
    const WeftChanges changes = {(const WeftFaster *)faster->data,
                                 faster->len,
                                 (const char *const *)arguments.locks,
                                 cpus,
                                 arguments.is_quiet,
                                 (const WeftFix *)fixes->data,
                                 fixes->len};

    g_autoptr(GError) error = NULL;
    if (!g_file_test(argv[1], G_FILE_TEST_IS_DIR)) {
        g_auto(WeftSelection) selection = {0};
        if (!weft_selection_load(&selection, &options, argv[1], &error))
            return weft_command_fail(error);
        return print(selection.scope, NULL, &changes, rows, arguments.is_json);
    }
    if (weft_load_arguments_have_range(&options.load) || options.process || options.thread)
        return weft_command_misuse("A folder's runs are replayed whole. To choose a part, name one "
                                   "recording inside it.");
    const WeftLoadOptions load = weft_scope_options_for_loading(&options);
    g_autoptr(WeftRuns) runs = weft_runs_load_folder(argv[1], &load, &error);
    if (!runs)
        return weft_command_fail(error);
    g_autoptr(WeftScope) scope = weft_scope_create(weft_runs_get(runs, runs->runs->len - 1)->trace);
    return print(scope, weft_runs_get(runs, 0)->trace, &changes, rows, arguments.is_json);
}
