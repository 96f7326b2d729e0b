#include "analysis/diagnose/findings.h"
#include "analysis/diagnose/shared_locks.h"

#include "analysis/diagnose/evidence.h"
#include "analysis/diagnose/latency/latency.h"
#include "analysis/diagnose/spread.h"

/* A shorter run is mostly start-up, and has too few samples. */
#define MIN_WALL (INT64_C(20) * 1000 * 1000)

/* A cause matters if it takes this share of the CPUs' time, alone or with its like. */
#define MIN_SHARE (2 * WEFT_NOTICEABLE)

/* A smaller cause is named if it is one of about this many that share the loss. */
#define MOST_LIKE_CAUSES 6

/* Waking threads is part of most other faults, and cheaper once they are cured. It leads only if
 * it saves this many times as much as they do. */
#define OVERHEAD_HANDICAP 3

/* A row of the table of causes that is to be a finding. */
typedef struct {
    uint32_t row;
    double share; /* of the CPUs' time */
    double saving;
    double rank;
} Choice;

static double capacity_of(const WeftOutcome *outcome, bool is_quiet)
{
    return (double)MAX(is_quiet ? outcome->quiet : outcome->wall, 1) * outcome->cpus;
}

static bool is_own(uint32_t row)
{
    return weft_cause_rules[row]->role == WEFT_ROLE_FAULT ||
           weft_cause_rules[row]->role == WEFT_ROLE_OVERHEAD;
}

void weft_outcomes_fill_overlap(WeftOutcome *outcomes, uint32_t count)
{
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        double cost = 0;
        double running = 0;
        double overlap = 0;
        for (uint32_t i = 0; weft_cause_rules[row]->needs_overlap && i < count; i++) {
            cost += (double)outcomes[i].costs[row];
            running += (double)MIN(outcomes[i].running[row], outcomes[i].costs[row]);
            overlap += outcomes[i].overlap;
        }
        if (cost < (double)(WEFT_MIN_SAMPLES * outcomes->sample_time) * sqrt(count))
            continue;
        for (WeftOutcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
            const double factor = (1 - outcome->overlap) / MAX(overlap, WEFT_NOTICEABLE * count);
            /* At worst, waiting takes back all that running side by side would gain. */
            const double most = (double)outcome->gain * (1 - outcome->overlap) * outcome->cpus;
            const double unseen = running * factor + MIN((cost - running) * factor, most);
            if (unseen <= 0)
                continue;
            if (outcome->predicted[row] < 0)
                outcome->predicted[row] = outcome->quiet;
            outcome->worths[row] = MAX(outcome->worths[row], outcome->costs[row]) + (int64_t)unseen;
            outcome->savings[row] += (int64_t)(unseen / outcome->cpus);
            outcome->quiet += (int64_t)(unseen / outcome->cpus);
        }
    }
}

bool weft_repeats_lack_overlap(const WeftRepeats *repeats)
{
    return WEFT_SPREAD(i, repeats->count, repeats->outcomes[i].overlap).median < 0.5;
}

static double explained_share(const WeftOutcome *outcome)
{
    int64_t sum = 0;
    int64_t most = 0;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        sum += is_own(row) ? MAX(outcome->costs[row], 0) : 0;
        most = is_own(row) ? MAX(most, outcome->worths[row]) : most;
    }
    return (double)MAX(sum, most) / capacity_of(outcome, true);
}

static int compare_choices(gconstpointer a, gconstpointer b)
{
    const Choice *left = a;
    const Choice *right = b;
    return left->rank != right->rank ? WEFT_COMPARE(right->rank, left->rank)
                                     : WEFT_COMPARE(right->share, left->share);
}

/* A cause that saves nothing alone is hidden behind another, and is left to be the next limit. */
static void choose_faults(const WeftRepeats *repeats, GArray *chosen)
{
    const WeftOutcome *all = repeats->outcomes;
    const uint32_t count = repeats->count;
    const double explained = WEFT_SPREAD(i, count, explained_share(&all[i])).median;
    const double loss =
        WEFT_SPREAD(i, count, weft_outcome_loss(&all[i], all[i].quiet, repeats->quiet_job)).median;
    const double least = CLAMP(explained / MOST_LIKE_CAUSES, WEFT_NOTICEABLE / 2, MIN_SHARE);
    const double quiet = WEFT_SPREAD(i, count, all[i].quiet).median;
    for (uint32_t row = 0; MAX(explained, loss) >= WEFT_POOR_LOSS && row < WEFT_RULES_COUNT;
         row++) {
        const WeftSpread share =
            WEFT_SPREAD(i, count, (double)all[i].worths[row] / capacity_of(&all[i], true));
        Choice choice = {row, share.median, WEFT_SPREAD(i, count, all[i].savings[row]).median, 0};
        choice.rank = choice.saving /
                      (weft_cause_rules[row]->role == WEFT_ROLE_OVERHEAD ? OVERHEAD_HANDICAP : 1);
        if (is_own(row) && share.median >= least &&
            (share.low >= least / 2 || share.median > explained / 2))
            g_array_append_val(chosen, choice);
    }
    g_array_sort(chosen, compare_choices);
    double total = 0;
    for (guint i = chosen->len; i-- > 0;) {
        const Choice *choice = &g_array_index(chosen, Choice, i);
        if (i > 0 && (choice->saving < WEFT_NOTICEABLE / 2 * quiet ||
                      weft_cause_rules[choice->row]->role == WEFT_ROLE_OVERHEAD))
            g_array_remove_index(chosen, i);
        else
            total += choice->share;
    }
    if (total < MIN_SHARE)
        g_array_set_size(chosen, 0);
}

/* What the machine takes comes after the program's own faults, however much it is. */
static void choose_machine(const WeftRepeats *repeats, GArray *chosen)
{
    const WeftOutcome *all = repeats->outcomes;
    const uint32_t count = repeats->count;
    const bool has_faults = chosen->len > 0;
    const double loss =
        WEFT_SPREAD(i, count, weft_outcome_loss(&all[i], all[i].wall, repeats->job)).median;
    g_autoptr(GArray) machine = g_array_new(FALSE, FALSE, sizeof(Choice));
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftSpread share = WEFT_SPREAD(
            i, count,
            (double)(has_faults ? all[i].savings[row] * all[i].cpus : all[i].worths[row]) /
                capacity_of(&all[i], false));
        const Choice choice = {row, share.median, WEFT_SPREAD(i, count, all[i].savings[row]).median,
                               0};
        if (weft_cause_rules[row]->role == WEFT_ROLE_MACHINE && share.median >= WEFT_POOR_LOSS &&
            share.low >= WEFT_NOTICEABLE &&
            (has_faults || repeats->job <= 0 || loss >= WEFT_POOR_LOSS))
            g_array_append_val(machine, choice);
    }
    g_array_sort(machine, compare_choices);
    g_array_append_vals(chosen, machine->data, machine->len);
}

static GArray *choose(const WeftRepeats *repeats)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(Choice));
    if (WEFT_SPREAD(i, repeats->count, repeats->outcomes[i].wall).median >= MIN_WALL) {
        choose_faults(repeats, chosen);
        choose_machine(repeats, chosen);
    }
    return chosen;
}

static WeftCause first_cause(const WeftRepeats *repeats)
{
    g_autoptr(GArray) chosen = choose(repeats);
    return chosen->len ? weft_cause_rules[g_array_index(chosen, Choice, 0).row]->cause
                       : WEFT_CAUSE_UNEXPLAINED;
}

bool weft_repeats_disagree(const WeftRepeats *repeats)
{
    const WeftCause cause = first_cause(repeats);
    uint32_t others = 0;
    for (uint32_t i = 0; i < repeats->count; i++)
        others += first_cause(&(WeftRepeats){&repeats->outcomes[i], 1, repeats->job,
                                             repeats->quiet_job}) != cause;
    return others > weft_spread_outliers(repeats->count);
}

static void predict_from_repeats(const WeftRepeats *repeats, uint32_t row, WeftFinding *finding)
{
    g_autofree double *values = g_new(double, repeats->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < repeats->count; i++) {
        if (repeats->outcomes[i].predicted[row] >= 0)
            values[count++] = (double)repeats->outcomes[i].predicted[row];
    }
    if (count == 0)
        values[count++] = (double)repeats->outcomes->quiet;
    const WeftSpread spread = weft_spread_of(values, count);
    finding->predicted_low = (int64_t)spread.low;
    finding->predicted_wall = (int64_t)spread.median;
    finding->predicted_high = (int64_t)spread.high;
}

/* For a cause that hardly shows in this repeat; or WEFT_NONE. */
static uint32_t find_largest(const WeftAccount *account, uint32_t row)
{
    uint32_t largest = WEFT_NONE;
    for (uint32_t i = 0; i < weft_ledger_size(account->ledger); i++) {
        if (weft_ledger_suspect(account->ledger, i)->row == row &&
            account->worths[i].time > (largest == WEFT_NONE ? 0 : account->worths[largest].time))
            largest = i;
    }
    return largest;
}

/* A cause's best suspect speaks for all the repeats. Any other must matter in this one by itself.
 */
static void add_findings(const WeftDiagnosis *shown, const WeftRepeats *repeats,
                         const Choice *choice, GArray *findings)
{
    const WeftAccount *account = shown->account;
    const WeftOutcome outcome = weft_diagnosis_outcome(shown);
    const uint32_t row = choice->row;
    uint32_t best = weft_account_next_best(account, row, WEFT_NONE);
    best = best == WEFT_NONE ? find_largest(account, row) : best;
    int64_t unclaimed = outcome.costs[row] > 0 ? outcome.costs[row] : MAX(outcome.worths[row], 0);
    const double net = (double)unclaimed / (double)MAX(account->costs[row], unclaimed + 1);
    for (uint32_t suspect = best; suspect != WEFT_NONE;
         suspect = weft_account_next_best(account, row, suspect)) {
        const WeftWorth *worth = &account->worths[suspect];
        const bool is_split = weft_cause_rules[row]->is_by_function && account->costs[row] > 0;
        if (suspect != best &&
            (!is_split || net * (double)worth->saving < MIN_SHARE * (double)account->quiet))
            break;
        const int64_t cost = is_split ? (int64_t)(net * (double)worth->cost) : unclaimed;
        WeftFinding finding = weft_account_describe(account, suspect, cost);
        finding.evidence = weft_evidence_of_suspect(account, suspect, &finding);
        finding.saving =
            suspect == best ? (int64_t)choice->saving : MIN(worth->saving, (int64_t)choice->saving);
        finding.predicted_wall = finding.predicted_low = finding.predicted_high = worth->predicted;
        if (suspect == best)
            predict_from_repeats(repeats, row, &finding);
        finding.predicted_wall = MIN(finding.predicted_wall, outcome.wall);
        finding.predicted_low = MIN(finding.predicted_low, finding.predicted_wall);
        finding.next_limit = weft_account_limit(account, weft_account_next_limit(account, suspect));
        finding.is_rough = weft_diagnosis_is_rough(shown) || weft_repeats_lack_overlap(repeats);
        finding.assumes_quiet =
            is_own(row) && (double)account->costs[weft_cause_row(&weft_cause_other_processes)] >
                               MIN_SHARE * capacity_of(&outcome, false);
        /* A second place of one cause may save less than the next cause does. */
        guint place = findings->len;
        while (is_own(row) && place > 0 &&
               g_array_index(findings, WeftFinding, place - 1).saving < finding.saving)
            place--;
        g_array_insert_val(findings, place, finding);
    }
}

GArray *weft_findings_create(const WeftDiagnosis *shown, const WeftRepeats *repeats)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(WeftFinding));
    g_array_set_clear_func(findings, (GDestroyNotify)weft_finding_deinit);
    g_autoptr(GArray) chosen = choose(repeats);
    for (guint i = 0; i < chosen->len; i++)
        add_findings(shown, repeats, &g_array_index(chosen, Choice, i), findings);
    return findings;
}

/* A study covers only the life of its threads. Outside that, other threads may wait for locks. */
static bool has_all_lock_waits(const WeftStudy *study, const WeftScope *scope)
{
    for (uint32_t i = 0; i < scope->trace->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[i];
        const WeftSlice all = weft_thread_waits(thread, scope->range);
        const WeftRange studied = study->scope->range;
        for (uint32_t k = all.first; scope->trace->lock_count > 0 && k < all.end; k++) {
            if (thread->waits[k].lock == WEFT_NONE)
                continue;
            const WeftRange wait = weft_range_intersect(
                weft_track_interval(&thread->track, thread->waits[k].interval), scope->range);
            const bool is_inside =
                wait.from >= studied.from && wait.from < studied.to && wait.to <= studied.to;
            if (!is_inside &&
                (scope->has_thread[i] || study->locks->use_of_lock[thread->waits[k].lock] ||
                 scope->trace->locks[thread->waits[k].lock].kind == WEFT_REASON_SEMAPHORE))
                return false;
        }
    }
    return true;
}

GArray *weft_scope_findings(const WeftScope *scope)
{
    return weft_scope_findings_and_locks(scope, NULL);
}

GArray *weft_scope_findings_and_locks(const WeftScope *scope, GArray **locks)
{
    g_autoptr(WeftDiagnosis) diagnosis = weft_diagnosis_create(scope, WEFT_STUDY_ALONE, 0, NULL);
    WeftOutcome outcome = weft_diagnosis_outcome(diagnosis);
    weft_outcomes_fill_overlap(&outcome, 1);
    GArray *findings = weft_findings_create(diagnosis, &(WeftRepeats){&outcome, 1, 0, 0});
    weft_findings_add_latency(diagnosis->study, findings);
    if (locks && has_all_lock_waits(diagnosis->study, scope))
        *locks = g_array_ref(diagnosis->study->locks->uses);
    return findings;
}
