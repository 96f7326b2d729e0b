/* Threads that could run, and have no CPU to do it on. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"

enum {
    OTHER_PROCESS,
    PLACEMENT
};

static bool claim_recorder(const WeftStudy *study, const void *state, const WeftStep *step,
                           WeftCharge *charge)
{
    (void)state, (void)charge;
    const uint32_t intruder = weft_load_find_intruder(study->load, study->trace, step);
    return step->denial == WEFT_DENIAL_RECORDER ||
           (intruder != WEFT_NONE && weft_thread_is_recorders(study->trace, intruder));
}

const WeftCauseRules weft_cause_recorder = {
    .cause = WEFT_CAUSE_RECORDER,
    .role = WEFT_ROLE_REMARK,
    .claim = claim_recorder,
};

/* By thread: whether it hardly ever waits, and other processes keep it off the CPUs for longer than
 * it runs. */
static void *find_starved(const WeftStudy *study)
{
    const WeftGraph *graph = study->graph;
    g_autofree int64_t *balance = g_new0(int64_t, study->trace->thread_count + 1);
    for (const WeftStep *step = graph->steps; step < graph->steps + graph->step_count; step++) {
        if (step->kind == WEFT_STEP_WORK || step->denial == WEFT_DENIAL_PROCESS)
            balance[step->thread] +=
                step->kind == WEFT_STEP_WORK ? -step->duration : step->duration;
    }
    bool *is_starved = g_new0(bool, study->trace->thread_count + 1);
    for (uint32_t i = 0; i < study->trace->thread_count; i++) {
        if (balance[i] <= 0)
            continue;
        WeftShares shares;
        weft_track_shares(&study->trace->threads[i].track, study->scope->range, &shares);
        is_starved[i] = (double)weft_shares_blocked(&shares) <
                        WEFT_NOTICEABLE * (double)weft_shares_total(&shares);
    }
    return is_starved;
}

/* Queues run full or empty beside a starved thread, as they might never do on a quiet machine. If
 * it is too slow there too, its own work still holds the replay up. */
static bool awaits_starved(const WeftStudy *study, const bool *is_starved, const WeftStep *step)
{
    return weft_step_is_of_wait(step) && weft_reason_passes_work(step->reason) &&
           step->wait->waker_kind == WEFT_WAKER_THREAD && is_starved[step->wait->waker] &&
           (step->wait->lock == WEFT_NONE || !study->graph->is_meeting_place[step->wait->lock]);
}

/* The code that was kept waiting is not at fault, so these name no stack. */
static bool claim_others(const WeftStudy *study, const void *state, const WeftStep *step,
                         WeftCharge *charge)
{
    charge->stack = WEFT_STACK_NONE;
    if (awaits_starved(study, state, step))
        return true;
    const uint32_t intruder =
        step->denial == WEFT_DENIAL_PROCESS && !weft_load_holds_up(study->load, step)
            ? step->intruder
            : weft_load_find_intruder(study->load, study->trace, step);
    charge->detail = intruder != WEFT_NONE ? OTHER_PROCESS : PLACEMENT;
    if (intruder != WEFT_NONE)
        charge->object = study->trace->threads[intruder].process;
    return intruder != WEFT_NONE || step->denial == WEFT_DENIAL_PLACEMENT;
}

static void describe_others(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const WeftFigure share = weft_prose_share_of_cpus(study, found);
    if (found->detail == PLACEMENT) {
        finding->summary = g_strdup_printf("The scheduler leaves threads queued behind each other "
                                           "beside idle CPUs, which wastes %s of the CPUs' time.",
                                           share.text);
        finding->advice = g_strdup(
            "Use no more threads than there are CPUs, or pin each thread to a CPU of its own.");
        return;
    }
    finding->object = g_strdup(study->trace->processes[weft_shares_top(found->objects, 0)].name);
    finding->summary = g_strdup_printf(
        "Other processes, %s above all, kept the threads from %s of the CPUs' time.",
        finding->object, share.text);
    const uint32_t server = weft_scope_find_server(study->scope);
    finding->advice =
        server != WEFT_NONE
            ? weft_server_advice(study->trace, server)
            : g_strdup("Run it on a quieter machine or on CPUs of its own, or use fewer threads.");
}

const WeftCauseRules weft_cause_other_processes = {
    .cause = WEFT_CAUSE_OVERSUBSCRIPTION,
    .role = WEFT_ROLE_MACHINE,
    .prepare = find_starved,
    .claim = claim_others,
    .describe = describe_others,
};

static bool claim_affinity(const WeftStudy *study, const void *state, const WeftStep *step,
                           WeftCharge *charge)
{
    (void)study, (void)state;
    charge->stack = WEFT_STACK_NONE;
    return step->denial == WEFT_DENIAL_AFFINITY;
}

static void describe_affinity(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const char *cpus = study->trace->threads[weft_shares_top(found->threads, 0)].cpus;
    finding->summary = g_strdup_printf(
        "Threads are pinned to CPU %s and queue there, while %s of the CPUs' time goes unused.",
        cpus ? cpus : "?", weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup("Widen their affinity: look for taskset, sched_setaffinity, "
                               "OMP_PROC_BIND or an MPI launcher's binding.");
}

const WeftCauseRules weft_cause_affinity = {
    .cause = WEFT_CAUSE_OVERSUBSCRIPTION,
    .claim = claim_affinity,
    .describe = describe_affinity,
};
