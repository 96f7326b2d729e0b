/* Decides whether a program scales, and says so in a sentence or two. */
#include "analysis/diagnose/comparison_parts.h"
#include "analysis/query/profile/units.h"

/* A program scales if even one repeat loses less than this share of its CPUs' time. Noise only ever
 * slows a run, so one good repeat shows what the program can do. */
#define MAX_HEALTHY_LOSS 0.15

/* Noise slows the first run too, which flatters the speedup, and the recorder's own time is only
 * estimated. So nothing is said to scale whose median repeat loses this much, with no excuse,
 * against the first run's fastest. */
#define MIN_CLEAR_LOSS 0.25

/* Two wall times closer than this are called the same. */
#define MIN_CHANGE 0.05

/* The share of the last run's CPUs that a repeat of `wall` lost on a job worth `job` of them. */
static double loss_of(const WeftComparison *comparison, int64_t wall, int64_t job, int64_t excused)
{
    const int64_t capacity = wall * weft_comparison_last_summary(comparison)->cpus - excused;
    return 1 - (double)job / (double)MAX(capacity, 1);
}

static double median_loss(const WeftComparison *comparison, int64_t base_wall)
{
    return loss_of(comparison, weft_comparison_last_summary(comparison)->wall,
                   base_wall * weft_comparison_summary(comparison, 0)->cpus, 0);
}

/* A repeat that needed less CPU time than the first run met a faster machine or better caches. That
 * is no credit to the threads, so it does not make up for the CPUs that they left idle. */
static bool has_good_repeat(const WeftComparison *comparison, int64_t excused)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRun *run = weft_comparison_last_run(comparison);
    for (guint i = 0; i < run->wall_times->len; i++) {
        const int64_t cpu = g_array_index(run->cpu_times, int64_t, i);
        const int64_t windfall = cpu > 0 ? MAX(first->cpu - cpu, 0) : 0;
        if (loss_of(comparison, g_array_index(run->wall_times, int64_t, i),
                    first->wall * first->cpus - windfall, excused) < MAX_HEALTHY_LOSS)
            return true;
    }
    return false;
}

WeftScaling weft_comparison_judge_scaling(const WeftComparison *comparison, int64_t excused)
{
    if (!has_good_repeat(comparison, excused))
        return WEFT_SCALING_POOR;
    const int64_t fastest = weft_comparison_summary(comparison, 0)->fastest;
    return median_loss(comparison, fastest) < MIN_CLEAR_LOSS ? WEFT_SCALING_GOOD
                                                             : WEFT_SCALING_DOUBTFUL;
}

static void append_speedup(GString *text, const WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    g_string_append_printf(text, "%u %ss are ", last->threads, weft_comparison_unit(comparison));
    if (last->speedup < 1 - MIN_CHANGE)
        g_string_append_printf(text, "slower than %u: they take %s times as long", first->threads,
                               weft_format_ratio(1 / last->speedup).text);
    else if (last->speedup < 1 + MIN_CHANGE)
        g_string_append_printf(text, "no faster than %u", first->threads);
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

/* The findings and the caveats must be there already. */
char *weft_comparison_describe_scaling(const WeftComparison *comparison, int64_t excused)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const bool looks_good = median_loss(comparison, first->wall) < MAX_HEALTHY_LOSS;
    const bool is_recorders_loss = !looks_good && excused > comparison->lost / 2;
    const bool has_more_cpus = weft_comparison_last_summary(comparison)->cpus > first->cpus;
    GString *text = g_string_new(NULL);
    if (comparison->scaling == WEFT_SCALING_GOOD && has_more_cpus)
        g_string_append(text, "It scales: ");
    append_speedup(text, comparison);
    if (comparison->findings->len > 0)
        g_string_append_printf(
            text,
            looks_good && has_more_cpus ? " It still loses time to %s." : " The main cause is %s.",
            weft_cause_label(g_array_index(comparison->findings, WeftFinding, 0).cause));
    else if (comparison->scaling == WEFT_SCALING_DOUBTFUL && is_recorders_loss)
        g_string_append(text, " The recorder took most of the lost time, so no cause is named. "
                              "Give the program more to do, or leave a CPU free.");
    else if (comparison->scaling == WEFT_SCALING_DOUBTFUL)
        g_string_append(text, " The repeats disagree on whether it scales, so no cause is named. "
                              "Measure again with more repeats, or on a quieter machine.");
    else if (comparison->scaling == WEFT_SCALING_POOR)
        g_string_append(text, looks_good ? "" : " No cause has enough evidence to be named.");
    else if (comparison->is_noisy)
        g_string_append(text, " The runs disagree with each other, though, as the notes say.");
    else if (is_recorders_loss)
        g_string_append(text, " The recorder took most of the difference.");
    return g_string_free(text, FALSE);
}

char *weft_comparison_describe_change(const WeftComparison *comparison)
{
    const double speedup = weft_comparison_last_summary(comparison)->speedup;
    if (speedup > 1 + MIN_CHANGE)
        return g_strdup_printf("The second run is %s times as fast as the first.",
                               weft_format_ratio(speedup).text);
    if (speedup < 1 - MIN_CHANGE)
        return g_strdup_printf("The second run takes %s times as long as the first.",
                               weft_format_ratio(1 / speedup).text);
    return g_strdup("The two runs take about the same time.");
}
