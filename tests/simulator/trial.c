#include "tests/simulator/trial.h"

/* Shares of the wall time: what fixes must save to matter, and what noise can make of a saving. */
#define LEAST_SAVING 0.10
#define SAVING_NOISE 0.02
/* A fix that saves this much of what the best one does may come first too. */
#define NEAR_TIE 0.85
/* Runs of a fixed variant on a machine whose other processes make its time vary. */
#define BUSY_REPEATS 3

const char *loss_name(Loss loss)
{
    static const char *const names[LOSS_COUNT] = {
        [LOSS_NONE] = "useful-work",
        [LOSS_QUOTA] = "cpu-quota",
        [LOSS_OVERSUBSCRIPTION] = "oversubscription",
        [LOSS_LOCK] = "lock-contention",
        [LOSS_KERNEL_LOCK] = "kernel-lock-contention",
        [LOSS_IO] = "io-wait",
        [LOSS_SLEEP] = "sleep",
        [LOSS_SPINNING] = "spinning",
        [LOSS_FALSE_SHARING] = "false-sharing",
        [LOSS_TRUE_SHARING] = "true-sharing",
        [LOSS_SERIAL] = "serial-section",
        [LOSS_IMBALANCE] = "load-imbalance",
        [LOSS_PIPELINE] = "pipeline-stall",
        [LOSS_HERD] = "thundering-herd",
        [LOSS_CHURN] = "thread-churn",
        [LOSS_EXTRA_WORK] = "extra-work",
        [LOSS_SLOWER_CPU] = "slower-cpu",
        [LOSS_OVERHEAD] = "unexplained",
    };
    return names[loss];
}

const char *setting_name(Setting setting)
{
    static const char *const names[SETTING_COUNT] = {"plain", "smt", "pinned", "busy"};
    return names[setting];
}

const char *grade_name(Grade grade)
{
    static const char *const names[] = {
        "right", "minor", "MISSED", "WRONG-CAUSE", "WRONG-ORDER", "WRONG-FUNCTION", "FALSE-ALARM"};
    return names[grade];
}

static int64_t measure(Cell cell, uint32_t fixes)
{
    const uint32_t repeats = cell.setting == SETTING_BUSY ? BUSY_REPEATS : 1;
    int64_t sum = 0;
    for (uint32_t i = 0; i < repeats; i++, cell.seed += 1000)
        sum += cell_run(&cell, cell_threads(&cell), fixes, false).wall;
    return sum / repeats;
}

static int compare_faults(const void *a, const void *b)
{
    const int64_t left = ((const Fault *)a)->fixed_wall;
    const int64_t right = ((const Fault *)b)->fixed_wall;
    return (left > right) - (left < right);
}

/* Tries each fix on a cell whose run takes `wall`, and marks those that save about the most. */
static void try_fixes(Trial *trial, Cell cell, int64_t wall)
{
    for (Fault *fault = trial->faults; fault < trial->faults + trial->fault_count; fault++)
        fault->fixed_wall = measure(cell, 1U << fault->stage);
    qsort(trial->faults, trial->fault_count, sizeof(Fault), compare_faults);
    const double best = (double)(wall - trial->faults[0].fixed_wall);
    const double enough = MIN(NEAR_TIE * best, best - SAVING_NOISE * (double)wall);
    for (Fault *fault = trial->faults; fault < trial->faults + trial->fault_count; fault++)
        fault->may_be_first |= (double)(wall - fault->fixed_wall) >= enough;
}

static void measure_faults(Trial *trial)
{
    const Cell cell = trial->cell;
    const Stage *stages = cell.program->stages;
    for (uint32_t i = 0; i < MAX_STAGES && stages[i].pattern; i++) {
        if (stages[i].pattern->cause != LOSS_NONE)
            trial->faults[trial->fault_count++] = (Fault){stages[i].pattern, i};
    }
    if (trial->fault_count == 0)
        return;
    /* Predictions are for a quiet machine, but the order that holds with the other processes is as
     * true as the one that holds without them. */
    const bool is_busy = cell.setting == SETTING_BUSY;
    if (is_busy && trial->fault_count > 1)
        try_fixes(trial, cell, measure(cell, 0));
    const Cell quiet = {cell.program, cell.cpus, is_busy ? SETTING_PLAIN : cell.setting, cell.seed};
    const int64_t wall = is_busy ? measure(quiet, 0) : trial->full.wall;
    const int64_t most = (int64_t)((1 - LEAST_SAVING) * (double)wall);
    try_fixes(trial, quiet, wall);
    trial->matters = trial->faults[0].fixed_wall <= most ||
                     (trial->fault_count > 1 && measure(quiet, UINT32_MAX) <= most);
}

static const Fault *find_fault(const Trial *trial, const char *cause)
{
    for (uint32_t i = 0; i < trial->fault_count; i++) {
        if (strcmp(loss_name(trial->faults[i].pattern->cause), cause) == 0)
            return &trial->faults[i];
    }
    return NULL;
}

bool trial_has_cause(const Trial *trial, const char *cause)
{
    const Cell *cell = &trial->cell;
    const bool shares_cpus = cell->setting == SETTING_BUSY ||
                             (cell->setting == SETTING_PINNED && cell_threads(cell) > cell->cpus);
    return find_fault(trial, cause) || strcmp(cause, loss_name(cell->program->next_limit)) == 0 ||
           (shares_cpus && strcmp(cause, loss_name(LOSS_OVERSUBSCRIPTION)) == 0) ||
           (cell->setting == SETTING_SMT && strcmp(cause, loss_name(LOSS_SLOWER_CPU)) == 0);
}

const char *trial_function(const Trial *trial, const WeftFinding *finding)
{
    return finding->function ? trial->full.trace->stacks.functions[finding->function].name : "";
}

static bool names_fault(const Trial *trial, const WeftFinding *finding, const Fault *fault)
{
    if (!fault->pattern->functions)
        return true;
    g_auto(GStrv) functions = g_strsplit(fault->pattern->functions, "|", -1);
    return g_strv_contains((const char *const *)functions, trial_function(trial, finding));
}

static Grade grade(const Trial *trial)
{
    if (trial->fault_count == 0)
        return trial->false_findings > 0 ? GRADE_FALSE_ALARM : GRADE_RIGHT;
    if (trial->findings->len == 0)
        return trial->matters ? GRADE_MISSED : GRADE_MINOR;
    const WeftFinding *first = &g_array_index(trial->findings, WeftFinding, 0);
    const Fault *fault = find_fault(trial, weft_cause_name(first->cause));
    if (!trial_has_cause(trial, weft_cause_name(first->cause)))
        return GRADE_WRONG_CAUSE;
    if (!trial->matters)
        return GRADE_MINOR;
    if (!fault || !fault->may_be_first)
        return GRADE_WRONG_ORDER;
    return names_fault(trial, first, fault) ? GRADE_RIGHT : GRADE_WRONG_FUNCTION;
}

static void judge(Trial *trial)
{
    trial->predicted_fault = trial->fault_count > 0 ? trial->faults : NULL;
    trial->predicted_wall = -1;
    for (guint i = 0; i < trial->findings->len; i++) {
        const WeftFinding *finding = &g_array_index(trial->findings, WeftFinding, i);
        const Fault *fault = find_fault(trial, weft_cause_name(finding->cause));
        trial->false_findings += !trial_has_cause(trial, weft_cause_name(finding->cause));
        if (i == 0 && fault && fault->may_be_first)
            trial->predicted_fault = fault;
        if (fault && fault == trial->predicted_fault && trial->predicted_wall < 0)
            trial->predicted_wall = finding->predicted_wall;
    }
    trial->grade = grade(trial);
}

/* Only a second run can show these. */
static bool needs_base(const Fault *fault)
{
    return fault->pattern->cause == LOSS_EXTRA_WORK || fault->pattern->cause == LOSS_SLOWER_CPU;
}

Trial *trial_create(const Cell *cell, bool is_single)
{
    Trial *trial = g_new0(Trial, 1);
    trial->cell = *cell;
    trial->base = cell_run(cell, 1, 0, true);
    trial->full = cell_run(cell, cell_threads(cell), 0, true);
    measure_faults(trial);
    trial->runs = weft_runs_create();
    weft_runs_add(trial->runs, "base", trial->base.trace)->threads = 1;
    weft_runs_add(trial->runs, "full", trial->full.trace)->threads = cell_threads(cell);
    trial->comparison = weft_comparison_create(trial->runs);
    if (is_single) {
        g_autoptr(WeftScope) scope = weft_scope_create(trial->full.trace);
        trial->findings = weft_scope_findings(scope);
        trial->matters = trial->matters && !needs_base(&trial->faults[0]);
    } else {
        trial->findings = g_array_ref(trial->comparison->findings);
    }
    judge(trial);
    return trial;
}

void trial_destroy(Trial *trial)
{
    g_array_unref(trial->findings);
    weft_comparison_destroy(trial->comparison);
    weft_runs_destroy(trial->runs);
    g_free(trial);
}

/* A program has no cure for slow CPUs, so none need be predicted. */
bool trial_needs_prediction(const Trial *trial)
{
    return trial->matters && (trial->predicted_wall >= 0 ||
                              trial->predicted_fault->pattern->cause != LOSS_SLOWER_CPU);
}

double trial_prediction_error(const Trial *trial)
{
    return trial->predicted_wall < 0
               ? 1
               : (double)trial->predicted_wall / (double)trial->predicted_fault->fixed_wall - 1;
}

int64_t trial_true_loss(const Trial *trial, Loss loss)
{
    return trial->full.account[loss] - trial->base.account[loss];
}

int64_t trial_accounted_loss(const Trial *trial, Loss loss)
{
    for (WeftCause cause = 0; cause < WEFT_CAUSE_COUNT; cause++) {
        if (strcmp(weft_cause_name(cause), loss_name(loss)) == 0)
            return trial->comparison->account[cause];
    }
    return 0;
}
