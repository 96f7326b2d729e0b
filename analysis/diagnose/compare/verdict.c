/* Decides whether a program scales, and says so in a sentence or two. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/diagnose/spread.h"
#include "analysis/query/profile/units.h"

#include <math.h>

/* A ceiling lower than this is within reach of an ordinary workstation, and so worth a mention. */
#define LOW_CEILING 16

static bool is_about_one(double ratio)
{
    return fabs(ratio - 1) < WEFT_NOTICEABLE;
}

/* The count before the first step that brings less than half of what its further CPUs allow. */
static guint find_stop(const WeftComparison *comparison)
{
    guint index = 0;
    for (; index + 1 < comparison->summaries->len; index++) {
        const WeftRunSummary *before = weft_comparison_summary(comparison, index);
        const WeftRunSummary *after = before + 1;
        const double gain = before->quiet_pace.median / after->quiet_pace.median;
        if (after->cpus <= before->cpus || gain * gain < (double)after->cpus / before->cpus)
            break;
    }
    return index;
}

static void append_speedup(GString *text, const WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    g_string_append_printf(text, "%u %ss are ", last->threads, weft_comparison_unit(comparison));
    if (is_about_one(last->speedup))
        g_string_append_printf(text, "no faster than %u", first->threads);
    else if (last->speedup < 1 && weft_comparison_last_run(comparison)->throughput > 0)
        g_string_append_printf(text, "slower than %u: they reach %.0f%% of the throughput",
                               first->threads, 100 * last->speedup);
    else if (last->speedup < 1)
        g_string_append_printf(text, "slower than %u: they take %s times as long", first->threads,
                               weft_format_ratio(1 / last->speedup).text);
    else
        g_string_append_printf(text, "%s times as fast as %u",
                               weft_format_ratio(last->speedup).text, first->threads);
    if (last->cpus <= first->cpus)
        g_string_append_printf(text, ", with only %u CPU%s to run on.", last->cpus,
                               weft_plural(last->cpus));
    else if (last->cpus % first->cpus == 0)
        g_string_append_printf(text, ", where %u CPUs allow a speedup of %u.", last->cpus,
                               last->cpus / first->cpus);
    else
        g_string_append_printf(text, ", where %u CPUs allow a speedup of %s.", last->cpus,
                               weft_format_ratio((double)last->cpus / first->cpus).text);
}

static void append_causes(GString *text, const WeftComparison *comparison, bool looks_good,
                          bool lacks_overlap)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    const WeftFinding *finding = &g_array_index(comparison->findings, WeftFinding, 0);
    const double quiet_speedup = first->quiet_pace.median / last->quiet_pace.median;
    if (comparison->server != WEFT_NONE)
        return;
    if (lacks_overlap) {
        g_string_append(text, " Other processes seldom let the threads run at the same time, so a "
                              "quiet machine may show more contention.");
        looks_good = false;
    } else if (fabs(quiet_speedup / last->speedup - 1) > WEFT_POOR_LOSS) {
        g_string_append_printf(
            text, " Without other processes and the recorder, the speedup would be about %s.",
            weft_format_ratio(quiet_speedup).text);
        looks_good = false;
    }
    if (finding->cause == WEFT_CAUSE_LOAD_GENERATOR)
        g_string_append(text,
                        " The load generator is the limit, so this says little about the server.");
    else
        g_string_append_printf(
            text, looks_good ? " It still loses time to %s." : " The main cause is %s.",
            weft_cause_label(finding->cause));
}

static void append_stop(GString *text, const WeftComparison *comparison, guint stop)
{
    const WeftRunSummary *before = weft_comparison_summary(comparison, stop);
    const WeftRunSummary *after = before + 1;
    g_string_append_printf(text, " Scaling stops at %u %ss", before->threads,
                           weft_comparison_unit(comparison));
    if (after->cpus <= before->cpus)
        g_string_append(text, ", where the CPUs run out.");
    else if (after->cause != WEFT_CAUSE_UNEXPLAINED)
        g_string_append_printf(text, ": %u are held back by %s.", after->threads,
                               weft_cause_label(after->cause));
    else
        g_string_append_c(text, '.');
}

static void append_ceiling(GString *text, const WeftComparison *comparison)
{
    const WeftCeiling ceiling = weft_forecast_ceiling(comparison->forecast, WEFT_ANY_THREADS);
    if (comparison->working_threads > 0)
        g_string_append_printf(text,
                               " Only %u of the %u threads had work to do, so the job seems to "
                               "come in too few pieces: "
                               "give it a larger input, or have it use smaller blocks.",
                               comparison->working_threads,
                               weft_comparison_last_summary(comparison)->threads);
    else if (comparison->scaling == WEFT_SCALING_GOOD && ceiling.reason &&
             ceiling.speedup < LOW_CEILING)
        g_string_append_printf(
            text, " But with any number of CPUs it cannot pass about %.2g times, because %s.",
            ceiling.speedup, ceiling.reason);
}

static char *describe_scaling(const WeftComparison *comparison, guint stop, bool looks_good,
                              bool lacks_overlap)
{
    const bool has_more_cpus = weft_comparison_last_summary(comparison)->cpus >
                               weft_comparison_summary(comparison, 0)->cpus;
    const bool is_good = comparison->scaling == WEFT_SCALING_GOOD;
    GString *text = g_string_new(is_good && has_more_cpus ? "It scales: " : "");
    append_speedup(text, comparison);
    if (comparison->findings->len > 0)
        append_causes(text, comparison, looks_good && has_more_cpus, lacks_overlap);
    else if (comparison->server != WEFT_NONE)
        return g_string_free(text, FALSE);
    else if (!looks_good && comparison->account[WEFT_CAUSE_START_UP] > comparison->lost / 2)
        g_string_append(text, " Most of the difference is the runtime's start-up.");
    else if (comparison->scaling == WEFT_SCALING_DOUBTFUL)
        g_string_append(text, " The repeats disagree on whether it scales, and no cause is named. "
                              "Measure again with more repeats, or on a quieter machine.");
    else if (!is_good)
        g_string_append(text, " No cause has enough evidence to be named.");
    else if (comparison->is_noisy)
        g_string_append(text, " The runs disagree with each other, though, as the notes say.");
    else if (!looks_good)
        g_string_append(text, " The recorder and other processes took most of the difference.");
    if (comparison->is_load_saturated && comparison->findings->len == 0)
        g_string_append(text,
                        " In the last run the load generator is the limit: one of its threads is "
                        "busy all the time. Give it more threads, or run it on another machine.");
    if (stop > 0 && comparison->stops_at && !is_good)
        append_stop(text, comparison, stop);
    if (comparison->server == WEFT_NONE &&
        !weft_trace_has_load(weft_comparison_last_run(comparison)->trace))
        append_ceiling(text, comparison);
    return g_string_free(text, FALSE);
}

void weft_comparison_judge(WeftComparison *comparison, const WeftRepeats *repeats)
{
    const WeftOutcome *all = repeats->outcomes;
    const WeftSpread loss = WEFT_SPREAD(
        i, repeats->count, weft_outcome_loss(&all[i], all[i].quiet, repeats->quiet_job));
    /* Noise in the base flatters the speedup, so its quicker repeats must bear the result out. */
    const WeftRun *first = weft_runs_get(comparison->runs, 0);
    const WeftSpread base = WEFT_SPREAD(i, first->wall_times->len, weft_run_pace(first, i));
    const double pace = first->throughput > 0
                            ? 1e9 / first->throughput
                            : (double)MAX(weft_comparison_summary(comparison, 0)->wall, 1);
    const double worst = 1 - (1 - loss.median) * base.low / pace;
    /* A client cannot be judged without its server, which is among the other processes. */
    const bool is_slow_client =
        comparison->server != WEFT_NONE &&
        weft_outcome_loss(&all[0], all[0].wall, repeats->job) >= WEFT_POOR_LOSS;
    if (comparison->findings->len > 0 || loss.low >= WEFT_POOR_LOSS || is_slow_client)
        comparison->scaling = WEFT_SCALING_POOR;
    else if (loss.median < WEFT_POOR_LOSS && worst < WEFT_POOR_LOSS + 2 * WEFT_NOTICEABLE)
        comparison->scaling = WEFT_SCALING_GOOD;
    else
        comparison->scaling = WEFT_SCALING_DOUBTFUL;
    const bool lacks_overlap = weft_repeats_lack_overlap(repeats);
    const bool disagree = weft_repeats_disagree(repeats);
    comparison->is_in_doubt =
        comparison->server == WEFT_NONE &&
        (comparison->scaling == WEFT_SCALING_DOUBTFUL || disagree || lacks_overlap);
    if (disagree && comparison->findings->len > 0)
        weft_comparison_add_note(comparison, "The repeats do not all put the same cause first. "
                                             "The findings are those of the median.");

    const guint stop = find_stop(comparison);
    if (stop + 1 < comparison->summaries->len)
        comparison->stops_at = weft_comparison_summary(comparison, stop)->threads;
    comparison->verdict = describe_scaling(
        comparison, stop, weft_outcome_loss(&all[0], all[0].wall, repeats->job) < WEFT_POOR_LOSS,
        lacks_overlap);
}

char *weft_comparison_describe_change(const WeftComparison *comparison)
{
    const double speedup = weft_comparison_last_summary(comparison)->speedup;
    if (speedup > 1 + WEFT_NOTICEABLE)
        return g_strdup_printf("The second run is %s times as fast as the first.",
                               weft_format_ratio(speedup).text);
    if (speedup < 1 - WEFT_NOTICEABLE)
        return g_strdup_printf("The second run takes %s times as long as the first.",
                               weft_format_ratio(1 / speedup).text);
    return g_strdup("The two runs take about the same time.");
}
