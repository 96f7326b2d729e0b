#include "analysis/import/machine/series/atrace.h"

#include "analysis/import/machine/marks.h"
#include "analysis/import/machine/series/series.h"
#include "analysis/import/machine/tasks.h"

#include <string.h>

/* Bytes. atrace's own limit on a marker. */
#define MAX_MARKER_SIZE 1024

/* A marker that belongs to a process, and so may end on another thread than it began on. Its text
 * is "LETTER|pid|track|name|cookie", without the fields that it lacks. */
typedef struct {
    char letter;
    WeftStepAction action;
    bool has_track;
} SliceForm;

static const SliceForm slice_forms[] = {
    {'S', WEFT_STEP_BEGIN, false}, {'F', WEFT_STEP_END, false},  {'G', WEFT_STEP_BEGIN, true},
    {'H', WEFT_STEP_END, true},    {'N', WEFT_STEP_POINT, true},
};

/* Cuts the number off the end of the text, since a name may have a bar in it. */
static bool take_cookie(char *text, int64_t *cookie)
{
    char *bar = strrchr(text, '|');
    const char *digits = bar ? bar + 1 : text;
    if (!g_ascii_string_to_signed(digits, 10, INT64_MIN, INT64_MAX, cookie, NULL))
        return false;
    *(bar ? bar : text) = '\0';
    return true;
}

static void add_slice(WeftMachine *machine, const SliceForm *form, const char *pid, char *rest,
                      const WeftSchedEvent *event)
{
    const char *track = form->has_track ? strsep(&rest, "|") : "Asynchronous slices";
    int64_t cookie = 0;
    if (!rest || (form->action != WEFT_STEP_POINT && !take_cookie(rest, &cookie)))
        return;
    g_autofree char *label = g_strdup_printf("%s (process %s)", track, pid);
    /* On a named track the cookie alone joins the two ends. */
    const uint64_t names =
        (uint64_t)g_str_hash(label) << 32 | (form->has_track ? 0 : g_str_hash(rest));
    const WeftSeriesStep step = {
        .time = event->time,
        .kind = WEFT_SERIES_SLICES,
        .action = form->action,
        .cpu = WEFT_NO_CPU,
        .tid = event->tid,
        .device = label,
        .key = {names, (uint64_t)cookie},
        .name = rest,
    };
    weft_series_take_step(machine, &step, NULL);
}

static void add_mark(WeftMachine *machine, WeftMarkRecord mark, const WeftSchedEvent *event)
{
    mark.time = event->time;
    mark.tid = event->tid;
    /* An export has records for its marks, and may have the events that they came from too. */
    if (!machine->has_mark_records && weft_task_get_unless_ended(machine, event->tid, event->time))
        weft_marks_add_from_marker(machine, mark);
}

/* "B|pid|name", "I|pid|name" and "C|pid|name|value", each perhaps with more fields. */
static void add_named_mark(WeftMachine *machine, char letter, char *rest,
                           const WeftSchedEvent *event)
{
    const char *name = strsep(&rest, "|");
    char *end = rest;
    const int64_t value = rest ? g_ascii_strtoll(rest, &end, 10) : 0;
    if (letter == 'B' || letter == 'I')
        add_mark(machine, (WeftMarkRecord){.kind = WEFT_MARK_BEGIN, .name = name}, event);
    if (letter == 'I')
        add_mark(machine, (WeftMarkRecord){.kind = WEFT_MARK_END}, event);
    if (letter == 'C' && end != rest)
        add_mark(machine, (WeftMarkRecord){.kind = WEFT_MARK_COUNTER, .name = name, .value = value},
                 event);
}

void weft_handle_marker(WeftMachine *machine, G_GNUC_UNUSED Cpu *cpu, const WeftSchedEvent *event)
{
    if (event->other_name.size == 0 || event->system)
        return;
    char text[MAX_MARKER_SIZE + 1] = "";
    memcpy(text, event->other_name.text, MIN(event->other_name.size, MAX_MARKER_SIZE));
    char *rest = g_strchomp(text);
    const char *letter = strsep(&rest, "|");
    const char *pid = strsep(&rest, "|");
    if (g_str_equal(letter, "E"))
        add_mark(machine, (WeftMarkRecord){.kind = WEFT_MARK_END}, event);
    if (strlen(letter) != 1 || !rest || !g_ascii_isdigit(*pid))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(slice_forms); i++) {
        if (slice_forms[i].letter == *letter) {
            add_slice(machine, &slice_forms[i], pid, rest, event);
            return;
        }
    }
    add_named_mark(machine, *letter, rest, event);
}
