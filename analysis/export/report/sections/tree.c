/* The call trees. */
#include "analysis/export/report/members.h"

#include "analysis/query/profile/call_tree.h"

#include <string.h>

enum {
    /* Without --limit, a node is shown if it has at least one part in this many of the profile. */
    SMALLEST_PART = 200,
    FIGURE_WIDTH = 8,
    /* However deep a node is, this many columns are kept for its name. */
    NAME_WIDTH = 24,
};

typedef struct {
    uint32_t node;
    int indent;
} Visit;

static int compare_times(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static int64_t find_threshold(const WeftReport *report, const WeftCallTree *tree)
{
    const uint32_t limit = report->options->limit;
    if (limit == 0)
        return tree->nodes[0].total.time / SMALLEST_PART;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (uint32_t node = 0; node < tree->node_count; node++)
        g_array_append_val(times, tree->nodes[node].total.time);
    g_array_sort(times, compare_times);
    return g_array_index(times, int64_t, MIN(limit, tree->node_count - 1));
}

static void put_figure(WeftTerminal *terminal, WeftStyle style, const char *text)
{
    weft_terminal_pad(terminal, FIGURE_WIDTH - (int)strlen(text));
    weft_terminal_put(terminal, style, text);
}

static void put_node(const WeftReport *report, WeftTerminal *terminal, const WeftCallTree *tree,
                     Visit visit, bool has_self)
{
    const WeftCallNode *node = &tree->nodes[visit.node];
    int room = terminal->width - FIGURE_WIDTH * (1 + has_self) - 2;
    put_figure(terminal, WEFT_STYLE_PLAIN, weft_report_format_share(report, &node->total).text);
    if (has_self)
        put_figure(terminal, WEFT_STYLE_PLAIN,
                   node->self.time > 0 ? weft_report_format_share(report, &node->self).text : "");
    const int indent = CLAMP(room - NAME_WIDTH, 0, visit.indent);
    weft_terminal_pad(terminal, 2 + indent);
    room -= indent;
    if (indent < visit.indent) {
        g_autofree char *depth = g_strdup_printf("%u> ", node->depth);
        room -= weft_terminal_put_fitted(terminal, WEFT_STYLE_DIM, depth, room);
    }
    weft_terminal_put_fitted(terminal, WEFT_STYLE_PLAIN, weft_call_tree_name(tree, visit.node),
                             room);
    weft_terminal_end_line(terminal);
}

static void write_tree(const WeftReport *report, WeftTerminal *terminal,
                       WeftTreeDirection direction)
{
    const bool is_top_down = direction == WEFT_TREE_TOP_DOWN;
    if (!weft_report_put_profile_heading(report, terminal,
                                         is_top_down ? "Call tree" : "Functions and their callers"))
        return;
    put_figure(terminal, WEFT_STYLE_DIM, is_top_down ? "total" : "share");
    if (is_top_down)
        put_figure(terminal, WEFT_STYLE_DIM, "self");
    weft_terminal_put(terminal, WEFT_STYLE_DIM, "  function");
    weft_terminal_end_line(terminal);

    g_autoptr(WeftCallTree) tree = weft_call_tree_create(report->profile, direction);
    const int64_t threshold = find_threshold(report, tree);
    uint32_t shown = 0;
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Visit));
    g_array_append_vals(pending, &(Visit){0, -1}, 1);
    while (pending->len > 0) {
        const Visit visit = g_array_index(pending, Visit, pending->len - 1);
        const WeftCallNode *node = &tree->nodes[visit.node];
        g_array_set_size(pending, pending->len - 1);
        if (visit.node != 0) {
            put_node(report, terminal, tree, visit, is_top_down);
            shown++;
        }
        for (uint32_t child = node->first_child + node->child_count; child-- > node->first_child;)
            if (tree->nodes[child].total.time >= threshold)
                g_array_append_vals(pending, (&(Visit){child, visit.indent + 1}), 1);
    }
    weft_report_put_rest(report, terminal, shown, tree->node_count - 1);
}

void weft_top_down_text(const WeftReport *report, WeftTerminal *terminal)
{
    write_tree(report, terminal, WEFT_TREE_TOP_DOWN);
}

void weft_bottom_up_text(const WeftReport *report, WeftTerminal *terminal)
{
    write_tree(report, terminal, WEFT_TREE_BOTTOM_UP);
}

/* A flat list, since many parsers refuse nesting as deep as a stack can be. */
static void add_tree(const WeftReport *report, WeftJson *json, const char *name,
                     WeftTreeDirection direction)
{
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(report->profile, direction);
    weft_json_array(json, name);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const WeftCallNode *node = &tree->nodes[i];
        weft_json_object(json, NULL);
        weft_json_int_if(json, "parent", i > 0, node->parent);
        weft_report_add_function(report, json, node->function);
        weft_report_add_weight(report, json, "self", &node->self);
        weft_report_add_weight(report, json, "total", &node->total);
        weft_json_end(json);
    }
    weft_json_end(json);
}

void weft_top_down_json(const WeftReport *report, WeftJson *json)
{
    add_tree(report, json, "tree", WEFT_TREE_TOP_DOWN);
}

void weft_bottom_up_json(const WeftReport *report, WeftJson *json)
{
    add_tree(report, json, "bottom_up", WEFT_TREE_BOTTOM_UP);
}
