/* Says how far an account can be trusted. */
#include "analysis/diagnose/comparison_parts.h"
#include "analysis/diagnose/delays.h"
#include "analysis/diagnose/workers.h"
#include "analysis/query/profile/units.h"

#include <string.h>

/* Each of these shares is large enough to move a speedup visibly. */
#define MAX_SPREAD 0.25
#define MAX_RECORDING_EFFECT 0.25
#define MAX_CPU_TIME_DROP 0.15
#define MAX_FOREIGN_SHARE 0.1
#define MAX_RECORDER_SHARE 0.05
#define MAX_UNKNOWN_SHARE 0.05
#define MAX_UNDECIDED_SHARE 0.1

/* A shorter run has few samples, and starting the process is much of it. */
#define MIN_WALL (INT64_C(50) * 1000 * 1000)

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

static void note_timings(WeftComparison *comparison, guint index)
{
    const char *unit = weft_comparison_unit(comparison);
    const WeftRunSummary *run = weft_comparison_summary(comparison, index);
    const int64_t unrecorded = weft_runs_get(comparison->runs, index)->unrecorded_time;
    const bool varies = (double)(run->slowest - run->fastest) > MAX_SPREAD * (double)run->wall;
    comparison->is_noisy |= varies && (index == 0 || index + 1 == comparison->summaries->len);
    if (varies)
        weft_comparison_add_note(comparison,
                                 "The repeats with %u %s%s vary widely, from %s to %s. Take more "
                                 "with `weft scale --repeat N`, or use a quieter machine.",
                                 run->threads, unit, weft_plural(run->threads),
                                 weft_format_duration(run->fastest).text,
                                 weft_format_duration(run->slowest).text);
    if (unrecorded >= MIN_WALL &&
        (double)run->fastest > (1 + MAX_RECORDING_EFFECT) * (double)unrecorded)
        weft_comparison_add_note(
            comparison,
            "Recording changed the run with %u %s%s: it took %s, against %s in one run without. "
            "The costs shown for it may be too high.",
            run->threads, unit, weft_plural(run->threads), weft_format_duration(run->wall).text,
            weft_format_duration(unrecorded).text);
}

/* Whatever slowed the first run makes the others look better than they are. */
static void note_base(WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const int64_t last_cpu = weft_comparison_last_summary(comparison)->cpu;
    if ((double)(first->cpu - last_cpu) > MAX_CPU_TIME_DROP * (double)first->cpu) {
        comparison->is_noisy = true;
        weft_comparison_add_note(
            comparison,
            "The runs disagree on the size of the job: %s of CPU time in the first, and %s in the "
            "last. The machine's speed or the work itself changed, which flatters the speedup.",
            weft_format_duration(first->cpu).text, weft_format_duration(last_cpu).text);
    }
    const WeftTrace *trace = weft_runs_get(comparison->runs, 0)->trace;
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    const int64_t preempted =
        shares.state[WEFT_STATE_PREEMPTED] - shares.reason[WEFT_REASON_THROTTLED];
    if ((double)preempted > MAX_FOREIGN_SHARE * (double)first->wall * first->cpus &&
        weft_target_worker_count(trace) <= weft_trace_usable_cpus(trace)) {
        comparison->is_noisy = true;
        weft_comparison_add_note(comparison,
                                 "The first run was preempted for %s, although it had a CPU for "
                                 "each working thread. A busy machine there flatters the speedup.",
                                 weft_format_duration(preempted).text);
    }
}

static void note_machine(WeftComparison *comparison, const WeftStudy *study)
{
    const WeftTrace *trace = study->trace;
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    if (last->threads > last->cpus)
        weft_comparison_add_note(comparison,
                                 "The program had %u CPU%s for its %u threads, so it is measured "
                                 "against what %u can do.",
                                 last->cpus, weft_plural(last->cpus), last->threads, last->cpus);
    int64_t foreign = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&trace->threads[i].track, study->scope->range, &shares);
        if (!trace->is_target[i] && !weft_thread_is_recorder(trace, i))
            foreign += shares.state[WEFT_STATE_RUNNING];
    }
    if ((double)weft_study_recorder_time(study) >
        MAX_RECORDER_SHARE * (double)study->wall * study->cpus)
        weft_comparison_add_note(comparison,
                                 "The recorder took %s of the CPUs' time from the last run, which "
                                 "counts as unexplained.",
                                 weft_format_duration(weft_study_recorder_time(study)).text);
    const int64_t machine = study->wall * weft_trace_usable_cpus(trace);
    if ((double)foreign > MAX_FOREIGN_SHARE * (double)machine)
        weft_comparison_add_note(comparison,
                                 "The machine was busy: other processes ran for %s during the last "
                                 "run. Timings are surer on a quiet one.",
                                 weft_format_duration(foreign).text);
}

void weft_comparison_add_caveats(WeftComparison *comparison, const WeftStudy *last,
                                 int64_t undecided)
{
    note_machine(comparison, last);
    note_base(comparison);
    for (guint i = 0; i < comparison->summaries->len; i++)
        note_timings(comparison, i);
    if (last->wall < MIN_WALL)
        weft_comparison_add_note(comparison,
                                 "The last run took only %s, which is too short to judge well. "
                                 "Give the program more to do.",
                                 weft_format_duration(last->wall).text);
    if ((double)undecided > MAX_UNDECIDED_SHARE * (double)last->wall * last->cpus)
        weft_comparison_add_note(
            comparison,
            "%s of the unexplained time is extra CPU time at instructions "
            "that touch memory. Limited memory bandwidth or cache cannot be "
            "told from extra work there; the table of functions shows where it is.",
            weft_format_duration(undecided).text);
    WeftShares shares;
    weft_scope_shares(last->scope, &shares);
    if ((double)shares.state[WEFT_STATE_UNKNOWN] >
        MAX_UNKNOWN_SHARE * (double)weft_shares_total(&shares))
        weft_comparison_add_note(
            comparison,
            "The state of the threads is unknown for %s of the last run, which counts as "
            "unexplained.",
            weft_format_whole_percent(shares.state[WEFT_STATE_UNKNOWN], weft_shares_total(&shares))
                .text);
}
