/* A comparison as JSON. */
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/scaling/scaling.h"
#include "analysis/export/scaling/tables.h"

static void add_account(const WeftComparison *comparison, WeftJson *json)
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
    weft_json_end(json);
}

static void add_gate(const WeftComparison *comparison, WeftJson *json)
{
    if (comparison->gate == WEFT_GATE_NONE) {
        weft_json_null(json, "gate");
        return;
    }
    weft_json_object(json, "gate");
    weft_json_bool(json, "passed", comparison->gate != WEFT_GATE_FAILED);
    weft_json_bool(json, "in_doubt", comparison->gate == WEFT_GATE_IN_DOUBT);
    weft_json_string(json, "message", comparison->gate_message);
    weft_json_end(json);
}

char *weft_comparison_to_json(const WeftComparison *comparison)
{
    static const WeftDifferenceHeadings none;
    g_autoptr(WeftJson) json = weft_json_create();
    weft_json_string(json, "verdict", comparison->verdict);
    weft_rows_add(json, "runs", weft_describe_run, comparison, comparison->summaries);
    weft_json_int_if(json, "scaling_stops_at", comparison->stops_at > 0, comparison->stops_at);
    weft_json_bool(json, "in_doubt", comparison->is_in_doubt);
    weft_json_bool(json, "fixed_time", comparison->is_timed);
    add_gate(comparison, json);
    weft_rows_add(json, "changes", weft_describe_count_change, comparison, comparison->changes);
    add_account(comparison, json);
    weft_findings_add(weft_comparison_last_run(comparison)->trace, comparison->findings, json);
    weft_ceilings_add(comparison, json);
    weft_hardware_add(comparison, json);
    weft_json_array(json, "warnings");
    for (guint i = 0; i < comparison->notes->len; i++)
        weft_json_string(json, NULL, g_ptr_array_index(comparison->notes, i));
    weft_json_end(json);
    weft_rows_add(json, "states", weft_describe_difference, &none, comparison->states);
    weft_rows_add(json, "locks", weft_describe_difference, &none, comparison->locks);
    weft_rows_add(json, "functions", weft_describe_difference, &none, comparison->functions);
    return weft_json_finish(json);
}
