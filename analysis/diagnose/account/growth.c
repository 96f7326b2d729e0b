#include "analysis/diagnose/account/growth.h"

#include <math.h>

/* The same code varies by up to a third between runs on a shared machine. */
#define MIN_GROWTH 1.45

/* Contention slows the code that runs within about this long of it on the same thread. */
#define SIDE_EFFECT_REACH (INT64_C(5) * 1000 * 1000)

#define NOT_PLAIN_WORK                                                                             \
    (WEFT_OP_MEMORY | WEFT_OP_FUTEX | WEFT_OP_SPIN_CALL | WEFT_OP_KERNEL_SPIN | WEFT_OP_TEAM |     \
     WEFT_OP_IDLING)

double weft_sampling_noise(double before, double after, double sample_time)
{
    return 3 * sqrt(MAX(before + after, 0) * sample_time);
}

bool weft_has_grown(double before, double after, double factor, double sample_time)
{
    return after > MIN_GROWTH * factor * before &&
           after - factor * before > weft_sampling_noise(before, after, sample_time);
}

uint32_t weft_plain_work_function(const WeftLedger *ledger, uint32_t step)
{
    const WeftStudy *study = ledger->study;
    const WeftStep *work = &study->graph->steps[step];
    if (work->kind != WEFT_STEP_WORK || ledger->unclaimed[step] <= 0 ||
        study->is_housekeeping[work->thread] || weft_study_is_spin(study, work) ||
        (weft_study_operations(study, work) & WEFT_OP_MEMORY))
        return WEFT_NONE;
    return weft_study_inner_function(study, weft_step_stack(work));
}

static WeftPlainWork *profile(const WeftLedger *ledger)
{
    const WeftGraph *graph = ledger->study->graph;
    WeftPlainWork *functions = g_new0(WeftPlainWork, graph->trace->stacks.function_count);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const uint32_t function = weft_plain_work_function(ledger, i);
        if (function == WEFT_NONE)
            continue;
        const WeftSample *sample = graph->steps[i].sample;
        const double time = (double)graph->steps[i].duration * ledger->unclaimed[i];
        functions[function].time += time;
        if (sample && (sample->access & (WEFT_ACCESS_LOAD | WEFT_ACCESS_STORE)))
            functions[function].at_memory += time;
    }
    return functions;
}

/* Without what plain work leaves out. */
static WeftCounts *count(const WeftStudy *study)
{
    g_autofree bool *is_left_out = g_new(bool, study->trace->stacks.stack_count);
    for (uint32_t stack = 0; stack < study->trace->stacks.stack_count; stack++)
        is_left_out[stack] = study->operations[stack] & NOT_PLAIN_WORK;
    return weft_scope_counts(study->scope, is_left_out);
}

void weft_charge_functions(WeftLedger *ledger, const WeftGrowths *growths,
                           const WeftGrowthCharge *charges)
{
    const WeftGraph *graph = ledger->study->graph;
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const uint32_t function = weft_plain_work_function(ledger, i);
        if (function == WEFT_NONE || charges[function].time <= 0)
            continue;
        const WeftGrowthCharge *charge = &charges[function];
        const float share = (float)MIN(charge->time / growths->rows[function].other.time, 1);
        weft_ledger_charge(ledger, weft_ledger_find(ledger, charge->rules, 0),
                           &(WeftCharge){i, share * ledger->unclaimed[i],
                                         weft_step_stack(&graph->steps[i]), WEFT_NONE,
                                         charge->detail, false});
    }
}

static char *key_of(const WeftStacks *stacks, uint32_t function)
{
    const WeftFunction *row = &stacks->functions[function];
    return g_strconcat(stacks->modules[row->module].name, "\n", row->name, NULL);
}

static void match_base(const WeftLedger *base, const WeftStudy *study, WeftGrowths *growths)
{
    const WeftStacks *stacks = &study->trace->stacks;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < stacks->function_count; i++)
        g_hash_table_insert(by_name, key_of(stacks, i), &growths->rows[i]);
    const WeftStacks *before = &base->study->trace->stacks;
    g_autofree WeftPlainWork *functions = profile(base);
    g_autofree WeftCounts *counts = count(base->study);
    for (uint32_t i = 0; i < before->function_count; i++) {
        g_autofree char *key = key_of(before, i);
        WeftGrowth *row = g_hash_table_lookup(by_name, key);
        row = row ? row : &growths->rows[growths->count - 1];
        row->base.time += functions[i].time * study->work;
        row->base.at_memory += functions[i].at_memory * study->work;
        weft_counts_add(&row->base.counts, &counts[i], study->work);
    }
}

static void refresh(const WeftLedger *ledger, WeftGrowths *growths)
{
    g_autofree WeftPlainWork *functions = profile(ledger);
    for (uint32_t i = 0; i + 1 < growths->count; i++) {
        growths->rows[i].other.time = functions[i].time;
        growths->rows[i].other.at_memory = functions[i].at_memory;
    }
}

/* Adds what the control runs and the counters can be asked about. */
static void gather_evidence(const WeftStudy *study, WeftGrowths *growths)
{
    g_autofree WeftCounts *counts = count(study);
    for (uint32_t i = 0; i + 1 < growths->count; i++) {
        growths->rows[i].other.whole_time = growths->rows[i].other.time;
        growths->rows[i].other.counts = counts[i];
    }
    growths->has_control = study->base->control != NULL;
    if (growths->has_control || study->trace->counts->len > 0)
        weft_find_spread_sharing(study, growths);
}

double weft_growths_net_share(const WeftGrowths *growths)
{
    double net = 0;
    double gross = 0;
    for (const WeftGrowth *row = growths->rows; row < growths->rows + growths->count; row++) {
        net += row->other.time - row->base.time;
        gross += MAX(row->other.time - row->base.time, 0);
    }
    return net > 0 ? net / gross : 0;
}

/* The function of a claim on a CPU that can slow the code around it; or WEFT_NONE. */
static uint32_t contended_function(const WeftLedger *ledger, uint32_t suspect,
                                   const WeftCharge *charge)
{
    const WeftStep *step = &ledger->study->graph->steps[charge->step];
    if (weft_ledger_rules(ledger, suspect)->side_effect <= 0 ||
        (step->kind != WEFT_STEP_WORK && step->kind != WEFT_STEP_SPIN))
        return WEFT_NONE;
    return weft_study_inner_function(ledger->study, weft_step_stack(step));
}

/* The same, for claims of something that one thread does too, such as taking a free lock or writing
 * a line that is not shared. */
static uint32_t shared_function(const WeftLedger *ledger, uint32_t suspect,
                                const WeftCharge *charge)
{
    const WeftStep *step = &ledger->study->graph->steps[charge->step];
    const bool is_only_with_company =
        weft_study_is_spin(ledger->study, step) ||
        (weft_study_operations(ledger->study, step) & (WEFT_OP_MEMORY | WEFT_OP_FUTEX));
    return is_only_with_company ? WEFT_NONE : contended_function(ledger, suspect, charge);
}

static double *sum_claims(const WeftLedger *ledger, WeftGrowths *growths)
{
    double *claimed = g_new0(double, growths->count);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            const uint32_t function = shared_function(ledger, i, charge);
            if (function != WEFT_NONE)
                claimed[function] +=
                    (double)ledger->study->graph->steps[charge->step].duration * charge->share;
        }
    }
    for (uint32_t i = 0; i < growths->count; i++)
        growths->rows[i].is_contended = claimed[i] > WEFT_NOTICEABLE * growths->rows[i].other.time;
    return claimed;
}

/* Leaves each function at least the time that the base needs for it. */
static void give_back(WeftLedger *ledger, const WeftGrowths *growths, const double *claimed)
{
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            const uint32_t function = shared_function(ledger, i, charge);
            if (function == WEFT_NONE)
                continue;
            const WeftGrowth *row = &growths->rows[function];
            weft_ledger_return(ledger, charge,
                               (row->base.time - row->other.time) / MAX(claimed[function], 1));
        }
    }
}

/* Threads shorter than the time between samples are seen mostly while they start and end, which
 * makes too much of them look like overhead. No cure leaves less work than the base has. */
static void give_back_shortfall(WeftLedger *ledger, const WeftGrowths *growths)
{
    const uint32_t suspect = weft_ledger_lookup(ledger, &weft_cause_thread_churn, false);
    if (suspect == WEFT_NONE)
        return;
    double shortfall = 0;
    for (uint32_t i = 0; i < growths->count; i++)
        shortfall += growths->rows[i].base.time - growths->rows[i].other.time;
    double claimed = 0;
    const WeftStep *steps = ledger->study->graph->steps;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, suspect))
        claimed +=
            steps[charge->step].sample ? (double)steps[charge->step].duration * charge->share : 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, suspect)) {
        if (steps[charge->step].sample)
            weft_ledger_return(ledger, charge, shortfall / MAX(claimed, 1));
    }
}

/* For each step, the suspect of the nearest such claim on its thread, if that is within reach, or
 * else one in the same function. `budgets` gets the most that each suspect's side effects can come
 * to. */
static uint32_t *find_neighbours(const WeftLedger *ledger, const WeftGrowths *growths,
                                 double *budgets)
{
    const WeftGraph *graph = ledger->study->graph;
    uint32_t *neighbour = g_new(uint32_t, graph->step_count + 1);
    g_autofree uint32_t *claimant = g_new(uint32_t, growths->count);
    g_autofree int64_t *distance = g_new(int64_t, graph->step_count + 1);
    for (uint32_t i = 0; i < graph->step_count; i++) {
        neighbour[i] = WEFT_NONE;
        distance[i] = SIDE_EFFECT_REACH;
    }
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            if (contended_function(ledger, i, charge) == WEFT_NONE)
                continue;
            neighbour[charge->step] = claimant[contended_function(ledger, i, charge)] = i;
            distance[charge->step] = 0;
            budgets[i] += weft_ledger_rules(ledger, i)->side_effect * charge->share *
                          (double)graph->steps[charge->step].duration;
        }
    }
    for (uint32_t k = 1; k + 1 < 2 * graph->step_count; k++) {
        const uint32_t to = k < graph->step_count ? k : 2 * graph->step_count - 2 - k;
        const uint32_t from = k < graph->step_count ? to - 1 : to + 1;
        const WeftStep *step = &graph->steps[from];
        const int64_t further =
            distance[from] + (step->kind == WEFT_STEP_WORK ? step->duration : 0);
        if (step->thread == graph->steps[to].thread && further < distance[to]) {
            neighbour[to] = neighbour[from];
            distance[to] = further;
        }
    }
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const uint32_t function =
            neighbour[i] == WEFT_NONE ? weft_plain_work_function(ledger, i) : WEFT_NONE;
        if (function != WEFT_NONE && growths->rows[function].is_contended)
            neighbour[i] = claimant[function];
    }
    return neighbour;
}

/* Code that takes turns with contention finds its caches and store buffers in a worse state. Its
 * growth goes to that contention, unless the base never ran it. */
static void charge_side_effects(WeftLedger *ledger, const WeftGrowths *growths)
{
    const WeftGraph *graph = ledger->study->graph;
    g_autofree double *budgets = g_new0(double, weft_ledger_size(ledger) + 1);
    g_autofree double *wanted = g_new0(double, weft_ledger_size(ledger) + 1);
    g_autofree double *nearby = g_new0(double, growths->count);
    g_autofree uint32_t *neighbour = find_neighbours(ledger, growths, budgets);
    const double net = weft_growths_net_share(growths);
    for (int pass = 0; pass < 3; pass++) {
        for (uint32_t i = 0; i < graph->step_count; i++) {
            const uint32_t suspect = neighbour[i];
            const uint32_t function =
                suspect == WEFT_NONE ? WEFT_NONE : weft_plain_work_function(ledger, i);
            if (function == WEFT_NONE)
                continue;
            const WeftGrowth *row = &growths->rows[function];
            const double time = (double)graph->steps[i].duration * ledger->unclaimed[i];
            if (pass == 0) {
                nearby[function] += time;
                continue;
            }
            const bool is_new = function != 0 && row->base.time <= 0 &&
                                weft_has_grown(0, row->other.time, 1, growths->sample_time);
            if (is_new || nearby[function] <= row->other.time / 2 ||
                row->other.time <= row->base.time)
                continue;
            const double share =
                MIN(net * (row->other.time - row->base.time) / nearby[function], 1);
            if (pass == 1) {
                wanted[suspect] += share * time;
                continue;
            }
            const double granted = MIN(budgets[suspect] / MAX(wanted[suspect], 1), 1);
            weft_ledger_charge(ledger, suspect,
                               &(WeftCharge){i, (float)(share * granted) * ledger->unclaimed[i],
                                             WEFT_STACK_NONE, WEFT_NONE, WEFT_SIDE_EFFECT, false});
        }
    }
}

static double sum_plain_work(const WeftGrowths *growths)
{
    double time = 0;
    for (uint32_t i = 0; i < growths->count; i++)
        time += growths->rows[i].other.time;
    return time;
}

/* CPUs for which the program has no thread do not make up for the slowness of those that it uses.
 */
static void charge_machine(WeftLedger *ledger, WeftGrowths *growths)
{
    const double before = sum_plain_work(growths);
    weft_charge_shared_hardware(ledger, growths);
    refresh(ledger, growths);
    weft_charge_slower_cpus(ledger, growths);
    refresh(ledger, growths);
    const double after = sum_plain_work(growths);
    if (after < (1 - WEFT_NOTICEABLE) * before)
        ledger->full_speed_cpus =
            CLAMP(ledger->study->cpus * after / before, 1, ledger->full_speed_cpus);
}

void weft_charge_growth(const WeftLedger *base, WeftLedger *other)
{
    const WeftTrace *trace = other->study->trace;
    if (base->study->trace->counters.samples == 0 || trace->counters.samples == 0)
        return;
    g_autofree WeftGrowth *rows = g_new0(WeftGrowth, trace->stacks.function_count + 1);
    const int64_t before =
        (int64_t)((double)weft_study_sample_time(base->study) * other->study->work);
    const int64_t after = weft_study_sample_time(other->study);
    WeftGrowths growths = {rows, trace->stacks.function_count + 1, (double)MAX(before, after),
                           false};
    match_base(base, other->study, &growths);
    refresh(other, &growths);
    g_autofree double *claimed = sum_claims(other, &growths);
    gather_evidence(other->study, &growths);
    charge_machine(other, &growths);
    give_back(other, &growths, claimed);
    refresh(other, &growths);
    give_back_shortfall(other, &growths);
    refresh(other, &growths);
    charge_side_effects(other, &growths);
    refresh(other, &growths);
    weft_charge_spread_sharing(other, &growths);
    refresh(other, &growths);
    weft_charge_extra_work(other, &growths);
}
