/* Runs that do not all do the same amount of work: those with a throughput, and those that seem to
 * need one. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/query/profile/units.h"
#include "analysis/query/tally.h"

/* A worker is under way once it has used this share of its CPU time, and until as much is left. */
#define EDGE_SHARE 0.01

/* Runs that a timer ends differ only in how long they take to start and stop: in the median by this
 * share or by this much. */
#define SAME_TIME_SHARE 0.03
#define SAME_TIME_SLACK (INT64_C(15) * 1000 * 1000)

/* Two shorter runs agree that well too often by chance, so they count only if they are repeated. */
#define MIN_SINGLE_TIME (INT64_C(450) * 1000 * 1000)

/* People time a benchmark in halves of a second, and it takes up to this much more to start. */
#define ROUND_TIME (INT64_C(500) * 1000 * 1000)
#define MOST_OVERRUN (INT64_C(50) * 1000 * 1000)

/* If the CPU time grows by less than this share, the runs cannot differ much in the work they do.
 */
#define MIN_CPU_GROWTH 0.25

/* The first instant by which a thread has run for that long. */
static int64_t find_progress(const WeftThread *thread, double running)
{
    WeftRange within = weft_thread_life(thread);
    for (const int64_t birth = within.from; within.to - within.from > 1;) {
        const int64_t middle = within.from + (within.to - within.from) / 2;
        WeftShares shares;
        weft_track_shares(&thread->track, (WeftRange){birth, middle}, &shares);
        *((double)shares.state[WEFT_STATE_RUNNING] < running ? &within.from : &within.to) = middle;
    }
    return within.to;
}

/* From when a second worker gets under way until only one is left; empty with one worker. For a
 * server, which has no work before the load comes, the first and the last count. */
static WeftRange find_busy_stretch(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree bool *is_worker = weft_scope_workers(scope);
    WeftRange widest = {INT64_MAX, INT64_MIN};
    WeftRange second = widest;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &trace->threads[scope->threads[i]];
        if (!is_worker[scope->threads[i]])
            continue;
        WeftShares shares;
        weft_track_shares(&thread->track, trace->range, &shares);
        const double running = (double)shares.state[WEFT_STATE_RUNNING];
        const WeftRange own = {find_progress(thread, EDGE_SHARE * running),
                               find_progress(thread, (1 - EDGE_SHARE) * running)};
        second = (WeftRange){MIN(second.from, MAX(widest.from, own.from)),
                             MAX(second.to, MIN(widest.to, own.to))};
        widest = (WeftRange){MIN(widest.from, own.from), MAX(widest.to, own.to)};
    }
    return weft_trace_has_load(trace) ? widest : second;
}

WeftRange weft_comparison_stretch(const WeftComparison *comparison, const WeftRun *run,
                                  const WeftTrace *trace)
{
    const WeftRange life = weft_target_life(trace);
    if (comparison->setup == 0 && comparison->teardown == 0)
        return life;
    WeftRange stretch = {0};
    if (run->threads > 1 || weft_trace_has_load(trace))
        stretch = find_busy_stretch(trace);
    if (weft_range_length(stretch) == 0)
        stretch = (WeftRange){life.from + comparison->setup, life.to - comparison->teardown};
    return weft_range_length(stretch) > 0 ? stretch : life;
}

/* How far the last run's work is from the first's, as a logarithm. */
static double measure_work_change(const WeftComparison *comparison)
{
    const WeftRun *first = weft_runs_get(comparison->runs, 0);
    const WeftRun *last = weft_comparison_last_run(comparison);
    const int64_t before =
        weft_range_length(weft_comparison_stretch(comparison, first, first->trace));
    const int64_t after = weft_range_length(weft_comparison_stretch(comparison, last, last->trace));
    return fabs(
        log(last->throughput * (double)MAX(after, 1) / first->throughput / (double)MAX(before, 1)));
}

/* A benchmark's rate does not cover its setup. But if rate times wall time is the same in both
 * runs, it is a fixed job that times itself from start to end, and its serial ends are part of it.
 */
void weft_comparison_find_setup(WeftComparison *comparison)
{
    const WeftRun *last = weft_comparison_last_run(comparison);
    const WeftRange busy = last->throughput > 0 ? find_busy_stretch(last->trace) : (WeftRange){0};
    if (weft_range_length(busy) == 0)
        return;
    const double whole = measure_work_change(comparison);
    const WeftRange life = weft_target_life(last->trace);
    comparison->setup = busy.from - life.from;
    comparison->teardown = life.to - busy.to;
    if (!weft_trace_has_load(last->trace) && whole < WEFT_POOR_LOSS &&
        whole + SAME_TIME_SHARE < measure_work_change(comparison))
        comparison->setup = comparison->teardown = 0;
}

/* A repeat may overrun its timer on a busy machine, but none ends before it. */
static bool all_last_as_long(const WeftComparison *comparison, double share)
{
    const int64_t wall = weft_comparison_summary(comparison, 0)->wall;
    const int64_t slack = MAX((int64_t)(share * (double)wall), MIN(SAME_TIME_SLACK, wall / 10));
    for (guint i = 0; i < comparison->summaries->len; i++) {
        const WeftRun *run = weft_runs_get(comparison->runs, i);
        const WeftRunSummary *summary = weft_comparison_summary(comparison, i);
        if (run->throughput > 0 || (run->wall_times->len < 2 && wall < MIN_SINGLE_TIME) ||
            llabs(summary->wall - wall) > slack || summary->fastest < wall - 2 * slack)
            return false;
    }
    return true;
}

/* The lost time that went to waiting for other threads, whether asleep or spinning. */
static int64_t sum_waiting(const WeftComparison *comparison)
{
    static const WeftCause causes[] = {
        WEFT_CAUSE_SPINNING,       WEFT_CAUSE_LOCK_CONTENTION, WEFT_CAUSE_KERNEL_LOCK_CONTENTION,
        WEFT_CAUSE_SERIAL_SECTION, WEFT_CAUSE_LOAD_IMBALANCE,  WEFT_CAUSE_PIPELINE_STALL,
    };
    int64_t sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        sum += comparison->account[causes[i]];
    return sum;
}

/* The function with the most samples, and their time; or NULL. */
static const char *find_main_function(const WeftTrace *trace, int64_t *time)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; trace->is_target[i] && k < thread->sample_count; k++) {
            const WeftSample *sample = &thread->samples[k];
            weft_tally_add(&tally, weft_stack_inner_function(&trace->stacks, sample->stack),
                           sample->weight, 1);
        }
    }
    g_autoptr(GArray) functions = weft_tally_finish(&tally);
    const WeftFunction *top = &trace->stacks.functions[weft_shares_top(functions, 0)];
    *time = functions->len > 0 ? g_array_index(functions, WeftShare, 0).time : 0;
    return top->has_symbol ? top->name : NULL;
}

/* The time from a function's first sample to its last; 0 with none. */
static int64_t measure_phase(const WeftTrace *trace, const char *name)
{
    WeftRange phase = {INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; trace->is_target[i] && k < thread->sample_count; k++) {
            const WeftSample *sample = &thread->samples[k];
            const uint32_t function = weft_stack_inner_function(&trace->stacks, sample->stack);
            if (g_str_equal(trace->stacks.functions[function].name, name))
                phase = (WeftRange){MIN(phase.from, sample->time), MAX(phase.to, sample->time)};
        }
    }
    return phase.from < phase.to ? phase.to - phase.from : 0;
}

/* A timer keeps the main work going for as long with any number of threads. If that has become
 * shorter, something else has grown to fill the run, and the runs take as long by chance. */
static bool has_main_work_shrunk(const WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    int64_t time = 0;
    const WeftTrace *base = weft_runs_get(comparison->runs, 0)->trace;
    const char *name = find_main_function(base, &time);
    if (!name || time <= first->cpu / 2)
        return false;
    /* A stray sample makes a phase look longer, so the CPU time must bear the first one out. */
    const int64_t before = MIN(measure_phase(base, name), time / MAX(first->cpus, 1));
    const int64_t after = measure_phase(weft_comparison_last_run(comparison)->trace, name);
    return after > 0 && (double)after < (1 - WEFT_POOR_LOSS) * (double)before;
}

/* A fixed job can also take as long with any number of threads while its CPU time grows, if all but
 * one of them spin. That is believed unless the time is a round one. */
bool weft_comparison_seems_timed(const WeftComparison *comparison)
{
    if (!all_last_as_long(comparison, SAME_TIME_SHARE))
        return false;
    if (weft_trace_has_load(weft_comparison_last_run(comparison)->trace))
        return true;
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    const int64_t growth = weft_comparison_last_summary(comparison)->cpu - first->cpu;
    const int64_t denied = MAX(comparison->account[WEFT_CAUSE_OVERSUBSCRIPTION], 0);
    const double least = MIN_CPU_GROWTH * (double)first->cpu;
    /* On a busy machine, only the demand for CPU time grows. */
    if (first->wall > ROUND_TIME && first->wall % ROUND_TIME < MOST_OVERRUN)
        return (double)(growth + denied) > least;
    const int64_t rest = comparison->lost - sum_waiting(comparison) - denied -
                         comparison->account[WEFT_CAUSE_RECORDER];
    return (double)MIN(growth, rest) > least && !has_main_work_shrunk(comparison);
}

char *weft_comparison_describe_timed(const WeftComparison *comparison)
{
    const WeftRunSummary *first = weft_comparison_summary(comparison, 0);
    return g_strdup_printf(
        "Every run took about %s while the CPU time went from %s to %s, so the command seems to "
        "run for a fixed time, and its wall time says nothing about its speed. Have `weft scale` "
        "read the rate that it prints, as in --throughput 'ops/s: ([0-9.]+)', or give it a fixed "
        "amount of work. If it has that already, every thread may be doing the whole job.",
        weft_format_duration(first->wall).text, weft_format_duration(first->cpu).text,
        weft_format_duration(weft_comparison_last_summary(comparison)->cpu).text);
}

void weft_comparison_note_work(WeftComparison *comparison)
{
    const WeftRunSummary *last = weft_comparison_last_summary(comparison);
    if ((double)(comparison->setup + comparison->teardown) >
        2 * WEFT_NOTICEABLE * (double)last->wall)
        weft_comparison_add_note(comparison,
                                 "The first %s and the last %s of a run are taken to be setup that "
                                 "the throughput does not cover, and are left out of the account.",
                                 weft_format_duration(comparison->setup).text,
                                 weft_format_duration(comparison->teardown).text);
    if (all_last_as_long(comparison, WEFT_NOTICEABLE))
        weft_comparison_add_note(comparison,
                                 "All the runs took about the same time. If the command runs for a "
                                 "fixed time, this report is wrong: measure it with --throughput.");
}
