/* More threads execute more of a function.
 *
 * Without hardware counters, more time in a function may also be the same instructions waiting
 * longer for memory. Then only the instructions that touch memory gain samples; with more work, all
 * do. A control run rules the hardware out, and sharing has been claimed by now. */
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"

typedef enum {
    ARITHMETIC,
    INSTRUCTIONS,
    CONTROL,
    UNDECIDED,
} Evidence;

/* How much the functions that have not grown by much have grown; 1 if they are too few to tell. */
static double find_yardstick(const WeftGrowths *growths)
{
    double before = 0;
    double after = 0;
    for (const WeftGrowth *row = growths->rows; row < growths->rows + growths->count; row++) {
        if (row->base.time > 0 && !weft_has_grown(row->base.time, row->other.time, 1, 0)) {
            before += row->base.time;
            after += row->other.time;
        }
    }
    return before >= 4 * WEFT_MIN_SAMPLES * growths->sample_time ? MAX(after / before, 1) : 1;
}

static Evidence judge(const WeftGrowths *growths, const WeftGrowth *row, double factor)
{
    const WeftCounterEvidence counts = weft_growth_counter_evidence(row);
    if (counts != WEFT_COUNTS_UNKNOWN)
        return counts == WEFT_COUNTS_MORE_INSTRUCTIONS ? INSTRUCTIONS : UNDECIDED;
    if (weft_has_grown(row->base.time - row->base.at_memory, row->other.time - row->other.at_memory,
                       factor, growths->sample_time))
        return ARITHMETIC;
    return growths->has_control ? CONTROL : UNDECIDED;
}

void weft_charge_extra_work(WeftLedger *ledger, const WeftGrowths *growths)
{
    const double net = weft_growths_net_share(growths);
    const double factor = find_yardstick(growths);
    g_autofree WeftGrowthCharge *charges = g_new0(WeftGrowthCharge, growths->count);
    for (uint32_t function = 1; function < growths->count; function++) {
        const WeftGrowth *row = &growths->rows[function];
        if (!weft_has_grown(row->base.time, row->other.time, factor, growths->sample_time))
            continue;
        const double extra = net * (row->other.time - row->base.time);
        const Evidence evidence = judge(growths, row, factor);
        if (evidence == UNDECIDED)
            ledger->undecided += (int64_t)extra;
        else
            charges[function] =
                (WeftGrowthCharge){&weft_cause_extra_work, extra, (uint8_t)evidence};
    }
    weft_charge_functions(ledger, growths, charges);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    static const char *const evidence[] = {
        [ARITHMETIC] = "That includes instructions that do not touch memory, so it is not just "
                       "waiting for memory.",
        [INSTRUCTIONS] = "The hardware counters show that it runs more instructions.",
        [CONTROL] = "The time is at instructions that touch memory. But independent copies do not "
                    "slow each other that much, and no thread is seen to write what another uses.",
    };
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    finding->summary =
        g_strdup_printf("More threads do more work: the same job takes %s more, %s. %s",
                        weft_format_duration(found->time).text, place, evidence[found->detail]);
    finding->advice = g_strdup(
        "Look for work that every thread repeats or that overlaps between them, and do it once.");
}

const WeftCauseRules weft_cause_extra_work = {
    .cause = WEFT_CAUSE_EXTRA_WORK,
    .names_majority = true,
    .describe = describe,
};
