#include "analysis/query/profile/flat.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"

#include <string.h>

/* Sums weights into numbered rows, counting each entry of the profile at most once in a row. */
typedef struct {
    WeftFlatRow *rows;
    uint32_t *last_entry; /* by row, counted from 1 */
    uint32_t count;
} Table;

static Table table_create(uint32_t count)
{
    return (Table){g_new0(WeftFlatRow, count), g_new0(uint32_t, count), count};
}

static void table_add(Table *table, const WeftProfile *profile, uint32_t entry, uint32_t row,
                      bool is_self)
{
    const WeftWeight *weight = &profile->entries[entry].weight;
    if (is_self)
        weft_weight_add(&table->rows[row].self, weight);
    if (table->last_entry[row] != entry + 1)
        weft_weight_add(&table->rows[row].total, weight);
    table->last_entry[row] = entry + 1;
}

static int compare_by_total(const void *left, const void *right)
{
    const WeftFlatRow *a = left, *b = right;
    const int order = weft_weight_compare(&a->total, &b->total);
    return order ? order : WEFT_COMPARE(a->id, b->id);
}

static int compare_by_self(const void *left, const void *right)
{
    const WeftFlatRow *a = left, *b = right;
    const int order = weft_weight_compare(&a->self, &b->self);
    return order ? order : compare_by_total(a, b);
}

/* Frees the table, and returns the rows that have any weight. */
static GArray *table_finish(Table *table, GCompareFunc compare)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftFlatRow));
    for (uint32_t id = 0; id < table->count; id++) {
        table->rows[id].id = id;
        if (table->last_entry[id])
            g_array_append_val(rows, table->rows[id]);
    }
    g_free(table->rows);
    g_free(table->last_entry);
    g_array_sort(rows, compare);
    return rows;
}

/* Replaces the contents of `path` with the entry's functions, and returns them. */
static const uint32_t *load_path(const WeftProfile *profile, uint32_t entry, GArray *path)
{
    weft_profile_path(profile, &profile->entries[entry], g_array_set_size(path, 0));
    return &g_array_index(path, uint32_t, 0);
}

GArray *weft_flat_functions(const WeftProfile *profile)
{
    const uint32_t cut = weft_profile_placeholder(profile->stacks, WEFT_PLACEHOLDER_CUT);
    Table table = table_create(weft_profile_function_count(profile->stacks));
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        const uint32_t *functions = load_path(profile, entry, path);
        for (guint depth = 0; depth < path->len && functions[depth] != cut; depth++)
            table_add(&table, profile, entry, functions[depth], depth == 0);
    }
    return table_finish(&table, compare_by_self);
}

GArray *weft_flat_modules(const WeftProfile *profile)
{
    const WeftStacks *stacks = profile->stacks;
    Table table = table_create(stacks->module_count);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        const uint32_t *functions = load_path(profile, entry, path);
        for (guint depth = 0; depth < path->len; depth++) {
            const uint32_t function = functions[depth];
            if (!weft_profile_is_placeholder(stacks, function))
                table_add(&table, profile, entry, stacks->functions[function].module, depth == 0);
            else if (depth == 0)
                table_add(&table, profile, entry, 0, true);
        }
    }
    return table_finish(&table, compare_by_self);
}

static GArray *find_neighbours(const WeftProfile *profile, uint32_t function, bool want_callers)
{
    Table table = table_create(weft_profile_function_count(profile->stacks));
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        const uint32_t *functions = load_path(profile, entry, path);
        for (guint depth = 0; depth + 1 < path->len; depth++) {
            const uint32_t callee = functions[depth], caller = functions[depth + 1];
            if ((want_callers ? callee : caller) == function)
                table_add(&table, profile, entry, want_callers ? caller : callee, depth == 0);
        }
    }
    return table_finish(&table, compare_by_total);
}

GArray *weft_flat_callers(const WeftProfile *profile, uint32_t function)
{
    return find_neighbours(profile, function, true);
}

GArray *weft_flat_callees(const WeftProfile *profile, uint32_t function)
{
    return find_neighbours(profile, function, false);
}

typedef struct {
    WeftCall call;
    uint32_t last_entry;
} CallTally;

static int compare_calls(const void *left, const void *right)
{
    const WeftCall *a = left, *b = right;
    int order = weft_weight_compare(&a->weight, &b->weight);
    if (!order)
        order = WEFT_COMPARE(a->caller, b->caller);
    return order ? order : WEFT_COMPARE(a->callee, b->callee);
}

/* The first `size` bytes of each row, sorted. */
static GArray *list_rows(const WeftRowSet *set, guint size, GCompareFunc compare)
{
    GArray *list = g_array_sized_new(FALSE, FALSE, size, set->rows->len);
    const size_t stride = g_array_get_element_size(set->rows);
    for (guint i = 0; i < set->rows->len; i++)
        g_array_append_vals(list, set->rows->data + i * stride, 1);
    g_array_sort(list, compare);
    return list;
}

GArray *weft_flat_calls(const WeftProfile *profile)
{
    g_auto(WeftRowSet) calls;
    weft_row_set_init(&calls, sizeof(CallTally), offsetof(WeftCall, weight));
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        const uint32_t *functions = load_path(profile, entry, path);
        for (guint depth = 0; depth + 1 < path->len; depth++) {
            const CallTally key = {
                .call = {.caller = functions[depth + 1], .callee = functions[depth]}};
            CallTally *tally = weft_row_set_get(&calls, &key);
            if (tally->last_entry != entry + 1)
                weft_weight_add(&tally->call.weight, &profile->entries[entry].weight);
            tally->last_entry = entry + 1;
        }
    }
    return list_rows(&calls, sizeof(WeftCall), compare_calls);
}

typedef struct {
    WeftLineRow row;
    uint32_t last_entry;
} LineTally;

static int compare_lines(const void *left, const void *right)
{
    const WeftLineRow *a = left, *b = right;
    const int orders[] = {
        weft_weight_compare(&a->self, &b->self),
        weft_weight_compare(&a->total, &b->total),
        WEFT_COMPARE(a->function, b->function),
        WEFT_COMPARE(a->line, b->line),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->file, b->file);
}

GArray *weft_flat_lines(const WeftProfile *profile, uint32_t function)
{
    const WeftStacks *stacks = profile->stacks;
    /* A trace holds each file's name once, so the pointer is the key. */
    g_auto(WeftRowSet) lines;
    weft_row_set_init(&lines, sizeof(LineTally), offsetof(WeftLineRow, self));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        const WeftWeight *weight = &profile->entries[entry].weight;
        uint32_t stack = profile->entries[entry].stack;
        for (uint32_t depth = 0; weft_stack_has_frame(stack) && depth < WEFT_PROFILE_MAX_DEPTH;
             depth++, stack = stacks->stacks[stack].caller) {
            const WeftFrame *frame = weft_stack_frame(stacks, stack);
            if (frame->line == 0 || (function != WEFT_NONE && frame->function != function))
                continue;
            const LineTally key = {
                .row = {.file = frame->file, .line = frame->line, .function = frame->function}};
            LineTally *tally = weft_row_set_get(&lines, &key);
            if (depth == 0)
                weft_weight_add(&tally->row.self, weight);
            if (tally->last_entry != entry + 1)
                weft_weight_add(&tally->row.total, weight);
            tally->last_entry = entry + 1;
        }
    }
    return list_rows(&lines, sizeof(WeftLineRow), compare_lines);
}

static int compare_addresses(const void *left, const void *right, void *data)
{
    const WeftStacks *stacks = data;
    const WeftFrame *a = &stacks->frames[((const WeftFrameRow *)left)->frame];
    const WeftFrame *b = &stacks->frames[((const WeftFrameRow *)right)->frame];
    const int order =
        WEFT_COMPARE(stacks->functions[a->function].module, stacks->functions[b->function].module);
    return order ? order : WEFT_COMPARE(a->offset, b->offset);
}

GArray *weft_flat_frames(const WeftProfile *profile, const WeftLineRow *line)
{
    const WeftStacks *stacks = profile->stacks;
    g_auto(WeftRowSet) frames;
    weft_row_set_init(&frames, sizeof(WeftFrameRow), sizeof(uint32_t));
    for (uint32_t entry = 0; entry < profile->entry_count; entry++) {
        uint32_t stack = profile->entries[entry].stack;
        for (uint32_t depth = 0; weft_stack_has_frame(stack) && depth < WEFT_PROFILE_MAX_DEPTH;
             depth++, stack = stacks->stacks[stack].caller) {
            const WeftFrame *frame = weft_stack_frame(stacks, stack);
            if (line->line > 0 ? frame->line != line->line || frame->file != line->file
                               : frame->function != line->function)
                continue;
            WeftFrameRow *row =
                weft_row_set_get(&frames, &(WeftFrameRow){.frame = stacks->stacks[stack].frame});
            weft_weight_add(&row->total, &profile->entries[entry].weight);
            break;
        }
    }
    GArray *rows = g_array_copy(frames.rows);
    g_array_sort_with_data(rows, compare_addresses, (void *)stacks);
    return rows;
}

uint32_t weft_flat_find_function(const WeftProfile *profile, const char *name)
{
    g_autoptr(GArray) rows = weft_flat_functions(profile);
    g_array_sort(rows, compare_by_total);
    uint32_t partial = WEFT_NONE;
    for (guint i = 0; i < rows->len; i++) {
        const uint32_t function = g_array_index(rows, WeftFlatRow, i).id;
        const char *candidate = weft_profile_function_name(profile->stacks, function);
        if (strcmp(candidate, name) == 0)
            return function;
        if (partial == WEFT_NONE && weft_profile_name_matches(candidate, name))
            partial = function;
    }
    return partial;
}
