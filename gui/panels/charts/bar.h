/* A small horizontal bar of coloured segments. */
#pragma once

#include "gui/widgets/categories.h"

#include <gtk/gtk.h>

typedef struct {
    WeftColor color[WEFT_THEME_COUNT];
    double share; /* of the width */
} WeftSegment;

typedef struct {
    WeftSegment items[WEFT_CATEGORY_COUNT];
    uint32_t count;
} WeftSegments;

void weft_segments_add_category(WeftSegments *segments, WeftCategory category, int64_t part,
                                int64_t whole);
void weft_segments_add_shares(WeftSegments *segments, const WeftShares *shares, int64_t whole);
/* Running time, then waiting time. */
void weft_segments_add_weight(WeftSegments *segments, const WeftWeight *weight, int64_t whole);

#define WEFT_TYPE_BAR (weft_bar_get_type())
G_DECLARE_FINAL_TYPE(WeftBar, weft_bar, WEFT, BAR, GtkWidget)

GtkWidget *weft_bar_new(const WeftSegments *segments);
void weft_bar_set(WeftBar *bar, const WeftSegments *segments);
