/* `weft compare` */
#include "analysis/import/runs/runs.h"
#include "cli/command.h"
#include "cli/scale/comparison.h"

typedef struct {
    char *threads;
    char **symbols;
    char **own;
    char *primitives;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_free(arguments->threads);
    g_strfreev(arguments->symbols);
    g_strfreev(arguments->own);
    g_free(arguments->primitives);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static GOptionContext *create_context(Arguments *arguments)
{
    const GOptionEntry entries[] = {
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &arguments->threads,
         "In DIR, explain the run with this many threads", "N"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->symbols,
         "Take names from this binary, debug file or folder", "PATH"},
        {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->own,
         "Blame this function, library or source path first", "PATTERN"},
        {"primitives", 0, 0, G_OPTION_ARG_FILENAME, &arguments->primitives,
         "Read your own lock, barrier and idle functions from this file", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = g_option_context_new("BASE OTHER | DIR");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context, "Explains why a run with more threads is not faster. For any other two\n"
                 "recordings, shows what changed. DIR is a folder that `weft scale` wrote.");
    g_option_context_set_description(context, "Examples:\n"
                                              "  weft compare one-thread.weft four-threads.weft\n"
                                              "  weft compare before.weft after.weft\n"
                                              "  weft compare --threads 2 weft-scale\n");
    return context;
}

/* Drops the runs with more threads. Says which counts there are if none but the first has these. */
static bool end_at(WeftRuns *runs, uint32_t threads)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 1; i < runs->runs->len; i++) {
        if (weft_runs_get(runs, i)->threads == threads) {
            g_array_set_size(runs->runs, i + 1);
            return true;
        }
        g_string_append_printf(counts, "%s%u", i > 1 ? ", " : "", weft_runs_get(runs, i)->threads);
    }
    weft_command_misuse("The folder has no run to explain for --threads %u. Choose from %s.",
                        threads, counts->str);
    return false;
}

int weft_command_compare(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftComparisonOutput) output = {0};
    g_autoptr(GOptionContext) context = create_context(&arguments);
    weft_comparison_output_init(&output, context);
    uint32_t threads = 0;
    if (!weft_command_parse(context, &argc, &argv) || !weft_comparison_output_check(&output) ||
        !weft_command_parse_count("--threads", arguments.threads, INT32_MAX, &threads))
        return WEFT_EXIT_USAGE;
    const bool is_folder = argc == 2 && !g_file_test(argv[1], G_FILE_TEST_IS_REGULAR);
    if (argc != 3 && !is_folder)
        return weft_command_misuse("Name two recordings, or one folder from `weft scale`.");
    if (threads > 0 && !is_folder)
        return weft_command_misuse("--threads picks a run of a folder. With two recordings, "
                                   "leave it out.");

    g_autoptr(GError) error = NULL;
    const WeftLoadOptions options = {.symbol_paths = (const char *const *)arguments.symbols,
                                     .own_patterns = (const char *const *)arguments.own,
                                     .primitives = arguments.primitives};
    g_autoptr(WeftRuns) runs = is_folder ? weft_runs_load_folder(argv[1], &options, &error)
                                         : weft_runs_load_pair(argv[1], argv[2], &options, &error);
    if (!runs)
        return weft_command_fail(error);
    if (threads > 0 && !end_at(runs, threads))
        return WEFT_EXIT_USAGE;
    weft_comparison_output_print(&output, runs);
    return WEFT_EXIT_OK;
}
