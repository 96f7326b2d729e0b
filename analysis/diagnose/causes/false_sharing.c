/* Threads write different bytes of one cache line. */
#include "analysis/diagnose/causes/sharing.h"

static bool claim_sample(const WeftStudy *study, const WeftSampleView *view, WeftCharge *charge)
{
    return weft_sharing_claim(study, view, WEFT_SHARING_FALSE, charge);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    weft_sharing_describe(study, found, "use different bytes of one cache line in", finding);
    finding->advice =
        g_strdup("Keep what different threads write at least 64 bytes apart, with padding or "
                 "alignas(64), or add up in a local variable and store once.");
}

const WeftCauseRules weft_cause_false_sharing = {
    .cause = WEFT_CAUSE_FALSE_SHARING,
    .claim_sample = claim_sample,
    .describe = describe,
};
