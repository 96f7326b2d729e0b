/* A phase in which only one thread has work. */
#include "analysis/diagnose/prose.h"
#include "analysis/diagnose/roles.h"

static bool claim_gap(const WeftStudy *study, const WeftGap *gap, WeftCharge *charge)
{
    (void)charge;
    return study->is_whole && gap->active <= 1 &&
           weft_roles_is_serial(study->roles, gap->culprit->thread, gap->culprit->moment.stack);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    finding->summary =
        g_strdup_printf("For %s of the run only one thread has work, mostly in %s.",
                        weft_prose_share_of_run(study, found->time, study->cpus - 1).text, place);
    finding->advice = g_strdup(
        "Spread that work over the threads, overlap it with the parallel part, or make it faster.");
}

const WeftCauseRules weft_cause_serial_section = {
    .cause = WEFT_CAUSE_SERIAL_SECTION,
    .claim_gap = claim_gap,
    .spreads_work = true,
    .describe = describe,
};
