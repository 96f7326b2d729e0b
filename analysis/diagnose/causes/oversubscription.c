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
    const WeftTrace *trace = study->trace;
    const uint32_t intruder = weft_load_find_intruder(study->load, trace, step);
    return step->denial == WEFT_DENIAL_RECORDER ||
           (intruder != WEFT_NONE &&
            weft_is_recorder_name(trace->processes[trace->threads[intruder].process].program));
}

const WeftCauseRules weft_cause_recorder = {
    .cause = WEFT_CAUSE_RECORDER,
    .role = WEFT_ROLE_REMARK,
    .claim = claim_recorder,
};

/* The code that was kept waiting is not at fault, so these name no stack. */
static bool claim_others(const WeftStudy *study, const void *state, const WeftStep *step,
                         WeftCharge *charge)
{
    (void)state;
    charge->stack = WEFT_STACK_NONE;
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
