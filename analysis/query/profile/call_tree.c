/* The tree grows breadth first. Each node owns a slice of the paths, which it sorts by their next
 * function and deals out to its children. */
#include "analysis/query/profile/call_tree.h"

#include <stdlib.h>

typedef struct {
    guint start; /* into the builder's functions, leaf first */
    guint length;
    uint32_t next; /* the function at the depth being split, or WEFT_NONE past its end */
    const WeftWeight *weight;
} Path;

typedef struct {
    WeftCallNode node;
    WeftSlice paths;
} Branch;

typedef struct {
    WeftTreeDirection direction;
    GArray *functions;
    Path *paths;
    GArray *branches;
} Builder;

static int compare_paths(const void *left, const void *right)
{
    const Path *a = left, *b = right;
    return (a->next > b->next) - (a->next < b->next);
}

static int compare_branches(const void *left, const void *right)
{
    const WeftCallNode *a = left, *b = right;
    const int order = weft_weight_compare(&a->total, &b->total);
    return order ? order : (a->function > b->function) - (a->function < b->function);
}

static void sort_paths(Builder *builder, WeftSlice slice, uint32_t depth)
{
    bool is_sorted = true;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        Path *path = &builder->paths[i];
        path->next = WEFT_NONE;
        if (depth < path->length) {
            const guint step =
                builder->direction == WEFT_TREE_BOTTOM_UP ? depth : path->length - 1 - depth;
            path->next = g_array_index(builder->functions, uint32_t, path->start + step);
        }
        is_sorted &= i == slice.first || builder->paths[i - 1].next <= path->next;
    }
    if (!is_sorted)
        qsort(&builder->paths[slice.first], slice.end - slice.first, sizeof(Path), compare_paths);
}

static void split(Builder *builder, uint32_t index)
{
    GArray *branches = builder->branches;
    Branch parent = g_array_index(branches, Branch, index);
    sort_paths(builder, parent.paths, parent.node.depth);

    parent.node.first_child = branches->len;
    for (uint32_t i = parent.paths.first; i < parent.paths.end;) {
        Branch child = {
            .node = {.function = builder->paths[i].next,
                     .parent = index,
                     .depth = parent.node.depth + 1},
            .paths.first = i,
        };
        for (; i < parent.paths.end && builder->paths[i].next == child.node.function; i++)
            weft_weight_add(&child.node.total, builder->paths[i].weight);
        child.paths.end = i;
        if (child.node.function == WEFT_NONE)
            parent.node.self = child.node.total;
        else
            g_array_append_val(branches, child);
    }
    parent.node.child_count = branches->len - parent.node.first_child;
    g_array_index(branches, Branch, index) = parent;
    qsort(&g_array_index(branches, Branch, parent.node.first_child), parent.node.child_count,
          sizeof(Branch), compare_branches);
}

WeftCallTree *weft_call_tree_create(const WeftProfile *profile, WeftTreeDirection direction)
{
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    g_autofree Path *paths = g_new(Path, profile->entry_count);
    for (uint32_t i = 0; i < profile->entry_count; i++) {
        const guint start = functions->len;
        weft_profile_path(profile, &profile->entries[i], functions);
        paths[i] = (Path){start, functions->len - start, WEFT_NONE, &profile->entries[i].weight};
    }

    const Branch root = {
        .node = {.function = weft_profile_placeholder(profile->stacks, WEFT_PLACEHOLDER_ALL),
                 .parent = WEFT_NONE,
                 .total = profile->total},
        .paths = {0, profile->entry_count},
    };
    g_array_append_val(branches, root);
    Builder builder = {direction, functions, paths, branches};
    for (uint32_t i = 0; i < branches->len; i++)
        split(&builder, i);

    WeftCallTree *tree = g_new(WeftCallTree, 1);
    *tree = (WeftCallTree){profile->stacks, g_new(WeftCallNode, branches->len), branches->len};
    for (uint32_t i = 0; i < tree->node_count; i++)
        tree->nodes[i] = g_array_index(branches, Branch, i).node;
    return tree;
}

void weft_call_tree_destroy(WeftCallTree *tree)
{
    if (!tree)
        return;
    g_free(tree->nodes);
    g_free(tree);
}

uint32_t *weft_call_tree_match(const WeftCallTree *tree, const WeftCallTree *other)
{
    uint32_t *matches = g_new0(uint32_t, tree->node_count);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < tree->node_count; i++) {
        g_hash_table_remove_all(by_name);
        if (matches[i] != WEFT_NONE) {
            /* Backwards, so that the heaviest of two namesakes is the one kept. */
            const WeftCallNode *twin = &other->nodes[matches[i]];
            for (uint32_t child = twin->first_child + twin->child_count; child > twin->first_child;
                 child--)
                g_hash_table_insert(by_name, (char *)weft_call_tree_name(other, child - 1),
                                    GUINT_TO_POINTER(child - 1));
        }
        const WeftCallNode *node = &tree->nodes[i];
        for (uint32_t child = node->first_child; child < node->first_child + node->child_count;
             child++) {
            const void *found = g_hash_table_lookup(by_name, weft_call_tree_name(tree, child));
            matches[child] = found ? GPOINTER_TO_UINT(found) : WEFT_NONE;
        }
    }
    return matches;
}
