/* One replay of a run, with some of its suspects cured. */
#pragma once

#include "analysis/diagnose/account/account.h"

typedef struct {
    const WeftLedger *ledger;
    WeftVariant variant;
    bool *is_cured; /* by suspect */
    double cpus;
    /* Of the latest replay. */
    WeftStepTiming *timings;
    float *kept;
} WeftTrial;

/* With nothing cured. */
void weft_trial_init(WeftTrial *trial, const WeftLedger *ledger, WeftVariant variant);
void weft_trial_deinit(WeftTrial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftTrial, weft_trial_deinit)

/* Returns the wall time. */
int64_t weft_trial_run(WeftTrial *trial);

/* After a run: the time for which the busiest lock is held, with the serial work around it. No
 * sharing out of the rest can get below that. Locks count as `kept` has them, or with NULL all do.
 */
int64_t weft_trial_lock_time(const WeftTrial *trial, const float *kept, uint32_t *busiest);
