/* The diagnosis against the truth, on a part of the matrix that is quick to run: every program on 8
 * plain CPUs, and on one other machine. tests/bench/simulate.c runs all of it. */
#include "tests/simulator/prospect.h"
#include "tests/simulator/trial.h"

#include <math.h>

#define MOST_PREDICTION_ERROR 0.25
/* For each part of the account, as a share of all the CPUs' time. */
#define MOST_ACCOUNT_ERROR 0.10

typedef enum {
    VERDICT = 1 << 0,
    PREDICTION = 1 << 1,
    ACCOUNT = 1 << 2,
} Check;

/* Where the diagnosis is known to differ from the simulator. No cell may have a false finding. */
static const struct {
    const char *program;
    unsigned unchecked; /* Check */
} differences[] = {
    /* Its four faults save within 4% of the run of each other, and are put in another order. */
    {"four-small", VERDICT},
    /* Its base runs on an efficiency core, so it more than scales. */
    {"hybrid", VERDICT | PREDICTION | ACCOUNT},
    /* The advice, to reuse the memory, would save more than the simulator's fix does. */
    {"mmap-lock", PREDICTION},
    {"reader+mmap", VERDICT},
    /* One fault is inside the other, and each side books the overlap to another of them. */
    {"convoy-in-uneven", PREDICTION | ACCOUNT},
    {"convoy-in-reader", ACCOUNT},
    /* What is left once the herd is gone is booked to the thread that hands out the work. */
    {"herd", PREDICTION | ACCOUNT},
    /* The time that it takes to wake a barrier's threads counts as unexplained, and is partly
     * hidden behind the late thread. */
    {"uneven-0.3ms", PREDICTION | ACCOUNT},
    /* Its threads hardly overlap, so the recording cannot show how siblings slow each other. */
    {"convoy-crowded-base", PREDICTION},
};

static bool is_checked(const Trial *trial, Check check)
{
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++) {
        if (g_str_equal(differences[i].program, trial->cell.program->name))
            return !(differences[i].unchecked & check);
    }
    return true;
}

static void check_account(const Trial *trial)
{
    const double capacity =
        (double)trial->full.wall * MIN(trial->cell.cpus, cell_threads(&trial->cell));
    for (Loss loss = LOSS_NONE + 1; loss < LOSS_OVERHEAD; loss++) {
        const double truth = (double)trial_true_loss(trial, loss) / capacity;
        const double accounted = (double)trial_accounted_loss(trial, loss) / capacity;
        if (fabs(accounted - truth) > MOST_ACCOUNT_ERROR)
            g_test_fail_printf("%s took %.0f%% of the CPUs, and the account says %.0f%%",
                               loss_name(loss), 100 * truth, 100 * accounted);
    }
}

static void test_cell(gconstpointer data)
{
    g_autoptr(Trial) trial = trial_create(data, false);
    if ((trial->grade > GRADE_MINOR && is_checked(trial, VERDICT)) || trial->false_findings > 0) {
        g_test_fail_printf("%s, with %u false findings", grade_name(trial->grade),
                           trial->false_findings);
        return;
    }
    if (trial_needs_prediction(trial) && is_checked(trial, PREDICTION) &&
        fabs(trial_prediction_error(trial)) > MOST_PREDICTION_ERROR)
        g_test_fail_printf("the prediction is off by %.0f%%", 100 * trial_prediction_error(trial));
    /* Where other processes or siblings interfere too, lost time has no single true cause. */
    if (trial->matters && is_checked(trial, ACCOUNT) && trial->cell.setting != SETTING_BUSY &&
        trial->cell.setting != SETTING_SMT)
        check_account(trial);
}

/* One program for each kind of ceiling. tests/bench/forecasts.c scores all of them. */
static void test_forecasts(void)
{
    static const char *const rows[][2] = {
        {"openmp-rounds", "cpu-bound"},      {"convoy", "lock-contention"},
        {"serial-start", "serial-section"},  {"slow-reader", "pipeline-stall"},
        {"serial+convoy", "serial-section"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const Prospect prospect = prospect_judge(program_find(rows[i][0]), 16, 1);
        g_assert_cmpstr(prospect.cause, ==, rows[i][1]);
        g_assert_cmpfloat(fabs(prospect_error(prospect)), <=, MOST_PREDICTION_ERROR);
    }
}

static void add_cell(Cell cell)
{
    g_autofree char *path = g_strdup_printf("/matrix/%s/%u-%s", cell.program->name, cell.cpus,
                                            setting_name(cell.setting));
    g_test_add_data_func_full(path, g_memdup2(&cell, sizeof cell), test_cell, g_free);
}

int main(int argc, char **argv)
{
    static const Cell others[] = {
        {.cpus = 2, .setting = SETTING_BUSY},   {.cpus = 8, .setting = SETTING_SMT},
        {.cpus = 64, .setting = SETTING_PLAIN}, {.cpus = 8, .setting = SETTING_BUSY},
        {.cpus = 2, .setting = SETTING_PLAIN},  {.cpus = 8, .setting = SETTING_PINNED},
    };
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (size_t i = 0; programs()[i].name; i++) {
        const Cell *other = &others[i % G_N_ELEMENTS(others)];
        add_cell((Cell){&programs()[i], 8, SETTING_PLAIN, 1});
        add_cell((Cell){&programs()[i], other->cpus, other->setting, 1});
    }
    /* Other processes starve its one writer, so that its queue is always full. */
    add_cell((Cell){program_find("quick-writer"), 64, SETTING_BUSY, 1});
    g_test_add_func("/matrix/forecasts", test_forecasts);
    return g_test_run();
}
