#include "analysis/diagnose/diagnosis.h"

#include "analysis/diagnose/account/growth.h"
#include "analysis/query/sched/parallelism.h"

#include <stdlib.h>

#define MAX_REPLAY_ERROR 0.1

#define BIN_COUNT 64
#define MAX_EVIDENCE_THREADS 64

WeftDiagnosis *weft_diagnosis_create(const WeftScope *scope, WeftStudyKind kind, uint32_t threads,
                                     const WeftDiagnosis *base)
{
    return weft_diagnosis_of_study(
        weft_study_create(scope, kind, threads, base ? base->study : NULL), base);
}

WeftDiagnosis *weft_diagnosis_of_study(WeftStudy *study, const WeftDiagnosis *base)
{
    WeftDiagnosis *diagnosis = g_new(WeftDiagnosis, 1);
    diagnosis->base = base;
    diagnosis->study = study;
    diagnosis->ledger = weft_ledger_create(diagnosis->study);
    if (base)
        weft_charge_growth(base->ledger, diagnosis->ledger);
    weft_ledger_charge_gaps(diagnosis->ledger);
    diagnosis->account = weft_account_create(diagnosis->ledger, (WeftVariant){0});
    weft_account_predict(diagnosis->account);
    return diagnosis;
}

void weft_diagnosis_destroy(WeftDiagnosis *diagnosis)
{
    weft_account_destroy(diagnosis->account);
    weft_ledger_destroy(diagnosis->ledger);
    weft_study_destroy(diagnosis->study);
    g_free(diagnosis);
}

bool weft_diagnosis_is_rough(const WeftDiagnosis *diagnosis)
{
    const int64_t wall = diagnosis->study->wall;
    return (double)llabs(diagnosis->account->replayed - wall) > MAX_REPLAY_ERROR * (double)wall;
}

static bool ranks_before(const WeftAccount *account, uint32_t suspect, uint32_t other)
{
    const WeftWorth *left = &account->worths[suspect];
    const WeftWorth *right = &account->worths[other];
    if (left->saving != right->saving)
        return left->saving > right->saving;
    return left->cost != right->cost ? left->cost > right->cost : suspect < other;
}

uint32_t weft_account_next_best(const WeftAccount *account, uint32_t row, uint32_t below)
{
    uint32_t best = WEFT_NONE;
    for (uint32_t i = 0; i < weft_ledger_size(account->ledger); i++) {
        if (weft_ledger_suspect(account->ledger, i)->row == row &&
            account->worths[i].predicted >= 0 &&
            (below == WEFT_NONE || ranks_before(account, below, i)) &&
            (best == WEFT_NONE || ranks_before(account, i, best)))
            best = i;
    }
    return best;
}

static double measure_overlap(const WeftDiagnosis *diagnosis)
{
    const WeftStudy *study = diagnosis->study;
    const WeftAccount *account = diagnosis->account;
    const int64_t taken = account->costs[weft_cause_row(&weft_cause_other_processes)] +
                          account->costs[weft_cause_row(&weft_cause_recorder)];
    const double possible = (double)(study->cpu - account->quiet);
    if ((double)taken < WEFT_POOR_LOSS * (double)study->wall * study->cpus ||
        possible < WEFT_POOR_LOSS * (double)study->cpu)
        return 1;
    g_autoptr(GArray) times = weft_scope_parallelism(study->scope);
    int64_t seen = 0;
    for (guint running = 2; running < times->len; running++)
        seen += (running - 1) * g_array_index(times, int64_t, running);
    return MIN((double)seen / possible, 1);
}

static void measure_running(const WeftLedger *ledger, WeftOutcome *outcome)
{
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        const WeftSuspect *suspect = weft_ledger_suspect(ledger, i);
        if (suspect->is_gap || !weft_ledger_rules(ledger, i)->needs_overlap)
            continue;
        WEFT_FOR_EACH_CHARGE (charge, suspect) {
            const WeftStep *step = &ledger->study->graph->steps[charge->step];
            outcome->running[suspect->row] +=
                step->sample ? (int64_t)((double)step->duration * charge->share) : 0;
        }
    }
}

/* Where third processes fill the CPUs, a shortage of requests says nothing about the load. */
static void excuse_load(WeftOutcome *outcome)
{
    const uint32_t load = weft_cause_row(&weft_cause_load_generator);
    const uint32_t others = weft_cause_row(&weft_cause_other_processes);
    outcome->costs[others] += outcome->costs[load];
    outcome->worths[others] += outcome->worths[load];
    outcome->savings[others] += outcome->savings[load];
    outcome->costs[load] = outcome->worths[load] = outcome->savings[load] = 0;
}

WeftOutcome weft_diagnosis_outcome(const WeftDiagnosis *diagnosis)
{
    const WeftAccount *account = diagnosis->account;
    const int64_t wall = diagnosis->study->wall;
    const double kept = (double)account->quiet / (double)MAX(account->replayed, 1);
    WeftOutcome outcome = {.cpus = account->cpus,
                           .wall = wall,
                           .quiet = MAX((int64_t)((double)wall * MIN(kept, 1)), 1)};
    outcome.overlap = measure_overlap(diagnosis);
    outcome.gain = MAX(diagnosis->study->cpu - account->quiet, 0);
    measure_running(diagnosis->ledger, &outcome);
    outcome.sample_time = weft_study_sample_time(diagnosis->study);
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftCauseRules *rules = weft_cause_rules[row];
        int64_t excused =
            diagnosis->base
                ? (int64_t)((double)diagnosis->base->account->costs[row] * diagnosis->study->work)
                : 0;
        if (rules->base_cost)
            excused = MAX(excused, rules->base_cost(diagnosis->ledger->states[row]));
        const uint32_t best = weft_account_next_best(account, row, WEFT_NONE);
        outcome.costs[row] = weft_account_knows(account, row) ? account->costs[row] - excused : 0;
        outcome.savings[row] = best == WEFT_NONE ? 0 : account->worths[best].saving;
        outcome.predicted[row] = best == WEFT_NONE ? -1 : account->worths[best].predicted;
        outcome.worths[row] =
            best == WEFT_NONE
                ? 0
                : MAX(account->costs[row], outcome.savings[row] * account->cpus) - excused;
        if (rules->counts_only_growth && best != WEFT_NONE) {
            outcome.worths[row] = outcome.costs[row];
            outcome.savings[row] =
                CLAMP(outcome.costs[row] / account->cpus, 0, outcome.savings[row]);
            outcome.predicted[row] = outcome.quiet - outcome.savings[row];
        }
    }
    if (diagnosis->study->load && diagnosis->study->load->is_crowded_out)
        excuse_load(&outcome);
    return outcome;
}

static void scale_time(int64_t *time, double factor)
{
    *time = (int64_t)((double)*time * factor);
}

void weft_outcome_scale(WeftOutcome *outcome, double factor)
{
    scale_time(&outcome->wall, factor);
    scale_time(&outcome->quiet, factor);
    scale_time(&outcome->gain, factor);
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        scale_time(&outcome->running[row], factor);
        scale_time(&outcome->costs[row], factor);
        scale_time(&outcome->worths[row], factor);
        scale_time(&outcome->savings[row], factor);
        scale_time(&outcome->predicted[row], outcome->predicted[row] < 0 ? 1 : factor);
    }
}

/* The stretch around the time at which a suspect cost most. */
static WeftRange find_worst_stretch(const WeftAccount *account, const WeftSuspect *suspect)
{
    const WeftStudy *study = account->ledger->study;
    const int64_t from = study->scope->range.from;
    const int64_t width = study->wall / BIN_COUNT + 1;
    double bins[BIN_COUNT] = {0};
    WEFT_FOR_EACH_CHARGE (charge, suspect) {
        const WeftRange range = study->graph->steps[charge->step].range;
        const int64_t first = (range.from - from) / width;
        const int64_t last = MIN(MAX(range.to - 1 - from, 0) / width, BIN_COUNT - 1);
        for (int64_t bin = first; bin <= last; bin++)
            bins[bin] += weft_account_weigh(account, suspect, charge) / (double)(last - first + 1);
    }
    int peak = 0;
    for (int i = 1; i < BIN_COUNT; i++)
        peak = bins[i] > bins[peak] ? i : peak;
    int first = peak;
    int last = peak;
    while (first > 0 && bins[first - 1] >= bins[peak] / 3)
        first--;
    while (last + 1 < BIN_COUNT && bins[last + 1] >= bins[peak] / 3)
        last++;
    return weft_range_intersect(study->scope->range,
                                (WeftRange){from + first * width, from + (last + 1) * width});
}

static WeftCase gather(const WeftAccount *account, const WeftSuspect *suspect, int64_t cost)
{
    const WeftStudy *study = account->ledger->study;
    WeftCase found = {.state = account->ledger->states[suspect->row], .cost = cost};
    WEFT_FOR_EACH_CHARGE (charge, suspect) {
        const int64_t time = (int64_t)weft_account_weigh(account, suspect, charge);
        found.time += time;
        found.cpu_time += study->graph->steps[charge->step].sample && !suspect->is_gap ? time : 0;
        found.details[charge->detail] += time;
    }
    for (uint32_t i = 1; i < WEFT_SIDE_EFFECT; i++)
        found.detail = found.details[i] > found.details[found.detail] ? i : found.detail;

    WeftTally stacks;
    WeftTally threads;
    WeftTally objects;
    weft_tally_init(&stacks);
    weft_tally_init(&threads);
    weft_tally_init(&objects);
    WEFT_FOR_EACH_CHARGE (charge, suspect) {
        const int64_t time = MAX((int64_t)weft_account_weigh(account, suspect, charge), 0);
        if (charge->object != WEFT_NONE)
            weft_tally_add(&objects, charge->object, time, 1);
        /* The culprit is that of the evidence which the finding will describe. */
        if (charge->detail != found.detail)
            continue;
        if (weft_study_culprit(study, charge->stack))
            weft_tally_add(&stacks, charge->stack, time, 1);
        weft_tally_add(&threads, study->graph->steps[charge->step].thread, time, 1);
    }
    found.stacks = weft_tally_finish(&stacks);
    found.threads = weft_tally_finish(&threads);
    found.objects = weft_tally_finish(&objects);
    return found;
}

/* The costliest stack of the function that has a majority, down to the call that it makes into a
 * runtime; or else the costliest of all. */
static uint32_t choose_stack(const WeftStudy *study, const WeftCauseRules *rules, WeftCase *found)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const uint32_t majority =
        rules->names_majority ? weft_shares_majority(stacks, found->stacks) : WEFT_STACK_NONE;
    g_autoptr(GArray) by_function = weft_shares_by_culprit(stacks, found->stacks);
    const uint32_t costliest = weft_shares_top(by_function, WEFT_STACK_NONE);
    found->has_majority = majority != WEFT_STACK_NONE;
    return !majority || weft_study_culprit(study, costliest) == weft_study_culprit(study, majority)
               ? costliest
               : majority;
}

/* Whether the function spends most of its part of a case in calls to libraries. */
static bool is_mostly_in_calls(const WeftStudy *study, const WeftCase *found, uint32_t function)
{
    int64_t balance = 0;
    for (guint i = 0; i < found->stacks->len; i++) {
        const WeftShare *share = &g_array_index(found->stacks, WeftShare, i);
        if (weft_study_culprit(study, share->index) == function)
            balance += study->trace->stacks.stacks[share->index].via ? share->time : -share->time;
    }
    return balance >= 0;
}

static GArray *list_threads(const WeftStudy *study, uint32_t culprit)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (culprit != WEFT_NONE)
        g_array_append_val(threads, culprit);
    for (uint32_t i = 0; i < study->scope->thread_count && threads->len < MAX_EVIDENCE_THREADS;
         i++) {
        if (study->is_worker[study->scope->threads[i]] && study->scope->threads[i] != culprit)
            g_array_append_val(threads, study->scope->threads[i]);
    }
    return threads;
}

const WeftSuspect *weft_account_described(const WeftAccount *account, uint32_t index)
{
    WeftSuspect key = *weft_ledger_suspect(account->ledger, index);
    key.is_gap = false;
    const uint32_t twin = weft_row_set_find(&account->ledger->suspects, &key);
    return weft_ledger_suspect(account->ledger, twin == WEFT_NONE ? index : twin);
}

WeftFinding weft_account_describe(const WeftAccount *account, uint32_t index, int64_t cost)
{
    const WeftStudy *study = account->ledger->study;
    const WeftCauseRules *rules = weft_ledger_rules(account->ledger, index);
    const WeftSuspect *suspect = weft_account_described(account, index);
    WeftCase found = gather(account, suspect, cost);
    WeftFinding finding = {
        .cause = rules->cause,
        .cost = cost,
        .next_limit.cause = WEFT_CAUSE_UNEXPLAINED,
        .stack = choose_stack(study, rules, &found),
        .range = find_worst_stretch(account, suspect),
        .lock = WEFT_NONE,
    };
    finding.function = weft_study_culprit(study, finding.stack);
    found.is_in_call = is_mostly_in_calls(study, &found, finding.function);
    rules->describe(study, &found, &finding);
    finding.function = weft_study_culprit(study, finding.stack);
    finding.via =
        found.is_in_call ? weft_stack_via_function(&study->trace->stacks, finding.stack) : 0;

    const WeftLockUse *use =
        finding.lock == WEFT_NONE ? NULL : study->locks->use_of_lock[finding.lock];
    const uint32_t culprit = weft_shares_top(found.threads, WEFT_NONE);
    const uint32_t holder = use ? weft_shares_top(use->holder_threads, culprit) : culprit;
    finding.threads = list_threads(study, holder);
    g_array_unref(found.stacks);
    g_array_unref(found.threads);
    g_array_unref(found.objects);
    return finding;
}

void weft_finding_deinit(WeftFinding *finding)
{
    g_free(finding->next_limit.object);
    g_free(finding->object);
    g_free(finding->summary);
    g_free(finding->advice);
    g_array_unref(finding->threads);
}

WeftLimit weft_account_limit(const WeftAccount *account, uint32_t suspect)
{
    if (suspect == WEFT_NONE)
        return (WeftLimit){.cause = WEFT_CAUSE_UNEXPLAINED};
    WeftFinding finding = weft_account_describe(account, suspect, 0);
    const WeftLimit limit = {finding.cause, finding.function, g_steal_pointer(&finding.object)};
    weft_finding_deinit(&finding);
    return limit;
}
