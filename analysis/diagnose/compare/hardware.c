/* What the control runs and the hardware counters add to a comparison. */
#include "analysis/diagnose/compare/comparison_parts.h"
#include "analysis/diagnose/spread.h"
#include "analysis/query/profile/units.h"

/* Two copies that take turns have a mean wall time of 1.5 times their usual one. Copies that come
 * near that, beyond their growth in CPU time, hardly ran side by side. */
#define MOST_CONTROL_WAITING 1.4

void weft_comparison_sum_up_controls(WeftComparison *comparison)
{
    const WeftControl *rounds = (const WeftControl *)comparison->runs->controls->data;
    const guint count = comparison->runs->controls->len;
    if (count == 0)
        return;
    comparison->control =
        (WeftControl){rounds->copies, WEFT_SPREAD(i, count, rounds[i].cpu_growth).median,
                      WEFT_SPREAD(i, count, rounds[i].wall_growth).median};
    comparison->is_control_sound =
        WEFT_SPREAD(i, count, rounds[i].wall_growth / rounds[i].cpu_growth).median <
        MOST_CONTROL_WAITING;
    if (!comparison->is_control_sound)
        weft_comparison_add_note(
            comparison,
            "The control run is not used, because its copies waited for each other or for a CPU: "
            "each took %s times as long as one alone. If they share a file or a lock, put {copy} "
            "in its name.",
            weft_format_ratio(comparison->control.wall_growth).text);
}

static int compare_cycles(gconstpointer a, gconstpointer b)
{
    const WeftCountedFunction *left = a;
    const WeftCountedFunction *right = b;
    for (int kind = 0; kind < WEFT_COUNTER_KINDS; kind++) {
        const double first = MAX(left->base.amounts[kind], left->other.amounts[kind]);
        const double second = MAX(right->base.amounts[kind], right->other.amounts[kind]);
        if (first != second)
            return WEFT_COMPARE(second, first);
    }
    return strcmp(left->name, right->name);
}

static void add_counts(WeftComparison *comparison, GHashTable *by_name, const WeftTrace *trace,
                       bool is_base, double factor)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autofree WeftCounts *counts = weft_scope_counts(scope, NULL);
    for (uint32_t i = 1; i < trace->stacks.function_count; i++) {
        const WeftFunction *function = &trace->stacks.functions[i];
        if (memcmp(counts[i].samples, (WeftCounts){0}.samples, sizeof counts->samples) == 0)
            continue;
        const char *module = trace->stacks.modules[function->module].name;
        g_autofree char *key = g_strconcat(module, "\n", function->name, NULL);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(by_name, key));
        if (place == 0) {
            const WeftCountedFunction row = {.name = function->name, .module = module};
            place = g_array_append_val(comparison->counted, row)->len;
            g_hash_table_insert(by_name, g_steal_pointer(&key), GUINT_TO_POINTER(place));
        }
        WeftCountedFunction *row =
            &g_array_index(comparison->counted, WeftCountedFunction, place - 1);
        weft_counts_add(is_base ? &row->base : &row->other, &counts[i], factor);
    }
}

void weft_comparison_list_counts(WeftComparison *comparison)
{
    const WeftTrace *base = weft_runs_get(comparison->runs, 0)->trace;
    const WeftTrace *other = weft_comparison_last_run(comparison)->trace;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (base->counts->len == 0 || other->counts->len == 0)
        return;
    add_counts(comparison, by_name, base, true, weft_comparison_last_summary(comparison)->work);
    add_counts(comparison, by_name, other, false, 1);
    g_array_sort(comparison->counted, compare_cycles);
}
