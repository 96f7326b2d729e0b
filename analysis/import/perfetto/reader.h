/* What the parts of the Perfetto reader share. Only this folder includes it.
 *
 * A packet may refer to things that come later in the file, such as a track's description or the
 * symbols that `traceconv symbolize` appends. So each part first keeps what it is given, and feeds
 * the machine when all packets have been read. */
#pragma once

#include "analysis/import/perfetto/bundles.h"
#include "analysis/import/perfetto/clocks.h"

/* The packets of one writer, and the defaults that it has set for them. */
typedef struct {
    uint32_t id;
    uint32_t scope;   /* of its interned ids */
    bool has_state;   /* no packet has been lost since it last cleared its state */
    bool has_bundles; /* it writes ftrace's events */
    uint32_t clock;
    uint64_t track;
    WeftProto timebase; /* of its samples */
    /* Early writers name their thread once, and count microseconds from event to event. */
    int32_t tid;
    uint64_t microseconds;
} Sequence;

typedef struct Identities Identities;
typedef struct Stacks Stacks;
typedef struct Samples Samples;
typedef struct Tracks Tracks;

typedef struct {
    const WeftInput *input;
    Bundles *bundles;
    const WeftRowSet *interned;
    Clocks clocks;
    Identities *identities;
    Stacks *stacks;
    Samples *samples;
    Tracks *tracks;
    WeftRange span; /* of the samples and track events, with both ends inside it */
} Reader;

static inline void weft_span_extend(WeftRange *span, int64_t time)
{
    *span = (WeftRange){MIN(span->from, time), MAX(span->to, time)};
}

/* identities.c: the ids and names of threads and processes. */
Identities *weft_identities_create(void);
void weft_identities_destroy(Identities *identities);
void weft_identities_add_tree(Reader *reader, WeftProto tree, int64_t time);
/* Each takes a descriptor, and returns the id in it. */
int32_t weft_identities_add_thread(Identities *identities, WeftProto thread);
int32_t weft_identities_add_process(Identities *identities, WeftProto process);
/* Such as "server (41)". */
char *weft_identities_label(Identities *identities, int32_t tid);
/* Puts a thread into the trace even if no event names it. */
void weft_identities_list(Reader *reader, int32_t tid, int64_t time);
void weft_identities_feed(Reader *reader);

/* stacks.c: interned call stacks. */
Stacks *weft_callstacks_create(const WeftInput *input);
void weft_callstacks_destroy(Stacks *stacks);
void weft_callstacks_add_symbols(Reader *reader, WeftProto symbols);
/* One of the machine's stacks, or WEFT_STACK_NONE. */
uint32_t weft_callstacks_find(Reader *reader, uint32_t scope, uint64_t id, bool is_cut);
/* If a tracer took the stack at a switch, the stack without the tracer; or else WEFT_STACK_NONE. */
uint32_t weft_callstacks_at_switch(const Reader *reader, uint32_t stack);
/* `offset` takes the times of ftrace to the boot clock. */
void weft_callstacks_feed_blocked_reasons(Reader *reader, int64_t offset);

/* samples.c */
Samples *weft_samples_create(void);
void weft_samples_destroy(Samples *samples);
/* `time` is negative for a packet that cannot be understood without lost ones. */
void weft_samples_add(Reader *reader, const Sequence *sequence, WeftProto message, int64_t time);
void weft_samples_add_tick(Reader *reader, const WeftSampleRecord *tick, uint32_t scope,
                           uint64_t callstack);
/* Returns the sampling period, or 0. */
int64_t weft_samples_feed(Reader *reader);

/* tracks.c: track events. */
typedef struct {
    int64_t time;
    WeftProto message;
    uint64_t track;
    int64_t value; /* of a counter */
    uint32_t scope;
    int32_t tid;  /* whose own track it is on, or 0 */
    uint8_t type; /* TYPE_BEGIN and so on; 0 once wprof.c has taken it */
} TrackEvent;

Tracks *weft_tracks_create(void);
void weft_tracks_destroy(Tracks *tracks);
void weft_tracks_describe(Reader *reader, WeftProto descriptor);
/* `time` is negative if the packet has none. */
void weft_tracks_add(Reader *reader, Sequence *sequence, WeftProto message, int64_t time);
/* Sorts the events and finds their threads, and returns them. */
GArray *weft_tracks_settle(Reader *reader);
void weft_tracks_feed(Reader *reader);
WeftProto weft_track_event_name(const Reader *reader, const TrackEvent *event);
WeftProto weft_track_event_category(const Reader *reader, const TrackEvent *event);

/* wprof.c: takes the events in which wprof describes the schedule, if wprof wrote the trace.
 * `schedule` gets WeftSchedEvent, unless it is NULL. */
void weft_wprof_take(Reader *reader, GArray *events, GArray *schedule);
