/* A flame graph, with the outermost callers at the top. */
#include "analysis/export/svg.h"

#include "analysis/query/profile/flame.h"
#include "analysis/query/profile/units.h"

#include <math.h>

enum {
    ROW_HEIGHT = 17,
    BASELINE = 12,
    PADDING = 3,
    GRAPH_WIDTH = WEFT_SVG_WIDTH - 2 * WEFT_SVG_MARGIN,
};

static void put_tooltip(const WeftProfile *profile, const WeftCallNode *node, FILE *out)
{
    const WeftWeight *total = &node->total;
    fputs("<title>", out);
    weft_svg_put_text(weft_profile_function_name(profile->stacks, node->function), out);
    fputc('\n', out);
    weft_svg_put_text(weft_format_percent(total->time, profile->total.time).text, out);
    if (profile->is_timed)
        fprintf(out, ", %s", weft_format_duration(total->time).text);
    if (total->samples > 0)
        fprintf(out, ", %s sample%s", weft_format_count(total->samples).text,
                weft_plural(total->samples));
    if (total->waiting > 0)
        fprintf(out, ", %s waiting", weft_format_duration(total->waiting).text);
    if (total->estimated > 0)
        fprintf(out, " (%s estimated)", weft_format_duration(total->estimated).text);
    fputs("</title>", out);
}

static int place(double fraction)
{
    return WEFT_SVG_MARGIN + (int)lround(fraction * GRAPH_WIDTH);
}

void weft_svg_write_flame(const WeftProfile *profile, const char *title, FILE *out)
{
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
    g_autoptr(WeftFlame) flame = weft_flame_create(tree, 0, 1.0 / GRAPH_WIDTH);
    weft_svg_open(title, WEFT_SVG_TOP + (int)flame->row_count * ROW_HEIGHT + WEFT_SVG_MARGIN, out);
    for (uint32_t i = 0; i < flame->box_count; i++) {
        const WeftFlameBox *box = &flame->boxes[i];
        const WeftCallNode *node = &tree->nodes[box->node];
        const WeftColor color =
            weft_color_of_flame(tree->stacks, node->function, &node->total, WEFT_THEME_LIGHT);
        const int x = place(box->x), width = place(box->x + box->width) - x;
        const int y = WEFT_SVG_TOP + (int)box->row * ROW_HEIGHT;
        fputs("<g>", out);
        put_tooltip(profile, node, out);
        fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>", x, y,
                MAX(width - 1, 1), ROW_HEIGHT - 1, color);
        weft_svg_put_label(weft_call_tree_name(tree, box->node), x + PADDING, y + BASELINE,
                           width - 2 * PADDING, weft_color_of_text_on(color), out);
        fputs("</g>\n", out);
    }
    fputs("</svg>\n", out);
}
