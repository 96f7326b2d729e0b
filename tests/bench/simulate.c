/* Scores the diagnosis on the simulated matrix: every program, CPU count and setting. */
#include "analysis/export/export.h"
#include "analysis/export/scaling/scaling.h"
#include "tests/simulator/trial.h"

#include <math.h>
#include <unistd.h>

typedef struct {
    char *program;
    int cpus;
    char *setting;
    int seed;
    gboolean is_single;
    gboolean shows_wrong_only;
    gboolean is_verbose;
    char *folder;
} Options;

typedef struct {
    uint32_t scored;
    uint32_t right;
    uint32_t healthy;
    uint32_t alarms;
    uint32_t findings;
    uint32_t false_findings;
    GArray *errors; /* double */
} Score;

static double milliseconds(int64_t time)
{
    return (double)time / 1e6;
}

static void print_line(const Trial *trial)
{
    const Cell *cell = &trial->cell;
    const int64_t lost = trial->comparison->lost;
    printf("%-22s %4u %-7s %-14s %7.1f", cell->program->name, cell->cpus,
           setting_name(cell->setting), grade_name(trial->grade), milliseconds(trial->full.wall));
    if (trial->predicted_fault)
        printf(" %7.1f", milliseconds(trial->predicted_fault->fixed_wall));
    else
        printf(" %7s", "-");
    if (trial->predicted_wall >= 0)
        printf(" %9.1f", milliseconds(trial->predicted_wall));
    else
        printf(" %9s", "-");
    if (trial->matters && lost > 0)
        printf(" %10.0f%% ",
               100.0 * (double)trial_accounted_loss(trial, LOSS_OVERHEAD) / (double)lost);
    else
        printf(" %11s ", "-");
    for (guint i = 0; i < trial->findings->len; i++) {
        const WeftFinding *finding = &g_array_index(trial->findings, WeftFinding, i);
        const char *cause = weft_cause_name(finding->cause);
        printf(" %s%s(%s)", trial_has_cause(trial, cause) ? "" : "!", cause,
               trial_function(trial, finding));
    }
    putchar('\n');
}

static void print_details(const Trial *trial)
{
    g_auto(WeftTerminal) terminal;
    weft_terminal_init(&terminal, STDOUT_FILENO);
    weft_comparison_write_text(trial->comparison, 8, &terminal);
    printf("\n%s\nThe truth, in ms\n", terminal.text->str);
    for (const Fault *fault = trial->faults; fault < trial->faults + trial->fault_count; fault++)
        printf("  Without %s in %s, the run takes %.1f.%s\n", loss_name(fault->pattern->cause),
               fault->pattern->functions ? fault->pattern->functions : "any function",
               milliseconds(fault->fixed_wall), fault->may_be_first ? " It may come first." : "");
    printf("  %-24s %9s %9s\n", "CPU time lost to", "truly", "by Weft");
    for (Loss loss = LOSS_NONE + 1; loss < LOSS_COUNT; loss++) {
        if (trial_true_loss(trial, loss) != 0 || trial_accounted_loss(trial, loss) != 0)
            printf("  %-24s %9.1f %9.1f\n", loss_name(loss),
                   milliseconds(trial_true_loss(trial, loss)),
                   milliseconds(trial_accounted_loss(trial, loss)));
    }
    putchar('\n');
}

static bool write_runs(const Trial *trial, const char *folder, GError **error)
{
    const Cell *cell = &trial->cell;
    for (guint i = 0; i < trial->runs->runs->len; i++) {
        const WeftRun *run = weft_runs_get(trial->runs, i);
        g_autofree char *path = g_strdup_printf("%s/%s-%u-%s-%s.weft", folder, cell->program->name,
                                                cell->cpus, setting_name(cell->setting), run->path);
        g_autoptr(WeftScope) scope = weft_scope_create(run->trace);
        if (!weft_export_to_file(weft_export_find_format("weft"), &(WeftExport){.scope = scope},
                                 path, error))
            return false;
    }
    return true;
}

static void add_trial(Score *score, const Trial *trial)
{
    const bool is_healthy = trial->fault_count == 0;
    score->healthy += is_healthy;
    score->alarms += trial->grade == GRADE_FALSE_ALARM;
    score->scored += !is_healthy && trial->grade != GRADE_MINOR;
    score->right += !is_healthy && trial->grade == GRADE_RIGHT;
    score->findings += trial->findings->len;
    score->false_findings += trial->false_findings;
    if (trial_needs_prediction(trial)) {
        const double error = fabs(trial_prediction_error(trial));
        g_array_append_val(score->errors, error);
    }
}

static void print_figure(const char *title, double value, const char *bound, double target)
{
    const bool holds = strcmp(bound, "least") == 0 ? value >= target : value <= target;
    printf("%-62s %5.1f%%   at %-5s %2.0f%%   %s\n", title, 100 * value, bound, 100 * target,
           holds ? "holds" : "MISSES");
}

static void print_share(const char *what, uint32_t part, uint32_t whole, const char *bound,
                        double target)
{
    g_autofree char *title = g_strdup_printf("%s (%u of %u)", what, part, whole);
    if (whole > 0)
        print_figure(title, (double)part / whole, bound, target);
}

static int compare_errors(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_score(const Score *score)
{
    putchar('\n');
    print_share("first finding right", score->right, score->scored, "least", 0.95);
    print_share("healthy runs with a finding", score->alarms, score->healthy, "most", 0);
    print_share("false findings", score->false_findings, score->findings, "most", 0.02);
    GArray *errors = score->errors;
    if (errors->len == 0)
        return;
    g_array_sort(errors, compare_errors);
    print_figure("prediction error, median", g_array_index(errors, double, errors->len / 2), "most",
                 0.10);
    print_figure("prediction error, ninth decile",
                 g_array_index(errors, double, errors->len * 9 / 10), "most", 0.25);
}

static GArray *choose_cells(const Options *options)
{
    static const uint32_t cpu_counts[] = {2, 8, 64};
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    for (const Program *program = programs(); program->name; program++) {
        for (size_t i = 0; i < (options->cpus ? 1 : G_N_ELEMENTS(cpu_counts)); i++) {
            for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
                const Cell cell = {program, options->cpus ? (uint32_t)options->cpus : cpu_counts[i],
                                   setting, (uint32_t)options->seed};
                if ((!options->program ||
                     g_pattern_match_simple(options->program, program->name)) &&
                    (!options->setting || strcmp(options->setting, setting_name(setting)) == 0))
                    g_array_append_val(cells, cell);
            }
        }
    }
    return cells;
}

static bool run_matrix(const Options *options, GError **error)
{
    g_autoptr(GArray) cells = choose_cells(options);
    if (cells->len == 0 || options->cpus < 0 || options->cpus > MAX_CPUS || options->cpus % 2) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "There is no such cell. See --help, and the programs in "
                    "tests/simulator/programs.c.");
        return false;
    }
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
    Score score = {.errors = errors};
    printf("%-22s %4s %-7s %-14s %7s %7s %9s %11s  %s\n", "program", "CPUs", "machine", "outcome",
           "wall ms", "fixed", "predicted", "unexplained", "findings (! is false)");
    for (guint i = 0; i < cells->len; i++) {
        g_autoptr(Trial) trial = trial_create(&g_array_index(cells, Cell, i), options->is_single);
        add_trial(&score, trial);
        if (options->shows_wrong_only && trial->grade <= GRADE_MINOR && trial->false_findings == 0)
            continue;
        print_line(trial);
        if (options->is_verbose)
            print_details(trial);
        if (options->folder && !write_runs(trial, options->folder, error))
            return false;
    }
    print_score(&score);
    return true;
}

int main(int argc, char **argv)
{
    Options options = {.seed = 1};
    const GOptionEntry entries[] = {
        {"program", 'p', 0, G_OPTION_ARG_STRING, &options.program, "Only these programs", "GLOB"},
        {"cpus", 'c', 0, G_OPTION_ARG_INT, &options.cpus, "An even count up to 64", "N"},
        {"machine", 'm', 0, G_OPTION_ARG_STRING, &options.setting, "plain, smt, pinned or busy",
         "KIND"},
        {"seed", 's', 0, G_OPTION_ARG_INT, &options.seed, "Of the noise (default: 1)", "N"},
        {"report", 'r', 0, G_OPTION_ARG_NONE, &options.is_single,
         "Judge the findings of one trace, without the base", NULL},
        {"wrong", 'w', 0, G_OPTION_ARG_NONE, &options.shows_wrong_only,
         "List only the cells with a mistake", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options.is_verbose,
         "Print each comparison in full, and the truth", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.folder,
         "Write each cell's two runs there", "FOLDER"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Scores the diagnosis on simulated programs.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || !run_matrix(&options, &error))
        fprintf(stderr, "simulate: %s\n", error->message);
    g_free(options.program);
    g_free(options.setting);
    g_free(options.folder);
    return error ? 2 : 0;
}
