/* More threads execute more of a function.
 *
 * Without hardware counters, more time in a function may also be the same instructions waiting
 * longer for memory. Then only the instructions that touch memory gain samples; with more work, all
 * do. */
#include "analysis/diagnose/growth.h"
#include "analysis/diagnose/prose.h"

#include <math.h>

/* A function must grow this much more than the rest of the program. The same code varies by up to a
 * third between runs on a shared machine. */
#define MIN_GROWTH 1.45

/* Where contention takes this share of the CPU time, it also stalls the code around it, arithmetic
 * included, by up to this further factor. */
#define MIN_CONTENDED_SHARE 0.1
#define CONTENTION_SLOWDOWN 2.0

/* And by this many standard deviations of its sample count. */
#define MIN_SIGMAS 3.0

/* The rest of the program serves as a yardstick if it has this many samples. */
#define MIN_YARDSTICK_SAMPLES 20

/* How much the rest of the program grew. */
static double yardstick(const GArray *growths, const WeftGrowth *subject, double slowdown)
{
    double before = 0;
    double after = 0;
    uint64_t samples = 0;
    for (guint i = 0; i < growths->len; i++) {
        const WeftGrowth *growth = &g_array_index(growths, WeftGrowth, i);
        /* Functions that grew as much may be part of the same extra work. */
        if (growth == subject || growth->base.samples == 0 ||
            (double)growth->time > MIN_GROWTH * slowdown * (double)growth->base_time)
            continue;
        before += (double)growth->base_time;
        after += (double)growth->time;
        samples += growth->base.samples;
    }
    return samples >= MIN_YARDSTICK_SAMPLES ? MAX(after / before, 1) : slowdown;
}

/* What a sample of each run is worth, in samples of the run that has the lower rate. */
typedef struct {
    double base;
    double other;
} Worth;

static Worth weigh_samples(const WeftStudy *base, const WeftStudy *other)
{
    const bool has_periods = base->trace->sample_period > 0 && other->trace->sample_period > 0;
    const double before = (double)(has_periods ? base->trace->sample_period : base->sample_time);
    const double after = (double)(has_periods ? other->trace->sample_period : other->sample_time);
    return (Worth){MIN(before / after, 1), MIN(after / before, 1)};
}

static bool has_grown(Worth worth, uint64_t base_samples, uint64_t samples, double factor)
{
    const double before = worth.base * (double)base_samples;
    const double after = worth.other * (double)samples;
    return after > MIN_GROWTH * factor * before &&
           after - factor * before > MIN_SIGMAS * sqrt(after + before);
}

static int64_t excess_of(const WeftGrowth *growth, double slowdown)
{
    return growth->time - (int64_t)((double)growth->base_time * slowdown);
}

/* With more threads a program may do the same work in other functions. The part of the functions'
 * growth that the others' shrinking does not make up for is what counts. */
static double net_share(const GArray *growths, double slowdown)
{
    int64_t net = 0;
    int64_t gross = 0;
    for (guint i = 0; i < growths->len; i++) {
        const int64_t excess = excess_of(&g_array_index(growths, WeftGrowth, i), slowdown);
        net += excess;
        gross += MAX(excess, 0);
    }
    return net > 0 ? (double)net / (double)gross : 0;
}

int64_t weft_charge_extra_work(const WeftStudy *base, WeftStudy *other, const GArray *growths,
                               double slowdown)
{
    const Worth worth = weigh_samples(base, other);
    const double share = net_share(growths, slowdown);
    const bool is_contended = (double)weft_ledger_contended_time(&other->ledger) >
                              MIN_CONTENDED_SHARE * (double)other->cpu;
    int64_t undecided = 0;
    for (guint i = 0; i < growths->len; i++) {
        const WeftGrowth *growth = &g_array_index(growths, WeftGrowth, i);
        if (growth->function == 0 ||
            !has_grown(worth, growth->base.samples, growth->other.samples, 1))
            continue;
        const double factor =
            yardstick(growths, growth, slowdown) * (is_contended ? CONTENTION_SLOWDOWN : 1);
        if (!has_grown(worth, growth->base.samples, growth->other.samples, factor))
            continue;
        const WeftCharge charge = {
            .cause = WEFT_CAUSE_EXTRA_WORK,
            .stack = growth->other.stack,
            .thread = WEFT_NONE,
            .object = WEFT_NONE,
            .spent_in = growth->function,
            .is_cpu = true,
            .time = (int64_t)(share * (double)MAX(excess_of(growth, slowdown), 0)),
        };
        if (has_grown(worth, growth->base.samples - growth->base.memory_samples,
                      growth->other.samples - growth->other.memory_samples, factor))
            weft_ledger_add(&other->ledger, &charge, INT64_MIN);
        else
            undecided += charge.time;
    }
    return undecided;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    g_autofree char *place = weft_prose_place(study, finding->stack, "the program");
    const int64_t extra = g_array_index(found->stacks, WeftShare, 0).time;
    const int64_t time = (int64_t)study->plain[finding->function].samples * study->sample_time;
    finding->summary = g_strdup_printf(
        "More threads do more work: %s runs for %s, up from %s for the same job. Its arithmetic "
        "has grown too, so this is not just waiting for memory.",
        place, weft_format_duration(time).text, weft_format_duration(MAX(time - extra, 0)).text);
    finding->advice = g_strdup(
        "Look for work that every thread repeats or that overlaps between them, and do it once.");
}

const WeftCauseRules weft_cause_extra_work = {
    .cause = WEFT_CAUSE_EXTRA_WORK,
    .describe = describe,
};
