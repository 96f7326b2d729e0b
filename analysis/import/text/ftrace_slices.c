#include "analysis/import/text/ftrace_slices.h"

/* Bytes. A slice and its parsed lines then stay in the second-level cache. */
#define SLICE_SIZE (128 << 10)

/* Enough that no thread runs out of work while the oldest slice is being taken. */
#define SLICES_PER_THREAD 3

typedef struct {
    WeftJob job;
    WeftScan text;
    bool has_shifted_states;
    WeftParsedLine *lines;
    size_t count;
    size_t capacity;
} Slice;

struct WeftFtraceSlices {
    WeftJobs *jobs;
    WeftScan rest; /* that is in no slice yet */
    size_t given_count;
    size_t ring_size;
    Slice ring[];
};

static inline uint32_t buffer_of(WeftName instance)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < instance.size; i++)
        hash = hash * 31 + (uint8_t)instance.text[i];
    return hash;
}

static inline WeftLineKind parse_line(WeftParsedLine *line, bool has_shifted_states)
{
    WeftFtraceLine parsed;
    if (!weft_ftrace_line_parse(line->text, &parsed))
        return WEFT_LINE_OTHER;
    line->buffer = buffer_of(parsed.instance);
    line->tid = parsed.tid;
    line->task = parsed.task;
    if (!weft_ftrace_line_decode(&parsed, has_shifted_states, &line->event))
        return WEFT_LINE_MALFORMED;
    if (line->event.kind != WEFT_SCHED_NONE)
        return WEFT_LINE_EVENT;
    return weft_name_is(parsed.event, "kernel_stack") ? WEFT_LINE_KERNEL_STACK
           : weft_name_is(parsed.event, "user_stack") ? WEFT_LINE_USER_STACK
                                                      : WEFT_LINE_EVENT;
}

static void parse_slice(WeftJob *job)
{
    Slice *slice = (Slice *)job;
    size_t count = 0;
    for (WeftScan text = slice->text, line; weft_ftrace_next_line(&text, &line); count++) {
        if (count == slice->capacity) {
            slice->capacity = 2 * slice->capacity + 1;
            slice->lines = g_renew(WeftParsedLine, slice->lines, slice->capacity);
        }
        WeftParsedLine *parsed = &slice->lines[count];
        parsed->text = line;
        parsed->kind = parse_line(parsed, slice->has_shifted_states);
    }
    slice->count = count;
}

/* Past the end of the text, slices are empty. */
static void start_slice(WeftFtraceSlices *slices, Slice *slice)
{
    WeftScan *rest = &slices->rest;
    const char *cut = rest->next + MIN(weft_scan_left(rest), SLICE_SIZE);
    const char *newline = memchr(cut, '\n', (size_t)(rest->end - cut));
    slice->text = (WeftScan){rest->next, newline ? newline + 1 : rest->end};
    rest->next = slice->text.end;
    weft_jobs_add(slices->jobs, &slice->job);
}

WeftFtraceSlices *weft_ftrace_slices_create(WeftScan text, bool has_shifted_states, WeftJobs *jobs,
                                            uint32_t thread_count)
{
    const size_t size = thread_count > 1 ? (size_t)thread_count * SLICES_PER_THREAD : 1;
    WeftFtraceSlices *slices = g_malloc(sizeof *slices + size * sizeof *slices->ring);
    *slices = (WeftFtraceSlices){jobs, text, 0, size};
    for (size_t i = 0; i < size; i++) {
        slices->ring[i] = (Slice){{.run = parse_slice}, .has_shifted_states = has_shifted_states};
        start_slice(slices, &slices->ring[i]);
    }
    return slices;
}

void weft_ftrace_slices_destroy(WeftFtraceSlices *slices)
{
    for (size_t i = 0; i < slices->ring_size; i++) {
        weft_jobs_cancel(slices->jobs, &slices->ring[i].job);
        g_free(slices->ring[i].lines);
    }
    g_free(slices);
}

size_t weft_ftrace_slices_next(WeftFtraceSlices *slices, const WeftParsedLine **lines)
{
    if (slices->given_count > 0)
        start_slice(slices, &slices->ring[(slices->given_count - 1) % slices->ring_size]);
    Slice *slice = &slices->ring[slices->given_count++ % slices->ring_size];
    weft_jobs_wait(slices->jobs, &slice->job);
    *lines = slice->lines;
    return slice->count;
}
