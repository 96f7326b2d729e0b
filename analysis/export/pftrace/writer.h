/* What the parts of the writer of Perfetto's protobuf format share. */
#pragma once

#include "analysis/export/export.h"
#include "format/protobuf/perfetto.h"

/* All packets but the repeated wakeups are of one sequence, whose state is never cleared. */
typedef struct {
    const WeftExport *request;
    const WeftScope *scope;
    const WeftTrace *trace;
    FILE *out;
    uint32_t sequence;
    GByteArray *packet;   /* the one that is being written */
    GByteArray *interned; /* the new entries that it refers to */
    GHashTable *strings[INTERNED_ANNOTATION_STRING + 1];
    bool *has_module;
    bool *has_frame;
    bool *has_stack;
    uint64_t track_count;
} Writer;

void weft_pftrace_init(Writer *writer, const WeftExport *request, FILE *out);
void weft_pftrace_deinit(Writer *writer);

/* Starts a packet, and in it the message `field`. A negative time is left out. */
guint weft_pftrace_begin(Writer *writer, int64_t time, uint32_t field);
/* Ends both, given what the first returned. */
void weft_pftrace_end(Writer *writer, guint start);

/* Perfetto starts a new thread at the event of its birth, so what describes it must come later. */
static inline int64_t weft_pftrace_known_since(const Writer *writer, const WeftThread *thread)
{
    return MAX(weft_thread_life(thread).from + thread->was_born, writer->scope->range.from);
}

/* The id of a string in a table of InternedData, and that of one of the trace's stacks. */
uint64_t weft_pftrace_string(Writer *writer, uint32_t table, const char *text);
uint64_t weft_pftrace_stack(Writer *writer, uint32_t leaf);

typedef struct {
    uint64_t uuid;
    bool is_derived; /* it holds Weft's conclusions, which a reader can draw again */
} TrackRef;

/* `parent` may be 0. A track with a `unit`, which may be empty, is a counter. Returns its uuid. */
uint64_t weft_pftrace_add_track(Writer *writer, uint64_t parent, const char *name,
                                const char *unit);

/* `type` is TYPE_BEGIN and so on, `name` may be NULL, and the time is kept within the scope's. The
 * first leaves the event open for annotations, until weft_pftrace_end(). */
guint weft_pftrace_begin_event(Writer *writer, TrackRef track, int64_t time, uint32_t type,
                               const char *name);
void weft_pftrace_put_event(Writer *writer, TrackRef track, int64_t time, uint32_t type,
                            const char *name);
void weft_pftrace_put_value(Writer *writer, TrackRef track, int64_t time, int64_t value);

/* With no `text`, the annotation is the number. */
void weft_pftrace_annotate(Writer *writer, const char *name, const char *text, int64_t number);
/* Both leave out what is NULL or empty. A stack has a function on each line, innermost first. */
void weft_pftrace_annotate_text(Writer *writer, const char *name, const char *text);
void weft_pftrace_annotate_stack(Writer *writer, const char *name, uint32_t stack);

/* The parts of the file. */
void weft_pftrace_put_schedule(Writer *writer);
void weft_pftrace_put_threads(Writer *writer);
void weft_pftrace_put_series(Writer *writer);
void weft_pftrace_put_locks(Writer *writer);
void weft_pftrace_put_findings(Writer *writer);
void weft_pftrace_put_notes(Writer *writer);
