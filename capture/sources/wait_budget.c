#include "capture/sources/wait_budget.h"

#include "capture/kernel/clock.h"

#include <glib.h>
#include <math.h>

/* A stack costs the kernel and the unwinder about 10 microseconds, so this many in a second take 2%
 * of one CPU. Larger machines get more, up to what two unwinding threads do with ease. */
#define STACKS_PER_SECOND 2000.0
#define CPUS_PER_SHARE 4
#define MAX_SHARES 8
/* A burst, such as a pool's start, may spend this many seconds of the budget at once. */
#define BURST_SECONDS 0.25
/* A storm is over after this long at half the budget; sooner, and a program's phases would flap. */
#define CALM_TIME (200 * WEFT_CLOCK_MILLISECOND)
/* Blocks and wakes each get this part of the budget in a storm; quiet threads get the rest. */
#define SAMPLED_SHARE 0.3
/* The peak rate fades over this many seconds, so that the period holds through short lulls. */
#define PEAK_SECONDS 0.3

/* A quiet thread waits no more often than a display refreshes, give or take a burst. */
#define QUIET_WAITS_PER_SECOND 60.0
#define QUIET_BURST 20.0

static double to_seconds(int64_t time)
{
    return (double)MAX(time, 1) / WEFT_CLOCK_SECOND;
}

double weft_wait_budget_rate(unsigned cpu_count)
{
    const unsigned shares = CLAMP(cpu_count / CPUS_PER_SHARE, 1, MAX_SHARES);
    return STACKS_PER_SECOND * shares;
}

void weft_wait_budget_init(WeftWaitBudget *budget, unsigned cpu_count, int64_t time)
{
    const double rate = weft_wait_budget_rate(cpu_count);
    *budget = (WeftWaitBudget){.rate = rate, .allowance = rate * BURST_SECONDS, .time = time};
}

void weft_wait_budget_update(WeftWaitBudget *budget, const WeftWaitBudgetRound *round)
{
    const double seconds = to_seconds(round->time - budget->time);
    budget->time = round->time;
    budget->allowance = MIN(budget->allowance + budget->rate * seconds - (double)round->stacks,
                            budget->rate * BURST_SECONDS);

    /* Each block is followed by a wake, and both would take a stack. */
    const double demand = 2.0 * (double)round->target_blocks / seconds;
    if (!budget->is_storm) {
        budget->is_storm = budget->allowance < 0 || round->has_overflowed;
        budget->calm_since = round->time;
    } else if (demand > budget->rate / 2) {
        budget->calm_since = round->time;
    } else {
        budget->is_storm = round->time - budget->calm_since < CALM_TIME;
    }

    /* The burst that began a storm is not held against the calm after it. */
    budget->allowance = MAX(budget->allowance, 0);

    const double faded_peak = budget->wait_rate * exp(-seconds / PEAK_SECONDS);
    budget->wait_rate = MAX((double)round->machine_waits / seconds, faded_peak);
    /* A prime period does not keep step with a cycle of waits. */
    const double period = budget->wait_rate / (budget->rate * SAMPLED_SHARE);
    budget->period = g_spaced_primes_closest((guint)MIN(period, G_MAXINT));
}

bool weft_wait_budget_is_quiet(double *recent_waits, uint32_t blocks, int64_t elapsed)
{
    /* The upper bound makes a noisy thread quiet again a second after it calms down. */
    const double waits = *recent_waits + blocks - QUIET_WAITS_PER_SECOND * to_seconds(elapsed);
    *recent_waits = CLAMP(waits, 0, QUIET_BURST + QUIET_WAITS_PER_SECOND);
    return *recent_waits <= QUIET_BURST;
}
