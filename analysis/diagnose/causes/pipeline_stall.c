/* Threads starved or held back by a slower stage, and the cost of passing work between stages. */
#include "analysis/diagnose/prose.h"
#include "analysis/diagnose/roles.h"

enum {
    SLOW_STAGE,
    HANDOVER
};

static bool passes_work(WeftReason reason)
{
    return reason == WEFT_REASON_CONDVAR || reason == WEFT_REASON_SEMAPHORE ||
           reason == WEFT_REASON_FUTEX || reason == WEFT_REASON_PIPE ||
           reason == WEFT_REASON_SOCKET || reason == WEFT_REASON_POLL;
}

static bool claim_gap(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge)
{
    const uint32_t function = weft_study_culprit(study, gap->culprit->moment.stack);
    if (!study->is_whole || !gap->victim || !passes_work(gap->victim->reason) ||
        study->sample_time == 0)
        return false;
    charge->object = gap->victim->wait->stack;
    charge->detail = SLOW_STAGE;
    return !weft_roles_are_peers(study->roles, gap->culprit->thread, gap->victim->thread, function);
}

/* The time from a wakeup until the thread runs. */
static bool claim_absence(const WeftStudy *study, const WeftPresence *absent, WeftCharge *charge)
{
    charge->detail = HANDOVER;
    charge->stack = absent->wait ? absent->wait->stack : WEFT_STACK_NONE;
    return study->is_whole && weft_state_is_runnable(absent->moment.state) &&
           passes_work(absent->reason) && weft_presence_awaits_peer(study, absent);
}

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    charge->detail = HANDOVER;
    return study->is_whole && (view->operations & WEFT_OP_SIGNALLING);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    if (found->detail == HANDOVER) {
        finding->summary =
            g_strdup_printf("Threads pass work to each other in such small pieces, in %s, "
                            "that they spend their time waking each other.",
                            place);
        finding->advice = g_strdup("Pass work on in batches, or give the queue more room.");
        return;
    }
    g_autofree char *thread = weft_prose_thread(study, weft_shares_top(found->threads, WEFT_NONE));
    g_autofree char *waiting =
        weft_prose_place(study, weft_shares_top(found->objects, 0), "a queue");
    finding->summary =
        g_strdup_printf("One stage holds the others up: %s is busy in %s, while other "
                        "threads wait for it in %s.",
                        thread, place, waiting);
    finding->advice = g_strdup("Make that stage faster, move some of its work to the waiting "
                               "threads, or run it on more threads.");
}

const WeftCauseRules weft_cause_pipeline_stall = {
    .cause = WEFT_CAUSE_PIPELINE_STALL,
    .claim_sample = claim_sample,
    .claim_absence = claim_absence,
    .claim_gap = claim_gap,
    .spreads_work = true,
    .describe = describe,
};
