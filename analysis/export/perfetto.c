/* The Trace Event JSON that Perfetto imports.
 *
 * Perfetto builds scheduler tracks only from ftrace text in `systemTraceEvents`, and takes stack
 * samples only as V8's `Profile` and `ProfileChunk` events. Waits are ordinary slices. All three
 * are made from the model, so they are the same whatever format the trace came in. */
#include "analysis/export/formats.h"

#include "analysis/export/ftrace/systrace.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/query/system/labels.h"
#include "analysis/query/system/totals.h"

#include <inttypes.h>
#include <json-glib/json-glib.h>

typedef struct {
    const WeftScope *scope;
    const WeftTrace *trace;
    FILE *out;
    uint32_t *node_owner; /* by stack: the thread, plus 1, whose profile last defined it */
} Writer;

/* A large trace has too many events for a tree of JSON nodes, so only strings go through one. */
static void put_string(FILE *out, const char *text)
{
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), text);
    g_autofree char *quoted = json_to_string(node, FALSE);
    fputs(quoted, out);
}

static void put_microseconds(FILE *out, const char *name, int64_t time)
{
    fprintf(out, ",\"%s\":%" PRId64 ".%03d", name, time / 1000, (int)(time % 1000));
}

typedef struct {
    int32_t pid;
    int32_t tid;
} Track;

static Track track_of(const Writer *writer, const WeftThread *thread)
{
    return (Track){weft_schedule_pid(writer->trace, thread), thread->tid};
}

static void open_event(FILE *out, Track track, char phase, const char *name)
{
    fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, track.pid, track.tid);
    put_string(out, name);
}

static void put_name(FILE *out, Track track, const char *kind, const char *name)
{
    open_event(out, track, 'M', kind);
    fputs(",\"args\":{\"name\":", out);
    put_string(out, name);
    fputs("}}", out);
}

static void put_stack(const Writer *writer, const char *name, uint32_t stack)
{
    const WeftStacks *stacks = &writer->trace->stacks;
    if (!weft_stack_has_frame(stack))
        return;
    fprintf(writer->out, ",\"%s\":[", name);
    for (uint32_t rest = stack; weft_stack_has_frame(rest); rest = stacks->stacks[rest].caller) {
        if (rest != stack)
            fputc(',', writer->out);
        put_string(writer->out, weft_stack_function(stacks, rest)->name);
    }
    fputc(']', writer->out);
}

static void put_wait(const Writer *writer, const WeftThread *thread, const WeftWait *wait)
{
    const WeftTrace *trace = writer->trace;
    const WeftRange span = weft_range_intersect(weft_track_interval(&thread->track, wait->interval),
                                                writer->scope->range);
    if (weft_range_length(span) == 0)
        return;
    const WeftReason reason = thread->track.reason[wait->interval];
    g_autofree char *name =
        weft_summary_describe_wait(trace, reason, wait->lock, weft_wait_object(thread, wait));
    open_event(writer->out, track_of(writer, thread), 'X', name);
    put_microseconds(writer->out, "ts", span.from - trace->range.from);
    put_microseconds(writer->out, "dur", weft_range_length(span));
    fprintf(writer->out, ",\"cat\":\"wait\",\"args\":{\"reason\":\"%s\"", weft_reason_name(reason));
    if (wait->waker_kind != WEFT_WAKER_NONE)
        fprintf(writer->out, ",\"woken_by\":\"%s\"", weft_waker_kind_name(wait->waker_kind));
    /* A storm's borrowed stacks would be most of the file, and are only estimates. */
    if (!(wait->flags & WEFT_WAIT_ESTIMATED))
        put_stack(writer, "stack", weft_place_trim(&trace->stacks, wait->stack));
    fputs("}}", writer->out);
}

/* A node's id is its stack's plus 1, so the two roots of the stacks are nodes 1 and 2. */
static void put_nodes(const Writer *writer, uint32_t owner, uint32_t leaf, GArray *missing)
{
    const WeftStacks *stacks = &writer->trace->stacks;
    g_array_set_size(missing, 0);
    for (uint32_t stack = leaf; weft_stack_has_frame(stack) && writer->node_owner[stack] != owner;
         stack = stacks->stacks[stack].caller) {
        writer->node_owner[stack] = owner;
        g_array_append_val(missing, stack);
    }
    for (guint i = missing->len; i-- > 0;) {
        const uint32_t stack = g_array_index(missing, uint32_t, i);
        const WeftFunction *function = weft_stack_function(stacks, stack);
        fprintf(writer->out,
                ",\n{\"id\":%u,\"parent\":%u,\"callFrame\":{\"functionName\":", stack + 1,
                stacks->stacks[stack].caller + 1);
        put_string(writer->out, function->name);
        fputs(",\"url\":", writer->out);
        put_string(writer->out, stacks->modules[function->module].name);
        fputs("}}", writer->out);
    }
}

static void open_profile_event(const Writer *writer, uint32_t thread, const char *name)
{
    open_event(writer->out, track_of(writer, &writer->trace->threads[thread]), 'P', name);
    put_microseconds(writer->out, "ts", writer->scope->range.from - writer->trace->range.from);
    fprintf(writer->out, ",\"cat\":\"samples\",\"id\":\"0x%x\",\"args\":{\"data\":{", thread + 1);
}

static void put_samples(const Writer *writer, uint32_t index)
{
    const WeftThread *thread = &writer->trace->threads[index];
    const WeftSlice samples = weft_thread_samples(thread, writer->scope->range);
    FILE *out = writer->out;
    if (samples.first == samples.end)
        return;
    open_profile_event(writer, index, "Profile");
    fputs("\"startTime\":0}}}", out);

    open_profile_event(writer, index, "ProfileChunk");
    fputs("\"cpuProfile\":{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"}},"
          "{\"id\":2,\"parent\":1,\"callFrame\":{\"functionName\":\"[cut stack]\"}}",
          out);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = samples.first; i < samples.end; i++)
        put_nodes(writer, index + 1, thread->samples[i].stack, missing);
    fputs("],\"samples\":[", out);
    for (uint32_t i = samples.first; i < samples.end; i++)
        fprintf(out, "%s%u", i > samples.first ? "," : "", thread->samples[i].stack + 1);
    fputs("]},\"timeDeltas\":[", out);
    int64_t last = 0;
    for (uint32_t i = samples.first; i < samples.end; i++) {
        const int64_t microseconds = (thread->samples[i].time - writer->trace->range.from) / 1000;
        fprintf(out, "%s%" PRId64, i > samples.first ? "," : "", microseconds - last);
        last = microseconds;
    }
    fputs("]}}}", out);
}

/* The series are the threads and counters of a made-up process. */
#define SYSTEM_PID WEFT_FIRST_FREE_TID

/* The user's notes are likewise those of a process, whose id is past any of those threads'. */
#define NOTES_PID (1 << 30)

static void put_series_span(const Writer *writer, WeftSpanRef reference, int32_t tid)
{
    const WeftTrace *trace = writer->trace;
    const WeftSeriesSpan *span = reference.span;
    const char *unit = weft_series_type(reference.series->kind)->unit;
    open_event(writer->out, (Track){SYSTEM_PID, tid}, 'X', weft_series_span_name(trace, reference));
    put_microseconds(writer->out, "ts", span->range.from - trace->range.from);
    put_microseconds(writer->out, "dur", weft_range_length(span->range));
    fprintf(writer->out, ",\"cat\":\"%s\",\"args\":{\"queued_ns\":%" PRId64,
            weft_series_type(reference.series->kind)->name, span->range.from - span->queued);
    if (unit)
        fprintf(writer->out, ",\"%s\":%" PRId64, unit, span->value);
    if (span->thread != WEFT_NONE)
        fprintf(writer->out, ",\"tid\":%d", trace->threads[span->thread].tid);
    if (span->waiter != WEFT_NONE)
        fprintf(writer->out, ",\"waiter_tid\":%d", trace->threads[span->waiter].tid);
    fputs("}}", writer->out);
}

/* The slices of one thread must nest, so each row of spans is a thread, from `first_tid` on. */
static void put_series(const Writer *writer, const WeftSeries *series, int32_t first_tid)
{
    g_autofree char *title = weft_series_title(writer->trace, series);
    const char *unit = weft_series_type(series->kind)->unit;
    for (uint32_t row = 0; series->spans && row < series->row_count; row++)
        put_name(writer->out, (Track){SYSTEM_PID, first_tid + (int32_t)row}, "thread_name", title);
    const WeftSlice slice = weft_series_slice(series, writer->scope->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftSeriesSpan span = weft_series_row(series, i, writer->scope->range);
        if (series->spans && span.range.to >= span.range.from) {
            put_series_span(writer, (WeftSpanRef){series, &span}, first_tid + (int32_t)span.row);
        } else if (series->points && span.value != WEFT_VALUE_UNKNOWN) {
            open_event(writer->out, (Track){SYSTEM_PID, SYSTEM_PID}, 'C', title);
            put_microseconds(writer->out, "ts", span.range.from - writer->trace->range.from);
            fprintf(writer->out, ",\"args\":{\"%s\":%" PRId64 "}}", unit ? unit : "value",
                    span.value);
        }
    }
}

static void put_system(const Writer *writer)
{
    g_autoptr(GPtrArray) all = weft_scope_series(writer->scope);
    if (all->len > 0)
        put_name(writer->out, (Track){SYSTEM_PID, SYSTEM_PID}, "process_name", "System");
    int32_t tid = SYSTEM_PID + 1;
    for (guint i = 0; i < all->len; i++) {
        const WeftSeries *series = all->pdata[i];
        put_series(writer, series, tid);
        tid += (int32_t)series->row_count;
    }
}

static void put_notes(const WeftExport *request, FILE *out)
{
    g_autoptr(GArray) notes = weft_export_notes(request);
    g_autofree uint32_t *rows = weft_notes_stack(notes);
    if (notes->len > 0)
        put_name(out, (Track){NOTES_PID, NOTES_PID}, "process_name", "Notes");
    for (guint i = 0, row_count = 0; i < notes->len; i++) {
        const WeftNote *note = &g_array_index(notes, WeftNote, i);
        const Track track = {NOTES_PID, NOTES_PID + (int32_t)rows[i]};
        if (rows[i] == row_count) {
            put_name(out, track, "thread_name", "Notes");
            row_count++;
        }
        open_event(out, track, note->end > note->start ? 'X' : 'i', note->name);
        put_microseconds(out, "ts", note->start);
        if (note->end > note->start)
            put_microseconds(out, "dur", note->end - note->start);
        if (note->tid != WEFT_NO_NOTE_TID)
            fprintf(out, ",\"args\":{\"tid\":%d}", note->tid);
        fputs(",\"cat\":\"note\"}", out);
    }
}

bool weft_export_perfetto(const WeftExport *request, FILE *out, G_GNUC_UNUSED GError **error)
{
    const WeftTrace *trace = request->scope->trace;
    g_autofree uint32_t *node_owner = g_new0(uint32_t, trace->stacks.stack_count);
    const Writer writer = {request->scope, trace, out, node_owner};

    fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":0,\"tid\":0,\"name\":\"thread_name\","
          "\"args\":{\"name\":\"swapper\"}}",
          out);
    g_autoptr(GArray) threads = weft_summary_threads(request->scope);
    uint32_t last_process = WEFT_NONE;
    for (guint i = 0; i < threads->len; i++) {
        const uint32_t index = g_array_index(threads, uint32_t, i);
        const WeftThread *thread = &trace->threads[index];
        if (thread->process != last_process)
            put_name(out, track_of(&writer, thread), "process_name",
                     trace->processes[thread->process].name);
        last_process = thread->process;
        put_name(out, track_of(&writer, thread), "thread_name", thread->name);
        const WeftSlice waits = weft_thread_waits(thread, request->scope->range);
        for (uint32_t wait = waits.first; wait < waits.end; wait++)
            put_wait(&writer, thread, &thread->waits[wait]);
        put_samples(&writer, index);
    }
    put_system(&writer);
    put_notes(request, out);
    fputs("\n],\n\"systemTraceEvents\":\"", out);
    weft_systrace_write(request, out);
    fputs("\"}\n", out);
    return true;
}
