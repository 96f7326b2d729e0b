/* The words on a lane's spans. They are placed at each frame, clear of the lines that cross it. */
#pragma once

#include "gui/timeline/scene.h"

typedef struct {
    WeftBox room;
    const char *text; /* must last as long as the caption */
    bool is_name;     /* it is worth showing in part */
    int32_t tid;      /* follows the text where there is room; or 0 */
    WeftColor color;
} WeftCaption;

/* `captions` has WeftCaption rows, and `lines` the ascending x of each line, as doubles. */
void weft_captions_paint(const WeftPainter *painter, const GArray *captions, const GArray *lines);
