/* Gathers the spans and counters of CPUs, threads and devices, and builds the trace's series. */
#pragma once

#include "analysis/import/machine/state.h"

/* A CPU's handlers end before this many have begun, unless their ends were not recorded. A default
 * recording has millions of such entries, which are then not worth looking at. */
#define MAX_UNENDED 1024

/* A series while it is being gathered. The members before `family` are its key. */
typedef struct {
    const char *device; /* interned */
    uint32_t kind;
    uint32_t owner; /* a CPU or a thread's index, or WEFT_NONE */
    uint8_t family;
    bool is_stated; /* by records, so it is final already */
    GArray *rows;   /* WeftCounterPoint, or WeftSeriesSpan with tids in place of threads */
} Draft;

/* The span that last ended on a CPU, for as long as a wakeup there would be its doing. */
typedef struct {
    uint32_t draft; /* 1 more than its index; 0 for none */
    uint32_t span;
    int32_t starter; /* the tid that handed it to the device for another; or 0 */
    int32_t tid;     /* that the end came on top of, and in which context */
    WeftContext context;
} Completion;

struct SeriesState {
    WeftRowSet drafts;        /* Draft */
    GHashTable *open;         /* the spans that have not ended */
    GHashTable *kernel_names; /* from a WeftKernelNameRecord to its interned name */
    GHashTable *names;        /* the interned ones that spans and devices have had */
    GArray *completions;      /* Completion, by CPU */
    GArray *stated;           /* WeftSpanRecord: those of threads, until these exist */
    int64_t total_time;       /* of the settled spans, with their queueing */
    bool is_stated[WEFT_SERIES_KIND_COUNT]; /* there are records, so its events are not needed */
    bool has_ends[WEFT_SERIES_KIND_COUNT];
    uint64_t unended[WEFT_SERIES_KIND_COUNT]; /* how many began before the first end */
};

static inline bool weft_series_lacks_ends(const SeriesState *state, WeftSeriesKind kind)
{
    return state->unended[kind] > MAX_UNENDED && !state->has_ends[kind];
}

SeriesState *weft_series_state_create(void);
void weft_series_state_destroy(SeriesState *state);

/* Valid until the next call. */
Draft *weft_series_draft(WeftMachine *machine, WeftSeriesKind kind, uint32_t owner,
                         const char *device);

void weft_handle_span_record(WeftMachine *machine, const WeftSpanRecord *record);
void weft_handle_kernel_name(WeftMachine *machine, const WeftKernelNameRecord *record);
/* What a record calls this number, or NULL. */
const char *weft_series_kernel_name(const WeftMachine *machine, WeftKernelNameKind kind,
                                    uint64_t number);

/* Takes a step that an event caused, or that no event did if `event` is NULL. */
void weft_series_take_step(WeftMachine *machine, const WeftSeriesStep *step,
                           const WeftSchedEvent *event);
/* Decodes an event whose `system` is set, and takes its step. */
void weft_handle_system_event(WeftMachine *machine, const WeftSchedEvent *event);
/* Takes note of a wakeup, or the start or end of a handler, once some request has completed. */
void weft_series_follow_completion(WeftMachine *machine, const WeftSchedEvent *event);

/* Moves all that is still pending to the drafts. */
void weft_series_close(WeftMachine *machine);
/* Needs the threads' waits and priorities settled, and their tracks not yet indexed. */
void weft_pass_build_series(WeftMachine *machine);
/* Gives a wait that has no other object the device whose request ended it. */
void weft_pass_name_awaited_devices(WeftTrace *trace);
