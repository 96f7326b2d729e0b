/* weft scale */
#include "analysis/import/runs/runs.h"
#include "capture/format/error.h"
#include "cli/command.h"
#include "cli/comparison.h"
#include "cli/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>

#define DEFAULT_FOLDER "weft-scale"
#define DEFAULT_THREADS "1,2,4"
#define DEFAULT_REPEATS 3
#define MAX_REPEATS 100
#define MAX_THREADS 65536

typedef struct {
    char *counts;
    char *folder;
    char *prepare;
    char *input;
    int repeats;
    gboolean as_json;
    gboolean discards_output;
    bool sweeps_cpus;
} Arguments;

static void clear_arguments(Arguments *arguments)
{
    g_free(arguments->counts);
    g_free(arguments->folder);
    g_free(arguments->prepare);
    g_free(arguments->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static gboolean take_counts(const char *option, const char *value, gpointer data, GError **error)
{
    (void)error;
    Arguments *arguments = data;
    arguments->sweeps_cpus |= g_str_equal(option, "--cpus");
    if (value) {
        g_free(arguments->counts);
        arguments->counts = g_strdup(value);
    }
    return TRUE;
}

static GOptionContext *create_context(Arguments *into)
{
    const GOptionEntry entries[] = {
        {"threads", 0, 0, G_OPTION_ARG_CALLBACK, take_counts,
         "Run with these thread counts (" DEFAULT_THREADS ")", "N,..."},
        {"cpus", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, take_counts,
         "Vary the number of CPUs instead (1, 2, 4 and so on, up to all)", "N,..."},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &into->repeats,
         "Record each count this often (" G_STRINGIFY(DEFAULT_REPEATS) ")", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &into->folder,
         "Keep the recordings in this folder (" DEFAULT_FOLDER ")", "DIR"},
        {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &into->prepare,
         "Run this shell command before each run, untimed", "COMMAND"},
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &into->input,
         "Give each run this file as its standard input", "FILE"},
        {"discard-output", 0, 0, G_OPTION_ARG_NONE, &into->discards_output,
         "Drop the command's standard output", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &into->as_json, "Print one JSON object", NULL},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = g_option_context_new("-- COMMAND...");
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, into, NULL);
    g_option_group_add_entries(group, entries);
    g_option_context_set_main_group(context, group);
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_set_summary(
        context,
        "Runs a command with more and more threads, and explains where the speedup went.\n"
        "{threads} in the command is replaced by the count, and OMP_NUM_THREADS is set to it.\n"
        "Every run must do the same job. The command's output goes to standard error.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  sudo weft scale -- ./app --threads {threads}\n"
                 "  sudo weft scale --input big.tar --discard-output -- pigz -p {threads}\n");
    return context;
}

static int compare_counts(gconstpointer a, gconstpointer b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static void add_count(GArray *counts, uint32_t count)
{
    if (!g_array_binary_search(counts, &count, compare_counts, NULL))
        g_array_append_val(counts, count);
    g_array_sort(counts, compare_counts);
}

/* A single count is set against 1. */
static bool parse_counts(const char *text, uint32_t most, GArray *counts)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        guint64 count = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 1, most, &count, NULL))
            return false;
        add_count(counts, (uint32_t)count);
    }
    if (counts->len == 1)
        add_count(counts, 1);
    return counts->len > 1;
}

static bool choose_counts(const Arguments *arguments, uint32_t cpus, GArray *counts)
{
    if (!arguments->sweeps_cpus) {
        if (parse_counts(arguments->counts ? arguments->counts : DEFAULT_THREADS, MAX_THREADS,
                         counts))
            return true;
        weft_command_misuse(
            "--threads takes thread counts from 1 to %d, such as 1,2,4, and not only 1.",
            MAX_THREADS);
        return false;
    }
    for (uint32_t count = 1; !arguments->counts && count < 2 * cpus; count *= 2)
        add_count(counts, MIN(count, cpus));
    if (arguments->counts ? parse_counts(arguments->counts, cpus, counts) : counts->len > 1)
        return true;
    weft_command_misuse(
        "--cpus needs at least two different numbers of CPUs, up to the %u that there are here.",
        cpus);
    return false;
}

/* The default folder gets a number rather than being used twice. */
static char *create_folder(const char *chosen, GError **error)
{
    g_autofree char *folder = g_strdup(chosen ? chosen : DEFAULT_FOLDER);
    for (int number = 2; !chosen && g_file_test(folder, G_FILE_TEST_EXISTS); number++) {
        g_free(folder);
        folder = g_strdup_printf(DEFAULT_FOLDER "-%d", number);
    }
    if (g_mkdir_with_parents(folder, 0777) == 0 &&
        faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0)
        return g_steal_pointer(&folder);
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "cannot write to the folder %s: %s. Choose another with -o.", folder,
                g_strerror(errno));
    return NULL;
}

int weft_command_scale(int argc, char **argv)
{
    g_auto(Arguments) arguments = {.repeats = DEFAULT_REPEATS};
    g_autoptr(GOptionContext) context = create_context(&arguments);
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    char **command = argv + 1 + (argc > 1 && g_str_equal(argv[1], "--"));
    if (command >= argv + argc)
        return weft_command_misuse("say what to run, as in `weft scale -- ./app -j {threads}`.");
    if (arguments.repeats < 1 || arguments.repeats > MAX_REPEATS)
        return weft_command_misuse("--repeat takes a number from 1 to %d.", MAX_REPEATS);

    g_autoptr(GError) error = NULL;
    g_auto(WeftLauncher) launcher = {
        .command = (const char *const *)command,
        .prepare = arguments.prepare,
        .input = arguments.input,
        .discards_output = arguments.discards_output,
        .sweeps_cpus = arguments.sweeps_cpus,
    };
    if (!weft_launcher_init(&launcher, &error))
        return weft_command_fail(error);
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!choose_counts(&arguments, launcher.cpus->len, counts))
        return WEFT_EXIT_USAGE;

    g_autofree char *folder = create_folder(arguments.folder, &error);
    if (!folder)
        return weft_command_fail(error);
    if (!weft_scale_sweep(&launcher, counts, (uint32_t)arguments.repeats, folder, &error)) {
        if (!arguments.folder)
            g_rmdir(folder);
        return weft_command_fail(error);
    }
    g_autoptr(WeftRuns) runs = weft_runs_load_folder(folder, NULL, &error);
    if (!runs)
        return weft_command_fail(error);
    fprintf(stderr, "weft: the recordings are in %s; `weft view %s` shows the evidence.\n\n",
            folder, folder);
    weft_print_comparison(runs, arguments.as_json, WEFT_COMPARISON_ROWS);
    return WEFT_EXIT_OK;
}
