/* Threads do the same work in unequal shares, so some finish early. */
#include "analysis/diagnose/account/prose.h"

enum {
    SHARES,
    OPENMP,
    TASKS
};

/* A thread that itself waits for work takes it as it comes free. */
static bool takes_from_a_queue(const WeftStudy *study, uint32_t thread)
{
    const WeftThread *worker = &study->trace->threads[thread];
    for (uint32_t i = 0; i < worker->wait_count; i++) {
        const WeftWait *wait = &worker->waits[i];
        if (weft_reason_passes_work(worker->track.reason[wait->interval]) &&
            (wait->lock == WEFT_NONE || !study->graph->is_meeting_place[wait->lock]))
            return true;
    }
    return false;
}

static bool claim_gap(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge)
{
    (void)state;
    charge->detail = gap->is_in_region ? OPENMP : SHARES;
    return gap->shares_work && study->is_worker[gap->step->thread];
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    static const char *const advice[] = {
        [SHARES] = "Use smaller pieces of work, and start the largest first. If each thread has a "
                   "fixed share, let them take the pieces from a common queue instead.",
        [OPENMP] =
            "Use smaller pieces of work, and start the largest first. If the loop's schedule "
            "is static, try schedule(dynamic).",
        [TASKS] =
            "There are too few tasks, or some are much larger than others. Split the largest, "
            "or start them first.",
    };
    const WeftShare *last = &g_array_index(found->threads, WeftShare, 0);
    g_autofree char *thread = last->time > found->time / 2 ? weft_prose_thread(study, last->index)
                                                           : g_strdup("one thread or another");
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    finding->summary = g_strdup_printf(
        "The work is shared out unevenly: %s is still at it, %s, when others have finished their "
        "share. That leaves %s of the CPUs' time unused.",
        thread, place, weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup(
        advice[found->detail == SHARES && takes_from_a_queue(study, last->index) ? TASKS
                                                                                 : found->detail]);
}

const WeftCauseRules weft_cause_load_imbalance = {
    .cause = WEFT_CAUSE_LOAD_IMBALANCE,
    .names_majority = true,
    .claim_gap = claim_gap,
    .describe = describe,
};
