/* The pictures, each as one <svg> element that works by itself or inside a page. */
#pragma once

#include "analysis/export/export.h"
#include "analysis/query/profile/palette.h"

void weft_svg_write_timeline(const WeftScope *scope, const char *title, FILE *out);
void weft_svg_write_flame(const WeftProfile *profile, const char *title, FILE *out);

/* Escapes `text` for XML or HTML, inside an element or an attribute. */
void weft_svg_put_text(const char *text, FILE *out);

/* The bands of a timeline's lane, from the bottom up. Each wait reason has one after these. */
enum {
    WEFT_BAND_RUNNING,
    WEFT_BAND_RUNNABLE,
    WEFT_BAND_UNKNOWN,
    WEFT_BAND_FIRST_REASON,
    WEFT_BAND_COUNT = WEFT_BAND_FIRST_REASON + WEFT_REASON_COUNT,
};

typedef struct {
    int64_t time;
    WeftColor color;
    const char *label;
} WeftBand;

WeftBand weft_band_of(const WeftShares *shares, int band);

/* More threads are folded by name. */
#define WEFT_SVG_MOST_LANES 64

/* What the two pictures share. Lengths are in pixels. */
enum {
    WEFT_SVG_WIDTH = 1200,
    WEFT_SVG_MARGIN = 12,
    WEFT_SVG_TOP = 40, /* below the title */
    WEFT_SVG_CHARACTER_WIDTH = 7,
};

void weft_svg_open(const char *title, int height, FILE *out);
/* A <text> element with its baseline at `y`, cut to fit `width`; nothing if too little does. */
void weft_svg_put_label(const char *text, int x, int y, int width, WeftColor color, FILE *out);

/* Lanes for some const WeftSeries *, whose times start at `left` and end at the right margin. */
int weft_svg_series_height(const GPtrArray *series);
void weft_svg_put_series(const WeftScope *scope, const GPtrArray *series, int left, int top,
                         FILE *out);
