#include "analysis/export/report/text/terminal.h"

#include "analysis/model/text.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PIPED_WIDTH = 80,
    MIN_WIDTH = 40,   /* no table fits in less */
    MAX_WIDTH = 1000, /* bounds the padding that a wrong COLUMNS can cause */
    PROSE_WIDTH = 100 /* longer lines of prose are hard to follow */
};

static const char *const style_codes[] = {
    [WEFT_STYLE_BOLD] = "\033[1m",    [WEFT_STYLE_DIM] = "\033[2m",
    [WEFT_STYLE_RED] = "\033[31m",    [WEFT_STYLE_GREEN] = "\033[32m",
    [WEFT_STYLE_YELLOW] = "\033[33m", [WEFT_STYLE_BLUE] = "\033[34m",

};

static int find_width(int fd)
{
    guint64 columns;
    const char *asked = g_getenv("COLUMNS");
    if (asked && g_ascii_string_to_unsigned(asked, 10, 1, MAX_WIDTH, &columns, NULL))
        return (int)columns;
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        return size.ws_col;
    return PIPED_WIDTH;
}

void weft_terminal_init(WeftTerminal *terminal, int fd)
{
    const char *no_color = g_getenv("NO_COLOR");
    const int width = find_width(fd);
    *terminal = (WeftTerminal){
        .text = g_string_new(NULL),
        .width = CLAMP(width, MIN_WIDTH, MAX_WIDTH),
        .has_color =
            isatty(fd) && !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .has_unicode = g_get_charset(NULL),
    };
}

void weft_terminal_deinit(WeftTerminal *terminal)
{
    if (terminal->text)
        g_string_free(g_steal_pointer(&terminal->text), TRUE);
}

static void put_span(WeftTerminal *terminal, WeftStyle style, const char *text, const char *end)
{
    const bool is_styled = terminal->has_color && style != WEFT_STYLE_PLAIN && text < end;
    if (is_styled)
        g_string_append(terminal->text, style_codes[style]);
    if (terminal->has_unicode)
        g_string_append_len(terminal->text, text, end - text);
    else
        for (; text < end; text = g_utf8_next_char(text))
            g_string_append_c(terminal->text, g_ascii_isprint(*text) ? *text : '?');
    if (is_styled)
        g_string_append(terminal->text, "\033[0m");
}

void weft_terminal_put(WeftTerminal *terminal, WeftStyle style, const char *text)
{
    put_span(terminal, style, text, text + strlen(text));
}

void weft_terminal_pad(WeftTerminal *terminal, int columns)
{
    for (int i = 0; i < columns; i++)
        g_string_append_c(terminal->text, ' ');
}

void weft_terminal_end_line(WeftTerminal *terminal)
{
    GString *text = terminal->text;
    while (text->len > 0 && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
}

static int measure_character(const WeftTerminal *terminal, const char *text)
{
    const gunichar character = g_utf8_get_char(text);
    if (!terminal->has_unicode || character < 0x80)
        return 1;
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int weft_terminal_measure(const WeftTerminal *terminal, const char *text)
{
    int columns = 0;
    for (; *text; text = g_utf8_next_char(text))
        columns += measure_character(terminal, text);
    return columns;
}

/* The end of the longest start of `text` that fits in `*columns`, which becomes its width. */
static const char *take_columns(const WeftTerminal *terminal, const char *text, int *columns)
{
    int taken = 0;
    for (; *text && taken + measure_character(terminal, text) <= *columns;
         text = g_utf8_next_char(text))
        taken += measure_character(terminal, text);
    *columns = taken;
    return text;
}

int weft_terminal_put_fitted(WeftTerminal *terminal, WeftStyle style, const char *text, int columns)
{
    if (weft_terminal_measure(terminal, text) > columns)
        text = weft_text_short_name(text);
    const int whole = weft_terminal_measure(terminal, text);
    if (whole <= columns) {
        weft_terminal_put(terminal, style, text);
        return whole;
    }
    /* A qualified name is told by both its ends. */
    const char *ellipsis = terminal->has_unicode ? "…" : "..";
    const int mark = weft_terminal_measure(terminal, ellipsis);
    const int room = MAX(columns - mark, 0);
    int head = room - room / 3;
    const char *cut = take_columns(terminal, text, &head);
    int tail = whole - head;
    const char *rest = cut;
    for (; head + tail > room; rest = g_utf8_next_char(rest))
        tail -= measure_character(terminal, rest);
    put_span(terminal, style, text, cut);
    weft_terminal_put(terminal, style, ellipsis);
    weft_terminal_put(terminal, style, rest);
    return head + mark + tail;
}

/* The last space up to `end`, other than one between a figure and its unit; or NULL. */
static const char *find_break(const char *text, const char *end)
{
    for (const char *space = end; space > text; space--) {
        if (*space != ' ')
            continue;
        const char *unit = space + 1 + (space[1] && strchr("num", space[1]));
        if (!g_ascii_isdigit(space[-1]) || unit[0] != 's' || g_ascii_isalpha(unit[1]))
            return space;
    }
    return NULL;
}

static void wrap(WeftTerminal *terminal, WeftStyle style, const char *lead, const char *text)
{
    const int indent = weft_terminal_measure(terminal, lead);
    const int room = MAX(MIN(terminal->width, PROSE_WIDTH) - indent, MIN_WIDTH / 2);
    weft_terminal_put(terminal, style, lead);
    while (true) {
        int columns = room;
        const char *end = take_columns(terminal, text, &columns);
        const char *space = *end ? find_break(text, end) : NULL;
        if (space)
            end = space;
        put_span(terminal, style, text, end);
        weft_terminal_end_line(terminal);
        text = end + strspn(end, " ");
        if (!*text)
            return;
        weft_terminal_pad(terminal, indent);
    }
}

void weft_terminal_gap(WeftTerminal *terminal)
{
    if (terminal->text->len > 0)
        weft_terminal_end_line(terminal);
}

void weft_terminal_heading(WeftTerminal *terminal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    weft_terminal_gap(terminal);
    wrap(terminal, WEFT_STYLE_BOLD, "", text);
}

void weft_terminal_paragraph(WeftTerminal *terminal, WeftStyle style, const char *lead,
                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    wrap(terminal, style, lead, text);
}

void weft_terminal_bar(WeftTerminal *terminal, WeftStyle style, double fraction, int columns)
{
    const int length = (int)lround(CLAMP(fraction, 0, 1) * columns);
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int i = 0; i < length; i++)
        g_string_append(bar, terminal->has_unicode ? "■" : "#");
    weft_terminal_put(terminal, style, bar->str);
    weft_terminal_pad(terminal, columns - length);
}
