/* Threads held up by a slower stage or by their turn, and the cost of passing work between them. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"

enum {
    QUEUE,
    BARRIER
};

static bool wakes_for_work(const WeftGap *gap)
{
    return gap->signal && weft_reason_passes_work(gap->signal->reason);
}

/* A stage with a thread for every CPU is never too narrow. If CPUs stand idle beside it, its own
 * threads have unequal shares. */
static bool claim_stage(const WeftStudy *study, const void *state, const WeftGap *gap,
                        WeftCharge *charge)
{
    (void)state;
    const bool feeds_another =
        wakes_for_work(gap) && !gap->wakes_a_peer && study->is_worker[gap->signal->woken];
    if (feeds_another)
        charge->object = gap->signal->wait->stack;
    return gap->is_stage && (!gap->shares_work || (feeds_another && !gap->is_of_pool));
}

static void describe_stage(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *thread = weft_prose_thread(study, weft_shares_top(found->threads, WEFT_NONE));
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    g_autofree char *waiting = weft_prose_place(study, weft_shares_top(found->objects, 0), NULL);
    finding->summary = g_strdup_printf(
        "One stage holds the others up: %s is busy, %s, while other threads %s%s.", thread, place,
        waiting ? "wait for it in " : "have nothing to do", waiting ? waiting : "");
    finding->advice = g_strdup("Make that stage faster, move some of its work to the waiting "
                               "threads, or run it on more threads.");
}

const WeftCauseRules weft_cause_slow_stage = {
    .cause = WEFT_CAUSE_PIPELINE_STALL,
    .names_majority = true,
    .claim_gap = claim_stage,
    .describe = describe_stage,
};

/* A barrier wakes all the others each time, and none in vain. Two threads that take turns do that
 * too, so with two it takes a name, or the same one being early each time. */
static bool is_barrier(const WeftStudy *study, const WeftWait *wait)
{
    const WeftSignalUse *use = &study->signals[wait->lock];
    if (weft_is_barrier_name(study->trace->locks[wait->lock].name) ||
        weft_is_barrier_name(
            study->trace->stacks.functions[weft_study_culprit(study, wait->stack)].name))
        return true;
    const uint32_t most = use->wakeups - use->wakeups / 4;
    return use->of_all > most && use->wakeups - use->futile > most &&
           (study->threads > 2 || use->lead > use->wakeups / 2);
}

static bool claim_turn(const WeftStudy *study, const void *state, const WeftGap *gap,
                       WeftCharge *charge)
{
    (void)state;
    if (!wakes_for_work(gap) || !gap->wakes_a_peer || gap->is_serial)
        return false;
    const WeftWait *wait = gap->signal->wait;
    charge->stack = wait->stack;
    charge->object = wait->lock;
    return wait->lock != WEFT_NONE && study->graph->is_meeting_place[wait->lock] &&
           !is_barrier(study, wait);
}

static void describe_turn(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    finding->lock = weft_shares_top(found->objects, 0);
    finding->object = weft_lock_label(&study->trace->locks[finding->lock]);
    finding->summary = g_strdup_printf(
        "Threads that do the same work wait for each other in %s, on %s, so a slow piece holds up "
        "those behind it. That leaves %s of the CPUs' time unused.",
        place, finding->object, weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup("If they wait for their turn, let a thread leave its result in a "
                               "buffer and go on. Otherwise make the pieces more alike in size.");
}

const WeftCauseRules weft_cause_turn_taking = {
    .cause = WEFT_CAUSE_PIPELINE_STALL,
    .claim_gap = claim_turn,
    .describe = describe_turn,
};

static bool claim_handover(const WeftStudy *study, const void *state, const WeftStep *step,
                           WeftCharge *charge)
{
    (void)state;
    const uint16_t operations = weft_study_operations(study, step);
    const bool is_wakeup = step->denial == WEFT_DENIAL_WAKEUP && step->wait &&
                           step->wait->waker_kind == WEFT_WAKER_THREAD &&
                           study->scope->has_thread[step->wait->waker];
    const bool is_barriers = (is_wakeup && step->reason == WEFT_REASON_BARRIER) ||
                             (operations & WEFT_OP_BARRIER) ||
                             ((operations & WEFT_OP_TEAM) && (operations & WEFT_OP_FUTEX));
    charge->detail = is_barriers ? BARRIER : QUEUE;
    return study->is_whole &&
           (is_barriers || (is_wakeup && weft_reason_passes_work(step->reason)) ||
            (operations & WEFT_OP_SIGNALLING) || weft_study_is_of_wakeups_mutex(study, step));
}

static void describe_handover(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    finding->summary = g_strdup_printf(
        found->detail == BARRIER
            ? "Threads meet at a barrier in %s so often that waking each other takes much of their "
              "time."
            : "Threads pass work to each other in such small pieces, in %s, that they spend their "
              "time waking each other.",
        place);
    finding->advice = g_strdup(found->detail == BARRIER
                                   ? "Do more work between barriers."
                                   : "Pass work on in batches, or give the queue more room.");
}

const WeftCauseRules weft_cause_handover = {
    .cause = WEFT_CAUSE_PIPELINE_STALL,
    .role = WEFT_ROLE_OVERHEAD,
    .claim = claim_handover,
    .describe = describe_handover,
};
