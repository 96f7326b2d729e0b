/* A strip of device pixels as wide as the axis, filled column by column. However many spans it
 * shows, it reaches the screen as one texture. */
#pragma once

#include "gui/timeline/scene.h"

typedef struct {
    const WeftScene *scene;
    /* Opaque ARGB, by row from the top. Until the band is finished, 0 stands for the colour of the
     * pixel below, so a pile writes only where its layers meet. */
    uint32_t *pixels;
    size_t stride;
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

/* Piles layers up in the top `rows` of a column, where nothing is drawn yet. A pixel that they
 * share gets their exact blend. */
void weft_band_pile(WeftBand *band, uint32_t column, uint32_t rows, const WeftLayer *layers,
                    uint32_t count);

/* Covers what is there. Over a pile, `rows` must start at the top. */
void weft_band_fill(WeftBand *band, WeftSlice columns, WeftSlice rows, WeftColor color);

/* Settles the pixels, after which nothing more may be drawn. Empty columns repeat the one before
 * them. Up to here, a band may be worked on by any thread. */
void weft_band_finish(WeftBand *band);

/* Draws a finished band at `y`, and frees it. */
void weft_band_paint(WeftBand *band, double y);

/* The colour of what a highlight leaves out. */
WeftColor weft_band_fade(const WeftScene *scene, WeftColor color);
