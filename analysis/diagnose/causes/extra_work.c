/* More threads execute more of a function.
 *
 * Without hardware counters, more time in a function may also be the same instructions waiting
 * longer for memory. Then only the instructions that touch memory gain samples; with more work, all
 * do. */
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"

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

void weft_charge_extra_work(WeftLedger *ledger, const WeftGrowths *growths)
{
    const double net = weft_growths_net_share(growths);
    const double factor = find_yardstick(growths);
    g_autofree float *shares = g_new0(float, growths->count);
    for (uint32_t function = 1; function < growths->count; function++) {
        const WeftPlainWork base = growths->rows[function].base;
        const WeftPlainWork other = growths->rows[function].other;
        if (!weft_has_grown(base.time, other.time, factor, growths->sample_time))
            continue;
        const double extra = net * (other.time - base.time);
        if (weft_has_grown(base.time - base.at_memory, other.time - other.at_memory, factor,
                           growths->sample_time))
            shares[function] = (float)(extra / other.time);
        else
            ledger->undecided += (int64_t)extra;
    }
    const WeftGraph *graph = ledger->study->graph;
    for (uint32_t i = 0; i < graph->step_count; i++) {
        const uint32_t function = weft_plain_work_function(ledger, i);
        if (function != WEFT_NONE && shares[function] > 0)
            weft_ledger_charge(ledger, weft_ledger_find(ledger, &weft_cause_extra_work, 0),
                               &(WeftCharge){i, shares[function] * ledger->unclaimed[i],
                                             weft_step_stack(&graph->steps[i]), WEFT_NONE, 0,
                                             false});
    }
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    finding->summary = g_strdup_printf(
        "More threads do more work: the same job takes %s more, %s. That includes instructions "
        "that do not touch memory, so it is not just waiting for memory.",
        weft_format_duration(found->time).text, place);
    finding->advice = g_strdup(
        "Look for work that every thread repeats or that overlaps between them, and do it once.");
}

const WeftCauseRules weft_cause_extra_work = {
    .cause = WEFT_CAUSE_EXTRA_WORK,
    .names_majority = true,
    .describe = describe,
};
