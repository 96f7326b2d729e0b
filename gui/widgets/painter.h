/* Rectangles and text for the widgets that draw themselves, in the colours of the current style. */
#pragma once

#include "analysis/query/profile/palette.h"

#include <adwaita.h>

typedef enum {
    WEFT_TEXT_BOLD = 1 << 0,
    WEFT_TEXT_SMALL = 1 << 1,
    WEFT_TEXT_CENTERED = 1 << 2,
    WEFT_TEXT_RIGHT = 1 << 3,
} WeftTextStyle;

typedef struct {
    double x;
    double y;
    double width;
    double height;
} WeftBox;

typedef struct {
    GtkWidget *widget;
    GtkSnapshot *snapshot;
    WeftTheme theme;
    WeftColor background;
    WeftColor foreground;
    WeftColor dim;  /* secondary text */
    WeftColor rule; /* lines between things */
    WeftColor shade;
    WeftColor accent;
    WeftColor veil; /* what colours fade towards; on a dark background, it is lighter than that */
    WeftColor faded_text;
} WeftPainter;

WeftTheme weft_theme_current(void);
GdkRGBA weft_color_to_rgba(WeftColor color, double alpha);

/* Redraws the widget whenever the style turns light or dark. */
void weft_painter_follow_style(GtkWidget *widget);

WeftPainter weft_painter_begin(GtkWidget *widget, GtkSnapshot *snapshot);

void weft_paint_box(const WeftPainter *painter, WeftBox box, WeftColor color, double alpha);
void weft_paint_pill(const WeftPainter *painter, WeftBox box, WeftColor color, double alpha);
void weft_paint_outline(const WeftPainter *painter, WeftBox box, WeftColor color, double thickness);

/* Undo it with gtk_snapshot_pop(). */
void weft_paint_clip(const WeftPainter *painter, WeftBox box);

/* One line of plain text, shortened to fit the box and centred in its height. Returns its width. */
double weft_paint_text(const WeftPainter *painter, WeftBox box, const char *text,
                       WeftTextStyle style, WeftColor color);
double weft_text_width(const WeftPainter *painter, const char *text, WeftTextStyle style);

graphene_rect_t weft_box_to_rect(WeftBox box);
