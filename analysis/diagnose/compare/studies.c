/* Sets one study against another, as before and after a change. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/model/text.h"
#include "analysis/query/profile/units.h"
#include "format/error.h"

/* A function or a lock is named in the verdict if it has this share of the change. */
#define MIN_NAMED_SHARE 0.3

/* Fewer repeats than this show little of how much a time varies. */
#define MIN_REPEATS 3

/* Repeats that follow each other meet the machine in the same state, so two studies of one program
 * differ by more than their repeats do. On a shared virtual machine, that came to at most about
 * this share. */
#define DRIFT_PER_SPREAD 3
#define MAX_DRIFT 0.1

static double measure_spread(const WeftComparison *study, guint index)
{
    const WeftSpread pace = weft_comparison_summary(study, index)->quiet_pace;
    return (pace.high - pace.low) / pace.median;
}

static double estimate_drift(const WeftComparison *comparison)
{
    if (!comparison->after)
        return 0;
    const guint first = comparison->before->summaries->len;
    const WeftSpread spread = WEFT_SPREAD(i, first + comparison->after->summaries->len,
                                          i < first ? measure_spread(comparison->before, i)
                                                    : measure_spread(comparison->after, i - first));
    return MIN(DRIFT_PER_SPREAD * spread.median, MAX_DRIFT);
}

/* Noise only ever adds time, so the slower side is taken at its fastest. If its repeats are
 * scattered more widely than that lies from the other side, it was disturbed throughout. */
static bool is_clearly_slower(WeftSpread slow, WeftSpread fast, double drift)
{
    return slow.low > fast.high && slow.low > (1 + drift) * fast.median &&
           slow.low - fast.median > (slow.high - slow.low) / 2;
}

void weft_comparison_add_change(WeftComparison *comparison, const WeftRunSummary *before,
                                const WeftRunSummary *after)
{
    const double drift = estimate_drift(comparison);
    const WeftCountChange change = {
        .before = before,
        .after = after,
        .slowdown = after->quiet_pace.median / before->quiet_pace.median - 1,
        .is_clear = is_clearly_slower(after->quiet_pace, before->quiet_pace, drift) ||
                    is_clearly_slower(before->quiet_pace, after->quiet_pace, drift),
    };
    g_array_append_val(comparison->changes, change);
}

static const WeftRunSummary *find_count(const WeftComparison *study, uint32_t threads)
{
    for (guint i = 0; i < study->summaries->len; i++) {
        if (weft_comparison_summary(study, i)->threads == threads)
            return weft_comparison_summary(study, i);
    }
    return NULL;
}

static const char *find_obstacle(const WeftRuns *before, const WeftRuns *after)
{
    if (before->is_cpu_sweep != after->is_cpu_sweep)
        return "one varies the CPUs and the other the threads";
    if ((weft_runs_get(before, 0)->throughput > 0) != (weft_runs_get(after, 0)->throughput > 0))
        return "only one was made with --throughput";
    for (guint i = 0; i < before->runs->len; i++) {
        for (guint k = 0; k < after->runs->len; k++) {
            if (weft_runs_get(before, i)->threads == weft_runs_get(after, k)->threads)
                return NULL;
        }
    }
    return "they have no thread count in common";
}

static bool matters(const WeftCountChange *change)
{
    return change->is_clear && fabs(change->slowdown) >= WEFT_NOTICEABLE;
}

/* The largest count, unless another has clearly become slower than it has. */
static const WeftCountChange *choose_change(const GArray *changes)
{
    const WeftCountChange *chosen = &g_array_index(changes, WeftCountChange, changes->len - 1);
    for (guint i = changes->len - 1; i-- > 0;) {
        const WeftCountChange *change = &g_array_index(changes, WeftCountChange, i);
        if (matters(change) &&
            (!matters(chosen) || change->slowdown > MAX(chosen->slowdown, 0) + WEFT_NOTICEABLE))
            chosen = change;
    }
    return chosen;
}

/* The row that changed most in the same direction as the run, if it did by much. */
static const WeftDifference *find_main_row(const GArray *rows, double change)
{
    for (guint i = 0; i < rows->len; i++) {
        const WeftDifference *row = &g_array_index(rows, WeftDifference, i);
        if ((double)(row->other - row->base) / change >= MIN_NAMED_SHARE)
            return row;
    }
    return NULL;
}

static void append_row(GString *text, const char *lead, const WeftDifference *row)
{
    if (row)
        g_string_append_printf(
            text, " %s %s went from %s to %s.", lead, weft_text_short_name(row->name),
            weft_format_duration(row->base).text, weft_format_duration(row->other).text);
}

static char *describe(const WeftComparison *comparison, const WeftCountChange *change)
{
    if (comparison->after->is_timed)
        return g_strdup(comparison->after->verdict);
    if (!matters(change))
        return g_strdup(fabs(change->slowdown) < WEFT_NOTICEABLE
                            ? "The second study is about as fast as the first."
                            : "The two studies differ by no more than noise can explain.");
    const WeftRunSummary *after = change->after;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "With %u %s%s, the second study ", after->threads,
                    weft_comparison_unit(comparison), weft_plural(after->threads));
    if (change->slowdown > 0)
        g_string_append_printf(text, "takes %.0f%% longer than the first for the same work.",
                               100 * change->slowdown);
    else
        g_string_append_printf(text, "is %s times as fast as the first.",
                               weft_format_ratio(1 / (1 + change->slowdown)).text);
    const double time =
        (double)after->span * after->cpus * change->slowdown / (1 + change->slowdown);
    append_row(text, "Waiting for", find_main_row(comparison->locks, time));
    append_row(text, "The CPU time in", find_main_row(comparison->functions, time));
    if (after->cause != change->before->cause && after->cause != WEFT_CAUSE_UNEXPLAINED)
        g_string_append_printf(text, " It is now held back by %s.", weft_cause_label(after->cause));
    else if (after->cause != change->before->cause)
        g_string_append_printf(text, " It is no longer held back by %s.",
                               weft_cause_label(change->before->cause));
    return g_string_free(text, FALSE);
}

static void add_notes(WeftComparison *comparison, const WeftCountChange *change)
{
    const WeftRun *before = weft_runs_get(comparison->runs, 0);
    const WeftRun *after = weft_comparison_last_run(comparison);
    if (change->before->cpus != change->after->cpus ||
        g_strcmp0(weft_trace_info(before->trace, "cpu_model"),
                  weft_trace_info(after->trace, "cpu_model")) != 0)
        weft_comparison_add_note(comparison,
                                 "The studies ran on different CPUs, so their times "
                                 "say little about the program. Record both on one machine.");
    if (MIN(before->wall_times->len, after->wall_times->len) < MIN_REPEATS)
        weft_comparison_add_note(
            comparison, "With fewer than %d repeats, noise can pass for a change.", MIN_REPEATS);
    if (comparison->before->runs->is_unfinished || comparison->after->runs->is_unfinished)
        weft_comparison_add_note(comparison, "One of the studies did not finish.");
    if (comparison->changes->len <
        MAX(comparison->before->summaries->len, comparison->after->summaries->len))
        weft_comparison_add_note(comparison,
                                 "Counts that only one of the studies has are left out.");
    weft_comparison_add_warnings(comparison);
}

static void borrow_run(WeftRuns *pair, const WeftComparison *study, const WeftRunSummary *summary)
{
    g_array_append_vals(
        pair->runs,
        weft_runs_get(study->runs, (guint)(summary - weft_comparison_summary(study, 0))), 1);
}

WeftComparison *weft_comparison_of_studies(const WeftRuns *before, const WeftRuns *after,
                                           GError **error)
{
    const char *obstacle = find_obstacle(before, after);
    if (obstacle) {
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
            "The two studies cannot be compared, because %s. Run `weft scale` with the same "
            "options for both.",
            obstacle);
        return NULL;
    }
    WeftComparison *comparison = weft_comparison_allocate();
    comparison->before = weft_comparison_create(before);
    comparison->after = weft_comparison_create(after);
    for (guint i = 0; i < comparison->after->summaries->len; i++) {
        const WeftRunSummary *summary = weft_comparison_summary(comparison->after, i);
        if (find_count(comparison->before, summary->threads))
            weft_comparison_add_change(comparison, find_count(comparison->before, summary->threads),
                                       summary);
    }
    const WeftCountChange *change = choose_change(comparison->changes);
    comparison->pair = (WeftRuns){.runs = g_array_new(FALSE, FALSE, sizeof(WeftRun)),
                                  .is_cpu_sweep = after->is_cpu_sweep};
    borrow_run(&comparison->pair, comparison->before, change->before);
    borrow_run(&comparison->pair, comparison->after, change->after);
    comparison->setup = comparison->after->setup;
    comparison->teardown = comparison->after->teardown;
    weft_comparison_measure(comparison, &comparison->pair);
    /* Findings belong to a trace, and a study has them only for its last count. */
    comparison->findings = change->after == weft_comparison_last_summary(comparison->after)
                               ? g_array_ref(comparison->after->findings)
                               : g_array_new(FALSE, FALSE, sizeof(WeftFinding));
    comparison->is_timed = comparison->after->is_timed;
    comparison->is_in_doubt = !change->is_clear && fabs(change->slowdown) >= WEFT_NOTICEABLE;
    comparison->verdict = describe(comparison, change);
    add_notes(comparison, change);
    return comparison;
}
