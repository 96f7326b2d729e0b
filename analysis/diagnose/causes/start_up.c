/* A runtime starting or ending. It can be much of a short run, but is no fault of the threads. */
#include "analysis/classify/runtimes/start_up.h"

#include "analysis/diagnose/account/cause.h"

static void *prepare(const WeftStudy *study)
{
    g_autofree bool *is_start_up = g_new(bool, study->trace->stacks.stack_count);
    return weft_find_start_up(&study->trace->stacks, is_start_up) ? g_steal_pointer(&is_start_up)
                                                                  : NULL;
}

/* A launcher waits for the whole job, so a wait for another thread stays what it is. */
static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    (void)study;
    const bool *is_start_up = state;
    return is_start_up[charge->stack] && step->kind != WEFT_STEP_AWAIT;
}

const WeftCauseRules weft_cause_start_up = {
    .cause = WEFT_CAUSE_START_UP,
    .role = WEFT_ROLE_REMARK,
    .prepare = prepare,
    .claim = claim,
};
