/* The control run and the hardware counters of a comparison, as text and as JSON. */
#include "analysis/export/scaling/tables.h"
#include "analysis/query/profile/units.h"

/* "1.25 G" */
static WeftFigure format_amount(double amount)
{
    const char *prefix = " kMGTP";
    for (; amount >= 999.5 && prefix[1]; prefix++)
        amount /= 1000;
    WeftFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.3g %c", amount, *prefix);
    g_strchomp(figure.text);
    return figure;
}

static bool has_counter(const WeftComparison *comparison, WeftCounterKind kind)
{
    for (guint i = 0; i < comparison->counted->len; i++) {
        const WeftCountedFunction *row =
            &g_array_index(comparison->counted, WeftCountedFunction, i);
        if (row->base.samples[kind] + row->other.samples[kind] > 0)
            return true;
    }
    return false;
}

/* The context has a flag for each kind of counter. */
static void describe_counts(WeftRow *row, const void *item)
{
    const bool *is_known = row->context;
    const WeftCountedFunction *function = item;
    WEFT_FIELD(row, NAME, "function", "name", .text = function->name, .order = 1);
    WEFT_FIELD(row, NAME, NULL, "module", .text = function->module);
    for (WeftCounterKind kind = 0; kind < WEFT_COUNTER_KINDS; kind++) {
        const double before = function->base.amounts[kind];
        const double after = function->other.amounts[kind];
        g_autofree char *text =
            g_strdup_printf("%s to %s", format_amount(before).text, format_amount(after).text);
        WEFT_FIELD(row, FIGURE, weft_counter_name(kind), NULL, .text = is_known[kind] ? text : "");
        if (!row->json)
            continue;
        g_autofree char *base = g_strconcat("base_", weft_counter_name(kind), NULL);
        g_autofree char *other = g_strconcat("other_", weft_counter_name(kind), NULL);
        weft_json_int_if(row->json, base, is_known[kind], (int64_t)MIN(before, 0x1p62));
        weft_json_int_if(row->json, other, is_known[kind], (int64_t)MIN(after, 0x1p62));
    }
}

static void find_counters(const WeftComparison *comparison, bool *is_known)
{
    for (WeftCounterKind kind = 0; kind < WEFT_COUNTER_KINDS; kind++)
        is_known[kind] = has_counter(comparison, kind);
}

char *weft_control_describe(const WeftComparison *comparison)
{
    if (!comparison->is_control_sound)
        return NULL;
    return g_strdup_printf(
        "Control run: each of %u copies took %s times the CPU time of one alone.",
        comparison->control.copies, weft_format_ratio(comparison->control.cpu_growth).text);
}

void weft_counts_write(const WeftComparison *comparison, uint32_t rows, WeftTerminal *terminal)
{
    bool is_known[WEFT_COUNTER_KINDS];
    find_counters(comparison, is_known);
    if (comparison->counted->len == 0 || comparison->is_timed)
        return;
    weft_terminal_heading(terminal, "Hardware counters, from the first run to the last");
    weft_rows_write(terminal, describe_counts, is_known, comparison->counted, rows);
}

void weft_hardware_add(const WeftComparison *comparison, WeftJson *json)
{
    bool is_known[WEFT_COUNTER_KINDS];
    find_counters(comparison, is_known);
    weft_rows_add(json, "hardware_counters", describe_counts, is_known, comparison->counted);
    if (comparison->control.copies == 0) {
        weft_json_null(json, "control");
        return;
    }
    weft_json_object(json, "control");
    weft_json_int(json, "copies", comparison->control.copies);
    weft_json_ratio(json, "cpu_growth", comparison->control.cpu_growth);
    weft_json_ratio(json, "wall_growth", comparison->control.wall_growth);
    weft_json_bool(json, "used", comparison->is_control_sound);
    weft_json_end(json);
}
