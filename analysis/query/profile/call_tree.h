/* A profile as a tree of functions. */
#pragma once

#include "analysis/query/profile/profile.h"

typedef enum {
    WEFT_TREE_TOP_DOWN,  /* children are callees; cut stacks hang under a placeholder */
    WEFT_TREE_BOTTOM_UP, /* the root's children are innermost frames, and theirs are callers */
} WeftTreeDirection;

typedef struct {
    uint32_t function;
    uint32_t parent; /* WEFT_NONE at the root */
    uint32_t depth;
    uint32_t first_child; /* the children adjoin, heaviest first, and come after their parent */
    uint32_t child_count;
    WeftWeight self; /* of the stacks that end here */
    WeftWeight total;
} WeftCallNode;

/* Node 0 is the root, which holds the whole profile. */
typedef struct {
    const WeftStacks *stacks;
    WeftCallNode *nodes;
    uint32_t node_count;
} WeftCallTree;

/* The trace must outlive the tree; the profile need not. */
WeftCallTree *weft_call_tree_create(const WeftProfile *profile, WeftTreeDirection direction);
void weft_call_tree_destroy(WeftCallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftCallTree, weft_call_tree_destroy)

static inline const char *weft_call_tree_name(const WeftCallTree *tree, uint32_t node)
{
    return weft_profile_function_name(tree->stacks, tree->nodes[node].function);
}

/* For each node of `tree`, the node that the same names lead to in the tree of another trace, or
 * WEFT_NONE. Free it with g_free(). */
uint32_t *weft_call_tree_match(const WeftCallTree *tree, const WeftCallTree *other);
