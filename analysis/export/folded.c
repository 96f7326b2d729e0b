/* Folded stacks: `main;work;leaf 42`, in samples if they all weigh the same, else in nanoseconds.
 */
#include "analysis/export/formats.h"

#include "analysis/query/profile/call_tree.h"

#include <inttypes.h>

static void put_stack(const WeftCallTree *tree, uint32_t leaf, FILE *out)
{
    const uint32_t depth = tree->nodes[leaf].depth;
    g_autofree uint32_t *nodes = g_new(uint32_t, depth);
    for (uint32_t i = depth, node = leaf; i-- > 0; node = tree->nodes[node].parent)
        nodes[i] = node;
    for (uint32_t i = 0; i < depth; i++) {
        /* The format cannot quote its separator, which Rust's array types hold. */
        g_autofree char *name = g_strdup(weft_call_tree_name(tree, nodes[i]));
        fprintf(out, "%s%s", i ? ";" : "", g_strdelimit(name, ";", ':'));
    }
}

bool weft_export_folded(const WeftExport *request, FILE *out, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
    for (uint32_t node = 1; node < tree->node_count; node++) {
        const WeftWeight *self = &tree->nodes[node].self;
        if (self->time == 0)
            continue;
        put_stack(tree, node, out);
        fprintf(out, " %" PRId64 "\n", profile->is_counted ? (int64_t)self->samples : self->time);
    }
    return true;
}
