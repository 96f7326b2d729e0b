/* weft compare */
#include "analysis/import/runs/runs.h"
#include "cli/command.h"
#include "cli/comparison.h"

/* Drops the runs with more threads. Returns false if none but the first has that many. */
static bool end_at(WeftRuns *runs, uint32_t threads)
{
    for (guint i = 1; i < runs->runs->len; i++) {
        if (weft_runs_get(runs, i)->threads == threads) {
            g_array_set_size(runs->runs, i + 1);
            return true;
        }
    }
    return false;
}

int weft_command_compare(int argc, char **argv)
{
    gboolean as_json = FALSE;
    int threads = 0;
    int rows = WEFT_COMPARISON_ROWS;
    g_auto(GStrv) symbols = NULL;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object", NULL},
        {"threads", 0, 0, G_OPTION_ARG_INT, &threads,
         "In a folder, explain the run with this many threads", "N"},
        {"top", 'n', 0, G_OPTION_ARG_INT, &rows, "Show this many functions and locks", "N"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &symbols,
         "Take missing names from these binaries or debug files", "PATH"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("BASE OTHER | FOLDER");
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context,
        "Explains why a run with more threads is not faster. For any other two recordings,\n"
        "shows what changed. FOLDER is one that `weft scale` wrote.");
    g_option_context_set_description(context, "Examples:\n"
                                              "  weft compare one-thread.weft four-threads.weft\n"
                                              "  weft compare --threads 2 weft-scale\n");
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    const bool is_folder = argc == 2 && !g_file_test(argv[1], G_FILE_TEST_IS_REGULAR);
    if (argc != 3 && !is_folder)
        return weft_command_misuse("give two recordings, or one folder from `weft scale`.");
    if (rows < 1 || threads < 0 || (threads > 0 && !is_folder))
        return weft_command_misuse(
            "--top and --threads take a number above 0, and --threads needs a folder.");

    g_autoptr(GError) error = NULL;
    const WeftLoadOptions options = {.symbol_paths = (const char *const *)symbols};
    g_autoptr(WeftRuns) runs = is_folder ? weft_runs_load_folder(argv[1], &options, &error)
                                         : weft_runs_load_pair(argv[1], argv[2], &options, &error);
    if (!runs)
        return weft_command_fail(error);
    if (threads > 0 && !end_at(runs, (uint32_t)threads))
        return weft_command_misuse(
            "the folder has no run with %d threads to set against its first.", threads);
    weft_print_comparison(runs, as_json, (uint32_t)rows);
    return WEFT_EXIT_OK;
}
