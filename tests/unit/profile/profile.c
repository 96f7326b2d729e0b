/* Checks every view of a profile against a plain list of the samples and waits that it is made of.
 */
#include "analysis/query/profile/flame.h"
#include "analysis/query/profile/flat.h"
#include "tests/support/scenario.h"

#include <string.h>

#define SEEDS 12

/* One sample or wait, as ";outermost;...;leaf;" with function names, and again with lines. */
typedef struct {
    char *path;
    char *lines;
    int64_t time;
} Item;

static void clear_item(void *data)
{
    g_free(((Item *)data)->path);
    g_free(((Item *)data)->lines);
}

static void add_item(GArray *items, const WeftStacks *stacks, uint32_t stack, const char *otherwise,
                     int64_t time)
{
    GString *path = g_string_new(";"), *lines = g_string_new(";");
    const char *root = weft_stack_has_frame(stack) ? NULL : otherwise;
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const WeftFrame *frame = weft_stack_frame(stacks, stack);
        g_autofree char *line = g_strdup_printf(";%s:%u", frame->file, frame->line);
        g_string_prepend_c(g_string_prepend(path, weft_stack_function(stacks, stack)->name), ';');
        g_string_prepend(lines, line);
    }
    if (root || stack == WEFT_STACK_CUT)
        g_string_prepend_c(g_string_prepend(path, root ? root : "[cut stack]"), ';');
    const Item item = {g_string_free(path, FALSE), g_string_free(lines, FALSE), time};
    g_array_append_val(items, item);
}

static GArray *list_items(const WeftScope *scope, WeftProfileKind kind)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, clear_item);
    for (uint32_t t = 0; t < scope->thread_count; t++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[t]];
        for (uint32_t i = 0; kind == WEFT_PROFILE_CPU && i < thread->sample_count; i++)
            if (thread->samples[i].time >= scope->range.from &&
                thread->samples[i].time < scope->range.to)
                add_item(items, stacks, thread->samples[i].stack, "[running, no stack]", US(1000));
        for (uint32_t i = 0; kind == WEFT_PROFILE_WAITING && i < thread->track.count; i++) {
            const int64_t time = weft_range_length(
                weft_range_intersect(weft_track_interval(&thread->track, i), scope->range));
            if (weft_state_is_runnable(thread->track.state[i]))
                add_item(items, stacks, WEFT_STACK_NONE, "[waiting for a CPU]", time);
            else if (weft_state_is_blocked(thread->track.state[i]))
                add_item(items, stacks,
                         weft_stack_user_part(stacks, weft_thread_wait(thread, i)->stack),
                         "[blocked, no stack]", time);
        }
    }
    return items;
}

typedef gboolean (*Match)(const char *text, const char *part);

static gboolean contains(const char *text, const char *part)
{
    return strstr(text, part) != NULL;
}

static G_GNUC_PRINTF(3, 4) int64_t
    sum_matching(const GArray *items, Match match, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *part = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int64_t sum = 0;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        sum += match(strchr(part, ':') ? item->lines : item->path, part) ? item->time : 0;
    }
    return sum;
}

static void check_neighbours(const WeftProfile *profile, const GArray *items, uint32_t function)
{
    const char *name = weft_profile_function_name(profile->stacks, function);
    g_autoptr(GArray) callers = weft_flat_callers(profile, function);
    g_autoptr(GArray) callees = weft_flat_callees(profile, function);
    for (guint i = 0; i < callers->len + callees->len; i++) {
        const bool is_caller = i < callers->len;
        const WeftFlatRow *row = is_caller ? &g_array_index(callers, WeftFlatRow, i)
                                           : &g_array_index(callees, WeftFlatRow, i - callers->len);
        const char *other = weft_profile_function_name(profile->stacks, row->id);
        g_assert_cmpint(row->total.time, ==,
                        sum_matching(items, contains, ";%s;%s;", is_caller ? other : name,
                                     is_caller ? name : other));
    }
}

static void check_flat(const WeftProfile *profile, const GArray *items)
{
    int64_t self = 0, last = INT64_MAX;
    g_autoptr(GArray) rows = weft_flat_functions(profile);
    for (guint i = 0; i < rows->len; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        const char *name = weft_profile_function_name(profile->stacks, row->id);
        g_assert_cmpint(row->self.time, ==, sum_matching(items, g_str_has_suffix, ";%s;", name));
        g_assert_cmpint(row->total.time, ==, sum_matching(items, contains, ";%s;", name));
        g_assert_cmpint(row->self.time, <=, last);
        self += last = row->self.time;
        check_neighbours(profile, items, row->id);
    }
    g_assert_cmpint(self, ==, sum_matching(items, contains, ";"));

    g_autoptr(GArray) modules = weft_flat_modules(profile);
    for (guint i = 0; i < modules->len; i++)
        self -= g_array_index(modules, WeftFlatRow, i).self.time;
    g_assert_cmpint(self, ==, 0);
}

static void check_calls_and_lines(const WeftProfile *profile, const GArray *items)
{
    g_autoptr(GArray) calls = weft_flat_calls(profile);
    g_assert_cmpuint(calls->len, >, 0);
    for (guint i = 0; i < calls->len; i++) {
        const WeftCall *call = &g_array_index(calls, WeftCall, i);
        g_assert_cmpint(call->weight.time, ==,
                        sum_matching(items, contains, ";%s;%s;",
                                     weft_profile_function_name(profile->stacks, call->caller),
                                     weft_profile_function_name(profile->stacks, call->callee)));
    }
    g_autoptr(GArray) lines = weft_flat_lines(profile, WEFT_NONE);
    g_assert_cmpuint(lines->len, >, 0);
    for (guint i = 0; i < lines->len; i++) {
        const WeftLineRow *row = &g_array_index(lines, WeftLineRow, i);
        g_assert_cmpint(row->self.time, ==,
                        sum_matching(items, g_str_has_suffix, ";%s:%u;", row->file, row->line));
        g_assert_cmpint(row->total.time, ==,
                        sum_matching(items, contains, ";%s:%u;", row->file, row->line));
    }
}

static void check_tree(const WeftProfile *profile, const GArray *items, WeftTreeDirection direction)
{
    const bool is_top_down = direction == WEFT_TREE_TOP_DOWN;
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(profile, direction);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const WeftCallNode *node = &tree->nodes[i];
        g_autoptr(GString) path = g_string_new(";");
        for (uint32_t step = i; step != 0; step = tree->nodes[step].parent) {
            if (is_top_down)
                g_string_prepend_c(g_string_prepend(path, weft_call_tree_name(tree, step)), ';');
            else
                g_string_append_printf(path, "%s;", weft_call_tree_name(tree, step));
        }
        g_assert_cmpint(node->total.time, ==,
                        sum_matching(items, is_top_down ? g_str_has_prefix : g_str_has_suffix, "%s",
                                     path->str));
        int64_t parts = node->self.time;
        for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
             child++) {
            g_assert_cmpuint(tree->nodes[child].parent, ==, i);
            parts += tree->nodes[child].total.time;
        }
        g_assert_cmpint(parts, ==, node->total.time);
    }
}

static void check_flame(const WeftProfile *profile)
{
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
    for (uint32_t zoom = 0; zoom < 2; zoom++) {
        g_autoptr(WeftFlame) flame = weft_flame_create(tree, zoom, 0);
        g_assert_true(zoom > 0 || flame->box_count == tree->node_count);
        for (uint32_t i = zoom + 1; i < flame->box_count; i++) {
            const WeftFlameBox *box = &flame->boxes[i];
            const double share =
                (double)tree->nodes[box->node].total.time / (double)tree->nodes[zoom].total.time;
            g_assert_cmpfloat_with_epsilon(box->width, share, 1e-9);
            const double middle = box->x + box->width / 2;
            g_assert_true(weft_flame_find(flame, box->row, middle) == box);
            g_assert_cmpuint(weft_flame_find(flame, box->row - 1, middle)->node, ==,
                             tree->nodes[box->node].parent);
        }
        g_assert_null(weft_flame_find(flame, flame->row_count, 0.5));
    }
}

static void test_against_brute_force(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(WeftTrace) trace = scenario_random(seed, 3, 6, 600);
        g_autoptr(WeftScope) scope = weft_scope_create(trace);
        const int64_t margin = weft_range_length(trace->range) / 8 * (seed % 3);
        scope->range = (WeftRange){trace->range.from + margin, trace->range.to - margin};
        for (WeftProfileKind kind = WEFT_PROFILE_CPU; kind <= WEFT_PROFILE_WAITING; kind++) {
            g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
            g_autoptr(GArray) items = list_items(scope, kind);
            g_assert_cmpint(profile->cut.time, ==, sum_matching(items, g_str_has_prefix, ";[cut"));
            g_assert_cmpint(weft_profile_search(profile, "PARS").time, ==,
                            sum_matching(items, contains, "parse"));
            check_flat(profile, items);
            check_calls_and_lines(profile, items);
            check_tree(profile, items, WEFT_TREE_TOP_DOWN);
            check_tree(profile, items, WEFT_TREE_BOTTOM_UP);
            check_flame(profile);
        }

        WeftShares shares;
        weft_scope_shares(scope, &shares);
        g_autoptr(WeftProfile) wall = weft_profile_create(scope, WEFT_PROFILE_WALL);
        g_assert_cmpint(wall->total.time, ==, weft_shares_total(&shares));
        g_assert_cmpint(wall->total.waiting, ==,
                        weft_shares_blocked(&shares) + weft_shares_runnable(&shares));
    }
}

/* One thread that runs for 3 ms, in these stacks. */
static WeftTrace *run_in(const char *first, const char *second)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    scenario_work(scenario, 1, 2000, first);
    scenario_at(scenario, 2000);
    scenario_work(scenario, 1, 1000, second);
    scenario_at(scenario, 3000);
    return scenario_finish(scenario);
}

static WeftCallTree *grow_tree(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, WEFT_PROFILE_CPU);
    return weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
}

static void test_match(void)
{
    g_autoptr(WeftTrace) before = run_in("main;old;leaf", "main;kept");
    g_autoptr(WeftTrace) after = run_in("main;kept", "main;new;leaf");
    g_autoptr(WeftCallTree) tree = grow_tree(before);
    g_autoptr(WeftCallTree) other = grow_tree(after);
    g_autofree uint32_t *matches = weft_call_tree_match(tree, other);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const char *name = weft_call_tree_name(tree, i);
        if (g_str_equal(name, "old") || g_str_equal(name, "leaf"))
            g_assert_cmpuint(matches[i], ==, WEFT_NONE);
        else
            g_assert_cmpstr(weft_call_tree_name(other, matches[i]), ==, name);
    }
}

static void test_too_deep(void)
{
    g_autoptr(GString) stack = g_string_new("main");
    for (int i = 0; i < WEFT_PROFILE_MAX_DEPTH; i++)
        g_string_append(stack, ";again");
    g_autoptr(WeftTrace) trace = run_in(stack->str, "main");
    g_autoptr(WeftCallTree) tree = grow_tree(trace);
    g_assert_cmpstr(weft_call_tree_name(tree, 1), ==, "[cut stack]");
    g_assert_cmpuint(tree->nodes[tree->node_count - 1].depth, ==, WEFT_PROFILE_MAX_DEPTH + 1);
}

/* In a storm only the first wait has a stack, which the second borrows. */
static void test_estimated(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_set_storm(scenario, true);
    for (int i = 0; i < 3; i++) {
        scenario_run(scenario, 0, 1);
        scenario_advance(scenario, 10);
        scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, i == 1 ? NULL : "main;lookup");
        scenario_advance(scenario, 100);
        scenario_interrupt(scenario, 0, NULL, 1);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, WEFT_PROFILE_WAITING);
    const WeftWeight weight = weft_profile_search(profile, "lookup");
    g_assert_cmpint(weight.time, ==, US(300));
    g_assert_cmpint(weight.estimated, ==, US(100));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/profile/against-brute-force", test_against_brute_force);
    g_test_add_func("/profile/match", test_match);
    g_test_add_func("/profile/too-deep", test_too_deep);
    g_test_add_func("/profile/estimated", test_estimated);
    return g_test_run();
}
