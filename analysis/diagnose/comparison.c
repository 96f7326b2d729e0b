/* The account of lost time. With C CPUs that the threads could keep busy, wall time T and CPU time
 * W:
 *
 *     C*T - C0*T0  =  (W - W0)  +  (C*T - W)  -  (C0*T0 - W0)
 *     lost            extra CPU    idle CPUs     idle in the first run
 *
 * Each cause gets what it claims of the last run less what it claims of the first. The rest is
 * unexplained, so the sum is exact. */
#include "analysis/diagnose/comparison_parts.h"
#include "analysis/diagnose/findings.h"
#include "analysis/diagnose/growth.h"
#include "analysis/diagnose/workers.h"

/* A finding must explain this share of the CPUs' time. */
#define MIN_FINDING_SHARE 0.08

static WeftRunSummary summarise(const WeftRun *run)
{
    WeftRunSummary summary = {
        .threads = run->threads ? run->threads : weft_target_worker_count(run->trace),
        .wall = weft_range_length(weft_target_life(run->trace)),
        .cpu = weft_target_cpu_time(run->trace),
    };
    summary.cpus = MIN(summary.threads, weft_trace_usable_cpus(run->trace));
    summary.fastest = summary.slowest = summary.wall;
    for (guint i = 0; i < run->wall_times->len; i++) {
        summary.fastest = MIN(summary.fastest, g_array_index(run->wall_times, int64_t, i));
        summary.slowest = MAX(summary.slowest, g_array_index(run->wall_times, int64_t, i));
    }
    return summary;
}

static WeftStudy *study_run(const WeftRun *run, const WeftRunSummary *summary)
{
    g_autoptr(WeftScope) scope = weft_scope_create(run->trace);
    return weft_study_create(scope, summary->threads, false);
}

static void draw_up_account(WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    g_autoptr(WeftStudy) base = study_run(weft_runs_get(comparison->runs, 0), first);
    g_autoptr(WeftStudy) other = study_run(weft_comparison_last_run(comparison), last);
    const int64_t undecided = weft_charge_growth(base, other);

    const int64_t capacity = last->wall * last->cpus;
    comparison->lost = capacity - first->wall * first->cpus;
    comparison->account[WEFT_CAUSE_UNEXPLAINED] = comparison->lost;
    for (int cause = 0; cause < WEFT_CAUSE_UNEXPLAINED; cause++) {
        comparison->account[cause] = other->ledger.totals[cause] - base->ledger.totals[cause];
        comparison->account[WEFT_CAUSE_UNEXPLAINED] -= comparison->account[cause];
    }
    const int64_t excused = weft_study_recorder_time(other) - weft_study_recorder_time(base);
    comparison->scaling = weft_comparison_judge_scaling(comparison, excused);
    const int64_t least = comparison->scaling == WEFT_SCALING_POOR
                              ? (int64_t)(MIN_FINDING_SHARE * (double)capacity)
                              : INT64_MAX;
    comparison->findings = weft_findings_create(other, comparison->account, least);
    /* With no further CPU to gain from, nothing is lost; but what holds both runs back still
     * counts. */
    if (comparison->findings->len == 0 && last->cpus == first->cpus) {
        g_array_unref(comparison->findings);
        comparison->findings = weft_scope_findings(other->scope);
    }
    weft_comparison_add_caveats(comparison, other, undecided);
    comparison->verdict = weft_comparison_describe_scaling(comparison, excused);
}

static bool ignores_thread_count(const WeftComparison *comparison)
{
    const WeftRun *base = weft_runs_get(comparison->runs, 0);
    return base->threads > 0 && !comparison->runs->is_cpu_sweep &&
           weft_targets_have_same_threads(base->trace, weft_comparison_last_run(comparison)->trace);
}

/* Why these runs have no account, or NULL if they have one. */
static const char *find_obstacle(const WeftComparison *comparison)
{
    const WeftRun *base = weft_runs_get(comparison->runs, 0);
    const WeftRun *other = weft_comparison_last_run(comparison);
    const uint32_t before = weft_comparison_summary(comparison, 0)->threads;
    const uint32_t after = weft_comparison_last_summary(comparison)->threads;
    if (!(base->trace->contents & other->trace->contents & WEFT_HAS_SWITCHES))
        return "one of them has no scheduler events";
    const char *mismatch = base->threads ? NULL : weft_runs_mismatch(base->trace, other->trace);
    if (mismatch)
        return mismatch;
    if (before == after)
        return "they have the same number of working threads";
    return before > after
               ? "the first has more threads than the second; give them the other way round"
               : NULL;
}

WeftComparison *weft_comparison_create(const WeftRuns *runs)
{
    WeftComparison *comparison = g_new0(WeftComparison, 1);
    comparison->runs = runs;
    comparison->summaries = g_array_new(FALSE, FALSE, sizeof(WeftRunSummary));
    comparison->notes = g_ptr_array_new_with_free_func(g_free);
    comparison->strings = g_string_chunk_new(4096);
    for (guint i = 0; i < runs->runs->len; i++) {
        WeftRunSummary summary = summarise(weft_runs_get(runs, i));
        const int64_t base = i > 0 ? weft_comparison_summary(comparison, 0)->wall : summary.wall;
        summary.speedup = (double)MAX(base, 1) / (double)MAX(summary.wall, 1);
        g_array_append_val(comparison->summaries, summary);
    }
    weft_comparison_list_differences(comparison);

    const bool is_unchanged = ignores_thread_count(comparison);
    const char *obstacle =
        is_unchanged ? "the thread count did not change" : find_obstacle(comparison);
    comparison->has_account = !obstacle;
    if (obstacle) {
        g_autoptr(WeftScope) scope = weft_scope_create(weft_comparison_last_run(comparison)->trace);
        comparison->findings = weft_scope_findings(scope);
        comparison->verdict = is_unchanged ? g_strdup(WEFT_UNCHANGED_THREADS)
                                           : weft_comparison_describe_change(comparison);
        weft_comparison_add_note(
            comparison, "There is no account of lost time for these runs, because %s.", obstacle);
    } else {
        draw_up_account(comparison);
    }
    weft_comparison_add_warnings(comparison);
    return comparison;
}

void weft_comparison_destroy(WeftComparison *comparison)
{
    g_array_unref(comparison->summaries);
    g_free(comparison->verdict);
    g_array_unref(comparison->findings);
    g_ptr_array_unref(comparison->notes);
    g_array_unref(comparison->states);
    g_array_unref(comparison->locks);
    g_array_unref(comparison->functions);
    g_string_chunk_free(comparison->strings);
    g_free(comparison);
}
