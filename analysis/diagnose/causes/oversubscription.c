/* Threads that could run, and have no CPU to do it on. */
#include "analysis/diagnose/delays.h"
#include "analysis/diagnose/prose.h"
#include "analysis/query/sched/affinity.h"

enum {
    OTHER_PROCESS,
    AFFINITY,
    OWN_THREADS
};

/* The scheduler moves a queued thread to an idle CPU within a tick or so. */
#define MIN_QUEUE_TIME (INT64_C(1000) * 1000)

static void blame_intruder(const WeftStudy *study, uint32_t intruder, WeftCharge *charge)
{
    charge->detail = OTHER_PROCESS;
    charge->object = study->trace->threads[intruder].process;
    if (weft_thread_is_recorder(study->trace, intruder))
        charge->cause = WEFT_CAUSE_UNEXPLAINED;
}

static bool is_confined(const WeftStudy *study, uint32_t thread)
{
    const char *cpus = study->trace->threads[thread].cpus;
    return cpus && cpus != study->trace->start_cpus &&
           weft_cpus_count(study->trace, cpus) < study->cpus;
}

/* If every CPU that the program lacks is busy, one of the threads that has it; else WEFT_NONE. */
static uint32_t find_occupant(const WeftStudy *study, int64_t time)
{
    uint32_t occupant = WEFT_NONE;
    for (uint32_t cpu = 0; cpu < study->trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &study->trace->cpus[cpu].track;
        const uint32_t thread = study->may_use_cpu[cpu]
                                    ? track->thread[weft_cpu_track_find(track, time)]
                                    : WEFT_CPU_UNKNOWN;
        if (thread == WEFT_CPU_IDLE)
            return WEFT_NONE;
        if (thread != WEFT_CPU_UNKNOWN && !study->scope->has_thread[thread])
            occupant = thread;
    }
    return occupant;
}

static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    const uint32_t holder = absent->moment.cpu_holder;
    if (!weft_state_is_runnable(absent->moment.state) || holder >= WEFT_CPU_IDLE)
        return false;
    if (study->scope->has_thread[holder] && is_confined(study, absent->thread)) {
        charge->detail = AFFINITY;
        return true;
    }
    const uint32_t intruder =
        study->scope->has_thread[holder] ? find_occupant(study, absent->time) : holder;
    if (intruder != WEFT_NONE) {
        blame_intruder(study, intruder, charge);
        return true;
    }
    charge->detail = OWN_THREADS;
    return (study->trace->contents & WEFT_HAS_ALL_TASKS) && !absent->wait &&
           weft_range_length(absent->moment.range) >= MIN_QUEUE_TIME;
}

static bool claim_gap(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge)
{
    const uint32_t intruder = weft_delays_find_intruder(study->delays, gap->culprit->thread,
                                                        gap->culprit->moment.interval, gap->time);
    if (intruder != WEFT_NONE)
        blame_intruder(study, intruder, charge);
    return intruder != WEFT_NONE;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const WeftFigure share = weft_prose_share_of_run(study, found->time, study->cpus);
    /* The code that was kept waiting is not at fault. */
    finding->function = 0;
    finding->stack = WEFT_STACK_NONE;
    if (found->detail == OTHER_PROCESS) {
        finding->object =
            g_strdup(study->trace->processes[weft_shares_top(found->objects, 0)].name);
        finding->summary =
            g_strdup_printf("Other processes, %s above all, kept the threads from %s of "
                            "the CPUs' time.",
                            finding->object, share.text);
        finding->advice =
            g_strdup("Run it on a quieter machine or on CPUs of its own, or use fewer threads.");
    } else if (found->detail == AFFINITY) {
        const char *cpus = study->trace->threads[weft_shares_top(found->threads, 0)].cpus;
        finding->summary =
            g_strdup_printf("Threads are pinned to CPU %s and queue there, while %s of the "
                            "CPUs' time goes unused.",
                            cpus ? cpus : "?", share.text);
        finding->advice = g_strdup("Widen their affinity: look for taskset, sched_setaffinity, "
                                   "OMP_PROC_BIND or an MPI launcher's binding.");
    } else {
        finding->summary =
            g_strdup_printf("Threads queue behind each other on one CPU, while %s of the "
                            "CPUs' time goes unused or is spent waiting for them.",
                            share.text);
        finding->advice = g_strdup("Use no more threads than there are CPUs, and check that they "
                                   "are not pinned to the same one.");
    }
}

const WeftCauseRules weft_cause_oversubscription = {
    .cause = WEFT_CAUSE_OVERSUBSCRIPTION,
    .claim_absence = claim_absence,
    .claim_gap = claim_gap,
    .describe = describe,
};
