#include "cli/scale/sweep.h"

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/import/load.h"
#include "analysis/import/runs/index.h"
#include "analysis/import/runs/runs.h"
#include "analysis/query/profile/units.h"

#include <stdio.h>

/* No further repeats are begun for doubt's sake once a study has taken this long. */
#define PATIENCE (INT64_C(10) * 60 * G_USEC_PER_SEC)

typedef struct {
    const WeftLauncher *launcher;
    const char *folder;
    WeftRunIndex *index;
    uint32_t total;
} Sweep;

static const char *unit_of(const Sweep *sweep)
{
    return sweep->launcher->sweeps_cpus ? "CPU" : "thread";
}

static void add_repeat(const Sweep *sweep, WeftRepeat repeat)
{
    g_array_append_val(sweep->index->repeats, repeat);
    fprintf(stderr, "weft: Run %u of %u, %s%u %s%s: %s\n", sweep->index->repeats->len, sweep->total,
            repeat.file ? "" : "warming up with ", repeat.threads, unit_of(sweep),
            weft_plural(repeat.threads), weft_format_duration(repeat.wall).text);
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

static WeftTrace *record_once(const Sweep *sweep, uint32_t threads, GError **error)
{
    g_autofree char *file = choose_file(sweep, threads);
    g_autofree char *path = g_build_filename(sweep->folder, file, NULL);
    int64_t wall = 0;
    if (!weft_launcher_run(sweep->launcher, threads, path, &wall, error))
        return NULL;
    WeftTrace *trace = weft_trace_load(path, NULL, error);
    if (trace)
        add_repeat(sweep, (WeftRepeat){threads, g_steal_pointer(&file),
                                       weft_range_length(weft_target_life(trace)),
                                       weft_target_cpu_time(trace)});
    return trace;
}

/* The first round warns of a mistake early, since the others may take long. */
static bool record_round(const Sweep *sweep, const GArray *counts, bool is_first, GError **error)
{
    g_autoptr(WeftTrace) base = record_once(sweep, g_array_index(counts, uint32_t, 0), error);
    for (guint i = 1; base && i < counts->len; i++) {
        g_autoptr(WeftTrace) trace = record_once(sweep, g_array_index(counts, uint32_t, i), error);
        if (!trace)
            return false;
        if (is_first && i + 1 == counts->len && !sweep->launcher->sweeps_cpus &&
            weft_targets_have_same_threads(base, trace))
            fputs("weft: Warning: " WEFT_UNCHANGED_THREADS "\n", stderr);
    }
    return base != NULL;
}

static bool is_in_doubt(const WeftRuns *runs)
{
    g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
    return comparison->is_in_doubt;
}

WeftRuns *weft_scale_sweep(const WeftLauncher *launcher, const GArray *counts, uint32_t repeats,
                           uint32_t most_repeats, const char *folder,
                           const WeftLoadOptions *options, GError **error)
{
    const int64_t start = g_get_monotonic_time();
    g_autoptr(WeftRunIndex) index = weft_run_index_create();
    index->is_cpu_sweep = launcher->sweeps_cpus;
    Sweep sweep = {launcher, folder, index, counts->len * (repeats + 1)};

    /* The warm-up is not recorded, so it also shows how much recording changes a run. */
    for (guint i = 0; i < counts->len; i++) {
        WeftRepeat repeat = {.threads = g_array_index(counts, uint32_t, i)};
        if (!weft_launcher_run(launcher, repeat.threads, NULL, &repeat.wall, error))
            return NULL;
        add_repeat(&sweep, repeat);
    }
    /* Taking the counts in turn spreads a machine's slow minutes over all of them. */
    for (uint32_t round = 0;;) {
        for (; round < repeats; round++) {
            if (!record_round(&sweep, counts, round == 0, error))
                return NULL;
        }
        if (!weft_run_index_write(index, folder, error))
            return NULL;
        g_autoptr(WeftRuns) runs = weft_runs_load_folder(folder, options, error);
        if (!runs || repeats >= most_repeats || g_get_monotonic_time() - start > PATIENCE ||
            !is_in_doubt(runs))
            return g_steal_pointer(&runs);
        /* Two at a time, so that one repeat stays the median. */
        repeats = MIN(repeats + 2, most_repeats);
        sweep.total = counts->len * (repeats + 1);
        fprintf(stderr, "weft: The answer is in doubt, so going on to %u of at most %u.\n", repeats,
                most_repeats);
    }
}
