#include "analysis/diagnose/account/trial.h"

void weft_trial_init(WeftTrial *trial, const WeftLedger *ledger, WeftVariant variant)
{
    const uint32_t steps = ledger->study->graph->step_count;
    *trial = (WeftTrial){
        .ledger = ledger,
        .variant = variant,
        .is_cured = g_new0(bool, weft_ledger_size(ledger) + 1),
        .cpus = variant.cpus ? variant.cpus : ledger->study->usable_cpus,
        .timings = g_new0(WeftStepTiming, steps + 1),
        .kept = g_new(float, steps + 1),
    };
}

void weft_trial_deinit(WeftTrial *trial)
{
    g_free(trial->is_cured);
    g_free(trial->timings);
    g_free(trial->kept);
}

static void apply_cures(WeftTrial *trial)
{
    const WeftGraph *graph = trial->ledger->study->graph;
    for (uint32_t i = 0; i < graph->step_count; i++)
        trial->kept[i] = 1;
    for (uint32_t i = 0; i < weft_ledger_size(trial->ledger); i++) {
        const WeftSuspect *suspect = weft_ledger_suspect(trial->ledger, i);
        if (!trial->is_cured[i] || suspect->is_gap)
            continue;
        WEFT_FOR_EACH_CHARGE (charge, suspect)
            trial->kept[charge->step] = MAX(trial->kept[charge->step] - charge->share, 0);
    }
    for (uint32_t i = 0; trial->variant.kept && i < graph->step_count; i++)
        trial->kept[i] *= trial->variant.kept[i];
    weft_graph_blend(graph, trial->kept);
}

/* After a replay: the CPU time left idle during a suspect's work. */
static double idle_time(const WeftTrial *trial, uint32_t suspect)
{
    double idle = 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(trial->ledger, suspect))
        idle += trial->timings[charge->step].idle;
    return idle;
}

/* Where phases are shorter than the time between samples, spinning seems to be spread over all of
 * them. What is known to be serial takes its idle CPUs back from what then looks uneven. */
static void undo_smearing(WeftTrial *trial, double cpus)
{
    const WeftLedger *ledger = trial->ledger;
    double taken = 0;
    const uint32_t uneven = weft_ledger_lookup(ledger, &weft_cause_load_imbalance, true);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if (!weft_ledger_suspect(ledger, i)->is_gap)
            continue;
        WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, i)) {
            WeftStepTiming *timing = &trial->timings[charge->step];
            const float idle = (float)(cpus - 1) * trial->kept[charge->step] *
                               (float)ledger->study->graph->steps[charge->step].duration;
            if (charge->is_surely_alone && idle > timing->idle) {
                taken += idle - timing->idle;
                timing->idle = idle;
            }
        }
    }
    if (taken <= 0 || uneven == WEFT_NONE)
        return;
    const double left = MAX(1 - taken / MAX(idle_time(trial, uneven), 1), 0);
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(ledger, uneven))
        trial->timings[charge->step].idle *= (float)left;
}

/* Serial work outside the locks, which no lock's holds can overlap. */
static double serial_time(const WeftTrial *trial)
{
    const WeftStudy *study = trial->ledger->study;
    const uint32_t suspect = weft_ledger_lookup(trial->ledger, &weft_cause_serial_section, true);
    if (suspect == WEFT_NONE || trial->is_cured[suspect] ||
        weft_ledger_shares_out(trial->ledger, suspect))
        return 0;
    double time = 0;
    WEFT_FOR_EACH_CHARGE (charge, weft_ledger_suspect(trial->ledger, suspect)) {
        const WeftStep *step = &study->graph->steps[charge->step];
        if (study->locks->lock_around[weft_step_stack(step)] == WEFT_NONE &&
            trial->timings[charge->step].company <= 0)
            time += (double)step->duration * trial->kept[charge->step];
    }
    return time;
}

/* The holds that waiters witnessed, and the samples of code inside the lock, each give a part of
 * the time. The larger counts. */
int64_t weft_trial_lock_time(const WeftTrial *trial, const float *kept, uint32_t *busiest)
{
    const WeftStudy *study = trial->ledger->study;
    struct {
        double witnessed;
        double sampled;
        bool is_there;
    } *locks = g_malloc0_n(study->trace->lock_count + 1, sizeof *locks);
    uint32_t held = WEFT_NONE;
    for (uint32_t i = 0; study->locks->uses->len > 0 && i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const double time = (double)step->duration * trial->kept[i];
        if (step->kind == WEFT_STEP_ACQUIRE)
            locks[step->target].is_there |= !kept || kept[i] > 0;
        if (step->kind == WEFT_STEP_ACQUIRE || step->kind == WEFT_STEP_RELEASE)
            held = step->kind == WEFT_STEP_ACQUIRE && !step->wait ? step->target : WEFT_NONE;
        if (held != WEFT_NONE && (step->kind == WEFT_STEP_WORK || step->kind == WEFT_STEP_DELAY))
            locks[held].witnessed += time;
        const uint32_t around = study->locks->lock_around[weft_step_stack(step)];
        if (step->kind == WEFT_STEP_WORK && around != WEFT_NONE)
            locks[around].sampled += time;
    }
    double most = 0;
    for (uint32_t lock = 0; lock < study->trace->lock_count; lock++) {
        const double time = MAX(locks[lock].witnessed, locks[lock].sampled);
        if (locks[lock].is_there && time > most) {
            most = time;
            *busiest = lock;
        }
    }
    g_free(locks);
    return most > 0 ? MIN((int64_t)(most + serial_time(trial)), study->wall) : 0;
}

/* The replay does not run a server's load generator, which needs CPUs too. */
static int64_t time_with_load(const WeftTrial *trial)
{
    const WeftStudy *study = trial->ledger->study;
    const uint32_t suspect = weft_ledger_lookup(trial->ledger, &weft_cause_load_generator, false);
    if (suspect == WEFT_NONE || trial->is_cured[suspect])
        return 0;
    double cpu = (double)study->load->cpu;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        cpu += step->kind == WEFT_STEP_WORK ? (double)step->duration * trial->kept[i] : 0;
    }
    return MIN(MAX((int64_t)(cpu / trial->cpus), study->load->busiest_cpu), study->wall);
}

int64_t weft_trial_run(WeftTrial *trial)
{
    const WeftLedger *ledger = trial->ledger;
    const WeftStudy *study = ledger->study;
    apply_cures(trial);
    const WeftReplayOptions options = {
        .cpus = trial->cpus, .threads = study->threads, .kept = trial->kept};
    const int64_t wall = weft_replay(study->graph, &options, trial->timings);
    const double cpus = MIN(trial->cpus, study->threads);
    undo_smearing(trial, cpus);

    /* Work that is shared out runs on the CPUs that stood idle beside it. */
    double idle = 0;
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if ((weft_ledger_suspect(ledger, i)->is_gap && trial->is_cured[i]) ||
            weft_ledger_shares_out(ledger, i))
            idle += MAX(idle_time(trial, i), 0);
    }
    uint32_t lock = WEFT_NONE;
    const int64_t least = weft_trial_lock_time(trial, trial->kept, &lock);
    const int64_t loaded = time_with_load(trial);
    return MAX(wall - (int64_t)(idle / cpus), MAX(least, loaded));
}
