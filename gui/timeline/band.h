/* A strip of device pixels as wide as the axis, filled column by column. However many spans it
 * shows, it reaches the screen as one texture. */
#pragma once

#include "gui/timeline/scene.h"

typedef struct {
    const WeftScene *scene;
    uint32_t *pixels; /* opaque ARGB, by row */
    uint32_t width;
    uint32_t height;
} WeftBand;

/* Stripes of the colour over the background. */
#define WEFT_HATCHED 0x1000000U

typedef struct {
    WeftColor color; /* perhaps with WEFT_HATCHED */
    float share;     /* of the height */
} WeftLayer;

/* Starts out in the background colour. `height` is in logical pixels. */
WeftBand weft_band_begin(const WeftScene *scene, int height);

/* Piles layers up in the `rows` of one column. A pixel that they share gets their exact blend. */
void weft_band_pile(WeftBand *band, uint32_t column, WeftSlice rows, const WeftLayer *layers,
                    uint32_t count);

void weft_band_fill(WeftBand *band, WeftSlice columns, WeftSlice rows, WeftColor color);

/* Draws the band at `y` and frees it. Empty columns repeat the one before them. */
void weft_band_finish(WeftBand *band, double y);

/* The colour of what a highlight leaves out. */
WeftColor weft_band_fade(const WeftScene *scene, WeftColor color);
