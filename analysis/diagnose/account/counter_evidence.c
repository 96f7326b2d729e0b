/* Says from the hardware counters why a function takes longer. */
#include "analysis/diagnose/account/growth.h"

/* With fewer samples of a counter in the two runs together, a fifth either way is chance. */
#define MIN_COUNT_SAMPLES 40

/* A count that has this share of the growth in time explains it, and one with less than the second
 * has no real part in it. */
#define EXPLAINING_SHARE 0.5
#define NEGLIGIBLE_SHARE 0.25

static bool is_sampled(const WeftGrowth *row, WeftCounterKind kind)
{
    return row->base.counts.samples[kind] + row->other.counts.samples[kind] >= MIN_COUNT_SAMPLES;
}

/* A count's relative growth, against that of the time. */
static double share_of_growth(const WeftGrowth *row, WeftCounterKind kind)
{
    const double growth = row->other.counts.amounts[kind] / MAX(row->base.counts.amounts[kind], 1);
    return (growth - 1) / (row->other.whole_time / MAX(row->base.time, 1) - 1);
}

static bool has_more(const WeftGrowth *row, WeftCounterKind kind)
{
    const WeftCounts *before = &row->base.counts;
    const WeftCounts *after = &row->other.counts;
    const double each = after->amounts[kind] / MAX(after->samples[kind], 1);
    return weft_has_grown(before->amounts[kind], after->amounts[kind], 1, each);
}

WeftCounterEvidence weft_growth_counter_evidence(const WeftGrowth *row)
{
    /* Spinning and retrying are instructions too, and are not told from the function's work. */
    if (row->is_contended || row->base.time <= 0 ||
        row->other.whole_time < (1 + WEFT_POOR_LOSS) * row->base.time ||
        row->base.counts.samples[WEFT_COUNTER_INSTRUCTIONS] == 0 ||
        row->other.counts.samples[WEFT_COUNTER_INSTRUCTIONS] == 0 ||
        !is_sampled(row, WEFT_COUNTER_INSTRUCTIONS))
        return WEFT_COUNTS_UNKNOWN;
    const double instructions = share_of_growth(row, WEFT_COUNTER_INSTRUCTIONS);
    if (instructions > EXPLAINING_SHARE)
        return WEFT_COUNTS_MORE_INSTRUCTIONS;
    if (instructions > NEGLIGIBLE_SHARE)
        return WEFT_COUNTS_UNKNOWN;
    if (is_sampled(row, WEFT_COUNTER_CYCLES) &&
        row->other.counts.samples[WEFT_COUNTER_CYCLES] > 0 &&
        share_of_growth(row, WEFT_COUNTER_CYCLES) < NEGLIGIBLE_SHARE)
        return WEFT_COUNTS_SAME_CYCLES;
    return has_more(row, WEFT_COUNTER_MISSES) ? WEFT_COUNTS_MORE_MISSES : WEFT_COUNTS_MORE_CYCLES;
}
