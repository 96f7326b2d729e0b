/* Text that is being laid out for a terminal, or for a file in its place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GString *text;
    int width;
    bool has_color;
    bool has_unicode; /* if not, the text is ASCII and other characters become `?` */
} WeftTerminal;

/* These use the terminal's own palette, which suits its background. */
typedef enum {
    WEFT_STYLE_PLAIN,
    WEFT_STYLE_BOLD,
    WEFT_STYLE_DIM,
    WEFT_STYLE_RED,
    WEFT_STYLE_GREEN,
    WEFT_STYLE_YELLOW,
    WEFT_STYLE_BLUE,
} WeftStyle;

/* Suits the text to what `fd` leads to, the locale, and COLUMNS, NO_COLOR and TERM. */
void weft_terminal_init(WeftTerminal *terminal, int fd);
void weft_terminal_deinit(WeftTerminal *terminal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftTerminal, weft_terminal_deinit)

/* All text must be valid UTF-8 without control characters, as a trace's strings are. */
void weft_terminal_put(WeftTerminal *terminal, WeftStyle style, const char *text);
void weft_terminal_pad(WeftTerminal *terminal, int columns);
/* Ends the line, dropping the spaces at its end. */
void weft_terminal_end_line(WeftTerminal *terminal);

/* The columns that `text` takes. */
int weft_terminal_measure(const WeftTerminal *terminal, const char *text);

/* Puts the text in at most `columns`, leaving out its middle if need be. Returns those it took. */
int weft_terminal_put_fitted(WeftTerminal *terminal, WeftStyle style, const char *text,
                             int columns);

/* A blank line, unless nothing has been written yet. */
void weft_terminal_gap(WeftTerminal *terminal);

/* A gap, then a bold line. */
void weft_terminal_heading(WeftTerminal *terminal, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Wraps at spaces. The first line starts with `lead`, and the others with as many spaces. */
void weft_terminal_paragraph(WeftTerminal *terminal, WeftStyle style, const char *lead,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A bar over `fraction` of `columns`, padded to all of them. */
void weft_terminal_bar(WeftTerminal *terminal, WeftStyle style, double fraction, int columns);
