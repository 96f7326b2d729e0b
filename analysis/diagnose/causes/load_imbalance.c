/* Threads finish their share at different times. */
#include "analysis/diagnose/prose.h"

enum {
    STRAGGLER,
    BARRIER
};

/* The last resort for a gap, once it is neither serial work nor another stage's. */
static bool claim_gap(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge)
{
    charge->detail = STRAGGLER;
    return study->is_whole && study->sample_time > 0 && study->is_worker[gap->culprit->thread];
}

static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    charge->detail = BARRIER;
    charge->stack = absent->wait ? absent->wait->stack : WEFT_STACK_NONE;
    return study->is_whole && weft_state_is_runnable(absent->moment.state) &&
           absent->reason == WEFT_REASON_BARRIER;
}

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    charge->detail = BARRIER;
    return study->is_whole &&
           ((view->operations & WEFT_OP_BARRIER) ||
            ((view->operations & WEFT_OP_OPENMP) && (view->operations & WEFT_OP_FUTEX)));
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    if (found->detail == BARRIER) {
        finding->summary =
            g_strdup_printf("Threads meet at a barrier in %s so often that waking each "
                            "other takes much of their time.",
                            place);
        finding->advice = g_strdup("Do more work between barriers.");
        return;
    }
    const WeftShare *last = &g_array_index(found->threads, WeftShare, 0);
    g_autofree char *thread = last->time > found->time / 3 * 2
                                  ? weft_prose_thread(study, last->index)
                                  : g_strdup("one thread or another");
    finding->summary = g_strdup_printf(
        "The work is shared out unevenly: %s is still in %s when others have finished their share, "
        "which leaves %s of the CPUs' time unused.",
        thread, place, weft_prose_share_of_run(study, found->time, study->cpus).text);
    finding->advice =
        g_strdup("Split the work into smaller pieces that threads take as they become "
                 "free; in OpenMP, that is schedule(dynamic).");
}

const WeftCauseRules weft_cause_load_imbalance = {
    .cause = WEFT_CAUSE_LOAD_IMBALANCE,
    .claim_sample = claim_sample,
    .claim_absence = claim_absence,
    .claim_gap = claim_gap,
    .spreads_work = true,
    .describe = describe,
};
