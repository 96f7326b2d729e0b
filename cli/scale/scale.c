/* `weft scale` */
#include "analysis/classify/declarations.h"
#include "analysis/import/arguments.h"
#include "cli/command.h"
#include "cli/scale/comparison.h"
#include "cli/scale/recorder_options.h"
#include "cli/scale/sweep.h"
#include "cli/sudo.h"
#include "format/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_FOLDER "weft-scale"
#define DEFAULT_THREADS "1,2,4"
#define DEFAULT_REPEATS 3
#define DEFAULT_MOST_REPEATS 9
#define MAX_REPEATS 100
#define MAX_THREADS 65536

typedef struct {
    WeftLoadArguments load;
    char *counts;
    char *repeats;
    char *most_repeats;
    char *folder;
    char *prepare;
    char *input;
    char *throughput;
    char *directory;
    gboolean stops_at_eof;
    gboolean discards_output;
    gboolean has_control;
    bool sweeps_cpus;
} Arguments;

static void arguments_deinit(Arguments *arguments)
{
    g_free(arguments->repeats);
    g_free(arguments->most_repeats);
    g_free(arguments->counts);
    g_free(arguments->folder);
    g_free(arguments->prepare);
    g_free(arguments->input);
    g_free(arguments->throughput);
    g_free(arguments->directory);
    weft_load_arguments_deinit(&arguments->load);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_deinit)

static gboolean take_counts(const char *option, const char *value, gpointer data, GError **error)
{
    Arguments *arguments = data;
    const bool is_cpus = g_str_equal(option, "--cpus");
    if (value && arguments->counts && is_cpus != arguments->sweeps_cpus) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "Give the counts to --threads or to --cpus, not to both.");
        return FALSE;
    }
    arguments->sweeps_cpus |= is_cpus;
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
         "Run with these thread counts (default: " DEFAULT_THREADS ")", "N,..."},
        {"cpus", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, take_counts,
         "Vary the CPUs instead (default: 1, 2, 4, ... all)", "N,..."},
        {"throughput", 0, 0, G_OPTION_ARG_FILENAME, &into->throughput,
         "Judge by the rate that this finds in the output", "REGEX"},
        {"control", 0, 0, G_OPTION_ARG_NONE, &into->has_control,
         "Also run one-thread copies at once; {copy} numbers them", NULL},
        {"repeat", 0, 0, G_OPTION_ARG_FILENAME, &into->repeats,
         "Record each count this often (default: " G_STRINGIFY(DEFAULT_REPEATS) ")", "N"},
        {"max-repeat", 0, 0, G_OPTION_ARG_FILENAME, &into->most_repeats,
         "Go on up to this many while in doubt (default: " G_STRINGIFY(DEFAULT_MOST_REPEATS) ")",
         "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &into->folder,
         "Keep the recordings here (default: " DEFAULT_FOLDER ")", "DIR"},
        {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &into->prepare,
         "Run this shell command before each run, untimed", "COMMAND"},
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &into->input,
         "Give each run this file as its standard input", "FILE"},
        {"discard-output", 0, 0, G_OPTION_ARG_NONE, &into->discards_output,
         "Drop the command's standard output", NULL},
        {"directory", 0, 0, G_OPTION_ARG_FILENAME, &into->directory, "Run the study in this folder",
         "DIR"},
        {"stop-on-eof", 0, 0, G_OPTION_ARG_NONE, &into->stops_at_eof,
         "Stop when standard input ends", NULL},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = g_option_context_new("-- COMMAND...");
    weft_load_arguments_init(&into->load, WEFT_ARGUMENTS_BLAME, context);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_set_summary(
        context, "Runs a command with more and more threads, and explains where the speedup went.\n"
                 "The count replaces {threads} in the command, and is in OMP_NUM_THREADS.\n"
                 "Every run must do the same job, or print a rate for --throughput. The command's\n"
                 "output goes to standard error.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  sudo weft scale -- ./app --threads {threads}\n"
                 "  sudo weft scale --cpus --repeat 5 -- ./app\n"
                 "  sudo weft scale --input big.tar --discard-output -- pigz -p {threads}\n"
                 "  sudo weft scale -p 1234 --throughput 'tps = (\\S+)' -- pgbench -c {threads}\n");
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
                "Cannot write to the folder %s: %s. Choose another with -o.", folder,
                g_strerror(errno));
    return NULL;
}

static bool plan_repeats(const Arguments *arguments, WeftSweepPlan *plan)
{
    plan->repeats = DEFAULT_REPEATS;
    if (!weft_command_parse_count("--repeat", arguments->repeats, MAX_REPEATS, &plan->repeats))
        return false;
    plan->most_repeats = arguments->repeats ? plan->repeats : DEFAULT_MOST_REPEATS;
    if (!weft_command_parse_count("--max-repeat", arguments->most_repeats, MAX_REPEATS,
                                  &plan->most_repeats))
        return false;
    if (arguments->repeats && plan->most_repeats < plan->repeats) {
        weft_command_misuse("--max-repeat cannot be less than --repeat.");
        return false;
    }
    plan->repeats = MIN(plan->repeats, plan->most_repeats);
    return true;
}

static bool plan_control(const WeftLauncher *launcher, WeftSweepPlan *plan)
{
    plan->copies =
        MIN(g_array_index(plan->counts, uint32_t, plan->counts->len - 1), launcher->cpus->len);
    if (launcher->has_server)
        weft_command_misuse(
            "--control runs copies of the program, which it cannot do for a server.");
    else if (plan->copies < 2)
        weft_command_misuse("--control needs at least two CPUs, to run copies side by side.");
    return !launcher->has_server && plan->copies >= 2;
}

static bool enter_directory(const char *directory, GError **error)
{
    if (!directory || chdir(directory) == 0)
        return true;
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "Cannot run the study in %s: %s. Name another folder.", directory,
                g_strerror(errno));
    return false;
}

/* A program that starts a study as root cannot signal it, but it can close its input. This thread
 * holds no lock, so the process may still fork. */
static void *interrupt_at_eof(G_GNUC_UNUSED void *data)
{
    char ignored[256];
    while (TEMP_FAILURE_RETRY(read(STDIN_FILENO, ignored, sizeof ignored)) > 0)
        continue;
    kill(getpid(), SIGTERM);
    return NULL;
}

static int study(const Arguments *arguments, WeftLauncher *launcher, const WeftSweepPlan *plan,
                 const WeftComparisonOutput *output)
{
    g_autoptr(GError) error = NULL;
    launcher->uses_sudo = weft_sudo_offer();
    /* The folder is entered as the user, since root may not be allowed in. */
    if (!weft_launcher_init(launcher, &error) || !enter_directory(arguments->directory, &error))
        return weft_command_fail(error);
    /* A mistake in this file must not show only after every run has been made. */
    const char *primitives = arguments->load.primitives;
    g_autoptr(WeftDeclarations) declarations G_GNUC_UNUSED =
        primitives ? weft_declarations_load(primitives, &error) : NULL;
    g_autofree char *folder = error ? NULL : create_folder(arguments->folder, &error);
    if (!folder)
        return weft_command_fail(error);

    weft_interruptions_hold();
    if (arguments->stops_at_eof)
        g_thread_unref(g_thread_new("weft-input", interrupt_at_eof, NULL));
    g_autoptr(WeftRuns) runs = weft_scale_sweep(launcher, plan, folder, &error);
    /* An interruption ends this process without a return. */
    g_clear_pointer(&launcher->setup, weft_shared_setup_destroy);
    if (runs) {
        fprintf(stderr, "weft: The recordings are in %s; `weft view %s` shows the evidence.\n\n",
                folder, folder);
    } else {
        if (!arguments->folder)
            g_rmdir(folder);
        weft_command_fail(error);
    }
    weft_interruptions_release();
    if (!runs)
        return WEFT_EXIT_FAILURE;
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    return weft_comparison_output_print(output, comparison);
}

int weft_command_scale(int argc, char **argv)
{
    g_auto(Arguments) arguments = {0};
    g_auto(WeftRecorderOptions) recorder = {0};
    g_auto(WeftComparisonOutput) output = {0};
    g_autoptr(GOptionContext) context = create_context(&arguments);
    weft_recorder_options_init(&recorder, context);
    weft_comparison_output_init(&output, context);
    g_autoptr(GArray) cpus = weft_launcher_list_cpus();
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    WeftSweepPlan plan = {.counts = counts};
    if (!weft_command_parse(context, &argc, &argv) || !weft_comparison_output_check(&output) ||
        !plan_repeats(&arguments, &plan))
        return WEFT_EXIT_USAGE;
    char **command = argv + 1 + (argc > 1 && g_str_equal(argv[1], "--"));
    if (command >= argv + argc)
        return weft_command_misuse("Say what to run, as in `weft scale -- ./app -j {threads}`.");

    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) throughput =
        arguments.throughput ? weft_throughput_compile(arguments.throughput, &error) : NULL;
    if (error)
        return weft_command_misuse("%s", error->message);
    g_auto(WeftLauncher) launcher = {
        .command = (const char *const *)command,
        .prepare = arguments.prepare,
        .input = arguments.input,
        .throughput = throughput,
        .discards_output = arguments.discards_output,
        .sweeps_cpus = arguments.sweeps_cpus,
        .cpus = cpus,
    };
    if (!choose_counts(&arguments, cpus->len, counts) ||
        !weft_recorder_options_apply(&recorder, &launcher,
                                     g_array_index(counts, uint32_t, counts->len - 1)) ||
        (arguments.has_control && !plan_control(&launcher, &plan)))
        return WEFT_EXIT_USAGE;
    plan.gate = output.gate;
    const WeftLoadOptions load = weft_load_arguments_options(&arguments.load);
    plan.load_options = &load;
    return study(&arguments, &launcher, &plan, &output);
}
