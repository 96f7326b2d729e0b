/* Threads without work, where no cause has evidence. All that can be said is where they wait. */
#include "analysis/diagnose/account/prose.h"

static bool claim_gap(const WeftStudy *study, const void *state, const WeftGap *gap,
                      WeftCharge *charge)
{
    (void)study, (void)state;
    charge->stack = gap->signal && gap->signal->wait ? gap->signal->wait->stack : WEFT_STACK_NONE;
    charge->object = weft_step_stack(gap->step);
    return true;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, NULL);
    g_autofree char *work = weft_prose_place(study, weft_shares_top(found->objects, 0), NULL);
    finding->summary = g_strdup_printf(
        "Threads %s%s while others work%s%s.", place ? "wait in " : "have nothing to do",
        place ? place : "", work ? ", for instance in " : "", work ? work : "");
}

const WeftCauseRules weft_cause_unexplained_wait = {
    .cause = WEFT_CAUSE_UNEXPLAINED,
    .role = WEFT_ROLE_REMARK,
    .claim_gap = claim_gap,
    .describe = describe,
};
