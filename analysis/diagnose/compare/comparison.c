/* The account of lost time. With C CPUs that the threads could keep busy, wall time T and CPU time
 * W:
 *
 *     C*T - C0*T0  =  (W - W0)  +  (C*T - W)  -  (C0*T0 - W0)
 *     lost            extra CPU    idle CPUs     idle in the first run
 *
 * Each cause gets what it costs the last run less what it costs the first. The rest is unexplained,
 * so the sum is exact. The account is of the repeats with the median wall time, but which causes
 * are findings is decided by all of them. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/diagnose/spread.h"

static WeftSpread spread_of_walls(const WeftRun *run)
{
    return WEFT_SPREAD(i, run->wall_times->len, MAX(g_array_index(run->wall_times, int64_t, i), 1));
}

static WeftRunSummary summarise(const WeftRun *run, const WeftRun *base)
{
    g_autoptr(WeftScope) scope = weft_scope_create(run->trace);
    WeftRunSummary summary = {
        .threads = run->threads ? run->threads : weft_target_worker_count(run->trace),
        .wall = weft_range_length(weft_target_life(run->trace)),
        .cpu = weft_target_cpu_time(run->trace),
        .cause = WEFT_CAUSE_UNEXPLAINED,
    };
    summary.cpus = MIN(summary.threads, weft_scope_usable_cpus(scope, NULL));
    summary.fastest = summary.slowest = summary.wall;
    for (guint i = 0; i < run->wall_times->len; i++) {
        summary.fastest = MIN(summary.fastest, g_array_index(run->wall_times, int64_t, i));
        summary.slowest = MAX(summary.slowest, g_array_index(run->wall_times, int64_t, i));
    }
    summary.speedup = (double)MAX(weft_range_length(weft_target_life(base->trace)), 1) /
                      (double)MAX(summary.wall, 1);
    const WeftSpread before = spread_of_walls(base);
    const WeftSpread after = spread_of_walls(run);
    summary.speedup_low = run == base ? 1 : MIN(before.low / after.high, summary.speedup);
    summary.speedup_high = run == base ? 1 : MAX(before.high / after.low, summary.speedup);
    return summary;
}

/* Repeat 0 is the one with the median wall time. */
static WeftDiagnosis *diagnose(const WeftComparison *comparison, guint index, guint repeat,
                               const WeftDiagnosis *base)
{
    const WeftRun *run = weft_runs_get(comparison->runs, index);
    g_autoptr(WeftScope) scope =
        weft_scope_create(repeat ? run->others->pdata[repeat - 1] : run->trace);
    return weft_diagnosis_create(scope, WEFT_STUDY_COMPARED,
                                 weft_comparison_summary(comparison, index)->threads, base);
}

bool weft_comparison_names(const WeftComparison *comparison, WeftCause cause)
{
    for (guint i = 0; i < comparison->findings->len; i++) {
        if (g_array_index(comparison->findings, WeftFinding, i).cause == cause)
            return true;
    }
    return false;
}

static void draw_up_account(WeftComparison *comparison, const WeftOutcome *outcome)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    comparison->lost = last->wall * last->cpus - first->wall * first->cpus;
    comparison->account[WEFT_CAUSE_UNEXPLAINED] = comparison->lost;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftCauseRules *rules = weft_cause_rules[row];
        const bool is_shown =
            rules->role != WEFT_ROLE_OVERHEAD || weft_comparison_names(comparison, rules->cause);
        comparison->account[rules->cause] += is_shown ? outcome->costs[row] : 0;
        comparison->account[WEFT_CAUSE_UNEXPLAINED] -= is_shown ? outcome->costs[row] : 0;
    }
}

/* Each repeat is set against the base's repeat of the same rank. */
static void explain_run(WeftComparison *comparison, guint index, const GPtrArray *bases,
                        WeftRepeats repeats)
{
    WeftRunSummary *summary = &g_array_index(comparison->summaries, WeftRunSummary, index);
    repeats.count = 1 + weft_runs_get(comparison->runs, index)->others->len;
    g_autofree WeftOutcome *outcomes = g_new(WeftOutcome, repeats.count);
    repeats.outcomes = outcomes;
    const bool is_last = index + 1 == comparison->summaries->len;
    const bool is_modelled =
        is_last || (summary->threads == summary->cpus && summary[1].threads > summary[1].cpus);
    for (guint i = 1; i < repeats.count; i++) {
        g_autoptr(WeftDiagnosis) other =
            diagnose(comparison, index, i, bases->pdata[i % bases->len]);
        outcomes[i] = weft_diagnosis_outcome(other);
        if (is_modelled)
            weft_forecast_add_repeat(comparison->forecast, other, is_last);
    }
    g_autoptr(WeftDiagnosis) shown = diagnose(comparison, index, 0, bases->pdata[0]);
    outcomes[0] = weft_diagnosis_outcome(shown);
    weft_outcomes_fill_overlap(outcomes, repeats.count);
    g_autoptr(GArray) findings = weft_findings_create(shown, &repeats);
    /* With no further CPU to gain from, nothing is lost; but what holds both runs back still
     * counts. */
    if (findings->len == 0 && summary->cpus == weft_comparison_summary(comparison, 0)->cpus) {
        g_array_unref(findings);
        findings = weft_scope_findings(shown->study->scope);
    }
    summary->quiet_wall = (int64_t)WEFT_SPREAD(i, repeats.count, outcomes[i].quiet).median;
    if (findings->len > 0)
        summary->cause = g_array_index(findings, WeftFinding, 0).cause;
    weft_forecast_add_measure(comparison->forecast, summary->cpus, summary->speedup);
    if (is_modelled)
        weft_forecast_add_repeat(comparison->forecast, shown, is_last);
    if (!is_last)
        return;
    comparison->working_threads =
        comparison->runs->is_cpu_sweep ? 0 : weft_forecast_working_threads(comparison->forecast);
    comparison->findings = g_steal_pointer(&findings);
    draw_up_account(comparison, &outcomes[0]);
    weft_comparison_add_caveats(comparison, shown);
    weft_comparison_judge(comparison, &repeats);
}

static void explain_runs(WeftComparison *comparison)
{
    g_autoptr(GPtrArray) bases =
        g_ptr_array_new_with_free_func((GDestroyNotify)weft_diagnosis_destroy);
    for (guint i = 0; i <= weft_runs_get(comparison->runs, 0)->others->len; i++)
        g_ptr_array_add(bases, diagnose(comparison, 0, i, NULL));
    WeftRunSummary *first = &g_array_index(comparison->summaries, WeftRunSummary, 0);
    first->quiet_wall =
        (int64_t)WEFT_SPREAD(i, bases->len, weft_diagnosis_outcome(bases->pdata[i]).quiet).median;
    const WeftRepeats repeats = {.job = (double)first->wall * first->cpus,
                                 .quiet_job = (double)first->quiet_wall * first->cpus};
    comparison->forecast = weft_forecast_create(first->cpus);
    for (guint i = 1; i < comparison->summaries->len; i++)
        explain_run(comparison, i, bases, repeats);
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
    comparison->ceilings = g_array_new(FALSE, FALSE, sizeof(WeftCeiling));
    comparison->strings = g_string_chunk_new(4096);
    for (guint i = 0; i < runs->runs->len; i++) {
        const WeftRunSummary summary = summarise(weft_runs_get(runs, i), weft_runs_get(runs, 0));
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
        explain_runs(comparison);
    }
    weft_comparison_add_warnings(comparison);
    return comparison;
}

void weft_comparison_forecast(WeftComparison *comparison, const GArray *counts)
{
    if (!comparison->forecast && counts->len > 0)
        weft_comparison_add_note(comparison, "There is no forecast, since it needs an account.");
    for (guint i = 0; comparison->forecast && i < counts->len; i++) {
        const WeftCeiling ceiling =
            weft_forecast_ceiling(comparison->forecast, g_array_index(counts, uint32_t, i));
        g_array_append_val(comparison->ceilings, ceiling);
    }
}

void weft_comparison_destroy(WeftComparison *comparison)
{
    g_clear_pointer(&comparison->forecast, weft_forecast_destroy);
    g_array_unref(comparison->ceilings);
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
