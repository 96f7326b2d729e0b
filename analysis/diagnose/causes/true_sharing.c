/* Threads write the same bytes of one cache line. */
#include "analysis/diagnose/causes/sharing.h"

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    return weft_sharing_claim(study, view, WEFT_SHARING_TRUE, charge);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    weft_sharing_describe(study, found, "all write the same cache line in", finding);
    finding->advice = g_strdup("Give each thread its own copy and combine them at the end, or "
                               "update the shared one less often.");
}

const WeftCauseRules weft_cause_true_sharing = {
    .cause = WEFT_CAUSE_TRUE_SHARING,
    .claim_sample = claim_sample,
    .describe = describe,
};
