/* What the two kinds of cache-line sharing have in common. */
#pragma once

#include "analysis/diagnose/cause.h"

/* Claims a sample whose cache line is shared in this way. */
bool weft_sharing_claim(const WeftStudy *study, const WeftSampleView *view, WeftSharing sharing,
                        WeftCharge *charge);

/* `fault` completes "In FUNCTION, threads ... VARIABLE". */
void weft_sharing_describe(const WeftStudy *study, const WeftCase *found, const char *fault,
                           WeftFinding *finding);
