#include "gui/app/record/transcript.h"

#include "analysis/model/text.h"
#include "gui/widgets/labels.h"

#include <string.h>

#define MESSAGE_MARK "weft: "
#define STATUS_MARK "weft-status: "
#define RUN_MARK MESSAGE_MARK "Run "

/* Laying out more text would take CPU time from the program that is being measured. */
#define MOST_BYTES (64U << 10)
#define MOST_LINES 500
#define LONGEST_LINE 500

#define LONGEST_PROBLEM 600

/* The colours and cursor movements of a terminal. */
#define ESCAPE_SEQUENCE "\033\\[[0-9;?]*[ -/]*[@-~]"

void weft_transcript_init(WeftTranscript *self)
{
    *self = (WeftTranscript){.bytes = g_string_new(NULL)};
}

void weft_transcript_deinit(WeftTranscript *self)
{
    g_string_free(self->bytes, true);
}

static uint64_t read_figure(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

/* Returns whether the line, which starts with "weft", is for a program and not for the user. */
static bool read_progress(WeftProgress *progress, const char *line)
{
    if (g_str_has_prefix(line, RUN_MARK)) {
        progress->runs_done = (uint32_t)read_figure(line, RUN_MARK);
        progress->runs_planned = (uint32_t)read_figure(line, " of ");
    }
    if (!g_str_has_prefix(line, STATUS_MARK))
        return false;
    progress->elapsed = (int64_t)read_figure(line, " elapsed_ns=");
    progress->samples = read_figure(line, " samples=");
    progress->bytes = read_figure(line, " bytes=");
    return true;
}

/* Weft's lines may start in the middle of one of the command's. */
static void scan(WeftTranscript *self)
{
    GString *text = self->bytes;
    const char *newline = memrchr(text->str + self->scanned, '\n', text->len - self->scanned);
    size_t end = newline ? (size_t)(newline + 1 - text->str) : self->scanned;
    for (const char *mark;
         (mark = memmem(text->str + self->scanned, end - self->scanned, "weft", strlen("weft")));) {
        const size_t start = (size_t)(mark - text->str);
        const size_t length = strcspn(mark, "\n") + 1;
        g_autofree char *line = g_strndup(mark, MIN(length, LONGEST_LINE));
        const bool is_erased = read_progress(&self->progress, line);
        if (is_erased) {
            g_string_erase(text, (gssize)start, (gssize)length);
            end -= length;
        }
        self->scanned = start + !is_erased;
    }
    self->scanned = end;
}

void weft_transcript_add(WeftTranscript *self, const char *bytes, size_t size)
{
    GString *text = g_string_append_len(self->bytes, bytes, (gssize)size);
    for (char *nul = text->str + text->len - size;
         (nul = memchr(nul, '\0', (size_t)(text->str + text->len - nul)));)
        *nul = '\1';
    scan(self);
    if (text->len <= MOST_BYTES)
        return;
    const size_t dropped = text->len - MOST_BYTES;
    g_string_erase(text, 0, (gssize)dropped);
    self->scanned -= MIN(self->scanned, dropped);
    self->is_cut = true;
}

/* What follows a carriage return replaces what was before it. */
static void append_line(GString *text, char *line)
{
    const char *carriage = strrchr(g_strchomp(line), '\r');
    g_autoptr(GString) spaced = g_string_new(carriage ? carriage + 1 : line);
    g_string_replace(spaced, "\t", "    ", 0);
    g_autofree char *clean = weft_text_clean(spaced->str, -1);
    g_autofree char *shortened = weft_label_shorten(clean, LONGEST_LINE);
    g_string_append_printf(text, "%s\n", shortened);
}

char *weft_transcript_text(const WeftTranscript *self)
{
    const char *first = self->bytes->str;
    const char *start = first + self->bytes->len;
    for (int lines = 0; start > first && (start[-1] != '\n' || ++lines <= MOST_LINES);)
        start--;
    g_autoptr(GRegex) escapes = g_regex_new(ESCAPE_SEQUENCE, G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(escapes, start, -1, 0, "", 0, NULL);
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    GString *text =
        g_string_new(self->is_cut || start > first ? "(Earlier output is not kept.)\n" : "");
    for (char **line = lines; *line; line++)
        append_line(text, *line);
    return g_strchomp(g_string_free(text, false));
}

char *weft_transcript_problem(const WeftTranscript *self)
{
    g_autofree char *text = weft_transcript_text(self);
    char *message = g_strrstr(text, MESSAGE_MARK);
    if (!message || g_str_has_prefix(message, RUN_MARK) ||
        g_str_has_prefix(message, MESSAGE_MARK "Warning"))
        return NULL;
    /* Advice on the command line is of no use in a window. */
    char *advice = strstr(message, "\nRun `weft ");
    if (advice)
        *advice = '\0';
    return weft_label_shorten(message + strlen(MESSAGE_MARK), LONGEST_PROBLEM);
}
