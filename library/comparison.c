/* Several runs of one job. Everything is computed when they are opened. */
#include "analysis/export/scaling/scaling.h"
#include "analysis/import/runs/runs.h"
#include "library/error.h"
#include "library/rows.h"

typedef struct {
    LibweftRun run;
    LibweftTrace trace;
} RunRow;

struct LibweftComparison {
    WeftRuns *models;
    WeftComparison *result;
    GArray *runs;     /* RunRow */
    GArray *losses;   /* LibweftLoss */
    GArray *findings; /* LibweftFinding */
    char *json;
};

static void clear_run(void *data)
{
    RunRow *row = data;
    weft_public_trace_deinit(&row->trace);
}

static GArray *list_runs(const WeftComparison *result)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(RunRow));
    g_array_set_clear_func(rows, clear_run);
    g_array_set_size(rows, result->summaries->len);
    for (guint i = 0; i < rows->len; i++) {
        const WeftRun *run = weft_runs_get(result->runs, i);
        const WeftRunSummary *summary = weft_comparison_summary(result, i);
        RunRow *row = &g_array_index(rows, RunRow, i);
        weft_public_trace_init(&row->trace, run->trace);
        row->run = (LibweftRun){
            .trace = &row->trace,
            .path = run->path,
            .wall_ns = summary->wall,
            .cpu_ns = summary->cpu,
            .speedup = summary->speedup,
            .threads = summary->threads,
        };
    }
    return rows;
}

static GArray *list_losses(const WeftComparison *result)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LibweftLoss));
    for (WeftCause cause = 0; result->has_account && cause < WEFT_CAUSE_COUNT; cause++) {
        const LibweftLoss loss = {weft_cause_name(cause), result->account[cause]};
        if (loss.time_ns != 0 || cause == WEFT_CAUSE_UNEXPLAINED)
            g_array_append_val(rows, loss);
    }
    return rows;
}

/* Takes the runs, which are NULL if loading them failed for `cause`. */
static LibweftComparison *compare(WeftRuns *models, const GError *cause, LibweftError **error)
{
    if (!models) {
        weft_public_set_error(error, cause);
        return NULL;
    }
    LibweftComparison *comparison = g_new(LibweftComparison, 1);
    comparison->models = models;
    comparison->result = weft_comparison_create(models);
    comparison->runs = list_runs(comparison->result);
    comparison->losses = list_losses(comparison->result);
    const LibweftRun *last = libweft_comparison_run(comparison, comparison->runs->len - 1);
    comparison->findings = weft_public_findings(last->trace, comparison->result->findings);
    comparison->json = weft_comparison_to_json(comparison->result);
    return comparison;
}

LibweftComparison *libweft_comparison_open(const char *base, const char *other,
                                           const char *const *symbols, LibweftError **error)
{
    return libweft_comparison_open_own(base, other, symbols, NULL, error);
}

LibweftComparison *libweft_comparison_open_own(const char *base, const char *other,
                                               const char *const *symbols, const char *const *own,
                                               LibweftError **error)
{
    g_autoptr(GError) cause = NULL;
    const WeftLoadOptions options = {.symbol_paths = symbols, .own_patterns = own};
    WeftRuns *models = weft_runs_load_pair(base, other, &options, &cause);
    return compare(models, cause, error);
}

LibweftComparison *libweft_comparison_open_folder(const char *folder, const char *const *symbols,
                                                  LibweftError **error)
{
    return libweft_comparison_open_folder_own(folder, symbols, NULL, error);
}

LibweftComparison *libweft_comparison_open_folder_own(const char *folder,
                                                      const char *const *symbols,
                                                      const char *const *own, LibweftError **error)
{
    g_autoptr(GError) cause = NULL;
    const WeftLoadOptions options = {.symbol_paths = symbols, .own_patterns = own};
    WeftRuns *models = weft_runs_load_folder(folder, &options, &cause);
    return compare(models, cause, error);
}

void libweft_comparison_close(LibweftComparison *comparison)
{
    if (!comparison)
        return;
    g_free(comparison->json);
    g_array_unref(comparison->findings);
    g_array_unref(comparison->losses);
    g_array_unref(comparison->runs);
    weft_comparison_destroy(comparison->result);
    weft_runs_destroy(comparison->models);
    g_free(comparison);
}

const char *libweft_comparison_verdict(const LibweftComparison *comparison)
{
    return comparison->result->verdict;
}

const LibweftRun *libweft_comparison_run(const LibweftComparison *comparison, size_t index)
{
    return weft_public_row(comparison->runs, index);
}

const LibweftLoss *libweft_comparison_loss(const LibweftComparison *comparison, size_t index)
{
    return weft_public_row(comparison->losses, index);
}

const LibweftFinding *libweft_comparison_finding(const LibweftComparison *comparison, size_t index)
{
    return weft_public_row(comparison->findings, index);
}

const char *libweft_comparison_warning(const LibweftComparison *comparison, size_t index)
{
    const GPtrArray *notes = comparison->result->notes;
    return index < notes->len ? notes->pdata[index] : NULL;
}

const char *libweft_comparison_json(const LibweftComparison *comparison)
{
    return comparison->json;
}
