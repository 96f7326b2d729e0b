/* `weft compare` */
#include "analysis/import/arguments.h"
#include "analysis/import/runs/runs.h"
#include "cli/command.h"
#include "cli/scale/comparison.h"

typedef struct {
    char *threads;
    WeftLoadArguments load;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_free(arguments->threads);
    weft_load_arguments_deinit(&arguments->load);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static GOptionContext *create_context(Arguments *arguments, WeftComparisonOutput *output)
{
    const GOptionEntry entries[] = {
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &arguments->threads,
         "In DIR, explain the run with this many threads", "N"},
        {"max-slowdown", 0, 0, G_OPTION_ARG_FILENAME, &output->max_slowdown,
         "Exit with 3 if OTHER is clearly this much slower", "PERCENT"},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = g_option_context_new("BASE OTHER | DIR");
    weft_load_arguments_init(&arguments->load, WEFT_ARGUMENTS_SYMBOLS | WEFT_ARGUMENTS_BLAME,
                             context);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context, "Explains why a run with more threads is not faster. For any other two\n"
                 "recordings, or two folders, shows what changed. DIR is a folder that\n"
                 "`weft scale` wrote.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  weft compare one-thread.weft four-threads.weft\n"
                 "  weft compare before.weft after.weft\n"
                 "  weft compare --threads 2 weft-scale\n"
                 "  weft compare --max-slowdown 10 --markdown main-scale branch-scale\n");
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

static int compare_recordings(char **paths, const WeftLoadOptions *options,
                              const WeftComparisonOutput *output)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftRuns) runs = weft_runs_load_pair(paths[0], paths[1], options, &error);
    if (!runs)
        return weft_command_fail(error);
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    return weft_comparison_output_print(output, comparison);
}

/* `paths` has one folder or two, and then NULL. `threads` is 0 for all counts. */
static int compare_folders(char **paths, uint32_t threads, const WeftLoadOptions *options,
                           const WeftComparisonOutput *output)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftRuns) first = weft_runs_load_folder(paths[0], options, &error);
    g_autoptr(WeftRuns) second =
        first && paths[1] ? weft_runs_load_folder(paths[1], options, &error) : NULL;
    if (!first || (paths[1] && !second))
        return weft_command_fail(error);
    if (threads > 0 && (!end_at(first, threads) || (second && !end_at(second, threads))))
        return WEFT_EXIT_USAGE;
    g_autoptr(WeftComparison) comparison =
        second ? weft_comparison_of_studies(first, second, &error) : weft_comparison_create(first);
    return comparison ? weft_comparison_output_print(output, comparison) : weft_command_fail(error);
}

int weft_command_compare(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftComparisonOutput) output = {0};
    g_autoptr(GOptionContext) context = create_context(&arguments, &output);
    weft_comparison_output_init(&output, context);
    uint32_t threads = 0;
    if (!weft_command_parse(context, &argc, &argv) || !weft_comparison_output_check(&output) ||
        !weft_command_parse_count("--threads", arguments.threads, INT32_MAX, &threads))
        return WEFT_EXIT_USAGE;
    char *paths[] = {argc > 1 ? argv[1] : NULL, argc > 2 ? argv[2] : NULL};
    int folders = 0;
    int files = 0;
    for (int i = 1; i < argc; i++) {
        folders += g_file_test(argv[i], G_FILE_TEST_IS_DIR);
        files += g_file_test(argv[i], G_FILE_TEST_IS_REGULAR);
    }
    if (argc < 2 || argc > 3 || (files > 0 && (argc == 2 || folders > 0)))
        return weft_command_misuse("Name two recordings, or one or two folders from `weft scale`.");
    const bool has_folders = argc == 2 || folders > 0;
    if (threads > 0 && !has_folders)
        return weft_command_misuse("--threads picks a run of a folder. With two recordings, "
                                   "leave it out.");
    if (output.max_slowdown && argc == 2)
        return weft_command_misuse(
            "--max-slowdown needs two folders: the study before the change, and the one after it.");

    const WeftLoadOptions options = weft_load_arguments_options(&arguments.load);
    return has_folders ? compare_folders(paths, threads, &options, &output)
                       : compare_recordings(paths, &options, &output);
}
