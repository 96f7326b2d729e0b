#include "cli/record_display.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define NANOSECONDS_PER_SECOND 1e9

void weft_record_display_clear(WeftRecordDisplay *display)
{
    if (display->has_status)
        fputs("\r\033[K", stderr);
    display->has_status = false;
}

static char *describe_status(const WeftRecordStatus *status)
{
    g_autofree char *size = g_format_size(status->size);
    return g_strdup_printf("%.1f s, %s, %" PRIu64 " sample%s, %" PRIu64 " lost",
                           (double)status->elapsed / NANOSECONDS_PER_SECOND, size, status->samples,
                           status->samples == 1 ? "" : "s", status->lost);
}

static void show_status(const WeftRecordStatus *status, void *data)
{
    WeftRecordDisplay *display = data;
    if (display->is_for_program) {
        fprintf(stderr,
                "weft-status: elapsed_ns=%" PRId64 " bytes=%" PRIu64 " samples=%" PRIu64
                " lost=%" PRIu64 "\n",
                status->elapsed, status->size, status->samples, status->lost);
    } else if (display->is_terminal && !display->is_quiet &&
               tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        /* The cursor goes back to the start of the line, where the command expects it. */
        g_autofree char *text = describe_status(status);
        fprintf(stderr, "\rweft: Recording: %s\033[K\r", text);
        display->has_status = true;
    }
}

static void show_line(WeftRecordDisplay *display, const char *kind, const char *sentence)
{
    weft_record_display_clear(display);
    if (!display->is_quiet)
        fprintf(stderr, "weft: %s%s\n", kind, sentence);
}

static void show_warning(const char *sentence, void *data)
{
    show_line(data, "Warning: ", sentence);
}

static void show_notice(const char *sentence, void *data)
{
    show_line(data, "", sentence);
}

WeftRecordListener weft_record_display_listener(WeftRecordDisplay *display)
{
    display->is_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (WeftRecordListener){show_status, show_warning, show_notice, display};
}

void weft_record_display_summarise(WeftRecordDisplay *display, const char *path,
                                   const WeftRecordStatus *status)
{
    if (display->is_for_program)
        show_status(status, display);
    g_autofree char *figures = describe_status(status);
    g_autofree char *summary =
        g_strdup_printf("Wrote %s (%s). Read it with `weft report` or `weft view`.", path, figures);
    show_notice(summary, display);
    if (status->lost > 0)
        show_warning(
            "Buffers overflowed. Try a larger --buffer-size, a lower -F, or --only-target.",
            display);
}
