/* Says how far an account can be trusted. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/query/profile/units.h"

#include <string.h>

/* A difference between timings that is large enough to move a speedup visibly. */
#define MAX_SPREAD 0.25

/* A shorter run has few samples, and starting the process is much of it. */
#define MIN_WALL (INT64_C(50) * 1000 * 1000)

/* More than one part in this many of the lost time is much. */
#define MUCH_PARTS 4

void weft_comparison_add_note(WeftComparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(comparison->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Runs of one program mostly have the same flaws, to slightly different degrees. */
static gboolean differ_only_in_figures(gconstpointer a, gconstpointer b)
{
    for (const char *left = a, *right = b;; left++, right++) {
        left += strspn(left, "0123456789");
        right += strspn(right, "0123456789");
        if (*left != *right || *left == '\0')
            return *left == *right;
    }
}

void weft_comparison_add_warnings(WeftComparison *comparison)
{
    GPtrArray *first = weft_runs_get(comparison->runs, 0)->trace->warnings;
    GPtrArray *last = weft_comparison_last_run(comparison)->trace->warnings;
    for (guint i = 0; i < last->len; i++)
        weft_comparison_add_note(comparison, "%s", (const char *)last->pdata[i]);
    for (guint i = 0; i < first->len; i++) {
        if (!g_ptr_array_find_with_equal_func(last, first->pdata[i], differ_only_in_figures, NULL))
            weft_comparison_add_note(comparison, "Of the first run: %s",
                                     (const char *)first->pdata[i]);
    }
}

/* A pace in the terms that the user knows it by. */
static WeftFigure format_pace(const WeftRun *run, double pace)
{
    return run->throughput > 0 ? weft_format_rate(1e9 / pace) : weft_format_duration((int64_t)pace);
}

static void note_timings(WeftComparison *comparison, guint index)
{
    const char *unit = weft_comparison_unit(comparison);
    const WeftRunSummary *summary = weft_comparison_summary(comparison, index);
    const WeftRun *run = weft_runs_get(comparison->runs, index);
    const bool has_rate = run->throughput > 0;
    const double usual = has_rate ? 1e9 / run->throughput : (double)summary->wall;
    const double fastest = has_rate ? weft_run_pace(run, 0) : (double)summary->fastest;
    const double slowest =
        has_rate ? weft_run_pace(run, run->throughputs->len - 1) : (double)summary->slowest;
    const bool varies = slowest - fastest > MAX_SPREAD * usual;
    comparison->is_noisy |= varies && (index == 0 || index + 1 == comparison->summaries->len);
    if (varies)
        weft_comparison_add_note(comparison,
                                 "The repeats with %u %s%s vary widely, from %s to %s. Take more "
                                 "with `weft scale --repeat N`, or use a quieter machine.",
                                 summary->threads, unit, weft_plural(summary->threads),
                                 format_pace(run, has_rate ? slowest : fastest).text,
                                 format_pace(run, has_rate ? fastest : slowest).text);
    if (run->unrecorded_time < MIN_WALL)
        return;
    const double unrecorded =
        has_rate ? 1e9 / run->unrecorded_throughput : (double)run->unrecorded_time;
    if (fastest > (1 + MAX_SPREAD) * unrecorded)
        weft_comparison_add_note(
            comparison,
            "Recording changed the run with %u %s%s: %s %s, against %s in one run without. "
            "The costs shown for it may be too high.",
            summary->threads, unit, weft_plural(summary->threads),
            has_rate ? "its throughput was" : "it took", format_pace(run, usual).text,
            format_pace(run, unrecorded).text);
}

/* Whatever slowed the first run makes the others look better than they are. A server, though,
 * really needs less for each request when it has no time to fall asleep between them. */
static void note_base(WeftComparison *comparison, const WeftDiagnosis *last)
{
    const int64_t before = (int64_t)((double)last->base->study->cpu * last->study->work);
    const int64_t after = last->study->cpu;
    if ((double)(before - after) <= WEFT_POOR_LOSS * (double)before || last->study->load ||
        comparison->server != WEFT_NONE)
        return;
    comparison->is_noisy = true;
    weft_comparison_add_note(
        comparison,
        "The runs disagree on the size of the job: %s of CPU time in the first, and %s in the "
        "last. The machine's speed or the work itself changed, which flatters the speedup.",
        weft_format_duration(before).text, weft_format_duration(after).text);
}

static void note_load(WeftComparison *comparison, const WeftStudy *last)
{
    const int64_t capacity = last->wall * last->usable_cpus;
    if (last->load && (double)last->load->cpu > WEFT_POOR_LOSS * (double)capacity &&
        !weft_comparison_names(comparison, WEFT_CAUSE_LOAD_GENERATOR))
        weft_comparison_add_note(comparison,
                                 "The load generator shares the machine: in the last run it took "
                                 "%s of the CPUs' time, and the server %s.",
                                 weft_format_whole_percent(last->load->cpu, capacity).text,
                                 weft_format_whole_percent(last->cpu, capacity).text);
    const double allowed = (double)last->cpus / last->base->cpus;
    if (last->load && allowed > 1 &&
        weft_comparison_last_summary(comparison)->speedup > (1 + WEFT_POOR_LOSS) * allowed)
        weft_comparison_add_note(comparison,
                                 "A server can gain more than its CPUs allow, because under a "
                                 "light load it sleeps and must be woken for every request.");
}

static int64_t cost_of(const WeftDiagnosis *diagnosis, const WeftCauseRules *rules)
{
    return diagnosis->account->costs[weft_cause_row(rules)];
}

static bool is_large(const WeftDiagnosis *diagnosis, int64_t time)
{
    return (double)time >
           2 * WEFT_NOTICEABLE * (double)diagnosis->study->wall * diagnosis->study->cpus;
}

static void note_machine(WeftComparison *comparison, const WeftDiagnosis *last)
{
    const WeftRunSummary *summary = weft_comparison_last_summary(comparison);
    if (summary->threads > summary->cpus)
        weft_comparison_add_note(comparison,
                                 "The program had %u CPU%s for its %u %ss, so it is measured "
                                 "against what %u can do.",
                                 summary->cpus, weft_plural(summary->cpus), summary->threads,
                                 weft_comparison_unit(comparison), summary->cpus);
    const int64_t before = cost_of(last->base, &weft_cause_other_processes);
    const int64_t after = cost_of(last, &weft_cause_other_processes);
    if (comparison->server == WEFT_NONE && (is_large(last->base, before) || is_large(last, after)))
        weft_comparison_add_note(
            comparison,
            "The machine was busy: other processes cost the first run %s of CPU "
            "time, and the last %s. Both were replayed without them, but timings "
            "are surer on a quiet machine.",
            weft_format_duration(MAX(before, 0)).text, weft_format_duration(MAX(after, 0)).text);
    if (is_large(last, cost_of(last, &weft_cause_recorder)))
        weft_comparison_add_note(comparison,
                                 "The recorder took %s of the CPUs' time from the last run. The "
                                 "predictions leave that out.",
                                 weft_format_duration(cost_of(last, &weft_cause_recorder)).text);
}

/* Says where time went that is no finding. */
static void note_remarks(WeftComparison *comparison, const WeftDiagnosis *last)
{
    if (is_large(last, comparison->account[WEFT_CAUSE_START_UP]))
        weft_comparison_add_note(
            comparison,
            "Starting and ending the runtime, with its imports, takes %s of the last run. That "
            "hides how the work itself scales, so give the program more to do.",
            weft_format_whole_percent(cost_of(last, &weft_cause_start_up),
                                      last->study->wall * last->study->cpus)
                .text);
    for (uint32_t i = 0; i < weft_ledger_size(last->ledger); i++) {
        const WeftWorth *worth = &last->account->worths[i];
        const WeftCauseRules *rules = weft_ledger_rules(last->ledger, i);
        const bool is_unexplained =
            (rules == &weft_cause_unexplained_wait ||
             (rules->role == WEFT_ROLE_OVERHEAD && !rules->counts_only_growth)) &&
            is_large(last, worth->cost);
        const bool is_harmless = rules == &weft_cause_spinning && is_large(last, worth->time);
        if ((!is_unexplained && !is_harmless) || weft_comparison_names(comparison, rules->cause))
            continue;
        WeftFinding remark = weft_account_describe(last->account, i, worth->cost);
        if (is_unexplained)
            weft_comparison_add_note(comparison,
                                     "Of the unexplained time, %s has a known place. %s",
                                     weft_format_duration(worth->cost).text, remark.summary);
        else
            weft_comparison_add_note(comparison, "%s The run would be little shorter without it.",
                                     remark.summary);
        weft_finding_deinit(&remark);
    }
}

static void note_unexplained(WeftComparison *comparison, const WeftDiagnosis *last)
{
    if (is_large(last, last->ledger->undecided))
        weft_comparison_add_note(comparison,
                                 "%s of the unexplained time is extra CPU time at instructions "
                                 "that wait for memory, as with limited bandwidth or cache. The "
                                 "table of functions shows where it is.",
                                 weft_format_duration(last->ledger->undecided).text);
    const int64_t unexplained = comparison->account[WEFT_CAUSE_UNEXPLAINED];
    if (is_large(last, unexplained) && unexplained > comparison->lost / MUCH_PARTS &&
        comparison->control.copies == 0 && !last->study->load && last->study->cpus > 1)
        weft_comparison_add_note(
            comparison,
            "Much is unexplained. `weft scale --control` also runs independent copies of the "
            "program, which tells sharing inside it from limits of the hardware.");
    WeftShares shares;
    weft_scope_shares(last->study->scope, &shares);
    if ((double)shares.state[WEFT_STATE_UNKNOWN] >
        WEFT_NOTICEABLE * (double)weft_shares_total(&shares))
        weft_comparison_add_note(
            comparison,
            "The state of the threads is unknown for %s of the last run, which counts as "
            "unexplained.",
            weft_format_whole_percent(shares.state[WEFT_STATE_UNKNOWN], weft_shares_total(&shares))
                .text);
}

void weft_comparison_add_caveats(WeftComparison *comparison, const WeftDiagnosis *last)
{
    note_machine(comparison, last);
    note_base(comparison, last);
    note_load(comparison, last->study);
    weft_comparison_note_work(comparison);
    for (guint i = 0; i < comparison->summaries->len; i++)
        note_timings(comparison, i);
    if (last->study->wall < MIN_WALL)
        weft_comparison_add_note(comparison,
                                 "The last run took only %s, which is too short to judge well. "
                                 "Give the program more to do.",
                                 weft_format_duration(last->study->wall).text);
    if (comparison->findings->len > 0 && weft_diagnosis_is_rough(last))
        weft_comparison_add_note(comparison, WEFT_ROUGH_REPLAY,
                                 weft_format_duration(last->account->replayed).text,
                                 weft_format_duration(last->study->wall).text);
    note_remarks(comparison, last);
    note_unexplained(comparison, last);
}
