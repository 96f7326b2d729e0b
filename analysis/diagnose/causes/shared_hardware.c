/* Threads compete for memory bandwidth, a cache or a core, as independent programs would. The
 * evidence is that copies of the program slow each other, or with no control run that the same
 * instructions miss the cache more often on memory that the threads do not share. */
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"

enum {
    COPIES,
    MISSES
};

/* The control has one number of copies, and each further CPU is taken to add as much. */
static double expected_growth(const WeftStudy *study)
{
    const WeftControl *control = study->base->control;
    const double each = (control->cpu_growth - 1) / (control->copies - 1);
    const double growth = (1 + each * (MIN(study->cpus, control->copies) - 1)) /
                          MAX(1 + each * (MIN(study->base->cpus, control->copies) - 1), 1);
    return growth > 1 + WEFT_NOTICEABLE ? growth : 1;
}

static double excess_of(const WeftGrowth *row)
{
    return row->base.time > 0 ? MAX(row->other.time - row->base.time, 0) : 0;
}

static bool has_own_reason(const WeftGrowth *row)
{
    return row->is_contended || row->sharing != WEFT_SHARING_NONE ||
           weft_growth_counter_evidence(row) == WEFT_COUNTS_MORE_INSTRUCTIONS;
}

/* The copies do not say which functions grew. Each function first gets the copies' growth, as far
 * as it has grown. The rest goes to those that grew more and have no reason of their own to. */
static void share_out(const WeftGrowths *growths, double growth, WeftGrowthCharge *charges)
{
    double budget = 0;
    double wanted = 0;
    for (uint32_t i = 0; i < growths->count; i++) {
        const WeftGrowth *row = &growths->rows[i];
        charges[i] = (WeftGrowthCharge){&weft_cause_shared_hardware,
                                        MIN(excess_of(row), (growth - 1) * row->base.time), COPIES};
        budget += (growth - 1) * row->base.time - charges[i].time;
        wanted += has_own_reason(row) ? 0 : excess_of(row) - charges[i].time;
    }
    const double part = MIN(budget / MAX(wanted, 1), 1);
    for (uint32_t i = 0; i < growths->count; i++) {
        if (!has_own_reason(&growths->rows[i]))
            charges[i].time += part * (excess_of(&growths->rows[i]) - charges[i].time);
    }
}

void weft_charge_shared_hardware(WeftLedger *ledger, const WeftGrowths *growths)
{
    g_autofree WeftGrowthCharge *charges = g_new0(WeftGrowthCharge, growths->count);
    if (growths->has_control)
        share_out(growths, expected_growth(ledger->study), charges);
    double work = 0;
    double lost = 0;
    for (uint32_t i = 0; i < growths->count; i++) {
        const WeftGrowth *row = &growths->rows[i];
        if (!growths->has_control && !has_own_reason(row) &&
            weft_growth_counter_evidence(row) == WEFT_COUNTS_MORE_MISSES)
            charges[i] = (WeftGrowthCharge){&weft_cause_shared_hardware, excess_of(row), MISSES};
        work += row->other.time;
        lost += charges[i].time;
    }
    weft_charge_functions(ledger, growths, charges);
    ledger->full_speed_cpus = MAX(ledger->full_speed_cpus * (1 - lost / MAX(work, 1)), 1);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
    g_autofree char *evidence =
        found->detail == COPIES
            ? g_strdup_printf("In a control run, %u independent copies each took %s times the CPU "
                              "time of one alone, so they compete for memory bandwidth, a cache or "
                              "a core.",
                              study->base->control->copies,
                              weft_format_ratio(study->base->control->cpu_growth).text)
            : g_strdup("It runs no more instructions, but misses the last-level cache more often, "
                       "so the threads compete for that cache or for memory.");
    finding->summary = g_strdup_printf(
        "With more threads, the same code takes %s longer, %s. %s",
        weft_format_whole_percent(found->time, study->cpu - found->time).text, place, evidence);
    finding->advice = g_strdup(
        "No change to how the threads share data will help. If that code goes through much memory, "
        "use smaller data or work in blocks that fit each core's own cache. Otherwise the CPUs "
        "share cores, and only other hardware is faster.");
}

const WeftCauseRules weft_cause_shared_hardware = {
    .cause = WEFT_CAUSE_SHARED_HARDWARE,
    .role = WEFT_ROLE_MACHINE,
    .names_majority = true,
    .describe = describe,
};
