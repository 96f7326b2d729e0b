/* Decides which causes are findings, from the outcomes of a run's repeats. */
#pragma once

#include "analysis/diagnose/diagnosis.h"

typedef struct {
    const WeftOutcome *outcomes; /* at least one */
    uint32_t count;
    /* The CPUs' time that the base needed, as recorded and on a quiet machine; 0 with no base. */
    double job;
    double quiet_job;
} WeftRepeats;

/* The share of its CPUs' time that a repeat lost against the base. */
static inline double weft_outcome_loss(const WeftOutcome *outcome, int64_t wall, double job)
{
    return job > 0 ? 1 - job / ((double)MAX(wall, 1) * outcome->cpus) : 0;
}

/* Other processes can leave the threads so few CPUs that they seldom run side by side, and so
 * seldom contend. This adds the contention that the rest of that time would have had, at the rate
 * that all the repeats together show. */
void weft_outcomes_fill_overlap(WeftOutcome *outcomes, uint32_t count);

/* Whether that is so for most of the repeats. */
bool weft_repeats_lack_overlap(const WeftRepeats *repeats);

/* The findings of `shown`, which is one of the repeats. */
GArray *weft_findings_create(const WeftDiagnosis *shown, const WeftRepeats *repeats);

/* Whether too many of the repeats, each taken by itself, put another cause first. */
bool weft_repeats_disagree(const WeftRepeats *repeats);
