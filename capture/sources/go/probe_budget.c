#include "capture/sources/go/probe_budget.h"

#include "capture/kernel/clock.h"

#include <glib.h>

/* A hit takes its thread 2 to 4 microseconds. That thread may be the one that all others wait for,
 * so more CPUs do not make a larger budget. */
#define HITS_PER_SECOND 15000.0
/* What may be saved up, and what must have been before the probes go back in. */
#define MOST_SAVED_HITS 1000.0
#define FEWEST_HITS_TO_RESUME 250.0
/* A burst that is larger still is forgiven, so that no gap lasts much over half a second. */
#define MOST_OWED_HITS (HITS_PER_SECOND / 2)

void weft_probe_budget_init(WeftProbeBudget *budget, int64_t time)
{
    *budget = (WeftProbeBudget){MOST_SAVED_HITS, time, true};
}

void weft_probe_budget_update(WeftProbeBudget *budget, int64_t time, uint64_t hits)
{
    const double earned = HITS_PER_SECOND * (double)(time - budget->time) / WEFT_CLOCK_SECOND;
    budget->time = time;
    budget->allowance =
        CLAMP(budget->allowance + earned - (double)hits, -MOST_OWED_HITS, MOST_SAVED_HITS);
    budget->is_watching = budget->allowance >= (budget->is_watching ? 0 : FEWEST_HITS_TO_RESUME);
}
