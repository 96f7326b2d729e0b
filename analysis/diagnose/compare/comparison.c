/* The account of lost time. With C CPUs that the threads could keep busy, wall time T and CPU time
 * W:
 *
 *     C*T - C0*T0  =  (W - W0)  +  (C*T - W)  -  (C0*T0 - W0)
 *     lost            extra CPU    idle CPUs     idle in the first run
 *
 * Each cause gets what it costs the last run less what it costs the first. The rest is unexplained,
 * so the sum is exact. The account is of the repeats with the median wall time, but which causes
 * are findings is decided by all of them. With a throughput, the first run's times are scaled to
 * the last one's amount of work. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/diagnose/spread.h"

/* Rates that differ by more than this many times are no measurement, and must not overflow a time.
 */
#define MAX_WORK_RATIO 1e5

static WeftSpread spread_of_paces(const WeftRun *run)
{
    return WEFT_SPREAD(i, run->wall_times->len, weft_run_pace(run, i));
}

/* One of the repeats that are loaded. */
typedef struct {
    const WeftTrace *trace;
    WeftRange span;
    double work; /* divided by a time, it gives the throughput; 1 with none */
} Repeat;

/* Repeat 0 is the median. */
static Repeat get_repeat(const WeftComparison *comparison, guint index, guint repeat)
{
    const WeftRun *run = weft_runs_get(comparison->runs, index);
    const WeftTrace *trace = repeat ? run->others->pdata[repeat - 1] : run->trace;
    const WeftRange span = weft_comparison_stretch(comparison, run, trace);
    if (run->throughput <= 0)
        return (Repeat){trace, span, 1};
    const double rate =
        repeat ? g_array_index(run->other_throughputs, double, repeat - 1) : run->throughput;
    return (Repeat){trace, span, rate * (double)MAX(weft_range_length(span), 1)};
}

static double work_ratio(const Repeat *repeat, const Repeat *other)
{
    return CLAMP(repeat->work / other->work, 1 / MAX_WORK_RATIO, MAX_WORK_RATIO);
}

static WeftRunSummary summarise(const WeftComparison *comparison, guint index)
{
    const WeftRun *run = weft_runs_get(comparison->runs, index);
    const Repeat base = get_repeat(comparison, 0, 0);
    const Repeat own = get_repeat(comparison, index, 0);
    g_autoptr(WeftScope) scope = weft_scope_create(run->trace);
    WeftRunSummary summary = {
        .threads = run->threads ? run->threads : weft_target_worker_count(run->trace),
        .wall = weft_range_length(weft_target_life(run->trace)),
        .cpu = weft_target_cpu_time(run->trace),
        .span = weft_range_length(own.span),
        .work = work_ratio(&own, &base),
        .quiet_pace = spread_of_paces(run),
        .cause = WEFT_CAUSE_UNEXPLAINED,
    };
    summary.cpus = MIN(summary.threads, weft_scope_usable_cpus(scope, NULL));
    summary.fastest = summary.slowest = summary.wall;
    for (guint i = 0; i < run->wall_times->len; i++) {
        summary.fastest = MIN(summary.fastest, g_array_index(run->wall_times, int64_t, i));
        summary.slowest = MAX(summary.slowest, g_array_index(run->wall_times, int64_t, i));
    }
    summary.speedup =
        summary.work * (double)MAX(weft_range_length(base.span), 1) / (double)MAX(summary.span, 1);
    const WeftSpread before = spread_of_paces(weft_runs_get(comparison->runs, 0));
    const WeftSpread after = summary.quiet_pace;
    summary.speedup_low = index == 0 ? 1 : MIN(before.low / after.high, summary.speedup);
    summary.speedup_high = index == 0 ? 1 : MAX(before.high / after.low, summary.speedup);
    return summary;
}

/* Each repeat is set against the base's repeat of the same rank. `bases` is NULL for the base. The
 * outcome is for as much work as the median repeat does. */
static WeftDiagnosis *diagnose(const WeftComparison *comparison, guint index, guint repeat,
                               const GPtrArray *bases, WeftOutcome *outcome)
{
    const Repeat own = get_repeat(comparison, index, repeat);
    const Repeat median = get_repeat(comparison, index, 0);
    const WeftDiagnosis *base = bases ? bases->pdata[repeat % bases->len] : NULL;
    g_autoptr(WeftScope) scope = weft_scope_create(own.trace);
    scope->range = own.span;
    WeftStudy *study = weft_study_create(scope, WEFT_STUDY_COMPARED,
                                         weft_comparison_summary(comparison, index)->threads,
                                         base ? base->study : NULL);
    if (base) {
        const Repeat earlier = get_repeat(comparison, 0, repeat % bases->len);
        study->work = work_ratio(&own, &earlier);
    }
    WeftDiagnosis *diagnosis = weft_diagnosis_of_study(study, base);
    *outcome = weft_diagnosis_outcome(diagnosis);
    weft_outcome_scale(outcome, work_ratio(&median, &own));
    return diagnosis;
}

static void set_quiet_times(WeftComparison *comparison, guint index, const WeftOutcome *outcomes,
                            uint32_t count)
{
    WeftRunSummary *summary = &g_array_index(comparison->summaries, WeftRunSummary, index);
    const double rate = weft_runs_get(comparison->runs, index)->throughput;
    const double units = rate > 0 ? rate * (double)MAX(summary->span, 1) / 1e9 : 1;
    summary->quiet_pace = WEFT_SPREAD(i, count, (double)MAX(outcomes[i].quiet, 1) / units);
    summary->quiet_wall = (int64_t)WEFT_SPREAD(i, count, outcomes[i].quiet).median;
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
    comparison->lost =
        last->span * last->cpus - (int64_t)((double)first->span * first->cpus * last->work);
    comparison->account[WEFT_CAUSE_UNEXPLAINED] = comparison->lost;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftCauseRules *rules = weft_cause_rules[row];
        const bool is_shown = rules->role != WEFT_ROLE_OVERHEAD || rules->counts_only_growth ||
                              weft_comparison_names(comparison, rules->cause);
        comparison->account[rules->cause] += is_shown ? outcome->costs[row] : 0;
        comparison->account[WEFT_CAUSE_UNEXPLAINED] -= is_shown ? outcome->costs[row] : 0;
    }
}

/* A client could not do without the server that takes its CPUs, nor a server without its load. */
static void drop_partner_as_intruder(const WeftComparison *comparison, const WeftStudy *study,
                                     GArray *findings)
{
    const WeftProcess *partner = NULL;
    if (comparison->server != WEFT_NONE)
        partner = &weft_runs_get(comparison->runs, 0)->trace->processes[comparison->server];
    else if (study->load && study->load->busiest != WEFT_NONE)
        partner = &study->trace->processes[study->trace->threads[study->load->busiest].process];
    for (guint i = findings->len; partner && i-- > 0;) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        if (finding->cause == WEFT_CAUSE_OVERSUBSCRIPTION && finding->object &&
            g_str_has_prefix(finding->object, partner->program))
            g_array_remove_index(findings, i);
    }
}

static void explain_run(WeftComparison *comparison, guint index, const GPtrArray *bases)
{
    WeftRunSummary *summary = &g_array_index(comparison->summaries, WeftRunSummary, index);
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    WeftRepeats repeats = {.count = 1 + weft_runs_get(comparison->runs, index)->others->len,
                           .job = (double)first->span * first->cpus * summary->work,
                           .quiet_job = (double)first->quiet_wall * first->cpus * summary->work};
    g_autofree WeftOutcome *outcomes = g_new(WeftOutcome, repeats.count);
    repeats.outcomes = outcomes;
    const bool is_last = index + 1 == comparison->summaries->len;
    const bool is_modelled =
        is_last || (summary->threads == summary->cpus && summary[1].threads > summary[1].cpus);
    for (guint i = 1; i < repeats.count; i++) {
        g_autoptr(WeftDiagnosis) other = diagnose(comparison, index, i, bases, &outcomes[i]);
        if (is_modelled)
            weft_forecast_add_repeat(comparison->forecast, other, is_last);
    }
    g_autoptr(WeftDiagnosis) shown = diagnose(comparison, index, 0, bases, &outcomes[0]);
    weft_outcomes_fill_overlap(outcomes, repeats.count);
    g_autoptr(GArray) findings = weft_findings_create(shown, &repeats);
    /* With no further CPU to gain from, nothing is lost; but what holds both runs back still
     * counts. */
    if (findings->len == 0 && summary->cpus == first->cpus) {
        g_array_unref(findings);
        findings = weft_scope_findings(shown->study->scope);
    }
    set_quiet_times(comparison, index, outcomes, repeats.count);
    drop_partner_as_intruder(comparison, shown->study, findings);
    for (guint i = 0; i < findings->len; i++)
        g_array_index(findings, WeftFinding, i).work =
            weft_runs_get(comparison->runs, index)->throughput * (double)summary->span;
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
    comparison->is_load_saturated =
        shown->study->load && weft_load_is_saturated(shown->study->load, shown->study->wall);
    draw_up_account(comparison, &outcomes[0]);
    weft_comparison_add_caveats(comparison, shown);
    weft_comparison_judge(comparison, &repeats);
}

static void explain_runs(WeftComparison *comparison)
{
    g_autoptr(GPtrArray) bases =
        g_ptr_array_new_with_free_func((GDestroyNotify)weft_diagnosis_destroy);
    const uint32_t count = 1 + weft_runs_get(comparison->runs, 0)->others->len;
    g_autofree WeftOutcome *outcomes = g_new(WeftOutcome, count);
    for (guint i = 0; i < count; i++) {
        WeftDiagnosis *base = diagnose(comparison, 0, i, NULL, &outcomes[i]);
        base->study->control = comparison->is_control_sound ? &comparison->control : NULL;
        g_ptr_array_add(bases, base);
    }
    set_quiet_times(comparison, 0, outcomes, count);
    comparison->server =
        weft_scope_find_server(((const WeftDiagnosis *)bases->pdata[0])->study->scope);
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    comparison->forecast = weft_forecast_create(
        first->cpus, weft_runs_get(comparison->runs, 0)->throughput > 0 ||
                         weft_trace_has_load(weft_runs_get(comparison->runs, 0)->trace));
    for (guint i = 1; i < comparison->summaries->len; i++)
        explain_run(comparison, i, bases);
}

/* An account of runs that did unknown amounts of work means nothing. */
static void withdraw_account(WeftComparison *comparison)
{
    comparison->is_timed = true;
    comparison->has_account = comparison->is_in_doubt = false;
    comparison->stops_at = comparison->working_threads = 0;
    g_clear_pointer(&comparison->forecast, weft_forecast_destroy);
    g_array_set_size(comparison->findings, 0);
    g_ptr_array_set_size(comparison->notes, 0);
    for (guint i = 0; i < comparison->summaries->len; i++)
        g_array_index(comparison->summaries, WeftRunSummary, i).cause = WEFT_CAUSE_UNEXPLAINED;
    g_free(comparison->verdict);
    comparison->verdict = weft_comparison_describe_timed(comparison);
}

static bool ignores_thread_count(const WeftComparison *comparison)
{
    const WeftRun *base = weft_runs_get(comparison->runs, 0);
    return base->threads > 0 && !comparison->runs->is_cpu_sweep &&
           !weft_trace_has_load(base->trace) &&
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

WeftComparison *weft_comparison_allocate(void)
{
    WeftComparison *comparison = g_new0(WeftComparison, 1);
    comparison->server = WEFT_NONE;
    comparison->changes = g_array_new(FALSE, FALSE, sizeof(WeftCountChange));
    comparison->summaries = g_array_new(FALSE, FALSE, sizeof(WeftRunSummary));
    comparison->notes = g_ptr_array_new_with_free_func(g_free);
    comparison->ceilings = g_array_new(FALSE, FALSE, sizeof(WeftCeiling));
    comparison->counted = g_array_new(FALSE, FALSE, sizeof(WeftCountedFunction));
    comparison->strings = g_string_chunk_new(4096);
    return comparison;
}

void weft_comparison_measure(WeftComparison *comparison, const WeftRuns *runs)
{
    comparison->runs = runs;
    if (!comparison->after)
        weft_comparison_find_setup(comparison);
    for (guint i = 0; i < runs->runs->len; i++) {
        const WeftRunSummary summary = summarise(comparison, i);
        g_array_append_val(comparison->summaries, summary);
    }
    weft_comparison_list_differences(comparison);
    weft_comparison_list_counts(comparison);
}

WeftComparison *weft_comparison_create(const WeftRuns *runs)
{
    WeftComparison *comparison = weft_comparison_allocate();
    weft_comparison_measure(comparison, runs);
    weft_comparison_sum_up_controls(comparison);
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
        if (weft_comparison_seems_timed(comparison))
            withdraw_account(comparison);
    }
    if (comparison->server != WEFT_NONE) {
        g_autofree char *verdict = comparison->verdict;
        g_autofree char *advice =
            weft_server_advice(weft_runs_get(runs, 0)->trace, comparison->server);
        comparison->verdict = g_strconcat(verdict, " ", advice, NULL);
    }
    if (runs->is_unfinished)
        weft_comparison_add_note(comparison,
                                 "The study did not finish. These are the runs that did.");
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
    g_array_unref(comparison->counted);
    g_clear_pointer(&comparison->before, weft_comparison_destroy);
    g_clear_pointer(&comparison->after, weft_comparison_destroy);
    g_clear_pointer(&comparison->pair.runs, g_array_unref);
    g_array_unref(comparison->changes);
    g_free(comparison->gate_message);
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
