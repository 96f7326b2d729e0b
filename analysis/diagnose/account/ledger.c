#include "analysis/diagnose/account/ledger.h"

#include "analysis/classify/runtimes/managed.h"
#include "analysis/diagnose/run/idling.h"

/* Threads with unequal work that were seen to be idle for less than this part of what their work
 * alone implies must have been making up for each other. */
#define MAX_SELF_BALANCED_IDLING 0.4

static uint32_t find_suspect(WeftLedger *ledger, uint32_t row, uint32_t function, bool is_gap)
{
    const uint32_t index =
        weft_row_set_add(&ledger->suspects, &(WeftSuspect){row, function, .is_gap = is_gap});
    WeftSuspect *suspect = &g_array_index(ledger->suspects.rows, WeftSuspect, index);
    if (!suspect->charges)
        suspect->charges = g_array_sized_new(FALSE, FALSE, sizeof(WeftCharge), 1);
    return index;
}

uint32_t weft_ledger_find(WeftLedger *ledger, const WeftCauseRules *rules, uint32_t function)
{
    return find_suspect(ledger, weft_cause_row(rules), function, false);
}

void weft_ledger_charge(WeftLedger *ledger, uint32_t suspect, const WeftCharge *charge)
{
    const WeftSuspect *owner = weft_ledger_suspect(ledger, suspect);
    g_array_append_vals(owner->charges, charge, 1);
    if (!owner->is_gap)
        ledger->unclaimed[charge->step] = MAX(ledger->unclaimed[charge->step] - charge->share, 0);
}

void weft_ledger_return(WeftLedger *ledger, WeftCharge *charge, double part)
{
    const float share = charge->share * (float)CLAMP(part, 0, 1);
    ledger->unclaimed[charge->step] += share;
    charge->share -= share;
}

uint32_t weft_ledger_lookup(const WeftLedger *ledger, const WeftCauseRules *rules, bool is_gap)
{
    return weft_row_set_find(&ledger->suspects,
                             &(WeftSuspect){weft_cause_row(rules), 0, .is_gap = is_gap});
}

/* Whether a step can show a fault of the program. To judge a gap, the threads' work must be told
 * apart, which it cannot be in generated code that has no names. And with none of the program's
 * code on its stack, a managed runtime is starting or ending. */
static bool can_show_fault(const WeftStudy *study, const WeftStep *step, bool is_gap)
{
    if (study->is_housekeeping[step->thread])
        return false;
    if (!is_gap || !step->sample)
        return true;
    const WeftStacks *stacks = &study->trace->stacks;
    const WeftFunction *culprit =
        &stacks->functions[weft_study_culprit(study, step->sample->stack)];
    if (stacks->modules[culprit->module].flags & WEFT_MODULE_JIT)
        return culprit->has_symbol;
    return !weft_stack_is_all_managed_runtime(stacks, step->sample->stack);
}

/* `gap` is NULL for the step itself. */
static void put_to_causes(WeftLedger *ledger, const WeftStep *step, const WeftGap *gap)
{
    const WeftStudy *study = ledger->study;
    const WeftCharge blank = {.step = (uint32_t)(step - study->graph->steps),
                              .share = 1,
                              .stack = weft_step_stack(step),
                              .object = WEFT_NONE};
    const bool may_blame = can_show_fault(study, step, gap != NULL);
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftCauseRules *rules = weft_cause_rules[row];
        const void *state = ledger->states[row];
        const bool is_fault = rules->role == WEFT_ROLE_FAULT || rules->role == WEFT_ROLE_OVERHEAD;
        if ((gap ? !rules->claim_gap : !rules->claim) || (rules->prepare && !state) ||
            (is_fault && !may_blame))
            continue;
        WeftCharge charge = blank;
        if (!(gap ? rules->claim_gap(study, state, gap, &charge)
                  : rules->claim(study, state, step, &charge)))
            continue;
        const uint32_t function =
            rules->is_by_function ? weft_study_culprit(study, charge.stack) : 0;
        weft_ledger_charge(ledger, find_suspect(ledger, row, function, gap != NULL), &charge);
        return;
    }
}

WeftLedger *weft_ledger_create(const WeftStudy *study)
{
    const WeftGraph *graph = study->graph;
    WeftLedger *ledger = g_new0(WeftLedger, 1);
    ledger->study = study;
    ledger->full_speed_cpus = study->usable_cpus;
    ledger->unclaimed = g_new(float, graph->step_count + 1);
    weft_row_set_init(&ledger->suspects, sizeof(WeftSuspect),
                      offsetof(WeftSuspect, is_gap) + sizeof(uint32_t));
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        if (weft_cause_rules[row]->prepare)
            ledger->states[row] = weft_cause_rules[row]->prepare(study);
    }
    for (uint32_t i = 0; i < graph->step_count; i++) {
        ledger->unclaimed[i] = 1;
        if (graph->steps[i].kind != WEFT_STEP_SIGNAL && graph->steps[i].kind != WEFT_STEP_RELEASE)
            put_to_causes(ledger, &graph->steps[i], NULL);
    }
    return ledger;
}

void weft_ledger_destroy(WeftLedger *ledger)
{
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++)
        g_array_unref(weft_ledger_suspect(ledger, i)->charges);
    weft_row_set_deinit(&ledger->suspects);
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++)
        g_free(ledger->states[row]);
    g_free(ledger->unclaimed);
    g_free(ledger);
}

static void charge_gap(const WeftGap *gap, void *ledger)
{
    put_to_causes(ledger, gap->step, gap);
}

/* Whether the threads that a replay leaves without work, while a peer still has some, really had
 * work until the end. */
static bool is_self_balancing(const WeftLedger *ledger, const WeftStepTiming *timings)
{
    const WeftStudy *study = ledger->study;
    const uint32_t suspect = weft_ledger_lookup(ledger, &weft_cause_load_imbalance, true);
    if (suspect == WEFT_NONE)
        return false;
    double implied = 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, suspect))
        implied += timings[charge->step].jobless;
    if (implied <= WEFT_NOTICEABLE * (double)study->wall * study->threads)
        return false;
    g_autoptr(GArray) idling = weft_idling_create(study);
    double seen = 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, suspect))
        seen += weft_idling_during(idling, &study->graph->steps[charge->step]);
    return seen < MAX_SELF_BALANCED_IDLING * implied;
}

void weft_ledger_charge_gaps(WeftLedger *ledger)
{
    const WeftStudy *study = ledger->study;
    const WeftGraph *graph = study->graph;
    g_autofree WeftStepTiming *timings = g_new(WeftStepTiming, graph->step_count + 1);
    g_autofree float *kept = g_memdup2(ledger->unclaimed, (graph->step_count + 1) * sizeof *kept);
    const WeftReplayOptions options = {study->usable_cpus, study->threads, .kept = kept};
    weft_graph_blend(graph, kept);
    weft_replay(graph, &options, timings);
    weft_visit_gaps(study, timings, charge_gap, ledger);
    ledger->is_self_balancing = is_self_balancing(ledger, timings);
}
