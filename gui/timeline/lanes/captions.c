#include "gui/timeline/lanes/captions.h"

/* In logical pixels. An arrow's head reaches about this far from its line. */
#define CLEARANCE 5

/* A name cut shorter than this is a few letters and an ellipsis. */
#define NARROWEST_NAME 36

/* The widest part of a box that no line crosses. */
static WeftBox find_clearing(WeftBox room, const GArray *lines)
{
    const double right = room.x + room.width;
    WeftBox best = {room.x, room.y, 0, room.height};
    double left = room.x;
    for (guint i = 0; i <= lines->len && left < right; i++) {
        const double line = i < lines->len ? g_array_index(lines, double, i) : G_MAXFLOAT;
        const double width = MIN(line - CLEARANCE, right) - left;
        if (width > best.width) {
            best.x = left;
            best.width = width;
        }
        left = MAX(left, line + CLEARANCE);
    }
    return best;
}

void weft_captions_paint(const WeftPainter *painter, const GArray *captions, const GArray *lines)
{
    for (guint i = 0; i < captions->len; i++) {
        const WeftCaption *caption = &g_array_index(captions, WeftCaption, i);
        const WeftBox box = find_clearing(caption->room, lines);
        if (box.width < NARROWEST_NAME)
            continue;
        g_autofree char *longer =
            caption->tid ? g_strdup_printf("%s (%d)", caption->text, caption->tid) : NULL;
        const char *text = longer && weft_text_width(painter, longer, WEFT_TEXT_SMALL) <= box.width
                               ? longer
                               : caption->text;
        if (caption->is_name || weft_text_width(painter, text, WEFT_TEXT_SMALL) <= box.width)
            weft_paint_text(painter, box, text, WEFT_TEXT_SMALL | WEFT_TEXT_CENTERED,
                            caption->color);
    }
}
