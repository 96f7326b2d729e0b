/* One call wakes many threads, and most of them go back to sleep. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"

typedef struct {
    uint32_t object;
    uint32_t waker;  /* a stack */
    uint32_t waiter; /* the same */
    float share;     /* of the wakeups, beyond one for each call */
} State;

static bool is_herd(const WeftSignalUse *use)
{
    return use->in_crowds > use->wakeups / 2 && use->futile > use->wakeups / 2;
}

static uint32_t commonest_stack(const WeftStudy *study, uint32_t object, WeftStepKind kind)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if (step->kind == kind && step->wait && step->wait->lock == object &&
            weft_study_inner_function(study, weft_step_stack(step)))
            weft_tally_add(&tally, weft_step_stack(step), 1, 1);
    }
    g_autoptr(GArray) stacks = weft_tally_finish(&tally);
    return weft_shares_top(stacks, WEFT_STACK_NONE);
}

static void *prepare(const WeftStudy *study)
{
    const WeftSignalUse *uses = study->signals;
    State state = {.object = WEFT_NONE};
    for (uint32_t lock = 0; lock < study->trace->lock_count; lock++) {
        if (is_herd(&uses[lock]) && !study->graph->is_meeting_place[lock] &&
            (state.object == WEFT_NONE || uses[lock].futile > uses[state.object].futile))
            state.object = lock;
    }
    if (state.object == WEFT_NONE)
        return NULL;
    state.waker = commonest_stack(study, state.object, WEFT_STEP_SIGNAL);
    /* Single wakeups in quick succession look like one call, as when a late producer catches up. */
    if (weft_stack_wakes_one(&study->trace->stacks, state.waker))
        return NULL;
    state.waiter = commonest_stack(study, state.object, WEFT_STEP_AWAIT);
    state.share = (float)(1 - uses[state.object].calls / uses[state.object].wakeups);
    return g_memdup2(&state, sizeof state);
}

static bool claim(const WeftStudy *study, const void *data, const WeftStep *step,
                  WeftCharge *charge)
{
    const State *state = data;
    const uint32_t function = weft_study_inner_function(study, charge->stack);
    charge->stack = state->waker;
    /* The mutex that the herd then fights over is part of it. */
    if (!step->sample && weft_study_is_of_wakeups_mutex(study, step))
        return true;
    charge->share = state->share;
    if (step->denial == WEFT_DENIAL_WAKEUP)
        return step->wait && step->wait->lock == state->object;
    return (weft_study_operations(study, step) &
            (WEFT_OP_FUTEX | WEFT_OP_SIGNALLING | WEFT_OP_LOCKING)) &&
           (function == weft_study_inner_function(study, state->waker) ||
            function == weft_study_inner_function(study, state->waiter));
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const State *state = found->state;
    const WeftSignalUse *use = &study->signals[state->object];
    g_autofree char *waker = weft_prose_place(study, state->waker, "The program");
    g_autofree char *waiter = weft_prose_place(study, state->waiter, "code without symbols");
    finding->object = weft_lock_label(&study->trace->locks[state->object]);
    finding->lock = state->object;
    finding->summary =
        g_strdup_printf("%s wakes about %.0f threads at a time on %s, and %s of them go straight "
                        "back to waiting in %s.",
                        waker, use->wakeups / use->calls, finding->object,
                        weft_format_whole_percent(use->futile, use->wakeups).text, waiter);
    finding->advice = g_strdup("Wake one thread for each piece of work: use pthread_cond_signal or "
                               "notify_one in place of a broadcast.");
}

const WeftCauseRules weft_cause_thundering_herd = {
    .cause = WEFT_CAUSE_THUNDERING_HERD,
    .side_effect = 1,
    .prepare = prepare,
    .claim = claim,
    .describe = describe,
};
