#include "cli/scale/sweep.h"

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/import/load.h"
#include "analysis/import/runs/index.h"
#include "analysis/import/runs/runs.h"
#include "analysis/query/profile/units.h"
#include "cli/command.h"
#include "format/error.h"

#include <glib/gstdio.h>
#include <stdio.h>

/* No further repeats are begun for doubt's sake once a study has taken this long. */
#define PATIENCE (INT64_C(10) * 60 * G_USEC_PER_SEC)

typedef struct {
    const WeftLauncher *launcher;
    const char *folder;
    WeftRunIndex *index;
    uint32_t total;
    guint recorded; /* runs so far */
    bool has_index; /* in the folder */
} Sweep;

static const char *unit_of(const Sweep *sweep)
{
    return sweep->launcher->sweeps_cpus ? "CPU" : "thread";
}

static void add_repeat(const Sweep *sweep, WeftRepeat repeat)
{
    g_array_append_val(sweep->index->repeats, repeat);
    fprintf(stderr, "weft: Run %u of %u, %s%u %s%s: %s%s%s\n", sweep->index->repeats->len,
            sweep->total, repeat.file ? "" : "warming up with ", repeat.threads, unit_of(sweep),
            weft_plural(repeat.threads), weft_format_duration(repeat.wall).text,
            repeat.throughput > 0 ? ", throughput " : "",
            repeat.throughput > 0 ? weft_format_rate(repeat.throughput).text : "");
}

/* A name that no earlier recording in the folder has. */
static char *choose_file(const Sweep *sweep, uint32_t threads)
{
    for (uint32_t number = 1;; number++) {
        g_autofree char *file =
            g_strdup_printf("%s-%u-run-%u.weft", sweep->launcher->sweeps_cpus ? "cpus" : "threads",
                            threads, number);
        g_autofree char *path = g_build_filename(sweep->folder, file, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&file);
    }
}

/* The index is written as soon as there are two counts to compare, and after every run from then
 * on. That of an earlier study is kept. */
static bool save_index(Sweep *sweep, GError **error)
{
    if (sweep->recorded < 2)
        return true;
    g_autofree char *path = g_build_filename(sweep->folder, WEFT_RUNS_INDEX, NULL);
    g_autofree char *old = g_strconcat(path, ".old", NULL);
    if (!sweep->has_index)
        g_rename(path, old);
    const bool is_written = weft_run_index_write(sweep->index, sweep->folder, error);
    sweep->has_index |= is_written;
    return is_written;
}

static bool has_target_ended(const WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (trace->is_target[i] && !trace->threads[i].has_ended)
            return false;
    }
    return true;
}

static WeftTrace *record_once(Sweep *sweep, uint32_t threads, GError **error)
{
    g_autofree char *file = choose_file(sweep, threads);
    g_autofree char *path = g_build_filename(sweep->folder, file, NULL);
    WeftRepeat repeat = {.threads = threads};
    if (!weft_launcher_run(sweep->launcher, path, &repeat, error)) {
        g_unlink(path);
        return NULL;
    }
    g_autoptr(WeftTrace) trace = weft_trace_load(path, NULL, error);
    if (!trace)
        return NULL;
    if (sweep->launcher->has_server && has_target_ended(trace)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "The server ended during the run in %s. It must outlast the study.", path);
        return NULL;
    }
    repeat.file = g_steal_pointer(&file);
    repeat.wall = weft_range_length(weft_target_life(trace));
    repeat.cpu = weft_target_cpu_time(trace);
    add_repeat(sweep, repeat);
    sweep->recorded++;
    return save_index(sweep, error) ? g_steal_pointer(&trace) : NULL;
}

/* The first round warns of a mistake early, since the others may take long. */
static bool record_round(Sweep *sweep, const GArray *counts, bool is_first, GError **error)
{
    g_autoptr(WeftTrace) base = record_once(sweep, g_array_index(counts, uint32_t, 0), error);
    for (guint i = 1; base && i < counts->len; i++) {
        g_autoptr(WeftTrace) trace = record_once(sweep, g_array_index(counts, uint32_t, i), error);
        if (!trace)
            return false;
        if (is_first && i + 1 == counts->len && !sweep->launcher->sweeps_cpus &&
            !sweep->launcher->has_server && weft_targets_have_same_threads(base, trace))
            fputs("weft: Warning: " WEFT_UNCHANGED_THREADS "\n", stderr);
    }
    return base != NULL;
}

/* One copy runs alone just before, so that both runs find the machine in the same state. */
static bool run_control(Sweep *sweep, uint32_t copies, GError **error)
{
    WeftCopyCost alone;
    WeftCopyCost together;
    if (!weft_launcher_run_copies(sweep->launcher, 1, &alone, error) ||
        !weft_launcher_run_copies(sweep->launcher, copies, &together, error))
        return false;
    const WeftControl control = {copies, together.cpu / alone.cpu, together.wall / alone.wall};
    g_array_append_val(sweep->index->controls, control);
    fprintf(stderr, "weft: Control run, %u copies at once: %s times the CPU time of one alone\n",
            copies, weft_format_ratio(control.cpu_growth).text);
    return save_index(sweep, error);
}

/* A wrong process id or cgroup must not show only after the warm-up. */
static bool try_server(const Sweep *sweep, uint32_t threads, GError **error)
{
    WeftLauncher trial = *sweep->launcher;
    trial.command = (const char *const[]){"/bin/sh", "-c", ":", NULL};
    trial.throughput = NULL;
    g_autofree char *file = choose_file(sweep, threads);
    g_autofree char *path = g_build_filename(sweep->folder, file, NULL);
    const bool is_well = weft_launcher_run(&trial, path, &(WeftRepeat){.threads = threads}, error);
    g_unlink(path);
    return is_well;
}

/* The warm-up is not recorded, so it also shows how much recording changes a run. */
static bool warm_up(const Sweep *sweep, const GArray *counts, GError **error)
{
    if (sweep->launcher->has_server &&
        !try_server(sweep, g_array_index(counts, uint32_t, 0), error))
        return false;
    for (guint i = 0; i < counts->len; i++) {
        WeftRepeat repeat = {.threads = g_array_index(counts, uint32_t, i)};
        if (!weft_launcher_run(sweep->launcher, NULL, &repeat, error))
            return false;
        add_repeat(sweep, repeat);
    }
    return true;
}

/* A gate fails only once all the repeats that may be taken agree. */
static bool is_in_doubt(const WeftRuns *runs, WeftGate gate)
{
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    weft_comparison_apply_gate(comparison, gate, NULL);
    return comparison->gate > WEFT_GATE_PASSED || comparison->is_in_doubt;
}

/* Taking the counts in turn spreads a machine's slow minutes over all of them. */
static WeftRuns *record_rounds(Sweep *sweep, const WeftSweepPlan *plan, GError **error)
{
    const int64_t start = g_get_monotonic_time();
    for (uint32_t round = 0, repeats = plan->repeats;;) {
        for (; round < repeats; round++) {
            if (!record_round(sweep, plan->counts, round == 0, error) ||
                (plan->copies > 0 && !run_control(sweep, plan->copies, error)))
                return NULL;
        }
        g_autoptr(WeftRuns) runs = weft_runs_load_folder(sweep->folder, plan->load_options, error);
        if (!runs || repeats >= plan->most_repeats || g_get_monotonic_time() - start > PATIENCE ||
            !is_in_doubt(runs, plan->gate))
            return g_steal_pointer(&runs);
        /* Two at a time, so that one repeat stays the median. */
        repeats = MIN(repeats + 2, plan->most_repeats);
        sweep->total = plan->counts->len * (repeats + 1);
        fprintf(stderr, "weft: The answer is in doubt, so going on to %u of at most %u.\n", repeats,
                plan->most_repeats);
    }
}

WeftRuns *weft_scale_sweep(const WeftLauncher *launcher, const WeftSweepPlan *plan,
                           const char *folder, GError **error)
{
    g_autoptr(WeftRunIndex) index = weft_run_index_create();
    index->is_cpu_sweep = launcher->sweeps_cpus;
    index->is_unfinished = true;
    Sweep sweep = {launcher, folder, index, .total = plan->counts->len * (plan->repeats + 1)};
    g_autoptr(WeftRuns) runs =
        warm_up(&sweep, plan->counts, error) ? record_rounds(&sweep, plan, error) : NULL;
    index->is_unfinished = !runs;
    if (runs && save_index(&sweep, error)) {
        runs->is_unfinished = false;
        return g_steal_pointer(&runs);
    }
    if (sweep.has_index)
        weft_error_append(error,
                          "\nThe runs that finished are in %s; `weft compare %s` explains them.",
                          folder, folder);
    return NULL;
}
