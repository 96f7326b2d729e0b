#include "analysis/export/note_place.h"

#include "analysis/query/profile/units.h"

/* The ends of a range are given to this part of its length, and an instant to a microsecond. */
#define RANGE_STEPS 10
#define INSTANT_RESOLUTION 1000

char *weft_note_describe_place(const WeftNote *note, const WeftTrace *trace)
{
    const int64_t length = note->end - note->start;
    const int64_t resolution = length > 0 ? MAX(length / RANGE_STEPS, 1) : INSTANT_RESOLUTION;
    const WeftFigure start = weft_format_seconds(note->start, resolution);
    GString *text = g_string_new(NULL);
    if (length == 0)
        g_string_printf(text, "at %s", start.text);
    else
        g_string_printf(text, "%s to %s (%s)", start.text,
                        weft_format_seconds(note->end, resolution).text,
                        weft_format_duration(length).text);
    const uint32_t thread = weft_note_thread(note, trace);
    if (thread != WEFT_NONE)
        g_string_append_printf(text, " in %s (%d)", trace->threads[thread].name, note->tid);
    return g_string_free(text, false);
}
