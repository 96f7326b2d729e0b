/* A comparison as JSON. */
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/scaling/scaling.h"

static void add_run(const WeftRun *run, const WeftRunSummary *summary, JsonBuilder *json)
{
    g_autofree char *path = g_filename_display_name(run->path);
    weft_json_object(json, NULL);
    weft_json_int(json, "threads", summary->threads);
    weft_json_int(json, "cpus", summary->cpus);
    weft_json_int(json, "wall_ns", summary->wall);
    weft_json_int(json, "cpu_ns", summary->cpu);
    weft_json_ratio(json, "speedup", summary->speedup);
    weft_json_string(json, "trace", path);
    weft_json_array(json, "repeats_wall_ns");
    for (guint i = 0; i < run->wall_times->len; i++)
        weft_json_int(json, NULL, g_array_index(run->wall_times, int64_t, i));
    json_builder_end_array(json);
    weft_json_int_if(json, "unrecorded_wall_ns", run->unrecorded_time > 0, run->unrecorded_time);
    json_builder_end_object(json);
}

static void add_account(const WeftComparison *comparison, JsonBuilder *json)
{
    weft_json_int_if(json, "lost_ns", comparison->has_account, comparison->lost);
    if (!comparison->has_account) {
        weft_json_null(json, "account");
        return;
    }
    weft_json_object(json, "account");
    for (int cause = 0; cause < WEFT_CAUSE_COUNT; cause++) {
        if (comparison->account[cause] != 0 || cause == WEFT_CAUSE_UNEXPLAINED)
            weft_json_int(json, weft_cause_name((WeftCause)cause), comparison->account[cause]);
    }
    json_builder_end_object(json);
}

static void add_differences(const char *name, const GArray *differences, JsonBuilder *json)
{
    weft_json_array(json, name);
    for (guint i = 0; i < differences->len; i++) {
        const WeftDifference *row = &g_array_index(differences, WeftDifference, i);
        weft_json_object(json, NULL);
        weft_json_string(json, "name", row->name);
        if (*row->module)
            weft_json_string(json, "module", row->module);
        weft_json_int(json, "base_ns", row->base);
        weft_json_int(json, "other_ns", row->other);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

char *weft_comparison_to_json(const WeftComparison *comparison)
{
    const WeftRuns *runs = comparison->runs;
    g_autoptr(JsonBuilder) json = weft_json_create();
    weft_json_string(json, "verdict", comparison->verdict);
    weft_json_array(json, "runs");
    for (guint i = 0; i < runs->runs->len; i++)
        add_run(weft_runs_get(runs, i), weft_comparison_summary(comparison, i), json);
    json_builder_end_array(json);
    add_account(comparison, json);
    weft_findings_add(weft_comparison_last_run(comparison)->trace, comparison->findings, json);
    weft_json_array(json, "warnings");
    for (guint i = 0; i < comparison->notes->len; i++)
        weft_json_string(json, NULL, g_ptr_array_index(comparison->notes, i));
    json_builder_end_array(json);
    add_differences("states", comparison->states, json);
    add_differences("locks", comparison->locks, json);
    add_differences("functions", comparison->functions, json);
    return weft_json_finish(json);
}
