#include "cli/sweep.h"

#include "analysis/diagnose/workers.h"
#include "analysis/import/load.h"
#include "analysis/import/runs/index.h"
#include "analysis/model/runs.h"
#include "analysis/query/profile/units.h"
#include "capture/format/error.h"

#include <stdio.h>

typedef struct {
    uint32_t started;
    uint32_t working;
} ThreadCounts;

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
    fprintf(stderr, "weft: run %u of %u, %s%u %s%s: %s\n", sweep->index->repeats->len, sweep->total,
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

static bool record_once(const Sweep *sweep, uint32_t threads, ThreadCounts *counts, GError **error)
{
    g_autofree char *file = choose_file(sweep, threads);
    g_autofree char *path = g_build_filename(sweep->folder, file, NULL);
    int64_t wall = 0;
    if (!weft_launcher_run(sweep->launcher, threads, path, &wall, error))
        return false;
    g_autoptr(WeftTrace) trace = weft_trace_load(path, NULL, error);
    if (!trace)
        return false;
    *counts = (ThreadCounts){.working = weft_target_worker_count(trace)};
    for (uint32_t i = 0; i < trace->thread_count; i++)
        counts->started += trace->is_target[i];
    add_repeat(sweep, (WeftRepeat){threads, g_steal_pointer(&file),
                                   weft_range_length(weft_target_life(trace)),
                                   weft_target_cpu_time(trace)});
    return true;
}

static bool check_change(const Sweep *sweep, ThreadCounts fewest, ThreadCounts most, GError **error)
{
    if (sweep->launcher->sweeps_cpus || most.started != fewest.started ||
        most.working != fewest.working)
        return true;
    g_set_error(
        error, WEFT_ERROR, WEFT_ERROR_FAILED,
        "the thread count did not change: `%s` ran %u thread%s each time. Put {threads} where "
        "the command takes its thread count, or use --cpus if it has no such option. The "
        "recordings are in %s.",
        sweep->launcher->command[0], most.started, weft_plural(most.started), sweep->folder);
    return false;
}

bool weft_scale_sweep(const WeftLauncher *launcher, const GArray *counts, uint32_t repeats,
                      const char *folder, GError **error)
{
    g_autoptr(WeftRunIndex) index = weft_run_index_create();
    index->is_cpu_sweep = launcher->sweeps_cpus;
    const Sweep sweep = {launcher, folder, index, counts->len * (repeats + 1)};

    /* The warm-up is not recorded, so it also shows how much recording changes a run. */
    for (guint i = 0; i < counts->len; i++) {
        WeftRepeat repeat = {.threads = g_array_index(counts, uint32_t, i)};
        if (!weft_launcher_run(launcher, repeat.threads, NULL, &repeat.wall, error))
            return false;
        add_repeat(&sweep, repeat);
    }
    /* Taking the counts in turn spreads a machine's slow minutes over all of them. */
    for (uint32_t round = 0; round < repeats; round++) {
        ThreadCounts fewest = {0};
        ThreadCounts most = {0};
        for (guint i = 0; i < counts->len; i++) {
            if (!record_once(&sweep, g_array_index(counts, uint32_t, i), i == 0 ? &fewest : &most,
                             error))
                return false;
        }
        if (round == 0 && !check_change(&sweep, fewest, most, error))
            return false;
    }
    return weft_run_index_write(index, folder, error);
}
