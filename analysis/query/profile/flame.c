#include "analysis/query/profile/flame.h"
#include "analysis/model/index/search.h"

#include <string.h>

static int compare_names(const void *left, const void *right, void *tree)
{
    return strcmp(weft_call_tree_name(tree, *(const uint32_t *)left),
                  weft_call_tree_name(tree, *(const uint32_t *)right));
}

static void add_children(const WeftCallTree *tree, WeftFlameBox parent, double min_width,
                         GArray *boxes)
{
    const WeftCallNode *node = &tree->nodes[parent.node];
    if (node->total.time <= 0)
        return;
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t child = node->first_child; child < node->first_child + node->child_count; child++)
        g_array_append_val(children, child);
    g_array_sort_with_data(children, compare_names, (void *)tree);

    const double scale = parent.width / (double)node->total.time;
    int64_t before = 0;
    for (guint i = 0; i < children->len; i++) {
        const uint32_t child = g_array_index(children, uint32_t, i);
        const int64_t time = tree->nodes[child].total.time;
        const WeftFlameBox box = {child, parent.row + 1, parent.x + (double)before * scale,
                                  (double)time * scale};
        if (time > 0 && box.width >= min_width)
            g_array_append_val(boxes, box);
        before += time;
    }
}

WeftFlame *weft_flame_create(const WeftCallTree *tree, uint32_t zoom, double min_width)
{
    const uint32_t zoom_row = tree->nodes[zoom].depth;
    GArray *boxes = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(WeftFlameBox)), zoom_row + 1);
    for (uint32_t node = zoom; node != WEFT_NONE; node = tree->nodes[node].parent) {
        const uint32_t row = tree->nodes[node].depth;
        g_array_index(boxes, WeftFlameBox, row) = (WeftFlameBox){node, row, 0, 1};
    }
    for (guint i = zoom_row; i < boxes->len; i++)
        add_children(tree, g_array_index(boxes, WeftFlameBox, i), min_width, boxes);

    WeftFlame *flame = g_new(WeftFlame, 1);
    flame->box_count = boxes->len;
    flame->boxes = (WeftFlameBox *)g_array_free(boxes, FALSE);
    flame->row_count = flame->boxes[flame->box_count - 1].row + 1;
    return flame;
}

void weft_flame_destroy(WeftFlame *flame)
{
    if (!flame)
        return;
    g_free(flame->boxes);
    g_free(flame);
}

const WeftFlameBox *weft_flame_find(const WeftFlame *flame, uint32_t row, double x)
{
    const WeftFlameBox *boxes = flame->boxes;
    const uint32_t at =
        WEFT_BISECT(i, flame->box_count,
                    boxes[i].row != row ? boxes[i].row < row : boxes[i].x + boxes[i].width <= x);
    return at < flame->box_count && boxes[at].row == row && boxes[at].x <= x ? &boxes[at] : NULL;
}
