#include "analysis/diagnose/run/call_paths.h"

#include "analysis/classify/operations.h"
#include "analysis/model/index/row_set.h"

typedef struct {
    uint32_t parent;
    uint32_t function;
    uint64_t region; /* where an OpenMP region starts, which tells it from its function; or 0 */
} Path;

static void number(WeftCallPaths *paths, const WeftStacks *stacks, const uint16_t *operations,
                   const bool *is_entry, WeftRowSet *rows)
{
    weft_row_set_init(rows, sizeof(Path), sizeof(Path));
    weft_row_set_add(rows, &(Path){0});
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const uint32_t caller = stacks->stacks[stack].caller;
        const uint32_t function = weft_stack_frame(stacks, stack)->function;
        const bool is_own = function != 0 && !stacks->functions[function].is_runtime;
        const bool starts_region = is_own && (operations[caller] & WEFT_OP_OPENMP);
        const Path path = {
            starts_region || is_entry[function] ? 0 : paths->of_stack[caller], function,
            starts_region ? weft_stack_frame(stacks, stack)->function_offset + 1 : 0};
        paths->of_stack[stack] = is_own ? weft_row_set_add(rows, &path) : paths->of_stack[caller];
        paths->is_in_region[stack] = starts_region || paths->is_in_region[caller];
    }
}

/* A thread begins in its outermost function, or in the one function that this only calls. Unlike
 * jobs may all call one library, so the user's code never passes that role on to a library. */
static void mark_entries(const WeftCallPaths *paths, const WeftStacks *stacks, const GArray *rows,
                         bool *is_entry)
{
    const Path *all = (const Path *)rows->data;
    g_autofree uint32_t *callees = g_new0(uint32_t, rows->len);
    g_autofree bool *is_whole = g_new0(bool, rows->len);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++)
        is_whole[paths->of_stack[stack]] |= !stacks->stacks[stack].is_cut;
    for (guint i = 1; i < rows->len; i++)
        callees[all[i].parent]++;
    for (guint i = 1; i < rows->len; i++) {
        const uint32_t parent = all[i].parent;
        const bool passes_on = all[parent].parent == 0 && callees[parent] == 1 &&
                               (!stacks->functions[all[i].function].is_library ||
                                stacks->functions[all[parent].function].is_library);
        is_entry[all[i].function] |= is_whole[i] && (parent == 0 || passes_on);
    }
}

void weft_call_paths_init(WeftCallPaths *paths, const WeftStacks *stacks,
                          const uint16_t *operations, bool starts_at_entries)
{
    paths->of_stack = g_new0(uint32_t, stacks->stack_count);
    paths->is_in_region = g_new0(bool, stacks->stack_count);
    g_autofree bool *is_entry = g_new0(bool, stacks->function_count);
    g_auto(WeftRowSet) rows;
    number(paths, stacks, operations, is_entry, &rows);
    if (starts_at_entries) {
        mark_entries(paths, stacks, rows.rows, is_entry);
        weft_row_set_deinit(&rows);
        number(paths, stacks, operations, is_entry, &rows);
    }
    paths->count = rows.rows->len;
    paths->parent = g_new(uint32_t, paths->count);
    for (uint32_t i = 0; i < paths->count; i++)
        paths->parent[i] = g_array_index(rows.rows, Path, i).parent;
}

void weft_call_paths_deinit(WeftCallPaths *paths)
{
    g_free(paths->of_stack);
    g_free(paths->parent);
    g_free(paths->is_in_region);
}
